package facts_test

import (
	"fmt"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/facts"
)

// kindsAnswer is what some files under testdata/kinds come to at a level.
type kindsAnswer struct {
	// findings each have the namespace, the check and the line.
	findings []string
	// notJudged are kinds.
	notJudged []string
	judged    int
}

func judgeKinds(t *testing.T, level podsecurity.Level, names ...string) kindsAnswer {
	t.Helper()
	g := NewWithT(t)
	var input files.Input
	for _, name := range names {
		input.Paths = append(input.Paths, filepath.Join("testdata", "kinds", name))
	}
	read := facts.NewFiles(facts.Scope{})
	coverage, err := files.Read(t.Context(), input, read.Add)
	g.Expect(err).NotTo(HaveOccurred())
	inventory, err := read.Inventory(coverage)
	g.Expect(err).To(Or(Succeed(), MatchError(facts.ErrNothingToJudge)))

	var answer kindsAnswer
	judge := podsecurity.Server{}.JudgeOrLatest(podsecurity.Latest)
	for _, namespace := range inventory.Namespaces {
		workloads := inventory.Facts(namespace.Name).Workloads
		answer.judged += len(workloads)
		for _, blocker := range judge.Blockers(level, workloads) {
			for _, f := range blocker.Findings() {
				answer.findings = append(answer.findings, fmt.Sprint(namespace.Name, " ", f.ID, " ", f.Position().Line))
			}
		}
	}
	for _, entry := range coverage.NotJudged {
		answer.notJudged = append(answer.notJudged, entry.Kind)
	}
	return answer
}

func TestKindsInFiles(t *testing.T) {
	for name, c := range map[string]struct {
		files []string
		want  kindsAnswer
	}{
		"a Fleet's port gets a host port": {
			[]string{"agones-fleet.yaml"}, kindsAnswer{[]string{"g hostPorts 8"}, []string{"Fleet"}, 1},
		},
		"a runner that shows no template is no pass beside a clean pod": {
			[]string{"runner.yaml", "clean.yaml"}, kindsAnswer{nil, []string{"RunnerDeployment"}, 1},
		},
		"a Task's privileged step fails, and its absent fields do not": {
			[]string{"tekton-task.yaml"}, kindsAnswer{[]string{"ci privileged 8"}, []string{"Task"}, 1},
		},
		"a CronWorkflow fails by its step and by its volume": {
			[]string{"cron-workflow.yaml"},
			kindsAnswer{[]string{"ci privileged 12", "ci restrictedVolumes 15"}, []string{"CronWorkflow"}, 2},
		},
		"a wrapped pod goes to its own namespace": {
			[]string{"wrapped.yaml"}, kindsAnswer{[]string{"shop hostNamespaces 17"}, []string{"ResourceSet"}, 1},
		},
		"common kinds need no word": {[]string{"no-pods.yaml", "clean.yaml"}, kindsAnswer{nil, nil, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(judgeKinds(t, podsecurity.Restricted, c.files...)).To(Equal(c.want))
		})
	}
}

func TestAKnativeServiceIsJudgedWhole(t *testing.T) {
	g := NewWithT(t)
	g.Expect(judgeKinds(t, podsecurity.Baseline, "knative-service.yaml")).To(Equal(kindsAnswer{judged: 1}))
	g.Expect(judgeKinds(t, podsecurity.Restricted, "knative-service.yaml").findings).To(HaveLen(4))
}

func TestEachObjectWhosePodsAreUnseenIsListed(t *testing.T) {
	answer := judgeKinds(t, podsecurity.Baseline, "two-tasks.yaml", "tekton-task.yaml", "runner.yaml")
	NewWithT(t).Expect(answer.notJudged).To(Equal([]string{"RunnerDeployment", "Task", "Task", "Task"}))
	NewWithT(t).Expect(answer.findings).To(ConsistOf("ci privileged 8", "ci privileged 9"))
}
