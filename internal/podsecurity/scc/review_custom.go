package scc

import (
	"slices"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// customChange is nil unless the account needs an SCC that allows privileged containers, and runs none.
func (r *reviewer) customChange(changes changes, a *account) *Change {
	allowsPrivileged := func(c *constraint) bool { return c.AllowPrivilegedContainer }
	name := r.Namespace.Name + "." + a.name
	_, taken := r.access.byName[name]
	if taken || r.Evidence.Incomplete || !slices.ContainsFunc(a.needed, allowsPrivileged) {
		return nil
	}
	for _, c := range a.needed {
		_, createsPods := r.mayHaveCreated(a, c)
		if createsPods {
			return nil
		}
	}
	custom, kept := strictSCC(name), union(r.everyone, a.needed...)
	for _, j := range a.jobs {
		c := j.first(kept)
		if c != nil && allowsPrivileged(c) && j.under(c).Admitted() {
			r.widen(custom, j.under(c).Pod)
		}
	}
	added := newConstraint(custom)
	set := union(slices.DeleteFunc(slices.Clone(a.needed), allowsPrivileged), added)
	if !r.serves(a, set, onlyKnown) || r.harmsByExisting(added) {
		return nil
	}
	change := changes.to(a, set)
	change.SCC = custom
	return &change
}

// harmsByExisting reports whether a new SCC could take a job from an account of the namespace that may use every SCC,
// as one bound to cluster-admin may.
func (r *reviewer) harmsByExisting(added *constraint) bool {
	reaches := func(grant Grant) bool {
		return grant.Binding != nil && r.access.roleOf(grant.Binding, r.Local.Roles).Allows(added.Name)
	}
	harmed := func(j *job) bool { return j.now.Admitted() && j.endsAt(added) && !j.runsUnder(added, onlyKnown) }
	return slices.ContainsFunc(r.accounts, func(a *account) bool {
		return slices.ContainsFunc(a.grants, reaches) && slices.ContainsFunc(a.jobs, harmed)
	})
}

// strictSCC allows as little as restricted-v2, and no capability.
func strictSCC(name string) *SCC {
	return &SCC{
		TypeMeta:   metav1.TypeMeta{APIVersion: securityv1.GroupVersion.String(), Kind: "SecurityContextConstraints"},
		ObjectMeta: metav1.ObjectMeta{Name: name},

		AllowPrivilegeEscalation: new(false),
		RequiredDropCapabilities: []corev1.Capability{podsecurity.DropAll},
		RunAsUser:                securityv1.RunAsUserStrategyOptions{Type: "MustRunAsNonRoot"},
		SELinuxContext:           securityv1.SELinuxContextStrategyOptions{Type: mustRunAs},
		FSGroup:                  securityv1.FSGroupStrategyOptions{Type: runAsAny},
		SupplementalGroups:       securityv1.SupplementalGroupsStrategyOptions{Type: runAsAny},
		SeccompProfiles:          []string{runtimeDefault},
		Volumes: []securityv1.FSType{
			securityv1.FSTypeConfigMap, securityv1.FSTypeCSI, securityv1.FSTypeDownwardAPI, securityv1.FSTypeEmptyDir,
			securityv1.FSTypeEphemeral, securityv1.FSTypePersistentVolumeClaim, securityv1.FSProjected,
			securityv1.FSTypeSecret,
		},
		// The schema requires these, and kubectl apply drops a null.
		Priority:               new(int32(0)),
		AllowedCapabilities:    []corev1.Capability{},
		DefaultAddCapabilities: []corev1.Capability{},
		Users:                  []string{},
		Groups:                 []string{},
	}
}

// widen makes an SCC allow each thing for which it refuses a pod, but for a privileged container.
func (r *reviewer) widen(scc *SCC, pod *corev1.PodTemplateSpec) {
	for _, container := range containersOf(pod) {
		uid := container.runAsUser().value
		if uid == nil && !isTrue(container.runAsNonRoot().value) || uid != nil && *uid == 0 {
			// It may run as root, and then counts on the capabilities that the runtime gives root.
			scc.RunAsUser.Type = runAsAny
			dropped := container.context().Capabilities
			if dropped == nil || !slices.Contains(dropped.Drop, podsecurity.DropAll) {
				scc.RequiredDropCapabilities = []corev1.Capability{}
			}
		}
		if mustEscalate(container) {
			scc.AllowPrivilegeEscalation = new(true)
		}
	}
	c := newConstraint(scc)
	for _, fault := range c.check(c.fillIn(pod, r.Namespace.Ranges), r.Namespace.Ranges) {
		allow(scc, fault)
	}
}

func allow(scc *SCC, fault Fault) {
	switch fault.Rule {
	case "allowHostNetwork":
		scc.AllowHostNetwork = true
	case "allowHostPorts":
		scc.AllowHostPorts = true
	case "allowHostPID":
		scc.AllowHostPID = true
	case "allowHostIPC":
		scc.AllowHostIPC = true
	case "allowPrivilegeEscalation":
		scc.AllowPrivilegeEscalation = new(true)
	case "runAsUser":
		scc.RunAsUser.Type = runAsAny
	case "seLinuxContext":
		scc.SELinuxContext.Type = runAsAny
	case "allowedCapabilities":
		scc.AllowedCapabilities = appendOnce(scc.AllowedCapabilities, corev1.Capability(fault.Value))
	case "allowedUnsafeSysctls":
		scc.AllowedUnsafeSysctls = appendOnce(scc.AllowedUnsafeSysctls, fault.Value)
	case "seccompProfiles":
		scc.SeccompProfiles = appendOnce(scc.SeccompProfiles, fault.Value)
	case "volumes":
		scc.Volumes = appendOnce(scc.Volumes, securityv1.FSType(fault.Value))
		scc.AllowHostDirVolumePlugin = slices.Contains(scc.Volumes, securityv1.FSTypeHostPath)
	}
}

func appendOnce[T comparable](list []T, value T) []T {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}
