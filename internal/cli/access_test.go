package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/golden"
)

const (
	shopAccess = " -f ../../docs/examples/access.yaml"
	quarter    = " -f ../../docs/examples/review"
	labAccess  = " -f testdata/access.yaml"
)

func TestAccessReviewOfFiles(t *testing.T) {
	for name, line := range map[string]string{
		"who-can":           "posture who-can get secret db-password" + shopAccess,
		"who-can-json":      "posture who-can get secrets -A -o json" + shopAccess,
		"who-can-csv":       "posture who-can get secrets -A -o csv" + shopAccess + labAccess,
		"who-can-missing":   "posture who-can get kilns.example.com -n lab" + labAccess,
		"who-can-chains":    "posture who-can delete nodes" + quarter,
		"report-access":     "posture report access" + quarter,
		"report-access-csv": "posture report access -n search -o csv" + quarter,
		"can":               "posture can alice --group developers" + shopAccess + labAccess,
		"can-json":          "posture can sa/backup -o json" + shopAccess,
		"can-csv":           "posture can group/dba -A -o csv" + shopAccess + labAccess,
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, "", line)
			NewWithT(t).Expect(golden.Compare(name, fmt.Sprintf("$ %s\n%s--- standard error\n%s--- exit %d\n", line, r.out, r.err, r.code))).To(Succeed())
		})
	}
}

func TestTheGateOnAccessFailsOnlyForWhatIsNew(t *testing.T) {
	grant := func(binding, subject, namespace, rule string) string {
		return fmt.Sprintf(`---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %[1]s, namespace: %[3]s}, rules: [{apiGroups: [""], %[4]s}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s, namespace: %[3]s}, roleRef: {kind: Role, name: %[1]s}, subjects: [%[2]s]}
`, binding, subject, namespace, rule)
	}
	group := func(users string) string {
		return "---\n{apiVersion: user.openshift.io/v1, kind: Group, metadata: {name: dba}, users: [" + users + "]}\n"
	}
	const (
		dba, ann   = "{kind: Group, name: dba}", "{kind: User, name: ann}"
		two, one   = "verbs: [get], resources: [secrets], resourceNames: [a, b]", "verbs: [get], resources: [secrets], resourceNames: [a]"
		all        = "verbs: [list], resources: [secrets]"
		toEditRole = "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: e}, roleRef: {kind: ClusterRole, name: edit}, subjects: [" + ann + "]}\n"
	)
	accepted := grant("db", dba, "shop", two)
	earlier := filepath.Join(t.TempDir(), "earlier.json")
	// As PowerShell's > would end its lines, and with a byte-order mark.
	saved := "\ufeff" + strings.ReplaceAll(run(t, accepted+group("bob"), "posture report access -f - -o json").out, "\n", "\r\n")
	NewWithT(t).Expect(os.WriteFile(earlier, []byte(saved), 0o600)).To(Succeed())
	for name, c := range map[string]struct {
		files, flags string
		code         int
		says         string
	}{
		"the same":                     {accepted + group("bob"), "", 0, "Nothing has changed"},
		"a renamed binding":            {grant("other", dba, "shop", two) + group("bob"), "", 0, "Nothing has changed"},
		"fewer names":                  {grant("db", dba, "shop", one) + group("bob"), "", 0, "Gone: Group dba"},
		"a harmless grant":             {accepted + grant("pods", ann, "shop", "verbs: [get], resources: [pods]") + group("bob"), "", 0, "Nothing has changed"},
		"a member less":                {accepted + group(""), "", 0, "Left Group dba: bob"},
		"all names":                    {grant("db", dba, "shop", all) + group("bob"), "", 3, "New: Group dba"},
		"another namespace":            {accepted + grant("db", dba, "lab", one), "", 3, "Reads Secrets named a in lab"},
		"another subject":              {accepted + grant("ann", ann, "shop", one), "", 3, "failed: new risks for User ann"},
		"a member more":                {accepted + group("bob, eve"), "", 3, "Joined Group dba: eve"},
		"a role that is not known":     {accepted + toEditRole, "", 3, "New: User ann"},
		"a file that cannot be judged": {accepted + "---\n{apiVersion: argoproj.io/v1alpha1, kind: Bundle, metadata: {name: a}, spec: {roleRef: {}}}\n", "", 4, "Not judged"},
		"another scope":                {accepted, " -n shop", 2, "is a review of all namespaces"},
		"a sheet marks it":             {accepted + grant("ann", ann, "shop", one), " -o csv", 3, ",new\n"},
		"a page keeps a name as text":  {accepted + grant("x", "{kind: User, name: '<script>'}", "shop", one), " -o html", 3, "<h3>User &lt;script&gt;</h3>"},
	} {
		t.Run(name, func(t *testing.T) {
			g, r := NewWithT(t), run(t, c.files, "posture report access -f - --fail-on new --since "+earlier+c.flags)
			g.Expect(r.code).To(Equal(c.code), r.err)
			g.Expect(r.out + r.err).To(ContainSubstring(c.says))
		})
	}
}

