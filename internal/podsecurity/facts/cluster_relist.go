package facts

import (
	"context"
	"time"

	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// minBurst is the least number of waiting namespaces for which one list of the whole cluster is cheaper than a dozen
// lists for each.
const minBurst = 100

// Relist has what a write rests on listed in the background, and wakes the namespace when that is done. If the last
// lists for the namespace have failed, it returns why and starts none.
func (c *Cluster) Relist(name string, need plan.Need) error { return c.relists.request(name, need) }

func (c *Cluster) burstSize() int { return max(minBurst, c.namespaces.Len("")/10) }

// listed says how recent the facts of a namespace are. A custom kind that cannot be read is left out, since it holds
// every tightening that it bears on.
func (c *Cluster) listed(namespace string) plan.Listed {
	_, _, discovered := c.kinds.get()
	listed := plan.Listed{
		Policies:  c.policies.versions.ListedAt(""),
		Grants:    earliest(c.access.clusterFeeds().ListedAt(""), c.access.localFeeds().ListedAt(namespace)),
		Workloads: earliest(discovered.Add(discoveryPause), c.workloads.Load().Readable().ListedAt(namespace)),
	}
	listed.Workloads = earliest(listed.Workloads, c.mutators.Load().group().Healthy().ListedAt("").Add(discoveryPause))
	if c.hasNewOwnerKind() {
		listed.Workloads = time.Time{}
	}
	if c.policies.isMissing() {
		listed.Policies = time.Now()
	}
	return listed
}

func earliest(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// relist meets a need in one namespace, or with "" in all.
func (c *Cluster) relist(ctx context.Context, namespace string, need plan.Need) error {
	lists := []func(context.Context) error{func(ctx context.Context) error { return c.relistPolicies(ctx, need.Since) }}
	add := func(feeds feed.Group, namespace string) {
		lists = append(lists, func(ctx context.Context) error { return feeds.Relist(ctx, namespace, need.Since) })
	}
	if need.Grants {
		add(c.access.clusterFeeds(), "")
		add(c.access.localFeeds(), namespace)
	}
	if need.Workloads {
		add(c.workloads.Load().Readable(), namespace)
		lists = append(lists, func(ctx context.Context) error { return c.rediscover(ctx, need.Since) },
			func(ctx context.Context) error {
				return c.mutators.Load().group().Healthy().Relist(ctx, "", need.Since.Add(-discoveryPause))
			})
	}
	return feed.InParallel(ctx, lists...)
}

// relistPolicies reads them whole only if their versions show a change that the watch has not brought.
func (c *Cluster) relistPolicies(ctx context.Context, since time.Time) error {
	if c.policies.isMissing() {
		return nil
	}
	if err := c.policies.versions.Relist(ctx, "", since); err != nil || c.policies.have(c.rules.Load().versions) {
		return err
	}
	return c.policies.objects.Relist(ctx, "", c.policies.versions.ListedAt(""))
}
