package guard

import (
	"fmt"
	"slices"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// A rule is one version of one of Kubernetes' checks, in CEL. The library says at which level it is made.
type rule struct {
	// since is the minor version from which it holds, until the next rule of its check.
	since int
	// unless is true for a pod that it does not look at.
	unless string
	// pod lists, in words, what fails outside the containers.
	pod string
	// container is true if the container c fails.
	container string
	// must follows the list of what fails, in a refusal.
	must string
}

// A check has a rule for each version that the library has. A test holds the two together.
type check struct {
	// reason is the API server's short name for it.
	reason string
	rules  []rule
}

const (
	onWindows       = `variables.spec.?os.?name.orValue('') == 'windows'`
	inUserNamespace = `!variables.spec.?hostUsers.orValue(true)`
	ofPod           = `variables.spec.?securityContext`
	ofContainer     = `c.?securityContext`
	confined        = `['RuntimeDefault', 'Localhost']`
)

var checks = map[podsecurity.CheckID]check{
	"allowPrivilegeEscalation": {"allowPrivilegeEscalation != false", relaxed(25, onWindows, rule{
		since:     8,
		container: ofContainer + `.?allowPrivilegeEscalation.orValue(true)`,
		must:      "must set securityContext.allowPrivilegeEscalation=false",
	})},
	"appArmorProfile": {"forbidden AppArmor profile", []rule{{
		pod: podIf(unconfined(ofPod, "appArmorProfile") + ` || variables.annotations.exists(k, ` +
			`k.startsWith('` + appArmorKey + `') && ` + badAppArmor(`variables.annotations[k]`) +
			` && !variables.containers.exists(c, k == '` + appArmorKey + `' + c.name))`),
		container: unconfined(ofContainer, "appArmorProfile") + ` || ` +
			badAppArmor(`variables.annotations[?('`+appArmorKey+`' + c.name)].orValue('')`),
		must: "must not set an AppArmor profile other than RuntimeDefault or Localhost",
	}}},
	"capabilities_baseline": {"non-default capabilities", []rule{{
		container: addsBeyond("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
			"NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
		must: "must not include them in securityContext.capabilities.add",
	}}},
	"capabilities_restricted": {"unrestricted capabilities", relaxed(25, onWindows, rule{
		since:     22,
		container: `!('ALL' in ` + ofContainer + `.?capabilities.?drop.orValue([])) || ` + addsBeyond("NET_BIND_SERVICE"),
		must:      `must set securityContext.capabilities.drop=["ALL"] and add only NET_BIND_SERVICE`,
	})},
	"hostNamespaces": {"host namespaces", []rule{{
		pod:  `['hostNetwork', 'hostPID', 'hostIPC'].map(f, variables.spec[?f].orValue(false), f + '=true')`,
		must: "must not be set",
	}}},
	"hostPathVolumes": {"hostPath volumes", []rule{{
		pod:  volumesWhere(`has(v.hostPath)`),
		must: "must not use hostPath",
	}}},
	"hostPorts": {"hostPort", []rule{{
		container: `c.?ports.orValue([]).exists(p, p.?hostPort.orValue(0) != 0)`,
		must:      "must not use a hostPort",
	}}},
	"hostProbesAndHostLifecycle": {"probe or lifecycle host", []rule{{
		since: 34,
		container: `[c.?livenessProbe, c.?readinessProbe, c.?startupProbe, c.?lifecycle.?postStart, c.?lifecycle.?preStop]` +
			`.exists(h, h.hasValue() && (h.?httpGet.?host.orValue('') != '' || h.?tcpSocket.?host.orValue('') != ''))`,
		must: "must not set a host in a probe or lifecycle handler",
	}}},
	"privileged": {"privileged", []rule{{
		container: ofContainer + `.?privileged.orValue(false)`,
		must:      "must not set securityContext.privileged=true",
	}}},
	"procMount":            {"procMount", relaxed(35, inUserNamespace, procMount(0))},
	"procMount_restricted": {"procMount", []rule{procMount(35)}},
	"restrictedVolumes": {"restricted volume types", []rule{{
		pod: volumesWhere(`!['configMap', 'csi', 'downwardAPI', 'emptyDir', 'ephemeral', 'image', ` +
			`'persistentVolumeClaim', 'projected', 'secret'].exists(t, t in v)`),
		must: "must not use a restricted volume type",
	}}},
	"runAsNonRoot": {"runAsNonRoot != true", relaxed(35, inUserNamespace, rule{
		pod:       podIf(`!` + ofPod + `.?runAsNonRoot.orValue(true)`),
		container: `!` + ofContainer + `.?runAsNonRoot.orValue(` + ofPod + `.?runAsNonRoot.orValue(false))`,
		must:      "must set securityContext.runAsNonRoot=true",
	})},
	"runAsUser": {"runAsUser=0", relaxed(35, inUserNamespace, inBothContexts(23, "must not set runAsUser=0",
		func(context string) string { return context + `.?runAsUser.orValue(1) == 0` }))},
	"seLinuxOptions": {"seLinuxOptions", []rule{
		seLinux(0, "container_t", "container_init_t", "container_kvm_t"),
		seLinux(31, "container_t", "container_init_t", "container_kvm_t", "container_engine_t"),
	}},
	"seccompProfile_baseline": {"seccompProfile", []rule{
		{
			pod:       podIf(badSeccompAnnotation(`'seccomp.security.alpha.kubernetes.io/pod'`)),
			container: badSeccompAnnotation(`('container.seccomp.security.alpha.kubernetes.io/' + c.name)`),
			must:      "must not have an annotation that turns seccomp off",
		},
		inBothContexts(19, `must not set securityContext.seccompProfile.type to "Unconfined"`,
			func(context string) string { return unconfined(context, "seccompProfile") }),
	}},
	"seccompProfile_restricted": {"seccompProfile", relaxed(25, onWindows, rule{
		since: 19,
		pod:   podIf(unconfined(ofPod, "seccompProfile")),
		container: `!(` + ofContainer + `.?seccompProfile.?type.orValue(` +
			ofPod + `.?seccompProfile.?type.orValue('')) in ` + confined + `)`,
		must: `must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost"`,
	})},
	"sysctls": {"forbidden sysctls", sysctls([]newSysctls{
		{0, []string{
			"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.tcp_syncookies",
			"net.ipv4.ping_group_range", "net.ipv4.ip_unprivileged_port_start",
		}},
		{27, []string{"net.ipv4.ip_local_reserved_ports"}},
		{29, []string{
			"net.ipv4.tcp_keepalive_time", "net.ipv4.tcp_fin_timeout", "net.ipv4.tcp_keepalive_intvl",
			"net.ipv4.tcp_keepalive_probes",
		}},
		{32, []string{"net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem"}},
		{37, []string{"net.ipv4.tcp_slow_start_after_idle", "net.ipv4.tcp_notsent_lowat"}},
	})},
	"windowsHostProcess": {"hostProcess", []rule{
		inBothContexts(0, "must not set securityContext.windowsOptions.hostProcess=true",
			func(context string) string { return context + `.?windowsOptions.?hostProcess.orValue(false)` }),
	}},
}

// relaxed returns a rule, and the same rule as it is from a version on that leaves some pods out.
func relaxed(since int, unless string, first rule) []rule {
	later := first
	later.since, later.unless = since, unless
	return []rule{first, later}
}

// inBothContexts is a rule that asks the same of the pod's security context and of each container's.
func inBothContexts(since int, must string, fails func(context string) string) rule {
	return rule{since: since, pod: podIf(fails(ofPod)), container: fails(ofContainer), must: must}
}

func podIf(fails string) string { return `(` + fails + ` ? ['pod'] : [])` }

func volumesWhere(fails string) string {
	return `variables.spec.?volumes.orValue([]).map(v, ` + fails + `, 'volume "' + v.name + '"')`
}

func addsBeyond(capabilities ...string) string {
	return ofContainer + `.?capabilities.?add.orValue([]).exists(a, !(a in ` + listInCEL(capabilities) + `))`
}

func unconfined(context, profile string) string {
	return fmt.Sprintf(`!(%s.?%s.?type.orValue('RuntimeDefault') in %s)`, context, profile, confined)
}

const appArmorKey = "container.apparmor.security.beta.kubernetes.io/"

func badAppArmor(value string) string {
	return `!` + value + `.matches('^(runtime/default)?$|^localhost/')`
}

func badSeccompAnnotation(key string) string {
	return `!variables.annotations[?` + key + `].orValue('runtime/default')` +
		`.matches('^(runtime|docker)/default$|^localhost/')`
}

func procMount(since int) rule {
	return rule{
		since:     since,
		container: ofContainer + `.?procMount.orValue('Default') != 'Default'`,
		must:      `must not set securityContext.procMount to "Unmasked"`,
	}
}

func seLinux(since int, types ...string) rule {
	return inBothContexts(since, "must not set a forbidden type, a user or a role in securityContext.seLinuxOptions",
		func(context string) string {
			return fmt.Sprintf(`%[1]s.hasValue() && (!(%[1]s.?type.orValue('') in %[2]s) || `+
				`%[1]s.?user.orValue('') != '' || %[1]s.?role.orValue('') != '')`,
				context+".?seLinuxOptions", listInCEL(slices.Concat([]string{""}, types)))
		})
}

// newSysctls are those that a version adds to the allowed ones.
type newSysctls struct {
	since int
	names []string
}

func sysctls(additions []newSysctls) []rule {
	var rules []rule
	var allowed []string
	for _, addition := range additions {
		allowed = append(allowed, addition.names...)
		rules = append(rules, rule{
			since: addition.since,
			pod:   ofPod + `.?sysctls.orValue([]).map(s, !(s.name in ` + listInCEL(allowed) + `), string(s.name))`,
			must:  "must not be set",
		})
	}
	return rules
}
