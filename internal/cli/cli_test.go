package cli_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/cli"
	"github.com/posture-operator/posture/test/golden"
)

type result struct {
	out, err string
	code     int
}

// run runs a command line, whose first word is the program's name, where no cluster is configured.
func run(t *testing.T, input, line string) result {
	t.Setenv("KUBECONFIG", t.TempDir()+"/none")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var out, err strings.Builder
	code := cli.Execute(t.Context(), strings.Fields(line), cli.Streams{In: strings.NewReader(input), Out: &out, ErrOut: &err})
	return result{out.String(), err.String(), code}
}

// changing matches the fields of a report that differ from one run or build to the next.
var changing = regexp.MustCompile(`(\b(?:time|postureVersion)"?: )[^,\n]+`)

func TestGoldenOutput(t *testing.T) {
	const sccs = " -f ../../test/controlplane/fixtures/sccs.yaml -f testdata/grants.yaml"
	for name, line := range map[string]string{
		"report":                 "posture report -f testdata/workloads.yaml",
		"report-gate":            "posture report -f testdata/workloads.yaml --level restricted --version v1.33 --fail-on blockers",
		"report-json":            "posture report -f testdata/workloads.yaml -l team=shop --level restricted -o json",
		"report-csv":             "posture report -f testdata/workloads.yaml --level baseline --version 1.34.2 -o csv",
		"report-sccs":            "posture report -n shop -o yaml" + sccs,
		"report-repository":      "posture report -f ../../docs/examples/repository --level baseline --fail-on blockers",
		"report-repository-json": "posture report -f ../../docs/examples/repository --level baseline --exclude staging -o json",
		"usage":                  "posture report usage -f testdata/pods.json",
		"usage-by-group":         "posture report usage -f testdata/pods.json --by group -o json",
		"usage-csv":              "posture report usage -f testdata/pods.json -o csv",
		"clamp":                  "posture tls clamp -f testdata/kubeletconfig.yaml",
		"clamp-json":             "posture tls clamp -f testdata/kubeletconfig.yaml --min-version VersionTLS12 -o json",
		"clamp-kubelet-conf":     "posture tls clamp -f testdata/kubelet.conf -o kubelet",
		"plugin-help":            "kubectl-posture tls clamp --help",
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, "", line)
			r.out = changing.ReplaceAllString(r.out, `$1"..."`)
			NewWithT(t).Expect(golden.Compare(name, fmt.Sprintf("$ %s\n%s--- standard error\n%s--- exit %d\n", line, r.out, r.err, r.code))).To(Succeed())
		})
	}
}

func TestAFailureIsOneLineWithItsExitCode(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\n"
	for _, c := range []struct {
		line, input string
		code        int
		says        string
	}{
		{"posture reprot", "", 2, `unknown command "reprot": did you mean report?`},
		{"posture tls verfy", "", 2, "did you mean verify?"},
		{"posture report usgae", "", 2, `unknown command "usgae": did you mean usage?`},
		{"posture report app.yaml", "", 2, "give the file with -f: -f app.yaml"},
		{"posture report -o xml", "", 2, "use one of table, json, yaml, csv, html"},
		{"posture report --version 2", "", 2, "such as v1.34"},
		{"posture report --fail-on everything", "", 2, "use one of blockers"},
		{"posture report -f - --fail-on tls", "", 2, "needs a cluster's pools"},
		{"posture report -o sarif", "", 2, "it needs -f"},
		{"posture report --exclude vendor", "", 2, "need -f"},
		{"posture report -f . --exclude a[", "", 2, "is no pattern"},
		{"posture report -f testdata/workloads.yaml --values missing.yaml", "", 1, "--values missing.yaml: no such file"},
		{"posture who-can get", "", 2, "give a verb, a resource"},
		{"posture who-can get,list pods", "", 2, "more than one verb"},
		{"posture who-can get pods,services", "", 2, "is not one resource"},
		{"posture explain shop", "", 2, `unknown command "shop": use one of namespace, pod`},
		{"posture who-can get pods -A -n x", "", 2, "all-namespaces"},
		{"posture who-can get pods/log --subresource status", "", 2, "different subresources"},
		{"posture tls clamp", "", 2, `"filename" not set`},
		{"posture tls verify 127.0.0.1:http", "", 2, "is no address"},
		{"posture tls verify --timeout 0s", "", 2, "more than 0"},
		{"posture who-can get pods", "", 1, "no cluster is configured"},
		{"posture report -f missing.yaml", "", 1, "missing.yaml: no such file"},
		{"posture report -f - --fail-on blockers", "# nothing\n", 1, "no namespace and no workload"},
		{"posture report -f -", pod + "spec: {}", 1, "standard input:4: Pod p: it has no containers"},
		{"posture report -f testdata/workloads.yaml -l team=none", "", 1, "no namespace has the labels team=none"},
		{"posture report -f testdata/workloads.yaml --source SCC", "", 1, "there are none"},
		{"posture report usage -f testdata/workloads.yaml", "", 1, "hold no pod"},
		{"posture report -f -", "apiVersion: v1\nkind: Namespace\nmetadata: {}", 1, "standard input:3: Namespace: it has no name"},
		{"posture tls clamp -f -", "{apiVersion: v1, kind: Config}", 1, "this is a kubeconfig"},
		{
			"posture tls clamp -f -", "{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig, " +
				"spec: {tlsSecurityProfile: {type: Older}, kubeletConfig: {tlsMinVersion: VersionTLS12}}}", 1, `"Older" is no profile type`,
		},
		{"posture tls clamp -f -", pod, 1, "hold no KubeletConfig"},
		{"posture tls clamp -f testdata/kubelet.conf -f testdata/kubeletconfig.yaml -o kubelet", "", 1, "give just one"},
		{
			"posture tls clamp -f -", "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\ntlsCipherSuites: [AES128-SHAA]",
			1, `standard input:3: KubeletConfiguration: "AES128-SHAA" is no cipher suite`,
		},
	} {
		t.Run(c.line, func(t *testing.T) {
			g, r := NewWithT(t), run(t, c.input, c.line)
			g.Expect(r.err).To(And(ContainSubstring(c.says), MatchRegexp(`^error: [^\n]+\n$`)))
			g.Expect(r.out).To(BeEmpty())
			g.Expect(r.code).To(Equal(c.code))
		})
	}
}

