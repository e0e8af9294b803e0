package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/api/v1alpha1"
)

const (
	gateSettings = "level: restricted\nfailOn: [blockers]\n"
	acceptsAgent = "accept:\n- {kind: Pod, namespace: shop, name: p, checks: [hostNamespaces], reason: It measures the node"
	unseenKind   = "{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: one}, spec: {replicas: 1}}\n---\n"
)

func agentIn(namespace string) string {
	return podIn(namespace, "{hostPID: true, serviceAccountName: agent, "+passingSpec[1:])
}

func TestWhatTheSettingsLetThrough(t *testing.T) {
	const accepted = gateSettings + acceptsAgent + "}\n"
	agent := agentIn("shop")
	for name, c := range map[string]struct {
		settings, objects, flags string
		code                     int
		says                     string
	}{
		"the file turns the gate on":   {gateSettings, agent, "", 3, "blockers in shop"},
		"a flag overrules it":          {gateSettings, agent, "--level privileged", 0, "No blockers"},
		"it overrules a default":       {gateSettings, agent, "--default level=privileged", 3, "blockers in shop"},
		"a default holds without it":   {"failOn: blockers", agent, "--default level=baseline", 3, "would fail baseline"},
		"it can be left out":           {accepted, agent, "--settings= " + restrictedGate, 3, "blockers in shop"},
		"an accepted finding":          {accepted, agent, "", 0, "Accepted by .posture.yaml: 1 finding in 1 workload."},
		"its exception":                {accepted, agent, "", 0, `- {namespace: "shop", serviceAccount: "agent", checks: [hostNamespaces]`},
		"under the gates on levels":    {accepted, agent, "--fail-on baseline,privileged", 0, "Accepted"},
		"another workload under those": {accepted, agent + deploymentIn("shop", privilegedSpec), "--fail-on privileged", 3, "privileged in shop"},
		"another check":                {accepted, podIn("shop", "{hostPID: true, "+privilegedSpec[1:]), "", 3, "Pod p: privileged"},
		"another namespace":            {accepted, agent + agentIn("bank"), "", 3, "failed: blockers in bank\n"},
		"another destination":          {gateSettings + acceptsAgent + ", destination: prod}", agent, "", 3, "matches nothing"},
		"an entry that has ended":      {gateSettings + acceptsAgent + ", until: 2020-01-31}", agent, "", 3, "ended on 2020-01-31"},
		"an entry that has not":        {gateSettings + acceptsAgent + ", until: 2999-01-31}", agent, "", 0, `"2999-01-31"`},
		"an entry for nothing":         {accepted, podIn("shop", passingSpec), "", 0, ".posture.yaml:4: the entry for Pod shop/p matches nothing"},
		"a check for nothing":          {strings.Replace(accepted, "[host", "[hostPorts, host", 1), agent, "", 0, "no longer needs hostPorts"},
		"a mistyped gate":              {"\nfailOn: [blocker]", agent, "--fail-on blockers", 1, `.posture.yaml:2: failOn is "blocker"`},
		"a capability added behind an accepted check": {
			strings.Replace(accepted, "[host", "[capabilities_restricted, host", 1),
			strings.Replace(agent, "capabilities: {", "capabilities: {add: [SYS_ADMIN], ", 1), "", 3, "Pod p: non-default capabilities",
		},
		"the exception for a hostPath": {
			strings.Replace(accepted, "[host", "[restrictedVolumes, host", 1),
			strings.Replace(agent, "hostPID", "volumes: [{name: v, hostPath: {path: /}}], hostPID", 1), "--fail-on blockers,privileged", 0,
			"checks: [hostNamespaces, hostPathVolumes, restrictedVolumes],",
		},
		"one thing not judged": {
			accepted + "- {notJudged: all.yaml, kind: Prometheus, name: one, reason: r}", agent + unseenKind, "", 0, "and 1 not judged",
		},
		"a second of its kind": {
			accepted + "- {notJudged: all.yaml, kind: Prometheus, name: one, reason: r}",
			agent + unseenKind + strings.Replace(unseenKind, "one", "two", 1), "", 4, "Prometheus two",
		},
		"the rest of a kind is listed once": {accepted, agent + unseenKind + strings.Replace(unseenKind, "one", "two", 1), "", 4, "first of 2"},
		"a kind that makes no pod":          {accepted + "- {kind: Prometheus, makesNoPods: true, reason: r}", agent + unseenKind, "", 0, "and 1 not judged"},
		"a kind that is known to": {
			accepted + "- {kind: Deployment, makesNoPods: true, reason: r}", agent + deploymentIn("shop", "{}"), "", 4, "matches nothing",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inRepository(t, map[string]string{".posture.yaml": c.settings, "all.yaml": c.objects})
			g, r := NewWithT(t), run(t, "", "posture report -f . "+c.flags)
			g.Expect(r.out + r.err).To(ContainSubstring(c.says))
			g.Expect(r.code).To(Equal(c.code), r.out+r.err)
		})
	}
}

