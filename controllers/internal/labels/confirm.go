package labels

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/facts/levels"
	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
)

const (
	// sharedLifetime is how long passes share what the API server said of the policies, or of its kinds.
	sharedLifetime = time.Second
	// burst is the backlog from which one read of the whole cluster is cheaper than a dozen lists for each namespace.
	burst = 100
	// A read of the whole cluster is used for at least minSnapshotLifetime, and for snapshotUses times as long as it took.
	minSnapshotLifetime = 2 * time.Second
	snapshotUses        = 5
)

// confirmations are the live reads that passes share.
type confirmations struct {
	policiesMu sync.Mutex
	rules      *labelRules
	rulesAt    time.Time

	snapshotMu sync.Mutex
	snapshot   *snapshot
}

// snapshot is one read of the grants and workloads of the whole cluster.
type snapshot struct {
	rules     *labelRules
	expires   time.Time
	access    *podsecurity.Access
	local     func(namespace string) podsecurity.LocalAccess
	workloads *levels.Workloads
}

// confirm decides again from what the API server says now. A watch may lag, or the process may have been paused, and a
// label that is tightened over work that the cache has not seen refuses that work.
func (p *labelPass) confirm(ctx context.Context, result *labelResult, facts podsecurity.Facts, cached decision) (decision, error) {
	if agrees, err := p.snapshotAgrees(ctx, *result, facts, cached); err != nil || agrees {
		return cached, err
	}
	name := p.namespace.Name
	if facts.Access != nil {
		access, local, err := p.access.Reread(ctx, name)
		if err != nil {
			return cached, err
		}
		if p.hidesAGrant(cached, access, local) {
			p.lookAgain(time.Second)
			return cached, errNotNow
		}
	}
	if !cached.TurnsOnWorkloads() {
		return cached, nil
	}
	workloads, err := p.loadWorkloads(ctx, cached.Policy.Kinds(), name)
	if err == nil {
		err = readWorkloads(&facts, workloads, cached.Policy, name)
	}
	if err != nil {
		return cached, err
	}
	fresh := p.decide(ctx, result, facts)
	if !slices.Equal(fresh.Changes, cached.Changes) {
		p.lookAgain(p.ledger.pollPause()) // What the cache never saw may also go without its seeing that.
	}
	return fresh, nil
}

// hidesAGrant reports whether fresh grants need more than the cached ones. They never give the level themselves, since
// they lack the SCCs that are only away while their CRD is replaced.
func (p *labelPass) hidesAGrant(cached decision, access *podsecurity.Access, local podsecurity.LocalAccess) bool {
	policy := cached.Policy
	fresh := access.Verdict(policy.Judge(cached.Server), *p.namespace, local, p.now)
	return policy.Source == v1alpha1.SourceSCC && podsecurity.Looser(policy.Cap(fresh.Level), cached.Verdict.Level)
}

// loadWorkloads lists every kind in a namespace, or with "" in all.
func (p *labelPass) loadWorkloads(ctx context.Context, custom []schema.GroupKind, namespace string) (*levels.Workloads, error) {
	served, err := p.followKinds(ctx, nil, sharedLifetime)
	if err != nil {
		return nil, err
	}
	workloads := levels.NewWorkloads(p.Live, client.InNamespace(namespace)).With(served, custom)
	workloads.Load(ctx)
	return workloads, workloads.BuiltIn().Err()
}

// snapshotAgrees reports whether a read of the whole cluster leads to the same changes. There is one only in a burst.
func (p *labelPass) snapshotAgrees(ctx context.Context, result labelResult, facts podsecurity.Facts, cached decision) (bool, error) {
	shot, err := p.currentSnapshot(ctx)
	if shot == nil || facts.Access != nil && (shot.access == nil || p.hidesAGrant(cached, shot.access, shot.local(p.namespace.Name))) {
		return false, err
	}
	if !cached.TurnsOnWorkloads() {
		return true, nil
	}
	if err := readWorkloads(&facts, shot.workloads, cached.Policy, p.namespace.Name); err != nil {
		return false, err
	}
	return slices.Equal(p.decide(ctx, &result, facts).Changes, cached.Changes), nil
}

func (p *labelPass) currentSnapshot(ctx context.Context) (*snapshot, error) {
	c := &p.confirmed
	c.snapshotMu.Lock()
	defer c.snapshotMu.Unlock()
	if shot := c.snapshot; shot != nil && shot.rules == p.rules && time.Now().Before(shot.expires) {
		return shot, nil
	}
	if c.snapshot = nil; p.backlog() < burst {
		return nil, nil
	}
	var err error
	start, shot := time.Now(), &snapshot{rules: p.rules}
	if p.rules.anyPolicy((*podsecurity.Policy).ReadsSCCs) && p.access.Feeds().Err() == nil {
		if shot.access, shot.local, err = levels.LoadGrants(ctx, p.Live); err != nil {
			return nil, err
		}
	}
	if p.rules.anyPolicy((*podsecurity.Policy).ReadsWorkloads) {
		if shot.workloads, err = p.loadWorkloads(ctx, p.rules.policies.Kinds(), ""); err != nil {
			return nil, err
		}
	}
	lifetime := min(max(snapshotUses*time.Since(start), minSnapshotLifetime), time.Minute)
	shot.expires, c.snapshot = time.Now().Add(lifetime), shot
	time.AfterFunc(lifetime, func() { c.forget(shot) })
	return shot, nil
}

// forget frees the memory of a snapshot that has expired.
func (c *confirmations) forget(shot *snapshot) {
	c.snapshotMu.Lock()
	defer c.snapshotMu.Unlock()
	if c.snapshot == shot {
		c.snapshot = nil
	}
}

// confirmPolicies fails unless the policies that the pass went by were, a moment ago, still those in the cluster.
func (p *labelPass) confirmPolicies(ctx context.Context) error {
	c := &p.confirmed
	c.policiesMu.Lock()
	defer c.policiesMu.Unlock()
	start := time.Now()
	if c.rules == p.rules && start.Sub(c.rulesAt) < sharedLifetime {
		return nil
	}
	list := feed.MetadataList(v1alpha1.GroupVersion.Group, v1alpha1.GroupVersion.Version, "PodSecurityPolicySync")
	if err := feed.ListIfServed(p.Live, levels.Policies(p.Live).Resource, list)(ctx); err != nil {
		return err
	}
	stored := map[types.UID]int64{}
	for _, policy := range list.Items {
		stored[policy.UID] = policy.Generation
	}
	if !maps.Equal(stored, p.rules.generations) {
		p.lookAgain(p.ledger.pollPause()) // The feed will be sooner.
		return errNotNow
	}
	c.rules, c.rulesAt = p.rules, start
	return nil
}
