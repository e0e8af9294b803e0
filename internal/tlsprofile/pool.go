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

// survey finds the KubeletConfigs that concern the pool.
func (p *poolPlanner) survey() {
	if ours := p.cluster.oursOn(p.pool); len(ours) > 0 {
		p.current, p.predecessors = new(last(ours)), ours[:len(ours)-1]
		p.KubeletConfig = p.current.Name
	}
	p.pickMergeSource(p.cluster.othersOn(p.pool))
}

func planPool(c *Cluster, policy *v1alpha1.TLSProfilePolicy, profile Result, pool *Pool, now time.Time) PoolPlan {
	p := poolPlanner{cluster: c, policy: policy, profile: profile, pool: pool, now: now}
	p.Name, p.Machines = pool.Name, pool.Status.MachineCount
	p.loadRecord()
	p.survey()

	acting := c.holder(pool)
	yields := acting != nil && v1alpha1.ComparePrecedence(acting, policy) < 0
	switch {
	case policy.Spec.DryRun:
		p.forgetLastWrite()
		p.decide()
		if yields {
			p.Message += " But " + whyItActs(acting, policy) + " It would go on doing so."
		}
	case yields:
		p.Record, p.KubeletConfig = v1alpha1.PoolRecord{Pool: pool.Name, Repairs: p.Record.Repairs, Yielded: true}, ""
		p.setState(v1alpha1.PoolOverlap, "%s Raise spec.priority, or narrow the selector of either.",
			whyItActs(acting, policy))
	case policy.Spec.Paused:
		p.decideWhilePaused()
		p.recordAdditions()
	case !p.awaitTakeover():
		p.decide()
		p.retireSetAside()
		p.recordAdditions()
	}
	// While another writer's addition awaits acceptance, the machines still have all that is ours.
	settled := []v1alpha1.PoolState{v1alpha1.PoolDone, v1alpha1.PoolNoMachines, v1alpha1.PoolDegraded}
	stillDelivered := slices.Contains(settled, p.State) ||
		p.Err != nil || p.current != nil && p.current.lastResult() == nil
	p.Record.Delivered = p.Record.Delivered && stillDelivered
	if p.KubeletConfig == "" {
		p.MergedFrom, p.KeptSettings = "", ""
	}
	return p.PoolPlan
}

// pickMergeSource finds the object whose settings ours must carry: among these or, failing that, among those of worker.
func (p *poolPlanner) pickMergeSource(others []config) {
	if winner(others) == nil {
		others = append(others, p.inheritedConfigs()...)
	}
	p.others, p.winner, p.MergedFrom = others, winner(others), ""
}

func (p *poolPlanner) setState(state v1alpha1.PoolState, format string, args ...any) {
	p.State, p.Message = state, fmt.Sprintf(format, args...)
}

func (p *poolPlanner) decide() {
	if p.policy.Spec.HandBack {
		p.handBack()
		return
	}
	if p.policy.Spec.OtherConfigs == v1alpha1.OtherConfigsHold && len(p.others) > 0 {
		other := p.winner
		if other == nil {
			other = &p.others[0]
		}
		p.setState(v1alpha1.PoolHeld,
			"Nothing is written, because KubeletConfig %s applies to this pool and spec.otherConfigs "+
				"is Hold. Set that to Merge, or delete the other object.", other.Name)
		return
	}
	wanted := p.wantedContent()
	switch {
	case wanted.spec.MachineConfigPoolSelector == nil:
		p.setState(v1alpha1.PoolAmbiguous,
			"No label tells this pool from all others, and a KubeletConfig must select one pool. Run: %s",
			labelCommand(p.pool))
	case !p.groupsAreSafe():
	case p.current == nil, p.cluster.sharesWith(*p.current) != nil:
		p.create(wanted)
	case p.winner != nil && p.outranks(*p.winner):
		p.create(wanted)
		if len(p.Writes) == 0 && p.State != v1alpha1.PoolWouldReboot {
			p.updateShadowed()
		}
	default:
		if !p.update(wanted) {
			p.retirePredecessors()
			p.observe()
		}
	}
}

