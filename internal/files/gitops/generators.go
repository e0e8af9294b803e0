package gitops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/files/gitops/gotemplate"
	"github.com/posture-operator/posture/internal/files/object"
)

// maxApplications bounds what a matrix multiplies to.
const maxApplications = 10_000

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

type clustersGenerator struct {
	Selector metav1.LabelSelector
	Values   fields
	FlatList bool
}

type mergeGenerator struct {
	Generators []fields
	MergeKeys  []string
}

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
	case len(written) == 0:
	default:
		what := "the generator " + strings.Join(slices.Sorted(maps.Keys(written)), ", ")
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
	filled, err := s.fill(ctx, fields{"values": values}, parameters)
	return loader.MergeMaps(parameters, s.inStyle(filled)), err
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

// fromMatrix fills in the second generator with each result of the first.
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
		second, err := s.fill(ctx, generators[1], first)
		if err != nil {
			return nil, err
		}
		seconds, err := s.generate(ctx, second)
		if err != nil {
			return nil, err
		}
		for _, second := range seconds {
			sets = append(sets, loader.MergeMaps(second, first))
		}
		if len(sets) > maxApplications {
			return nil, fmt.Errorf("a matrix gives more than the limit of %d Applications", maxApplications)
		}
	}
	return sets, nil
}

func (s applicationSet) fromMerge(ctx context.Context, g *mergeGenerator) ([]fields, error) {
	if len(g.Generators) < 2 || len(g.MergeKeys) == 0 {
		return nil, errors.New("a merge needs two generators or more, and mergeKeys")
	}
	sets, err := s.generate(ctx, g.Generators[0])
	if err != nil {
		return nil, err
	}
	for _, generator := range g.Generators[1:] {
		overrides, err := s.generate(ctx, generator)
		if err != nil {
			return nil, err
		}
		for i, set := range sets {
			for _, override := range overrides {
				differs := func(key string) bool { return fmt.Sprint(set[key]) != fmt.Sprint(override[key]) }
				if !slices.ContainsFunc(g.MergeKeys, differs) {
					sets[i] = loader.MergeMaps(sets[i], override)
				}
			}
		}
	}
	return sets, nil
}

// ClusterLabel marks the Secrets that tell Argo CD of a cluster.
const ClusterLabel = "argocd.argoproj.io/secret-type"

// cluster is one that such a Secret defines.
type cluster struct {
	metadata
	name, server, project string
}

func clustersIn(secrets []object.Object) []cluster {
	var all []cluster
	for _, secret := range secrets {
		about := metadataOf(secret.JSON())
		entries, err := entriesOf(secret)
		if err != nil || about.Labels[ClusterLabel] != "cluster" {
			continue
		}
		// SOPS leaves the Secret's own name, which has to do for the others.
		text := func(key string) string {
			if entries[key].isEncrypted() {
				return about.Name
			}
			return entries[key].text
		}
		all = append(all, cluster{about, text("name"), strings.TrimSuffix(text("server"), "/"), text("project")})
	}
	return all
}

func (f *Follower) knownClusters() []cluster {
	return clustersIn(f.Cluster.Known("Secret", ClusterLabel))
}

func (s applicationSet) fromClusters(ctx context.Context, g *clustersGenerator) ([]fields, error) {
	secrets, err := s.Cluster.Search("Secret", ClusterLabel)
	if err != nil {
		return nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(&g.Selector)
	if err != nil {
		return nil, err
	}
	clusters := clustersIn(secrets)
	clusters = slices.DeleteFunc(clusters, func(c cluster) bool { return !selector.Matches(labels.Set(c.Labels)) })
	if len(clusters) == 0 {
		const cause = "the files define no such cluster: give Argo CD's cluster Secrets, which need no config, with -f"
		return nil, &object.Gap{What: "the generator clusters", Cause: cause}
	}
	isOwn := func(c cluster) bool { return c.server == inClusterServer }
	if selector.Empty() && !slices.ContainsFunc(clusters, isOwn) {
		clusters = append(clusters, cluster{name: InCluster, server: inClusterServer})
	}
	var sets []fields
	for _, c := range clusters {
		set, err := s.withValues(ctx, s.inStyle(c.parameters()), g.Values)
		if err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	if g.FlatList {
		return []fields{{"clusters": sets}}, nil
	}
	return sets, nil
}

func (c cluster) parameters() fields {
	asFields := func(texts map[string]string) fields {
		all := fields{}
		for key, text := range texts {
			all[key] = text
		}
		return all
	}
	return fields{
		"name": c.name, "nameNormalized": gotemplate.Normalize(c.name), "server": c.server, "project": c.project,
		"metadata": fields{"labels": asFields(c.Labels), "annotations": asFields(c.Annotations)},
	}
}