func TestARepositoryIsAdoptedInOneCommand(t *testing.T) {
	inRepository(t, map[string]string{
		".posture.yaml": "", "a.yaml": agentIn("shop") + unseenKind, "b.jsonnet": "{}", "old/c.yaml": agentIn("old"),
	})
	g := NewWithT(t)
	save := func(name, text string) { g.Expect(os.WriteFile(name, []byte(text), 0o600)).To(Succeed()) }
	adopted := run(t, "", "posture report -f . --exclude old -o accept "+restrictedGate)
	g.Expect(adopted.code).To(BeZero(), adopted.err)
	save(".posture.yaml", strings.ReplaceAll(adopted.out, "Already there", "Reviewed"))
	gated := run(t, "", "posture report -f .")
	g.Expect(gated.err).To(BeEmpty())
	g.Expect(gated.code).To(BeZero())
	g.Expect(run(t, "", "posture fix -f .").code).To(BeZero())

	save("new.yaml", deploymentIn("shop", privilegedSpec))
	g.Expect(run(t, "", "posture report -f .").code).To(Equal(3))
	g.Expect(run(t, "", "posture fix -f .").code).To(Equal(3))

	g.Expect(os.Remove("b.jsonnet")).To(Succeed())
	g.Expect(run(t, "", "posture report -f . -o accept").out).To(And(
		MatchRegexp("name: p, .*Reviewed"), MatchRegexp("name: web, .*Already there"), Not(ContainSubstring("jsonnet")),
	))
	g.Expect(run(t, "", "posture report -f new.yaml -n shop -o accept").out).To(And(
		MatchRegexp("name: p, .*Reviewed"), Not(ContainSubstring("\nnamespace:")),
	))
}

func TestOnlyTheSettingsAtTheTopCountAndTheirPathsLeadFromThere(t *testing.T) {
	inRepository(t, map[string]string{
		".git/HEAD":            "",
		".posture.yaml":        gateSettings + "exclude: [deploy/old]\n" + acceptsAgent + "}\n- {notJudged: deploy/b.jsonnet, reason: r}",
		"deploy/.posture.yaml": "level: privileged",
		"deploy/a.yaml":        agentIn("shop"), "deploy/b.jsonnet": "{}", "deploy/old/c.yaml": agentIn("old"),
	})
	t.Chdir("deploy")
	g, r := NewWithT(t), run(t, "", "posture report -f .")
	g.Expect(r.code).To(BeZero(), r.out+r.err)
	g.Expect(r.out).To(ContainSubstring("Accepted by ../.posture.yaml: 1 finding in 1 workload, and 1 not judged."))
	g.Expect(run(t, agentIn("bank"), "posture report -f -").code).To(Equal(3))
}

func TestEveryFormatShowsWhatIsAccepted(t *testing.T) {
	inRepository(t, map[string]string{
		".posture.yaml": acceptsAgent + "}", "a.yaml": podIn("shop", "{hostPID: true, "+privilegedSpec[1:]),
	})
	g := NewWithT(t)
	for _, format := range []string{"table", "json", "yaml", "csv", "html", "markdown", "sarif"} {
		g.Expect(run(t, "", "posture report -f . --level baseline -o "+format).out).To(ContainSubstring("It measures the node"), format)
	}
	results := sarifOf(t, "-f .").Runs[0].Results
	g.Expect(len(results)).To(BeNumerically(">", 1))
	for _, result := range results {
		isSuppressed := len(result.Suppressions) > 0
		g.Expect(isSuppressed).To(Equal(*result.RuleID == "hostNamespaces"), *result.RuleID)
		g.Expect(result.PartialFingerprints).NotTo(HaveKey("primaryLocationLineHash"))
	}
}

func TestSARIFSaysWhenGitHubDropsResults(t *testing.T) {
	inRepository(t, map[string]string{"a.yaml": strings.Repeat(podIn("shop", privilegedSpec), 1001)})
	g := NewWithT(t)
	const line = "posture report --level restricted -o sarif -f "
	g.Expect(run(t, "", line+".").err).To(ContainSubstring("warning: GitHub will keep only the 5000 most severe of 5005"))
	g.Expect(run(t, agentIn("shop"), line+"-").err).To(ContainSubstring("GitHub will find no file for 1 result"))
}

func TestThePrintedExceptionsFitAPolicy(t *testing.T) {
	inRepository(t, map[string]string{
		".posture.yaml": gateSettings + acceptsAgent + ", until: 2999-01-31}", "a.yaml": agentIn("shop"),
	})
	out := run(t, "", "posture report -f .").out
	g := NewWithT(t)
	g.Expect(strings.Count(out, "serviceAccount:")).To(Equal(1), "what is accepted is no blocker that needs an entry too")
	_, printed, _ := strings.Cut(out, "spec.workloadExceptions:\n")
	printed, _, _ = strings.Cut(printed, "\n\n")
	var entries []v1alpha1.WorkloadException
	g.Expect(yaml.UnmarshalStrict([]byte(printed), &entries)).To(Succeed())
	g.Expect(entries).To(Equal([]v1alpha1.WorkloadException{{
		Namespace: "shop", ServiceAccount: "agent", Checks: []v1alpha1.PodSecurityCheck{"hostNamespaces"},
		Images: []string{"i", "i:*"}, Until: "2999-01-31", Reason: "It measures the node",
	}}))
}

