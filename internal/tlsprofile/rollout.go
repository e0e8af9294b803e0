package tlsprofile

import (
	"cmp"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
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
		p.setState(v1alpha1.PoolFailed, "The Machine Config Operator refused KubeletConfig %s: %s",
			p.current.Name, p.current.lastResult().Message)
		if p.KeptSettings != "" {
			p.Message += ". Other writers have added " + p.KeptSettings + " to it: remove what is wrong there."
		}
	case !p.current.accepted():
		p.observeUnaccepted(p.current.Name)
	case p.pool.Err != nil:
		p.Err = p.pool.Err
		p.setState(v1alpha1.PoolPending, "KubeletConfig %s is accepted, but its progress cannot be seen: %v.",
			p.current.Name, p.Err)
	default:
		p.observeRollout()
	}
}

func (p *poolPlanner) observeUnaccepted(name string) {
	if !p.degraded() && !p.paused() {
		p.setState(v1alpha1.PoolPending, "Waiting for the Machine Config Operator to accept KubeletConfig %s.", name)
	}
}

func (p *poolPlanner) observeRollout() {
	pool := p.pool
	hasTLS, hasAll := p.renderedHasOurs()
	laterWriter := pool.laterWriter(p.current.machineConfigName(pool.Name))
	if hasAll && pool.Status.ObservedGeneration >= pool.Generation {
		p.UpdatedMachines = pool.Status.UpdatedMachineCount
	}
	override := pool.overriding(p.expectedSettings())
	// Once every machine has had our content, a rollout that leaves the TLS settings alone is someone else's.
	p.Record.Delivered = hasTLS && laterWriter == "" && p.Record.Delivered || hasAll && pool.updated()
	switch {
	case p.degraded():
	case override != "":
		p.UpdatedMachines = 0
		p.setState(v1alpha1.PoolShadowed,
			"%s overrules the TLS settings of KubeletConfig %s. Remove the TLS settings from it.",
			override, p.current.Name)
	case p.Record.Delivered:
		p.observeDelivered()
	case laterWriter != "":
		p.setState(v1alpha1.PoolShadowed,
			"MachineConfig %s writes kubelet.conf after KubeletConfig %s does. Move its settings into a "+
				"KubeletConfig, and delete it.", laterWriter, p.current.Name)
	case pool.Generated != nil && !p.hasProfile(pool.Generated):
		// The Machine Config Operator has reported success for a new generation after rendering an old one. It does not
		// notice that by itself.
		p.Recheck = machineConfigRecheck
		p.setState(v1alpha1.PoolPending,
			"The Machine Config Operator has accepted KubeletConfig %s, but MachineConfig %s has other TLS "+
				"settings. If that lasts, see the log of machine-config-controller.",
			p.current.Name, p.current.machineConfigName(pool.Name))
	case p.paused():
	case hasAll:
		p.observeRebooting()
	default:
		p.Recheck = machineConfigRecheck
		p.setState(v1alpha1.PoolPending,
			"Waiting for the Machine Config Operator to render KubeletConfig %s into the pool's configuration.",
			p.current.Name)
	}
}

func (p *poolPlanner) observeRebooting() {
	p.setState(v1alpha1.PoolRollingOut, "%d of %d machines have rebooted into %s.",
		p.UpdatedMachines, p.Machines, p.pool.Spec.Configuration.Name)
}

func (p *poolPlanner) observeDelivered() {
	p.UpdatedMachines = p.Machines
	if p.Machines == 0 {
		p.setState(v1alpha1.PoolNoMachines, "The pool has no machines. Any that joins it gets %s.",
			describe(p.profile.Effective))
	} else {
		p.setState(v1alpha1.PoolDone, "Every machine has %s.", describe(p.profile.Effective))
	}
	if p.pool.Rendered == nil {
		p.Message += " That goes by the pool's list of sources, since no rendered kubelet.conf can be found to check."
	}
}

