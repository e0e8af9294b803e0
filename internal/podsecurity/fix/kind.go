package fix

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

const knativeServing = "serving.knative.dev"

// API is what the kind that holds a pod spec allows.
type API struct {
	Writable kinds.Writable
	// RefusesAdded is true for Knative, which by default takes no capabilities.add.
	RefusesAdded bool
	// Note says what it takes, beyond applying it, to bring an edit to a cluster that has the object.
	Note string
}

// APIOf goes by the innermost object around a pod spec, since a wrapper passes that on as it is.
func APIOf(content map[string]any, specPath fieldpath.Path) API {
	outer := &unstructured.Unstructured{Object: content}
	inner := outer
	for at := specPath.Parent(); at != "" && inner == outer; at = at.Parent() {
		fields, _ := at.In(content).(map[string]any)
		if fields["apiVersion"] != nil && fields["kind"] != nil {
			inner = &unstructured.Unstructured{Object: fields}
		}
	}
	kind := kinds.Lookup(inner.GroupVersionKind().GroupKind())
	api := API{Writable: kind.Writable, RefusesAdded: kind.Group == knativeServing, Note: noteOnApplying(kind, inner)}
	if kinds.Lookup(outer.GroupVersionKind().GroupKind()).Writable == kinds.Containers {
		api.Writable = min(api.Writable, kinds.Containers)
	}
	return api
}

func (a API) takes(edit Edit) bool {
	if edit.Holder.IsPod() {
		return a.Writable == kinds.PodAndContainers
	}
	return a.Writable != kinds.Nowhere && (edit.Setting != Add || !a.RefusesAdded)
}

func noteOnApplying(kind kinds.Kind, object *unstructured.Unstructured) string {
	isFixed := kind.OneRun || slices.Contains(
		[]schema.GroupKind{kinds.Pod, kinds.Job, {Group: knativeServing, Kind: "Revision"}}, kind.GroupKind,
	)
	has := func(field fieldpath.Path) bool { return field.In(object.Object) != nil }
	isHook := has("/metadata/annotations/helm.sh~1hook") || has("/metadata/annotations/argocd.argoproj.io~1hook")
	switch {
	case isHook, object.GetName() == "":
		return "" // It is made anew each time.
	case isFixed:
		return "this " + kind.Kind + " cannot be changed in place: if the cluster has it, delete it and create it again"
	case kind.Group == knativeServing && has("/spec/template/metadata/name"):
		return "a revision cannot be changed in place: give spec.template.metadata.name a new value"
	case kind.GroupKind == kinds.ReplicaSet, kind.GroupKind == kinds.ReplicationController,
		fieldpath.Path("/spec/updateStrategy/type").In(object.Object) == "OnDelete":
		return "its running pods are not replaced: they get the fields only once you delete them"
	default:
		return ""
	}
}

// Notes are what a person has to know of an edit before it is deployed.
func (p *Plan) Notes(edit Edit) []string {
	var notes []string
	if edit.Holder.IsPod() && edit.Setting.choosesUser() {
		notes = append(notes, edit.Setting.name()+" is set on the pod, since the chart offers no other value for it: "+
			"it also reaches a container that is injected or turned on later, and stops one that needs root")
	}
	if p.API.Note != "" {
		notes = append(notes, p.API.Note)
	}
	return notes
}
