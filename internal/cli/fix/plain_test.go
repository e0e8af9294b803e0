package fix_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	yamlv3 "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/test/golden"
)

var date = regexp.MustCompile(`\d{4}-\d\d-\d\dT00:00:00Z`)

func TestTheDiffAndItsSummary(t *testing.T) {
	g := NewWithT(t)
	shop, err := os.ReadFile("testdata/shop.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	for name, line := range map[string]string{
		"diff": "fix -f testdata/shop.yaml --level restricted",
		"json": "fix -f testdata/shop.yaml --level restricted -n shop -o json",
	} {
		var r result
		// It works on a copy, since fix looks through the whole repository for overlays that use a file.
		t.Run(name, func(t *testing.T) {
			tree{"testdata/shop.yaml": string(shop)}.enter(t)
			r = posture(t, line)
		})
		shown := fmt.Sprintf("$ posture %s\n%s--- standard error\n%s--- exit %d\n", line, r.out, r.err, r.code)
		g.Expect(golden.Compare(name, date.ReplaceAllString(shown, "DATE"))).To(Succeed())
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	plain := deployment("web", bare)
	asJSON, err := yaml.YAMLToJSON([]byte(plain))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		strings.ReplaceAll(plain, "\n", "\r\n"),
	)
	item := "- " + strings.ReplaceAll(strings.TrimSpace(plain), "\n", "\n  ") + "\n"
	for name, content := range map[string]string{
		"crlf.yaml":          "\uFEFF" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"cr.yaml":            strings.ReplaceAll(plain, "\n", "\r"),
		"utf16.yaml":         utf16,
		"no last break.yaml": strings.TrimSpace(plain),
		"a\"é\x1b.yaml":      plain,
		"joined.yaml": "%YAML 1.1\n---\n" + plain + "\uFEFF---\n# two\n" + plain + "...\n--- " +
			string(asJSON) + "\n",
		"indented.yaml": "  " + item[2:],
		"stream.json":   string(asJSON) + string(asJSON) + "\n " + string(asJSON),
		"list.json":     `{"kind": "List", "é": 1, "items": [` + string(asJSON) + ", " + string(asJSON) + "]}",
		"array.json":    "[" + string(asJSON) + ",\n" + string(asJSON) + "]",
		"list.yaml":     "kind: List\nitems:\n" + item + item,
		"long-list.yaml": "kind: List\nitems:\n" + item + "- {apiVersion: v1, kind: ConfigMap, data: {a: " +
			strings.Repeat("x", 1<<20) + "}}\n" + item,
		"long-line.json": `{"kind":"List","é":"` + strings.Repeat("é", 1<<20) + `","items":[` + string(asJSON) + "," +
			string(asJSON) + "]}",
		"long-stream.yaml": plain + "---\n# " + strings.Repeat("x", 1<<20) + "\n" + plain + "---\n" + plain,
		"template.yaml": "apiVersion: template.openshift.io/v1\nkind: Template\n" +
			"parameters: [{name: V, value: '2'}]\nobjects:\n" + strings.Replace(item, ":1", ":${V}", 1),
		"custom.yaml": "apiVersion: batch.volcano.sh/v1alpha1\nkind: Job\nmetadata: {name: f}\nspec:\n  tasks:\n" +
			"  - template:\n      spec: {containers: [{name: a, image: a}]}\n",
	} {
		t.Run(name, func(t *testing.T) {
			g := tree{name: content}.enter(t)
			g.Expect(posture(t, "fix -f . --level restricted --write "+assume).code).To(BeZero())
			written := onDisk(t)
			g.Expect(os.WriteFile(name, []byte(content), 0o644)).To(Succeed())
			g.Expect(fixAndApply(t, "-f .", assume).Left).To(BeEmpty())
			g.Expect(onDisk(t)).To(Equal(written))
			g.Expect(isSubsequence(content, written[name])).To(BeTrue(), "no byte should be lost")
		})
	}
}

func isSubsequence(short, long string) bool {
	for i := range len(long) {
		if short != "" && short[0] == long[i] {
			short = short[1:]
		}
	}
	return short == ""
}

