package scc_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/podsecurity"
	. "github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/test/fixtures"
)

// usualSCCs follow OpenShift's defaults of the same names in the fields that these tests turn on.
func usualSCCs(t *testing.T) []*SCC {
	const (
		older = `allowPrivilegeEscalation: true, allowedCapabilities: [], seccompProfiles: [],
			requiredDropCapabilities: [MKNOD], `
		ownGroup = "fsGroup: {type: MustRunAs}, "
		anyUser  = "runAsUser: {type: RunAsAny}, "
		nonRoot  = "runAsUser: {type: MustRunAsNonRoot}, "
		network  = "allowHostNetwork: true, allowHostPorts: true, "
	)
	var sccs []*SCC
	for _, scc := range [][2]string{
		{"restricted-v2", ownGroup + "groups: [system:authenticated]"},
		{"nonroot-v2", nonRoot},
		{"nonroot", older + nonRoot},
		{"anyuid", older + anyUser + "priority: 10"},
		{"hostnetwork-v2", ownGroup + network},
		{"hostmount-anyuid", older + anyUser + "allowHostDirVolumePlugin: true"},
		{"privileged", anyUser + network + `allowHostPID: true, allowHostIPC: true, allowHostDirVolumePlugin: true,
			allowPrivilegedContainer: true, allowPrivilegeEscalation: true, seLinuxContext: {type: RunAsAny},
			allowedCapabilities: ["*"], requiredDropCapabilities: [], allowedUnsafeSysctls: ["*"],
			seccompProfiles: ["*"], volumes: ["*"]`},
	} {
		sccs = append(sccs, fixtures.SCCWith(t, scc[0], "{"+scc[1]+"}"))
	}
	return sccs
}

// podWith has one container, c.
func podWith(t *testing.T, spec, container string) *corev1.PodTemplateSpec {
	t.Helper()
	pod := &corev1.PodTemplateSpec{}
	must(t, yaml.UnmarshalStrict([]byte("{containers: [{name: c, "+container+"}], "+spec+"}"), &pod.Spec))
	return pod
}

// A cluster has the one namespace shop.
type cluster struct {
	Tenant

	sccs  []*SCC
	roles []Role
}

func newCluster(sccs []*SCC) *cluster {
	c := &cluster{Tenant: Tenant{Namespace: namespaceWith("1000650000/10000", "s0:c1,c2")}}
	c.Local.AnyAccount = true
	c.Evidence = Evidence{AdmittedBy: map[string]string{}, Images: map[ContainerRef]Image{}}
	for _, scc := range sccs {
		c.sccs = append(c.sccs, scc.DeepCopy())
		role, _ := NewRole(RolePrefix+scc.Name, []rbacv1.PolicyRule{{
			Verbs: []string{"use"}, APIGroups: []string{"security.openshift.io"},
			Resources: []string{"securitycontextconstraints"}, ResourceNames: []string{scc.Name},
		}})
		c.roles = append(c.roles, role)
	}
	all := []string{"*"}
	admin, _ := NewRole("cluster-admin", []rbacv1.PolicyRule{{Verbs: all, APIGroups: all, Resources: all}})
	c.roles = append(c.roles, admin)
	return c
}

// bind takes "*" for the group of the namespace's accounts.
func (c *cluster) bind(role string, accounts ...string) {
	name := role + "-" + strings.Join(accounts, "-")
	var subjects []rbacv1.Subject
	for _, account := range accounts {
		subject := rbacv1.Subject{Kind: "ServiceAccount", Name: account}
		if account == "*" {
			subject = rbacv1.Subject{Kind: "Group", Name: "system:serviceaccounts:shop"}
		}
		subjects = append(subjects, subject)
	}
	if role != "cluster-admin" {
		role = RolePrefix + role
	}
	ref := rbacv1.RoleRef{Kind: "ClusterRole", Name: role}
	c.Local.Bindings = append(c.Local.Bindings, access.NewBinding("shop", name, ref, subjects))
}

func (c *cluster) deploy(name, account string, pod *corev1.PodTemplateSpec) ContainerRef {
	pod.Spec.ServiceAccountName = account
	workload := deploymentOf(name, pod)
	c.Workloads = append(c.Workloads, workload)
	return ContainerRef{Workload: workload.Ref(), Container: "c"}
}

func (c *cluster) run(name, account, scc string, pod *corev1.PodTemplateSpec) {
	pod.Spec.ServiceAccountName = account
	object := podsecurity.Object{APIVersion: "v1", Kind: "Pod", Name: name}
	c.Workloads = append(c.Workloads, podsecurity.NewWorkloadAt(object, "/spec", pod))
	c.Evidence.AdmittedBy[name] = scc
}

func (c *cluster) review(t *testing.T) Review {
	return NewAccess(c.sccs, c.roles, nil).Review(fixtures.JudgeAt(t, "v1.34"), c.Tenant)
}

func (c *cluster) verdict(t *testing.T) Verdict {
	return NewAccess(c.sccs, c.roles, nil).Verdict(fixtures.JudgeAt(t, "v1.34"), c.Namespace, c.Local, fixtures.Now)
}

func (c *cluster) admitAll(t *testing.T) []Admission {
	verdict := c.verdict(t)
	var admissions []Admission
	for _, workload := range c.Workloads {
		admissions = append(admissions, Admit(verdict.Usable(workload.Account()), c.Namespace, workload.Shape().Template()))
	}
	return admissions
}

func (c *cluster) clone() *cluster {
	clone := *c
	clone.sccs, clone.Local.Roles, clone.Local.Bindings = nil, slices.Clone(c.Local.Roles), nil
	for _, scc := range c.sccs {
		clone.sccs = append(clone.sccs, scc.DeepCopy())
	}
	for _, binding := range c.Local.Bindings {
		binding.Subjects = slices.Clone(binding.Subjects)
		clone.Local.Bindings = append(clone.Local.Bindings, binding)
	}
	return &clone
}

// apply makes a change, and calls check after its additions and after each revocation.
func (c *cluster) apply(change Change, check func()) {
	if change.SCC != nil {
		c.sccs = append(c.sccs, change.SCC)
	}
	for _, object := range change.Roles {
		role, _ := NewRole(object.Name, object.Rules)
		c.Local.Roles = append(c.Local.Roles, role)
	}
	for _, b := range change.Bindings {
		c.Local.Bindings = append(c.Local.Bindings, access.NewBinding(b.Namespace, b.Name, b.RoleRef, b.Subjects))
	}
	check()
	for _, revocation := range change.Revoke {
		c.revoke(revocation)
		check()
	}
}

func (c *cluster) revoke(revocation Revocation) {
	if revocation.Binding == nil {
		scc := c.sccs[slices.IndexFunc(c.sccs, func(scc *SCC) bool { return scc.Name == revocation.SCCs[0] })]
		scc.Users = slices.DeleteFunc(scc.Users, func(user string) bool { return user == revocation.Subject.Name })
		return
	}
	for i := range c.Local.Bindings {
		binding := &c.Local.Bindings[i]
		if binding.Name == revocation.Binding.Name {
			binding.Subjects = slices.DeleteFunc(binding.Subjects, func(subject access.Subject) bool {
				return subject == revocation.Subject
			})
		}
	}
}
