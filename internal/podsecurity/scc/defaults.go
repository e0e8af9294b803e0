package scc

import (
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/access"
)

// The default SCCs that other code has to name.
const (
	// EveryonesDefault is the SCC that OpenShift gives to every account.
	EveryonesDefault = "restricted-v2"
	// AllowsEverything is in every cluster, so a rule for all SCCs gives it.
	AllowsEverything = "privileged"
)

// A trait is one way in which a default SCC differs from the one named restricted.
type trait func(*SCC)

// Defaults returns the rules of the SCCs that OpenShift comes with, by name. They list no users and no groups.
func Defaults() []*SCC {
	return []*SCC{
		defaultSCC("anyuid", anyUser, anyFSGroup, triedFirst),
		defaultSCC("hostaccess", hostNetwork, hostProcesses, hostPaths),
		defaultSCC("hostmount-anyuid", anyUser, anyFSGroup, hostPaths, nfs),
		defaultSCC("hostmount-anyuid-v2", anyUser, anyFSGroup, hostPaths, nfs, anyLabel),
		defaultSCC("hostnetwork", hostNetwork, namespaceGroups),
		defaultSCC("hostnetwork-v2", hostNetwork, namespaceGroups, hardened),
		defaultSCC("nested-container", userNamespaceFrom(0), containerEngine),
		defaultSCC("nonroot", nonRoot, anyFSGroup),
		defaultSCC("nonroot-v2", nonRoot, anyFSGroup, hardened),
		defaultSCC(AllowsEverything, anyUser, anyFSGroup, anyLabel, hostNetwork, hostProcesses, hostPaths, anyPrivilege),
		defaultSCC("restricted"),
		defaultSCC(EveryonesDefault, hardened),
		defaultSCC("restricted-v3", hardened, userNamespaceFrom(1000)),
	}
}

// DefaultRole is the ClusterRole that OpenShift keeps for the use of a default SCC.
func DefaultRole(scc string) Role {
	return Role{Name: RolePrefix + scc, Rules: roleToUse(scc, metav1.ObjectMeta{}).Rules}
}

// AssumeEveryonesDefault gives every account restricted-v2 as OpenShift does, unless all accounts have an SCC already.
// It is for manifests, which seldom hold that binding. Call it before the index is used.
func (a *Access) AssumeEveryonesDefault() {
	if len(a.grants[""]) > 0 {
		return
	}
	name := RolePrefix + EveryonesDefault
	binding := access.NewBinding("", name, rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
		[]rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "system:authenticated"}})
	a.grants[""] = []Grant{{Subject: binding.Subjects[0], Binding: &binding, SCC: EveryonesDefault, assumed: true}}
}

// Reaches reports whether a grant that was read, and not just assumed, gives an SCC to an account of the namespace.
func (a *Access) Reaches(namespace string, local LocalAccess) bool {
	return slices.ContainsFunc(a.Grants(namespace, local), func(grant Grant) bool { return !grant.assumed })
}

func defaultSCC(name string, traits ...trait) *SCC {
	scc := &SCC{ObjectMeta: metav1.ObjectMeta{Name: name}, AllowPrivilegeEscalation: new(true)}
	scc.RunAsUser.Type = securityv1.RunAsUserStrategyMustRunAsRange
	scc.SELinuxContext.Type = mustRunAs
	scc.FSGroup.Type = mustRunAs
	scc.SupplementalGroups.Type = runAsAny
	scc.RequiredDropCapabilities = []corev1.Capability{"KILL", "MKNOD", "SETUID", "SETGID"}
	const volumes = "configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret"
	for volume := range strings.FieldsSeq(volumes) {
		scc.Volumes = append(scc.Volumes, securityv1.FSType(volume))
	}
	for _, apply := range traits {
		apply(scc)
	}
	slices.Sort(scc.Volumes)
	return scc
}

func triedFirst(scc *SCC)      { scc.Priority = new(int32(10)) }
func nonRoot(scc *SCC)         { scc.RunAsUser.Type = securityv1.RunAsUserStrategyMustRunAsNonRoot }
func anyFSGroup(scc *SCC)      { scc.FSGroup.Type = runAsAny }
func anyLabel(scc *SCC)        { scc.SELinuxContext.Type = runAsAny }
func namespaceGroups(scc *SCC) { scc.SupplementalGroups.Type = mustRunAs }
func hostNetwork(scc *SCC)     { scc.AllowHostNetwork, scc.AllowHostPorts = true, true }
func hostProcesses(scc *SCC)   { scc.AllowHostPID, scc.AllowHostIPC = true, true }
func nfs(scc *SCC)             { scc.Volumes = append(scc.Volumes, securityv1.FSTypeNFS) }

func anyUser(scc *SCC) {
	scc.RunAsUser.Type = runAsAny
	scc.RequiredDropCapabilities = []corev1.Capability{"MKNOD"}
}

func hostPaths(scc *SCC) {
	scc.AllowHostDirVolumePlugin = true
	scc.Volumes = append(scc.Volumes, securityv1.FSTypeHostPath)
}

// hardened is what the restricted Pod Security Standard asks for.
func hardened(scc *SCC) {
	scc.AllowPrivilegeEscalation = new(false)
	scc.RequiredDropCapabilities = []corev1.Capability{"ALL"}
	scc.AllowedCapabilities = []corev1.Capability{"NET_BIND_SERVICE"}
	scc.SeccompProfiles = []string{"runtime/default"}
}

func anyPrivilege(scc *SCC) {
	scc.AllowPrivilegedContainer = true
	scc.RequiredDropCapabilities = nil
	scc.AllowedCapabilities = []corev1.Capability{"*"}
	scc.AllowedUnsafeSysctls = []string{"*"}
	scc.SeccompProfiles = []string{"*"}
	scc.Volumes = []securityv1.FSType{securityv1.FSTypeAll}
}

func containerEngine(scc *SCC) {
	scc.RequiredDropCapabilities = nil
	scc.AllowedCapabilities = []corev1.Capability{"SETUID", "SETGID"}
	scc.SeccompProfiles = []string{"*"}
	scc.SELinuxContext.SELinuxOptions = &corev1.SELinuxOptions{Type: "container_engine_t"}
}

// userNamespaceFrom requires a user namespace, and allows the IDs in it from a first one up.
func userNamespaceFrom(first int64) trait {
	const last = 65534
	return func(scc *SCC) {
		scc.UserNamespaceLevel = securityv1.NamespaceLevelRequirePod
		scc.RunAsUser.UIDRangeMin, scc.RunAsUser.UIDRangeMax = new(first), new(int64(last))
		scc.FSGroup.Ranges = []securityv1.IDRange{{Min: first, Max: last}}
		scc.SupplementalGroups.Type = mustRunAs
		scc.SupplementalGroups.Ranges = scc.FSGroup.Ranges
	}
}
