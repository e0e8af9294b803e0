package tlsprofile

import (
	"cmp"
	"slices"
)

// MachineConfig is what one of them says about the kubelet.
type MachineConfig struct {
	Name string
	// Role is the pool that it was made for. A rendered one has none.
	Role string
	// KubeletFile is nil if it does not write kubelet.conf.
	KubeletFile *KubeletFile
}

// KubeletFile is a kubelet.conf.
type KubeletFile struct {
	Settings
	// Digest is equal for files of equal meaning.
	Digest string
}

// compareMachineConfigs is the order in which the Machine Config Operator merges them, so that the last writer of a
// file wins: those of role worker first, then the rest, each by name.
func compareMachineConfigs(a, b MachineConfig) int {
	group := func(m MachineConfig) int {
		if m.Role == workerPool {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(group(a), group(b)), cmp.Compare(a.Name, b.Name))
}

// NeedsSources reports whether the pool's Sources must be read, to tell a pool that is yet to be rendered from one in
// which another MachineConfig has the last word.
func (p *Pool) NeedsSources() bool {
	return p.Rendered != nil && (p.Generated == nil || p.Generated.Digest != p.Rendered.Digest)
}

// laterWriter names the MachineConfig that has the last word on kubelet.conf, if it sorts after one of the pool's own.
// It may be a generated one that has outlived its KubeletConfig.
func (p *Pool) laterWriter(own string) string {
	writers := slices.DeleteFunc(slices.Clone(p.Sources), func(m MachineConfig) bool {
		return m.KubeletFile == nil || compareMachineConfigs(m, MachineConfig{Name: own, Role: p.Name}) <= 0
	})
	if len(writers) == 0 {
		return ""
	}
	return slices.MaxFunc(writers, compareMachineConfigs).Name
}
