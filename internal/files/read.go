// Package files reads Kubernetes objects from files as people keep them: plain manifests, kustomizations, charts and
// OpenShift Templates. Each object knows where a person would edit its fields, and whatever yields no objects is
// accounted for.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/files/worker"
)

// Input says what to read.
type Input struct {
	// Paths are files, directories, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Values are files that override the values of every chart that nothing deploys, the last one most.
	Values []string
	// Set are values as Helm's --set takes them. They are stronger than the files.
	Set []string
	// Capabilities are those of every chart whose deployer names none.
	Capabilities helm.Capabilities
	// FollowsDeployers puts what the objects of Flux and Argo CD deploy in their place.
	FollowsDeployers bool
	// Repositories say where a Git repository is checked out: URL for the work tree of the first path, or URL=DIR.
	Repositories []string
	// Fetch allows the network for the sources that are not checked out.
	Fetch bool
	// Exclude are patterns of paths that are neither read on their own nor listed as not judged.
	Exclude []string
	// ExcludeFrom is an absolute directory from which those patterns match too, unless it is empty.
	ExcludeFrom string
	// Namespace is the one that charts are rendered for. It is "default" if empty.
	Namespace string
	// WithoutKind also visits the maps that are no Kubernetes objects. Their Kind is empty.
	WithoutKind bool
	// Workers render the charts and the kustomizations. If it is nil, Read has its own for as long as it runs.
	Workers *worker.Pool
}

// reader is one run of Read.
type reader struct {
	*run

	// namespace and values are those of every chart.
	namespace string
	values    []ValuesLayer

	workers  *worker.Pool
	overlays *overlayReader
	visit    func(Object) error
	coverage *Coverage
	// claimed holds the real paths of the files that belong to a chart or a kustomization, and whether that was read.
	claimed map[string]bool
	// charts are the real paths of their directories.
	charts []string
	// isInflated holds the Chart.yaml of each one that a kustomization renders.
	isInflated map[string]bool
	// isFollowed is true while the objects in hand have been searched for deployers.
	isFollowed bool
}

// Read calls visit with each object: those that are deployed, those of charts, those of kustomizations, and then those
// of the other files in the order given. The items of a List and the objects of a Template count as objects.
//
// If visit returns a NotJudged, that is listed in the coverage. So is an error from one of Object's methods, and any
// fault in the files, but in a plain file that Paths names these end the read. Any other error does too.
func Read(ctx context.Context, in Input, visit func(Object) error) (*Coverage, error) {
	shared, err := newRun(in)
	if err != nil {
		return nil, err
	}
	r := reader{
		run:        shared,
		namespace:  cmp.Or(in.Namespace, "default"),
		workers:    in.Workers,
		overlays:   newOverlayReader(),
		visit:      visit,
		coverage:   &Coverage{NotJudged: []NotJudged{}, exclusions: shared.exclusions, listed: map[NotJudged]bool{}},
		claimed:    map[string]bool{},
		isInflated: map[string]bool{},
	}
	if r.workers == nil {
		r.workers = worker.NewPool()
		defer r.workers.Close()
	}
	if err := r.readValues(in.Values, in.Set); err != nil {
		return nil, err
	}
	files, err := walk(in.Paths, r.coverage)
	if err != nil {
		return nil, err
	}
	if err := r.readFiles(ctx, files, in.Stdin); err != nil {
		return nil, err
	}
	r.coverage.Sort()
	r.coverage.Resolved = r.sources.Cache.Resolved()
	r.coverage.Warnings = append(r.coverage.Warnings, r.exclusions.warnings()...)
	return r.coverage, nil
}

func (r *reader) readFiles(ctx context.Context, files []file, stdin io.Reader) error {
	charts := r.planCharts(ctx, files)
	overlays := r.planOverlays(ctx, files)
	charts = slices.DeleteFunc(charts, func(s *standalone) bool { return r.isInflated[s.file.real] && !s.file.isTop })
	plain, err := r.planPlain(files, stdin)
	if err != nil {
		return err
	}
	followed, err := r.follow(ctx, slices.Concat(charts, overlays, plain))
	if err != nil {
		return err
	}
	r.coverage.reach = followed.reach()
	for _, d := range followed.deployed {
		if err := r.visitAll(d.deployment(), d.results); err != nil {
			return err
		}
	}
	isDeployed := func(s *standalone) bool { return len(followed.users[s.file.real]) > 0 }
	if err := r.readRendered(ctx, slices.DeleteFunc(slices.Concat(charts, overlays), isDeployed)); err != nil {
		return err
	}
	for _, s := range plain {
		if isDeployed(s) {
			r.claim(s.file.real, true)
			continue
		}
		r.isFollowed = s.isRead
		if err := r.readPlain(s.Unit, s.file); err != nil {
			return err
		}
	}
	r.countClaimed(files)
	return nil
}

