package tlsprofile

import (
	"slices"
	"sync"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Rollouts holds which policies were rebooting nodes at the TLS loop's last pass. We do not use their stored
// status: while it cannot be written, it would hold an upgrade for good, or fail to hold one.
type Rollouts struct {
	mu       sync.Mutex
	known    bool
	policies []string
	listener func()
}

// set takes the policies with the status that they should have.
func (r *Rollouts) set(policies []*v1alpha1.TLSProfilePolicy) {
	var rolling []string
	for _, policy := range policies {
		counts := policy.Status.PoolCounts
		if counts != nil && counts.RollingOut > 0 && !policy.Spec.DryRun {
			rolling = append(rolling, policy.Name)
		}
	}
	slices.Sort(rolling)

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known && slices.Equal(r.policies, rolling) {
		return
	}
	r.known, r.policies = true, rolling
	if r.listener != nil {
		r.listener()
	}
}

// Policies returns the policies' names, sorted. They are not known before the loop's first pass.
func (r *Rollouts) Policies() (policies []string, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.policies, r.known
}

// OnChange calls the one listener, which must not block, now and whenever Policies has a new answer.
func (r *Rollouts) OnChange(listener func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listener = listener
	listener()
}
