// Package facts reads what decides Pod Security levels: namespaces, SCCs with the grants to use them, and workloads.
package facts

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/discovery"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// Policies is the source of PodSecurityPolicySyncs.
func Policies(c client.WithWatch) feed.Source {
	return feed.Source{
		Client:   c,
		Resource: "podsecuritypolicysyncs.posture-operator.io",
		List:     &v1alpha1.PodSecurityPolicySyncList{},
	}
}

// NewNamespaces is a feed of namespaces with their labels and those labels' owners.
func NewNamespaces(c client.WithWatch, options ...client.ListOption) *feed.Feed[*plan.Namespace] {
	return feed.New(feed.Source{Client: c, Resource: "namespaces", List: &corev1.NamespaceList{}, Options: options},
		func(object client.Object) (*plan.Namespace, bool) {
			return new(plan.NewNamespace(object)), true
		})
}

// NewOperatorNamespaces is a feed of the names of ClusterServiceVersions that are not copies. OLM copies each CSV into
// every namespace, so the copies are left out on the server, and of the rest only metadata is read.
func NewOperatorNamespaces(c client.WithWatch, options ...client.ListOption) *feed.Feed[string] {
	notCopied, err := labels.NewRequirement("olm.copiedFrom", selection.DoesNotExist, nil)
	utilruntime.Must(err)
	return feed.New(feed.Source{
		Client: c, Resource: "clusterserviceversions.operators.coreos.com",
		List:    feed.MetadataList("operators.coreos.com", "v1alpha1", "ClusterServiceVersion"),
		Options: append(slices.Clone(options), client.MatchingLabelsSelector{Selector: labels.NewSelector().Add(*notCopied)}),
	}, func(csv client.Object) (string, bool) {
		home := csv.GetAnnotations()["olm.operatorNamespace"]
		return csv.GetName(), home == "" || home == csv.GetNamespace()
	})
}

// NewRefusals is a feed of the Events in which controllers say that Pod Security has refused their pods. They do not
// all give the same reason, so every warning is looked at.
func NewRefusals(c client.WithWatch, options ...client.ListOption) *feed.Feed[plan.Refusal] {
	warnings := append(slices.Clone(options), client.MatchingFields{"type": corev1.EventTypeWarning})
	return feed.New(feed.Source{Client: c, Resource: "events", List: &corev1.EventList{}, Options: warnings},
		plan.NewRefusal)
}

// emptyObject makes an object or a list of one of Kubernetes's own kinds.
func emptyObject[T runtime.Object](kind schema.GroupVersionKind) T {
	object, err := clientgoscheme.Scheme.New(kind)
	utilruntime.Must(err)
	return object.(T) //nolint:forcetypeassert // The caller names a kind of that type.
}

// ReadServer reads the version that the API server enforces as latest.
func ReadServer(server discovery.ServerVersionInterface) (podsecurity.Server, error) {
	info, err := server.ServerVersion()
	if err != nil {
		return podsecurity.Server{}, fmt.Errorf("reading the server's version: %w", err)
	}
	return podsecurity.ServerOf(info)
}
