package podsecurity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// servedKinds is discovery's last answer.
type servedKinds struct {
	mu    sync.Mutex
	kinds podfacts.Served
	asked time.Time
	// policies are those whose kinds are followed.
	policies plan.Policies
}

// followKinds runs a feed for each kind that is served and that some policy needs. It asks discovery again if its last
// answer is older than maxAge. With nil for policies, those of the last call count.
func (r *podSecurity) followKinds(ctx context.Context, policies *plan.Policies, maxAge time.Duration) (podfacts.Served, error) {
	s := &r.served
	s.mu.Lock()
	defer s.mu.Unlock()
	if policies != nil {
		s.policies = *policies
	}
	var err error
	if start := time.Now(); len(s.policies) > 0 && start.Sub(s.asked) > maxAge {
		var served podfacts.Served
		if served, err = podfacts.Discover(ctx, r.discovery); err == nil {
			s.kinds, s.asked = served, start
		}
	}
	var wanted []schema.GroupKind
	needed := slices.ContainsFunc(s.policies, (*plan.Policy).ReadsWorkloads)
	if needed {
		wanted = s.policies.Kinds()
	}
	old := r.workloads.Load()
	next := old.With(s.kinds, wanted)
	added := next.CustomSince(old, r.wake)
	for _, f := range added {
		r.follow(feed.Group{f})
	}
	added.Enable(true)
	next.BuiltIn().Enable(needed)
	r.workloads.Store(next)

	kept := next.Custom()
	dropped := slices.DeleteFunc(old.Custom(), func(f feed.Any) bool { return slices.Contains(kept, f) })
	dropped.Enable(false)
	if len(dropped) > 0 || len(old.Unreadable(wanted)) != len(next.Unreadable(wanted)) {
		r.wake("")
	}
	r.reports.enableServed(s.kinds)
	return s.kinds, err
}

// readWorkloads puts the namespace's workloads and refusals among the facts. It fails while any kind is loading, or if one
// of Kubernetes's own cannot be read.
func (p *labelPass) readWorkloads(into *plan.Facts, from *podfacts.Workloads, policy *plan.Policy) error {
	namespace, custom := p.namespace.Name, policy.Kinds()
	if err := workloadsErr(from, custom); err != nil {
		return err
	}
	workloads, unread := from.Folded(namespace, custom, policy.Reports)
	refusals := p.refusals.In(namespace)
	if len(refusals) > 0 {
		workloads, unread = from.In(namespace, custom)
	}
	for _, kind := range from.Unreadable(custom) {
		unread = append(unread, describeUnreadable(kind))
	}
	// The second look is for a feed that was emptied as we read it.
	if err := workloadsErr(from, custom); err != nil {
		return err
	}
	into.Workloads, into.Unread, into.Refusals, into.WorkloadsRead = workloads, unread, refusals, true
	return nil
}

func workloadsErr(workloads *podfacts.Workloads, custom []schema.GroupKind) error {
	for _, kind := range workloads.Unreadable(custom) {
		if errors.Is(kind.Err, feed.ErrLoading) {
			return cmp.Or(workloads.BuiltIn().Err(), kind.Err)
		}
	}
	return workloads.BuiltIn().Err()
}

func describeUnreadable(kind podfacts.Unreadable) string {
	if apierrors.IsForbidden(kind.Err) {
		return fmt.Sprintf("The operator may not read %s. Bind a ClusterRole to it with the rule {apiGroups: [%s], resources: [%s], verbs: [list, watch]}.",
			kind.Resource, kind.Resource.Group, kind.Resource.Resource)
	}
	return fmt.Sprintf("The operator is trying again: %v.", kind.Err)
}

// maxDeletedRuns bounds what is kept for one namespace while its passes cannot be made.
const maxDeletedRuns = 1000

// deletedRuns holds the pods and Jobs that have been deleted, until a pass has put what matters of them in the record.
type deletedRuns struct {
	mu          sync.Mutex
	byNamespace map[string][]podsecurity.Workload
}

func (d *deletedRuns) add(namespace string, runs ...podsecurity.Workload) {
	if len(runs) == 0 {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byNamespace == nil {
		d.byNamespace = map[string][]podsecurity.Workload{}
	}
	all := append(d.byNamespace[namespace], runs...)
	d.byNamespace[namespace] = all[max(len(all)-maxDeletedRuns, 0):]
}

func (d *deletedRuns) take(namespace string) []podsecurity.Workload {
	d.mu.Lock()
	defer d.mu.Unlock()
	runs := d.byNamespace[namespace]
	delete(d.byNamespace, namespace)
	return runs
}
