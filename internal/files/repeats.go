package files

import (
	"slices"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/posture-operator/posture/internal/fieldpath"
)

// repeat is a key that a map holds more than once. Programs differ on which one counts.
type repeat struct {
	path fieldpath.Path
	// leaves are the innermost fields of all its values.
	leaves []fieldpath.Path
}

func (r repeat) touches(matters func(fieldpath.Path) bool) bool {
	return matters(r.path) || slices.ContainsFunc(r.leaves, matters)
}

// repeatsBelow returns those below a path, as seen from there.
func repeatsBelow(all []repeat, at fieldpath.Path) []repeat {
	var below []repeat
	for _, r := range all {
		if r.path != at && at.Holds(r.path) {
			moved := repeat{path: r.path[len(at):]}
			for _, leaf := range r.leaves {
				moved.leaves = append(moved.leaves, leaf[len(at):])
			}
			below = append(below, moved)
		}
	}
	return below
}

// These bound the work on one document.
const (
	maxRepeats   = 1000
	maxPathBytes = 8 << 20
)

type repeatFinder struct {
	steps     []string
	found     []repeat
	pathBytes int
}

// findRepeats takes a tree whose aliases are known to be within limits.
func findRepeats(source span, top *yamlv3.Node) ([]repeat, error) {
	seen := map[string]bool{}
	for _, e := range entries(top) {
		if key := e.key.Value; !e.isMerged && (key == "apiVersion" || key == "kind") {
			if seen[key] {
				return nil, source.errorf(e.key.Line, "mapping key %q is repeated: remove one, or put --- between objects", key)
			}
			seen[key] = true
		}
	}
	var finder repeatFinder
	if finder.search(top); finder.isSpent() {
		return nil, source.errorf(1, "it repeats too many keys, such as %.200s", finder.found[0].path.String())
	}
	return finder.found, nil
}

func (f *repeatFinder) isSpent() bool { return len(f.found) > maxRepeats || f.pathBytes > maxPathBytes }

func (f *repeatFinder) path() fieldpath.Path {
	var path strings.Builder
	for _, step := range f.steps {
		path.WriteString(string(fieldpath.New(step)))
	}
	f.pathBytes += path.Len()
	return fieldpath.Path(path.String())
}

func (f *repeatFinder) below(step string, visit func()) {
	if !f.isSpent() {
		f.steps = append(f.steps, step)
		visit()
		f.steps = f.steps[:len(f.steps)-1]
	}
}

func (f *repeatFinder) search(node *yamlv3.Node) {
	if node = resolve(node); node.Kind == yamlv3.SequenceNode {
		for i, element := range node.Content {
			f.below(strconv.Itoa(i), func() { f.search(element) })
		}
	}
	all := entries(node)
	byKey := make(map[string][]entry, len(all))
	for _, e := range all {
		byKey[resolve(e.key).Value] = append(byKey[resolve(e.key).Value], e)
	}
	for _, e := range all {
		key := resolve(e.key).Value
		same := byKey[key]
		if len(same) == 0 {
			continue
		}
		delete(byKey, key)
		f.below(key, func() {
			// Overriding a merged key is what merges are for. A merge after the key is different: kubectl lets it win.
			if slices.ContainsFunc(same[:len(same)-1], func(e entry) bool { return !e.isMerged }) {
				r := repeat{path: f.path()}
				for _, e := range same {
					f.addLeaves(&r, e.value)
				}
				f.found = append(f.found, r)
			}
			f.search(same[len(same)-1].value)
		})
	}
}

func (f *repeatFinder) addLeaves(r *repeat, node *yamlv3.Node) {
	switch node = resolve(node); {
	case len(node.Content) == 0:
		r.leaves = append(r.leaves, f.path())
	case node.Kind == yamlv3.SequenceNode:
		for i, element := range node.Content {
			f.below(strconv.Itoa(i), func() { f.addLeaves(r, element) })
		}
	default:
		for _, e := range entries(node) {
			f.below(resolve(e.key).Value, func() { f.addLeaves(r, e.value) })
		}
	}
}
