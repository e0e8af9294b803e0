package cli_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/posture-operator/posture/test/golden"
)

func namespaceOf(name, labels string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s}}}\n---\n", name, labels)
}

func deploymentOf(namespace, name, annotations, field string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: %s, annotations: {%s}}, "+
		"spec: {template: {spec: {%s, containers: [{name: c}]}}}}\n---\n", namespace, name, annotations, field)
}

const enforce = "pod-security.kubernetes.io/enforce: "

var (
	lastWeek = namespaceOf("shop", "team: sales") + namespaceOf("erp", "team: finance") + namespaceOf("spare", "") +
		deploymentOf("shop", "web", "", "hostPID: true") + deploymentOf("erp", "ledger", "", "hostPID: true")
	thisWeek = namespaceOf("shop", "team: sales, "+enforce+"baseline") + namespaceOf("erp", "team: finance") + namespaceOf("spare", "") +
		deploymentOf("shop", "web", "", "hostPID: false") +
		deploymentOf("erp", "ledger", "meta.helm.sh/release-name: books", "hostPID: true") +
		deploymentOf("erp", "sync", "argocd.argoproj.io/tracking-id: 'erp-prod:apps/Deployment:erp/sync'", "hostIPC: true, hostNetwork: true")
)

func saved(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "last.json")
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

func TestTeamsAndProgressInEachFormat(t *testing.T) {
	const line = "posture report -f - --level baseline"
	g, last := NewWithT(t), saved(t, run(t, lastWeek, line+" -o json").out)
	var all strings.Builder
	for _, format := range []string{"table", "markdown", "csv"} {
		r := run(t, thisWeek, line+" --group-by team --since "+last+" -o "+format)
		g.Expect(r.err).To(BeEmpty())
		all.WriteString("--- " + format + "\n" + regexp.MustCompile(`\d{4}-[\d-]+T[\d:]+Z`).ReplaceAllString(r.out, "TIME"))
	}
	g.Expect(golden.Compare("report-teams", all.String())).To(Succeed())
	page := run(t, thisWeek, line+" --group-by team --since "+last+" -o html")
	g.Expect(page.out).To(And(ContainSubstring(`data-team="team=finance"`), ContainSubstring("1 fixed, 1 new"), ContainSubstring("of Helm release books")), page.err)
}

func TestWhatIsOnlyOutOfSightIsNotFixed(t *testing.T) {
	last := saved(t, run(t, lastWeek, "posture report -f - --level baseline -o json").out)
	const broken = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: shop}, spec: {chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: r}}}}}"
	for name, c := range map[string]struct{ input, flags, says string }{
		"a looser target":      {lastWeek, "--level privileged", "0 fixed, 0 new, 2 unconfirmed"},
		"a namespace left out": {lastWeek, "--level baseline -l team=sales", "0 fixed, 0 new, 1 unconfirmed"},
		"something not judged": {thisWeek + broken, "--level baseline", "0 fixed, 1 new, 1 unconfirmed"},
		"nothing that differs": {lastWeek, "--level baseline", "0 fixed, 0 new, 0 levels moved"},
	} {
		r := run(t, c.input, "posture report -f - --since "+last+" "+c.flags)
		NewWithT(t).Expect(r.out).To(ContainSubstring(c.says), name+r.err)
	}
}

func TestSinceReadsAReportAsItWasSaved(t *testing.T) {
	const line = "posture report -f - --level baseline"
	g, report := NewWithT(t), run(t, lastWeek, line+" -o json").out
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(report, "\n", "\r\n"))
	g.Expect(err).NotTo(HaveOccurred())
	for _, content := range []string{utf16, "\uFEFF" + report, run(t, lastWeek, line+" -o yaml").out} {
		r := run(t, thisWeek, line+" --since "+saved(t, content))
		g.Expect(r.out).To(ContainSubstring("1 fixed, 1 new"), r.err)
	}
	for _, content := range []string{"", `{"subjects": []}`, report[:len(report)/2], "NAMESPACE SYNCED"} {
		r := run(t, thisWeek, line+" --since "+saved(t, content))
		g.Expect(r.err).To(ContainSubstring("is no answer of posture report -o json"))
		g.Expect(r.code).To(Equal(1))
	}
}

