package access

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

const (
	controllerRolePrefix  = "system:controller:"
	aggregationController = "clusterrole-aggregation-controller"
	kubeSystem            = "kube-system"
)

// IsPlatforms reports whether the permit gives the platform's own controllers, and nobody else, a role of their own.
// Those are the same in every cluster.
func (p Permit) IsPlatforms() bool {
	isOthers := func(subject Subject) bool { return !isOwnBinding(p.Binding.Name, subject) }
	// A name alone is not enough: anyone may call a binding to cluster-admin so.
	isOwnRole := p.Role.Name == p.Binding.Name || "system::"+p.Role.Name == p.Binding.Name
	return isOwnRole && len(p.Binding.Subjects) > 0 && !slices.ContainsFunc(p.Binding.Subjects, isOthers)
}

// componentBindings are those of the parts of Kubernetes that are not in the controller manager's list.
var componentBindings = []string{
	"system:kube-controller-manager", "system:kube-dns", "system:kube-scheduler", "system:node-proxier",
	"system:volume-scheduler", "system::extension-apiserver-authentication-reader",
	"system::leader-locking-kube-controller-manager", "system::leader-locking-kube-scheduler",
}

// isOwnBinding reports whether the platform itself makes a binding of that name for such a subject.
func isOwnBinding(name string, subject Subject) bool {
	account, _ := subject.Accounts()
	switch {
	case subject.IsGroup, strings.HasPrefix(name, sccRolePrefix):
		return false
	case strings.HasPrefix(name, "system:openshift:"):
		return strings.HasPrefix(account.Namespace, "openshift-")
	case slices.Contains(componentBindings, name):
		return account.Namespace == kubeSystem || strings.HasPrefix(subject.Name, "system:kube-")
	default:
		return account.Namespace == kubeSystem && name == controllerRolePrefix+account.Name
	}
}

// controllerAccount returns the account of the controller manager that a binding is for. No pod runs as one of those.
func (b Binding) controllerAccount() (Ref, bool) {
	name, found := strings.CutPrefix(b.Name, controllerRolePrefix)
	return Ref{rbacv1.ServiceAccountKind, kubeSystem, name}, found && b.Namespace == ""
}

// AssumeAggregationController is for a snapshot of files. Every cluster has this controller, which may write any rule
// into its own role. So whoever can act as any account of kube-system can become cluster admin.
func (s *Snapshot) AssumeAggregationController() {
	const name = controllerRolePrefix + aggregationController
	if slices.ContainsFunc(s.Bindings, func(b Binding) bool { return b.Namespace == "" && b.Name == name }) {
		return
	}
	binding := Binding{
		Name: name, Role: RoleRef{"ClusterRole", name},
		Subjects: []Subject{{Name: AccountUser(kubeSystem, aggregationController)}},
	}
	s.Bindings = append(slices.Clip(s.Bindings), binding)
	if s.Rules[binding.RoleKey()] == nil {
		s.Rules[binding.RoleKey()] = []rbacv1.PolicyRule{{
			Verbs:     []string{"escalate", "get", "list", "patch", "update", "watch"},
			APIGroups: []string{clusterRoles.Group},
			Resources: []string{clusterRoles.Resource},
		}}
	}
}

// IsEveryone reports whether the subject takes in whoever can log in, run a pod, or just reach the API server.
func (s Subject) IsEveryone() bool {
	if !s.IsGroup {
		return s.Name == anonymous
	}
	return slices.Contains([]string{allAuthenticated, allOAuth, allAccounts, allUnauthenticated}, s.Name)
}

// rolesForEveryone are the ClusterRoles that Kubernetes and OpenShift themselves give to everyone.
var rolesForEveryone = []string{
	"system:basic-user", "system:cluster-trust-bundle-discovery", "system:discovery", "system:public-info-viewer",
	"system:service-account-issuer-discovery",

	"basic-user", "cluster-status", "console-extensions-reader", "helm-chartrepos-viewer", "self-access-reviewer",
	"system:build-strategy-docker", "system:build-strategy-jenkinspipeline", "system:build-strategy-source",
	"system:oauth-token-deleter", "system:openshift:discovery", "system:openshift:public-info-viewer",
	"system:openshift:scc:restricted-v2", "system:openshift:useroauthaccesstoken-manager",
	"system:scope-impersonation", "system:webhook",
}
