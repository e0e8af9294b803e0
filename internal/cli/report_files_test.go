package cli_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// These are the parts of the manifests below, each of which is one line of YAML.
const (
	passingContext = "securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}"
	passingSpec    = "{containers: [{name: c, image: i, " + passingContext + "}]}"
	privilegedSpec = "{containers: [{name: c, image: i, securityContext: {privileged: true}}]}"
	restrictedGate = "--level restricted --fail-on blockers"
)

func podIn(namespace, spec string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: " + namespace + "}, spec: " + spec + "}\n---\n"
}

func deploymentIn(namespace, spec string) string {
	return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: " + namespace + "}, spec: {template: {spec: " + spec + "}}}\n---\n"
}

func namespaceAt(name, level string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + ", labels: {pod-security.kubernetes.io/enforce: " + level + "}}}\n---\n"
}

func policyWith(fields string) string {
	return "{apiVersion: posture-operator.io/v1alpha1, kind: PodSecurityPolicySync, metadata: {name: all}, spec: {namespaceSelector: {}, " + fields + "}}\n---\n"
}

// inRepository writes files, and makes their directory the present one.
func inRepository(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		NewWithT(t).Expect(os.MkdirAll(filepath.Dir(name), 0o700)).To(Succeed())
		NewWithT(t).Expect(os.WriteFile(name, []byte(text), 0o600)).To(Succeed())
	}
}