func TestTheUnenforcedGate(t *testing.T) {
	const excepting = "{apiVersion: posture-operator.io/v1alpha1, kind: PodSecurityPolicySync, metadata: {name: p}, spec: {source: Workloads, loosest: baseline, " +
		"namespaceSelector: {}, exceptions: [{namespace: a, level: privileged, reason: CSI, until: '%d-01-01T00:00:00Z'}]}}"
	for name, c := range map[string]struct {
		input, flags string
		code         int
	}{
		"empty and unlabelled":    {namespaceOf("a", ""), "--level baseline", 3},
		"unlabelled, no level":    {namespaceOf("a", ""), "", 3},
		"any label, no level":     {namespaceOf("a", enforce+"privileged"), "", 0},
		"a looser label":          {namespaceOf("a", enforce+"baseline"), "--level restricted", 3},
		"a stricter label":        {namespaceOf("a", enforce+"restricted"), "--level baseline", 0},
		"an exception":            {namespaceOf("a", enforce+"privileged") + fmt.Sprintf(excepting, 2999), "--level restricted", 0},
		"an exception that ended": {namespaceOf("a", enforce+"privileged") + fmt.Sprintf(excepting, 2001), "--level restricted", 3},
	} {
		r := run(t, c.input, "posture report -f - --fail-on unenforced "+c.flags)
		NewWithT(t).Expect(r.code).To(Equal(c.code), name+": "+r.err)
	}
}

func TestAPolicyThatDoesNotWriteSyncsNothing(t *testing.T) {
	const policy = "{apiVersion: posture-operator.io/v1alpha1, kind: PodSecurityPolicySync, metadata: {name: p}, spec: {source: Workloads, loosest: baseline, namespaceSelector: {}, %s}}"
	for field, synced := range map[string]string{"handBack: false": "yes", "handBack: true": "no", "paused: true": "no"} {
		r := run(t, namespaceOf("a", "")+fmt.Sprintf(policy, field), "posture report -f -")
		NewWithT(t).Expect(r.out).To(MatchRegexp(`\na +`+synced), field+r.err)
	}
}

func TestTheTableFits120Columns(t *testing.T) {
	g, name := NewWithT(t), strings.Repeat("n", 63)
	input := namespaceOf(name, "") + deploymentOf(name, strings.Repeat("d", 63), "", "hostPID: true, volumes: [{name: v, hostPath: {path: /}}]") + lastWeek
	r := run(t, input, "posture report -f - --level restricted --since "+saved(t, `{"namespaces": []}`))
	g.Expect(r.out).To(And(ContainSubstring(name+"  no"), ContainSubstring("seccompProfile"), Not(MatchRegexp(".{121}"))), r.err)
}

func TestUsageRowsAddUp(t *testing.T) {
	const (
		pod = `{apiVersion: v1, kind: Pod, metadata: {namespace: %s, generateName: p-, annotations: {yunikorn.apache.org/user.info: '{"user":"u","groups":[%s]}'}},
  spec: {containers: [{name: c, resources: {requests: {nvidia.com/gpu: %d}}}]}}` + "\n---\n"
		policy = "{apiVersion: posture-operator.io/v1alpha1, kind: UserGroupResolution, metadata: {name: p}, " +
			"spec: {namespaceSelector: {}, groupLabel: {key: example.com/team, groups: [ml, dev]}}}"
	)
	g := NewWithT(t)
	input := namespaceOf("lab", "cost: research") + fmt.Sprintf(pod, "lab", `"all","dev","ml"`, 4) +
		fmt.Sprintf(pod, "lab", `"all","dev"`, 2) + fmt.Sprintf(pod, "shop", `"all"`, 1)
	for by, want := range map[string]string{
		"group": "dev=2 ml=4 =1 ", "example.com/team": "dev=2 ml=4 =1 ", "cost": "research=6 =1 ", "namespace": "lab=6 shop=1 ",
	} {
		r := run(t, input+policy, "posture report usage -f - -o csv --by "+by)
		rows, err := csv.NewReader(strings.NewReader(r.out)).ReadAll()
		g.Expect(rows, err).NotTo(BeEmpty(), r.err)
		got := ""
		for _, row := range rows[1:] {
			got += row[0] + "=" + row[5] + " "
		}
		g.Expect(got).To(Equal(want), by)
	}
	g.Expect(run(t, input, "posture report usage -f - --by group").out).To(ContainSubstring("A pod counts in each of its groups"))
	g.Expect(run(t, input, "posture report usage -f - --by costs").err).To(ContainSubstring("no namespace that was read has that label"))
}
