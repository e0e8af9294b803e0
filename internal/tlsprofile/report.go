package tlsprofile

import (
	"cmp"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// PoolReport is one MachineConfigPool's kubelet TLS.
type PoolReport struct {
	Name     string `json:"name"`
	Machines int32  `json:"machines"`
	// Present is what the last configuration that reached all its machines says. Only tls verify asks the kubelets.
	Present Settings `json:"present,omitzero"`
	Policy  string   `json:"policy,omitempty"`
	Wanted  Settings `json:"wanted,omitzero"`
	// State is the pool's in the policy's status, or why the policy is stalled, or HandedBack, or NoPolicy.
	State   string `json:"state"`
	Message string `json:"message,omitempty"`
	// Fails is true if the pool has a policy, and lacks its profile.
	Fails bool `json:"-"`
}

// Report describes a pool whose machines have a rendered configuration. It fails if a read has failed that the
// pool's state depends on.
func (c *Cluster) Report(pool *Pool, present MachineConfig, now time.Time) (PoolReport, error) {
	report := PoolReport{
		Name: pool.Name, Machines: pool.Status.MachineCount, Present: present.Settings(), State: "NoPolicy",
	}
	policy := c.ActingPolicy(pool)
	if policy == nil {
		return report, pool.Err
	}
	plan := c.Plan(policy, now)
	report.Policy, report.Wanted = policy.Name, plan.Profile.Kubelet
	if plan.Refusal != nil {
		report.State, report.Message = plan.Refusal.Reason, plan.Refusal.Message
	}
	for _, planned := range plan.Pools {
		if planned.Name == pool.Name {
			report.State, report.Message = string(planned.State), planned.Message
		}
	}
	// An empty pool fails only if the policy has reached no machine in any pool.
	report.Fails = report.State != string(v1alpha1.PoolDone) &&
		(report.State != string(v1alpha1.PoolNoMachines) || plan.WorstPools()[0].State == v1alpha1.PoolNoMachines)
	if policy.Spec.HandBack && !report.Fails {
		report.State = v1alpha1.ReasonHandedBack
	}
	return report, cmp.Or(pool.Err, plan.Err)
}
