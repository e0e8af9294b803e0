package podspecs

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// Whole returns every field of a pod spec that has been found, with the metadata beside it.
func Whole(object *unstructured.Unstructured, specPath fieldpath.Path) (*corev1.PodTemplateSpec, error) {
	metadata, _ := fieldpath.ValueAt(object.Object, specPath.Parent().Child("metadata").Steps())
	spec, _ := fieldpath.ValueAt(object.Object, specPath.Steps())
	text, err := json.Marshal(map[string]any{"metadata": metadata, "spec": spec})
	if err != nil {
		return nil, err
	}
	return podsecurity.DecodeTemplate(text)
}

// Workloads returns the pod specs that were found in an object on a cluster. A partial one that fails nothing is left
// out, since it proves nothing.
func Workloads(object *unstructured.Unstructured, found []Found) []podsecurity.Workload {
	var workloads []podsecurity.Workload
	named := podsecurity.ObjectOf(object.GroupVersionKind(), object)
	for _, one := range found {
		if one.provesNothing() || one.Namespace != "" && one.Namespace != named.Namespace {
			continue
		}
		w := podsecurity.NewWorkloadAt(named, one.Path, one.Template)
		w.Part, w.FromHelm = one.Part, podsecurity.IsFromHelm(object)
		if !one.Partial {
			// One that is no valid pod still gets a digest, so that its dry run is missed.
			whole, err := Whole(object, one.Path)
			if err != nil {
				whole = one.Template
			}
			w.Digest = podsecurity.DigestOf(whole)
		}
		workloads = append(workloads, w)
	}
	return workloads
}
