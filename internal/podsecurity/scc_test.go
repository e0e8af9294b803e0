package podsecurity_test

import (
	"testing"

	. "github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/test/fixtures"
)

func TestNeed(t *testing.T) {
	const engine = "seLinuxContext: {seLinuxOptions: {type: container_engine_t}}"
	const rootInUserNamespace = "{userNamespaceLevel: RequirePodLevel, runAsUser: {type: RunAsAny}}"
	for _, c := range []struct {
		name, fields, version string
		want                  Level
		cause                 string
	}{
		{"nothing loose is restricted", "", "v1.24", Restricted, ""},
		{"a privileged container", "allowPrivilegedContainer: true", "latest", Privileged, "allowPrivilegedContainer: true"},
		{"the host's network", "allowHostNetwork: true", "latest", Privileged, "allowHostNetwork: true"},
		{"the host's ports", "allowHostPorts: true", "latest", Privileged, "allowHostPorts: true"},
		{"the host's directories", "allowHostDirVolumePlugin: true", "latest", Privileged, "allowHostDirVolumePlugin: true"},
		{"escalation is allowed when unset", "allowPrivilegeEscalation: null", "latest", Baseline, "allowPrivilegeEscalation: true"},
		{"an injected capability counts", "defaultAddCapabilities: [NET_ADMIN]", "latest", Privileged, "defaultAddCapabilities: NET_ADMIN"},
		{"a capability of baseline", "allowedCapabilities: [CHOWN]", "latest", Baseline, "allowedCapabilities: CHOWN"},
		{"which restricted allowed before v1.22", "allowedCapabilities: [CHOWN]", "v1.21", Restricted, ""},
		{"any capability", `allowedCapabilities: ["*"]`, "latest", Privileged, "allowedCapabilities: *"},
		{"dropping less than ALL", "requiredDropCapabilities: [KILL]", "latest", Baseline, "requiredDropCapabilities: lacks ALL"},
		{"any user", "runAsUser: {type: RunAsAny}", "latest", Baseline, "runAsUser.type: RunAsAny"},
		{"the user 0", "runAsUser: {type: MustRunAs, uid: 0}", "latest", Baseline, "runAsUser.uid: 0"},
		{"a range from 0", "runAsUser: {uidRangeMin: 0, uidRangeMax: 9}", "latest", Baseline, "runAsUser.uidRangeMin: 0"},
		{"root in a user namespace before v1.35", rootInUserNamespace, "v1.34", Baseline, "runAsUser.type: RunAsAny"},
		{"root in a user namespace from v1.35", rootInUserNamespace, "v1.35", Restricted, ""},
		{"any SELinux label", "seLinuxContext: {type: RunAsAny}", "latest", Privileged, "seLinuxContext.type: RunAsAny"},
		{"container_engine_t before v1.31", engine, "v1.30", Privileged, "seLinuxContext.seLinuxOptions.type: container_engine_t"},
		{"container_engine_t from v1.31", engine, "v1.31", Restricted, ""},
		{"no seccomp profile", "seccompProfiles: []", "latest", Baseline, "seccompProfiles: (not set)"},
		{"any seccomp profile", `seccompProfiles: ["*"]`, "latest", Privileged, "seccompProfiles: *"},
		{"a local seccomp profile", "seccompProfiles: [localhost/mine.json]", "latest", Restricted, ""},
		{"an unsafe sysctl", `allowedUnsafeSysctls: ["kernel.msg*"]`, "latest", Privileged, "allowedUnsafeSysctls: kernel.msg*"},
		{"that is forbidden again", `{allowedUnsafeSysctls: ["kernel.msg*"], forbiddenSysctls: ["kernel.*"]}`, "latest", Restricted, ""},
		{"a sysctl before it became safe", "allowedUnsafeSysctls: [net.ipv4.tcp_rmem]", "v1.31", Privileged, "allowedUnsafeSysctls: net.ipv4.tcp_rmem"},
		{"and after", "allowedUnsafeSysctls: [net.ipv4.tcp_rmem]", "v1.32", Restricted, ""},
		{"an unknown volume type", "volumes: [hologram]", "latest", Baseline, "volumes: hologram"},
		{"volumes left out", "volumes: null", "latest", Baseline, "volumes: (not set), so every type but hostPath"},
		{"no volumes", "volumes: []", "latest", Restricted, ""},
		{"any volume", `volumes: ["*"]`, "latest", Privileged, "volumes: *"},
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
		want         Level
	}{
		{"restricted-v2", "", Restricted},
		{"restricted-v3", "userNamespaceLevel: RequirePodLevel, runAsUser: {uidRangeMin: 1000, uidRangeMax: 65534}", Restricted},
		{"nonroot-v2", nonRoot, Restricted},
		{"restricted", older + dropSome, Baseline},
		{"nonroot", older + dropSome + nonRoot, Baseline},
		{"anyuid", older + anyUser, Baseline},
		{"hostnetwork-v2", hostNetwork, Privileged},
		{"hostnetwork", older + dropSome + hostNetwork, Privileged},
		{"hostmount-anyuid", older + anyUser + hostMounts, Privileged},
		{"hostmount-anyuid-v2", older + anyUser + hostMounts + anySELinux, Privileged},
		{"hostaccess", older + dropSome + wholeHost + "volumes: [hostPath, " + volumes + "]", Privileged},
		{"nested-container", `userNamespaceLevel: RequirePodLevel, runAsUser: {uidRangeMin: 0, uidRangeMax: 65534},
			allowPrivilegeEscalation: true, allowedCapabilities: [SETUID, SETGID], requiredDropCapabilities: [],
			seLinuxContext: {seLinuxOptions: {type: container_engine_t}}, seccompProfiles: ["*"]`, Privileged},
		{"privileged", wholeHost + anySELinux + `allowPrivilegedContainer: true, runAsUser: {type: RunAsAny},
			allowPrivilegeEscalation: true, allowedCapabilities: ["*"], requiredDropCapabilities: [],
			allowedUnsafeSysctls: ["*"], seccompProfiles: ["*"], volumes: ["*"]`, Privileged},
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