func TestAGateOnFiles(t *testing.T) {
	fixture, err := os.ReadFile("../../test/controlplane/fixtures/sccs.yaml")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	const (
		release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}}\n---\n"
		binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b, namespace: shop}, " +
			"roleRef: {kind: ClusterRole, name: 'system:openshift:scc:privileged'}, subjects: [{kind: ServiceAccount, name: old}]}\n---\n"
		vendorSCC = "{apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints, metadata: {name: b}, users: ['system:serviceaccount:backup:b']}\n---\n"
		exception = "source: Workloads, loosest: restricted, exceptions: [{namespace: shop, level: privileged, reason: SEC-1, until: "
	)
	sccs, good, bad := string(fixture)+"\n---\n", podIn("shop", passingSpec), deploymentIn("shop", privilegedSpec)
	withField := func(field string) string {
		return podIn("shop", strings.Replace(passingSpec, "name: c,", "name: c, "+field+",", 1))
	}
	for name, c := range map[string]struct {
		// text is a.yaml, and other is b.yaml.
		text, other, flags string
		code               int
		says               string
	}{
		"what passes":                       {good, "", restrictedGate, 0, ""},
		"a HelmRelease is not judged":       {good, release, restrictedGate, 4, "b.yaml:1: HelmRelease web: it names no source"},
		"standards that are not known yet":  {good, "", restrictedGate + " --version v1.99", 4, "not those of v1.99"},
		"a blocker outranks that":           {bad, release, restrictedGate, 3, "HelmRelease web"},
		"excluding it accepts that":         {good, release, restrictedGate + " --exclude b.yaml", 0, "1 excluded"},
		"with no gate it is only listed":    {"", release, "", 0, "1 not judged"},
		"a broken file in a directory":      {good, "a: [", restrictedGate, 4, "b.yaml:1: invalid YAML"},
		"a broken file that is named":       {good, "a: [", restrictedGate + " -f b.yaml", 1, "b.yaml:1: invalid YAML"},
		"a pattern that matches nothing":    {good, "", restrictedGate + " --exclude c.yaml", 0, "--exclude c.yaml matches nothing"},
		"nothing is left to check":          {good, "", restrictedGate + " --exclude a.yaml", 4, "nothing to check"},
		"only a namespace":                  {namespaceAt("shop", "restricted"), "", restrictedGate, 4, "no workload was found"},
		"no target":                         {bad, "", "--fail-on blockers", 4, "give one with --level"},
		"another namespace's target":        {bad, namespaceAt("other", "restricted"), "--fail-on blockers", 4, "give one with --level"},
		"a target and a pod elsewhere":      {bad, namespaceAt("other", "restricted") + podIn("other", passingSpec), "--fail-on blockers", 4, "sets a level in shop"},
		"an empty namespace with no target": {good + namespaceAt("shop", "restricted"), "{apiVersion: v1, kind: Namespace, metadata: {name: idle}}", "--fail-on blockers", 0, ""},
		"a second manifest of a namespace":  {namespaceAt("shop", "baseline") + bad, namespaceAt("shop", "privileged"), "--fail-on blockers", 3, "the stricter counts"},
		"a label that is no level":          {namespaceAt("shop", "'${LEVEL}'") + bad, "", "--fail-on blockers", 4, `its enforce label is "${LEVEL}"`},
		"another namespace's SCC":           {bad, vendorSCC, "--fail-on privileged", 3, ""},
		"SCCs that would not admit it":      {bad, sccs, "--fail-on privileged", 3, ""},
		"another namespace's pod":           {bad + strings.Replace(podIn("other", passingSpec), "name: p,", "name: p, ownerReferences: [{kind: Job, name: j, controller: true}],", 1), sccs, restrictedGate, 3, ""},
		"the older name of the account":     {podIn("shop", "{serviceAccount: old, "+passingSpec[1:]) + binding, sccs, "--fail-on privileged", 3, "account old may use SCC privileged"},
		"a grant of an SCC that is missing": {good + strings.ReplaceAll(binding, "scc:privileged", "scc:vendor"), "", "--fail-on privileged", 4, "it grants SCC vendor, which the files do not hold"},
		"a grant of a default SCC":          {good + binding, "", "--fail-on privileged", 3, "may use SCC privileged"},
		"that grant, judged by workloads":   {good + binding, "", "--fail-on privileged --source Workloads", 0, ""},
		"a build label":                     {strings.Replace(podIn("shop", privilegedSpec), "name: p,", "name: p, labels: {openshift.io/build.name: x},", 1), "", restrictedGate, 3, ""},
		"a saved status":                    {podIn("shop", privilegedSpec+", status: {phase: Succeeded}"), "", restrictedGate, 3, ""},
		"a saved deletion": {
			"{apiVersion: v1, kind: Namespace, metadata: {name: shop, deletionTimestamp: '2020-01-01T00:00:00Z'}}\n---\n" + bad,
			policyWith("source: Workloads, loosest: baseline"), "--fail-on blockers", 3, "",
		},
		"a placeholder with no bearing":   {withField("ports: [{containerPort: '${PORT}'}]"), "", restrictedGate, 0, `containerPort: expected a whole number, found a string, "${PORT}"`},
		"a quantity that is none":         {withField("resources: {limits: {memory: 2GB, cpu: '1e-99999999'}}"), "", restrictedGate, 0, `limits.memory: expected a quantity such as 500m, 2G or 2Gi, found a string, "2GB"`},
		"a placeholder in a security key": {withField("ports: [{hostPort: '${PORT}'}]"), good, restrictedGate, 4, "hostPort: expected a whole number"},
		"a port on the host's network":    {podIn("shop", "{hostNetwork: true, containers: [{name: c, image: i, ports: [{containerPort: 80}]}]}"), "", restrictedGate, 3, "hostPort"},
		"a harmless key given twice":      {withField("ports: [{containerPort: 1}], ports: []"), "", restrictedGate, 0, "ports is repeated: the last one counts"},
		"a security key given twice":      {podIn("shop", "{hostPID: true, hostPID: false, "+passingSpec[1:]), "", restrictedGate, 4, "spec.hostPID is repeated"},
		"a key that holds one":            {withField("ports: [{hostPort: 1}], ports: []"), "", restrictedGate, 4, "ports is repeated, and"},
		"a merge after a security key":    {podIn("shop", "{hostPID: true, <<: {hostPID: false}, "+passingSpec[1:]), "", restrictedGate, 4, "spec.hostPID is repeated"},
		"an override of a merged key":     {podIn("shop", "{<<: {hostPID: true}, hostPID: false, "+passingSpec[1:]), "", restrictedGate, 0, ""},
		"a security key twice in JSON": {
			good, `{"apiVersion": "v1", "kind": "Pod", "spec": {"hostPID": true, "hostPID": false, "containers": [{}]}}`, "--fail-on privileged", 4, "spec.hostPID is repeated",
		},
		"a Template's parameter": {
			"{apiVersion: template.openshift.io/v1, kind: Template, parameters: [{name: P, value: 'true'}], objects: [" +
				strings.TrimSuffix(podIn("x", "{hostPID: '${{P}}', "+passingSpec[1:]), "\n---\n") + "]}", "", restrictedGate, 3, "host namespaces",
		},
		"a mistyped policy":       {good, policyWith("modes: [enfroce], tighten: never"), "-f b.yaml", 1, `"enfroce": use enforce, audit, warn; spec.tighten is "never"`},
		"an exception":            {bad, policyWith(exception + "'2999-01-01T00:00:00Z'}]"), restrictedGate + ",privileged", 0, "warning: in shop, an exception allows privileged until 2999-01-01T00:00:00Z (SEC-1)"},
		"an exception that ended": {bad, policyWith(exception + "'2001-01-01T00:00:00Z'}]"), restrictedGate, 3, "shop: the exception that allowed privileged ended"},
	} {
		t.Run(name, func(t *testing.T) {
			inRepository(t, map[string]string{"a.yaml": c.text, "b.yaml": c.other})
			g, r := NewWithT(t), run(t, "", "posture report -f . "+c.flags)
			g.Expect(r.code).To(Equal(c.code), r.out+r.err)
			g.Expect(r.out + r.err).To(ContainSubstring(c.says))
		})
	}
}