func TestGates(t *testing.T) {
	for flags, code := range map[string]int{
		"--fail-on blockers":                                                4,
		"--fail-on blockers -n shop":                                        0,
		"--fail-on blockers --level baseline":                               3,
		"--fail-on blockers --level restricted -n batch --version v1.33":    0,
		"--fail-on blockers --level restricted -n batch --version v1.34":    3,
		"--fail-on drift -n shop":                                           0,
		"--fail-on drift -n batch":                                          0,
		"--fail-on drift -n batch --version v1.33":                          3,
		"--fail-on privileged -n shop":                                      0,
		"--fail-on privileged,baseline -n shop":                             3,
		"--fail-on baseline -n monitoring":                                  3,
		"--fail-on baseline -n batch --version v1.33 testdata/kubelet.conf": 0,
	} {
		t.Run(flags, func(t *testing.T) {
			r := run(t, "", "posture report -f testdata/workloads.yaml "+flags)
			NewWithT(t).Expect(r.code).To(Equal(code), r.err)
		})
	}
}

func TestAGateSeesWhatItCouldOverlook(t *testing.T) {
	const spec = "{hostPID: true, containers: [{name: c}]}"
	for name, manifest := range map[string]string{
		"a pod with no namespace":      "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: " + spec + "}",
		"a pod of the platform's":      "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: kube-system}, spec: " + spec + "}",
		"a custom kind's pod template": "{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: r}, spec: {template: {spec: " + spec + "}}}",
		"a custom kind's job template": "{apiVersion: example.com/v1, kind: Nightly, metadata: {name: n1}, spec: {jobTemplate: {spec: {template: {spec: " + spec + "}}}}}",
		"YAML 1.1's yes":               "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {hostPID: yes, containers: [{name: c}]}}",
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, manifest, "posture report -f - --level baseline --fail-on blockers")
			NewWithT(t).Expect(r.code).To(Equal(3), r.err)
		})
	}
}

func TestWhatCouldMisleadGetsAWarning(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n  - name: c\n"
	for name, c := range map[string]struct{ flags, input, warning string }{
		"an unknown field": {"", pod + "    securitycontext: {}\n", "standard input:7: Pod p: ignoring the unknown field spec.containers[0].securitycontext"},
		"a mistyped kind":  {"", pod + "---\napiVersion: v1\nkind: Pods\n", "standard input:9: Pods: v1 has no such kind: check kind and apiVersion"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(run(t, c.input, "posture report -f - "+c.flags).err).To(Equal("warning: " + c.warning + "\n"))
		})
	}
}

func TestAPodInTwoDumpsCountsOnce(t *testing.T) {
	const line = "posture report usage -f testdata/pods.json"
	NewWithT(t).Expect(run(t, "", line+" testdata/pods.json")).To(Equal(run(t, "", line)))
}

