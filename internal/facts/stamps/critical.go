package stamps

import (
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/identity"
)

// CriticalWorkloads follows the DaemonSets and Deployments that look like a part of the cluster itself.
type CriticalWorkloads []*feed.Feed[identity.CriticalWorkload]

func newCriticalWorkloads(live client.WithWatch) CriticalWorkloads {
	trim := func(object client.Object) (identity.CriticalWorkload, bool) {
		return identity.NewCriticalWorkload(object)
	}
	return CriticalWorkloads{
		feed.New(feed.Source{Client: live, Resource: "daemonsets.apps", List: &appsv1.DaemonSetList{}, Large: true}, trim),
		feed.New(feed.Source{Client: live, Resource: "deployments.apps", List: &appsv1.DeploymentList{}, Large: true}, trim),
	}
}

func (c CriticalWorkloads) feeds() feed.Group {
	var feeds feed.Group
	for _, one := range c {
		feeds = append(feeds, one)
	}
	return feeds
}

// Notify calls a listener, which must not block, whenever In may have a new answer.
func (c CriticalWorkloads) Notify(listener func()) {
	for _, one := range c {
		one.OnChange(func(feed.Change[identity.CriticalWorkload]) { listener() })
		one.OnRefresh(listener)
	}
}

// In returns one workload for each of some namespaces that has any.
func (c CriticalWorkloads) In(namespaces []string) ([]identity.CriticalWorkload, error) {
	var found []identity.CriticalWorkload
	for _, namespace := range namespaces {
		for _, one := range c {
			if workloads := one.In(namespace); len(workloads) > 0 {
				found = append(found, workloads[0])
				break
			}
		}
	}
	return found, c.feeds().Err()
}
