package object

import (
	"slices"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Repeat is a key that a map holds more than once. Programs differ on which one counts.
type Repeat struct {
	Path fieldpath.Path
	// leaves are the innermost fields of all its values.
	leaves []fieldpath.Path
}

// reason is why an object in which the repeat matters is not judged.
func (r Repeat) reason() string {
	return r.Path.String() + " is repeated, and programs differ on which one counts: remove one"
}

func (r Repeat) touches(matters func(fieldpath.Path) bool) bool {
	return matters(r.Path) || slices.ContainsFunc(r.leaves, matters)
}

// repeatsBelow returns those below a path, as seen from there.
func repeatsBelow(all []Repeat, at fieldpath.Path) []Repeat {
	var below []Repeat
	for _, r := range all {
		if r.Path != at && at.Holds(r.Path) {
			moved := Repeat{Path: r.Path[len(at):]}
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
	found     []Repeat
	pathBytes int
}

// FindRepeats takes a tree whose aliases are known to be within limits.
func FindRepeats(source Span, top *yamlv3.Node) ([]Repeat, error) {
	seen := map[string]bool{}
	for _, e := range Entries(top) {
		key := e.Key.Value
		if !e.isMerged && (key == "apiVersion" || key == "kind") {
			if seen[key] {
				return nil, source.errorf(
					e.Key.Line, "mapping key %q is repeated: remove one, or put --- between objects", key,
				)
			}
			seen[key] = true
		}
	}
	var finder repeatFinder
	finder.search(top)
	if finder.isSpent() {
		return nil, source.errorf(1, "it repeats too many keys, such as %.200s", finder.found[0].Path.String())
	}
	return finder.found, nil
}

func (f *repeatFinder) isSpent() bool { return len(f.found) > maxRepeats || f.pathBytes > maxPathBytes }

func (f *repeatFinder) Path() fieldpath.Path {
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
	node = Resolve(node)
	if node.Kind == yamlv3.SequenceNode {
		for i, element := range node.Content {
			f.below(strconv.Itoa(i), func() { f.search(element) })
		}
	}
	all := Entries(node)
	byKey := make(map[string][]Entry, len(all))
	for _, e := range all {
		byKey[Resolve(e.Key).Value] = append(byKey[Resolve(e.Key).Value], e)
	}
	for _, e := range all {
		key := Resolve(e.Key).Value
		same := byKey[key]
		if len(same) == 0 {
			continue
		}
		delete(byKey, key)
		f.below(key, func() {
			// Overriding a merged key is what merges are for. A merge after the key is different: kubectl lets it win.
			if slices.ContainsFunc(same[:len(same)-1], func(e Entry) bool { return !e.isMerged }) {
				r := Repeat{Path: f.Path()}
				for _, e := range same {
					f.addLeaves(&r, e.Value)
				}
				f.found = append(f.found, r)
			}
			f.search(same[len(same)-1].Value)
		})
	}
}

func (f *repeatFinder) addLeaves(r *Repeat, node *yamlv3.Node) {
	node = Resolve(node)
	switch {
	case len(node.Content) == 0:
		r.leaves = append(r.leaves, f.Path())
	case node.Kind == yamlv3.SequenceNode:
		for i, element := range node.Content {
			f.below(strconv.Itoa(i), func() { f.addLeaves(r, element) })
		}
	default:
		for _, e := range Entries(node) {
			f.below(Resolve(e.Key).Value, func() { f.addLeaves(r, e.Value) })
		}
	}
}

// Leaves returns the paths of the innermost fields of a node.
func Leaves(node *yamlv3.Node) []fieldpath.Path {
	var all Repeat
	new(repeatFinder).addLeaves(&all, node)
	return all.leaves
}
