package tlsprofile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// workerPool is the one whose MachineConfigs custom pools take too.
const workerPool = "worker"

func (p *Pool) takesMachineConfigsOf(parent *Pool) bool {
	return p.Name != parent.Name && matches(p.Spec.MachineConfigSelector, map[string]string{RoleLabel: parent.Name})
}

// ownKubeletFile names a generated MachineConfig of the pool's own role, with one of these prefixes, or is empty. Any
// such one outranks every kubelet.conf that the pool takes from worker.
func (p *Pool) ownKubeletFile(prefixes ...string) (name string) {
	for _, source := range p.Spec.Configuration.Source {
		for _, prefix := range prefixes {
			if strings.HasPrefix(source.Name, prefix+"-"+p.Name+"-generated-kubelet") {
				name = max(name, source.Name)
			}
		}
	}
	return name
}

// inheritsFrom reports whether the pool takes another's MachineConfigs, and has no generated kubelet.conf of its own.
func (p *Pool) inheritsFrom(parent *Pool) bool {
	return p.takesMachineConfigsOf(parent) && p.ownKubeletFile("97", "98", "99") == ""
}

// poolsThatInherit names the pools that get a pool's kubelet.conf.
func (c *Cluster) poolsThatInherit(parent *Pool) []string {
	var names []string
	for i := range c.Pools {
		if c.Pools[i].inheritsFrom(parent) {
			names = append(names, c.Pools[i].Name)
		}
	}
	return names
}

// inheritedConfigs returns the other writers' objects on worker that are seen to give a custom pool its kubelet.conf.
// Ours would replace that file just as it does one of the pool's own.
func (p *poolPlanner) inheritedConfigs() []config {
	c, pool := p.cluster, p.pool
	if pool.Name == workerPool {
		return nil
	}
	isCarried := func(k config) bool {
		return p.current != nil && len(k.otherSettings()) > 0 && k.otherSettings().equal(p.carriedBy(*p.current))
	}
	// While pools are being restored, worker may be yet to come, and a pool lists no sources at first. Neither is a
	// reason to drop what we carry for it.
	worker := c.pool(workerPool)
	inherited := c.configs(func(k config) bool {
		switch {
		case k.ours() || k.deleting():
			return false
		case worker == nil:
			return isCarried(k) && len(c.selected(k.Spec.MachineConfigPoolSelector)) == 0
		case len(pool.Spec.Configuration.Source) == 0:
			return isCarried(k) && k.selects(worker)
		default:
			return k.selects(worker) && pool.hasSource(func(name string) bool { return name == k.machineConfigName(workerPool) })
		}
	})
	if pool.ownKubeletFile("97", "98") == "" {
		return inherited
	}
	// The Machine Config Operator writes those two for every pool when it restarts, and the pool then inherits no more.
	// Nobody asked for that, so an object of ours that carries worker's settings goes on following them.
	if p.current == nil {
		// If ours has been deleted, the record tells whether it carried them.
		source := winner(inherited)
		if source != nil && p.Record.Written == p.ownedDigestWith(source.otherSettings()) {
			return inherited
		}
		return nil
	}
	_, recorded := p.current.Labels[ownedCountLabel]
	if p.current.Labels[inheritsLabel] != "" || !recorded && slices.ContainsFunc(inherited, isCarried) {
		return inherited
	}
	return nil
}

// unreached returns the pools with no policy that take the MachineConfigs of a planned pool, but not its profile.
func (c *Cluster) unreached(planned []PoolPlan) []v1alpha1.UnreachedPool {
	var unreached []v1alpha1.UnreachedPool
	for i := range c.Pools {
		pool := &c.Pools[i]
		isPlanned := slices.ContainsFunc(planned, func(plan PoolPlan) bool { return plan.Name == pool.Name })
		at := slices.IndexFunc(planned, func(plan PoolPlan) bool {
			return plan.State != v1alpha1.PoolOverlap && pool.takesMachineConfigsOf(c.pool(plan.Name))
		})
		if at < 0 || isPlanned || c.ActingPolicy(pool) != nil {
			continue
		}
		cause := pool.whyUnreached(c.pool(planned[at].Name), planned[at].Record.Delivered)
		if cause != "" {
			unreached = append(unreached, v1alpha1.UnreachedPool{Name: pool.Name, Message: fmt.Sprintf(
				"It takes the MachineConfigs of pool %s, but %s. To give it the profile, select it too.", planned[at].Name, cause)})
		}
	}
	return unreached
}

// whyUnreached compares the two pools' settings only once the parent has the profile, since each is rendered apart.
func (p *Pool) whyUnreached(parent *Pool, delivered bool) string {
	if own := p.ownKubeletFile("97", "98", "99"); own != "" {
		return "MachineConfig " + own + " gives it a kubelet.conf of its own"
	}
	if delivered && p.Rendered != nil && parent.Rendered != nil &&
		!sameOnTheWire(overridden(p.Rendered.Settings, p.Overrides), overridden(parent.Rendered.Settings, parent.Overrides)) {
		return "its configuration " + p.Spec.Configuration.Name + " has other TLS settings"
	}
	return ""
}
