package tlsprofile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// acceptanceWait is how long a create waits for the Machine Config Operator to accept or refuse another writer's new
// object. One that is applied together with the policy then costs no second reboot.
const acceptanceWait = 5 * time.Second

// poolPlanner holds what the steps of one pool's plan share.
type poolPlanner struct {
	PoolPlan

	cluster *Cluster
	policy  *v1alpha1.TLSProfilePolicy
	profile Result
	pool    *Pool
	now     time.Time

	// current is our object with the highest suffix, and predecessors are our older ones, which it replaces.
	current      *config
	predecessors []config
	// others select the pool or are inherited by it, and winner is the one that would be in force without ours.
	others []config
	winner *config
}

func planPool(c *Cluster, policy *v1alpha1.TLSProfilePolicy, profile Result, pool *Pool, now time.Time) PoolPlan {
	p := poolPlanner{cluster: c, policy: policy, profile: profile, pool: pool, now: now}
	p.Name, p.Machines = pool.Name, pool.Status.MachineCount
	p.loadRecord()
	if ours := c.oursOn(pool); len(ours) > 0 {
		p.current, p.predecessors = new(last(ours)), ours[:len(ours)-1]
		p.KubeletConfig = p.current.Name
	}
	p.pickMergeSource(c.othersOn(pool))

	acting := c.ActingPolicy(pool)
	yields := acting != nil && v1alpha1.CompareSeniority(acting, policy) < 0
	switch {
	case policy.Spec.DryRun:
		p.forgetLastWrite()
		p.decide()
		if yields {
			p.Message += fmt.Sprintf(" But the older TLSProfilePolicy %s acts on this pool, and would go on doing so.", acting.Name)
		}
	case yields:
		p.forgetLastWrite()
		p.KubeletConfig = ""
		p.setState(v1alpha1.PoolOverlap, "The older TLSProfilePolicy %s acts on this pool. Narrow the selector of either.", acting.Name)
	default:
		p.decide()
	}
	p.Record.Delivered = p.Record.Delivered && (p.State == v1alpha1.PoolDone || p.State == v1alpha1.PoolDegraded || p.Err != nil)
	if p.KubeletConfig == "" {
		p.MergedFrom = ""
	}
	return p.PoolPlan
}

// pickMergeSource finds the object whose settings ours must carry: among these or, failing that, among those of worker.
func (p *poolPlanner) pickMergeSource(others []config) {
	if winner(others) == nil {
		others = append(others, p.cluster.inheritedBy(p.pool, p.current)...)
	}
	p.others, p.winner, p.MergedFrom = others, winner(others), ""
}

func (p *poolPlanner) setState(state v1alpha1.PoolState, format string, args ...any) {
	p.State, p.Message = state, fmt.Sprintf(format, args...)
}

func (p *poolPlanner) decide() {
	if p.policy.Spec.OtherConfigs == v1alpha1.OtherConfigsHold && len(p.others) > 0 {
		other := p.winner
		if other == nil {
			other = &p.others[0]
		}
		p.setState(v1alpha1.PoolHeld, "Nothing is written, because KubeletConfig %s applies to this pool and spec.otherConfigs "+
			"is Hold. Set that to Merge, or delete the other object.", other.Name)
		return
	}
	spec := p.wantedSpec()
	switch {
	case spec.MachineConfigPoolSelector == nil:
		p.setState(v1alpha1.PoolAmbiguous, "No label tells this pool from all others, and a KubeletConfig must select one pool. Run: %s",
			labelCommand(p.pool))
	case p.current == nil:
		p.create(spec)
	case p.winner != nil && p.outranks(*p.winner):
		if p.create(spec); len(p.Writes) == 0 && p.State != v1alpha1.PoolWouldReboot {
			p.updateShadowed()
		}
	default:
		if !p.update(spec) {
			p.retirePredecessors()
			p.observe()
		}
	}
}

// updateShadowed keeps our shadowed KubeletConfig current, in case the higher ones are deleted. For the same reason it
// carries none of their settings.
func (p *poolPlanner) updateShadowed() {
	p.pickMergeSource(slices.DeleteFunc(p.others, p.outranks))
	spec := p.wantedSpec()
	if state, message := p.State, p.Message; state != v1alpha1.PoolContested && !p.policy.Spec.DryRun {
		p.update(spec)
		p.State, p.Message = state, message
	}
}

func (p *poolPlanner) wantedSpec() mcfgv1.KubeletConfigSpec {
	var inUse *metav1.LabelSelector
	if p.current != nil {
		inUse = p.current.Spec.MachineConfigPoolSelector
	}
	spec := mcfgv1.KubeletConfigSpec{
		MachineConfigPoolSelector: p.cluster.selectorFor(p.pool, inUse), TLSSecurityProfile: p.profile.Profile(),
	}
	switch {
	case p.winner == nil:
	case p.winner.accepted():
		spec.KubeletConfig, p.MergedFrom = p.winner.tuning(), p.winner.Name
	case p.current != nil:
		// Its last accepted settings are no longer in it, but they are in ours.
		spec.KubeletConfig = p.current.tuning()
	}
	return spec
}

// outranks counts a tie with ours, in which the two objects would overwrite one MachineConfig by turns.
func (p *poolPlanner) outranks(other config) bool {
	suffix, _ := other.suffix()
	return other.selects(p.pool) && suffix >= p.current.rank()
}

