package scc

import (
	"cmp"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// A constraint is an SCC with what admission works out from it alone.
type constraint struct {
	*SCC

	// score is OpenShift's measure of how much it allows.
	score int
	// brokenRule is a field that admission cannot apply, or empty.
	brokenRule string
}

func newConstraint(scc *SCC) *constraint {
	c := &constraint{SCC: scc, brokenRule: brokenRule(scc)}
	c.score = c.hostScore() + c.volumeScore() + c.capabilityScore() +
		strategyScore(string(scc.RunAsUser.Type)) + strategyScore(string(scc.SELinuxContext.Type))
	return c
}

func byAdmissionOrder(a, b *constraint) int {
	return cmp.Or(
		cmp.Compare(ptr.Deref(b.Priority, 0), ptr.Deref(a.Priority, 0)),
		cmp.Compare(a.score, b.score),
		cmp.Compare(a.Name, b.Name),
	)
}

// The strategies that the rules for users, groups and SELinux share.
const (
	mustRunAs = "MustRunAs"
	runAsAny  = "RunAsAny"
)

func brokenRule(scc *SCC) string {
	known := func(strategy string) bool { return strategy == mustRunAs || strategy == runAsAny }
	switch {
	case !isComplete(scc.RunAsUser):
		return "runAsUser"
	case !known(string(scc.SELinuxContext.Type)):
		return "seLinuxContext"
	case !known(cmp.Or(string(scc.FSGroup.Type), runAsAny)):
		return "fsGroup"
	case !known(cmp.Or(string(scc.SupplementalGroups.Type), runAsAny)):
		return "supplementalGroups"
	default:
		return ""
	}
}

func isComplete(user securityv1.RunAsUserStrategyOptions) bool {
	switch user.Type {
	case mustRunAs:
		return user.UID != nil
	case securityv1.RunAsUserStrategyMustRunAsRange:
		return (user.UIDRangeMin == nil) == (user.UIDRangeMax == nil)
	default:
		return user.Type == runAsAny || user.Type == securityv1.RunAsUserStrategyMustRunAsNonRoot
	}
}

// hostScore leaves out the host's PIDs and IPC, as OpenShift does.
func (c *constraint) hostScore() int {
	score := 0
	if c.AllowPrivilegedContainer {
		score += 1_600_000
	}
	if c.AllowHostPorts {
		score += 800_000
	}
	if c.AllowHostNetwork {
		score += 400_000
	}
	return score
}

func (c *constraint) volumeScore() int {
	trivial := []securityv1.FSType{
		securityv1.FSTypeSecret, securityv1.FSTypeConfigMap, securityv1.FSTypeEmptyDir, securityv1.FSTypeDownwardAPI,
		securityv1.FSProjected, securityv1.FSTypeNone,
		securityv1.FSTypeHostPath, // The list's entry is dropped unless allowHostDirVolumePlugin is set.
	}
	other := slices.ContainsFunc(c.Volumes, func(kind securityv1.FSType) bool { return !slices.Contains(trivial, kind) })
	switch {
	case c.AllowHostDirVolumePlugin:
		return 200_000
	case other, c.Volumes == nil:
		return 100_000
	default:
		return 0
	}
}

func (c *constraint) capabilityScore() int {
	has := func(list []corev1.Capability, name string) bool {
		return slices.ContainsFunc(list, func(c corev1.Capability) bool { return strings.EqualFold(string(c), name) })
	}
	allowed := 10 * len(c.AllowedCapabilities)
	if has(c.AllowedCapabilities, "*") || has(c.AllowedCapabilities, "ALL") {
		allowed = 4000
	}
	dropped := 50 * len(c.RequiredDropCapabilities)
	if has(c.RequiredDropCapabilities, "ALL") {
		dropped = 3000
	}
	return min(max(5000+300*len(c.DefaultAddCapabilities)+allowed-dropped, 0), 9999)
}

func strategyScore(strategy string) int {
	strictestFirst := []string{mustRunAs, "MustRunAsRange", "MustRunAsNonRoot", runAsAny}
	return 10_000 * (slices.Index(strictestFirst, strategy) + 1)
}

// uids is the range that it takes a pod's user from, or nil if it assigns none.
func (c *constraint) uids(ranges Ranges) *securityv1.IDRange {
	switch {
	case takesNamespaceRange(c.SCC):
		return new(ranges.UIDs())
	case c.RunAsUser.Type == securityv1.RunAsUserStrategyMustRunAsRange:
		return &securityv1.IDRange{Min: *c.RunAsUser.UIDRangeMin, Max: *c.RunAsUser.UIDRangeMax}
	case c.RunAsUser.Type == mustRunAs:
		return &securityv1.IDRange{Min: *c.RunAsUser.UID, Max: *c.RunAsUser.UID}
	default:
		return nil
	}
}

// fsGroups is nil if it allows any.
func (c *constraint) fsGroups(ranges Ranges) []securityv1.IDRange {
	switch {
	case c.FSGroup.Type != mustRunAs:
		return nil
	case len(c.FSGroup.Ranges) > 0:
		return c.FSGroup.Ranges
	default:
		return ranges.fsGroups()
	}
}

// supplementalGroups is nil if it allows any.
func (c *constraint) supplementalGroups(ranges Ranges) []securityv1.IDRange {
	switch {
	case c.SupplementalGroups.Type != mustRunAs:
		return nil
	case len(c.SupplementalGroups.Ranges) > 0:
		return c.SupplementalGroups.Ranges
	default:
		return ranges.supplementalGroups()
	}
}

// seLinuxLabel is nil if it allows any.
func (c *constraint) seLinuxLabel(ranges Ranges) *corev1.SELinuxOptions {
	if c.SELinuxContext.Type != mustRunAs {
		return nil
	}
	label := ptr.Deref(c.SELinuxContext.SELinuxOptions, corev1.SELinuxOptions{})
	label.Level = cmp.Or(label.Level, ranges.seLinuxLevel())
	return &label
}
