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

	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/files/worker"
)

// Input says what to read.
type Input struct {
	// Paths are files, directories, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Values are files that override the values of every chart, the last one most.
	Values []string
	// Exclude are patterns of paths that are neither read on their own nor listed as not judged.
	Exclude []string
	// Namespace is the one that charts are rendered for. It is "default" if empty.
	Namespace string
	// WithoutKind also visits the maps that are no Kubernetes objects. Their Kind is empty.
	WithoutKind bool
	// Workers render the charts and the kustomizations. If it is nil, Read has its own for as long as it runs.
	Workers *worker.Pool
}

// reader is one run of Read.
type reader struct {
	filter filter
	// namespace and values are those of every chart.
	namespace string
	values    []ValuesLayer

	renders  renderQueue
	visit    func(Object) error
	coverage *Coverage
	// claimed holds the real paths of the files that belong to a chart or a kustomization, and whether that was read.
	claimed map[string]bool
	// charts are the real paths of their directories.
	charts []string
}

// Read calls visit with each object: those of charts, then those of kustomizations, then those of the other files in
// the order given. The items of a List and the objects of a Template count as objects.
//
// If visit returns a NotJudged, that is listed in the coverage. So is an error from one of Object's methods, and any
// fault in the files, but in a plain file that Paths names these end the read. Any other error does too.
func Read(ctx context.Context, in Input, visit func(Object) error) (*Coverage, error) {
	excluded := &exclusions{patterns: in.Exclude, roots: in.Paths}
	r := reader{
		filter:    filter{withoutKind: in.WithoutKind, exclusions: excluded},
		namespace: cmp.Or(in.Namespace, "default"),
		visit:     visit,
		coverage:  &Coverage{NotJudged: []NotJudged{}, exclusions: excluded, listed: map[NotJudged]bool{}},
		claimed:   map[string]bool{},
	}
	if err := r.readValues(in.Values); err != nil {
		return nil, err
	}
	files, err := walk(in.Paths, r.coverage)
	if err != nil {
		return nil, err
	}
	if err := r.readRendered(ctx, in.Workers, files); err != nil {
		return nil, err
	}
	for _, f := range files {
		wasRead, isClaimed := r.claimed[f.real]
		switch {
		case f.isExcluded || isClaimed && !wasRead:
			r.coverage.Files.Excluded++
		case isClaimed:
			r.coverage.Files.Read++
		default:
			if err := r.readPlain(f, in.Stdin); err != nil {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(r.coverage.NotJudged, func(a, b NotJudged) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	r.coverage.Warnings = append(r.coverage.Warnings, excluded.warnings()...)
	return r.coverage, nil
}

// ReadText visits the objects in a text, such as a value of a ConfigMap. Any fault in it is an error.
func ReadText(name, text string, visit func(Object) error) error {
	unit := &Unit{Kind: PlainFile, Path: name, main: name, piped: []byte(text)}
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
	unit := &Unit{Kind: kind, Path: filepath.Dir(main.name), filter: r.filter, main: main.name}
	unit.real, _ = RealPath(unit.Path) // The directory was read a moment ago.
	return unit
}

// readRendered visits the objects of the charts and the kustomizations. No render outlives it.
func (r *reader) readRendered(ctx context.Context, workers *worker.Pool, files []file) error {
	if workers == nil {
		workers = worker.NewPool()
		defer workers.Close()
	}
	r.renders.workers = workers
	r.renders.visit = r.visitRendered
	defer r.renders.running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	if err := r.readCharts(ctx, files); err != nil {
		return err
	}
	if err := r.readOverlays(ctx, files); err != nil {
		return err
	}
	return r.renders.visitUntil(0)
}

// visitRendered takes an object of a chart or a kustomization, or a fault in one.
func (r *reader) visitRendered(one Object, err error) error {
	if err == nil {
		r.coverage.Objects++
		err = r.visit(one)
	}
	return r.list(err, false)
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

// readValues reads the files of --values, in which a fault is an error.
func (r *reader) readValues(names []string) error {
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
	return nil
}
