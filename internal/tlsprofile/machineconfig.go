package tlsprofile

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
)

// MachineConfig is what one of them says about the kubelet.
type MachineConfig struct {
	Name string
	// Role is the pool that it was made for. A rendered one has none.
	Role string
	// KubeletFile is nil if it does not write kubelet.conf.
	KubeletFile *KubeletFile
	// Overrides are in the order in which a kubelet applies them.
	Overrides []Override
	FIPS      bool
}

// Settings are what a kubelet makes of the file and the overrides together.
func (m MachineConfig) Settings() Settings {
	return overridden(cmp.Or(m.KubeletFile, &KubeletFile{}).Settings, m.Overrides)
}

// Override is a kubelet's drop-in, or the flags in its systemd unit, with TLS settings that overrule kubelet.conf.
type Override struct {
	// File is the drop-in's path or the unit's name.
	File string
	// Each of these is nil if the override leaves it alone. An empty value brings back the kubelet's default.
	MinVersion       *configv1.TLSProtocolVersion
	CipherSuites     *[]string
	CurvePreferences *[]int32
}

func overridden(s Settings, overrides []Override) Settings {
	for _, o := range overrides {
		s = Settings{
			MinVersion:       *cmp.Or(o.MinVersion, &s.MinVersion),
			CipherSuites:     *cmp.Or(o.CipherSuites, &s.CipherSuites),
			CurvePreferences: *cmp.Or(o.CurvePreferences, &s.CurvePreferences),
		}
	}
	return s
}

// sameOnTheWire reports whether two kubelets would accept the same. Go ignores the order of both lists.
func sameOnTheWire(a, b Settings) bool {
	describe := func(s Settings) string {
		read, err := s.AsRead()
		goDefaults := len(read.CipherSuites) == 0
		below13 := slices.DeleteFunc(read.CipherSuites, func(name string) bool { return Suite{IANA: name}.TLS13() })
		if read.MinVersion == configv1.VersionTLS13 {
			below13, goDefaults = nil, false
		}
		return fmt.Sprint(err, read.MinVersion, goDefaults,
			slices.Sorted(slices.Values(below13)), slices.Sorted(slices.Values(read.CurvePreferences)))
	}
	return describe(a) == describe(b)
}

// overriding names the last override that keeps the pool's kubelets from having some settings, with the MachineConfig
// that it comes from. It is empty if there is none. Groups count only if the settings have any.
func (p *Pool) overriding(wanted Settings) string {
	differs := func(overrides ...Override) bool {
		got := overridden(wanted, overrides)
		if len(wanted.CurvePreferences) == 0 {
			got.CurvePreferences = nil
		}
		return !sameOnTheWire(got, wanted)
	}
	if !differs(p.Overrides...) {
		return ""
	}
	var file, from string
	for _, override := range p.Overrides {
		if differs(override) {
			file = override.File
		}
	}
	for _, source := range slices.SortedFunc(slices.Values(p.Sources), compareMachineConfigs) {
		if slices.ContainsFunc(source.Overrides, func(o Override) bool { return o.File == file }) {
			from = ", from MachineConfig " + source.Name + ","
		}
	}
	return file + from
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
// which another MachineConfig has the last word, or to say where an override comes from.
func (p *Pool) NeedsSources() bool {
	return len(p.Overrides) > 0 || p.Rendered != nil && (p.Generated == nil || p.Generated.Digest != p.Rendered.Digest)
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
