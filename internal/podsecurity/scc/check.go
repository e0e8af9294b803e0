package scc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// A checker holds a pod that an SCC has filled in against that SCC.
type checker struct {
	*constraint

	ranges Ranges
	faults []Fault
}

func (c *constraint) check(pod *corev1.PodTemplateSpec, ranges Ranges) []Fault {
	k := &checker{constraint: c, ranges: ranges}
	k.checkHost(&pod.Spec)
	k.checkGroups(podContext(pod))
	k.checkSysctls(podContext(pod).Sysctls)
	k.checkVolumes(pod.Spec.Volumes)
	k.checkProfile(podProfile(pod))
	k.checkLabel(setting[corev1.SELinuxOptions]{podContext(pod).SELinuxOptions, podField("seLinuxOptions")})
	for _, container := range containersOf(pod) {
		k.checkUser(container)
		k.checkLabel(container.seLinuxOptions())
		k.checkPrivileges(container)
		k.checkPorts(container)
		profile, own := container.ownProfile()
		if own {
			k.checkProfile(profile)
		}
	}
	return k.faults
}

// refuse notes a field once, however many containers inherit it.
func (k *checker) refuse(field fieldpath.Path, value any, rule string) {
	fault := Fault{NotAllowed, field, cmp.Or(fmt.Sprint(value), unset), rule}
	if !slices.Contains(k.faults, fault) {
		k.faults = append(k.faults, fault)
	}
}

func (k *checker) checkHost(spec *corev1.PodSpec) {
	if spec.HostNetwork && !k.AllowHostNetwork {
		k.refuse(specField().Child("hostNetwork"), true, "allowHostNetwork")
	}
	if spec.HostPID && !k.AllowHostPID {
		k.refuse(specField().Child("hostPID"), true, "allowHostPID")
	}
	if spec.HostIPC && !k.AllowHostIPC {
		k.refuse(specField().Child("hostIPC"), true, "allowHostIPC")
	}
	if k.UserNamespaceLevel == securityv1.NamespaceLevelRequirePod && !isFalse(spec.HostUsers) {
		k.refuse(specField().Child("hostUsers"), "not false", "userNamespaceLevel")
	}
}

func (k *checker) checkGroups(context *corev1.PodSecurityContext) {
	allowed := k.fsGroups(k.ranges)
	if allowed != nil && !inRanges(*context.FSGroup, allowed...) {
		k.refuse(podField("fsGroup"), *context.FSGroup, "fsGroup")
	}
	allowed = k.supplementalGroups(k.ranges)
	for i, group := range context.SupplementalGroups {
		if allowed != nil && !inRanges(group, allowed...) {
			k.refuse(podField("supplementalGroups").Index(i), group, "supplementalGroups")
		}
	}
}

// isSafeSysctl knows those that every SCC allows unless it forbids them, on the kernels that OpenShift ships.
func isSafeSysctl(name string) bool {
	return slices.Contains([]string{
		"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.ip_local_reserved_ports",
		"net.ipv4.ip_unprivileged_port_start", "net.ipv4.ping_group_range", "net.ipv4.tcp_fin_timeout",
		"net.ipv4.tcp_keepalive_intvl", "net.ipv4.tcp_keepalive_probes", "net.ipv4.tcp_keepalive_time",
		"net.ipv4.tcp_rmem", "net.ipv4.tcp_syncookies", "net.ipv4.tcp_wmem",
	}, name)
}

func matchesSysctl(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, wildcard := strings.CutSuffix(pattern, "*")
		return pattern == name || wildcard && strings.HasPrefix(name, prefix)
	})
}

func (k *checker) checkSysctls(sysctls []corev1.Sysctl) {
	for i, sysctl := range sysctls {
		switch {
		case matchesSysctl(k.ForbiddenSysctls, sysctl.Name):
			k.refuse(podField("sysctls").Index(i), sysctl.Name, "forbiddenSysctls")
		case !isSafeSysctl(sysctl.Name) && !matchesSysctl(k.AllowedUnsafeSysctls, sysctl.Name):
			k.refuse(podField("sysctls").Index(i), sysctl.Name, "allowedUnsafeSysctls")
		}
	}
}