// restyle picks a style for each node, and shares equal maps through anchors.
func restyle(random *rand.Rand, n *yamlv3.Node, seen map[string]*yamlv3.Node) *yamlv3.Node {
	n.Style = 0
	if n.Kind == yamlv3.ScalarNode {
		if n.Tag == "!!str" {
			n.Style = []yamlv3.Style{0, 0, yamlv3.SingleQuotedStyle, yamlv3.DoubleQuotedStyle}[random.IntN(4)]
		}
		return n
	}
	var value any
	_ = n.Decode(&value)
	key := fmt.Sprint(value)
	first := seen[key]
	if first != nil && random.IntN(3) > 0 {
		return &yamlv3.Node{Kind: yamlv3.AliasNode, Value: first.Anchor, Alias: first}
	}
	for i, child := range n.Content {
		n.Content[i] = restyle(random, child, seen)
	}
	if random.IntN(8) == 0 {
		n.Style = yamlv3.FlowStyle
	}
	if seen[key] == nil && random.IntN(2) == 0 {
		n.Anchor, seen[key] = fmt.Sprint("a", len(seen)), n
	}
	return n
}

// The values that come out must not depend on how the file is written, so each style is held against plain JSON.
func TestEveryStyleGivesTheSameObjects(t *testing.T) {
	g := tree{}.enter(t)
	contexts := []string{
		"null", "{}", `{"runAsUser":1000}`, `{"runAsUser":1000}`, `{"runAsUser":0}`, `{"privileged":true}`,
		`{"capabilities":{"drop":["all"]}}`, `{"runAsUser":1000,"capabilities":{"drop":["NET_RAW"]}}`,
	}
	edited := 0
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var items []string
		for i := range 3 {
			pick := func(n int) string { return contexts[random.IntN(n)] }
			spec := fmt.Sprintf(
				`{"securityContext":%s,"initContainers":[{"name":"i","image":"i","securityContext":%s}],`+
					`"containers":[{"name":"c","image":"c","securityContext":%s}]}`,
				pick(5), pick(len(contexts)), pick(4))
			items = append(
				items, fmt.Sprintf(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p%d"},"spec":%s}`, i, spec),
				fmt.Sprintf(
					`{"apiVersion":"kyverno.io/v1","kind":"Policy","metadata":{"name":"k%d"},"spec":%s}`, i, spec,
				))
		}
		random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		plain := `{"kind":"List","items":[` + strings.Join(items, ",") + "]}"
		var root yamlv3.Node
		g.Expect(yamlv3.Unmarshal([]byte(plain), &root)).To(Succeed())
		var styled strings.Builder
		encoder := yamlv3.NewEncoder(&styled)
		encoder.SetIndent(2 + random.IntN(3))
		g.Expect(encoder.Encode(restyle(random, root.Content[0], map[string]*yamlv3.Node{}))).To(Succeed())

		flags := []string{"", assume, "--run-as-user 7"}[random.IntN(3)]
		var results []json.RawMessage
		for name, content := range (tree{"a.json": plain, "a.yaml": styled.String()}) {
			g.Expect(os.WriteFile(name, []byte(content), 0o644)).To(Succeed())
			g.Expect(posture(t, "fix --write -f "+name+" "+flags).code).To(BeElementOf(0, 3))
			g.Expect(posture(t, "fix -f "+name+" "+flags).out).To(BeEmpty())
			fixed, err := yaml.YAMLToJSON([]byte(onDisk(t)[name]))
			g.Expect(err).NotTo(HaveOccurred())
			results = append(results, fixed)
		}
		g.Expect(results[0]).To(MatchJSON(results[1]), "seed %d:\n%s", seed, &styled)
		edited += strings.Count(string(results[0]), "RuntimeDefault")
	}
	g.Expect(edited).To(BeNumerically(">", 30))
}

func TestAnSCCThatAssignsAUserIsEvidence(t *testing.T) {
	g := tree{"web.yaml": deployment("web", bare),
		"legacy.yaml": deployment("legacy", "serviceAccountName: legacy\n"+bare) + `---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: anyuid}
roleRef: {kind: ClusterRole, name: "system:openshift:scc:anyuid"}
subjects: [{kind: ServiceAccount, name: legacy}]
`}.enter(t)
	// Under anyuid it may be root, and a seccomp profile would move it to an SCC that gives it another user.
	g.Expect(fixAndApply(t, "-f . -n shop", "").Changes).To(And(HaveLen(4), HaveEach(HaveField("Name", "web"))))
	g.Expect(onDisk(t)["web.yaml"]).To(And(ContainSubstring("runAsNonRoot: true"), Not(ContainSubstring("runAsUser"))))
}