func TestEveryWordOfAPolicyIsCheckedAsTheServerWould(t *testing.T) {
	g := NewWithT(t)
	files, _ := filepath.Glob("../../config/crd/bases/*podsecuritypolicysyncs.yaml")
	g.Expect(files).To(HaveLen(1))
	text, err := os.ReadFile(files[0])
	g.Expect(err).NotTo(HaveOccurred())
	var crd apiextensionsv1.CustomResourceDefinition
	g.Expect(yaml.Unmarshal(text, &crd)).To(Succeed())
	checked := 0
	for field, schema := range crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties {
		form := field + ": WORD"
		if schema.Items != nil {
			schema, form = *schema.Items.Schema, field+": [WORD]"
		}
		if field != "loosest" {
			form += ", loosest: baseline"
		}
		report := func(word string) result {
			return run(t, podIn("shop", passingSpec)+policyWith(strings.Replace(form, "WORD", word, 1)), "posture report -f -")
		}
		for _, word := range schema.Enum {
			g.Expect(report(string(word.Raw)).err).NotTo(ContainSubstring(": use "), field)
			g.Expect(report("mistyped").err).To(ContainSubstring(`is "mistyped": use `), field)
			checked++
		}
	}
	g.Expect(checked).To(BeNumerically(">", 10))
}

func TestEveryFormatSaysWhatWasNotJudged(t *testing.T) {
	for _, format := range []string{"table", "json", "yaml", "csv", "html", "sarif"} {
		r := run(t, "", "posture report -f ../../docs/examples/repository -o "+format)
		NewWithT(t).Expect(r.out).To(And(ContainSubstring("repository/flux.yaml"), ContainSubstring("HelmRepository shop: the files lack it")), format)
	}
}

