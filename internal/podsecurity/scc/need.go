package scc

import (
	"cmp"
	"slices"
	"strconv"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// SCC is OpenShift's SecurityContextConstraints.
type SCC = securityv1.SecurityContextConstraints

// Need is the strictest level that admits every pod an SCC admits, and the fields that make it so.
type Need struct {
	Level podsecurity.Level `json:"level"`
	// Causes are the fields that need more than restricted, the loosest first.
	Causes []Cause `json:"causes,omitempty"`
}

// Cause is one value of one SCC field, and the level that it needs.
type Cause struct {
	Field string            `json:"field"`
	Value string            `json:"value"`
	Level podsecurity.Level `json:"level"`
}

func (c Cause) String() string { return c.Field + ": " + c.Value }

// NeedOf judges an SCC. rootInRange says that the namespace's UID range starts at 0.
//
// No table of the standards is kept here. Each field's freedom is tried on an otherwise restricted pod, and the API
// server's checks say what that pod needs at this version.
func NeedOf(j podsecurity.Judge, scc *SCC, rootInRange bool) Need {
	need := Need{Level: podsecurity.Restricted}
	for _, f := range slices.Concat(hostFreedoms(scc), capabilityFreedoms(scc), userFreedoms(scc, rootInRange),
		seLinuxFreedoms(scc), seccompFreedoms(scc), sysctlFreedoms(scc), volumeFreedoms(scc)) {
		pod := podsecurity.PassingPod()
		pod.Spec.HostUsers = new(scc.UserNamespaceLevel != securityv1.NamespaceLevelRequirePod)
		f.use(pod, pod.Spec.Containers[0].SecurityContext)
		if level := j.LevelOf(podsecurity.ShapeOf(pod)); level != podsecurity.Restricted {
			need.Level = podsecurity.Loosest(need.Level, level)
			need.Causes = append(need.Causes, Cause{f.field, f.value, level})
		}
	}
	slices.SortStableFunc(need.Causes, func(a, b Cause) int {
		return cmp.Compare(podsecurity.Looseness(b.Level), podsecurity.Looseness(a.Level))
	})
	return need
}

// A freedom is something that one value of an SCC field lets a pod do.
type freedom struct {
	field, value string
	use          func(*probe, *container)
}

type (
	probe     = corev1.PodTemplateSpec
	container = corev1.SecurityContext
)

const unset = "(not set)"

func hostFreedoms(scc *SCC) []freedom {
	var freedoms []freedom
	add := func(field string, allowed bool, use func(*probe, *container)) {
		if allowed {
			freedoms = append(freedoms, freedom{field, "true", use})
		}
	}
	add("allowPrivilegedContainer", scc.AllowPrivilegedContainer,
		func(_ *probe, c *container) { c.Privileged = new(true) })
	add("allowHostNetwork", scc.AllowHostNetwork, func(p *probe, _ *container) { p.Spec.HostNetwork = true })
	add("allowHostPID", scc.AllowHostPID, func(p *probe, _ *container) { p.Spec.HostPID = true })
	add("allowHostIPC", scc.AllowHostIPC, func(p *probe, _ *container) { p.Spec.HostIPC = true })
	add("allowHostPorts", scc.AllowHostPorts, func(p *probe, _ *container) {
		p.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80}}
	})
	add("allowHostDirVolumePlugin", scc.AllowHostDirVolumePlugin, mount(securityv1.FSTypeHostPath))
	// Unset means true. defaultAllowPrivilegeEscalation only fills in what a pod leaves out.
	add("allowPrivilegeEscalation", scc.AllowPrivilegeEscalation == nil || *scc.AllowPrivilegeEscalation,
		func(_ *probe, c *container) { c.AllowPrivilegeEscalation = new(true) })
	return freedoms
}

func capabilityFreedoms(scc *SCC) []freedom {
	var freedoms []freedom
	add := func(field string, capabilities []corev1.Capability) {
		// "*" needs no case of its own: it is on no level's list, just as the worst it stands for.
		for _, capability := range capabilities {
			freedoms = append(freedoms, freedom{field, string(capability), func(_ *probe, c *container) {
				c.Capabilities.Add = []corev1.Capability{capability}
			}})
		}
	}
	add("allowedCapabilities", scc.AllowedCapabilities)
	// Admission injects these whatever allowedCapabilities says.
	add("defaultAddCapabilities", scc.DefaultAddCapabilities)
	if !slices.Contains(scc.RequiredDropCapabilities, podsecurity.DropAll) {
		freedoms = append(freedoms, freedom{"requiredDropCapabilities", "lacks ALL", func(_ *probe, c *container) {
			c.Capabilities.Drop = nil
		}})
	}
	return freedoms
}

// takesNamespaceRange reports whether an SCC's UIDs come from the namespace's annotation.
func takesNamespaceRange(scc *SCC) bool {
	return scc.RunAsUser.Type == securityv1.RunAsUserStrategyMustRunAsRange && scc.RunAsUser.UIDRangeMin == nil
}

