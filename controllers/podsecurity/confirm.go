package podsecurity

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

const (
	// sharedLifetime is how long passes share what the API server said of the policies, the kinds or the cluster-wide grants.
	sharedLifetime = time.Second
	// maxConfirming bounds the namespaces whose pods are listed at once, and so the pages in memory.
	maxConfirming = 4
	// burst is the least backlog from which one read of the whole cluster is cheaper than a dozen lists for each namespace.
	burst = 100
	// A read of the whole cluster is used for at least minSnapshotLifetime, and for snapshotUses times as long as it took.
	minSnapshotLifetime = 2 * time.Second
	snapshotUses        = 5
)

// confirmations are the live reads that passes share. A pass uses one only if it began after the namespace's last change
// was heard of: whatever was done before that change is then in it, whichever watch lags.
type confirmations struct {
	policies      sharedRead[*labelRules]
	clusterGrants sharedRead[*scc.Access]
	snapshot      sharedRead[*liveFacts]
	slots         *semaphore.Weighted
}

// A sharedRead is an answer of the API server. Its lock lets one pass ask while the others wait.
type sharedRead[T any] struct {
	sync.Mutex

	value            T
	started, expires time.Time
}

func (s *sharedRead[T]) current() bool { return time.Now().Before(s.expires) }

func (s *sharedRead[T]) keep(value T, started time.Time, lifetime time.Duration) {
	s.value, s.started, s.expires = value, started, time.Now().Add(lifetime)
	time.AfterFunc(lifetime, func() {
		s.Lock()
		defer s.Unlock()
		if !s.current() {
			s.value = *new(T) // It may be large.
		}
	})
}

// liveFacts are the grants and workloads of one namespace, or of all. Each is nil if it was not needed.
type liveFacts struct {
	// rules say what was needed.
	rules     *labelRules
	grants    *podfacts.Grants
	workloads *podfacts.Workloads
}

// confirm decides again from what the API server says now. A watch may lag, or the process may have been paused, and a
// label that is tightened over work that the cache has not seen refuses that work.
func (p *labelPass) confirm(ctx context.Context, result *labelResult, facts plan.Facts, cached decision) (decision, error) {
	snapshot, err := p.snapshot(ctx)
	if err != nil {
		return cached, err
	}
	// A snapshot may be some seconds old, so it can only agree. If it does not, the namespace is read by itself.
	if snapshot != nil && (facts.Access == nil || snapshot.grants != nil) {
		if fresh, err := p.decideAgain(ctx, new(*result), facts, cached, snapshot); err == nil && slices.Equal(fresh.Changes, cached.Changes) {
			return cached, nil
		}
	}
	live, err := p.readNamespace(ctx, facts, cached)
	if err != nil {
		return cached, err
	}
	fresh, err := p.decideAgain(ctx, result, facts, cached, live)
	if err == nil && !slices.Equal(fresh.Changes, cached.Changes) {
		p.lookAgain(p.ledger.pollPause()) // What the cache never saw may also go without its seeing that.
	}
	return fresh, err
}

func (p *labelPass) decideAgain(ctx context.Context, result *labelResult, facts plan.Facts, cached decision, live *liveFacts) (decision, error) {
	if facts.Access != nil && p.hidesAGrant(cached, live.grants) {
		p.lookAgain(time.Second)
		return cached, errNotNow
	}
	if !cached.TurnsOnWorkloads() {
		return cached, nil
	}
	if err := p.readWorkloads(&facts, live.workloads, cached.Policy); err != nil {
		return cached, err
	}
	return p.decide(ctx, result, facts), nil
}

// hidesAGrant reports whether fresh grants need more than the cached ones. They never give the level themselves, since
// they lack the SCCs that are only away while their CRD is replaced.
func (p *labelPass) hidesAGrant(cached decision, grants *podfacts.Grants) bool {
	policy := cached.Policy
	fresh := grants.Cluster.Verdict(policy.Judge(cached.Server), p.namespace.ForSCCs(), grants.Local(p.namespace.Name), p.now)
	return policy.Source == v1alpha1.SourceSCC && podsecurity.Looser(policy.Cap(fresh.Level), cached.Verdict.Level)
}

