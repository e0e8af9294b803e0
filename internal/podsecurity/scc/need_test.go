package scc_test

import (
	"testing"

	"github.com/posture-operator/posture/internal/podsecurity"
	. "github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/test/fixtures"
)

func TestNeed(t *testing.T) {
	const engine = "seLinuxContext: {seLinuxOptions: {type: container_engine_t}}"
	const rootInUserNamespace = "{userNamespaceLevel: RequirePodLevel, runAsUser: {type: RunAsAny}}"
	for _, c := range []struct {
		name, fields, version string
		want                  podsecurity.Level
		cause                 string
	}{
		{"nothing loose is restricted", "", "v1.24", podsecurity.Restricted, ""},
		{"a privileged container", "allowPrivilegedContainer: true", "latest", podsecurity.Privileged, "allowPrivilegedContainer: true"},
		{"the host's network", "allowHostNetwork: true", "latest", podsecurity.Privileged, "allowHostNetwork: true"},
		{"the host's ports", "allowHostPorts: true", "latest", podsecurity.Privileged, "allowHostPorts: true"},
		{"the host's directories", "allowHostDirVolumePlugin: true", "latest", podsecurity.Privileged, "allowHostDirVolumePlugin: true"},
		{"escalation is allowed when unset", "allowPrivilegeEscalation: null", "latest", podsecurity.Baseline, "allowPrivilegeEscalation: true"},
		{"an injected capability counts", "defaultAddCapabilities: [NET_ADMIN]", "latest", podsecurity.Privileged, "defaultAddCapabilities: NET_ADMIN"},
		{"a capability of baseline", "allowedCapabilities: [CHOWN]", "latest", podsecurity.Baseline, "allowedCapabilities: CHOWN"},
		{"which restricted allowed before v1.22", "allowedCapabilities: [CHOWN]", "v1.21", podsecurity.Restricted, ""},
		{"any capability", `allowedCapabilities: ["*"]`, "latest", podsecurity.Privileged, "allowedCapabilities: *"},
		{"dropping less than ALL", "requiredDropCapabilities: [KILL]", "latest", podsecurity.Baseline, "requiredDropCapabilities: lacks ALL"},
		{"any user", "runAsUser: {type: RunAsAny}", "latest", podsecurity.Baseline, "runAsUser.type: RunAsAny"},
		{"the user 0", "runAsUser: {type: MustRunAs, uid: 0}", "latest", podsecurity.Baseline, "runAsUser.uid: 0"},
		{"a range from 0", "runAsUser: {uidRangeMin: 0, uidRangeMax: 9}", "latest", podsecurity.Baseline, "runAsUser.uidRangeMin: 0"},
		{"root in a user namespace before v1.35", rootInUserNamespace, "v1.34", podsecurity.Baseline, "runAsUser.type: RunAsAny"},
		{"root in a user namespace from v1.35", rootInUserNamespace, "v1.35", podsecurity.Restricted, ""},
		{"any SELinux label", "seLinuxContext: {type: RunAsAny}", "latest", podsecurity.Privileged, "seLinuxContext.type: RunAsAny"},
		{"container_engine_t before v1.31", engine, "v1.30", podsecurity.Privileged, "seLinuxContext.seLinuxOptions.type: container_engine_t"},
		{"container_engine_t from v1.31", engine, "v1.31", podsecurity.Restricted, ""},
		{"no seccomp profile", "seccompProfiles: []", "latest", podsecurity.Baseline, "seccompProfiles: (not set)"},
		{"any seccomp profile", `seccompProfiles: ["*"]`, "latest", podsecurity.Privileged, "seccompProfiles: *"},
		{"a local seccomp profile", "seccompProfiles: [localhost/mine.json]", "latest", podsecurity.Restricted, ""},
		{"a local seccomp profile with no name", "seccompProfiles: [localhost/]", "latest", podsecurity.Baseline, "seccompProfiles: localhost/"},
		{"an unsafe sysctl", `allowedUnsafeSysctls: ["kernel.msg*"]`, "latest", podsecurity.Privileged, "allowedUnsafeSysctls: kernel.msg*"},
		{"that is forbidden again", `{allowedUnsafeSysctls: ["kernel.msg*"], forbiddenSysctls: ["kernel.*"]}`, "latest", podsecurity.Restricted, ""},
		{"a sysctl before it became safe", "allowedUnsafeSysctls: [net.ipv4.tcp_rmem]", "v1.31", podsecurity.Privileged, "allowedUnsafeSysctls: net.ipv4.tcp_rmem"},
		{"and after", "allowedUnsafeSysctls: [net.ipv4.tcp_rmem]", "v1.32", podsecurity.Restricted, ""},
		{"an unknown volume type", "volumes: [hologram]", "latest", podsecurity.Baseline, "volumes: hologram"},
		{"volumes left out", "volumes: null", "latest", podsecurity.Baseline, "volumes: (not set), so every type but hostPath"},
		{"no volumes", "volumes: []", "latest", podsecurity.Restricted, ""},
		{"any volume", `volumes: ["*"]`, "latest", podsecurity.Privileged, "volumes: *"},
	} {
		t.Run(c.name, func(t *testing.T) {
			need, cause := NeedOf(fixtures.JudgeAt(t, c.version), fixtures.SCCWith(t, "x", c.fields), false), ""
			if len(need.Causes) > 0 {
				cause = need.Causes[0].String()
			}
			if need.Level != c.want || cause != c.cause {
				t.Errorf("got %s for %q, want %s for %q", need.Level, cause, c.want, c.cause)
			}
		})
	}
}

