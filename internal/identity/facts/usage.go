package facts

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube/feed"
)

// LoadPodUsage reads the pods that have not finished.
func LoadPodUsage(ctx context.Context, c client.WithWatch, options ...client.ListOption) ([]identity.PodUsage, error) {
	var pods []identity.PodUsage
	source := feed.Source{Client: c, Resource: "pods", List: &corev1.PodList{}, Options: options}
	err := feed.ListInto(&pods, source, identity.NewPodUsage)(ctx)
	return pods, err
}