// readNamespace lists what a decision rests on.
func (p *labelPass) readNamespace(ctx context.Context, facts plan.Facts, cached decision) (*liveFacts, error) {
	if err := p.confirmed.slots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer p.confirmed.slots.Release(1)
	var err error
	live := &liveFacts{rules: p.rules}
	if facts.Access != nil {
		var cluster *scc.Access
		if cluster, err = p.clusterGrants(ctx); err == nil {
			live.grants, err = podfacts.LoadGrantsIn(ctx, p.Live, cluster, p.namespace.Name)
		}
	}
	if err == nil && cached.TurnsOnWorkloads() {
		live.workloads, err = p.loadWorkloads(ctx, cached.Policy.Kinds(), p.namespace.Name)
	}
	return live, err
}

// clusterGrants lists the SCCs and the cluster's RBAC at most once in sharedLifetime. Each kind has a watch of its own, so
// a grant that moves from a RoleBinding to a ClusterRoleBinding can seem to be gone. A namespace whose grants have changed
// since the last read therefore waits for the next.
func (p *labelPass) clusterGrants(ctx context.Context) (*scc.Access, error) {
	shared := &p.confirmed.clusterGrants
	shared.Lock()
	defer shared.Unlock()
	if !shared.current() {
		start := time.Now()
		access, err := podfacts.LoadClusterGrants(ctx, p.Live)
		if err == nil {
			shared.keep(access, start, sharedLifetime)
		}
		return access, err
	}
	if shared.started.Before(later(p.heard.of(p.namespace.Name).grants, p.access.ClusterChanged())) {
		p.lookAgain(max(time.Until(shared.expires), time.Millisecond))
		return nil, errNotNow
	}
	return shared.value, nil
}

// loadWorkloads lists every kind in a namespace, or with "" in all.
func (p *labelPass) loadWorkloads(ctx context.Context, custom []schema.GroupKind, namespace string) (*podfacts.Workloads, error) {
	served, err := p.followKinds(ctx, nil, sharedLifetime)
	if err != nil {
		return nil, err
	}
	workloads := podfacts.NewWorkloads(p.Live, client.InNamespace(namespace)).With(served, custom)
	workloads.Load(ctx)
	return workloads, workloads.BuiltIn().Err()
}

// snapshot returns a read of the whole cluster that the pass may go by, or nil. There is one only in a burst.
func (p *labelPass) snapshot(ctx context.Context) (*liveFacts, error) {
	shared := &p.confirmed.snapshot
	shared.Lock()
	defer shared.Unlock()
	if shared.current() && shared.value.rules == p.rules && shared.started.After(p.heard.of("").anything) {
		if shared.started.After(p.heard.of(p.namespace.Name).anything) {
			return shared.value, nil
		}
		return nil, nil
	}
	if p.backlog() < max(burst, p.namespaces.Len("")/10) {
		return nil, nil
	}
	var err error
	start, live := time.Now(), &liveFacts{rules: p.rules}
	if p.rules.anyPolicy((*plan.Policy).ReadsSCCs) && p.access.Feeds().Err() == nil {
		if live.grants, err = podfacts.LoadAllGrants(ctx, p.Live); err != nil {
			return nil, err
		}
	}
	if p.rules.anyPolicy((*plan.Policy).ReadsWorkloads) {
		if live.workloads, err = p.loadWorkloads(ctx, p.rules.policies.Kinds(), ""); err != nil {
			return nil, err
		}
	}
	shared.keep(live, start, min(max(snapshotUses*time.Since(start), minSnapshotLifetime), time.Minute))
	return live, nil
}

// confirmPolicies fails unless the policies that the pass went by were, a moment ago, still those in the cluster.
func (p *labelPass) confirmPolicies(ctx context.Context) error {
	shared := &p.confirmed.policies
	shared.Lock()
	defer shared.Unlock()
	if shared.current() && shared.value == p.rules && shared.started.After(p.heard.of(p.namespace.Name).anything) {
		return nil
	}
	start := time.Now()
	list := feed.MetadataList(v1alpha1.GroupVersion.Group, v1alpha1.GroupVersion.Version, "PodSecurityPolicySync")
	if err := feed.ListIfServed(p.Live, podfacts.Policies(p.Live).Resource, list)(ctx); err != nil {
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
	shared.keep(p.rules, start, sharedLifetime)
	return nil
}
