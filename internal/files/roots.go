package files

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/files/gitops"
	"github.com/posture-operator/posture/internal/words"
)

// follower finds all that the deployers in the files deploy.
//
// A root is a standalone with a deployer that nothing else deploys. Which ones those are, and which of them go to
// different clusters, shows only once they have been followed. So it follows its best guess, and starts again whenever
// the result corrects that. No render is made twice.
type follower struct {
	*reader

	all []*standalone
	// seeds are those that may be roots.
	seeds []*standalone
	// renders holds them by Unit.renderKey.
	renders map[string]*sharedRender
	// searched holds the texts for which every standalone that has them has been read.
	searched map[string]bool
}

// follow returns the last round, and gives each standalone its destination.
func (r *reader) follow(ctx context.Context, all []*standalone) (*round, error) {
	f := &follower{reader: r, all: all, renders: map[string]*sharedRender{}, searched: map[string]bool{}}
	if err := f.findSeeds(ctx); err != nil {
		return nil, err
	}
	for {
		f.assignDestinations()
		last, err := f.runRound(ctx)
		if err != nil {
			return nil, err
		}
		if !f.dropDeployedRoots(last) && !f.separateRivals(last) {
			return last, nil
		}
	}
}

func (f *follower) findSeeds(ctx context.Context) error {
	if !f.followsDeployers {
		return nil
	}
	likely := withSign(f.all, mayHoldDeployer)
	for _, s := range f.all {
		if s.isOpaque && !slices.Contains(likely, s) {
			likely = append(likely, s)
		}
	}
	if err := f.readAhead(ctx, likely); err != nil {
		return err
	}
	f.seeds = slices.DeleteFunc(likely, func(s *standalone) bool { return !s.deploys() })
	// What deploys others is mostly nearer to the top than they are.
	depth := func(s *standalone) int { return strings.Count(s.file.real, string(filepath.Separator)) }
	slices.SortStableFunc(f.seeds, func(a, b *standalone) int { return depth(a) - depth(b) })
	for _, s := range f.seeds {
		tree := f.treeOf(s.file.real)
		address, dir := gitops.Bootstrap(s.objects(), tree, s.file.real)
		if address != "" {
			f.sources.Add(address, tree)
		}
		if dir == "" {
			dir = clusterDirectory(filepath.Dir(s.file.real))
		}
		if dir != tree && isWithin(tree, dir) {
			s.home = dir
		}
	}
	return nil
}

// assignDestinations sends each standalone to the innermost home of a seed that holds it.
func (f *follower) assignDestinations() {
	var homes []string
	for _, s := range f.seeds {
		if s.home != "" {
			homes = append(homes, s.home)
		}
	}
	homes = words.SortedSet(homes)
	for _, s := range f.all {
		s.Destination = ""
		for _, home := range homes {
			if isWithin(home, s.file.real) {
				s.Destination = f.nameOfHome(home)
			}
		}
	}
}

// nameOfHome is its path in its work tree, so that it does not depend on where the command is run.
func (f *follower) nameOfHome(home string) string {
	below, err := filepath.Rel(f.treeOf(home), home)
	if err != nil || below == "." || f.hasSeveralTrees() {
		below = f.nameOf(home)
	}
	return filepath.ToSlash(below)
}

func (f *follower) hasSeveralTrees() bool {
	isElsewhere := func(s *standalone) bool { return f.treeOf(s.file.real) != f.treeOf(f.seeds[0].file.real) }
	return slices.ContainsFunc(f.seeds, isElsewhere)
}

// dropDeployedRoots reports whether a root turned out to be deployed by another. Of a cycle, one stays.
func (f *follower) dropDeployedRoots(last *round) bool {
	dropped := map[*standalone]bool{}
	for _, root := range slices.Backward(last.roots) {
		isOther := func(user *standalone) bool { return user != root && !dropped[user] }
		dropped[root] = slices.ContainsFunc(last.users[root.file.real], isOther)
	}
	before := len(f.seeds)
	f.seeds = slices.DeleteFunc(f.seeds, func(s *standalone) bool { return dropped[s] })
	return len(f.seeds) < before
}

// separateRivals reports whether two roots put the same deployer or workload into their own cluster. They are then
// meant for two clusters, which are named after their directories, or after their files if they share one.
func (f *follower) separateRivals(last *round) bool {
	type key struct {
		destination string
		identity
	}
	first := map[key]*standalone{}
	isChanged := false
	for destination, entries := range last.clusters {
		for _, e := range entries.all {
			if e.root.Destination != destination || !gitops.IsDeployer(e.Object) && !mayHoldPod(e.Object) {
				continue
			}
			k := key{destination, identityOf(e.Object)}
			if first[k] == nil {
				first[k] = e.root
			} else if first[k] != e.root {
				isChanged = f.separate(first[k], e.root) || isChanged
			}
		}
	}
	return isChanged
}

func (f *follower) separate(a, b *standalone) (isChanged bool) {
	for _, pair := range [][2]*standalone{{a, b}, {b, a}} {
		s, other := pair[0], pair[1]
		home := filepath.Dir(s.file.real)
		if isWithin(home, other.file.real) {
			home = s.file.real
		}
		// A home only ever narrows, so the rounds come to an end.
		if len(home) > len(s.home) && s.file.real != "-" {
			s.home, isChanged = home, true
		}
	}
	return isChanged
}