// groupsAreSafe is false, and sets the pool's state, if a kubelet in FIPS mode could be left with no group at all.
func (p *poolPlanner) groupsAreSafe() bool {
	kubelet := p.profile.Kubelet
	switch {
	case len(kubelet.CurvePreferences) == 0 || kubelet.hasGroup(Group.inFIPS):
		return true
	case p.pool.Err != nil:
		p.Err = p.pool.Err
		p.setState(v1alpha1.PoolPending,
			"The profile's groups do not work in FIPS mode, and whether the pool is in it cannot be seen: %v.", p.Err)
	case slices.ContainsFunc(p.cluster.Pools, func(pool Pool) bool { return pool.FIPS }):
		p.setState(v1alpha1.PoolHeld,
			"Nothing is written, because the cluster is in FIPS mode, where a kubelet may be able to use "+
				"none of the profile's groups. Add %s to them.", p256.Name)
	default:
		return true
	}
	return false
}

// updateShadowed keeps our shadowed KubeletConfig current, in case the higher ones are deleted. For the same reason it
// carries none of their settings.
func (p *poolPlanner) updateShadowed() {
	p.pickMergeSource(slices.DeleteFunc(p.others, p.outranks))
	wanted := p.wantedContent()
	state, message := p.State, p.Message
	if state != v1alpha1.PoolContested && !p.policy.Spec.DryRun {
		p.update(wanted)
		p.State, p.Message = state, message
	}
}

// outranks counts a tie with ours, in which the two objects would overwrite one MachineConfig by turns.
func (p *poolPlanner) outranks(other config) bool {
	suffix, _ := other.suffix()
	return other.selects(p.pool) && suffix >= p.current.rank()
}

// create plans a pool's first object, the replacement of a deleted one, or a successor.
func (p *poolPlanner) create(wanted content) {
	if !p.mayCreate() {
		return
	}
	if p.current != nil {
		wanted.leaveToNewer(p.winner)
	}
	object := &mcfgv1.KubeletConfig{ObjectMeta: metav1.ObjectMeta{Name: p.cluster.freeName(p.pool)}, Spec: wanted.spec}
	markAsOurs(object, p.policy, p.pool.Name)
	wanted.applyLabels(object)
	switch {
	case p.policy.Spec.HandBack:
		p.write(ActionHandBack, object, wanted)
	case p.current == nil && p.Record.Written == "":
		p.write(ActionCreate, object, wanted)
	case p.current == nil:
		p.repair(ActionRepair, object, wanted, "ours was deleted by a writer that only the audit log names")
	default:
		other, did := p.winner, "outranked ours"
		if sharer := p.cluster.sharesWith(*p.current); sharer != nil {
			other, did = sharer, "shared a MachineConfig with ours"
		}
		p.repair(ActionSucceed, object, wanted, fmt.Sprintf("KubeletConfig %s, from %s, %s", other.Name, other.writer(), did))
	}
}