func (k *checker) checkVolumes(volumes []corev1.Volume) {
	for i, volume := range volumes {
		field := specField().Child("volumes").Index(i)
		switch {
		case !k.allowsVolume(volume):
			k.refuse(field, volumeType(volume), "volumes")
		case volume.FlexVolume != nil && !k.allowsFlexDriver(volume.FlexVolume.Driver):
			k.refuse(field.Child("flexVolume", "driver"), volume.FlexVolume.Driver, "allowedFlexVolumes")
		}
	}
}

func (k *checker) checkProfile(profile statedProfile) {
	if !k.allowsProfile(profile.name) {
		k.refuse(profile.field, profile.name, "seccompProfiles")
	}
}

// checkLabel wants all four parts. A pod that states only a type has no level, and is refused for that.
func (k *checker) checkLabel(label setting[corev1.SELinuxOptions]) {
	const rule = "seLinuxContext"
	want := k.seLinuxLabel(k.ranges)
	if want == nil {
		return
	}
	if !sameLevel(label.value.Level, want.Level) {
		k.refuse(label.field.Child("level"), label.value.Level, rule)
	}
	if label.value.Role != want.Role {
		k.refuse(label.field.Child("role"), label.value.Role, rule)
	}
	if label.value.Type != want.Type {
		k.refuse(label.field.Child("type"), label.value.Type, rule)
	}
	if label.value.User != want.User {
		k.refuse(label.field.Child("user"), label.value.User, rule)
	}
}

func (k *checker) checkUser(container podContainer) {
	const rule = "runAsUser"
	uid, nonRoot := container.runAsUser(), container.runAsNonRoot()
	allowed := k.uids(k.ranges)
	switch {
	case allowed != nil && !inRanges(*uid.value, *allowed):
		k.refuse(uid.field, *uid.value, rule)
	case k.RunAsUser.Type != securityv1.RunAsUserStrategyMustRunAsNonRoot:
	case isFalse(nonRoot.value):
		k.refuse(nonRoot.field, false, rule)
	case uid.value != nil && *uid.value == 0:
		k.refuse(uid.field, 0, rule)
	}
}

func (k *checker) checkPrivileges(container podContainer) {
	context := container.context()
	if isTrue(context.Privileged) && !k.AllowPrivilegedContainer {
		k.refuse(container.field("privileged"), true, "allowPrivilegedContainer")
	}
	if isTrue(context.AllowPrivilegeEscalation) && isFalse(k.AllowPrivilegeEscalation) {
		k.refuse(container.field("allowPrivilegeEscalation"), true, "allowPrivilegeEscalation")
	}
	if isFalse(context.ReadOnlyRootFilesystem) && k.ReadOnlyRootFilesystem {
		k.refuse(container.field("readOnlyRootFilesystem"), false, "readOnlyRootFilesystem")
	}
	allowed := slices.Concat(k.AllowedCapabilities, k.DefaultAddCapabilities)
	allowsAll := slices.Contains(k.AllowedCapabilities, securityv1.AllowAllCapabilities)
	for _, capability := range container.addedCapabilities() {
		if !allowsAll && !slices.Contains(allowed, capability) {
			k.refuse(container.field("capabilities").Child("add"), capability, "allowedCapabilities")
		}
	}
}

// checkPorts counts every port of a pod on the host's network, since the API server makes each a host port first.
func (k *checker) checkPorts(container podContainer) {
	for i, port := range container.Ports {
		field := container.path.Child("ports").Index(i).Child("hostPort")
		switch {
		case k.AllowHostPorts:
		case port.HostPort > 0:
			k.refuse(field, port.HostPort, "allowHostPorts")
		case container.pod.Spec.HostNetwork:
			k.refuse(field, "implied by hostNetwork", "allowHostPorts")
		}
	}
}

// invalidFields returns what the API server refuses among the fields that admission writes.
func invalidFields(pod *corev1.PodTemplateSpec) []Fault {
	var faults []Fault
	profile, annotated := pod.Annotations[corev1.SeccompPodAnnotationKey]
	if annotated && !isValidProfile(profile) {
		field := annotationField(corev1.SeccompPodAnnotationKey)
		faults = append(faults, Fault{InvalidPod, field, cmp.Or(profile, unset), "seccompProfiles"})
	}
	for _, container := range containersOf(pod) {
		if isFalse(container.context().AllowPrivilegeEscalation) && mustEscalate(container) {
			const name = "allowPrivilegeEscalation"
			faults = append(faults, Fault{InvalidPod, container.field(name), "false", name})
		}
	}
	return faults
}
