package tlsprofile

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/internal/words"
)

// maxMessage is the most bytes that the schema allows a message in status.
const maxMessage = 2048

// SetProfileStatus fills the part of status that describes the profile.
func (p *Plan) SetProfileStatus(s *v1alpha1.TLSProfilePolicyStatus) {
	profile := p.Profile
	s.Source, s.Requested, s.Effective, s.Adjustments = p.Source, nil, nil, nil
	s.TLSMinVersion, s.TLSCipherSuites = profile.Kubelet.MinVersion, profile.Kubelet.CipherSuites
	s.TLSCurvePreferences = profile.Kubelet.CurvePreferences
	if profile.Requested.Type != "" {
		s.Requested = &profile.Requested
	}
	if profile.Effective.Type == "" {
		return
	}
	s.Effective = &profile.Effective
	for _, adjustment := range profile.Adjustments {
		adjustment.Message = words.Shorten(adjustment.Message, maxMessage)
		s.Adjustments = append(s.Adjustments, adjustment)
	}
}

// SetPoolStatus fills the part of status that describes the pools.
func (p *Plan) SetPoolStatus(s *v1alpha1.TLSProfilePolicyStatus) {
	s.PoolCounts, s.Records = &v1alpha1.PoolCounts{}, p.Records()
	var pools []v1alpha1.PoolStatus
	for _, pool := range p.Pools {
		pool.Message = words.Shorten(pool.Message, maxMessage)
		pools = append(pools, pool.PoolStatus)
		s.PoolCounts.Selected++
		switch pool.State {
		case v1alpha1.PoolRollingOut:
			s.PoolCounts.RollingOut++
		case v1alpha1.PoolDone:
			s.PoolCounts.Done++
		}
	}
	s.Pools = pools[:min(len(pools), v1alpha1.MaxListed)]
	s.OmittedPools = max(0, s.PoolCounts.Selected-v1alpha1.MaxListed)
	s.UnreachedPools = p.Unreached[:min(len(p.Unreached), v1alpha1.MaxListed)]
}

// Records returns what is to be remembered of the pools.
func (p *Plan) Records() []v1alpha1.PoolRecord {
	var records []v1alpha1.PoolRecord
	for _, pool := range p.Pools {
		if !reflect.DeepEqual(pool.Record, v1alpha1.PoolRecord{Pool: pool.Name}) {
			records = append(records, pool.Record)
		}
	}
	return records
}

// Outcome sums up a plan whose reads and writes have succeeded.
func (p *Plan) Outcome(policy *v1alpha1.TLSProfilePolicy) status.Outcome {
	switch {
	case p.Refusal != nil:
		return status.Stalled(p.Refusal.Reason, p.Refusal.Message)
	case policy.Spec.DryRun && len(p.Pools) > 0:
		return p.preview()
	}
	worst := p.WorstPools()
	if len(worst) == 0 {
		return status.Stalled(v1alpha1.ReasonNoPools,
			"spec.machineConfigPoolSelector selects no pool."+p.describeDeselected()+
				" See: kubectl get machineconfigpools --show-labels")
	}
	state, message := worst[0].State, fmt.Sprintf("Pool %s: %s", worst[0].Name, worst[0].Message)
	if len(worst) > 1 {
		message = fmt.Sprintf("%d pools are %s. %s", len(worst), state, message)
	}
	message += p.describeDeselected()
	switch {
	case state == v1alpha1.PoolDone && policy.Spec.HandBack && !policy.Spec.Paused:
		return status.Ready(v1alpha1.ReasonHandedBack, "The policy can be deleted. "+message)
	case state == v1alpha1.PoolDone && policy.Spec.Paused:
		return status.Ready(string(v1alpha1.PoolPaused),
			"The policy is paused, and has nothing to write. "+message+p.describeEmpty()+p.describeUnreached())
	case state == v1alpha1.PoolDone:
		return status.Ready(v1alpha1.ReasonSynced, message+p.describeEmpty()+p.describeUnreached())
	case state == v1alpha1.PoolPending, state == v1alpha1.PoolRollingOut:
		return status.Reconciling(string(state), message)
	default:
		return status.Stalled(string(state), message+p.describeUnreached())
	}
}

func (p *Plan) describeDeselected() string {
	if len(p.Deselected) == 0 {
		return ""
	}
	return " These pools are no longer selected, and keep their KubeletConfigs: " + words.Some(p.Deselected, 5) + "."
}

func (p *Plan) describeEmpty() string {
	var names []string
	for _, pool := range p.Pools {
		if pool.State == v1alpha1.PoolNoMachines {
			names = append(names, pool.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " These pools have no machines: " + words.Some(names, 5) + "."
}

func (p *Plan) describeUnreached() string {
	var names []string
	for _, pool := range p.Unreached {
		names = append(names, pool.Name)
	}
	if len(names) == 0 {
		return ""
	}
	return " The profile does not reach these custom pools: " + words.Some(names, 5) + ". See status.unreachedPools."
}

// preview is the outcome of a dry run. It is Ready if every node has the content already, and else Stalled, since a
// dry run will never deliver it.
func (p *Plan) preview() status.Outcome {
	outcome := status.Stalled
	if p.WorstPools()[0].State == v1alpha1.PoolDone {
		outcome = status.Ready
	}
	sentences := []string{fmt.Sprintf("Pools previewed: %d. Nothing is written.", len(p.Pools))}
	for _, pool := range p.Pools {
		sentences = append(sentences, fmt.Sprintf("Pool %s: %s", pool.Name, pool.Message))
	}
	return outcome(v1alpha1.ReasonDryRun, strings.Join(sentences, " ")+p.describeDeselected()+p.describeUnreached())
}
