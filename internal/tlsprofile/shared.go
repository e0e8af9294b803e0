package tlsprofile

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// A KubeletConfig that selects two pools gets one suffix, which may be ours on the second pool. The two objects then
// share a MachineConfig: an edit of either overwrites it, and the deletion of either deletes it. So ours gets a
// successor, and is not deleted. It loses its owner, so that the garbage collector spares it, and then its pool, so
// that the Machine Config Operator never renders it again. It is deleted once it shares nothing.

// setAsideLabel is what such an object selects. No pool has it.
const setAsideLabel = "posture-operator.io/set-aside"

func (k config) isSetAside() bool {
	return k.Spec.MachineConfigPoolSelector != nil && k.Spec.MachineConfigPoolSelector.MatchLabels[setAsideLabel] != ""
}

// sharesWith returns another KubeletConfig that has a MachineConfig in common with one of ours, or nil. The finalizers
// name those. A suffix is given a moment before the finalizer, so an equal one counts too.
func (c *Cluster) sharesWith(ours config) *config {
	pool := c.pool(c.poolOf(ours))
	suffix, assigned := ours.suffix()
	sharers := c.configs(func(k config) bool {
		if k.Name == ours.Name || k.isSetAside() {
			return false
		}
		otherSuffix, otherAssigned := k.suffix()
		return pool != nil && k.selects(pool) && assigned && otherAssigned && suffix == otherSuffix ||
			slices.ContainsFunc(k.Finalizers, func(name string) bool {
				return strings.Contains(name, "-kubelet") && slices.Contains(ours.Finalizers, name)
			})
	})
	if len(sharers) == 0 {
		return nil
	}
	return &sharers[0]
}

// release takes an object from its policy.
func release(k config, pool string) Write {
	object := k.DeepCopy()
	object.OwnerReferences = slices.DeleteFunc(object.OwnerReferences, isPolicy)
	metav1.SetMetaDataLabel(&object.ObjectMeta, v1alpha1.PoolLabel, pool)
	return Write{Action: ActionRelease, Pool: pool, Object: object}
}

// deleteOrSetAside gets rid of one of our objects, as far as it safely can.
func (c *Cluster) deleteOrSetAside(action Action, k config) Write {
	if c.sharesWith(k) == nil {
		return Write{Action: action, Pool: c.poolOf(k), Object: k.KubeletConfig}
	}
	write := release(k, c.poolOf(k))
	write.Object.Spec.MachineConfigPoolSelector = &metav1.LabelSelector{MatchLabels: map[string]string{setAsideLabel: "true"}}
	return write
}

// protectShared releases those of our objects on the pool that share a MachineConfig, even under Hold, and deletes
// those that were set aside and no longer share one.
func (p *poolPlanner) protectShared() {
	c := p.cluster
	for _, k := range c.configs(func(k config) bool { return k.ours() && !k.deleting() && c.poolOf(k) == p.pool.Name }) {
		written := slices.ContainsFunc(p.Writes, func(w Write) bool { return w.Object.Name == k.Name })
		switch sharer := c.sharesWith(k); {
		case written:
		case sharer == nil && k.isSetAside():
			p.Writes = append(p.Writes, c.deleteOrSetAside(ActionRetire, k))
		case sharer != nil && k.ownedByAPolicy():
			p.Writes = slices.Insert(p.Writes, 0, release(k, p.pool.Name))
		case sharer != nil:
			p.Message += fmt.Sprintf(" Do not delete KubeletConfig %s: it shares a MachineConfig with %s.", k.Name, sharer.Name)
		}
	}
}
