//go:build e2e

package release_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// findings returns "rule file" for each result in the SARIF that a job handed on.
func (j job) findings() (findings []string) {
	GinkgoHelper()
	Expect(j.upload).To(HaveKeyWithValue("sarif_file", j.outputs["sarif-file"]))
	var sarif struct {
		Runs []struct {
			Results []struct {
				RuleID    string
				Locations []struct {
					PhysicalLocation struct{ ArtifactLocation struct{ URI string } }
				}
			}
		}
	}
	Expect(json.Unmarshal([]byte(read(j.upload["sarif_file"])), &sarif)).To(Succeed())
	Expect(sarif.Runs).To(HaveLen(1))
	for _, result := range sarif.Runs[0].Results {
		findings = append(findings, result.RuleID+" "+result.Locations[0].PhysicalLocation.ArtifactLocation.URI)
	}
	return findings
}

var _ = Describe("The Action", func() {
	var workspace string
	add := func(name, content string) { write(filepath.Join(workspace, name), content) }
	// gate skips the download.
	gate := func(with inputs) job {
		all := inputs{"binary": published.binary}
		maps.Copy(all, with)
		return runAction(workspace, all)
	}

	BeforeEach(func() {
		workspace = GinkgoT().TempDir()
		add("good/web.yaml", restrictedPod)
		add("bad/web.yaml", baselinePod)
	})

	It("has steps that actionlint accepts, which checks them only in a workflow", func() {
		a, declared := readAction(), map[string]any{}
		for name := range a.Inputs {
			declared[name] = map[string]string{"type": "string"}
		}
		for _, s := range a.Runs.Steps {
			Expect(s.Run).NotTo(ContainSubstring("${{"), "an expression in a script is read as shell")
		}
		workflow, err := yaml.Marshal(map[string]any{
			"on":   map[string]any{"workflow_call": map[string]any{"inputs": declared}},
			"jobs": map[string]any{"steps": map[string]any{"runs-on": "ubuntu-latest", "steps": a.Runs.Steps}},
		})
		Expect(err).NotTo(HaveOccurred())
		add("steps.yaml", string(workflow))
		in(workspace).must(tool("actionlint"), "steps.yaml")
	})

	It("downloads its own release, fails on a blocker, and hands on SARIF", func() {
		j := runAction(workspace, inputs{"download-url": published.url + "/download"})
		Expect(j.code).To(Equal(3))
		Expect(j.outputs).To(HaveKeyWithValue("exit-code", "3"))
		Expect(j.findings()).To(And(ContainElement("runAsNonRoot bad/web.yaml"), HaveEach(HaveSuffix(" bad/web.yaml"))))
		Expect(j.log).To(ContainSubstring("at bad/web.yaml:"))
		Expect(j.summary).To(ContainSubstring("at bad/web.yaml:"))
		Expect(j.commands()).To(ConsistOf(HavePrefix("::error title=posture::A gate failed.")))
		Expect(os.ReadDir(workspace)).To(HaveLen(2), "it leaves nothing in the repository")
	})

	It("runs no archive that differs from the checksums", func() {
		mirror := startGitHub()
		write(filepath.Join(mirror.files, "checksums.txt"), read(published.files, "checksums.txt"))
		write(filepath.Join(mirror.files, archiveName(version)), read(published.files, archiveName(version))+"\x00")
		j := runAction(workspace, inputs{"download-url": mirror.url + "/download", "version": "v" + version, "path": "good"})
		Expect(j.code).To(Equal(1))
		Expect(j.commands()).To(ConsistOf(ContainSubstring("does not have the checksum")))
		Expect(j.upload).To(BeNil())
	})

	DescribeTable("says why it has no program", func(version, message string) {
		j := runAction(workspace, inputs{"download-url": published.url + "/download", "version": version})
		Expect(j.code).To(Equal(1))
		Expect(j.commands()).To(ConsistOf(ContainSubstring(message)))
	},
		Entry("for a version that is not released", "99.0.0", "Cannot download checksums.txt of v99.0.0"),
		Entry("for what is no version", "../latest", "must look like"),
	)

	DescribeTable("passes", func(with inputs, findings OmegaMatcher) {
		j := gate(with)
		Expect(j.code).To(BeZero())
		Expect(j.commands()).To(BeEmpty())
		Expect(j.findings()).To(findings)
	},
		Entry("a path with no blocker", inputs{"path": "good"}, BeEmpty()),
		Entry("with the blocker excluded, in a list with blanks and Windows line ends", inputs{"exclude": "other\r\n\r\n  bad \r\n"}, BeEmpty()),
		Entry("at a looser level", inputs{"level": "baseline"}, BeEmpty()),
		Entry("other gates", inputs{"level": "baseline", "fail-on": "blockers, privileged", "source": "Workloads"}, BeEmpty()),
		Entry("with no gate, and still hands on the findings", inputs{"fail-on": ""}, ContainElement("runAsNonRoot bad/web.yaml")),
	)

	It("pins every action that it uses to a commit", func() {
		Expect(readAction().Runs.Steps).To(HaveEach(HaveField("Uses", MatchRegexp(`^$|@[0-9a-f]{40}$`))))
	})

	It("reads .posture.yaml, which its inputs overrule", func() {
		add(".posture.yaml", "level: baseline")
		Expect(gate(nil).code).To(BeZero())
		Expect(gate(inputs{"level": "restricted"}).code).To(Equal(3))
		add(".posture.yaml", "{level: baseline, failOn: [baseline]}")
		Expect(gate(nil).code).To(Equal(3))
		Expect(gate(inputs{"fail-on": ""}).code).To(BeZero())
	})

	It("takes the level from the files if it is given none, in the given namespace", func() {
		add("namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: restricted}}}")
		j := gate(inputs{"level": "", "namespace": "shop"})
		Expect(j.code).To(Equal(3))
		Expect(j.log).To(ContainSubstring("blockers in shop"))
	})

	It("renders charts with the given values, of which the last win", func() {
		add("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
		add("chart/templates/web.yaml", restrictedPod+"  hostNetwork: {{ .Values.host }}\n")
		add("on.yaml", "host: true")
		add("off.yaml", "host: false")
		Expect(gate(inputs{"path": "chart", "values": "on.yaml\noff.yaml"}).code).To(BeZero())
		Expect(gate(inputs{"path": "chart", "values": "off.yaml\non.yaml"}).findings()).To(ConsistOf(HavePrefix("hostNamespaces ")))
	})

	It("follows a deployer into the repository that it names, and fetches only if asked", func() {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			_, _ = io.WriteString(w, baselinePod)
		}))
		DeferCleanup(server.Close)
		add("argo/app.yaml", "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, "+
			"spec: {source: {repoURL: '"+server.URL+"/deploy', path: web}}}")
		add("argo/web/kustomization.yaml", "resources: ['"+server.URL+"/web.yaml']")
		Expect(gate(inputs{"path": "argo", "repo": server.URL + "/deploy"}).code).To(Equal(4))
		Expect(requests.Load()).To(BeZero())
		Expect(gate(inputs{"path": "argo", "repo": server.URL + "/deploy", "fetch": "true"}).code).To(Equal(3))
	})

	It("fails on what it could not judge, and hands that on", func() {
		add("good/app.jsonnet", "{}")
		j := gate(inputs{"path": "good"})
		Expect(j.code).To(Equal(4))
		Expect(j.findings()).To(ConsistOf("notJudged good/app.jsonnet"))
	})

	It("only names the SARIF if it is told not to send it", func() {
		j := gate(inputs{"upload-sarif": "false"})
		Expect(j.code).To(Equal(3))
		Expect(j.upload).To(BeNil())
		Expect(j.outputs["sarif-file"]).To(BeARegularFile())
	})

	DescribeTable("fails, and hands on nothing that would close alerts", func(with inputs, code int, message string) {
		j := gate(with)
		Expect(j.code).To(Equal(code))
		Expect(j.log).To(ContainSubstring(message))
		Expect(j.upload).To(BeNil())
	},
		Entry("with no path", inputs{"path": " \n"}, 2, "The input path is empty"),
		Entry("with a path that is not there", inputs{"path": "deploy"}, 1, "deploy"),
		Entry("with a mistyped level", inputs{"level": "strict"}, 2, "use one of restricted"),
		Entry("with a mistyped version of the standards", inputs{"pod-security-version": "newest"}, 2, "newest"),
		Entry("with a switch that is neither on nor off", inputs{"upload-sarif": "yes"}, 2, "true or false"),
	)

	It("takes paths as they are written", func() {
		names := []string{"my app", "$(touch made)", "`touch made`", "a; touch made", `it's "here"`, "--help", "*", `back\slash`, "größe"}
		for i, name := range names {
			add(name+"/web.yaml", strings.Replace(restrictedPod, "web", fmt.Sprint("web-", i), 1))
		}
		j := gate(inputs{"path": strings.Join(names, "\n")})
		Expect(j.code).To(BeZero())
		Expect(j.log).To(ContainSubstring("%d files read", len(names)))
		Expect(filepath.Join(workspace, "made")).NotTo(BeAnExistingFile())
	})

	It("reads no input as shell", func() {
		for _, name := range slices.Sorted(maps.Keys(readAction().Inputs)) {
			with := inputs{"binary": published.binary, "download-url": published.url}
			if name == "version" || name == "download-url" {
				with["binary"] = ""
			}
			with[name] += `/"; touch "$HOME/made"; $(touch "$HOME/made") '; touch "$HOME/made" #`
			runAction(workspace, with)
			in(workspace).must("bash", "-c", `[ ! -e "$HOME/made" ]`)
		}
	})

	It("shows names from the repository as text, in the log and in the summary", func() {
		add("good/::warning::<b>[link](x).jsonnet", "{}")
		j := runAction(filepath.Join(workspace, "good"), inputs{"binary": published.binary})
		Expect(j.log).To(MatchRegexp(`(?m)^ *::warning::`))
		Expect(j.commands()).To(ConsistOf(HavePrefix("::error title=posture::")))
		Expect(j.summary).To(MatchRegexp(`\A### posture\n\n(    .*\n)+\z`), "all of it is a block of code")
	})
})
