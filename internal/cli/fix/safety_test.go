package fix_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/cli"
)

const asUser1000 = bare + "\n  securityContext: {runAsUser: 1000}"

func TestAnEditThatAnSCCObjectsToIsLeft(t *testing.T) {
	for name, c := range map[string]struct{ scc, spec, left string }{
		"nonroot admits no seccomp profile":                          {"nonroot", asUser1000, "no SCC of its account would admit the pod"},
		"nor does hostaccess":                                        {"hostaccess", "securityContext: {supplementalGroups: [5]}\nhostIPC: true\n" + bare, "hostIPC"},
		"a pod that none admits may run under one that is not shown": {"restricted-v2", asUser1000, "no SCC admits it"},
		"anyuid would give way to another user": {
			"anyuid", bare, `SCC restricted-v2 would admit the pod in the place of anyuid, and container "app" would run as another user`,
		},
		"nonroot-v2 takes every edit": {"nonroot-v2", asUser1000 + "\n  ports: [{containerPort: 80}]", ""},
	} {
		t.Run(name, func(t *testing.T) {
			before := tree{"web.yaml": deployment("web\n  namespace: shop", c.spec), "binding.yaml": `
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: scc, namespace: shop}
roleRef: {kind: ClusterRole, name: "system:openshift:scc:` + c.scc + `"}
subjects: [{kind: ServiceAccount, name: default, namespace: shop}]
`}
			g := before.enter(t)
			a := fixAndApply(t, "-f .", assume)
			if c.left == "" {
				g.Expect(a.Changes).To(HaveLen(5))
				return
			}
			g.Expect(changedFrom(t, before)).To(BeEmpty())
			g.Expect(a.Left).To(ContainElement(HaveField("Reason", ContainSubstring(c.left))))
		})
	}
}

func TestTheKindDecidesWhereAFieldGoesAndHowItIsApplied(t *testing.T) {
	const template = "spec: {template: {spec: {containers: [{name: a, image: a}]}}}"
	object := func(apiVersion, kind, metadata string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s}, %s}", apiVersion, kind, metadata, template)
	}
	knative := object("serving.knative.dev/v1", "Service", "name: a")
	for name, c := range map[string]struct {
		text         string
		onPod, total int
		note         string
	}{
		"a Deployment's pod gets only the seccomp profile": {object("apps/v1", "Deployment", "name: a"), 1, 4, ""},
		"a Knative Service's gets nothing":                 {knative, 0, 4, ""},
		"nor does a Notebook's":                            {object("kubeflow.org/v1", "Notebook", "name: a"), 0, 4, ""},
		"Knative cannot keep a low port":                   {strings.Replace(knative, "image: a", "image: a, ports: [{containerPort: 80}]", 1), 0, 0, ""},
		"a named revision needs a new name":                {strings.Replace(knative, "template: {", "template: {metadata: {name: a-1}, ", 1), 0, 4, "a new value"},
		"an unknown kind is not edited":                    {object("example.com/v1", "Furnace", "name: a"), 0, 0, ""},
		"a Job must be made anew":                          {object("batch/v1", "Job", "name: a"), 1, 4, "cannot be changed in place"},
		"a hook always is":                                 {object("batch/v1", "Job", "name: a, annotations: {helm.sh/hook: pre-upgrade}"), 1, 4, ""},
		"a ReplicaSet keeps its pods":                      {object("apps/v1", "ReplicaSet", "name: a"), 1, 4, "are not replaced"},
	} {
		t.Run(name, func(t *testing.T) {
			g := tree{"a.yaml": c.text}.enter(t)
			changes := fixAndApply(t, "-f .", assume).Changes
			g.Expect(changes).To(HaveLen(c.total))
			onPod := 0
			for _, change := range changes {
				if change.Container == "" {
					onPod++
				}
				g.Expect(strings.Join(change.Notes, "")).To(ContainSubstring(c.note))
				g.Expect(change.Notes).To(HaveLen(min(len(c.note), 1)))
			}
			g.Expect(onPod).To(Equal(c.onPod))
		})
	}
}

