package tlsprofile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Action is why a KubeletConfig is written.
type Action string

// The actions. Each is also the reason of an Event.
const (
	ActionCreate   Action = "Created"    // the pool's first
	ActionUpdate   Action = "Updated"    // new content, from the policy or from another KubeletConfig
	ActionAdopt    Action = "Adopted"    // labels alone
	ActionRepair   Action = "Repaired"   // after another writer's edit or deletion
	ActionSucceed  Action = "Superseded" // a successor that outranks another writer's object
	ActionRetire   Action = "Retired"    // the deletion of what a successor has replaced
	ActionRemove   Action = "Removed"    // under handBack, the deletion of an object that holds nothing of others'
	ActionHandBack Action = "HandedBack" // under handBack, all but our TLS settings
	ActionRelease  Action = "Released"   // from an owner, or from a MachineConfig that is another KubeletConfig's too
)

// Actions are all the actions.
var Actions = []Action{
	ActionCreate, ActionUpdate, ActionAdopt, ActionRepair, ActionSucceed, ActionRetire, ActionRemove, ActionHandBack,
	ActionRelease,
}

// Write is one request. It holds the resourceVersion that it was decided on, or none for a create.
type Write struct {
	Action Action
	Pool   string
	Object *mcfgv1.KubeletConfig

	// outdates is the rendered configuration that holds the content which an update replaces.
	outdates string
	// ownedDigest is a hash of our part of the new content. It is empty if the write leaves the content alone.
	ownedDigest string
}

// Deletes reports whether the object is to be deleted.
func (w Write) Deletes() bool { return w.Action == ActionRetire || w.Action == ActionRemove }

func (w Write) changesContent() bool { return w.ownedDigest != "" }

// Refusal is why a policy cannot act as it stands.
type Refusal struct{ Reason, Message string }

// Plan is what one policy should do, and what it should say.
type Plan struct {
	// Source and Profile are as much as could be worked out before any Refusal or Err.
	Source  v1alpha1.TLSProfileSource
	Profile Result
	// Refusal and Err, a failed read, each mean that there are no pools.
	Refusal *Refusal
	Err     error

	// Pools are the selected ones, by name.
	Pools []PoolPlan
	// Deselected are the pools that have left the selection, and keep the KubeletConfig that the policy gave them.
	Deselected []string
	// Unreached are the custom pools that one might expect to inherit the profile, and that do not.
	Unreached []v1alpha1.UnreachedPool
}

// PoolPlan is the part of a plan for one pool.
type PoolPlan struct {
	v1alpha1.PoolStatus

	// Record is what to remember while Writes are yet to be sent. A dry run or a paused policy has no Writes.
	Record v1alpha1.PoolRecord
	Writes []Write
	// Err is a failed read that hides the pool's progress, and holds up no write.
	Err error
	// Recheck is how soon the plan could change with no change to a pool, KubeletConfig or policy. Zero is never.
	Recheck time.Duration
}

// Sent notes in the record that one of the pool's writes has succeeded.
func (p *PoolPlan) Sent(write Write) {
	if write.changesContent() {
		p.Record.Written, p.Record.Repairing = write.ownedDigest, false
		p.Record.Outdated = cmp.Or(write.outdates, p.Record.Outdated)
	}
}

// Plan decides for a policy, which need not be one of the cluster's.
func (c *Cluster) Plan(policy *v1alpha1.TLSProfilePolicy, now time.Time) Plan {
	// Handing back needs no profile, so it works for a policy whose profile is refused.
	plan := Plan{Source: policy.Status.Source}
	if !policy.Spec.HandBack {
		plan.resolveProfile(c, policy)
	}
	if plan.Refusal != nil || plan.Err != nil {
		return plan
	}
	plan.Refusal = checkSelector(&policy.Spec.MachineConfigPoolSelector)
	if plan.Refusal != nil {
		return plan
	}
	plan.Err = c.Err
	if plan.Err != nil {
		return plan
	}
	pools := c.selected(&policy.Spec.MachineConfigPoolSelector)
	if len(pools) > v1alpha1.MaxPools {
		plan.Refusal = &Refusal{v1alpha1.ReasonTooManyPools, fmt.Sprintf(
			"The policy selects %d pools, and the limit is %d. Split it in two.", len(pools), v1alpha1.MaxPools)}
		return plan
	}
	for _, pool := range pools {
		plan.Pools = append(plan.Pools, planPool(c, policy, plan.Profile, pool, now))
	}
	plan.Deselected = c.deselected(policy)
	if !policy.Spec.HandBack {
		plan.Unreached = c.unreached(plan.Pools)
	}
	return plan
}