func TestAccessReviewSaysWhatIsWrong(t *testing.T) {
	const (
		head      = "apiVersion: rbac.authorization.k8s.io/v1\n"
		role      = head + "kind: Role\nmetadata: {name: r}\nrules: [{apiGroups: [%s], resources: [pods, kilns], verbs: [get]}]\n"
		binding   = head + "kind: %s\nmetadata: {name: b}\nroleRef: {kind: Role, name: r}\nsubjects: [{kind: %s, name: ann}]\n"
		toDefault = head + "kind: RoleBinding\nmetadata: {name: b}\nroleRef: {kind: ClusterRole, name: '%s'}\nsubjects: [{kind: User, name: ann}]\n"
	)
	bound := fmt.Sprintf(role, `""`) + "---\n" + fmt.Sprintf(binding, "RoleBinding", "User")
	for _, c := range []struct {
		line, input string
		code        int
		says        string
	}{
		{"can" + shopAccess, "", 2, "give one subject"},
		{"can", "", 1, "no cluster is configured"},
		{"report access --fail-on new" + quarter, "", 2, "needs --since"},
		{"report access --fail-on old" + quarter, "", 2, "use one of new"},
		{"report access --since nowhere.json" + quarter, "", 1, "nowhere.json"},
		{"report access --since testdata/pods.json" + quarter, "", 1, "is not the output of posture report access -o json: it has no subjects"},
		{"report access --since testdata/access.yaml" + quarter, "", 1, "is not the output of posture report access -o json"},
		{"report access -f -", fmt.Sprintf(toDefault, "edit"), 4, "Has a role that the files lack: ClusterRole edit in default"},
		{"report access -f -", fmt.Sprintf(toDefault, "cluster-admin"), 0, "Reads Secrets in default"},
		{"can ann bob", "", 2, "give one subject"},
		{"can group/", "", 2, "no name after the slash"},
		{"can sa/a/b/c", "", 2, "is no service account"},
		{"can system:serviceaccount:shop", "", 2, "is no service account"},
		{"can ann --group=", "", 2, "--group needs a name"},
		{"can ann", "", 1, "no cluster is configured"},
		{"can sa/web" + shopAccess + labAccess, "", 2, "the files have several namespaces"},
		{"can https://issuer/ann#1" + shopAccess, "", 0, "What User https://issuer/ann#1 can do in namespace shop"},
		{"can backup" + shopAccess, "", 0, "did you mean sa/shop/backup?"},
		{"can --group system:masters" + shopAccess, "", 0, "Anything: "},
		{"can ann -f -", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\n", 1, "the files hold no role and no binding"},
		{"can ann -f - -n web", bound, 0, "in web, through RoleBinding b"},
		{"can ann -f -", bound + "---\n" + fmt.Sprintf(role, "apps"), 0, "defined twice with different rules"},
		{"can ann -f -", fmt.Sprintf(binding, "ClusterRoleBinding", "User"), 4, `roleRef.kind cannot be "Role"`},
		{"can ann -f -", fmt.Sprintf(binding, "RoleBinding", "user"), 4, `subjects[0].kind is "user"`},
		{"can ann -f -", "apiVersion: authorization.openshift.io/v1\nkind: Role\nmetadata: {name: b}\n", 4, "only the roles of rbac"},
		{"can ann -f -", "{apiVersion: authorization.openshift.io/v1, kind: RoleBinding, metadata: {name: b}, roleRef: {name: r, namespace: default}, userNames: [ann]}\n---\n" + fmt.Sprintf(role, `""`), 0, "through RoleBinding b"},
		{"can ann -f -", head + "kind: Role\nmetadata: {name: r}\nrules: [{verbs: get}]\n", 1, "expected a list"},
		{"can ann -f -", "apiVersion: a.io/v1\nkind: Bundle\nmetadata: {name: b}\nspec: {roleRef: {name: admin}}\n", 4, "Bundle b: it holds a binding"},
		{"can sa/posture-operator -n ops -f ../../config/chart", "", 0, "in ops, through RoleBinding posture-operator"},
		{"who-can patch namespaces -f ../../config/default", "", 0, "ServiceAccount posture-system/posture-operator"},
		{"can alice -A --exclude testdata/access.yaml" + labAccess + shopAccess, "", 0, "Role shop/db-password"},
		{"can ann -f -", "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: h}\n", 4, "it names no source"},
		{"can ann -f -", "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a}\n", 4, "it names no source"},
		{"who-can get secrets -f -", fmt.Sprintf(toDefault, "cluster-admin"), 4, "User ann  do anything"},
		{"who-can use scc anyuid -f -", fmt.Sprintf(toDefault, "system:openshift:scc:anyuid"), 4, "User ann  use securitycontextconstraints named anyuid"},
		{"who-can get secretz" + shopAccess, "", 1, `knows no resource type "secretz"`},
		{"who-can get kilns -f -", fmt.Sprintf(role, "a.io, b.io"), 1, "give one, as in kilns.a.io"},
		{"who-can get kilns -f -", fmt.Sprintf(role, "a.io"), 0, "get kilns.a.io in namespace default"},
		{"who-can get fur/status" + labAccess, "", 0, "get furnaces.example.com/status."},
		{"who-can get cronjobs.v1.batch" + shopAccess, "", 0, "get cronjobs.batch in namespace shop"},
		{"who-can get secrets -n shop" + shopAccess + " testdata/access.yaml", "", 0, "get secrets in namespace shop"},
		{"who-can use scc anyuid" + shopAccess, "", 0, "the files do not hold the SCC"},
		{"who-can get /%zz", "", 2, "invalid URL escape"},
	} {
		t.Run(c.line, func(t *testing.T) {
			g, r := NewWithT(t), run(t, c.input, "posture "+c.line)
			g.Expect(r.code).To(Equal(c.code), r.err)
			g.Expect(r.out + r.err).To(ContainSubstring(c.says))
		})
	}
}