// Each row says how one of OpenShift's default SCCs differs from restrictedSCC, in the fields that bear on Pod Security.
func TestOpenShiftsDefaultSCCs(t *testing.T) {
	const (
		// The SCCs from before Pod Security allow escalation, and have no seccomp profile.
		older = "allowPrivilegeEscalation: true, allowedCapabilities: [], seccompProfiles: [], "

		dropSome    = "requiredDropCapabilities: [KILL, MKNOD, SETUID, SETGID], "
		nonRoot     = "runAsUser: {type: MustRunAsNonRoot}, "
		anyUser     = "runAsUser: {type: RunAsAny}, requiredDropCapabilities: [MKNOD], "
		anySELinux  = "seLinuxContext: {type: RunAsAny}, "
		hostNetwork = "allowHostNetwork: true, allowHostPorts: true, "
		wholeHost   = hostNetwork + "allowHostPID: true, allowHostIPC: true, allowHostDirVolumePlugin: true, "
		volumes     = "configMap, csi, downwardAPI, emptyDir, ephemeral, image, persistentVolumeClaim, projected, secret"
		hostMounts  = "allowHostDirVolumePlugin: true, volumes: [hostPath, nfs, " + volumes + "], "
	)
	for _, c := range []struct {
		name, fields string
		want         podsecurity.Level
	}{
		{"restricted-v2", "", podsecurity.Restricted},
		{"restricted-v3", "userNamespaceLevel: RequirePodLevel, runAsUser: {uidRangeMin: 1000, uidRangeMax: 65534}", podsecurity.Restricted},
		{"nonroot-v2", nonRoot, podsecurity.Restricted},
		{"restricted", older + dropSome, podsecurity.Baseline},
		{"nonroot", older + dropSome + nonRoot, podsecurity.Baseline},
		{"anyuid", older + anyUser, podsecurity.Baseline},
		{"hostnetwork-v2", hostNetwork, podsecurity.Privileged},
		{"hostnetwork", older + dropSome + hostNetwork, podsecurity.Privileged},
		{"hostmount-anyuid", older + anyUser + hostMounts, podsecurity.Privileged},
		{"hostmount-anyuid-v2", older + anyUser + hostMounts + anySELinux, podsecurity.Privileged},
		{"hostaccess", older + dropSome + wholeHost + "volumes: [hostPath, " + volumes + "]", podsecurity.Privileged},
		{"nested-container", `userNamespaceLevel: RequirePodLevel, runAsUser: {uidRangeMin: 0, uidRangeMax: 65534},
			allowPrivilegeEscalation: true, allowedCapabilities: [SETUID, SETGID], requiredDropCapabilities: [],
			seLinuxContext: {seLinuxOptions: {type: container_engine_t}}, seccompProfiles: ["*"]`, podsecurity.Privileged},
		{"privileged", wholeHost + anySELinux + `allowPrivilegedContainer: true, runAsUser: {type: RunAsAny},
			allowPrivilegeEscalation: true, allowedCapabilities: ["*"], requiredDropCapabilities: [],
			allowedUnsafeSysctls: ["*"], seccompProfiles: ["*"], volumes: ["*"]`, podsecurity.Privileged},
	} {
		t.Run(c.name, func(t *testing.T) {
			scc := fixtures.SCCWith(t, c.name, "{"+c.fields+"}")
			for _, version := range []string{"v1.24", "v1.34", "latest"} {
				if need := NeedOf(fixtures.JudgeAt(t, version), scc, false); need.Level != c.want {
					t.Errorf("it needs %v at %s, want %s", need, version, c.want)
				}
			}
		})
	}
}
