package scc_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/podsecurity"
	. "github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/test/fixtures"
	"github.com/posture-operator/posture/test/scenery"
)

func randomSCC(t *testing.T, r *rand.Rand) *SCC {
	edits := []func() string{
		func() string {
			return scenery.Pick(r, "allowPrivilegedContainer", "allowHostNetwork", "allowHostPID", "allowHostIPC", "allowHostPorts",
				"allowHostDirVolumePlugin", "allowPrivilegeEscalation", "readOnlyRootFilesystem") + ": " + scenery.Pick(r, "true", "null")
		},
		func() string {
			return scenery.Pick(r, "allowedCapabilities", "defaultAddCapabilities") + ": " +
				scenery.Pick(r, "[]", "[NET_BIND_SERVICE]", "[CHOWN, KILL]", "[SETUID]", "[NET_RAW]", "[CHOWN, SYS_ADMIN]")
		},
		func() string {
			return scenery.Pick(r, `allowedCapabilities: ["*"]`, "requiredDropCapabilities: [MKNOD]", "requiredDropCapabilities: []")
		},
		func() string {
			return "runAsUser: " + scenery.Pick(r, "{type: RunAsAny}", "{type: MustRunAsNonRoot}", "{type: MustRunAs, uid: 0}",
				"{type: MustRunAs, uid: 7}", "{uidRangeMin: 0, uidRangeMax: 9}", "{uidRangeMin: 1, uidRangeMax: 9}")
		},
		func() string {
			return "seLinuxContext: " + scenery.Pick(r, "{type: RunAsAny}", "{seLinuxOptions: {type: container_engine_t}}",
				"{seLinuxOptions: {type: container_t}}", "{seLinuxOptions: {user: system_u}}", "{seLinuxOptions: {role: r}}", "{seLinuxOptions: {level: s0}}")
		},
		func() string {
			return "seccompProfiles: " + scenery.Pick(r, "[]", `["*"]`, "[docker/default]", "[localhost/a]", "[runtime/default, unconfined]")
		},
		func() string {
			return "{allowedUnsafeSysctls: " + scenery.Pick(r, `["*"]`, `["kernel.*"]`, "[kernel.msgmax]", "[net.ipv4.tcp_rmem]", "[net.ipv4.tcp_fin_timeout]") +
				", forbiddenSysctls: " + scenery.Pick(r, "[]", "[]", `["*"]`, `["kernel.*"]`, "[kernel.msgmax]") + "}"
		},
		func() string {
			return "volumes: " + scenery.Pick(r, "null", "[]", "[none]", `["*"]`, "[secret, nfs]", "[hostPath]", "[gitRepo]", "[csi, image]")
		},
		func() string { return "userNamespaceLevel: RequirePodLevel" },
	}
	scc := fixtures.SCCWith(t, "random", "")
	for range r.IntN(4) {
		if err := yaml.UnmarshalStrict([]byte(scenery.Pick(r, edits...)()), scc); err != nil {
			t.Fatal(err)
		}
	}
	return scc
}

// mostPermissivePods is a model of SCC admission, written apart from the code under test: each pod takes all that the
// SCC allows at once. There is one for each seccomp profile, since a pod has only one.
func mostPermissivePods(scc *SCC, firstUID int64) []*corev1.Pod {
	context := &corev1.SecurityContext{
		Privileged:               &scc.AllowPrivilegedContainer,
		AllowPrivilegeEscalation: scc.AllowPrivilegeEscalation,
		SELinuxOptions:           scc.SELinuxContext.SELinuxOptions,
		RunAsUser:                new(lowestUID(scc, firstUID)),
		Capabilities: &corev1.Capabilities{
			Add: slices.Concat(scc.AllowedCapabilities, scc.DefaultAddCapabilities), Drop: scc.RequiredDropCapabilities,
		},
	}
	if i := slices.Index(context.Capabilities.Add, "*"); i >= 0 {
		context.Capabilities.Add[i] = "SYS_MODULE"
	}
	if *context.RunAsUser > 0 {
		context.RunAsNonRoot = new(true)
	}
	if scc.SELinuxContext.Type == securityv1.SELinuxStrategyRunAsAny {
		context.SELinuxOptions = &corev1.SELinuxOptions{Type: "unconfined_t"}
	}
	pod := &corev1.Pod{Spec: corev1.PodSpec{
		HostNetwork: scc.AllowHostNetwork, HostPID: scc.AllowHostPID, HostIPC: scc.AllowHostIPC,
		Containers:      []corev1.Container{{Name: "c", SecurityContext: context}},
		SecurityContext: &corev1.PodSecurityContext{Sysctls: admittedSysctls(scc)},
		Volumes:         admittedVolumes(scc),
	}}
	if scc.AllowHostPorts {
		pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 8080}}
	}
	if scc.UserNamespaceLevel == securityv1.NamespaceLevelRequirePod {
		pod.Spec.HostUsers = new(false)
	}
	if len(scc.SeccompProfiles) == 0 {
		return []*corev1.Pod{pod}
	}
	var pods []*corev1.Pod
	for profile, kind := range map[string]corev1.SeccompProfileType{
		"runtime/default": "RuntimeDefault", "docker/default": "RuntimeDefault", "localhost/a": "Localhost", "unconfined": "Unconfined",
	} {
		if slices.Contains(scc.SeccompProfiles, profile) || slices.Contains(scc.SeccompProfiles, "*") {
			variant := pod.DeepCopy()
			variant.Annotations = map[string]string{"seccomp.security.alpha.kubernetes.io/pod": profile}
			variant.Spec.SecurityContext.SeccompProfile = &corev1.SeccompProfile{Type: kind}
			pods = append(pods, variant)
		}
	}
	return pods
}