// countClaimed counts the files that were not read on their own.
func (r *reader) countClaimed(files []file) {
	for _, f := range files {
		wasRead, isClaimed := r.claimed[f.real]
		if f.isExcluded || isClaimed && !wasRead {
			r.coverage.Files.Excluded++
		} else if isClaimed {
			r.coverage.Files.Read++
		}
	}
}

// ReadText visits the objects in a text, such as a value of a ConfigMap. Any fault in it is an error.
func ReadText(name, text string, visit func(Object) error) error {
	unit := &Unit{Kind: PlainFile, Path: name, run: &run{}, main: name, piped: []byte(text)}
	for one, err := range unit.plainObjects() {
		if err == nil {
			err = visit(one)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) claim(resolved string, wasRead bool) {
	r.claimed[resolved] = r.claimed[resolved] || wasRead
}

// newUnit returns the chart or the kustomization that a file stands for.
func (r *reader) newUnit(kind UnitKind, main file) *Unit {
	unit := &Unit{Kind: kind, Path: filepath.Dir(main.name), run: r.run, main: main.name}
	unit.real, _ = RealPath(unit.Path) // The directory was read a moment ago.
	unit.tree = r.confinement(main.real)
	return unit
}

// readRendered visits the objects of charts and kustomizations.
func (r *reader) readRendered(ctx context.Context, all []*standalone) error {
	var unread []*Unit
	for _, s := range all {
		if !s.isRead {
			unread = append(unread, s.Unit)
		} else if err := r.visitAll(s.Deployment, s.results); err != nil {
			return err
		}
	}
	r.isFollowed = false
	return r.renderEach(ctx, unread, func(unit *Unit, one result) error {
		return r.visitResult(unit.Deployment, unit.deliver(one))
	})
}

// visitAll takes results whose deployers have been followed.
func (r *reader) visitAll(deployment Deployment, results []result) error {
	r.isFollowed = true
	for _, one := range results {
		if err := r.visitResult(deployment, one); err != nil {
			return err
		}
	}
	return nil
}

// visitResult takes an object of a unit, or a fault in it.
func (r *reader) visitResult(deployment Deployment, one result) error {
	if one.fault == nil {
		r.coverage.Objects++
		return r.list(r.offer(one.object), false)
	}
	fault, isFault := object.AsNotJudged(one.fault)
	if !isFault {
		return r.list(one.fault, false)
	}
	// The render may have been made for another deployment, or before the destination was known.
	if deployment != (Deployment{}) {
		fault.Deployment = deployment
	}
	r.coverage.Add(fault)
	return nil
}

// offer visits an object, unless what it deploys stands in its place.
func (r *reader) offer(one Object) error {
	switch {
	case !r.follows(one):
		return r.visit(one)
	case r.isFollowed:
		return nil
	default:
		return one.NotJudged("", "its text does not show that it deploys something, so it was not followed")
	}
}

// list adds what an error says to the coverage, or returns it if it ends the read.
func (r *reader) list(err error, isNamed bool) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			if err := r.list(one, isNamed); err != nil {
				return err
			}
		}
		return nil
	}
	fault, isFault := object.AsNotJudged(err)
	_, isListed := errors.AsType[NotJudged](err)
	if !isFault || isNamed && !isListed {
		return err
	}
	r.coverage.Add(fault)
	return nil
}

// readValues reads --values and --set, in which a fault is an error.
func (r *reader) readValues(names, assignments []string) error {
	for _, name := range names {
		raw, err := readFile(name)
		if err != nil {
			return fmt.Errorf("--values %s: %w", name, err)
		}
		layer := ValuesLayer{File: name, Text: raw}
		if _, err := layer.Parse(); err != nil {
			return fmt.Errorf("--values %w", err)
		}
		r.values = append(r.values, layer)
		if resolved, err := RealPath(name); err == nil {
			r.claim(resolved, true)
		}
	}
	for _, assignment := range assignments {
		layer := ValuesLayer{Text: []byte(assignment), Syntax: helm.Set}
		if _, err := layer.Parse(); err != nil {
			return fmt.Errorf("--set %s: %w", assignment, err)
		}
		r.values = append(r.values, layer)
	}
	return nil
}
