// Package levels reads what decides Pod Security levels: namespaces, SCCs with the grants to use them, and workloads.
package levels

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/discovery"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/kinds"
	"github.com/posture-operator/posture/internal/podsecurity"
)

func sharedName(object client.Object) string { return unique.Make(object.GetName()).Value() }

// Policies is the source of PodSecurityPolicySyncs.
func Policies(c client.WithWatch) feed.Source {
	return feed.Source{Client: c, Resource: "podsecuritypolicysyncs.posture-operator.io", List: &v1alpha1.PodSecurityPolicySyncList{}}
}

// NewNamespaces is a feed of namespaces with their labels and those labels' owners.
func NewNamespaces(c client.WithWatch, options ...client.ListOption) *feed.Feed[*podsecurity.Namespace] {
	return feed.New(feed.Source{Client: c, Resource: "namespaces", List: &corev1.NamespaceList{}, Options: options},
		func(object client.Object) (*podsecurity.Namespace, bool) {
			return new(podsecurity.NewNamespace(object)), true
		})
}

// NewOperatorNamespaces is a feed of the names of ClusterServiceVersions that are not copies. OLM copies each CSV into
// every namespace, so the copies are left out on the server, and of the rest only metadata is read.
func NewOperatorNamespaces(c client.WithWatch) *feed.Feed[string] {
	notCopied, err := labels.NewRequirement("olm.copiedFrom", selection.DoesNotExist, nil)
	utilruntime.Must(err)
	return feed.New(feed.Source{
		Client: c, Resource: "clusterserviceversions.operators.coreos.com",
		List:    feed.MetadataList("operators.coreos.com", "v1alpha1", "ClusterServiceVersion"),
		Options: []client.ListOption{client.MatchingLabelsSelector{Selector: labels.NewSelector().Add(*notCopied)}},
	}, func(csv client.Object) (string, bool) {
		home := csv.GetAnnotations()["olm.operatorNamespace"]
		return csv.GetName(), home == "" || home == csv.GetNamespace()
	})
}

// Workloads follows pods, and perhaps pod templates, cut down to what Pod Security reads.
type Workloads []*feed.Feed[podsecurity.Workload]

func workloadFeed(source feed.Source) *feed.Feed[podsecurity.Workload] {
	return feed.New(source, func(object client.Object) (podsecurity.Workload, bool) { return podsecurity.NewWorkload(object) })
}

// NewLivePods reads the pods that have not finished.
func NewLivePods(c client.WithWatch, options ...client.ListOption) Workloads {
	unfinished := client.MatchingFieldsSelector{Selector: fields.AndSelectors(
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded)),
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed)))}
	return Workloads{workloadFeed(feed.Source{Client: c, Resource: "pods", List: &corev1.PodList{}, Options: append(slices.Clone(options), unfinished)})}
}

// NewWorkloads reads the live pods and every built-in kind that holds a pod template.
func NewWorkloads(c client.WithWatch, options ...client.ListOption) Workloads {
	workloads := NewLivePods(c, options...)
	for _, kind := range kinds.All {
		if kind.GroupKind != kinds.Pod {
			list := emptyObject[client.ObjectList](kind.GroupVersionKind().GroupVersion().WithKind(kind.Kind + "List"))
			workloads = append(workloads, workloadFeed(feed.Source{Client: c, Resource: kind.GroupResource().String(), List: list, Options: options}))
		}
	}
	return workloads
}

// emptyObject makes an object or a list of one of Kubernetes's own kinds.
func emptyObject[T runtime.Object](kind schema.GroupVersionKind) T {
	object, err := clientgoscheme.Scheme.New(kind)
	utilruntime.Must(err)
	return object.(T) //nolint:forcetypeassert // The caller names a kind of that type.
}

// Feeds returns the feeds, to start or load.
func (w Workloads) Feeds() feed.Group {
	feeds := make(feed.Group, len(w))
	for i, f := range w {
		feeds[i] = f
	}
	return feeds
}

// In returns a namespace's workloads, pods first.
func (w Workloads) In(namespace string) []podsecurity.Workload {
	var workloads []podsecurity.Workload
	for _, f := range w {
		workloads = append(workloads, f.In(namespace)...)
	}
	return workloads
}

// ReadServer reads the version that the API server enforces as latest.
func ReadServer(server discovery.ServerVersionInterface) (podsecurity.Server, error) {
	info, err := server.ServerVersion()
	if err != nil {
		return podsecurity.Server{}, fmt.Errorf("reading the server's version: %w", err)
	}
	text := info.Minor
	if info.EmulationMinor != "" {
		text = info.EmulationMinor
	}
	// Managed services add a mark, as in "34+".
	minor, err := strconv.Atoi(strings.TrimRight(text, "+"))
	if err != nil {
		return podsecurity.Server{}, fmt.Errorf("the server's minor version %q is not a number", text)
	}
	return podsecurity.Server{Minor: minor}, nil
}
