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

	"github.com/posture-operator/posture/internal/cli/cmdkit"
)

// catalog is the resources that a cluster serves.
type catalog struct {
	mapper meta.RESTMapper
	lists  []*metav1.APIResourceList
	// unanswered names the API groups that did not answer, or is nil.
	unanswered error
	// warnings are the mapper's, about short names that several resources have.
	warnings []string
}

func readCatalog(ctx context.Context, cluster *cmdkit.Cluster) (*catalog, error) {
	cached := memory.NewMemCacheClient(cluster.Discovery)
	found := &catalog{}
	_, lists, err := discovery.ToDiscoveryInterfaceWithContext(cached).ServerGroupsAndResourcesWithContext(ctx)
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("listing the cluster's resource types: %w", err)
	}
	found.lists, found.unanswered = lists, err
	found.mapper = restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(cached), cached, func(warning string) {
		found.warnings = append(found.warnings, warning)
	})
	return found, nil
}

// servedResource is a resource as discovery describes it, with Group and Version filled in.
type servedResource struct {
	metav1.APIResource

	subresources []string
}

// resolve takes a resource as kubectl does: plural, singular, kind or short name, with or without version and group.
func (c *catalog) resolve(typed string) (servedResource, error) {
	// On OpenShift an aggregated server publishes this short name. The CRD alone does not.
	if strings.EqualFold(typed, "scc") {
		typed = "securitycontextconstraints"
	}
	withVersion, withoutVersion := schema.ParseResourceArg(strings.ToLower(typed))
	var (
		resolved schema.GroupVersionResource
		err      error
	)
	if withVersion != nil {
		resolved, _ = c.mapper.ResourceFor(*withVersion) // What looks like a version may be the start of the group.
	}
	if resolved.Empty() {
		if resolved, err = c.mapper.ResourceFor(withoutVersion.WithVersion("")); err != nil {
			return servedResource{}, err
		}
	}
	var served servedResource
	for _, list := range c.lists {
		if list.GroupVersion != resolved.GroupVersion().String() {
			continue
		}
		for _, resource := range list.APIResources {
			if resource.Name == resolved.Resource {
				served.APIResource = resource
			} else if subresource, isOurs := strings.CutPrefix(resource.Name, resolved.Resource+"/"); isOurs {
				served.subresources = append(served.subresources, subresource)
			}
		}
	}
	served.Name, served.Group, served.Version = resolved.Resource, resolved.Group, resolved.Version
	return served, nil
}

// names returns every resource as who-can takes it.
func (c *catalog) names() []string {
	var names []string
	for _, list := range c.lists {
		group := schema.FromAPIVersionAndKind(list.GroupVersion, "").Group
		for _, resource := range list.APIResources {
			name, subresource, _ := strings.Cut(resource.Name, "/")
			names = append(names, resourceName(group, name, subresource))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// resourceName is RESOURCE[.GROUP][/SUBRESOURCE].
func resourceName(group, resource, subresource string) string {
	return strings.TrimSuffix(schema.GroupResource{Group: group, Resource: resource}.String()+"/"+subresource, "/")
}
