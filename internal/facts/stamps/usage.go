package stamps

import (
	"context"
	"fmt"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/identity"
)

// PublishedSealKeys reads the keys that seals are checked with. There are none while no UserGroupResolution exists.
func PublishedSealKeys(ctx context.Context, reader client.Reader) (identity.Keys, error) {
	var configuration admissionregistrationv1.MutatingWebhookConfiguration
	if err := reader.Get(ctx, client.ObjectKey{Name: identity.ConfigurationName}, &configuration); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the keys that verify stamps: %w", err)
	}
	return identity.ParseKeys(configuration.Annotations[identity.KeysKey]), nil
}

// LoadPodUsage reads the pods that have not finished.
func LoadPodUsage(ctx context.Context, c client.WithWatch, options ...client.ListOption) ([]identity.PodUsage, error) {
	var pods []identity.PodUsage
	err := feed.ListInto(&pods, feed.Source{Client: c, Resource: "pods", List: &corev1.PodList{}, Options: options}, identity.NewPodUsage)(ctx)
	return pods, err
}
