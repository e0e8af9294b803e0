package tlsprofile

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// takeoverWait is how long a policy waits before it acts on a pool that was another's. Policies that are deleted or
// restored together go and come one by one, and the one that is left for a moment must not reboot the pool.
const takeoverWait = 10 * time.Second

// holder is the policy that others must leave a pool to, or nil. That is the one that acts on it, unless a dry run with
// precedence has been acting on it: to preview a change must not let the next policy reboot the pool.
func (c *Cluster) holder(pool *Pool) *v1alpha1.TLSProfilePolicy {
	acting := c.ActingPolicy(pool)
	ours := c.oursOn(pool)
	if acting == nil || len(ours) == 0 {
		return acting
	}
	for i := range c.Policies {
		policy := &c.Policies[i]
		hasPool := policy.UID == last(ours).policyUID() && matches(&policy.Spec.MachineConfigPoolSelector, pool.Labels)
		if hasPool && policy.DeletionTimestamp == nil && v1alpha1.ComparePrecedence(policy, acting) < 0 {
			return policy
		}
	}
	return acting
}

// takesOver reports whether the pool was last another policy's.
func (p *poolPlanner) takesOver() bool {
	if p.current != nil && p.current.policyUID() != "" {
		return p.current.policyUID() != p.policy.UID
	}
	return p.Record.Written == "" && (p.Record.Yielded || p.current != nil)
}

// awaitTakeover reports whether the policy has yet to wait, and then sets the pool's state.
func (p *poolPlanner) awaitTakeover() bool {
	if !p.takesOver() {
		p.Record.Yielded, p.Record.TakeoverTime = false, nil
		return false
	}
	if p.Record.TakeoverTime == nil {
		p.forgetLastWrite()
		p.Record.Yielded, p.Record.TakeoverTime = true, new(metav1.NewTime(p.now.Add(takeoverWait).Truncate(time.Second)))
	}
	left := p.Record.TakeoverTime.Sub(p.now)
	if left <= 0 {
		return false
	}
	p.Recheck = left
	p.setState(v1alpha1.PoolPending,
		"The pool was another policy's. This one takes it over at %s, in case more policies are "+
			"being deleted or restored.", p.Record.TakeoverTime.UTC().Format(time.RFC3339))
	return true
}

// whyItActs says why one policy has precedence over another.
func whyItActs(acting, other *v1alpha1.TLSProfilePolicy) string {
	acts := "TLSProfilePolicy %s acts on this pool, because "
	if acting.Spec.DryRun {
		acts = "TLSProfilePolicy %s keeps this pool during its dry run, because "
	}
	switch {
	case acting.Priority() != other.Priority():
		return fmt.Sprintf(acts+"its priority is higher (%d, against %d).", acting.Name, acting.Priority(), other.Priority())
	case acting.CreationTimestamp.Equal(&other.CreationTimestamp):
		return fmt.Sprintf(acts+"it has the same priority and age, and its name sorts first.", acting.Name)
	default:
		return fmt.Sprintf(acts+"it has the same priority and is older.", acting.Name)
	}
}

// decideWhilePaused says how the pool stands, and drops the writes.
func (p *poolPlanner) decideWhilePaused() {
	repairs, name := p.Record.Repairs, p.KubeletConfig
	p.Record.TakeoverTime = nil
	p.decide()
	for _, write := range p.Writes {
		if write.changesContent() || write.Action == ActionRemove {
			p.Record.Repairs, p.KubeletConfig = repairs, name
			p.forgetLastWrite()
			p.setState(v1alpha1.PoolPaused,
				"The policy is paused, so KubeletConfig %s is not written. With spec.paused false, the "+
					"pool's machines (%d) would reboot to %s.", write.Object.Name, p.Machines, p.describeChange())
		}
	}
	p.Writes = nil
}
