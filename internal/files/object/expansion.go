package object

import (
	"bytes"
	"cmp"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"
)

// hasAnchor is quick, and errs towards true.
func hasAnchor(text []byte) bool {
	return bytes.IndexByte(text, '&') >= 0 && bytes.IndexByte(text, '*') >= 0
}

// expansion is how many bytes the aliases or the parameters of one file have added beyond their free share.
type expansion int

const (
	// Any text may grow to freeGrowth times its size, and one file by maxExpansion bytes more.
	freeGrowth   = 10
	maxExpansion = 4 << 20
	// nodeBytes is what a node counts for beside its text.
	nodeBytes = 8
)

// allows takes note that a text grows to a size.
func (e *expansion) allows(size, grown int) bool {
	extra := expansion(max(grown-freeGrowth*size, 0))
	if *e+extra > maxExpansion {
		return false
	}
	*e += extra
	return true
}

// charge returns an error if the aliases of a document expand too far.
func (e *expansion) charge(source Span, top *yamlv3.Node) error {
	const endless = 1 << 29
	sizes := map[*yamlv3.Node]int{}
	var sizeOf func(*yamlv3.Node) int
	sizeOf = func(node *yamlv3.Node) int {
		if node.Kind == yamlv3.AliasNode {
			return sizes[node.Alias]
		}
		if node.Anchor != "" {
			sizes[node] = endless // This is what an alias within the node itself gets.
		}
		size := nodeBytes + len(node.Value)
		for _, child := range node.Content {
			size = min(size+sizeOf(child), endless)
		}
		if node.Anchor != "" {
			sizes[node] = size
		}
		return size
	}
	if !e.allows(len(source.Text), sizeOf(top)) {
		return source.errorf(1, "its aliases expand to more than the limit of %d MiB", maxExpansion>>20)
	}
	return nil
}

// CheckAliases guards a file that Helm or kustomize is about to parse. Its other faults are left for them to report.
func CheckAliases(name string, raw []byte) error {
	if !hasAnchor(raw) {
		return nil
	}
	file, _ := ToText(name, raw)
	var used expansion
	for source := range Documents(file) {
		var parsed yamlv3.Node
		isParsed := hasAnchor(source.Text) && len(source.Text) <= maxObjectBytes &&
			yamlv3.Unmarshal(source.Text, &parsed) == nil
		if isParsed {
			if err := used.charge(source, &parsed); err != nil {
				return err
			}
		}
	}
	return nil
}

// kustomize's parser compares each key of a map with every other, and words an error for each pair that is the same.
const (
	maxKeys         = 5000
	maxRepeatedKeys = 50
	// fewLines is a length of document at which that cannot matter.
	fewLines = 500
)

// CheckForKustomize is checkAliases, and also guards against large maps, and against aliases in an inline patch.
func CheckForKustomize(name string, raw []byte, holdsPatches bool) error {
	if !hasAnchor(raw) && bytes.Count(raw, []byte("\n")) < fewLines && len(raw) < 100*fewLines {
		return nil
	}
	file, _ := ToText(name, raw)
	var used expansion
	var check func(source Span, node *yamlv3.Node) error
	check = func(source Span, node *yamlv3.Node) error {
		if node.Kind == yamlv3.MappingNode && len(node.Content) > 2*maxRepeatedKeys {
			keys := map[string]bool{}
			for pair := range slices.Chunk(node.Content, 2) {
				keys[pair[0].Value] = true
			}
			if len(keys) > maxKeys {
				return source.errorf(node.Line, "a map has more than the limit of %d keys", maxKeys)
			} else if len(node.Content)/2-len(keys) > maxRepeatedKeys {
				return source.errorf(node.Line, "a map repeats its keys: remove them, or put --- between objects")
			}
		}
		if node.Kind == yamlv3.ScalarNode && holdsPatches {
			return CheckAliases(name, []byte(node.Value))
		}
		for _, child := range node.Content {
			if err := check(source, child); err != nil {
				return err
			}
		}
		return nil
	}
	for source := range Documents(file) {
		var parsed yamlv3.Node
		if len(source.Text) <= maxObjectBytes && yamlv3.Unmarshal(source.Text, &parsed) == nil {
			if err := cmp.Or(used.charge(source, &parsed), check(source, &parsed)); err != nil {
				return err
			}
		}
	}
	return nil
}
