package facts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unique"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// AnyFeed is what a Feed can do whatever it holds.
type AnyFeed interface {
	Start(ctx context.Context) error
	Enable(enabled bool)
	Load(ctx context.Context) error
	Err() error
	OnRefresh(listener func())
}

// Feeds are feeds that are of use only together.
type Feeds []AnyFeed

// Enable starts or stops them all.
func (feeds Feeds) Enable(enabled bool) {
	for _, feed := range feeds {
		feed.Enable(enabled)
	}
}

// Load fills them all at once.
func (feeds Feeds) Load(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, feed := range feeds {
		group.Go(func() error { return feed.Load(ctx) })
	}
	return group.Wait()
}

// Err is the first real failure, else ErrLoading if any is still loading, else nil.
func (feeds Feeds) Err() error {
	var loading error
	for _, feed := range feeds {
		switch err := feed.Err(); {
		case errors.Is(err, ErrLoading):
			loading = err
		case err != nil:
			return err
		}
	}
	return loading
}

func metadataList(group, version, kind string) *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: group, Version: version, Kind: kind + "List"})
	return list
}

func sharedName(object client.Object) string { return unique.Make(object.GetName()).Value() }

// NewPodSecurityNamespaces is a feed of namespaces with their labels and those labels' owners.
func NewPodSecurityNamespaces(c client.WithWatch, options ...client.ListOption) *Feed[*podsecurity.Namespace] {
	return NewFeed(Source{c, "namespaces", &corev1.NamespaceList{}, options},
		func(object client.Object) (*podsecurity.Namespace, bool) {
			return new(podsecurity.NewNamespace(object)), true
		})
}

// NewOperatorNamespaces is a feed of the names of ClusterServiceVersions that are not copies. OLM copies each CSV into
// every namespace, so the copies are left out on the server, and of the rest only metadata is read.
func NewOperatorNamespaces(c client.WithWatch) *Feed[string] {
	notCopied, err := labels.NewRequirement("olm.copiedFrom", selection.DoesNotExist, nil)
	utilruntime.Must(err)
	return NewFeed(Source{
		c, "clusterserviceversions.operators.coreos.com", metadataList("operators.coreos.com", "v1alpha1", "ClusterServiceVersion"),
		[]client.ListOption{client.MatchingLabelsSelector{Selector: labels.NewSelector().Add(*notCopied)}},
	}, func(csv client.Object) (string, bool) {
		home := csv.GetAnnotations()["olm.operatorNamespace"]
		return csv.GetName(), home == "" || home == csv.GetNamespace()
	})
}

// Workloads follows pods, and perhaps pod templates, cut down to what Pod Security reads.
type Workloads []*Feed[podsecurity.Workload]

func workloadFeed(source Source) *Feed[podsecurity.Workload] {
	return NewFeed(source, func(object client.Object) (podsecurity.Workload, bool) { return podsecurity.NewWorkload(object) })
}

// NewLivePods reads the pods that have not finished.
func NewLivePods(c client.WithWatch, options ...client.ListOption) Workloads {
	unfinished := client.MatchingFieldsSelector{Selector: fields.AndSelectors(
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded)),
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed)))}
	return Workloads{workloadFeed(Source{c, "pods", &corev1.PodList{}, append(slices.Clone(options), unfinished)})}
}

// NewWorkloads reads the live pods and every built-in kind that holds a pod template.
func NewWorkloads(c client.WithWatch, options ...client.ListOption) Workloads {
	return append(NewLivePods(c, options...),
		workloadFeed(Source{c, "deployments.apps", &appsv1.DeploymentList{}, options}),
		workloadFeed(Source{c, "statefulsets.apps", &appsv1.StatefulSetList{}, options}),
		workloadFeed(Source{c, "daemonsets.apps", &appsv1.DaemonSetList{}, options}),
		workloadFeed(Source{c, "cronjobs.batch", &batchv1.CronJobList{}, options}),
		workloadFeed(Source{c, "jobs.batch", &batchv1.JobList{}, options}),
		workloadFeed(Source{c, "replicasets.apps", &appsv1.ReplicaSetList{}, options}),
		workloadFeed(Source{c, "replicationcontrollers", &corev1.ReplicationControllerList{}, options}),
		workloadFeed(Source{c, "podtemplates", &corev1.PodTemplateList{}, options}),
	)
}

// Feeds returns the feeds, to start or load.
func (w Workloads) Feeds() Feeds {
	feeds := make(Feeds, len(w))
	for i, feed := range w {
		feeds[i] = feed
	}
	return feeds
}

// In returns a namespace's workloads, pods first.
func (w Workloads) In(namespace string) []podsecurity.Workload {
	var workloads []podsecurity.Workload
	for _, feed := range w {
		workloads = append(workloads, feed.In(namespace)...)
	}
	return workloads
}

// PodSecurityServer reads the version that the API server enforces as latest.
func PodSecurityServer(server discovery.ServerVersionInterface) (podsecurity.Server, error) {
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
