package webhook

import (
	"encoding/json"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	exactjson "sigs.k8s.io/json"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

// podUIDExtra is where the API server says which pod a token is bound to.
const podUIDExtra = "authentication.kubernetes.io/pod-uid"

var reviewType = metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"}

// admission is as much of an AdmissionRequest as a decision needs. The rest is skipped, not decoded.
type admission struct {
	UID       types.UID                 `json:"uid"`
	Kind      metav1.GroupVersionKind   `json:"kind"`
	Namespace string                    `json:"namespace"`
	Operation admissionv1.Operation     `json:"operation"`
	UserInfo  authenticationv1.UserInfo `json:"userInfo"`
	Object    *object                   `json:"object"`
	OldObject *object                   `json:"oldObject"`
}

type object struct {
	Metadata *metadata `json:"metadata"`
	// Spec has whatever shape a custom kind gives it, so it is decoded only for a kind that is known.
	Spec json.RawMessage `json:"spec"`
}

type metadata struct {
	Name            string                  `json:"name"`
	GenerateName    string                  `json:"generateName"`
	UID             types.UID               `json:"uid"`
	Labels          map[string]string       `json:"labels"`
	Annotations     map[string]string       `json:"annotations"`
	OwnerReferences []metav1.OwnerReference `json:"ownerReferences"`
}

// decode matches keys exactly, as the API server does. A custom kind may well hold a "Metadata" of its author's.
func decode(body []byte) (*admission, error) {
	var review struct {
		metav1.TypeMeta

		Request *admission `json:"request"`
	}
	if err := exactjson.UnmarshalCaseSensitivePreserveInts(body, &review); err != nil {
		return nil, fmt.Errorf("%.200s", err.Error())
	}
	a := review.Request
	switch {
	case review.TypeMeta != reviewType:
		return nil, errors.New("its apiVersion or kind is wrong")
	case a == nil || a.UID == "":
		return nil, errors.New("it has no request.uid")
	case a.Operation != admissionv1.Create && a.Operation != admissionv1.Update:
		return nil, errors.New("request.operation is neither CREATE nor UPDATE")
	case a.Kind.Kind == "" || a.Namespace == "" && !a.isProbe() || a.UserInfo.Username == "":
		return nil, errors.New("it lacks one of request.kind, request.namespace and request.userInfo.username")
	case a.Object == nil:
		return nil, errors.New("it has no request.object")
	case a.Operation == admissionv1.Update && (a.OldObject == nil || a.OldObject.Metadata == nil):
		return nil, errors.New("it is an update with no request.oldObject.metadata")
	case a.Object.Metadata == nil:
		return nil, errors.New("it has no request.object.metadata")
	}
	return a, nil
}

func (a *admission) isProbe() bool {
	return a.Kind.Group == identity.ProbeKind.Group && a.Kind.Kind == identity.ProbeKind.Kind
}

// request leaves out what is in the spec. See readSpec.
func (a *admission) request() identity.Request {
	meta := a.Object.Metadata
	r := identity.Request{
		Requester: identity.Requester{User: a.UserInfo.Username, Groups: a.UserInfo.Groups},
		Object:    a.identify(meta), Owners: meta.OwnerReferences, Labels: meta.Labels,
	}
	if bound := a.UserInfo.Extra[podUIDExtra]; len(bound) == 1 {
		r.Requester.PodUID = types.UID(bound[0])
	}
	if a.Operation == admissionv1.Update {
		r.Old, r.OldLabels = new(a.identify(a.OldObject.Metadata)), a.OldObject.Metadata.Labels
		r.Object.UID = r.Old.UID // A replacement need not state it.
		revision := identity.SealKey(kinds.ReplicaSet)
		r.Rollback = r.Object.Kind == kinds.Deployment && meta.Annotations[revision] != "" &&
			meta.Annotations[revision] != a.OldObject.Metadata.Annotations[revision]
	}
	return r
}

func (a *admission) identify(meta *metadata) identity.Object {
	kind := schema.GroupKind{Group: a.Kind.Group, Kind: a.Kind.Kind}
	return identity.Object{
		Kind: kind, Namespace: a.Namespace, Name: meta.Name, GenerateName: meta.GenerateName, UID: meta.UID,
		Stamp: meta.Annotations[identity.StampKey], Seal: meta.Annotations[identity.SealKey(kind)],
	}
}

// readSpec fills in the two fields of a request that are not in the metadata. Few decisions need them.
func (a *admission) readSpec(r *identity.Request) error {
	if _, known := identity.KindOf(r.Object.Kind); !known || a.Object.Spec == nil {
		return nil
	}
	type withTemplate struct {
		Template struct {
			Metadata metadata `json:"metadata"`
		} `json:"template"`
	}
	var spec struct {
		withTemplate

		ServiceAccountName string `json:"serviceAccountName"`
		JobTemplate        struct {
			Spec withTemplate `json:"spec"`
		} `json:"jobTemplate"`
	}
	if err := exactjson.UnmarshalCaseSensitivePreserveInts(a.Object.Spec, &spec); err != nil {
		return fmt.Errorf("reading the spec: %w", err)
	}
	r.ServiceAccount, r.TemplateLabels = spec.ServiceAccountName, spec.Template.Metadata.Labels
	if r.Object.Kind == kinds.CronJob {
		r.TemplateLabels = spec.JobTemplate.Spec.Template.Metadata.Labels
	}
	return nil
}

func (a *admission) createsCriticalPod() bool {
	var spec corev1.PodSpec
	err := exactjson.UnmarshalCaseSensitivePreserveInts(a.Object.Spec, &spec)
	return err == nil && identity.IsCriticalPod(a.request(), &spec)
}

// selector returns the terms of a built-in workload's own selector.
func (a *admission) selector(kind schema.GroupKind) (labels.Requirements, error) {
	if _, known := identity.KindOf(kind); !known || a.Object.Spec == nil {
		return nil, nil
	}
	var (
		usual struct {
			Selector metav1.LabelSelector `json:"selector"`
		}
		plain struct {
			Selector map[string]string `json:"selector"`
		}
		err error
	)
	if kind == kinds.ReplicationController {
		err = exactjson.UnmarshalCaseSensitivePreserveInts(a.Object.Spec, &plain)
		usual.Selector.MatchLabels = plain.Selector
	} else {
		err = exactjson.UnmarshalCaseSensitivePreserveInts(a.Object.Spec, &usual)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the selector: %w", err)
	}
	return identity.Terms(&usual.Selector), nil
}