func (p *Plan) resolveProfile(c *Cluster, policy *v1alpha1.TLSProfilePolicy) {
	request := RequestOf(policy)
	// Until the APIServer can be read again, go on remembering that there was one.
	p.Source = policy.Status.Source
	switch {
	case request.Profile != nil:
	case c.APIServerErr != nil:
		p.Err = c.APIServerErr
		return
	case c.APIServer == nil && p.Source == v1alpha1.ProfileFromAPIServer:
		p.Refusal = &Refusal{v1alpha1.ReasonNoAPIServer, "APIServer cluster, whose profile the policy follows, is gone. " +
			"Every KubeletConfig stays as it is. Restore the APIServer, or set spec.tlsSecurityProfile."}
		return
	}
	var err error
	p.Profile, p.Source, err = request.Resolve(c.APIServer)
	if err == nil {
		p.Profile, p.Err = c.withGroups(policy, p.Profile)
		return
	}
	reason, where := v1alpha1.ReasonInvalidSpec, "spec.tlsSecurityProfile"
	if _, unknown := errors.AsType[*UnknownCipherError](err); unknown {
		reason = v1alpha1.ReasonUnknownCipher
	}
	if p.Source == v1alpha1.ProfileFromAPIServer {
		where += " of APIServer cluster"
	}
	message := fmt.Sprintf("In %s, %v. Every KubeletConfig stays as it is until that is corrected.", where, err)
	p.Refusal = &Refusal{reason, message}
}

// checkSelector refuses an empty or broken selector.
func checkSelector(selector *metav1.LabelSelector) *Refusal {
	const stays = "Every KubeletConfig stays as it is until that is corrected."
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	switch {
	case err != nil:
		return &Refusal{v1alpha1.ReasonInvalidSpec, fmt.Sprintf("In spec.machineConfigPoolSelector, %v. %s", err, stays)}
	case parsed.Empty():
		return &Refusal{v1alpha1.ReasonInvalidSpec, "spec.machineConfigPoolSelector is empty, which selects no pool, " +
			"as in a KubeletConfig. Select the pools by a label, such as " + poolLabelPrefix + workerPool + ". " + stays}
	}
	return nil
}

// deselected names the pools that have an object of the policy's, and that neither it nor another policy selects.
func (c *Cluster) deselected(policy *v1alpha1.TLSProfilePolicy) []string {
	var names []string
	for i := range c.Pools {
		pool := &c.Pools[i]
		if c.ActingPolicy(pool) != nil || matches(&policy.Spec.MachineConfigPoolSelector, pool.Labels) {
			continue
		}
		if slices.ContainsFunc(c.oursOn(pool), func(k config) bool { return k.policyUID() == policy.UID }) {
			names = append(names, pool.Name)
		}
	}
	return names
}

// WorstPools returns the pools that share the state which most needs attention.
func (p *Plan) WorstPools() []PoolPlan {
	for _, state := range v1alpha1.PoolStates {
		pools := slices.DeleteFunc(slices.Clone(p.Pools), func(pool PoolPlan) bool { return pool.State != state })
		if len(pools) > 0 {
			return pools
		}
	}
	return nil
}

// describe names a profile for a message.
func describe(profile v1alpha1.TLSProfileSummary) string {
	if profile.Type == configv1.TLSProfileCustomType {
		return fmt.Sprintf("a Custom profile (%s, %d suites)", profile.MinTLSVersion, len(profile.Ciphers))
	}
	return fmt.Sprintf("the %s profile (%s)", profile.Type, profile.MinTLSVersion)
}