func TestAChartsPodTakesTheUserOnlyAsALastResort(t *testing.T) {
	onPod := fromValue("podSecurityContext") + "\n" + bare + "\n  "
	g := chart("c", "", onPod+fromValue("securityContext")).enter(t)
	g.Expect(fixAndApply(t, "-f c", "--run-as-user 7").Changes).To(HaveEach(And(HaveField("Notes", BeEmpty()), Or(
		HaveField("Container", "app"), HaveField("ChartValue", "podSecurityContext.seccompProfile.type"),
	))))

	chart("c", "", onPod+"securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}").enter(t)
	g.Expect(posture(t, "fix -f c --run-as-user 7").err).To(And(
		ContainSubstring("note: runAsNonRoot is set on the pod"), ContainSubstring("1 fixed"),
	))
}

func TestContainersThatShareAValueKeepALowPort(t *testing.T) {
	shared := "\n  " + fromValue("securityContext")
	g := chart("c", "", bare+shared+"\n- name: dns\n  image: d\n  ports: [{containerPort: 53}]"+shared).enter(t)
	g.Expect(fixAndApply(t, "-f c", assume).Left).To(BeEmpty())
	g.Expect(onDisk(t)["c/values.yaml"]).To(ContainSubstring("add:\n    - NET_BIND_SERVICE"))
}

func TestWhatAChartIgnoresIsEditedOnlyIfItIsNamed(t *testing.T) {
	before := with(chart("c", "", bare+"\n  "+fromValue("securityContext")),
		tree{"c/.helmignore": "test/\n", "c/test/deep/fixture.yaml": deployment("fixture", bare)})
	g := before.enter(t)
	g.Expect(fixAndApply(t, "-f .", assume).Left).To(HaveEach(HaveField("Reason", ContainSubstring("c/.helmignore"))))
	g.Expect(changedFrom(t, before)).To(ConsistOf("c/values.yaml"))
	g.Expect(fixAndApply(t, "-f c -f c/test", assume).Left).To(BeEmpty())
}

func TestManyWorkloadsOfAnOverlayShareOnePatch(t *testing.T) {
	var manifests []string
	for i := range 14 {
		manifests = append(manifests, deployment(fmt.Sprintf("web-%d\n  namespace: team-%d", i/2, i%2), bare))
	}
	g := tree{
		"base/kustomization.yaml": "namePrefix: base-\nresources: [all.yaml]\n",
		"base/all.yaml":           strings.Join(manifests, "---\n"),
		"dev/kustomization.yaml":  "nameSuffix: -dev\nresources: [../base]\n",
	}.enter(t)
	g.Expect(fixAndApply(t, "-f dev", assume).Left).To(BeEmpty())
	g.Expect(strings.Count(onDisk(t)["dev/kustomization.yaml"], "patch: |")).To(Equal(1))
}

func TestHardLinksAreOneFile(t *testing.T) {
	g := tree{"a.yaml": deployment("web", bare)}.enter(t)
	g.Expect(os.Link("a.yaml", "b.yaml")).To(Succeed())
	g.Expect(posture(t, "fix -f . --write "+assume).code).To(BeZero())
	g.Expect(onDisk(t)).To(HaveEach(ContainSubstring("runAsNonRoot")))
	g.Expect(os.WriteFile("a.yaml", nil, 0o600)).To(Succeed())
	g.Expect(os.ReadFile("b.yaml")).To(BeEmpty())
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestExitCode1MeansThatNoFileWasChanged(t *testing.T) {
	before := tree{"a.yaml": deployment("a", bare), "b.yaml": deployment("b", bare)}
	g := before.enter(t)
	line := "fix -f . --write -o json " + assume
	streams := cli.Streams{In: strings.NewReader(""), Out: fullDisk{}, ErrOut: io.Discard}
	g.Expect(cli.Execute(t.Context(), strings.Fields("posture "+line), streams)).To(Equal(1))
	g.Expect(onDisk(t)).To(Equal(before))

	g.Expect(os.Chmod("b.yaml", 0o444)).To(Succeed())
	r := posture(t, line)
	g.Expect(r.code).To(Equal(1))
	g.Expect(r.err).To(ContainSubstring("b.yaml cannot be written: it is read-only"))
	g.Expect(onDisk(t)).To(Equal(before))
}
