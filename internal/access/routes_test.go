package access_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/access"
)

// request reads "VERB RESOURCE[.GROUP][/SUBRESOURCE] [NAME]".
func request(text string) access.Request {
	fields := append(strings.Fields(text), "")
	target, subresource, _ := strings.Cut(fields[1], "/")
	resource := schema.ParseGroupResource(target)
	return access.Request{Verb: fields[0], Group: resource.Group, Resource: resource.Resource, Subresource: subresource, Name: fields[2]}
}

// snapshotOf makes a role and a binding from each line, which reads "SUBJECT NAMESPACE REQUEST". A group starts with @,
// and the namespace of a ClusterRoleBinding is "-".
func snapshotOf(minor int, lines ...string) access.Snapshot {
	s := access.Snapshot{Rules: map[access.RoleKey][]rbacv1.PolicyRule{}, Server: access.Server{Minor: minor, Resources: map[schema.GroupResource][]string{}}}
	for i, line := range lines {
		fields := strings.SplitN(line, " ", 3)
		name, isGroup := strings.CutPrefix(fields[0], "@")
		binding := access.Binding{
			Namespace: strings.Trim(fields[1], "-"), Name: fmt.Sprint(i), Role: access.RoleRef{Kind: "ClusterRole", Name: fmt.Sprint(i)},
			Subjects: []access.Subject{{Name: name, IsGroup: isGroup}},
		}
		r := request(fields[2])
		s.Bindings = append(s.Bindings, binding)
		s.Rules[binding.RoleKey()] = []rbacv1.PolicyRule{ruleOf(r.Verb, r.Group, strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/"), strings.Fields(r.Name)...)}
		s.Server.Resources[r.GroupResource()] = append(s.Server.Resources[r.GroupResource()], r.Subresource)
	}
	return s
}

func inShop(text string) access.Question {
	return access.Question{Request: request(text), Namespace: "shop"}
}

func everywhere(text string) access.Question {
	return access.Question{Request: request(text), AllNamespaces: true}
}

func clusterScoped(q access.Question) access.Question {
	q.ClusterScoped = true
	return q
}

func line(parts ...string) string { return strings.Join(strings.Fields(strings.Join(parts, " ")), " ") }

// The integration tests make the real requests. These are what they cannot: other versions, and OpenShift.
func TestGrantsFollowThePlatform(t *testing.T) {
	streams := []string{"reader shop get pods/exec", "creator shop create pods/exec", "both shop get pods/exec", "both - create pods/exec web"}
	for name, c := range map[string]struct {
		snapshot       access.Snapshot
		question       access.Question
		grants, misses []string
	}{
		"before 1.35, get opens a stream": {snapshotOf(34, streams[:2]...), inShop("create pods/exec"), []string{"creator", "reader WebSocket"}, nil},
		"files may go to such a version":  {snapshotOf(0, streams[:2]...), inShop("create pods/exec"), []string{"creator", "reader WebSocket"}, nil},
		"from 1.35, it does not":          {snapshotOf(35, streams[:2]...), inShop("create pods/exec"), []string{"creator"}, nil},
		"and get takes create too":        {snapshotOf(35, streams...), inShop("get pods/exec"), []string{"both web"}, []string{"reader SecondCheck"}},
		"a kubelet falls back to proxy": {
			snapshotOf(34, "fine - get nodes/pods", "coarse - get nodes/proxy", "stats - get nodes/stats"),
			clusterScoped(everywhere("get nodes/pods")), []string{"coarse KubeletFallback", "fine"}, nil,
		},
		"before 1.33, it knows only that": {
			snapshotOf(32, "fine - get nodes/pods", "coarse - get nodes/proxy"), clusterScoped(everywhere("get nodes/pods")), []string{"coarse KubeletFallback"}, nil,
		},
		"a project is inside itself": {
			snapshotOf(34, "own shop delete projects.project.openshift.io", "other lab delete projects.project.openshift.io"),
			clusterScoped(access.Question{Request: request("delete projects.project.openshift.io shop")}), []string{"own"}, nil,
		},
		"so a RoleBinding covers one of them": {
			snapshotOf(34, "own shop get namespaces", "misnamed shop get namespaces lab"),
			clusterScoped(everywhere("get namespaces")), []string{"own shop"}, []string{"own OneNamespace"},
		},
		"OpenShift's bindings are Kubernetes's too": {
			snapshotOf(34, "half shop list rolebindings.authorization.openshift.io", "both shop list rolebindings.authorization.openshift.io",
				"both - list rolebindings.rbac.authorization.k8s.io"),
			inShop("list rolebindings.authorization.openshift.io"), []string{"both"}, []string{"half SecondCheck"},
		},
		"no RoleBinding reaches a node": {snapshotOf(34, "local shop get nodes"), clusterScoped(everywhere("get nodes")), nil, []string{"local ClusterScoped"}},
		"a named create needs a patch in the same place": {
			snapshotOf(34, "ann - create secrets db", "ann shop patch secrets", "bob shop create secrets db", "bob lab patch secrets"),
			everywhere("create secrets"), []string{"ann CreateByName shop db"}, []string{"ann NamedObjects", "bob NameNotChecked"},
		},
		"a signer's wildcard is no mistake": {
			snapshotOf(34, "domain - sign signers.certificates.k8s.io a.io/*", "star - sign signers.certificates.k8s.io a.io/w*"),
			clusterScoped(everywhere("sign signers.certificates.k8s.io a.io/web")), []string{"domain SignerDomain"}, []string{"star NotAWildcard"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			answer := c.snapshot.WhoCan(c.question)
			var grants, misses []string
			for _, g := range answer.Grants {
				grants = append(grants, line(g.Binding.Subjects[0].Name, string(g.Reason), g.Limit.Namespace, line(g.Limit.Names...)))
			}
			for _, miss := range answer.NearMisses {
				misses = append(misses, line(miss.Binding.Subjects[0].Name, string(miss.Gaps[0].Kind)))
			}
			NewWithT(t).Expect(grants).To(ConsistOf(c.grants))
			NewWithT(t).Expect(misses).To(ConsistOf(c.misses))
		})
	}
}

func TestOtherWays(t *testing.T) {
	const agent = "system:serviceaccount:lab:agent"
	constrained := []string{
		"ann - get secrets", "proxy - impersonate:user-info users.authentication.k8s.io ann", "proxy shop impersonate-on:user-info:get secrets",
		"pods - impersonate:user-info users.authentication.k8s.io", "pods - impersonate-on:user-info:get pods",
	}
	for name, c := range map[string]struct {
		snapshot access.Snapshot
		question access.Question
		ways     []string
	}{
		"whoever has a grant needs no other way": {snapshotOf(34, "ann shop get secrets", "ann shop list secrets"), inShop("get secrets"), nil},
		"nor does a member of a group with one":  {snapshotOf(34, "@system:authenticated shop get secrets", "ann shop list secrets"), inShop("get secrets"), nil},
		"but one who has less does": {
			snapshotOf(34, "ann shop get secrets db", "ann shop list secrets", "bob shop get secrets", "bob lab list secrets"),
			everywhere("get secrets"), []string{"ann ListOrWatch shop", "bob ListOrWatch lab"},
		},
		"a pod mounts only its own namespace's": {snapshotOf(34, "ann shop create pods", "bob lab create pods"), inShop("get secrets"), []string{"ann MountInPod"}},
		"a Job cannot be changed to mount one":  {snapshotOf(34, "ann shop create jobs.batch", "bob shop patch jobs.batch"), inShop("get secrets"), []string{"ann MountInPod"}},
		"exec reads what a pod of the namespace mounts, whatever the pod is called": {
			snapshotOf(35, "ann shop create pods/exec web", "bob lab create pods/exec", "cat shop get pods/exec", "dan shop create pods/attach"),
			inShop("get secrets db"), []string{"ann ExecInPod"},
		},
		"before 1.35, get is enough for that": {snapshotOf(34, "cat shop get pods/exec"), everywhere("list configmaps"), []string{"cat ExecInPod shop"}},
		"exec is no way to change it":         {snapshotOf(35, "ann shop create pods/exec"), inShop("update secrets"), nil},
		"a workload's controller creates its pods": {
			snapshotOf(34, "ann shop patch deployments.apps web", "bob shop create cronjobs.batch", "cat lab create deployments.apps",
				"dan shop patch jobs.batch", "eve shop create podtemplates", "fay shop update deployments.apps/scale"),
			inShop("create pods"), []string{"ann ThroughWorkload", "bob ThroughWorkload"},
		},
		"a POST opens the stream that a GET does": {
			snapshotOf(34, "ann shop create pods/attach web", "bob shop get pods/attach", "cat shop create pods/exec"),
			inShop("get pods/attach"), []string{"ann OtherProtocol web"},
		},
		"from 1.35, the GET alone does not": {
			snapshotOf(35, "ann shop create pods/portforward", "bob shop get pods/portforward"), inShop("get pods/portforward"), []string{"ann OtherProtocol"},
		},
		"an account leads where its grants are": {
			snapshotOf(34, agent+" shop delete services", agent+" docs delete services", "ann lab create pods", "bob shop create pods"),
			everywhere("delete services"), []string{"ann RunAsAccount docs shop lab/agent"},
		},
		"a group of accounts takes in any of them": {
			snapshotOf(34, "@system:serviceaccounts:lab - delete services", "ann lab impersonate serviceaccounts agent", "bob shop impersonate serviceaccounts"),
			inShop("delete services"), []string{"ann Impersonate lab/agent"},
		},
		"a chain may end in another way": {
			snapshotOf(34, agent+" shop list secrets", "ann lab impersonate serviceaccounts"), inShop("get secrets"), []string{agent + " ListOrWatch", "ann Impersonate lab/agent"},
		},
		"constrained impersonation counts from 1.36": {snapshotOf(36, constrained...), everywhere("get secrets"), []string{"proxy Impersonate shop /ann"}},
		"and not before": {snapshotOf(35, constrained...), everywhere("get secrets"), nil},
		"a RoleBinding is no way to a node": {
			snapshotOf(34, "ops - get nodes", "ann shop bind clusterroles.rbac.authorization.k8s.io", "ann shop create rolebindings.rbac.authorization.k8s.io",
				"bob - bind clusterroles.rbac.authorization.k8s.io", "bob - create clusterrolebindings.rbac.authorization.k8s.io"),
			clusterScoped(everywhere("get nodes")), []string{"bob Bind /0"},
		},
		"a project request makes a namespace": {
			snapshotOf(34, "ann - create projectrequests.project.openshift.io"), clusterScoped(everywhere("create namespaces")), []string{"ann OtherAPI"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var ways []string
			for _, way := range c.snapshot.WhoCan(c.question).OtherWays {
				parts := slices.Concat([]string{way.Binding.Subjects[0].Name, string(way.Reason)}, way.Namespaces, way.Names)
				for _, via := range way.Via {
					parts = append(parts, via.Namespace+"/"+via.Name)
				}
				ways = append(ways, line(parts...))
			}
			NewWithT(t).Expect(ways).To(ConsistOf(c.ways))
		})
	}
}

func TestImpliedGroups(t *testing.T) {
	openShift := access.Snapshot{HasOAuth: true, Members: map[string][]string{"dba": {"ann", "system:serviceaccount:shop:web"}}}
	for _, c := range []struct {
		snapshot           access.Snapshot
		user, given, wants string
	}{
		{access.Snapshot{}, "ann", "ops", "ops system:authenticated"},
		{access.Snapshot{}, "system:anonymous", "", "system:unauthenticated"},
		{access.Snapshot{}, "", "system:unauthenticated", "system:unauthenticated"},
		{access.Snapshot{}, "", "system:serviceaccounts:shop", "system:serviceaccounts:shop system:serviceaccounts system:authenticated"},
		{openShift, "ann", "", "dba system:authenticated:oauth system:authenticated"},
		{openShift, "kube:admin", "", "system:cluster-admins system:authenticated"},
		{openShift, "system:serviceaccount:shop:web", "", "system:serviceaccounts:shop system:serviceaccounts system:authenticated"},
	} {
		var groups []string
		for _, membership := range c.snapshot.Identify(c.user, strings.Fields(c.given)).Groups {
			groups = append(groups, membership.Group)
		}
		NewWithT(t).Expect(line(groups...)).To(Equal(c.wants), "%s in %s", c.user, c.given)
	}
}