// create plans a pool's first object, the replacement of a deleted one, or a successor.
func (p *poolPlanner) create(spec mcfgv1.KubeletConfigSpec) {
	if !p.mayCreate() {
		return
	}
	object := &mcfgv1.KubeletConfig{ObjectMeta: metav1.ObjectMeta{Name: p.cluster.freeName(p.pool)}, Spec: spec}
	setOwner(object, p.policy, p.pool.Name)
	switch {
	case p.current != nil:
		p.repair(ActionSucceed, object, fmt.Sprintf("KubeletConfig %s, from %s, outranked ours", p.winner.Name, p.winner.writer()))
	case p.Record.Written != "":
		p.repair(ActionRepair, object, "ours was deleted by a writer that only the audit log names")
	default:
		p.write(ActionCreate, object)
	}
}

// mayCreate is false, and sets the pool's state, if a new object would wipe settings, cost a second reboot or take the
// suffix that is left to the admin.
func (p *poolPlanner) mayCreate() bool {
	leaving := p.cluster.configs(func(k config) bool { return k.ours() && k.deleting() && p.cluster.poolOf(k) == p.pool.Name })
	newcomer := slices.IndexFunc(p.others, func(k config) bool {
		return k.lastResult() == nil && p.now.Sub(k.CreationTimestamp.Time).Abs() < acceptanceWait
	})
	switch {
	case p.current == nil && len(leaving) > 0:
		p.setState(v1alpha1.PoolPending, "Waiting for the Machine Config Operator to finish deleting KubeletConfig %s.", leaving[0].Name)
	case p.winner != nil && p.winner.failed():
		state := v1alpha1.PoolHeld
		if p.current != nil {
			state = v1alpha1.PoolShadowed
		}
		p.setState(state, "KubeletConfig %s is in force with settings that cannot be merged, since its last edit was refused (%s). Correct it.",
			p.winner.Name, p.winner.lastResult().Message)
	case p.winner != nil && !p.winner.accepted():
		p.awaitAcceptanceOf(*p.winner)
	case newcomer >= 0:
		p.awaitAcceptanceOf(p.others[newcomer])
		p.Recheck = time.Second
	case p.cluster.nextSuffix(p.pool) >= adminSuffix:
		highest := "Another KubeletConfig"
		if p.winner != nil {
			highest = "KubeletConfig " + p.winner.Name
		}
		p.setState(v1alpha1.PoolShadowed, "%s decides this pool's kubelet.conf. To outrank it would take suffix %d, which is left to you, "+
			"or more. Fold the pool's KubeletConfigs into one with a low suffix and delete the rest.", highest, adminSuffix)
	default:
		return true
	}
	return false
}

func (p *poolPlanner) awaitAcceptanceOf(other config) {
	p.setState(v1alpha1.PoolPending, "Waiting for the Machine Config Operator to accept KubeletConfig %s, to merge its settings.", other.Name)
}

// update brings the current object to a spec, and reports whether it had another.
func (p *poolPlanner) update(spec mcfgv1.KubeletConfigSpec) bool {
	object := p.current.DeepCopy()
	setOwner(object, p.policy, p.pool.Name)
	has, wanted := contentDigest(object.Spec), contentDigest(spec)
	sameSelector := equality.Semantic.DeepEqual(object.Spec.MachineConfigPoolSelector, spec.MachineConfigPoolSelector)
	if p.policy.Spec.DryRun && sameSelector && sameOnNodes(object.Spec, spec) {
		return false
	}
	if has == wanted && sameSelector {
		p.Record.Delivered = p.Record.Delivered && p.Record.Written == has
		p.Record.Written, p.Record.Repairing = has, false
		if !equality.Semantic.DeepEqual(object.ObjectMeta, p.current.ObjectMeta) {
			p.Writes = append(p.Writes, Write{Action: ActionAdopt, Pool: p.pool.Name, Object: object})
		}
		return false
	}

	object.Spec = spec
	cause := fmt.Sprintf("%s was edited by %s", object.Name, p.current.writer())
	if has == wanted {
		cause = fmt.Sprintf("the selector of %s or the labels of the pools changed", object.Name)
	}
	// A change that we had to make anyway is no repair. But while the pool is Contested, it must not undo the other
	// writer's edit either.
	if written := p.Record.Written; written == wanted || written != "" && written != has && p.repairsUsedUp() {
		p.repair(ActionRepair, object, cause)
	} else {
		p.write(ActionUpdate, object)
	}
	return true
}

func (p *poolPlanner) retirePredecessors() {
	if _, assigned := p.current.suffix(); !assigned || !p.current.accepted() || p.policy.Spec.DryRun {
		return
	}
	for _, old := range p.predecessors {
		p.Writes = append(p.Writes, Write{Action: ActionRetire, Pool: p.pool.Name, Object: old.KubeletConfig})
	}
}

// write plans a change of content or, in a dry run, describes it.
func (p *poolPlanner) write(action Action, object *mcfgv1.KubeletConfig) {
	p.KubeletConfig, p.Record.Delivered = object.Name, false
	if !p.policy.Spec.DryRun {
		write := Write{Action: action, Pool: p.pool.Name, Object: object}
		if action == ActionUpdate && p.isLastSource() && !sameOnNodes(p.current.Spec, object.Spec) {
			write.outdates = p.pool.Spec.Configuration.Name
		}
		p.Writes = append(p.Writes, write)
		p.observeUnaccepted(object.Name)
		return
	}
	content := describe(p.profile.Effective)
	if p.MergedFrom != "" {
		content += " and the settings of KubeletConfig " + p.MergedFrom
	}
	p.setState(v1alpha1.PoolWouldReboot, "Its machines (%d) would reboot to get %s.", p.Machines, content)
	if followers := p.cluster.poolsThatInherit(p.pool); len(followers) > 0 {
		p.Message += " So would those of the pools that take its kubelet.conf: " + strings.Join(followers, ", ") + "."
	}
}
