package facts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// Served is what a cluster's discovery says of its namespaced kinds.
type Served struct {
	// Kinds has each at the version that the server prefers.
	Kinds map[schema.GroupKind]ServedKind
	// Unanswered are the API groups that are registered but did not answer. They may serve anything.
	Unanswered map[string]error
	// MutatingPolicies is a version at which MutatingAdmissionPolicies are served, or empty.
	MutatingPolicies string
}

// HasBuilds reports whether the cluster runs OpenShift's builds.
func (s Served) HasBuilds() bool {
	_, found := s.Kinds[schema.GroupKind{Group: "build.openshift.io", Kind: "Build"}]
	return found
}

// ServedKind is a kind with the names that it is asked for by.
type ServedKind struct {
	schema.GroupVersionKind

	Resource schema.GroupResource
}

// Discover asks which kinds are served.
func Discover(ctx context.Context, server discovery.DiscoveryInterface) (Served, error) {
	groups, lists, err := discovery.ToDiscoveryInterfaceWithContext(server).ServerGroupsAndResourcesWithContext(ctx)
	failed, partly := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partly {
		return Served{}, fmt.Errorf("asking which kinds the cluster serves: %w", err)
	}
	served := Served{Kinds: map[schema.GroupKind]ServedKind{}, Unanswered: map[string]error{}}
	for version, err := range failed {
		served.Unanswered[version.Group] = err
	}
	for _, list := range lists {
		preferred := slices.ContainsFunc(groups,
			func(g *metav1.APIGroup) bool { return g.PreferredVersion.GroupVersion == list.GroupVersion })
		for _, resource := range list.APIResources {
			kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			_, known := served.Kinds[kind.GroupKind()]
			switch {
			case resource.Name == "mutatingadmissionpolicies" && (preferred || served.MutatingPolicies == ""):
				served.MutatingPolicies = kind.Version
			case resource.Namespaced && !strings.Contains(resource.Name, "/") && (preferred || !known):
				name := schema.GroupResource{Group: kind.Group, Resource: resource.Name}
				served.Kinds[kind.GroupKind()] = ServedKind{kind, name}
			}
		}
	}
	return served, nil
}