func TestAcceptedWorkloadsOfOneAccountShareAnException(t *testing.T) {
	second := strings.NewReplacer("name: p", "name: q")
	inRepository(t, map[string]string{
		".posture.yaml": gateSettings + acceptsAgent + "}\n" + second.Replace(strings.TrimPrefix(acceptsAgent, "accept:\n")) + "}",
		"a.yaml":        agentIn("shop") + second.Replace(agentIn("shop")),
	})
	answer := run(t, "", "posture report -f .")
	g := NewWithT(t)
	g.Expect(answer.code).To(BeZero(), answer.err)
	g.Expect(strings.Count(answer.out, "serviceAccount:")).To(Equal(1))
}

func TestANamespaceIsNotCalledEmptyBesideWhatWasNotJudged(t *testing.T) {
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n---\n"
	g := NewWithT(t)
	g.Expect(run(t, namespace, "posture report -f -").out).To(ContainSubstring(" no workloads\n"))
	g.Expect(run(t, namespace+unseenKind, "posture report -f -").out).To(ContainSubstring(" no workloads in what was judged\n"))
}

func TestThePrintedExceptionsNameTheirDestination(t *testing.T) {
	example, err := filepath.Abs("../../docs/examples/gitops")
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	inRepository(t, nil)
	g.Expect(os.CopyFS(".", os.DirFS(example))).To(Succeed())
	out := run(t, "", "posture report -f . --level restricted --repo https://git.example.com/deploy.git").out
	g.Expect(out).To(MatchRegexp(`(?s)workloadExceptions in clusters/prod:\n  - .*workloadExceptions in staging:\n  - `))
}

func TestFixHardensAWorkloadWhoseOtherFindingsAreAccepted(t *testing.T) {
	const pod = "{hostPID: true, securityContext: {runAsUser: 1000}, containers: [{name: c, image: i}]}"
	inRepository(t, map[string]string{".posture.yaml": gateSettings + acceptsAgent + "}", "a.yaml": podIn("shop", pod)})
	g := NewWithT(t)
	g.Expect(run(t, "", "posture fix -f . --settings= --level restricted").out).To(BeEmpty(), "it would gain no level")
	fixed := run(t, "", "posture fix -f . --write")
	g.Expect(fixed.code).To(BeZero(), fixed.err)
	g.Expect(fixed.out+fixed.err).NotTo(ContainSubstring("seccompProfile_restricted"), "no exception for what was fixed")
	g.Expect(run(t, "", "posture report -f .").code).To(BeZero())
}

func TestAcceptingWhatWasOnlyNotFetchedIsWarnedOf(t *testing.T) {
	inRepository(t, map[string]string{"kustomization.yaml": "resources: ['https://git.invalid/base.git?ref=v1']"})
	r := run(t, "", "posture report -f . -o accept "+restrictedGate)
	NewWithT(t).Expect(r.err).To(ContainSubstring("this accepts 1 source that --fetch would bring"))
}

func TestAWorkloadWithAMadeUpNameCanBeAccepted(t *testing.T) {
	const name = `test-{{ randAlphaNum 8 | lower }}-{{ uuidv4 }}-{{ randInt 0 99999 }}-{{ now | date "150405.000" }}-` +
		`{{ print (randAscii 8) (randBytes 8) (shuffle "abcdefgh") | sha1sum }}-` +
		`{{ $all := dict }}{{ range until 20 }}{{ $_ := set $all (print .) . }}{{ end }}{{ print (keys $all) (values $all) | sha1sum }}`
	inRepository(t, map[string]string{
		"chart/Chart.yaml":         "{apiVersion: v2, name: c, version: 1.0.0}",
		"chart/templates/pod.yaml": "apiVersion: v1\nkind: Pod\nmetadata:\n  name: " + name + "\nspec: " + privilegedSpec,
	})
	g := NewWithT(t)
	accepted := run(t, "", "posture report -f . -o accept "+restrictedGate).out
	g.Expect(os.WriteFile(".posture.yaml", []byte(accepted), 0o600)).To(Succeed())
	t.Setenv("TZ", "Asia/Tokyo")
	const password = "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: x{{ randAlphaNum 19 }} }}"
	g.Expect(os.WriteFile("chart/templates/secret.yaml", []byte(password), 0o600)).To(Succeed())
	gate := run(t, "", "posture report -f . "+restrictedGate)
	g.Expect(gate.code).To(BeZero(), gate.err)

	for pattern, code := range map[string]int{"test-*": 0, "*-*": 0, "other-*": 3, "test-": 3} {
		byPattern := regexp.MustCompile(`name: test-[^,]+`).ReplaceAllString(accepted, "name: '"+pattern+"'")
		g.Expect(os.WriteFile(".posture.yaml", []byte(byPattern), 0o600)).To(Succeed())
		g.Expect(run(t, "", "posture report -f . "+restrictedGate).code).To(Equal(code), pattern)
	}
}
