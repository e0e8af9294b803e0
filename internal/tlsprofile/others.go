package tlsprofile

import (
	"cmp"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
)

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

// sameOnNodes reports whether two specs differ only in what the profile is called.
func sameOnNodes(a, b mcfgv1.KubeletConfigSpec) bool {
	for _, spec := range []*mcfgv1.KubeletConfigSpec{&a, &b} {
		settings, err := Unclamped(spec.TLSSecurityProfile)
		if spec.TLSSecurityProfile == nil || err != nil {
			return false
		}
		spec.TLSSecurityProfile = Custom(settings.MinVersion, settings.CipherSuites...)
	}
	return contentDigest(a) == contentDigest(b)
}
