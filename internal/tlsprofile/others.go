package tlsprofile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// workerPool is the one whose MachineConfigs custom pools take too.
const workerPool = "worker"

// othersOn returns the KubeletConfigs of other writers that select a pool.
func (c *Cluster) othersOn(pool *Pool) []config {
	return c.configs(func(k config) bool { return !k.ours() && !k.deleting() && k.selects(pool) })
}

// winner is the object whose kubelet.conf a pool would have without us, or nil.
func winner(others []config) *config {
	inForce := slices.DeleteFunc(slices.Clone(others), func(k config) bool { return !k.inForce() })
	if len(inForce) == 0 {
		return nil
	}
	return new(slices.MaxFunc(inForce, func(a, b config) int {
		suffixA, _ := a.suffix()
		suffixB, _ := b.suffix()
		return cmp.Or(cmp.Compare(suffixA, suffixB), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	}))
}

func (p *Pool) hasSource(match func(name string) bool) bool {
	return slices.ContainsFunc(p.Spec.Configuration.Source, func(s corev1.ObjectReference) bool { return match(s.Name) })
}

// lastGenerated is the last of the pool's sources that was made from a KubeletConfig of its own, or "".
func (p *Pool) lastGenerated() (name string) {
	for _, source := range p.Spec.Configuration.Source {
		if strings.HasPrefix(source.Name, generatedPrefix(p.Name)) {
			name = max(name, source.Name)
		}
	}
	return name
}

// hasOwnKubeletFile reports whether a MachineConfig of the pool's own role, with one of these prefixes, outranks every
// kubelet.conf that it takes from worker.
func (p *Pool) hasOwnKubeletFile(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return p.hasSource(func(name string) bool { return strings.HasPrefix(name, prefix+"-"+p.Name+"-generated-kubelet") })
	})
}

// inheritedBy returns the other writers' objects on worker that are seen to give a custom pool its kubelet.conf. Ours
// would replace that file just as it does one of the pool's own.
func (c *Cluster) inheritedBy(pool *Pool, current *config) []config {
	if pool.Name == workerPool || pool.hasOwnKubeletFile("97", "98") {
		return nil
	}
	// While pools are being restored, worker may be yet to come, and a pool lists no sources at first. Neither is a
	// reason to drop what we carry for it.
	worker := c.pool(workerPool)
	return c.configs(func(k config) bool {
		carried := current != nil && current.tuning() != nil && sameTuning(k.tuning(), current.tuning())
		switch {
		case k.ours() || k.deleting():
			return false
		case worker == nil:
			return carried && len(c.selected(k.Spec.MachineConfigPoolSelector)) == 0
		case len(pool.Spec.Configuration.Source) == 0:
			return carried && k.selects(worker)
		default:
			return k.selects(worker) && pool.hasSource(func(name string) bool { return name == k.machineConfigName(workerPool) })
		}
	})
}

// poolsThatInherit names the pools that take a pool's MachineConfigs and have no kubelet.conf of their own.
func (c *Cluster) poolsThatInherit(pool *Pool) []string {
	var names []string
	for i := range c.Pools {
		other := &c.Pools[i]
		if other.Name != pool.Name && matches(other.Spec.MachineConfigSelector, map[string]string{RoleLabel: pool.Name}) &&
			!other.hasOwnKubeletFile("97", "98", "99") {
			names = append(names, other.Name)
		}
	}
	return names
}

// tuning is spec.kubeletConfig without the raw TLS keys, which would override any profile. It is nil if that leaves
// nothing.
func (k config) tuning() *runtime.RawExtension {
	var fields map[string]json.RawMessage
	if raw := k.Spec.KubeletConfig; raw == nil || json.Unmarshal(raw.Raw, &fields) != nil {
		return nil // The schema admits only an object.
	}
	// The Machine Config Operator reads keys in any letter case.
	maps.DeleteFunc(fields, func(key string, _ json.RawMessage) bool {
		return strings.EqualFold(key, "tlsMinVersion") || strings.EqualFold(key, "tlsCipherSuites")
	})
	if len(fields) == 0 {
		return nil
	}
	text, _ := json.Marshal(fields) // Each value has just been parsed.
	return &runtime.RawExtension{Raw: text}
}

func sameTuning(a, b *runtime.RawExtension) bool {
	return a == b || a != nil && b != nil && bytes.Equal(a.Raw, b.Raw)
}

// sameOnNodes reports whether two specs differ only in what the profile is called.
func sameOnNodes(a, b mcfgv1.KubeletConfigSpec) bool {
	for _, spec := range []*mcfgv1.KubeletConfigSpec{&a, &b} {
		var r Result
		if spec.TLSSecurityProfile == nil || r.readRequested(spec.TLSSecurityProfile) != nil {
			return false
		}
		passedOn := slices.DeleteFunc(r.Requested.Ciphers, func(name string) bool {
			return !slices.ContainsFunc(usableSuites, func(s Suite) bool { return s.OpenSSL == name })
		})
		spec.TLSSecurityProfile = Custom(r.Requested.MinTLSVersion, passedOn...)
	}
	return contentDigest(a) == contentDigest(b)
}