func lowestUID(scc *SCC, firstUID int64) int64 {
	switch user := scc.RunAsUser; {
	case user.Type == securityv1.RunAsUserStrategyRunAsAny:
		return 0
	case user.Type == securityv1.RunAsUserStrategyMustRunAsNonRoot:
		return 1
	case user.Type == securityv1.RunAsUserStrategyMustRunAs:
		return *user.UID
	case user.UIDRangeMin != nil:
		return *user.UIDRangeMin
	default:
		return firstUID
	}
}

func admittedSysctls(scc *SCC) (sysctls []corev1.Sysctl) {
	for _, name := range []string{"kernel.msgmax", "kernel.sem", "net.core.somaxconn", "net.ipv4.tcp_rmem", "net.ipv4.tcp_fin_timeout"} {
		matches := func(pattern string) bool {
			return pattern == name || strings.HasSuffix(pattern, "*") && strings.HasPrefix(name, pattern[:len(pattern)-1])
		}
		if slices.ContainsFunc(scc.AllowedUnsafeSysctls, matches) && !slices.ContainsFunc(scc.ForbiddenSysctls, matches) {
			sysctls = append(sysctls, corev1.Sysctl{Name: name})
		}
	}
	return sysctls
}

func admittedVolumes(scc *SCC) (volumes []corev1.Volume) {
	for kind, source := range map[securityv1.FSType]corev1.VolumeSource{
		"hostPath": {HostPath: &corev1.HostPathVolumeSource{}}, "nfs": {NFS: &corev1.NFSVolumeSource{}},
		"gitRepo": {GitRepo: &corev1.GitRepoVolumeSource{}}, "secret": {Secret: &corev1.SecretVolumeSource{}},
		"csi": {CSI: &corev1.CSIVolumeSource{}}, "image": {Image: &corev1.ImageVolumeSource{}},
		"ephemeral": {Ephemeral: &corev1.EphemeralVolumeSource{}}, "projected": {Projected: &corev1.ProjectedVolumeSource{}},
	} {
		byDefault := kind == "hostPath" && scc.AllowHostDirVolumePlugin || kind != "hostPath" && scc.Volumes == nil
		if byDefault || slices.Contains(scc.Volumes, kind) || slices.Contains(scc.Volumes, "*") {
			volumes = append(volumes, corev1.Volume{Name: string(kind), VolumeSource: source})
		}
	}
	return volumes
}

func TestAnSCCsPodsPassItsLevelAndOneFailsTheNext(t *testing.T) {
	evaluate, r, seen := fixtures.Upstream(t), rand.New(rand.NewPCG(1, 2)), map[podsecurity.Level]int{}
	for i := range 2000 {
		scc, firstUID, version := randomSCC(t, r), scenery.Pick[int64](r, 0, 1000, 1000, 1000), fmt.Sprint("v1.", r.IntN(40))
		level := NeedOf(fixtures.JudgeAt(t, version), scc, firstUID == 0).Level
		seen[level]++
		tight := level == podsecurity.Restricted
		for _, pod := range mostPermissivePods(scc, firstUID) {
			if result := evaluate(level, version, pod); !result.Allowed {
				t.Fatalf("case %d: a pod fails %s at %s: %s\n%+v", i, level, version, result.ForbiddenDetail(), scc)
			}
			tight = tight || !evaluate(podsecurity.Levels()[podsecurity.Looseness(level)-1], version, pod).Allowed
		}
		if !tight {
			t.Fatalf("case %d: %s at %s is looser than any pod needs\n%+v", i, level, version, scc)
		}
	}
	for _, level := range podsecurity.Levels() {
		if seen[level] < 200 {
			t.Errorf("only %d cases came out at %s", seen[level], level)
		}
	}
}