func TestBlockersAreGroupedByWhatToFix(t *testing.T) {
	const template = "{apiVersion: %s, kind: %s, metadata: {name: %s, ownerReferences: [{controller: true, apiVersion: %s, kind: %s, name: %s}]}, spec: %s}\n---\n"
	const spec = "{hostPID: true, containers: [{name: c}]}"
	input := fmt.Sprintf(template, "v1", "Pod", "web-1-a", "apps/v1", "ReplicaSet", "web-1", spec) +
		fmt.Sprintf(template, "apps/v1", "ReplicaSet", "web-1", "apps/v1", "Deployment", "web", "{template: {spec: "+spec+"}}") +
		fmt.Sprintf(template, "v1", "Pod", "etcd-a", "v1", "Node", "a", spec) +
		fmt.Sprintf(template, "apps/v1", "ReplicaSet", "circle", "apps/v1", "ReplicaSet", "circle", "{template: {spec: "+spec+"}}")
	NewWithT(t).Expect(run(t, input, "posture report -f - --level baseline").out).To(ContainSubstring(`
  Deployment web (pod web-1-a): host namespaces
  Pod etcd-a: host namespaces
  ReplicaSet circle: host namespaces
`))
}

func TestClampReadsEachKindAsThePlatformDoes(t *testing.T) {
	const (
		modern        = "tlsSecurityProfile: {type: Modern, modern: {}}"
		apiServer     = "{apiVersion: config.openshift.io/v1, kind: APIServer, metadata: {name: cluster}, spec: {" + modern + "}}"
		policy        = "{apiVersion: posture-operator.io/v1alpha1, kind: TLSProfilePolicy, metadata: {name: p}, spec: {%s}}"
		kubeletConfig = "{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig, metadata: {name: k}, spec: {%s}}"
	)
	for name, c := range map[string]struct{ manifest, version string }{
		"a policy's Modern is lowered":           {fmt.Sprintf(policy, modern), "VersionTLS12"},
		"a policy's own clamp counts":            {fmt.Sprintf(policy, modern+", clamp: {maxVersion: VersionTLS13}"), "VersionTLS13"},
		"the APIServer's is never lowered":       {apiServer, "VersionTLS13"},
		"a policy follows the APIServer":         {fmt.Sprintf(policy, "") + "\n---\n" + apiServer, "VersionTLS13"},
		"with no APIServer, it is Intermediate":  {fmt.Sprintf(policy, ""), "VersionTLS12"},
		"Old is raised":                          {fmt.Sprintf(kubeletConfig, "tlsSecurityProfile: {type: Old}"), "VersionTLS11"},
		"a raw key overrules the profile beside": {fmt.Sprintf(kubeletConfig, modern+", kubeletConfig: {tlsMinVersion: VersionTLS10}"), "VersionTLS11"},
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, c.manifest, "posture tls clamp -f - -o kubelet")
			NewWithT(t).Expect(r.out).To(ContainSubstring("tlsMinVersion: "+c.version), r.err)
		})
	}
}

func TestNamesStayTextInEveryFormat(t *testing.T) {
	const hostile = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "=1+1", "name": "\u001b[2J\u009b\u202e<script>x</script>\nrow"},
		"spec": {"containers": [{"name": "<img src=x>"}]}}`
	for format, wanted := range map[string]string{
		"table":    `\x1b[2J\u009b\u202e<script>x</script>\nrow`,
		"json":     `\u001b[2J\u009b\u202e`,
		"yaml":     `\e[2J\x9B`,
		"csv":      "Namespace,'=1+1,",
		"markdown": "`Pod " + `\x1b[2J\u009b\u202e<script>x</script>\nrow` + "`",
		"sarif":    `\\x1b[2J`,
		"html":     "&lt;script&gt;x&lt;/script&gt;",
	} {
		t.Run(format, func(t *testing.T) {
			g, r := NewWithT(t), run(t, hostile, "posture report -f - --level restricted -o "+format)
			g.Expect(r.out).To(ContainSubstring(wanted), r.err)
			g.Expect(r.out).NotTo(MatchRegexp("[\x1b\u009b]|\nrow"))
			if format == "html" {
				g.Expect(r.out).NotTo(Or(ContainSubstring("<img"), ContainSubstring("<script>x")))
			}
		})
	}
}

func TestCompletion(t *testing.T) {
	for line, offered := range map[string]string{
		"posture __complete who-can up":               "update\n",
		"posture __complete report --level r":         "restricted\n",
		"posture __complete report --fail-on b":       "blockers\n",
		"kubectl_complete-posture tls clamp -o k":     "kubelet\n",
		"/usr/local/bin/kubectl_complete-posture exp": "explain\t",
	} {
		NewWithT(t).Expect(run(t, "", line).out).To(ContainSubstring(offered), line)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if !command.HasSubCommands() {
			NewWithT(t).Expect(command.Example).To(ContainSubstring(command.CommandPath()))
		}
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(cli.NewRoot(cli.Streams{}))
}
