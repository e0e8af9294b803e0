package whocan

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:embed known_resources.txt
var knownResources string

// offlineCatalog has the resources of Kubernetes and OpenShift, and after them those that files define.
func offlineCatalog(defined []*metav1.APIResourceList) *catalog {
	items := func(field string) []string {
		return strings.FieldsFunc(field, func(r rune) bool { return r == ',' || r == '-' })
	}
	var lists []*metav1.APIResourceList
	for line := range strings.Lines(knownResources) {
		fields := strings.Fields(line)
		if fields[0] == "#" {
			continue
		}
		name := schema.ParseGroupResource(fields[0])
		list := &metav1.APIResourceList{
			GroupVersion: name.WithVersion("v1").GroupVersion().String(),
			APIResources: []metav1.APIResource{{
				Name: name.Resource, Kind: fields[1], Namespaced: fields[2] == "namespaced", ShortNames: items(fields[3]),
			}},
		}
		for _, subresource := range items(fields[4]) {
			list.APIResources = append(list.APIResources, metav1.APIResource{Name: name.Resource + "/" + subresource})
		}
		lists = append(lists, list)
	}
	c := &catalog{lists: append(lists, defined...)}
	c.find = c.search
	return c
}

var leadingVersion = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?(\.|$)`)

// search finds a resource by any of its names. RBAC knows no versions, so one that was typed is passed over.
func (c *catalog) search(typed string) (schema.GroupVersionResource, error) {
	wanted := schema.ParseGroupResource(typed)
	wanted.Group = leadingVersion.ReplaceAllString(wanted.Group, "")
	for _, list := range c.lists {
		version := schema.FromAPIVersionAndKind(list.GroupVersion, "").GroupVersion()
		// As in kubectl, the start of a group's name will do.
		if wanted.Group != "" && !strings.HasPrefix(version.Group+".", wanted.Group+".") {
			continue
		}
		resource := list.APIResources[0]
		spellings := []string{resource.Name, resource.SingularName, strings.ToLower(resource.Kind)}
		if slices.Contains(spellings, wanted.Resource) || slices.Contains(resource.ShortNames, wanted.Resource) {
			return version.WithResource(resource.Name), nil
		}
	}
	return schema.GroupVersionResource{}, &meta.NoResourceMatchError{PartialResource: wanted.WithVersion("")}
}
