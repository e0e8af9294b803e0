package kustomize

import (
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"
)

// maxCopies is how many times replacements may repeat one field inside another.
const maxCopies = 200

// linkReplacements gathers those that a kustomization holds, and those in the files that it names.
func (g *Graph) linkReplacements(k *Kustomization) {
	for _, field := range k.fields.Replacements {
		list := []types.Replacement{field.Replacement}
		if field.Path != "" {
			file, _ := g.entry(k, field.Path)
			// A file holds one replacement or a list of them. If it holds neither, kustomize says so.
			raw := g.files[file].raw
			if yaml.Unmarshal(raw, &list[0]) != nil {
				_ = yaml.Unmarshal(raw, &list)
			}
		}
		k.replacements = append(k.replacements, list...)
	}
}

// checkReplacements refuses those that copy a field into itself again and again, which doubles it each time. It takes
// kustomizations in the order in which they are built, and goes by the paths of fields alone, whatever their object.
func checkReplacements(order []*Kustomization) *Problem {
	copiesAt := map[string]int{}
	for _, k := range order {
		for _, replacement := range k.replacements {
			if replacement.Source == nil || replacement.Source.FieldPath == "" {
				continue
			}
			copies := copiesIn(replacement.Source.FieldPath, copiesAt)
			if copies > maxCopies {
				return &Problem{File: k.File, Entry: "replacements", Reason: fmt.Sprintf(
					"it seems to expand without end: its replacements repeat a field more than %d times inside %s",
					maxCopies, replacement.Source.FieldPath)}
			}
			for _, target := range replacement.Targets {
				if target == nil {
					continue
				}
				for _, path := range target.FieldPaths {
					copiesAt[path] = max(copiesAt[path], copies)
				}
			}
		}
	}
	return nil
}

// copiesIn counts the copies that a field holds: those written at it or above it, and all those written below it.
func copiesIn(field string, copiesAt map[string]int) int {
	above, below := 1, 0
	for path, copies := range copiesAt {
		if isAtOrBelow(field, path) {
			above = max(above, copies)
		} else if isAtOrBelow(path, field) {
			below += copies
		}
	}
	return above + below
}

func isAtOrBelow(path, parent string) bool {
	rest, found := strings.CutPrefix(path, parent)
	return found && (rest == "" || rest[0] == '.')
}