func sarifOf(t *testing.T, flags string) *sarif.Report {
	t.Helper()
	g, r := NewWithT(t), run(t, "", "posture report --level restricted -o sarif "+flags)
	report, err := sarif.FromString(r.out)
	g.Expect(err).NotTo(HaveOccurred(), r.err)
	g.Expect(report.Validate()).To(Succeed())
	// The library drops what it does not know before it validates. Only a property bag may hold such keys.
	strict := json.NewDecoder(bytes.NewReader(regexp.MustCompile(`,\s*"security-severity": "[\d.]+"`).ReplaceAll([]byte(r.out), nil)))
	strict.DisallowUnknownFields()
	g.Expect(strict.Decode(&sarif.Report{})).To(Succeed())
	return report
}

func TestSARIFHasWhatGitHubNeeds(t *testing.T) {
	g, report := NewWithT(t), sarifOf(t, "-f ../../docs/examples/repository").Runs[0]
	for _, rule := range report.Tool.Driver.Rules {
		g.Expect([]*string{rule.ID, rule.ShortDescription.Text, rule.FullDescription.Text, rule.Help.Text}).To(HaveEach(HaveValue(Not(BeEmpty()))))
	}
	fingerprints := map[string]bool{}
	for _, result := range report.Results {
		g.Expect(report.Tool.Driver.Rules[result.RuleIndex].ID).To(Equal(result.RuleID))
		at := result.Locations[0].PhysicalLocation
		text, err := os.ReadFile(*at.ArtifactLocation.URI)
		g.Expect(err).NotTo(HaveOccurred())
		line := strings.Split(string(text), "\n")[*at.Region.StartLine-1]
		g.Expect(at.Region.EndLine).To(Equal(at.Region.StartLine))
		g.Expect(*at.Region.EndColumn).To(And(BeNumerically(">", *at.Region.StartColumn), BeNumerically("<=", len(line)+1)))
		fingerprints[result.PartialFingerprints["posture/v1"]] = true
	}
	g.Expect(fingerprints).To(And(HaveLen(len(report.Results)), Not(BeEmpty())))
}

func TestAFingerprintOutlastsEditsAroundIt(t *testing.T) {
	first := func(text string) *sarif.Result {
		inRepository(t, map[string]string{"my app.yaml": text})
		return sarifOf(t, "-f .").Runs[0].Results[0]
	}
	before := first(podIn("shop", privilegedSpec))
	after := first("# a comment\n" + podIn("shop", strings.Replace(privilegedSpec, "[", "[{name: new, "+passingContext+"}, ", 1)))
	g := NewWithT(t)
	g.Expect(after.Locations).NotTo(Equal(before.Locations))
	g.Expect(after.PartialFingerprints).To(Equal(before.PartialFingerprints))
	g.Expect(after.Locations[0].PhysicalLocation.ArtifactLocation.URI).To(HaveValue(Equal("my%20app.yaml")))
}

func TestASecurityFieldGivenTwiceNeverPassesOnceRendered(t *testing.T) {
	const (
		chart = "{apiVersion: v2, name: c, version: 1.0.0}"
		twice = "hostPID: true, hostPID: false, "
	)
	for name, files := range map[string]map[string]string{
		"in a template": {"Chart.yaml": chart, "templates/p.yaml": podIn("shop", "{"+twice+passingSpec[1:])},
		"in the values": {"Chart.yaml": chart, "values.yaml": "{" + twice + "}", "templates/p.yaml": podIn("shop", "{ hostPID: {{ .Values.hostPID }}, "+passingSpec[1:])},
		"in a patch": {
			"kustomization.yaml": "{resources: [p.yaml], patches: [{path: patch.yaml}]}", "p.yaml": podIn("shop", passingSpec),
			"patch.yaml": podIn("shop", "{hostPID: false, hostPID: true}"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			inRepository(t, files)
			g, r := NewWithT(t), run(t, "", "posture report -f . "+restrictedGate)
			g.Expect(r.code).To(BeElementOf(3, 4), r.out+r.err)
			g.Expect(r.out).To(MatchRegexp("hostPID.* (is repeated|already defined)"))
		})
	}
}
