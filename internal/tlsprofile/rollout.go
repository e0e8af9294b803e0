package tlsprofile

import (
	"cmp"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// machineConfigRecheck stands in for a watch on MachineConfigs, which are too large to follow.
const machineConfigRecheck = 10 * time.Second

// observe says how far the pool is with our current object, which is as it should be.
func (p *poolPlanner) observe() {
	switch {
	case p.current.failed():
		p.say(v1alpha1.PoolFailed, "The Machine Config Operator refused KubeletConfig %s: %s", p.current.Name, p.current.verdict().Message)
	case !p.current.accepted():
		p.observeUnaccepted(p.current.Name)
	case p.pool.Err != nil:
		p.Err = p.pool.Err
		p.say(v1alpha1.PoolPending, "KubeletConfig %s is accepted, but its progress cannot be seen: %v.", p.current.Name, p.Err)
	default:
		p.observeRollout()
	}
}

func (p *poolPlanner) observeUnaccepted(name string) {
	if !p.degraded() && !p.paused() {
		p.say(v1alpha1.PoolPending, "Waiting for the Machine Config Operator to accept KubeletConfig %s.", name)
	}
}

func (p *poolPlanner) observeRollout() {
	pool := p.pool
	hasTLS, hasAll := p.rendered()
	if hasAll && pool.Status.ObservedGeneration >= pool.Generation {
		p.UpdatedMachines = pool.Status.UpdatedMachineCount
	}
	// Once every machine has had our content, a rollout that leaves the TLS settings alone is someone else's.
	p.Record.Delivered = hasTLS && pool.LaterWriter == "" && p.Record.Delivered || hasAll && pool.updated()
	switch {
	case p.degraded():
	case p.Record.Delivered:
		p.UpdatedMachines = p.Machines
		p.say(v1alpha1.PoolDone, "Every machine has %s.", describe(p.profile.Effective))
	case pool.LaterWriter != "":
		p.say(v1alpha1.PoolShadowed, "MachineConfig %s writes kubelet.conf after KubeletConfig %s does. Move its settings into a "+
			"KubeletConfig, and delete it.", pool.LaterWriter, p.current.Name)
	case p.paused():
	case hasAll:
		p.say(v1alpha1.PoolRollingOut, "%d of %d machines have rebooted into %s.", p.UpdatedMachines, p.Machines, pool.Spec.Configuration.Name)
	default:
		p.Recheck = machineConfigRecheck
		p.say(v1alpha1.PoolPending, "Waiting for the Machine Config Operator to render KubeletConfig %s into the pool's configuration.",
			p.current.Name)
	}
}

// rendered reports whether the configuration that the pool is moving to has our TLS settings, and all our content.
// For some seconds after an edit, all else about the pool says that it has. The yardstick is the generated file, since
// which suites a named profile has depends on the cluster's release.
func (p *poolPlanner) rendered() (hasTLS, hasAll bool) {
	rendered, generated := p.pool.Rendered, p.pool.Generated
	switch {
	case rendered == nil || rendered.MinVersion != p.profile.Kubelet.MinVersion:
		return false, false
	case generated == nil:
		same := rendered.Equal(p.profile.Kubelet)
		return same, same
	default:
		return rendered.Equal(generated.Settings), rendered.Digest == generated.Digest
	}
}

func (p *poolPlanner) degraded() bool {
	message, degraded := "", p.pool.Status.DegradedMachineCount > 0
	for _, kind := range []mcfgv1.MachineConfigPoolConditionType{
		mcfgv1.MachineConfigPoolNodeDegraded, mcfgv1.MachineConfigPoolRenderDegraded, mcfgv1.MachineConfigPoolDegraded,
	} {
		if text, isTrue := p.pool.condition(kind); isTrue {
			message, degraded = cmp.Or(message, text), true
		}
	}
	if degraded {
		p.say(v1alpha1.PoolDegraded, "The pool is degraded (%s). See: kubectl describe machineconfigpool %s",
			cmp.Or(message, "it gives no cause"), p.pool.Name)
	}
	return degraded
}

func (p *poolPlanner) paused() bool {
	if p.pool.Spec.Paused {
		p.say(v1alpha1.PoolPaused, "The pool is paused, with the change on %d of %d machines. It goes on when spec.paused is false.",
			p.UpdatedMachines, p.Machines)
	}
	return p.pool.Spec.Paused
}

// updated reports whether every machine has the configuration that the pool's spec names.
func (p *Pool) updated() bool {
	_, updated := p.condition(mcfgv1.MachineConfigPoolUpdated)
	return p.Status.ObservedGeneration >= p.Generation && p.Status.Configuration.Name == p.Spec.Configuration.Name &&
		p.Status.UpdatedMachineCount >= p.Status.MachineCount && (updated || p.Spec.Paused)
}

func (p *Pool) condition(kind mcfgv1.MachineConfigPoolConditionType) (message string, isTrue bool) {
	for _, condition := range p.Status.Conditions {
		if condition.Type == kind {
			return condition.Message, condition.Status == corev1.ConditionTrue
		}
	}
	return "", false
}
