package guard_test

import (
	"fmt"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/posture-operator/posture/test/pods"
)

// A dice makes pods that the API server finds valid, each a few changes away from one that passes restricted.
type dice struct{ *rand.Rand }

func pick[T any](d dice, values ...T) T { return values[d.IntN(len(values))] }

var (
	images   = []string{"example.com/agent:1", "example.com/agent:2", "exampleXcom/agent:1", "other.io/a_s/b@sha256:0"}
	patterns = []string{"*", "example.com/agent:*", "example.com/agent:1", "*/a_s/*@*", "example.com/agent", "*:2"}
	accounts = []string{"default", "agent"}
	sysctls  = []string{
		"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.tcp_syncookies", "net.ipv4.ping_group_range",
		"net.ipv4.ip_unprivileged_port_start", "net.ipv4.ip_local_reserved_ports", "net.ipv4.tcp_keepalive_time",
		"net.ipv4.tcp_fin_timeout", "net.ipv4.tcp_keepalive_intvl", "net.ipv4.tcp_keepalive_probes", "net.ipv4.tcp_rmem",
		"net.ipv4.tcp_wmem", "net.ipv4.tcp_slow_start_after_idle", "net.ipv4.tcp_notsent_lowat", "kernel.msgmax",
	}
	capabilities = []corev1.Capability{
		"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "SETFCAP",
		"SETGID", "SETPCAP", "SETUID", "SYS_CHROOT", "NET_RAW", "SYS_ADMIN", "ALL", "chown",
	}
	volumes = []corev1.VolumeSource{
		{HostPath: &corev1.HostPathVolumeSource{Path: "/"}},
		{NFS: &corev1.NFSVolumeSource{Server: "nfs", Path: "/"}},
		{EmptyDir: &corev1.EmptyDirVolumeSource{}},
		{Secret: &corev1.SecretVolumeSource{SecretName: "s"}},
		{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "c"}}},
		{CSI: &corev1.CSIVolumeSource{Driver: "csi"}},
		{DownwardAPI: &corev1.DownwardAPIVolumeSource{}},
		{Projected: &corev1.ProjectedVolumeSource{}},
		{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "p"}},
		{Image: &corev1.ImageVolumeSource{Reference: "data"}},
	}
)

func (d dice) container(name string) corev1.Container {
	container := pods.Restricted("", "").Spec.Containers[0]
	container.Name, container.Image = name, pick(d, images...)
	return container
}

func (d dice) pod(namespace string) *corev1.Pod {
	pod := pods.Restricted(namespace, "random")
	pod.Annotations = map[string]string{}
	pod.Spec = corev1.PodSpec{ServiceAccountName: pick(d, accounts...), SecurityContext: &corev1.PodSecurityContext{}}
	for i := range 1 + d.IntN(2) {
		pod.Spec.Containers = append(pod.Spec.Containers, d.container(fmt.Sprint("app", i)))
	}
	if d.IntN(3) == 0 {
		pod.Spec.InitContainers = []corev1.Container{d.container("init")}
	}
	if d.IntN(8) == 0 {
		d.makeWindows(pod)
		return pod
	}
	if d.IntN(4) == 0 {
		pod.Spec.HostUsers = new(false)
	}
	for range d.IntN(3) {
		d.changePod(pod)
	}
	for _, list := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range list {
			for range d.IntN(3) {
				d.changeContainer(pod, &list[i])
			}
		}
	}
	return pod
}

func (d dice) makeWindows(pod *corev1.Pod) {
	pod.Spec.OS = &corev1.PodOS{Name: corev1.Windows}
	var options *corev1.WindowsSecurityContextOptions
	if d.IntN(2) == 0 {
		pod.Spec.HostNetwork, options = true, &corev1.WindowsSecurityContextOptions{HostProcess: new(true)}
	}
	if d.IntN(2) == 0 {
		pod.Spec.SecurityContext.WindowsOptions, options = options, nil
	}
	for _, list := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range list {
			list[i].SecurityContext = &corev1.SecurityContext{RunAsNonRoot: pick(d, new(true), nil), WindowsOptions: options}
		}
	}
}

