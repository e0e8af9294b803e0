package files

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/files/object"
)

type dependency struct {
	Name, Version, Repository string
}

// dependenciesIn reads them from the first of a chart's files that lists any. Helm reports a file that is malformed.
func (w *chartWalker) dependenciesIn(dir string, names ...string) []dependency {
	for _, name := range names {
		var file struct{ Dependencies []dependency }
		text := w.content[path.Join(dir, name)]
		if object.CheckAliases(name, text) == nil && yaml.Unmarshal(text, &file) == nil && len(file.Dependencies) > 0 {
			return file.Dependencies
		}
	}
	return nil
}

// has reports whether a chart's charts/ holds a dependency, as a directory or as an archive.
func (w *chartWalker) has(dir string, wanted dependency) bool {
	for name, text := range w.content {
		below, isSubchart := strings.CutPrefix(name, path.Join(dir, "charts")+"/")
		version, isArchive := strings.CutPrefix(below, wanted.Name+"-")
		switch {
		case !isSubchart:
		case below == wanted.Name+".tgz", isArchive && archiveVersion.MatchString(version):
			return true
		case path.Base(below) == "Chart.yaml" && strings.Count(below, "/") == 1:
			var about struct{ Name string }
			if object.CheckAliases(name, text) == nil && yaml.Unmarshal(text, &about) == nil && about.Name == wanted.Name {
				return true
			}
		}
	}
	return false
}

// addDependencies does what `helm dependency build` would for the chart in one of the walker's directories. parents
// are the real paths of the charts on the way there.
func (w *chartWalker) addDependencies(ctx context.Context, dir string, parents []string) error {
	wanted := w.dependenciesIn(dir, "Chart.yaml", "requirements.yaml")
	// Local ones come first, so that they are known to serve this chart even if a remote one is lacking.
	for _, one := range wanted {
		relative, isLocal := strings.CutPrefix(one.Repository, "file://")
		if !isLocal {
			continue
		}
		if err := w.addLocal(ctx, dir, one, relative, parents); err != nil {
			return err
		}
	}
	locked := w.dependenciesIn(dir, "Chart.lock", "requirements.lock")
	for i, one := range wanted {
		if one.Repository == "" || strings.HasPrefix(one.Repository, "file://") || w.has(dir, one) {
			continue
		}
		if len(locked) == len(wanted) && locked[i].Name == one.Name && satisfies(locked[i].Version, one.Version) {
			one.Version = locked[i].Version
		}
		archive, err := w.unit.run.sources.Cache.Chart(ctx, one.Repository, one.Name, one.Version)
		if err != nil {
			return fmt.Errorf("its dependency %w", err)
		}
		name := path.Join(dir, "charts", path.Base(one.Name)+".tgz")
		w.unit.mounts[name] = archive
		w.content[name], err = readRegularFile(archive)
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *chartWalker) addLocal(
	ctx context.Context, dir string, wanted dependency, relative string, parents []string,
) error {
	if !filepath.IsAbs(relative) {
		relative = filepath.Join(parents[len(parents)-1], relative)
	}
	resolved, err := RealPath(relative)
	if err == nil {
		err = w.unit.checkInTree(resolved)
	}
	switch {
	case w.has(dir, wanted):
		// The copy in charts/ is what Helm renders, and the original still only serves this chart.
		if err == nil && !slices.Contains(parents, resolved) {
			w.unit.uses = append(w.unit.uses, filepath.Join(resolved, "Chart.yaml"))
		}
		return nil
	case err != nil:
		return fmt.Errorf("its dependency %s: %w", wanted.Repository, err)
	case slices.Contains(parents, resolved):
		w.unit.uses = nil
		return fmt.Errorf("its dependency %s depends on it in turn", wanted.Name)
	}
	mount := path.Join(dir, "charts", path.Base(wanted.Name))
	w.unit.mounts[mount] = w.unit.nameOf(resolved)
	w.unit.uses = append(w.unit.uses, filepath.Join(resolved, "Chart.yaml"))
	if err := w.chart(mount, resolved); err != nil {
		return err
	}
	return w.addDependencies(ctx, mount, append(slices.Clone(parents), resolved))
}

var archiveVersion = regexp.MustCompile(`^v?\d[^/]*\.tgz$`)

// satisfies is false for a version in a lock that is older than the change of its chart.
func satisfies(version, wanted string) bool {
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return wanted == ""
	}
	parsed, err := semver.NewVersion(version)
	return err == nil && constraint.Check(parsed)
}
