package tlsprofile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// handedBackLabel marks an object that has lost our TLS settings, and stays for what else it holds. No policy writes
// its spec again until one adopts it, so others may put TLS settings of their own there.
const handedBackLabel = "posture-operator.io/handed-back"

// carriedProfileLabel marks such an object's profile as carried from the KubeletConfig that it outranks.
const carriedProfileLabel = ownedLabelPrefix + "tlsSecurityProfile"

func (k config) handedBack() bool { return k.Labels[handedBackLabel] != "" }

// handBack takes our TLS settings off the pool, in one reboot. Our object is deleted if the pool loses nothing else by
// that. Otherwise it stays, with all but those settings.
func (p *poolPlanner) handBack() {
	// What was written and kept must not come back as a repair if the policy acts again.
	delivered := p.Record.Delivered && p.Record.Written == ""
	p.Record.Written, p.Record.Kept, p.Record.Repairing, p.Record.Delivered = "", "", false, false
	if p.current == nil || p.current.handedBack() {
		if p.current != nil {
			p.retirePredecessors()
		}
		p.observeHandBack(delivered)
		return
	}

	shared := p.cluster.sharesWith(*p.current) != nil
	if !shared {
		p.pickMergeSource(slices.DeleteFunc(p.others, p.outranks))
	}
	remainder := p.remainder()
	switch {
	case p.KeptSettings == "" && p.sourceStandsAlone():
		p.deleteOurs()
	case shared:
		p.create(remainder)
	default:
		object := p.current.DeepCopy()
		markAsOurs(object, p.policy, p.pool.Name)
		remainder.applyLabels(object)
		object.Spec = remainder.spec
		p.write(ActionHandBack, object, remainder)
	}
	p.Message += p.describeNextPolicy()
}

// remainder is what our object holds without our TLS settings: those of the KubeletConfig that it outranks, TLS and
// all, over what others have added. We never write a raw TLS key, so any that it has are others'.
func (p *poolPlanner) remainder() content {
	isRawTLSKey := func(f field) bool { return slices.ContainsFunc(rawTLSKeys, f.overlaps) }
	spec := p.added()
	added := fieldsOf(spec.KubeletConfig).over(fieldsOf(p.current.Spec.KubeletConfig).where(isRawTLSKey))
	carried := p.carried()
	if p.MergedFrom != "" {
		carried, spec.TLSSecurityProfile = fieldsOf(p.winner.Spec.KubeletConfig), p.winner.Spec.TLSSecurityProfile
	}
	p.KeptSettings = describeKept(spec, added.without(carried))
	spec.KubeletConfig = carried.over(added).raw()
	inUse := p.current.Spec.MachineConfigPoolSelector
	spec.MachineConfigPoolSelector = cmp.Or(p.cluster.selectorFor(p.pool, inUse), inUse)

	labels := p.ownershipLabels(spec, carried)
	labels[handedBackLabel], labels[groupsLabel] = "true", groupsAllowed
	if spec.TLSSecurityProfile != nil {
		labels[carriedProfileLabel] = ""
	}
	return content{spec: spec, labels: labels, ownedDigest: contentDigest(spec)}
}

// sourceStandsAlone reports whether the pool would have the settings that ours carries without it. It would not if they
// are worker's and the pool inherits no more, or if their own MachineConfig went with an object that shared it.
func (p *poolPlanner) sourceStandsAlone() bool {
	switch {
	case p.winner == nil || len(p.carriedBy(*p.current)) == 0:
		return true
	case !p.winner.selects(p.pool):
		return p.pool.ownKubeletFile("97", "98") == ""
	default:
		return p.pool.hasSource(func(name string) bool { return name == p.winner.machineConfigName(p.pool.Name) })
	}
}

// deleteOurs deletes the oldest first, so that the pool never falls back on an earlier profile.
func (p *poolPlanner) deleteOurs() {
	if p.policy.Spec.DryRun {
		p.previewReboot()
		return
	}
	for _, k := range p.cluster.oursOn(p.pool) {
		write := p.cluster.deletion(ActionRemove, k)
		p.Writes = append(p.Writes, write)
		if !write.Deletes() {
			break
		}
	}
	p.awaitDeletionOf(*p.current)
}

// observeHandBack says how far the machines are with losing our settings. Once all have, a rollout is someone else's.
func (p *poolPlanner) observeHandBack(delivered bool) {
	leaving := p.cluster.leaving(p.pool)
	switch {
	case len(leaving) > 0:
		p.awaitDeletionOf(leaving[0])
	case delivered:
		p.observeHandedBack()
	case p.current != nil && (!p.current.accepted() || p.pool.Err != nil):
		p.observe()
	case p.degraded():
	case p.awaitsRender():
		p.Recheck = machineConfigRecheck
		p.setState(v1alpha1.PoolPending, "Waiting for the Machine Config Operator to render the pool's configuration "+
			"without posture's TLS settings. It still has those of MachineConfig %s.", p.pool.lastGenerated())
	case p.pool.updated():
		p.observeHandedBack()
	default:
		p.UpdatedMachines = p.pool.Status.UpdatedMachineCount
		if !p.paused() {
			p.observeRebooting()
		}
	}
}

// awaitsRender reports whether the configuration that the pool is moving to is still made from what has been deleted
// or changed.
func (p *poolPlanner) awaitsRender() bool {
	pool, source := p.pool, p.pool.lastGenerated()
	makers := p.cluster.configs(func(k config) bool {
		return slices.Contains(k.Finalizers, source) || k.selects(pool) && k.machineConfigName(pool.Name) == source
	})
	if source != "" && len(makers) == 0 {
		return true
	}
	if p.current == nil || pool.Rendered == nil || pool.Generated == nil {
		return false
	}
	outranked := pool.laterWriter(p.current.machineConfigName(pool.Name)) != ""
	return !outranked && pool.Rendered.Digest != pool.Generated.Digest
}

func (p *poolPlanner) observeHandedBack() {
	p.Record.Delivered, p.UpdatedMachines = true, p.Machines
	p.setState(v1alpha1.PoolDone, "It has been handed back.")
	if p.current != nil {
		p.Message += fmt.Sprintf(" KubeletConfig %s stays, for the settings of others that it holds.", p.current.Name)
	}
	worker := p.cluster.pool(workerPool)
	if worker != nil && p.pool.inheritsFrom(worker) {
		p.Message += " It takes the kubelet.conf of pool worker, with whatever TLS settings that has."
	}
	p.Message += p.describeNextPolicy()
}

// describeNextPolicy warns of a second reboot, where another policy waits for the pool.
func (p *poolPlanner) describeNextPolicy() string {
	without := *p.cluster
	without.Policies = slices.DeleteFunc(slices.Clone(without.Policies), func(other v1alpha1.TLSProfilePolicy) bool {
		return other.UID == p.policy.UID
	})
	next := without.ActingPolicy(p.pool)
	if next == nil || next.Spec.HandBack || v1alpha1.ComparePrecedence(next, p.policy) < 0 {
		return ""
	}
	return fmt.Sprintf(" Once this policy is deleted, TLSProfilePolicy %s reboots the pool into its profile.", next.Name)
}
