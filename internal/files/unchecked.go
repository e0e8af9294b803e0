package files

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"github.com/posture-operator/posture/internal/files/object"
)

// reach knows which files are deployed in ways that a read did not render.
type reach struct {
	// unrendered holds a deployer that failed for each real path which it uses.
	unrendered map[string]*object.Deployer
	// shared holds the work tree of each deployed file that is not in a cluster's own directory.
	shared map[string]string
	// outside returns a file of a work tree that may hold a deployer, and that is not under the given paths.
	outside map[string]func() string
}

func (r *round) reach() *reach {
	found := &reach{unrendered: r.unrendered, shared: map[string]string{}, outside: map[string]func() string{}}
	// One text may be a release that is judged in one cluster, and not in another.
	for _, d := range r.deployed {
		if d.unit != nil && d.unit.Kind == Chart && r.failed[d.unit.DeployedBy.At] != nil {
			resolved, _ := RealPath(d.unit.DeployedBy.At.File)
			found.unrendered[resolved] = r.failed[d.unit.DeployedBy.At]
		}
	}
	for path, roots := range r.users {
		isOwn := len(roots) == 1 && roots[0].home != "" && isWithin(roots[0].home, path)
		if !isOwn {
			tree := r.treeOf(path)
			found.shared[path] = tree
			found.outside[tree] = sync.OnceValue(func() string { return r.deployerOutside(tree) })
		}
	}
	return found
}

func (r *run) deployerOutside(tree string) string {
	found := ""
	// What cannot be listed holds nothing that the user deploys.
	_ = filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
		isGiven := slices.Contains(r.inputs, path)
		switch {
		case err != nil:
		case entry.IsDir() && (isGiven || entry.Name() == ".git"):
			return fs.SkipDir
		case !isGiven && entry.Type().IsRegular() && hasManifestName(path):
			if text, _ := readRegularFile(path); mayHoldDeployer(text) {
				found = r.nameOf(path)
				return fs.SkipAll
			}
		}
		return nil
	})
	return found
}

// Unchecked returns why an edit to a file could reach a deployment that was not rendered, or nil.
func (c *Coverage) Unchecked(name string) error {
	resolved, _ := RealPath(name) // A file that is not there is deployed nowhere.
	if by := c.reach.unrendered[resolved]; by != nil {
		return fmt.Errorf("%s is also deployed by %s, which was not judged and so cannot be checked", name, by)
	}
	tree, isShared := c.reach.shared[resolved]
	if !isShared {
		return nil
	}
	if other := c.reach.outside[tree](); other != "" {
		return fmt.Errorf("%s may also be deployed by %s: give the whole repository with -f", name, other)
	}
	return nil
}
