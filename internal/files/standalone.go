package files

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/posture-operator/posture/internal/files/gitops"
	"github.com/posture-operator/posture/internal/files/object"
)

// standalone is a chart, an overlay or a file under the given paths, as it is judged if nothing deploys it.
type standalone struct {
	*Unit

	// file is the one that stands for it.
	file file
	// texts are the real paths of the files in which to look for a sign of an object.
	texts []string
	// isOpaque means that it has a chart whose text is not among those.
	isOpaque bool

	// results are set once it has been read to find deployers, or what those refer to.
	results []result
	isRead  bool
	// home is the real path that names the cluster which it is applied to. It is empty for the unnamed one.
	home string
}

// planPlain returns the files that belong to no chart and no kustomization.
func (r *reader) planPlain(files []file, stdin io.Reader) ([]*standalone, error) {
	var all []*standalone
	for _, f := range files {
		if _, isClaimed := r.claimed[f.real]; isClaimed || f.isExcluded {
			continue
		}
		s := &standalone{Unit: r.newPlain(f.name, f.real), file: f}
		if f.isNamed {
			if err := s.keepIfPiped(stdin); err != nil {
				return nil, err
			}
		}
		if f.problem == nil && (f.isNamed || hasManifestName(f.name)) {
			s.texts = []string{f.real}
		}
		all = append(all, s)
	}
	return all, nil
}

// keepIfPiped reads a file that cannot be read twice.
func (u *Unit) keepIfPiped(stdin io.Reader) error {
	var (
		raw []byte
		err error
	)
	info, notThere := os.Stat(u.real)
	switch {
	case u.real == "-":
		raw, err = readAll(stdin)
	case notThere != nil || !info.Mode().IsRegular():
		raw, err = readFile(u.Path)
	default:
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", u.Path, err)
	}
	u.piped = raw
	if raw == nil {
		u.piped = []byte{}
	}
	return nil
}

// withSign returns those in whose text a function finds something.
func withSign(all []*standalone, hasSign func(text []byte) bool) []*standalone {
	known := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(all), func(s *standalone) bool {
		return !slices.ContainsFunc(s.texts, func(path string) bool {
			found, isKnown := known[path]
			if isKnown {
				return found
			}
			raw := s.piped
			if raw == nil {
				raw, _ = readRegularFile(path) // Whoever reads its objects reports a failure.
			}
			// Only UTF-16 has to be decoded for this.
			if bytes.IndexByte(raw[:min(len(raw), 4)], 0) >= 0 {
				text, _ := object.ToText(path, raw)
				raw = text.Text
			}
			known[path] = hasSign(raw)
			return known[path]
		})
	})
}

// readAhead gives some their results.
func (r *reader) readAhead(ctx context.Context, some []*standalone) error {
	some = slices.DeleteFunc(slices.Clone(some), func(s *standalone) bool { return s.isRead })
	var units []*Unit
	for _, s := range some {
		units = append(units, s.Unit)
	}
	all, err := r.renderAll(ctx, units)
	if err != nil {
		return err
	}
	for i, s := range some {
		s.isRead = true
		for _, one := range all[i] {
			s.results = append(s.results, s.deliver(one))
		}
	}
	return nil
}

func (s *standalone) objects() []Object { return objectsIn(s.results) }

func (s *standalone) deploys() bool { return slices.ContainsFunc(s.objects(), gitops.IsDeployer) }

func objectsIn(results []result) []Object {
	var objects []Object
	for _, r := range results {
		if r.fault == nil {
			objects = append(objects, r.object)
		}
	}
	return objects
}
