package facts

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

// cachedSelectors is how many owners' selectors are kept. Pods come in bursts, so one read serves many.
const cachedSelectors = 1024

// SelectorOf returns the terms of the selector of a built-in workload that makes pods, and none if it is gone.
func (f *Facts) SelectorOf(
	ctx context.Context,
	namespace string,
	owner metav1.OwnerReference,
) (labels.Requirements, error) {
	cached, _ := f.selectors.Get(owner.UID)
	if terms, found := cached.(labels.Requirements); found {
		return terms, nil
	}
	workload, selector := emptyWorkload(owner)
	err := f.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: owner.Name}, workload)
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the selector of %s %s: %w", owner.Kind, owner.Name, err)
	}
	if workload.GetUID() != owner.UID {
		return nil, nil
	}
	terms := identity.Terms(selector())
	if identity.OwnerKind(owner) != kinds.ReplicationController { // The other kinds' selectors cannot change.
		f.selectors.Add(owner.UID, terms)
	}
	return terms, nil
}

// emptyWorkload returns an object to read an owner into, and a function that then gives its selector.
func emptyWorkload(owner metav1.OwnerReference) (client.Object, func() *metav1.LabelSelector) {
	switch identity.OwnerKind(owner) {
	case kinds.ReplicaSet:
		o := &appsv1.ReplicaSet{}
		return o, func() *metav1.LabelSelector { return o.Spec.Selector }
	case kinds.StatefulSet:
		o := &appsv1.StatefulSet{}
		return o, func() *metav1.LabelSelector { return o.Spec.Selector }
	case kinds.DaemonSet:
		o := &appsv1.DaemonSet{}
		return o, func() *metav1.LabelSelector { return o.Spec.Selector }
	case kinds.Job:
		o := &batchv1.Job{}
		return o, func() *metav1.LabelSelector { return o.Spec.Selector }
	default:
		o := &corev1.ReplicationController{}
		return o, func() *metav1.LabelSelector { return &metav1.LabelSelector{MatchLabels: o.Spec.Selector} }
	}
}
