//go:build e2e

package release_test

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// This file is a stand-in for GitHub's runner. It runs the steps of action.yml in bash as GitHub documents, and only records
// a step that uses another action.

type inputs = map[string]string

type action struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []step }
}

type step struct {
	ID    string            `json:"id,omitempty"`
	If    string            `json:"if,omitempty"`
	Shell string            `json:"shell,omitempty"`
	Run   string            `json:"run,omitempty"`
	Uses  string            `json:"uses,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	With  inputs            `json:"with,omitempty"`
}

func readAction() (a action) {
	Expect(yaml.Unmarshal([]byte(read(source, "action.yml")), &a)).To(Succeed())
	return a
}

// job is the outcome of one use of the action.
type job struct {
	code         int
	log, summary string
	outputs      map[string]string
	// upload has the inputs of the step that sends SARIF, if it ran.
	upload inputs
}

func runAction(workspace string, with inputs) job {
	GinkgoHelper()
	a, temp, values := readAction(), GinkgoT().TempDir(), expressionValues{}
	for name, input := range a.Inputs {
		values["inputs."+name] = input.Default
	}
	for name, value := range with {
		Expect(a.Inputs).To(HaveKey(name))
		values["inputs."+name] = value
	}
	output, summary := filepath.Join(temp, "output"), filepath.Join(temp, "summary")
	write(summary, "")
	runner := []string{
		"GITHUB_ACTION_PATH=" + source, "GITHUB_OUTPUT=" + output, "GITHUB_STEP_SUMMARY=" + summary, "RUNNER_TEMP=" + temp,
		"RUNNER_OS=Linux", "RUNNER_ARCH=" + map[string]string{"amd64": "X64", "arm64": "ARM64"}[runtime.GOARCH],
	}
	j := job{outputs: map[string]string{}}
	for _, s := range a.Runs.Steps {
		// After a failure, a step runs only if its condition asks for the job's status.
		if j.code != 0 && !strings.Contains(s.If, "cancelled()") || s.If != "" && values.evaluate(strings.Trim(s.If, "${} ")) == "" {
			continue
		}
		if s.Uses != "" {
			j.upload = values.expandAll(s.With)
			continue
		}
		variables := slices.Clone(runner)
		for name, value := range values.expandAll(s.Env) {
			variables = append(variables, name+"="+value)
		}
		write(output, "")
		out, code := in(workspace, variables...).run(s.Shell, "--noprofile", "--norc", "-eo", "pipefail", "-c", values.expand(s.Run))
		j.log, j.code = j.log+out, cmp.Or(j.code, code)
		for line := range strings.Lines(read(output)) {
			name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
			values["steps."+s.ID+".outputs."+name] = value
		}
	}
	for name, o := range a.Outputs {
		j.outputs[name] = values.expand(o.Value)
	}
	j.summary = read(summary)
	return j
}

// commands returns the lines of the log that the runner would act on.
func (j job) commands() (commands []string) {
	resume := ""
	for line := range strings.Lines(j.log) {
		line = strings.TrimSpace(line)
		token, stops := strings.CutPrefix(line, "::stop-commands::")
		switch {
		case resume != "":
			if line == resume {
				resume = ""
			}
		case stops:
			resume = "::" + token + "::"
		case strings.HasPrefix(line, "::"):
			commands = append(commands, line)
		}
	}
	return commands
}

// expressionValues has what expressions can name, such as inputs.level. The empty text stands for false.
type expressionValues map[string]string

var expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

func (v expressionValues) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(match string) string { return v.evaluate(strings.Trim(match, "${} ")) })
}

func (v expressionValues) expandAll(texts map[string]string) map[string]string {
	expanded := maps.Clone(texts)
	for name, text := range texts {
		expanded[name] = v.expand(text)
	}
	return expanded
}

func (v expressionValues) evaluate(e string) string {
	truth := map[bool]string{true: "true"}
	if left, right, found := strings.Cut(e, " || "); found {
		return cmp.Or(v.evaluate(left), v.evaluate(right))
	}
	if left, right, found := strings.Cut(e, " && "); found {
		return truth[v.evaluate(left) != "" && v.evaluate(right) != ""]
	}
	if left, right, found := strings.Cut(e, " == "); found {
		return truth[v.evaluate(left) == v.evaluate(right)]
	}
	if left, right, found := strings.Cut(e, " != "); found {
		return truth[v.evaluate(left) != v.evaluate(right)]
	}
	if e == "!cancelled()" {
		return "true"
	}
	if strings.HasPrefix(e, "'") {
		return strings.Trim(e, "'")
	}
	Expect(e).To(MatchRegexp(`^(inputs|steps)\.[a-z.-]+$`), "the stand-in does not know this expression")
	return v[e]
}