func (d dice) changePod(pod *corev1.Pod) {
	spec, context := &pod.Spec, pod.Spec.SecurityContext
	addVolume := func() {
		volume := corev1.Volume{Name: fmt.Sprint("v", len(spec.Volumes)), VolumeSource: pick(d, volumes...)}
		spec.Volumes = append(spec.Volumes, volume)
	}
	setSysctl := func() { context.Sysctls = []corev1.Sysctl{{Name: pick(d, sysctls...), Value: "1"}} }
	pick(d, addVolume, addVolume, addVolume, setSysctl, setSysctl, setSysctl,
		func() { *pick(d, &spec.HostNetwork, &spec.HostPID, &spec.HostIPC) = spec.HostUsers == nil },
		func() { context.RunAsNonRoot = new(d.IntN(2) == 0) },
		func() { context.RunAsUser = new(d.Int64N(2)) },
		func() { context.SeccompProfile = d.seccomp() },
		func() { context.AppArmorProfile = d.appArmor() },
		func() { context.SELinuxOptions = d.seLinux() },
		func() { pod.Annotations["seccomp.security.alpha.kubernetes.io/pod"] = d.profileName() },
	)()
}

func (d dice) changeContainer(pod *corev1.Pod, c *corev1.Container) {
	if c.SecurityContext == nil {
		return
	}
	context := c.SecurityContext
	addCapability := func() {
		context.Capabilities = &corev1.Capabilities{
			Drop: pick(d, []corev1.Capability{"ALL"}, []corev1.Capability{"KILL", "ALL"}, []corev1.Capability{"all"}),
			Add:  []corev1.Capability{pick(d, "NET_BIND_SERVICE", pick(d, capabilities...), pick(d, capabilities...))},
		}
	}
	pick(d, addCapability, addCapability, addCapability,
		func() { c.SecurityContext = nil },
		func() { context.Capabilities = nil },
		func() { context.Privileged, context.AllowPrivilegeEscalation = new(d.IntN(3) > 0), nil },
		func() { context.AllowPrivilegeEscalation = pick(d, new(true), nil) },
		func() { context.RunAsNonRoot = pick(d, new(false), nil, nil) },
		func() { context.RunAsUser = new(d.Int64N(2)) },
		func() { context.SeccompProfile = pick(d, d.seccomp(), nil) },
		func() { context.AppArmorProfile = d.appArmor() },
		func() { context.SELinuxOptions = d.seLinux() },
		func() { c.Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: pick[int32](d, 0, 80)}} },
		func() { d.addHandler(c) },
		func() { d.addHandler(c) },
		func() {
			context.ProcMount, pod.Spec.HostUsers = new(pick(d, corev1.UnmaskedProcMount, corev1.DefaultProcMount)), new(false)
		},
		func() { pod.Annotations["container.apparmor.security.beta.kubernetes.io/"+c.Name] = d.profileName() },
		func() {
			context.SeccompProfile = nil
			pod.Annotations["container.seccomp.security.alpha.kubernetes.io/"+c.Name] = d.profileName()
		},
	)()
}

func (d dice) addHandler(c *corev1.Container) {
	host, port := pick(d, "", "localhost", "localhost"), intstr.FromInt32(80)
	handler := pick(d,
		corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Host: host, Port: port}},
		corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Host: host, Port: port}})
	probe := &corev1.Probe{ProbeHandler: handler}
	hook := &corev1.LifecycleHandler{HTTPGet: handler.HTTPGet, TCPSocket: handler.TCPSocket}
	if c.Name == "init" {
		c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
	pick(d,
		func() { c.LivenessProbe = probe },
		func() { c.ReadinessProbe = probe },
		func() { c.StartupProbe = probe },
		func() { c.Lifecycle = &corev1.Lifecycle{PostStart: hook} },
		func() { c.Lifecycle = &corev1.Lifecycle{PreStop: hook} },
	)()
}

func (d dice) profileName() string { return pick(d, "runtime/default", "unconfined", "localhost/p") }

func (d dice) seccomp() *corev1.SeccompProfile {
	return pick(d, &corev1.SeccompProfile{Type: "RuntimeDefault"}, &corev1.SeccompProfile{Type: "Unconfined"},
		&corev1.SeccompProfile{Type: "Localhost", LocalhostProfile: new("p")})
}

func (d dice) appArmor() *corev1.AppArmorProfile {
	return pick(d, &corev1.AppArmorProfile{Type: "RuntimeDefault"}, &corev1.AppArmorProfile{Type: "Unconfined"},
		&corev1.AppArmorProfile{Type: "Localhost", LocalhostProfile: new("p")})
}

func (d dice) seLinux() *corev1.SELinuxOptions {
	kind := pick(d, "container_t", "container_init_t", "container_kvm_t", "container_engine_t", "spc_t")
	return pick(d, &corev1.SELinuxOptions{Type: kind}, &corev1.SELinuxOptions{Type: kind},
		&corev1.SELinuxOptions{User: "u"}, &corev1.SELinuxOptions{Role: "r"}, &corev1.SELinuxOptions{Level: "s0"})
}
