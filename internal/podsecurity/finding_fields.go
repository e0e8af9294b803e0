package podsecurity

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// A checkedField is a field of one pod that some check reads.
type checkedField struct {
	path      fieldpath.Path
	container string
	// copyTo gives its value to a passing pod, or to that pod's one container.
	copyTo func(*corev1.PodTemplateSpec, *corev1.Container)
}

// checkedFields lists them all. A test on random pods fails when a new check reads a field that is left out here.
func checkedFields(pod *corev1.PodTemplateSpec, spec fieldpath.Path) []checkedField {
	fields := podFields(pod, spec)
	inherited := cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	for i, c := range pod.Spec.InitContainers {
		fields = append(fields, containerFields(c, inherited, spec.Child("initContainers").Index(i))...)
	}
	for i, c := range pod.Spec.Containers {
		fields = append(fields, containerFields(c, inherited, spec.Child("containers").Index(i))...)
	}
	for i, c := range pod.Spec.EphemeralContainers {
		fields = append(
			fields,
			containerFields(corev1.Container(c.EphemeralContainerCommon), inherited,
				spec.Child("ephemeralContainers").Index(i))...)
	}
	return fields
}

func podFields(pod *corev1.PodTemplateSpec, spec fieldpath.Path) []checkedField {
	var fields []checkedField
	add := func(path fieldpath.Path, copyTo func(*corev1.PodTemplateSpec)) {
		fields = append(fields, checkedField{path, "", func(to *corev1.PodTemplateSpec, _ *corev1.Container) { copyTo(to) }})
	}
	for _, key := range slices.Sorted(maps.Keys(pod.Annotations)) {
		add(spec.Parent().Child("metadata", "annotations", key), func(to *corev1.PodTemplateSpec) {
			to.Annotations = map[string]string{key: pod.Annotations[key]}
			// An annotation about one container counts only if the pod has a container of that name.
			_, to.Spec.Containers[0].Name, _ = strings.Cut(key, "/")
		})
	}
	add(spec.Child("hostNetwork"), func(to *corev1.PodTemplateSpec) { to.Spec.HostNetwork = pod.Spec.HostNetwork })
	add(spec.Child("hostPID"), func(to *corev1.PodTemplateSpec) { to.Spec.HostPID = pod.Spec.HostPID })
	add(spec.Child("hostIPC"), func(to *corev1.PodTemplateSpec) { to.Spec.HostIPC = pod.Spec.HostIPC })
	for i := range pod.Spec.Volumes {
		add(spec.Child("volumes").Index(i), func(to *corev1.PodTemplateSpec) { to.Spec.Volumes = pod.Spec.Volumes[i : i+1] })
	}
	from, context := cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{}), spec.Child("securityContext")
	addContext := func(path fieldpath.Path, only corev1.PodSecurityContext) {
		add(path, func(to *corev1.PodTemplateSpec) { to.Spec.SecurityContext = &only })
	}
	addContext(context.Child("runAsNonRoot"), corev1.PodSecurityContext{RunAsNonRoot: from.RunAsNonRoot})
	addContext(context.Child("runAsUser"), corev1.PodSecurityContext{RunAsUser: from.RunAsUser})
	addContext(context.Child("seccompProfile"), corev1.PodSecurityContext{SeccompProfile: from.SeccompProfile})
	addContext(context.Child("appArmorProfile"), corev1.PodSecurityContext{AppArmorProfile: from.AppArmorProfile})
	addContext(context.Child("seLinuxOptions"), corev1.PodSecurityContext{SELinuxOptions: from.SELinuxOptions})
	addContext(context.Child("windowsOptions", "hostProcess"),
		corev1.PodSecurityContext{WindowsOptions: from.WindowsOptions})
	for i := range from.Sysctls {
		addContext(context.Child("sysctls").Index(i), corev1.PodSecurityContext{Sysctls: from.Sysctls[i : i+1]})
	}
	return fields
}

func containerFields(c corev1.Container, pod *corev1.PodSecurityContext, at fieldpath.Path) []checkedField {
	var fields []checkedField
	add := func(path fieldpath.Path, copyTo func(*corev1.Container)) {
		fields = append(fields,
			checkedField{path, c.Name, func(_ *corev1.PodTemplateSpec, to *corev1.Container) { copyTo(to) }})
	}
	for i := range c.Ports {
		add(at.Child("ports").Index(i).Child("hostPort"), func(to *corev1.Container) { to.Ports = c.Ports[i : i+1] })
	}
	add(at.Child("livenessProbe"), func(to *corev1.Container) { to.LivenessProbe = c.LivenessProbe })
	add(at.Child("readinessProbe"), func(to *corev1.Container) { to.ReadinessProbe = c.ReadinessProbe })
	add(at.Child("startupProbe"), func(to *corev1.Container) { to.StartupProbe = c.StartupProbe })
	add(at.Child("lifecycle"), func(to *corev1.Container) { to.Lifecycle = c.Lifecycle })

	from, context := cmp.Or(c.SecurityContext, &corev1.SecurityContext{}), at.Child("securityContext")
	capabilities := cmp.Or(from.Capabilities, &corev1.Capabilities{})
	add(context.Child("privileged"), func(to *corev1.Container) { to.SecurityContext.Privileged = from.Privileged })
	add(context.Child("allowPrivilegeEscalation"), func(to *corev1.Container) {
		to.SecurityContext.AllowPrivilegeEscalation = from.AllowPrivilegeEscalation
	})
	add(context.Child("capabilities", "drop"),
		func(to *corev1.Container) { to.SecurityContext.Capabilities.Drop = capabilities.Drop })
	add(context.Child("capabilities", "add"),
		func(to *corev1.Container) { to.SecurityContext.Capabilities.Add = capabilities.Add })
	add(context.Child("procMount"), func(to *corev1.Container) { to.SecurityContext.ProcMount = from.ProcMount })
	add(context.Child("runAsUser"), func(to *corev1.Container) { to.SecurityContext.RunAsUser = from.RunAsUser })
	add(context.Child("appArmorProfile"),
		func(to *corev1.Container) { to.SecurityContext.AppArmorProfile = from.AppArmorProfile })
	add(context.Child("seLinuxOptions"),
		func(to *corev1.Container) { to.SecurityContext.SELinuxOptions = from.SELinuxOptions })
	add(context.Child("windowsOptions", "hostProcess"),
		func(to *corev1.Container) { to.SecurityContext.WindowsOptions = from.WindowsOptions })
	// A container that leaves these two to its pod is not at fault for the pod's value.
	if from.RunAsNonRoot != nil || pod.RunAsNonRoot == nil {
		add(context.Child("runAsNonRoot"), func(to *corev1.Container) { to.SecurityContext.RunAsNonRoot = from.RunAsNonRoot })
	}
	if from.SeccompProfile != nil || pod.SeccompProfile == nil {
		add(context.Child("seccompProfile"),
			func(to *corev1.Container) { to.SecurityContext.SeccompProfile = from.SeccompProfile })
	}
	return fields
}
