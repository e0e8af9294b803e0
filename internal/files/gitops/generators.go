package gitops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/files/gitops/gotemplate"
	"github.com/posture-operator/posture/internal/files/object"
)

type generator struct {
	List *struct {
		Elements     []fields
		ElementsYaml string
	}
	Clusters *clustersGenerator
	Git      *gitGenerator
	Matrix   *struct{ Generators []fields }
	Merge    *mergeGenerator
	Selector *metav1.LabelSelector
}

// splitGenerators parts an entry that names several, all of which Argo CD runs. Each keeps the entry's selector.
func splitGenerators(entry fields) []fields {
	var all []fields
	for _, name := range generatorsIn(entry) {
		all = append(all, fields{name: entry[name], selectorKey: entry[selectorKey]})
	}
	return all
}

func generatorsIn(entry fields) []string {
	isOther := func(name string) bool { return name == selectorKey || entry[name] == nil }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(entry)), isOther)
}

const selectorKey = "selector"

// generate returns the parameters of each Application that a generator asks for.
func (s applicationSet) generate(ctx context.Context, written fields) ([]fields, error) {
	var g generator
	text, _ := json.Marshal(written) // It came from JSON.
	if err := json.Unmarshal(text, &g); err != nil {
		return nil, fmt.Errorf("a generator is malformed: %w", err)
	}
	var (
		sets []fields
		err  error
	)
	switch {
	case len(generatorsIn(written)) != 1:
		err = errors.New("each entry of a matrix or a merge needs exactly one generator")
	case g.List != nil:
		sets, err = s.fromList(g.List.Elements, g.List.ElementsYaml)
	case g.Clusters != nil:
		sets, err = s.fromClusters(ctx, g.Clusters)
	case g.Git != nil:
		sets, err = s.fromGit(ctx, g.Git)
	case g.Matrix != nil:
		sets, err = s.fromMatrix(ctx, g.Matrix.Generators)
	case g.Merge != nil:
		sets, err = s.fromMerge(ctx, g.Merge)
	default:
		what := "the generator " + generatorsIn(written)[0]
		err = &object.Gap{What: what, Cause: "it needs a live service: give the Applications that it makes with -f"}
	}
	if err != nil || g.Selector == nil {
		return sets, err
	}
	return selectSets(sets, g.Selector), nil
}

// selectSets matches by hand, since a parameter such as a URL is no valid value of a label.
func selectSets(sets []fields, selector *metav1.LabelSelector) []fields {
	return slices.DeleteFunc(sets, func(set fields) bool {
		flat := flatten(set)
		for key, wanted := range selector.MatchLabels {
			if flat[key] != wanted {
				return true
			}
		}
		return slices.ContainsFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
			value, isSet := flat[r.Key].(string)
			isIn := isSet && slices.Contains(r.Values, value)
			holds := map[metav1.LabelSelectorOperator]bool{
				metav1.LabelSelectorOpIn: isIn, metav1.LabelSelectorOpNotIn: !isIn,
				metav1.LabelSelectorOpExists: isSet, metav1.LabelSelectorOpDoesNotExist: !isSet,
			}
			return !holds[r.Operator]
		})
	})
}

// flatten joins keys with dots, and makes every value a string.
func flatten(nested fields) fields {
	flat := fields{}
	var add func(key string, value any)
	add = func(key string, value any) {
		switch v := value.(type) {
		case fields:
			for name, inner := range v {
				add(key+"."+name, inner)
			}
		case gotemplate.Strings:
			for name, text := range v {
				flat[key+"."+name] = text
			}
		case []any:
			for i, inner := range v {
				add(key+"."+strconv.Itoa(i), inner)
			}
		default:
			flat[key] = fmt.Sprint(v)
		}
	}
	for key, value := range nested {
		add(key, value)
	}
	return flat
}

// inStyle returns parameters as the set's style of template reads them.
func (s applicationSet) inStyle(nested fields) fields {
	if s.GoTemplate {
		return nested
	}
	return flatten(nested)
}

// withValues adds a generator's values, which may use the other parameters.
func (s applicationSet) withValues(ctx context.Context, parameters, values fields) (fields, error) {
	if len(values) == 0 {
		return parameters, nil
	}
	texts := gotemplate.Strings{}
	filled, err := s.fill(ctx, values, parameters)
	for key, value := range filled {
		texts[key] = fmt.Sprint(value)
	}
	maps.Copy(parameters, s.inStyle(fields{"values": texts}))
	return parameters, err
}

// mergeSets returns some parameters with others on top, at any depth.
func mergeSets(base, over fields) fields {
	all := fields{}
	maps.Copy(all, base)
	for key, value := range over {
		all[key] = value
		baseTexts, hasTexts := base[key].(gotemplate.Strings)
		overTexts, addsTexts := value.(gotemplate.Strings)
		if hasTexts && addsTexts {
			texts := gotemplate.Strings{}
			maps.Copy(texts, baseTexts)
			maps.Copy(texts, overTexts)
			all[key] = texts
		} else if asFields(base[key]) != nil && asFields(value) != nil {
			all[key] = mergeSets(asFields(base[key]), asFields(value))
		}
	}
	return all
}

// asFields returns nil for what is no map.
func asFields(value any) fields {
	all, _ := value.(fields)
	if texts, isTexts := value.(gotemplate.Strings); isTexts {
		all = fields{}
		for key, text := range texts {
			all[key] = text
		}
	}
	return all
}

func (s applicationSet) fromList(elements []fields, moreAsYAML string) ([]fields, error) {
	if err := object.CheckAliases("", []byte(moreAsYAML)); err != nil {
		return nil, err
	}
	var more []fields
	if err := yaml.Unmarshal([]byte(moreAsYAML), &more); err != nil {
		return nil, fmt.Errorf("elementsYaml: %w", err)
	}
	var sets []fields
	for _, element := range slices.Concat(elements, more) {
		sets = append(sets, s.inStyle(element))
	}
	return sets, nil
}
