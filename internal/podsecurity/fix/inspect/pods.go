package inspect

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/podsecurity/fix"
)

const podsPerPage = 500

// FromPods reads the UIDs that the pods of some namespaces report.
func FromPods(ctx context.Context, c client.Reader, namespaces []string) (map[string][]fix.RunningPod, error) {
	found := map[string][]fix.RunningPod{}
	for _, namespace := range namespaces {
		for next, more := "", true; more; more = next != "" {
			var page corev1.PodList
			err := c.List(ctx, &page, client.InNamespace(namespace), client.Limit(podsPerPage), client.Continue(next))
			if err != nil {
				return nil, fmt.Errorf("reading the pods of %s: %w", namespace, err)
			}
			for i := range page.Items {
				found[namespace] = append(found[namespace], fix.NewRunningPod(&page.Items[i]))
			}
			next = page.Continue
		}
	}
	return found, nil
}
