package whocan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/cli/internal/target"
)

// catalog is the resources that a cluster serves.
type catalog struct {
	lists []*metav1.APIResourceList
	// find takes a resource in lower case.
	find func(typed string) (schema.GroupVersionResource, error)
	// unanswered names the API groups that did not answer, or is nil.
	unanswered error
	// warnings are about short names that several resources have.
	warnings []string
}

func readCatalog(ctx context.Context, cluster *target.Cluster) (*catalog, error) {
	cached := memory.NewMemCacheClient(cluster.Discovery)
	_, lists, err := discovery.ToDiscoveryInterfaceWithContext(cached).ServerGroupsAndResourcesWithContext(ctx)
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("listing the cluster's resource types: %w", err)
	}
	found := &catalog{lists: lists, unanswered: err}
	mapper := restmapper.NewShortcutExpander(
		restmapper.NewDeferredDiscoveryRESTMapper(cached), cached,
		func(warning string) {
			found.warnings = append(found.warnings, warning)
		},
	)
	found.find = func(typed string) (schema.GroupVersionResource, error) { return findAsKubectl(mapper, typed) }
	return found, nil
}

func findAsKubectl(mapper meta.RESTMapper, typed string) (schema.GroupVersionResource, error) {
	// On OpenShift an aggregated server publishes this short name. The CRD alone does not.
	if typed == "scc" {
		typed = "securitycontextconstraints"
	}
	withVersion, withoutVersion := schema.ParseResourceArg(typed)
	if withVersion != nil {
		// What looks like a version may be the start of the group.
		if resolved, err := mapper.ResourceFor(*withVersion); err == nil {
			return resolved, nil
		}
	}
	return mapper.ResourceFor(withoutVersion.WithVersion(""))
}

// resolve takes a resource as kubectl does: plural, singular, kind or short name, with or without version and group. It
// returns it as discovery describes it, with Group and Version filled in.
func (c *catalog) resolve(typed string) (metav1.APIResource, error) {
	resolved, err := c.find(strings.ToLower(typed))
	if err != nil {
		return metav1.APIResource{}, err
	}
	var served metav1.APIResource
	for _, list := range c.lists {
		at := slices.IndexFunc(
			list.APIResources, func(resource metav1.APIResource) bool { return resource.Name == resolved.Resource },
		)
		if at >= 0 && list.GroupVersion == resolved.GroupVersion().String() {
			served = list.APIResources[at]
		}
	}
	served.Name, served.Group, served.Version = resolved.Resource, resolved.Group, resolved.Version
	return served, nil
}

// subresources returns every resource with those that it has.
func (c *catalog) subresources() map[schema.GroupResource][]string {
	all := map[schema.GroupResource][]string{}
	for _, list := range c.lists {
		group := schema.FromAPIVersionAndKind(list.GroupVersion, "").Group
		for _, resource := range list.APIResources {
			name, subresource, _ := strings.Cut(resource.Name, "/")
			key := schema.GroupResource{Group: group, Resource: name}
			all[key] = append(all[key], subresource)
		}
	}
	return all
}

// names returns every resource as who-can takes it.
func (c *catalog) names() []string {
	var names []string
	for resource, subresources := range c.subresources() {
		for _, subresource := range subresources {
			names = append(
				names, access.Request{Group: resource.Group, Resource: resource.Resource, Subresource: subresource}.Target(),
			)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
