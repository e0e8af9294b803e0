package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/posture-operator/posture/internal/files/fetch"
	"github.com/posture-operator/posture/internal/files/gitops"
	"github.com/posture-operator/posture/internal/files/helm"
)

// run is what all the units of one Read share.
type run struct {
	withoutKind, followsDeployers bool
	exclusions                    *exclusions
	capabilities                  helm.Capabilities
	sources                       *gitops.Sources
	// given are the directories of the input's paths, and inputs the real paths themselves.
	given    []givenPath
	inputs   []string
	mayFetch bool
}

type givenPath struct {
	// name and real are those of a directory, and tree is the top of its work tree.
	name, real, tree string
	isGit            bool
}

func newRun(in Input) (*run, error) {
	r := &run{
		withoutKind: in.WithoutKind, followsDeployers: in.FollowsDeployers,
		exclusions:   &exclusions{patterns: in.Exclude, roots: in.Paths, from: in.ExcludeFrom},
		capabilities: in.Capabilities,
		mayFetch:     in.Fetch,
		sources:      gitops.NewSources(fetch.New(in.Fetch)),
	}
	for _, path := range in.Paths {
		resolved, _ := RealPath(path) // The walk reports one that is not there.
		r.inputs = append(r.inputs, resolved)
		info, err := os.Stat(path)
		if err != nil || !info.IsDir() {
			path = filepath.Dir(path)
		}
		r.addGiven(path)
	}
	for _, repository := range in.Repositories {
		if err := r.addRepository(repository); err != nil {
			return nil, fmt.Errorf("--repo %s: %w", repository, err)
		}
	}
	for _, given := range r.given {
		r.sources.AddWorkTree(given.tree)
	}
	return r, nil
}

func (r *run) addGiven(dir string) {
	resolved, _ := RealPath(dir) // The walk reports one that is not there.
	tree, isGit := gitops.WorkTreeOf(resolved)
	// Without Git, Flux's usual layout tells where the top is.
	if cluster := clusterDirectory(resolved); !isGit && cluster != "" {
		tree = filepath.Dir(filepath.Dir(cluster))
	}
	for _, earlier := range r.given {
		if !isGit && isWithin(earlier.tree, resolved) {
			tree = earlier.tree
		}
	}
	r.given = append(r.given, givenPath{name: dir, real: resolved, tree: tree, isGit: isGit})
}

// addRepository takes URL or URL=DIR.
func (r *run) addRepository(text string) error {
	address, dir, hasDir := strings.Cut(text, "=")
	if !hasDir {
		if len(r.given) > 0 {
			r.sources.Add(address, r.given[0].tree)
		}
		return nil
	}
	if _, err := os.ReadDir(dir); err != nil {
		return Cause(err)
	}
	resolved, err := RealPath(dir)
	r.sources.Add(address, resolved)
	return err
}

// clusterDirectory returns the clusters/NAME that a directory is in, if any.
func clusterDirectory(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(filepath.Dir(dir)) == "clusters" {
			return dir
		}
	}
	return ""
}

// treeOf returns the top of the work tree of a file under the given paths.
func (r *run) treeOf(resolved string) string {
	for _, given := range r.given {
		if isWithin(given.real, resolved) {
			return given.tree
		}
	}
	return r.given[0].tree
}

// confinement returns the tree that a unit which nothing deploys must stay in, if any. A chart can put the text of a
// file into a URL, so with the network it may read none from outside its repository.
func (r *run) confinement(resolved string) string {
	for _, given := range r.given {
		if r.mayFetch && given.isGit && isWithin(given.tree, resolved) {
			return given.tree
		}
	}
	return ""
}

// nameOf returns the name in answers of a real path: from the given path on that holds it, or that is nearest.
func (r *run) nameOf(resolved string) string {
	if resolved == "" || r.sources.Cache.Holds(resolved) {
		return resolved
	}
	for _, given := range r.given {
		if isWithin(given.real, resolved) {
			below, _ := filepath.Rel(given.real, resolved)
			return filepath.Join(given.name, below)
		}
	}
	here, _ := RealPath(".")
	relative, err := filepath.Rel(here, resolved)
	if err != nil || filepath.IsAbs(r.given[0].name) {
		return resolved
	}
	return relative
}

// follows reports whether an object stands for what it deploys, and so is not visited itself.
func (r *run) follows(o Object) bool { return r.followsDeployers && gitops.IsDeployer(o) }

func (r *run) newPlain(name, resolved string) *Unit {
	return &Unit{Kind: PlainFile, Path: name, Files: []string{name}, run: r, real: resolved, main: name}
}

// newChartAt takes a chart's directory or its archive.
func (r *run) newChartAt(name, resolved string) *Unit {
	unit := &Unit{Kind: Chart, Path: name, run: r, real: resolved, main: name}
	if info, err := os.Stat(resolved); err == nil && info.IsDir() {
		unit.main = filepath.Join(name, "Chart.yaml")
	}
	return unit
}
