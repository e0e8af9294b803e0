// Package facts reads what decides stamps: policies, namespaces, owners and groups.
package facts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
)

// Facts is what every replica knows in order to stamp. It follows the policies at all times, and the rest only
// while a policy needs it. Where a feed is not to be trusted or may be behind, it asks the API server.
type Facts struct {
	// Resolutions are the policies as they are stored.
	Resolutions *feed.Feed[v1alpha1.UserGroupResolution]
	// Namespaces are those that a policy could cover.
	Namespaces *feed.Feed[identity.Namespace]
	Groups     *OpenShiftGroups
	OwnerRoles *OwnerRoles
	// Critical is followed only while a policy fails closed.
	Critical CriticalWorkloads

	live      client.WithWatch
	namespace string
	owners    map[schema.GroupKind]*feed.Feed[storedOwner]
	policies  atomic.Pointer[identity.Policies]
	selectors *lru.Cache
	// serviceFeeds are empty unless WatchService was called.
	serviceFeeds feed.Group
}

// New returns facts whose Feeds are yet to be added to a hub. namespace is the operator's own.
func New(live client.WithWatch, namespace string) *Facts {
	f := &Facts{
		live: live, namespace: namespace, owners: newOwnerFeeds(live, namespace),
		Groups: newOpenShiftGroups(live), OwnerRoles: newOwnerRoles(live),
		Critical: newCriticalWorkloads(live), selectors: lru.New(cachedSelectors),
	}
	f.Resolutions = feed.New(Policies(live),
		func(policy *v1alpha1.UserGroupResolution) (v1alpha1.UserGroupResolution, bool) { return *policy, true })
	f.Namespaces = feed.New(namespaces(live),
		func(object client.Object) (identity.Namespace, bool) {
			trimmed := identity.Namespace{Name: object.GetName(), Labels: object.GetLabels()}
			return trimmed, !identity.Exempt(trimmed.Name, namespace)
		})
	f.policies.Store(&identity.Policies{})
	f.Resolutions.OnChange(func(feed.Change[v1alpha1.UserGroupResolution]) { f.policiesChanged() })
	f.Resolutions.OnRefresh(f.policiesChanged)
	f.Resolutions.Enable(true)
	return f
}

const resolutionsResource = "usergroupresolutions.posture-operator.io"

// Policies is the source of UserGroupResolutions.
func Policies(c client.WithWatch) feed.Source {
	return feed.Source{Client: c, Resource: resolutionsResource, List: &v1alpha1.UserGroupResolutionList{}}
}

func namespaces(c client.WithWatch) feed.Source {
	return feed.Source{Client: c, Resource: "namespaces", List: feed.MetadataList("", "v1", "Namespace")}
}

var namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")

func (f *Facts) policiesChanged() {
	policies := identity.NewPolicies(f.Resolutions.In(""))
	f.policies.Store(&policies)
	f.commonFeeds().Enable(len(policies) > 0)
	f.serviceFeeds.Enable(len(policies) > 0)
	openShift, failsClosed := false, false
	for _, policy := range policies {
		openShift = openShift || policy.Uses(v1alpha1.GroupsFromOpenShift)
		failsClosed = failsClosed || policy.FailsClosed()
	}
	f.Groups.Enable(openShift)
	f.Critical.feeds().Enable(failsClosed)
}

// commonFeeds are those that any policy needs.
func (f *Facts) commonFeeds() feed.Group {
	feeds := feed.Group{f.Namespaces, f.OwnerRoles.roles, f.OwnerRoles.bindings}
	for _, kind := range identity.Kinds {
		if one := f.owners[kind.GroupKind]; one != nil {
			feeds = append(feeds, one)
		}
	}
	return feeds
}

// Feeds must all be added to a hub.
func (f *Facts) Feeds() feed.Group {
	return slices.Concat(f.commonFeeds(), f.Critical.feeds(), feed.Group{f.Resolutions, f.Groups})
}

// Loading names a feed that the policies need and that is still being filled, or is nil. A feed that has failed is
// not waited for, since status reports it; but without the policies themselves no request can be answered.
func (f *Facts) Loading() error {
	if err := f.Resolutions.Err(); err != nil && !errors.Is(err, kube.ErrAPIMissing) {
		return err
	}
	var needed feed.Group
	for _, policy := range *f.policies.Load() {
		needed = append(needed, f.commonFeeds()...)
		if policy.Uses(v1alpha1.GroupsFromOpenShift) {
			needed = append(needed, f.Groups)
		}
	}
	for _, one := range needed {
		if err := one.Err(); errors.Is(err, feed.ErrLoading) {
			return err
		}
	}
	return nil
}

// Unhealthy names a feed that a policy needs and that has failed, or is nil. While the owners are only being listed,
// they are read live.
func (f *Facts) Unhealthy(policy *identity.Policy) error {
	if err := f.commonFeeds().Err(); err != nil && !errors.Is(err, feed.ErrLoading) {
		return err
	}
	if policy.Uses(v1alpha1.GroupsFromOpenShift) {
		return f.Groups.Err()
	}
	return nil
}

// Known returns the policies as they were last seen, which may be out of date.
func (f *Facts) Known() identity.Policies { return *f.policies.Load() }

// Policies returns every policy. It asks the API server if it has not heard of the one that is expected.
func (f *Facts) Policies(ctx context.Context, expected string) (identity.Policies, error) {
	if f.Resolutions.Err() == nil {
		policies := f.Known()
		if policies.Named(expected) != nil {
			return policies, nil
		}
	}
	var list v1alpha1.UserGroupResolutionList
	err := kube.ListError(resolutionsResource, f.live.List(ctx, &list))
	if err != nil && !errors.Is(err, kube.ErrAPIMissing) {
		return nil, err
	}
	return identity.NewPolicies(list.Items), nil
}

// Acting returns the policy that covers a namespace, or nil. expected is one that the API server says selects it.
func (f *Facts) Acting(
	ctx context.Context,
	policies identity.Policies,
	expected *identity.Policy,
	name string,
) (*identity.Policy, error) {
	if identity.Exempt(name, f.namespace) {
		return nil, nil
	}
	if f.Namespaces.Err() == nil {
		if namespace, found := f.Namespaces.Get("", name); found && expected.Selects(namespace.Labels) {
			return policies.Acting(namespace.Labels), nil
		}
	}
	namespace, err := f.getMetadata(ctx, namespaceKind, client.ObjectKey{Name: name})
	if namespace == nil {
		return nil, err
	}
	return policies.Acting(namespace.Labels), nil
}

// getMetadata returns nil for an object that does not exist.
func (f *Facts) getMetadata(
	ctx context.Context,
	kind schema.GroupVersionKind,
	key client.ObjectKey,
) (*metav1.PartialObjectMetadata, error) {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	err := f.live.Get(ctx, key, object)
	switch {
	case err == nil:
		return object, nil
	case client.IgnoreNotFound(err) == nil:
		return nil, nil
	default:
		return nil, fmt.Errorf("reading %s %s: %w", kind.Kind, key.Name, err)
	}
}
