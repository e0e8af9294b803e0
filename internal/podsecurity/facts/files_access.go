package facts

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/posture-operator/posture/internal/access"
	accessfacts "github.com/posture-operator/posture/internal/access/facts"
	"github.com/posture-operator/posture/internal/files"
	fileobject "github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/internal/words"
)

// fileAccess is what manifests say of who may use which SCC.
type fileAccess struct {
	sccs []*scc.SCC
	// accounts has the names of the service accounts, by namespace.
	accounts map[string][]string
	rbac     *accessfacts.Files
	// unread are the roles and bindings that could not be read. They matter only if the files hold an SCC.
	unread []files.NotJudged
}

func newFileAccess(namespace string) fileAccess {
	return fileAccess{accounts: map[string][]string{}, rbac: accessfacts.NewFiles(namespace)}
}

func (f *Files) addSCC(object files.Object) error {
	var scc scc.SCC
	err := f.decoder.DecodeWhatMatters(object, &scc, outsideMetadata)
	if isDecoded(err) {
		f.access.sccs = append(f.access.sccs, &scc)
	}
	return err
}

// addRBAC returns a fault at once only if the object speaks of SCCs. Without SCCs, RBAC has no bearing on Pod Security.
func (a *fileAccess) addRBAC(object files.Object) error {
	err := a.rbac.Add(object)
	fault, isFault := fileobject.AsNotJudged(err)
	if !isFault || mentionsSCCs(object) {
		return err
	}
	a.unread = append(a.unread, fault)
	return nil
}

func mentionsSCCs(object files.Object) bool {
	text := object.JSON()
	return bytes.Contains(text, []byte("securitycontextconstraints")) || bytes.Contains(text, []byte(":scc:"))
}

// fileGrants is fileAccess once all of the files are read. Its maps are by namespace, with the ClusterRoles and the
// ClusterRoleBindings under "".
type fileGrants struct {
	*fileAccess

	// known are the files' SCCs and the defaults that are assumed, by name. There are none without a sign of OpenShift.
	known    []*scc.SCC
	snapshot access.Snapshot
	warnings []string
	// roles has those that allow the use of an SCC.
	roles    map[string][]scc.Role
	bindings map[string][]access.Binding
}

func (a *fileAccess) resolve() (*fileGrants, error) {
	snapshot, warnings, err := a.rbac.Snapshot()
	if err != nil {
		return nil, err
	}
	g := &fileGrants{
		fileAccess: a, known: slices.Clone(a.sccs), snapshot: snapshot, warnings: warnings,
		roles: map[string][]scc.Role{}, bindings: map[string][]access.Binding{},
	}
	for key, rules := range snapshot.Rules {
		if role, ok := scc.NewRole(key.Name, rules); ok {
			g.roles[key.Namespace] = append(g.roles[key.Namespace], role)
		}
	}
	for _, binding := range snapshot.Bindings {
		g.bindings[binding.Namespace] = append(g.bindings[binding.Namespace], binding)
	}
	g.assumeDefaults()
	slices.SortStableFunc(g.known, func(a, b *scc.SCC) int { return cmp.Compare(a.Name, b.Name) })
	return g, nil
}

// assumeDefaults adds what every OpenShift cluster has to files that hold an SCC or grant a default one. Files with
// both the usual and the loosest default are taken to hold all of their cluster's.
func (g *fileGrants) assumeDefaults() {
	defaults := scc.Defaults()
	grantsDefault := func(binding access.Binding) bool {
		isDefault := func(name string) bool { return hasSCC(defaults, name) }
		return reachesPods(binding, func(string) bool { return true }) && slices.ContainsFunc(g.namedSCCs(binding), isDefault)
	}
	if len(g.sccs) == 0 && !slices.ContainsFunc(g.snapshot.Bindings, grantsDefault) {
		return
	}
	holdsAll := hasSCC(g.sccs, scc.EveryonesDefault) && hasSCC(g.sccs, scc.AllowsEverything)
	for _, assumed := range defaults {
		if !holdsAll && !hasSCC(g.sccs, assumed.Name) {
			g.known = append(g.known, assumed)
		}
		role := scc.DefaultRole(assumed.Name)
		if _, found := g.snapshot.Rules[access.RoleKey{Name: role.Name}]; !found {
			g.roles[""] = append(g.roles[""], role)
		}
	}
}

