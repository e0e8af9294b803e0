package scc_test

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/podsecurity"
	. "github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/test/fixtures"
)

// A recorded verdict is an answer of OpenShift's own plugin (apiserver-library-go a8019f3) on a 1.34 API server.
type recorded struct {
	Usable   []string               `json:"usable"`
	Template corev1.PodTemplateSpec `json:"template"`
	// SCC is nil if the pod was refused, and empty if it was skipped.
	SCC *string `json:"scc"`
	// Admitted has the pod's security context under "pod", and each container's under its name.
	Admitted map[string]any    `json:"admitted"`
	Level    podsecurity.Level `json:"level"`
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func namespaceWith(ids, level string) Namespace {
	return Namespace{Name: "shop", Ranges: RangesOf(map[string]string{
		"openshift.io/sa.scc.uid-range":           ids,
		"openshift.io/sa.scc.supplemental-groups": ids,
		"openshift.io/sa.scc.mcs":                 level,
	})}
}

// readRecorded reads the sample, or the file that POSTURE_SCC_VERDICTS names. The first line holds the SCCs, but for
// OpenShift's own, which are in openshift-default-sccs.yaml beside that file.
func readRecorded(t *testing.T) (map[string]*SCC, []recorded) {
	path := filepath.Clean(cmp.Or(os.Getenv("POSTURE_SCC_VERDICTS"), "testdata/verdicts.jsonl.gz"))
	file, err := os.Open(path)
	must(t, err)
	defer func() { must(t, file.Close()) }()
	text, err := gzip.NewReader(file)
	must(t, err)
	decoder := json.NewDecoder(text)
	var head struct {
		SCCs []*SCC `json:"sccs"`
	}
	must(t, decoder.Decode(&head))
	sccs := map[string]*SCC{}
	for _, scc := range append(head.SCCs, defaultSCCs(t)...) {
		sccs[scc.Name] = scc
	}
	var verdicts []recorded
	for decoder.More() {
		var verdict recorded
		must(t, decoder.Decode(&verdict))
		verdicts = append(verdicts, verdict)
	}
	return sccs, verdicts
}

func defaultSCCs(t *testing.T) []*SCC {
	verdicts := os.Getenv("POSTURE_SCC_VERDICTS")
	if verdicts == "" {
		return nil
	}
	text, err := os.ReadFile(filepath.Clean(filepath.Join(filepath.Dir(verdicts), "openshift-default-sccs.yaml")))
	must(t, err)
	var sccs []*SCC
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		scc := &SCC{}
		must(t, yaml.Unmarshal([]byte(document), scc))
		if scc.Kind == "SecurityContextConstraints" {
			sccs = append(sccs, scc)
		}
	}
	return sccs
}

func contextsOf(pod *corev1.PodTemplateSpec) map[string]any {
	contexts := map[string]any{"pod": cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{})}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for _, c := range containers {
			contexts[c.Name] = cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
		}
	}
	return contexts
}

// asYAML sorts the keys.
func asYAML(t *testing.T, value any) string {
	text, err := yaml.Marshal(value)
	must(t, err)
	return string(text)
}

// verdictFor is that of a namespace whose accounts may all use some SCCs.
func verdictFor(judge podsecurity.Judge, usable []*SCC, namespace Namespace) Verdict {
	granted := make([]*SCC, len(usable))
	for i, scc := range usable {
		granted[i] = scc.DeepCopy()
		granted[i].Groups = []string{"system:authenticated"}
	}
	return NewAccess(granted, nil, nil).Verdict(judge, namespace, LocalAccess{}, fixtures.Now.Add(time.Hour))
}

func deploymentOf(name string, pod *corev1.PodTemplateSpec) podsecurity.Workload {
	object := podsecurity.Object{APIVersion: "apps/v1", Kind: "Deployment", Name: name}
	return podsecurity.NewWorkloadAt(object, "/spec/template/spec", pod)
}

func TestAdmissionAgreesWithOpenShifts(t *testing.T) {
	sccs, verdicts := readRecorded(t)
	judge, namespace := fixtures.JudgeAt(t, "v1.34"), namespaceWith("1000700000/10000", "s0:c26,c25")
	wrong := 0
	for i, want := range verdicts {
		var usable []*SCC
		for _, name := range want.Usable {
			usable = append(usable, sccs[name])
		}
		got := recorded{Usable: want.Usable, Template: *want.Template.DeepCopy()}
		admission := Admit(usable, namespace, &got.Template)
		verdict := verdictFor(judge, usable, namespace)
		workloads := []podsecurity.Workload{deploymentOf("web", &want.Template)}
		agrees := admission.Admitted() == (len(verdict.Refused(workloads)) == 0)
		if admission.Admitted() {
			got.SCC, got.Admitted = &admission.SCC, contextsOf(admission.Pod)
			got.Level = judge.LevelOf(podsecurity.ShapeOf(admission.Pod))
			agrees = agrees && got.Level == judge.LevelOf(verdict.AsAdmitted(workloads)[0].Shape())
		}
		if !agrees || asYAML(t, got) != asYAML(t, want) {
			wrong++
			if wrong <= 3 {
				t.Errorf("line %d (AsAdmitted agrees: %t): got\n%s%v\nwant\n%s",
					i+2, agrees, asYAML(t, got), admission.Refusals, asYAML(t, want))
			}
		}
	}
	t.Logf("%d of %d verdicts differ", wrong, len(verdicts))
	if len(verdicts) < 1000 {
		t.Error("too few verdicts were read")
	}
}
