package podsecurity

import "slices"

// CheckHelp explains one check of the standards to someone whose workload fails it.
type CheckHelp struct {
	ID CheckID
	// Level is the loosest that has the check.
	Level Level
	// Title is a few words. Rule says what is asked and why, and Remedy what to do.
	Title, Rule, Remedy string
}

var checkHelp = []CheckHelp{
	{"privileged", Baseline, "Privileged container",
		"A container must not be privileged. A privileged one has every device and capability of its node.",
		"Remove securityContext.privileged. If the container needs it, run it in a namespace of its own."},
	{"hostNamespaces", Baseline, "Host namespaces",
		"A pod must not share the network, the processes or the IPC of its node.",
		"Remove hostNetwork, hostPID and hostIPC. To be reached from outside, use a Service."},
	{"hostPathVolumes", Baseline, "hostPath volume",
		"A pod must not mount files of its node, through which it could take the node over.",
		"Use an emptyDir, a ConfigMap or a PersistentVolumeClaim in place of the hostPath."},
	{"hostPorts", Baseline, "Host port",
		"A container must not listen on a port of its node.",
		"Remove hostPort, and expose the port with a Service."},
	{"hostProbesAndHostLifecycle", Baseline, "Host in a probe or a hook",
		"A probe or a lifecycle hook must not name a host, since the kubelet would then send requests there.",
		"Remove host from httpGet and tcpSocket. The pod's own address is the default."},
	{"capabilities_baseline", Baseline, "Capability beyond the default set",
		"A container may add only capabilities that container runtimes grant by default.",
		"Remove the others from securityContext.capabilities.add."},
	{"appArmorProfile", Baseline, "AppArmor turned off",
		"A pod must keep the runtime's AppArmor profile, or use one that is installed on the node.",
		"Remove the profile or the annotation, or set the type to RuntimeDefault or Localhost."},
	{"seLinuxOptions", Baseline, "Custom SELinux options",
		"A pod must not set an SELinux user or role, nor a type other than those for containers.",
		"Remove user and role from seLinuxOptions, and leave type out or set it to container_t."},
	{"procMount", Baseline, "Unmasked /proc",
		"A container must keep the masks that hide parts of /proc.",
		"Remove securityContext.procMount, or set it to Default."},
	{"seccompProfile_baseline", Baseline, "Seccomp turned off",
		"A pod must not turn off the filtering of system calls.",
		"Set seccompProfile.type to RuntimeDefault or Localhost, not to Unconfined."},
	{"sysctls", Baseline, "Unsafe sysctl",
		"A pod may set only the sysctls that affect nothing outside it.",
		"Remove the entry from securityContext.sysctls, and set it on the nodes if it is needed."},
	{"windowsHostProcess", Baseline, "Windows host process",
		"A Windows container must not run as a process of its node.",
		"Remove windowsOptions.hostProcess. If the container needs it, run it in a namespace of its own."},
	{"allowPrivilegeEscalation", Restricted, "Privilege escalation allowed",
		"A container must forbid its processes to gain privileges, as they would through a setuid program.",
		"Set securityContext.allowPrivilegeEscalation to false on every container."},
	{"capabilities_restricted", Restricted, "Capabilities not dropped",
		"A container must drop all capabilities, and may add back only NET_BIND_SERVICE.",
		"Set securityContext.capabilities.drop to [ALL], in capitals, on every container, and add no other capability."},
	{"runAsNonRoot", Restricted, "May run as root",
		"A pod must have the kubelet refuse to start it as root.",
		"Set securityContext.runAsNonRoot to true. The image's user must then be a number other than 0, or set runAsUser."},
	{"runAsUser", Restricted, "Runs as root",
		"A pod must not ask for user 0.",
		"Set securityContext.runAsUser to another user, or remove it."},
	{"seccompProfile_restricted", Restricted, "No seccomp profile",
		"A pod must have its system calls filtered.",
		"Set securityContext.seccompProfile.type to RuntimeDefault on the pod."},
	{"restrictedVolumes", Restricted, "Volume type not allowed",
		"A pod may use only the volume types configMap, csi, downwardAPI, emptyDir, ephemeral, image, " +
			"persistentVolumeClaim, projected and secret.",
		"Put the storage behind a PersistentVolumeClaim, or use another of these types."},
	{"procMount_restricted", Restricted, "Unmasked /proc in any pod",
		"A container must keep the masks that hide parts of /proc, even in a user namespace.",
		"Remove securityContext.procMount, or set it to Default."},
}

var sccHelp = CheckHelp{NoSCCAdmits, Baseline, "No SCC admits it",
	"OpenShift creates a pod only if an SCC that its service account may use admits it.",
	"Change the fields that are named, or bind the account to an SCC that allows them."}

// AllCheckHelp returns the help for every check. A test fails when Kubernetes adds one that is not there.
func AllCheckHelp() []CheckHelp { return slices.Clone(checkHelp) }

// HelpFor returns the help for a check, or else a bare one.
func HelpFor(id CheckID) CheckHelp {
	if id == NoSCCAdmits {
		return sccHelp
	}
	if i := slices.IndexFunc(checkHelp, func(help CheckHelp) bool { return help.ID == id }); i >= 0 {
		return checkHelp[i]
	}
	rule := "A pod must pass the check " + string(id) + "."
	return CheckHelp{id, Baseline, string(id), rule, "See the Pod Security Standards."}
}
