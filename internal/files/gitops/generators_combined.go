package gitops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// maxApplications bounds what a matrix multiplies to.
const maxApplications = 10_000

type mergeGenerator struct {
	Generators []fields
	MergeKeys  []string
}

func (s applicationSet) fromMatrix(ctx context.Context, generators []fields) ([]fields, error) {
	if len(generators) != 2 {
		return nil, errors.New("a matrix needs two generators")
	}
	firsts, err := s.generate(ctx, generators[0])
	if err != nil {
		return nil, err
	}
	var sets []fields
	for _, first := range firsts {
		row, err := s.matrixRow(ctx, first, generators[1])
		if err != nil {
			return nil, err
		}
		sets = append(sets, row...)
		if len(sets) > maxApplications {
			return nil, fmt.Errorf("a matrix gives more than the limit of %d Applications", maxApplications)
		}
	}
	return sets, nil
}

// matrixRow fills in the second generator, but for its selector, with one result of the first.
func (s applicationSet) matrixRow(ctx context.Context, first, generator fields) ([]fields, error) {
	filled, err := s.fill(ctx, generator, first)
	if err != nil {
		return nil, err
	}
	filled[selectorKey] = generator[selectorKey]
	row, err := s.generate(ctx, filled)
	if err != nil {
		return nil, err
	}
	for i, second := range row {
		for _, key := range slices.Sorted(maps.Keys(second)) {
			value, isSet := first[key]
			if !s.GoTemplate && isSet && fmt.Sprint(value) != fmt.Sprint(second[key]) {
				return nil, fmt.Errorf("the generators of a matrix both give %s, with different values", key)
			}
		}
		row[i] = mergeSets(second, first)
	}
	return row, nil
}

func (s applicationSet) fromMerge(ctx context.Context, g *mergeGenerator) ([]fields, error) {
	if len(g.Generators) < 2 || len(g.MergeKeys) == 0 {
		return nil, errors.New("a merge needs two generators or more, and mergeKeys")
	}
	var merged []fields
	for i, generator := range g.Generators {
		sets, err := s.generate(ctx, generator)
		if err != nil {
			return nil, err
		}
		byKey := map[string]fields{}
		for _, set := range sets {
			if _, isRepeated := byKey[g.keyOf(set)]; isRepeated {
				return nil, fmt.Errorf("a generator of a merge gives two results with the same mergeKeys: %s", g.keyOf(set))
			}
			byKey[g.keyOf(set)] = set
		}
		if i == 0 {
			merged = sets
			continue
		}
		for at, set := range merged {
			merged[at] = mergeSets(set, byKey[g.keyOf(set)])
		}
	}
	return merged, nil
}

// keyOf tells the number 1 from the string.
func (g *mergeGenerator) keyOf(set fields) string {
	key := fields{}
	for _, name := range g.MergeKeys {
		key[name] = set[name]
	}
	text, _ := json.Marshal(key) // They came from JSON.
	return string(text)
}
