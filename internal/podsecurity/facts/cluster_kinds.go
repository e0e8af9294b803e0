package facts

import (
	"context"
	"slices"
	"sync"
	"time"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity/dryrun"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

const (
	// discoveryPause is how long an answer about the served kinds or the mutators counts as fresh. One that is newer has
	// had hardly any effect yet.
	discoveryPause = time.Second
	// rightsLifetime is how long it may take the operator to notice a permission that it does not need.
	rightsLifetime = 5 * time.Minute
)

// servedKinds is discovery's last answer.
type servedKinds struct {
	// asking lets one caller ask while the others wait. It guards policies, whose kinds are followed, and rightsAt.
	asking   sync.Mutex
	policies plan.Policies
	rightsAt time.Time

	mu      sync.Mutex
	served  Served
	learned learnedKinds
	askedAt time.Time
}

func (s *servedKinds) get() (Served, learnedKinds, time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.served, s.learned, s.askedAt
}

// Served is what discovery last said.
func (c *Cluster) Served() Served {
	served, _, _ := c.kinds.get()
	return served
}

// NotServed returns the kinds that a policy adds and the cluster does not have.
func (c *Cluster) NotServed(policy *plan.Policy) []schema.GroupKind {
	return c.workloads.Load().NotServed(policy.AddedKinds())
}

// ForbiddenOwners returns the resources that own pods somewhere, and that the operator may not list.
func (c *Cluster) ForbiddenOwners() []schema.GroupResource {
	_, learned, _ := c.kinds.get()
	return learned.forbidden
}

func (c *Cluster) hasNewOwnerKind() bool {
	_, learned, _ := c.kinds.get()
	return len(c.workloads.Load().owners.all()) > learned.asked
}

// followKinds runs a feed for each kind that is served and that one of the policies needs.
func (c *Cluster) followKinds(ctx context.Context, policies plan.Policies, edited bool) error {
	c.kinds.asking.Lock()
	defer c.kinds.asking.Unlock()
	c.kinds.policies = policies
	checksRights := edited || time.Since(c.kinds.rightsAt) > rightsLifetime
	if checksRights && slices.ContainsFunc(policies, (*plan.Policy).ReadsWorkloads) {
		c.kinds.rightsAt = time.Now()
		if c.answers.CheckRights(ctx, "") {
			c.changed("")
		}
	}
	return c.discover(ctx, checksRights)
}

// rediscover is followKinds for the same policies, unless discovery's answer is fresh enough.
func (c *Cluster) rediscover(ctx context.Context, since time.Time) error {
	c.kinds.asking.Lock()
	defer c.kinds.asking.Unlock()
	_, _, askedAt := c.kinds.get()
	if !askedAt.Add(discoveryPause).Before(since) && !c.hasNewOwnerKind() {
		return nil
	}
	return c.discover(ctx, false)
}

// discover keeps the last answer if it gets no new one.
func (c *Cluster) discover(ctx context.Context, checksRights bool) (err error) {
	served, learned, askedAt := c.kinds.get()
	forbiddenBefore := len(learned.forbidden)
	if len(c.kinds.policies) > 0 {
		now, known := time.Now(), learned
		if checksRights {
			known = learnedKinds{}
		}
		var fresh Served
		if fresh, err = Discover(ctx, c.api.Discovery()); err == nil {
			known, err = known.learn(ctx, c.live, fresh, "", c.workloads.Load().owners.all())
		}
		if err == nil {
			served, learned, askedAt = fresh, known, now
		}
	}
	needed := slices.ContainsFunc(c.kinds.policies, (*plan.Policy).ReadsWorkloads)
	c.followMutators(served, needed)
	c.followWorkloads(served, learned, needed)

	c.kinds.mu.Lock()
	c.kinds.served, c.kinds.learned, c.kinds.askedAt = served, learned, askedAt
	c.kinds.mu.Unlock()
	if len(learned.forbidden) != forbiddenBefore {
		c.listener.Health()
	}
	return err
}

func (c *Cluster) followMutators(served Served, needed bool) {
	old := c.mutators.Load()
	next := old.with(served)
	if next != old && next.version != "" {
		next.policies.OnChange(func(feed.Change[dryrun.Mutator]) { c.changed("") })
		next.bindings.OnChange(func(feed.Change[*registration.MutatingAdmissionPolicyBinding]) { c.changed("") })
		c.follow(next.policyFeeds())
	}
	next.group().Enable(needed)
	c.mutators.Store(next)
	if next != old {
		old.policyFeeds().Enable(false)
	}
}

func (c *Cluster) followWorkloads(served Served, learned learnedKinds, needed bool) {
	var named, owners []schema.GroupKind
	if needed {
		named, owners = c.kinds.policies.Kinds(), learned.readable
	}
	old := c.workloads.Load()
	next := old.With(served, named, owners)
	added := next.CustomSince(old, c.changed)
	for _, f := range added {
		c.follow(feed.Group{f})
	}
	added.Enable(true)
	next.BuiltIn().Enable(needed)
	c.workloads.Store(next)

	kept := next.Custom()
	dropped := slices.DeleteFunc(old.Custom(), func(f feed.Any) bool { return slices.Contains(kept, f) })
	dropped.Enable(false)
	if len(dropped) > 0 || len(old.Unreadable(named)) != len(next.Unreadable(named)) {
		c.listener.Namespace("")
		c.listener.Health()
	}
}
