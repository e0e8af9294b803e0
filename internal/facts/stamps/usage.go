package stamps

import (
	"context"
	"fmt"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kinds"
)

// PublishedSealKeys reads the keys that seals are checked with. There are none while no UserGroupResolution exists.
func PublishedSealKeys(ctx context.Context, reader client.Reader) (identity.Keys, error) {
	var configuration admissionregistrationv1.MutatingWebhookConfiguration
	if err := reader.Get(ctx, client.ObjectKey{Name: identity.ConfigurationName}, &configuration); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the keys that verify stamps: %w", err)
	}
	return identity.ParseKeys(configuration.Annotations[identity.KeysKey]), nil
}

// PodUsage is a pod's stamp and what the scheduler sets aside for it.
type PodUsage struct {
	identity.Object

	MilliCPU, MemoryBytes int64
}

// NewPodUsage returns false for a pod that has finished.
func NewPodUsage(pod *corev1.Pod) (PodUsage, bool) {
	requests := resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{UseStatusResources: true})
	return PodUsage{identity.ObjectOf(kinds.Pod, pod), requests.Cpu().MilliValue(), requests.Memory().Value()},
		pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// LoadPodUsage reads the pods that have not finished.
func LoadPodUsage(ctx context.Context, c client.WithWatch, options ...client.ListOption) ([]PodUsage, error) {
	var pods []PodUsage
	err := feed.ListInto(&pods, feed.Source{Client: c, Resource: "pods", List: &corev1.PodList{}, Options: options}, NewPodUsage)(ctx)
	return pods, err
}