// mayCreate is false, and sets the pool's state, if a new object would wipe settings, cost a second reboot or take the
// suffix that is left to the admin.
func (p *poolPlanner) mayCreate() bool {
	leaving := p.cluster.leaving(p.pool)
	newcomer := slices.IndexFunc(p.others, func(k config) bool {
		return k.lastResult() == nil && p.now.Sub(k.CreationTimestamp.Time).Abs() < acceptanceWait
	})
	switch {
	case p.current == nil && len(leaving) > 0:
		p.awaitDeletionOf(leaving[0])
	case p.winner != nil && p.winner.failed():
		state := v1alpha1.PoolHeld
		if p.current != nil {
			state = v1alpha1.PoolShadowed
		}
		p.setState(state,
			"KubeletConfig %s is in force with settings that cannot be merged, "+
				"since its last edit was refused (%s). Correct it.",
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
		p.setState(v1alpha1.PoolShadowed,
			"%s decides this pool's kubelet.conf. To outrank it would take suffix %d, which is left to you, "+
				"or more. Fold the pool's KubeletConfigs into one with a low suffix and delete the rest.", highest, adminSuffix)
	default:
		return true
	}
	return false
}

func (p *poolPlanner) awaitDeletionOf(ours config) {
	p.setState(v1alpha1.PoolPending, "Waiting for the Machine Config Operator to finish deleting KubeletConfig %s.",
		ours.Name)
}

func (p *poolPlanner) awaitAcceptanceOf(other config) {
	p.setState(v1alpha1.PoolPending,
		"Waiting for the Machine Config Operator to accept KubeletConfig %s, to merge its settings.", other.Name)
}

// update brings the current object to some content, and reports whether it had other content.
func (p *poolPlanner) update(wanted content) bool {
	object := p.current.DeepCopy()
	markAsOurs(object, p.policy, p.pool.Name)
	wanted.applyLabels(object)
	sameContent := contentDigest(object.Spec) == contentDigest(wanted.spec)
	sameSelector := equality.Semantic.DeepEqual(object.Spec.MachineConfigPoolSelector,
		wanted.spec.MachineConfigPoolSelector)
	if p.policy.Spec.DryRun && sameSelector && sameOnNodes(object.Spec, wanted.spec) {
		return false
	}
	if sameContent && sameSelector {
		p.Record.Delivered = p.Record.Delivered && p.Record.Written == wanted.ownedDigest
		p.Record.Written, p.Record.Repairing = wanted.ownedDigest, false
		if !equality.Semantic.DeepEqual(object.ObjectMeta, p.current.ObjectMeta) {
			p.Writes = append(p.Writes, Write{Action: ActionAdopt, Pool: p.pool.Name, Object: object})
		}
		return false
	}

	object.Spec = wanted.spec
	cause := fmt.Sprintf("%s was edited by %s", object.Name, p.current.writer())
	if sameContent {
		cause = fmt.Sprintf("the selector of %s or the labels of the pools changed", object.Name)
	}
	written := p.Record.Written
	edited := written != "" && written != p.ownedDigestOf(*p.current)
	// A change that we had to make anyway is no repair. But while the pool is Contested, it must not undo the other
	// writer's edit either.
	if written == wanted.ownedDigest && (edited || !sameSelector) || edited && p.repairsUsedUp() {
		p.repair(ActionRepair, object, wanted, cause)
	} else {
		p.write(ActionUpdate, object, wanted)
	}
	return true
}

func (p *poolPlanner) retirePredecessors() {
	if _, assigned := p.current.suffix(); !assigned || !p.current.accepted() || p.policy.Spec.DryRun {
		return
	}
	for _, old := range p.predecessors {
		p.Writes = append(p.Writes, p.cluster.deletion(ActionRetire, old))
	}
}

// write plans a change of content or, in a dry run, describes it.
func (p *poolPlanner) write(action Action, object *mcfgv1.KubeletConfig, wanted content) {
	p.KubeletConfig, p.Record.Delivered = object.Name, false
	if !p.policy.Spec.DryRun {
		write := Write{Action: action, Pool: p.pool.Name, Object: object, ownedDigest: wanted.ownedDigest}
		if action == ActionUpdate && p.isLastSource() && !sameOnNodes(p.current.Spec, object.Spec) {
			write.outdates = p.pool.Spec.Configuration.Name
		}
		p.Writes = append(p.Writes, write)
		p.observeUnaccepted(object.Name)
		return
	}
	p.previewReboot()
}

func (p *poolPlanner) previewReboot() {
	p.setState(v1alpha1.PoolWouldReboot, "Its machines (%d) would reboot to %s.", p.Machines, p.describeChange())
	if inheriting := p.cluster.poolsThatInherit(p.pool); len(inheriting) > 0 {
		p.Message += " So would those of the pools that take its kubelet.conf: " + strings.Join(inheriting, ", ") + "."
	}
}

// describeChange says what the machines would reboot to do.
func (p *poolPlanner) describeChange() string {
	switch {
	case p.policy.Spec.HandBack && p.KeptSettings != "":
		return "lose posture's TLS settings, and keep " + p.KeptSettings
	case p.policy.Spec.HandBack:
		return "lose posture's TLS settings"
	case p.MergedFrom != "":
		return "get " + describe(p.profile.Effective) + " and the settings of KubeletConfig " + p.MergedFrom
	default:
		return "get " + describe(p.profile.Effective)
	}
}