func hasSCC(sccs []*scc.SCC, name string) bool {
	return slices.ContainsFunc(sccs, func(scc *scc.SCC) bool { return scc.Name == name })
}

// local counts an account that has no manifest, since it may be made elsewhere.
func (g *fileGrants) local(namespace string) scc.LocalAccess {
	return scc.LocalAccess{
		Accounts: g.accounts[namespace], AnyAccount: true, Roles: g.roles[namespace], Bindings: g.bindings[namespace],
	}
}

// cluster is nil if there is no SCC.
func (g *fileGrants) cluster() *scc.Access {
	if len(g.known) == 0 {
		return nil
	}
	index := scc.NewAccess(g.known, g.roles[""], g.bindings[""])
	index.AssumeEveryonesDefault()
	return index
}

func (g *fileGrants) namespaces() []string {
	all := slices.Collect(maps.Keys(g.accounts))
	all = slices.AppendSeq(all, maps.Keys(g.roles))
	all = slices.AppendSeq(all, maps.Keys(g.bindings))
	return slices.DeleteFunc(all, func(namespace string) bool { return namespace == "" })
}

// unknown returns what may let a service account use an SCC in a way that the files do not show.
func (g *fileGrants) unknown(inScope func(namespace string) bool) []files.NotJudged {
	const lacksSCC = "it grants SCC %s, which the files do not hold: " +
		"add the cluster's SCCs with another -f, or use --source Workloads"
	hasSCCs := len(g.known) > 0
	var unknown []files.NotJudged
	if hasSCCs {
		unknown = slices.Clone(g.unread)
	}
	for _, binding := range g.snapshot.Bindings {
		if !reachesPods(binding, inScope) {
			continue
		}
		missing := g.missingSCCs(binding)
		if len(missing) > 0 {
			reason := fmt.Sprintf(lacksSCC, words.Some(missing, 3))
			unknown = append(unknown, g.rbac.Source(binding).NotJudged(fieldpath.New("roleRef"), reason))
		}
		if hasSCCs && g.snapshot.LacksRoleOf(binding) && !binding.Role.IsAssumed() {
			lacking := g.rbac.LackingRole(binding)
			lacking.Reason += ": add the cluster's roles with another -f, or use --source Workloads"
			unknown = append(unknown, lacking)
		}
	}
	return unknown
}

// reachesPods reports whether a binding gives its role to a service account in that account's own namespace.
func reachesPods(binding access.Binding, inScope func(namespace string) bool) bool {
	return slices.ContainsFunc(binding.Subjects, func(subject access.Subject) bool {
		accounts, ok := subject.Accounts()
		namespace := cmp.Or(binding.Namespace, accounts.Namespace)
		isOwn := accounts.Namespace == "" || accounts.Namespace == namespace
		return ok && isOwn && (namespace == "" || inScope(namespace))
	})
}

// missingSCCs returns those that a binding grants, and that are neither in the files nor assumed.
func (g *fileGrants) missingSCCs(binding access.Binding) []string {
	return slices.DeleteFunc(g.namedSCCs(binding), func(name string) bool { return hasSCC(g.known, name) })
}

// namedSCCs returns those that a binding grants by name. A rule for everything is no sign of OpenShift.
func (g *fileGrants) namedSCCs(binding access.Binding) []string {
	role, _ := scc.NewRole(binding.Role.Name, g.snapshot.Rules[binding.RoleKey()])
	var granted []string
	for _, rule := range role.Rules {
		// A rule for all resources that happens to list names is not about SCCs.
		if slices.Contains(rule.Resources, "securitycontextconstraints") {
			granted = append(granted, rule.ResourceNames...)
		}
	}
	return words.SortedSet(granted)
}
