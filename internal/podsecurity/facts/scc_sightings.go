package facts

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/podspecs"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

// Sightings are what pods and templates show of their images and users, by namespace.
type Sightings map[string]scc.Sightings

// ReadCluster adds those of one namespace, or with none of all.
func (s Sightings) ReadCluster(ctx context.Context, c client.WithWatch, namespace string) error {
	found := make([][]scc.Sighting, len(kinds.BuiltIn))
	var reads []func(context.Context) error
	for i, kind := range kinds.BuiltIn {
		source := feed.Source{
			Client: c, Resource: kind.GroupResource().String(), Large: true,
			List:    emptyObject[client.ObjectList](kind.GroupVersionKind().GroupVersion().WithKind(kind.Kind + "List")),
			Options: []client.ListOption{client.InNamespace(namespace)},
		}
		reads = append(reads, feed.ListInto(&found[i], source, sightingOf))
	}
	if err := feed.InParallel(ctx, reads...); err != nil {
		return err
	}
	for _, sighting := range slices.Concat(found...) {
		s[sighting.Namespace] = append(s[sighting.Namespace], sighting)
	}
	return nil
}

func sightingOf(object client.Object) (scc.Sighting, bool) {
	workload, counts := podsecurity.NewWorkload(object)
	if !counts {
		return scc.Sighting{}, false
	}
	var status *corev1.PodStatus
	if pod, isPod := object.(*corev1.Pod); isPod {
		status = &pod.Status
	}
	_, metadata, spec := kinds.PodOf(object)
	return scc.NewSighting(workload.Object, &corev1.PodTemplateSpec{ObjectMeta: *metadata, Spec: *spec}, status), true
}

// AddManifest adds those of an object, which goes in a namespace if it names none. What cannot be read is no evidence,
// and is for Files to report.
func (s Sightings) AddManifest(object files.Object, namespace string) {
	kind := object.GroupVersionKind()
	if !podspecs.MayMakePods(kind.GroupKind()) {
		return
	}
	content, err := object.Content()
	if err != nil {
		return
	}
	named := podsecurity.ObjectOf(kind, content)
	named.Name = object.Name
	found, _ := podspecs.Search(content)
	for _, one := range found {
		named.Namespace = cmp.Or(one.Namespace, object.Namespace, namespace, metav1.NamespaceDefault)
		sighting := scc.NewSighting(named, one.Template, nil)
		var pod corev1.Pod
		if kind.GroupKind() == kinds.Pod && object.Fits(&pod) {
			sighting = scc.NewSighting(named, &corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}, &pod.Status)
		}
		s[named.Namespace] = append(s[named.Namespace], sighting)
	}
}
