package main

import (
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// fields is untyped YAML. The Go types of a file-based catalog are in opm's module, which is too large to depend on.
type fields = map[string]any

// addCatalog keeps the released versions, so that a cluster can stay on one or install it again.
func addCatalog(out *output, history []pastRelease, csv *operatorsv1alpha1.ClusterServiceVersion, r release) {
	var (
		entries []channelEntry
		bundles []any
	)
	for _, past := range history {
		entries, bundles = append(entries, past.entry), append(bundles, past.bundle)
	}
	// A channel must have one head, and opm finds it by `replaces`, never by skipRange.
	entries = append(entries, channelEntry{
		Name: csv.Name, Replaces: csv.Spec.Replaces, SkipRange: csv.Annotations[operatorsv1alpha1.SkipRangeAnnotationKey],
	})
	bundles = append(bundles, fields{
		"schema": "olm.bundle", "name": csv.Name, "package": packageName, "image": r.bundleImage,
		"properties": bundleProperties(csv),
		"relatedImages": append([]operatorsv1alpha1.RelatedImage{{Name: "bundle", Image: r.bundleImage}},
			csv.Spec.RelatedImages...),
	})
	out.generatedDirs = append(out.generatedDirs, "config/catalog/index")
	out.addYAML("config/catalog/index/"+packageName+"/catalog.yaml", append([]any{
		fields{
			"schema": "olm.package", "name": packageName, "defaultChannel": channel,
			"description": csv.Annotations["description"], "icon": csv.Spec.Icon[0],
		},
		fields{"schema": "olm.channel", "name": channel, "package": packageName, "entries": entries},
	}, bundles...)...)
	out.setField("config/catalog/catalogsource.yaml", "spec.image", r.catalogImage)
	out.setField("config/catalog/clustercatalog.yaml", "spec.source.image.ref", r.catalogImage)
}

func bundleProperties(csv *operatorsv1alpha1.ClusterServiceVersion) []fields {
	spec := csv.Spec
	var properties []fields
	add := func(kind string, value fields) { properties = append(properties, fields{"type": kind, "value": value}) }

	for _, owned := range spec.CustomResourceDefinitions.Owned {
		_, group, _ := strings.Cut(owned.Name, ".")
		add("olm.gvk", fields{"group": group, "version": owned.Version, "kind": owned.Kind})
	}
	add("olm.package", fields{"packageName": packageName, "version": spec.Version.String()})
	// What OperatorHub shows before the bundle is pulled.
	add("olm.csv.metadata", fields{
		"annotations": csv.Annotations, "labels": csv.Labels,
		"displayName": spec.DisplayName, "description": spec.Description, "keywords": spec.Keywords,
		"provider": spec.Provider, "maintainers": spec.Maintainers, "links": spec.Links, "maturity": spec.Maturity,
		"installModes": spec.InstallModes, "minKubeVersion": spec.MinKubeVersion,
		"crdDescriptions": spec.CustomResourceDefinitions, "apiServiceDefinitions": spec.APIServiceDefinitions,
	})
	return properties
}
