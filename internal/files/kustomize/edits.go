package kustomize

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
)

// Edits are changes that Argo CD makes with `kustomize edit`, whose rules they follow.
type Edits struct {
	// Labels go into selectors and templates too, unless WithoutSelector is set.
	Labels                            map[string]string
	WithoutSelector, IncludeTemplates bool
	Annotations                       map[string]string
	// Without these, a key that the kustomization has already is refused.
	ForceLabels, ForceAnnotations bool
	// Images take the place of the entries of their names. A star keeps that part of the entry.
	Images     []types.Image
	Replicas   []types.Replica
	Components []string
	// KubeVersion and APIVersions take the place of those of every chart in the build.
	KubeVersion string
	APIVersions []string
}

func (e Edits) apply(k *Kustomization) {
	f := &k.fields
	if len(e.Labels) > 0 {
		e.addLabels(k)
	}
	k.addEntries(&f.CommonAnnotations, e.Annotations, e.ForceAnnotations, "forceCommonAnnotations")
	for _, image := range e.Images {
		f.Images = setImage(f.Images, image)
	}
	for _, replica := range e.Replicas {
		f.Replicas = slices.DeleteFunc(f.Replicas, func(own types.Replica) bool { return own.Name == replica.Name })
		f.Replicas = append(f.Replicas, replica)
	}
	for _, component := range e.Components {
		if !slices.Contains(f.Components, component) {
			f.Components = append(f.Components, component)
		}
	}
}

//nolint:staticcheck // `kustomize edit` still writes the older field.
func (e Edits) addLabels(k *Kustomization) {
	const option = "forceCommonLabels"
	f := &k.fields
	if !e.WithoutSelector {
		k.addEntries(&f.CommonLabels, e.Labels, e.ForceLabels, option)
		return
	}
	isAlike := func(l types.Label) bool { return !l.IncludeSelectors && l.IncludeTemplates == e.IncludeTemplates }
	if !slices.ContainsFunc(f.Labels, isAlike) {
		f.Labels = append(f.Labels, types.Label{IncludeTemplates: e.IncludeTemplates})
	}
	for i := range f.Labels {
		if isAlike(f.Labels[i]) {
			k.addEntries(&f.Labels[i].Pairs, e.Labels, e.ForceLabels, option)
		}
	}
}

func (k *Kustomization) addEntries(own *map[string]string, added map[string]string, isForced bool, option string) {
	for _, key := range slices.Sorted(maps.Keys(added)) {
		if _, isSet := (*own)[key]; isSet && !isForced {
			k.refuse(key, fmt.Sprintf("the kustomization sets %s already: remove one, or set %s", key, option))
		}
		if *own == nil {
			*own = map[string]string{}
		}
		(*own)[key] = added[key]
	}
}

// setImage keeps the entries sorted by name, which is the order in which they are applied.
func setImage(images []types.Image, image types.Image) []types.Image {
	hasName := func(own types.Image) bool { return own.Name == image.Name }
	var old types.Image
	if at := slices.IndexFunc(images, hasName); at >= 0 {
		old = images[at]
	}
	keep := func(wanted, kept string) string {
		if wanted == "*" {
			return kept
		}
		return wanted
	}
	image.NewName = keep(image.NewName, old.NewName)
	image.NewTag = keep(image.NewTag, old.NewTag)
	image.Digest = keep(image.Digest, old.Digest)
	images = append(slices.DeleteFunc(images, hasName), image)
	slices.SortStableFunc(images, func(a, b types.Image) int { return strings.Compare(a.Name, b.Name) })
	return images
}
