package tlsprofile

import (
	"slices"
	"strings"
)

// A KubeletConfig that selects two pools gets one suffix, which may be ours on the second pool. The two objects then
// share a MachineConfig, and an edit of either overwrites it. So ours is never edited: it gets a successor.
//
// The Machine Config Operator deletes the MachineConfigs that a KubeletConfig's finalizers name. So ours loses the
// finalizer that the two have in common, and can then be deleted like any other. The garbage collector takes the
// MachineConfig only if ours was its last writer, and then it holds nothing of the other's.

// setAsideLabel is what release 0.2.0 had such an object select, in place of deleting it. No pool has the label.
const setAsideLabel = "posture-operator.io/set-aside"

func (k config) isSetAside() bool {
	return k.Spec.MachineConfigPoolSelector != nil && k.Spec.MachineConfigPoolSelector.MatchLabels[setAsideLabel] != ""
}

// sharesWith returns another KubeletConfig that has a MachineConfig in common with one of ours, or nil. Its finalizers
// name those. A suffix is given a moment before the finalizer, so an equal one counts too.
func (c *Cluster) sharesWith(ours config) *config {
	pool := c.pool(c.poolOf(ours))
	suffix, assigned := ours.suffix()
	if pool == nil || !assigned {
		return nil
	}
	sharers := c.configs(func(k config) bool {
		if k.Name == ours.Name || k.isSetAside() {
			return false
		}
		otherSuffix, otherAssigned := k.suffix()
		sameSuffix := k.selects(pool) && otherAssigned && suffix == otherSuffix
		return sameSuffix || slices.Contains(k.Finalizers, ours.machineConfigName(pool.Name))
	})
	if len(sharers) == 0 {
		return nil
	}
	return &sharers[0]
}

// isAnothersFinalizer reports whether a finalizer names a MachineConfig that another writer's KubeletConfig has.
func (c *Cluster) isAnothersFinalizer(name string) bool {
	holders := c.configs(func(k config) bool { return !k.ours() && slices.Contains(k.Finalizers, name) })
	return strings.Contains(name, "-generated-kubelet") && len(holders) > 0
}

// deletion deletes one of our objects or, if that would take another's MachineConfig with it, releases it first.
func (c *Cluster) deletion(action Action, k config) Write {
	if slices.ContainsFunc(k.Finalizers, c.isAnothersFinalizer) {
		return c.release(k)
	}
	return Write{Action: action, Pool: c.poolOf(k), Object: k.KubeletConfig}
}

// retireSetAside deletes the pool's objects that were set aside, but for one whose finalizer would take the
// MachineConfig of a later object of ours.
func (p *poolPlanner) retireSetAside() {
	c := p.cluster
	for _, k := range c.configs(func(k config) bool { return k.ours() && k.isSetAside() && !k.deleting() }) {
		takesOurs := slices.ContainsFunc(c.oursOn(p.pool), func(live config) bool {
			return slices.Contains(k.Finalizers, live.machineConfigName(p.pool.Name))
		})
		if c.poolOf(k) == p.pool.Name && !takesOurs {
			p.Writes = append(p.Writes, c.deletion(ActionRetire, k))
		}
	}
}