func userFreedoms(scc *SCC, rootInRange bool) []freedom {
	root := func(field, value string, allowed bool) []freedom {
		if !allowed {
			return nil
		}
		asRoot := func(_ *probe, c *container) { c.RunAsUser, c.RunAsNonRoot = new(int64(0)), nil }
		return []freedom{{field, value, asRoot}}
	}
	switch user := scc.RunAsUser; {
	case takesNamespaceRange(scc):
		return root("runAsUser.type", "MustRunAsRange, and the namespace's range starts at 0", rootInRange)
	case user.Type == securityv1.RunAsUserStrategyMustRunAsRange:
		return root("runAsUser.uidRangeMin", strconv.FormatInt(*user.UIDRangeMin, 10), *user.UIDRangeMin <= 0)
	case user.Type == securityv1.RunAsUserStrategyMustRunAs:
		return root("runAsUser.uid", "0", user.UID != nil && *user.UID == 0)
	default:
		// A strategy that we do not know may allow anything.
		allowed := user.Type != securityv1.RunAsUserStrategyMustRunAsNonRoot
		return root("runAsUser.type", cmp.Or(string(user.Type), unset), allowed)
	}
}

func seLinuxFreedoms(scc *SCC) []freedom {
	label := func(field, value string, options corev1.SELinuxOptions) freedom {
		return freedom{"seLinuxContext." + field, value, func(_ *probe, c *container) { c.SELinuxOptions = &options }}
	}
	switch strategy, options := scc.SELinuxContext.Type, scc.SELinuxContext.SELinuxOptions; {
	case strategy != securityv1.SELinuxStrategyMustRunAs:
		return []freedom{label("type", cmp.Or(string(strategy), unset), corev1.SELinuxOptions{Type: "spc_t"})}
	case options == nil:
		return nil
	default:
		return []freedom{
			label("seLinuxOptions.type", options.Type, corev1.SELinuxOptions{Type: options.Type}),
			label("seLinuxOptions.user", options.User, corev1.SELinuxOptions{User: options.User}),
			label("seLinuxOptions.role", options.Role, corev1.SELinuxOptions{Role: options.Role}),
		}
	}
}

func seccompFreedoms(scc *SCC) []freedom {
	if len(scc.SeccompProfiles) == 0 {
		return []freedom{{"seccompProfiles", unset, func(_ *probe, c *container) { c.SeccompProfile = nil }}}
	}
	var freedoms []freedom
	for _, profile := range scc.SeccompProfiles {
		freedoms = append(freedoms, freedom{"seccompProfiles", profile, func(p *probe, c *container) {
			// The standards read the annotation up to v1.18, and the field after.
			p.Annotations = map[string]string{corev1.SeccompPodAnnotationKey: profile}
			c.SeccompProfile = profileField(profile)
			if profile == anyProfile {
				c.SeccompProfile = profileField(unconfined)
			}
		}})
	}
	return freedoms
}

// sysctlFreedoms leaves out the sysctls that every SCC allows as safe. That list grows with the platform, so at an
// older version it would make even restricted-v2 privileged. A pod that uses one holds the enforce label instead.
func sysctlFreedoms(scc *SCC) []freedom {
	var freedoms []freedom
	for _, allowed := range scc.AllowedUnsafeSysctls {
		if !matchesSysctl(scc.ForbiddenSysctls, allowed) {
			freedoms = append(freedoms, freedom{"allowedUnsafeSysctls", allowed, func(p *probe, _ *container) {
				p.Spec.SecurityContext.Sysctls = []corev1.Sysctl{{Name: allowed}}
			}})
		}
	}
	return freedoms
}

func volumeFreedoms(scc *SCC) []freedom {
	if scc.Volumes == nil {
		return []freedom{{"volumes", unset + ", so every type but hostPath", mount(securityv1.FSTypeNFS)}}
	}
	var freedoms []freedom
	for _, volume := range scc.Volumes {
		freedoms = append(freedoms, freedom{"volumes", string(volume), mount(volume)})
	}
	return freedoms
}

func mount(volume securityv1.FSType) func(*probe, *container) {
	return func(p *probe, _ *container) {
		switch volume {
		case securityv1.FSTypeNone, securityv1.FSTypeConfigMap, securityv1.FSTypeCSI, securityv1.FSTypeDownwardAPI,
			securityv1.FSTypeEmptyDir, securityv1.FSTypeEphemeral, securityv1.FSTypeImage, securityv1.FSProjected,
			securityv1.FSTypePersistentVolumeClaim, securityv1.FSTypeSecret, securityv1.FSTypeServiceAccountToken:
			// Every version of restricted allows these.
		case securityv1.FSTypeHostPath, securityv1.FSTypeAll:
			source := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{}}
			p.Spec.Volumes = []corev1.Volume{{VolumeSource: source}}
		default:
			// A volume with no source that the checks know stands for every other type, future ones included.
			p.Spec.Volumes = []corev1.Volume{{Name: string(volume)}}
		}
	}
}
