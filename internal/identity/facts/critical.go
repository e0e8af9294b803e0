package facts

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube/feed"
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

// Notify calls a listener, which must not block, whenever Claiming may have a new answer.
func (c CriticalWorkloads) Notify(listener func()) {
	for _, one := range c {
		one.OnChange(func(feed.Change[identity.CriticalWorkload]) { listener() })
		one.OnRefresh(listener)
	}
}

// Claiming returns, for each of some namespaces that has any, one workload whose template names a user or a group.
func (c CriticalWorkloads) Claiming(policy *identity.Policy, namespaces []string) ([]identity.CriticalWorkload, error) {
	claims := func(workload identity.CriticalWorkload) bool { return policy.Claim(workload) != "" }
	var found []identity.CriticalWorkload
	for _, namespace := range namespaces {
		var workloads []identity.CriticalWorkload
		for _, one := range c {
			workloads = append(workloads, one.In(namespace)...)
		}
		i := slices.IndexFunc(workloads, claims)
		if i >= 0 {
			found = append(found, workloads[i])
		}
	}
	return found, c.feeds().Err()
}
