package facts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/internal/words"
)

// sccRolePrefix starts the name of the ClusterRole that OpenShift keeps for the use of an SCC.
const sccRolePrefix = "system:openshift:scc:"

// fileAccess is what manifests say of who may use which SCC. Its maps are by namespace, with the ClusterRoles and the
// ClusterRoleBindings under "". Where several manifests give one name, all of them count.
type fileAccess struct {
	sccs     []*scc.SCC
	accounts map[string][]string
	// rules holds those that allow the use of an SCC, by the role's name.
	rules    map[string]map[string][]rbacv1.PolicyRule
	bindings map[string][]fileBinding
}

type fileBinding struct {
	access.Binding

	object files.Object
}

func newFileAccess() fileAccess {
	return fileAccess{accounts: map[string][]string{}, rules: map[string]map[string][]rbacv1.PolicyRule{}, bindings: map[string][]fileBinding{}}
}

func (f *Files) addSCC(object files.Object) error {
	var scc scc.SCC
	err := f.decoder.DecodeWhatMatters(object, &scc, outsideMetadata)
	if isDecoded(err) {
		f.access.sccs = append(f.access.sccs, &scc)
	}
	return err
}

func (f *Files) addRole(object files.Object, namespace string) error {
	var decoded rbacv1.ClusterRole // It has all of a Role's fields.
	text := string(object.JSON())
	mayGrant := strings.Contains(text, "securitycontextconstraints") || strings.Contains(text, "*")
	err := f.decoder.DecodeWhatMatters(object, &decoded, func(field fieldpath.Path) bool { return mayGrant && outsideMetadata(field) })
	if isDecoded(err) {
		f.access.addRules(namespace, object.Name, decoded.Rules)
	}
	return err
}

func (a *fileAccess) addRules(namespace, role string, rules []rbacv1.PolicyRule) {
	for _, rule := range rules {
		if _, matters := scc.NewRole(role, []rbacv1.PolicyRule{rule}); matters {
			if a.rules[namespace] == nil {
				a.rules[namespace] = map[string][]rbacv1.PolicyRule{}
			}
			a.rules[namespace][role] = append(a.rules[namespace][role], rule)
		}
	}
}

func (f *Files) addBinding(object files.Object, namespace string) error {
	var decoded rbacv1.RoleBinding
	err := f.decoder.DecodeWhatMatters(object, &decoded, outsideMetadata)
	if !isDecoded(err) {
		return err
	}
	// OpenShift's older form of a binding leaves the kind out.
	decoded.RoleRef.Kind = cmp.Or(decoded.RoleRef.Kind, "ClusterRole")
	binding := access.NewBinding(namespace, object.Name, decoded.RoleRef, decoded.Subjects)
	f.access.bindings[namespace] = append(f.access.bindings[namespace], fileBinding{binding, object})
	// Manifests seldom hold the roles that OpenShift makes itself.
	if scc, isSCCRole := strings.CutPrefix(binding.Role.Name, sccRolePrefix); isSCCRole && binding.Role.IsCluster() && f.access.rules[""][binding.Role.Name] == nil {
		f.access.addRules("", binding.Role.Name, []rbacv1.PolicyRule{{
			Verbs: []string{"use"}, APIGroups: []string{"security.openshift.io"}, Resources: []string{"securitycontextconstraints"}, ResourceNames: []string{scc},
		}})
	}
	return err
}

func (a *fileAccess) local(namespace string) scc.LocalAccess {
	local := scc.LocalAccess{Accounts: a.accounts[namespace]}
	for name, rules := range a.rules[namespace] {
		role, _ := scc.NewRole(name, rules)
		local.Roles = append(local.Roles, role)
	}
	for _, binding := range a.bindings[namespace] {
		local.Bindings = append(local.Bindings, binding.Binding)
	}
	return local
}

// cluster is nil if there is no SCC.
func (a *fileAccess) cluster() *scc.Access {
	if len(a.sccs) == 0 {
		return nil
	}
	slices.SortStableFunc(a.sccs, func(a, b *scc.SCC) int { return cmp.Compare(a.Name, b.Name) })
	clusterWide := a.local("")
	return scc.NewAccess(a.sccs, clusterWide.Roles, clusterWide.Bindings)
}

func (a *fileAccess) namespaces() []string {
	all := slices.Concat(slices.Collect(maps.Keys(a.accounts)), slices.Collect(maps.Keys(a.rules)), slices.Collect(maps.Keys(a.bindings)))
	return slices.DeleteFunc(all, func(namespace string) bool { return namespace == "" })
}

// unknownGrants returns the bindings that let service accounts use an SCC by a name that no manifest has.
func (a *fileAccess) unknownGrants(inScope func(namespace string) bool) []files.NotJudged {
	var unknown []files.NotJudged
	for _, namespace := range slices.Sorted(maps.Keys(a.bindings)) {
		for _, binding := range a.bindings[namespace] {
			reachesPods := slices.ContainsFunc(binding.Subjects, func(subject access.Subject) bool {
				accounts, ok := subject.Accounts()
				return ok && (cmp.Or(namespace, accounts.Namespace) == "" || inScope(cmp.Or(namespace, accounts.Namespace)))
			})
			if missing := a.missingSCCs(binding.Binding, namespace); reachesPods && len(missing) > 0 {
				unknown = append(unknown, binding.object.NotJudged(fieldpath.New("roleRef"), fmt.Sprintf(
					"it grants SCC %s, which the files do not hold: add the cluster's SCCs with another -f, or use --source Workloads", words.Some(missing, 3))))
			}
		}
	}
	return unknown
}

func (a *fileAccess) missingSCCs(binding access.Binding, namespace string) []string {
	if binding.Role.IsCluster() {
		namespace = ""
	}
	var missing []string
	for _, rule := range a.rules[namespace][binding.Role.Name] {
		// A rule for all resources that happens to list names is not about SCCs.
		if slices.Contains(rule.Resources, "securitycontextconstraints") {
			missing = append(missing, rule.ResourceNames...)
		}
	}
	return slices.DeleteFunc(words.SortedSet(missing), func(name string) bool {
		return slices.ContainsFunc(a.sccs, func(scc *scc.SCC) bool { return scc.Name == name })
	})
}
