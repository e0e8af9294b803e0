package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/facts/pools"
	"github.com/posture-operator/posture/internal/tlsprofile"
	"github.com/posture-operator/posture/internal/words"
)

// poolReport is one MachineConfigPool's kubelet TLS.
type poolReport struct {
	Name     string `json:"name"`
	Machines int32  `json:"machines"`
	// Present is what the last configuration that reached all its machines says. Only tls verify asks the kubelets.
	Present tlsprofile.Settings `json:"present,omitzero"`
	Policy  string              `json:"policy,omitempty"`
	Wanted  tlsprofile.Settings `json:"wanted,omitzero"`
	// State is the pool's in the policy's status, or why the policy is stalled, or NoPolicy.
	State   string `json:"state"`
	Message string `json:"message,omitempty"`
}

func reportPools(ctx context.Context, reader client.Reader) ([]poolReport, error) {
	cluster, err := pools.ReadIfServed(ctx, reader)
	if err != nil {
		return nil, err
	}
	reports := []poolReport{}
	for i := range cluster.Pools {
		pool := &cluster.Pools[i]
		report := poolReport{Name: pool.Name, Machines: pool.Status.MachineCount, State: "NoPolicy"}
		file, err := pools.KubeletFile(ctx, reader, pool.Status.Configuration.Name)
		if err = cmp.Or(err, pool.Err); err != nil {
			return nil, err
		}
		if file != nil {
			report.Present = file.Settings
		}
		if policy := cluster.ActingPolicy(pool); policy != nil {
			if err := report.follow(policy, cluster.Plan(policy, time.Now())); err != nil {
				return nil, err
			}
		}
		reports = append(reports, report)
	}
	return reports, nil
}

func (r *poolReport) follow(policy *v1alpha1.TLSProfilePolicy, plan tlsprofile.Plan) error {
	r.Policy, r.Wanted = policy.Name, plan.Profile.Kubelet
	if plan.Refusal != nil {
		r.State, r.Message = plan.Refusal.Reason, plan.Refusal.Message
	}
	if at := slices.IndexFunc(plan.Pools, func(pool tlsprofile.PoolPlan) bool { return pool.Name == r.Name }); at >= 0 {
		r.State, r.Message = string(plan.Pools[at].State), plan.Pools[at].Message
	}
	return plan.Err
}

func describeSettings(settings tlsprofile.Settings) string {
	if settings.MinVersion == "" {
		return ""
	}
	return fmt.Sprintf("%s, %s", settings.MinVersion, words.Count(len(settings.CipherSuites), "suite"))
}