func TestWindowsPodsGetNoLinuxField(t *testing.T) {
	g := tree{"web.yaml": deployment("web", "nodeSelector: {kubernetes.io/os: windows}\n"+bare)}.enter(t)
	a := fixAndApply(t, "-f .", assume)
	g.Expect(a.Changes).To(BeEmpty())
	g.Expect(a.Left).To(ContainElement(HaveField("Cause", "Windows")))
}

func TestWritingKeepsModesAndStaysUnderThePaths(t *testing.T) {
	before := tree{
		"in/real.txt": deployment("linked", bare),
		"in/web.yaml": deployment("web", bare),
		"out/db.yaml": deployment("db", bare),
	}
	g := before.enter(t)
	g.Expect(os.Chmod("in/web.yaml", 0o640)).To(Succeed())
	g.Expect(os.Symlink("real.txt", "in/link.yaml")).To(Succeed())
	g.Expect(os.Symlink("../out/db.yaml", "in/db.yaml")).To(Succeed())
	r := posture(t, "fix -f in --write "+assume)
	g.Expect(r).To(Equal(result{"", r.err, 3}))
	g.Expect(r.err).To(ContainSubstring("out/db.yaml lies outside the given paths"))
	g.Expect(changedFrom(t, before)).To(Equal([]string{"in/real.txt", "in/web.yaml"}))
	g.Expect(os.Stat("in/web.yaml")).To(HaveField("Mode()", os.FileMode(0o640)))
	g.Expect(os.Readlink("in/link.yaml")).To(Equal("real.txt"))
}

func TestADiffOfFilesElsewhereAppliesAtTheTopOfTheirRepository(t *testing.T) {
	g := tree{".git/HEAD": "", "app/web.yaml": deployment("web", asUser1000), "other/none": ""}.enter(t)
	top, err := filepath.Abs(".")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(posture(t, "fix -f "+top+"/app").out).To(HavePrefix("--- a/app/web.yaml\n"))
	t.Chdir("other")
	r := posture(t, "fix -f ../app")
	g.Expect(r.out).To(HavePrefix("--- a/app/web.yaml\n"))
	g.Expect(r.err).To(MatchRegexp(`git apply in /.*` + filepath.Base(top) + ","))
}

func TestExitCodes(t *testing.T) {
	const release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r}}"
	before := tree{"web.yaml": deployment("web", bare), "release.yaml": release}
	g := before.enter(t)
	for line, want := range map[string]result{
		"fix":                             {"", `"filename" not set`, 2},
		"fix -f web.yaml --run-as-user 0": {"", "0 is root", 2},
		"fix -f - --write":                {"", "cannot edit standard input", 2},
		"fix -f none.yaml":                {"", "no such file", 1},
		"fix -f web.yaml --inspect-cluster --write": {"", "no cluster is configured", 1},
		"fix -f web.yaml --level baseline":          {"", "Nothing to fix in 1 workload", 0},
		"fix -f release.yaml":                       {"", "HelmRelease r", 4},
		"fix -f .":                                  {"", "--inspect-images", 3},
		"fix -f web.yaml -o sarif": {
			`"ruleId": "runAsNonRoot"`, "1 workload would still not meet", 3,
		},
		"fix -f web.yaml -o sarif " + assume:          {`"results": []`, "", 0},
		"fix -f . " + assume:                          {"runAsNonRoot", "HelmRelease r", 4},
		"fix -f . --exclude release.yaml " + assume:   {"runAsNonRoot", "1 fixed", 0},
		"fix -f - --run-as-user 7 --level restricted": {"runAsUser: 7", "1 fixed", 0},
	} {
		r := postureWithInput(t, before["web.yaml"], line)
		g.Expect(r.code).To(Equal(want.code), line)
		g.Expect(r.err).To(ContainSubstring(want.err), line)
		g.Expect(r.out).To(ContainSubstring(want.out), line)
		if want.out == "" {
			g.Expect(r.out).To(BeEmpty(), line)
		}
	}
	g.Expect(onDisk(t)).To(Equal(before))
}