// expectedSettings are the profile's, with the suites that the cluster's release gives a named profile.
func (p *poolPlanner) expectedSettings() Settings {
	settings := p.profile.Kubelet
	if generated := p.pool.Generated; generated != nil && p.hasProfile(generated) {
		settings.CipherSuites = generated.CipherSuites
	}
	return settings
}

// renderedHasOurs reports whether the configuration that the pool is moving to has our TLS settings, and all our
// content. For some seconds after an edit, all else about the pool says that it has. We compare with the generated
// file, since which suites a named profile has depends on the cluster's release.
func (p *poolPlanner) renderedHasOurs() (hasTLS, hasAll bool) {
	var has bool
	rendered, generated := p.pool.Rendered, p.pool.Generated
	switch {
	case rendered == nil:
		has = p.isLastSource() && p.pool.Spec.Configuration.Name != p.Record.Outdated
	case generated == nil:
		has = rendered.MinVersion == p.profile.Kubelet.MinVersion &&
			sameSuites(rendered.CipherSuites, p.profile.Kubelet.CipherSuites)
	case p.hasProfile(generated):
		return rendered.Equal(generated.Settings), rendered.Digest == generated.Digest
	}
	return has, has
}

// isLastSource reports whether, of the MachineConfigs made from the pool's KubeletConfigs, ours is the last in its
// sources.
func (p *poolPlanner) isLastSource() bool {
	return p.pool.lastGenerated() == p.current.machineConfigName(p.pool.Name)
}

func (p *poolPlanner) hasProfile(file *KubeletFile) bool {
	groups := p.profile.Kubelet.CurvePreferences
	hasGroups := len(groups) == 0 || slices.Equal(file.CurvePreferences, groups)
	hasSuites := p.profile.Effective.Type != configv1.TLSProfileCustomType ||
		sameSuites(file.CipherSuites, p.profile.Kubelet.CipherSuites)
	return file.MinVersion == p.profile.Kubelet.MinVersion && hasGroups && hasSuites
}

// sameSuites compares two lists in kubelet.conf, but for the suites that older releases do not pass on.
func sameSuites(a, b []string) bool {
	everywhere := func(names []string) (list []Suite) {
		for _, name := range names {
			if suite, _ := LookUpSuite(name); !suite.TLS13() && suite.OpenSSL != "ECDHE-RSA-DES-CBC3-SHA" {
				list = append(list, suite)
			}
		}
		return list
	}
	return slices.Equal(everywhere(a), everywhere(b))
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
		p.setState(v1alpha1.PoolDegraded, "The pool is degraded (%s). See: kubectl describe machineconfigpool %s",
			cmp.Or(message, "it gives no cause"), p.pool.Name)
	}
	return degraded
}

func (p *poolPlanner) paused() bool {
	if p.pool.Spec.Paused {
		p.setState(v1alpha1.PoolPaused,
			"The pool is paused, with the change on %d of %d machines. It goes on when spec.paused is false.",
			p.UpdatedMachines, p.Machines)
	}
	return p.pool.Spec.Paused
}

// updated reports whether every machine has the configuration that the pool's spec names. The condition Updated and
// status.configuration would not do: they also wait for every node to be ready and uncordoned.
func (p *Pool) updated() bool {
	return p.Status.ObservedGeneration >= p.Generation && p.Status.UpdatedMachineCount >= p.Status.MachineCount
}

// PresentConfiguration names the last rendered configuration that reached all of the pool's machines.
func (p *Pool) PresentConfiguration() string {
	if p.updated() {
		return cmp.Or(p.Spec.Configuration.Name, p.Status.Configuration.Name)
	}
	return p.Status.Configuration.Name
}

func (p *Pool) condition(kind mcfgv1.MachineConfigPoolConditionType) (message string, isTrue bool) {
	for _, condition := range p.Status.Conditions {
		if condition.Type == kind {
			return condition.Message, condition.Status == corev1.ConditionTrue
		}
	}
	return "", false
}
