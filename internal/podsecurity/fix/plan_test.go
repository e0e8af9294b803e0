package fix_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	var value T
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return &value
}

// workload is a Deployment shop/web with a pod spec, judged by restricted.
func workload(t *testing.T, spec string) fix.Workload {
	t.Helper()
	w := fix.Workload{
		Object: podsecurity.Object{Kind: "Deployment", Namespace: "shop", Name: "web"}, SpecPath: "/spec",
		Template: parse[corev1.PodTemplateSpec](t, "metadata: {labels: {app: web}}\nspec: {"+spec+"}"),
	}
	for _, blocker := range blockers(w) {
		w.Failures = blocker.Failures
	}
	return w
}

var latest, _ = podsecurity.Server{}.Judge(podsecurity.Latest)

func blockers(w fix.Workload) []podsecurity.Blocker {
	return latest.Blockers(
		podsecurity.Restricted, []podsecurity.Workload{podsecurity.NewWorkloadAt(w.Object, w.SpecPath, w.Template)},
	)
}

// outcome words a plan: each edit as holder.field=value, and the causes of what is left.
func outcome(plan *fix.Plan) (edits, left string) {
	var made, causes []string
	for _, edit := range plan.Edits(nil) {
		field := strings.Split(string(edit.Setting), "/")[1]
		made = append(made, fmt.Sprintf("%s.%s=%s", edit.Holder.Name, field, strings.ReplaceAll(edit.Value, `"`, "")))
	}
	for _, finding := range blockers(plan.Workload)[0].Findings() {
		reason, wanted := plan.WhyLeft(finding)
		if wanted == "" {
			causes = append(causes, string(reason.Cause))
		}
	}
	slices.Sort(causes)
	return strings.Join(made, " "), strings.Join(slices.Compact(causes), " ")
}

func imageOf(users ...string) map[string]fix.Image {
	var image fix.Image
	for _, user := range users {
		image.Variants = append(image.Variants, fix.ImageVariant{OS: "linux", User: user})
	}
	return map[string]fix.Image{"app": image}
}

func podsOf(t *testing.T, metadata, container string, uids ...int) map[string][]fix.RunningPod {
	var pods []fix.RunningPod
	for _, uid := range uids {
		pods = append(pods, fix.NewRunningPod(parse[corev1.Pod](t, fmt.Sprintf(
			"{metadata: {name: p, %s}, spec: {containers: [{name: a, %s}]}, status: {containerStatuses: [{name: a, "+
				"user: {linux: {uid: %d, gid: 0}}}]}}",
			metadata, container, uid))))
	}
	return map[string][]fix.RunningPod{"shop": pods}
}

const (
	bare       = "containers: [{name: a, image: app}]"
	seccomp    = ".seccompProfile=RuntimeDefault"
	everything = ".runAsNonRoot=true " + seccomp + " a.allowPrivilegeEscalation=false a.capabilities=[ALL]"
)

func withUser(uid string) string {
	return strings.Replace(everything, " ", " .runAsUser="+uid+" ", 1)
}

func TestEvidenceDecidesWhatIsAdded(t *testing.T) {
	owner := func(name string) string {
		return "labels: {app: web}, ownerReferences: [{kind: ReplicaSet, name: " + name + ", controller: true}]"
	}
	ours, assume := owner("web-7d9"), true
	unreadable := map[string]fix.Image{"app": {Err: errors.New("no such image")}}
	for name, c := range map[string]struct {
		evidence    fix.Evidence
		edits, left string
	}{
		"with none, only the seccomp profile is safe": {fix.Evidence{}, seccomp, "NoEvidence"},
		"the user's word is enough":                   {fix.Evidence{AssumeNonRoot: assume}, everything, ""},
		"a given UID is written down":                 {fix.Evidence{RunAsUser: 7}, withUser("7"), ""},
		"an image's numeric user is enough":           {fix.Evidence{Images: imageOf("101:0")}, everything, ""},
		"an image's own user is not replaced": {
			fix.Evidence{Images: imageOf("101"), RunAsUser: 7}, everything, "",
		},
		"an image with no user outranks the assumption": {
			fix.Evidence{Images: imageOf(""), AssumeNonRoot: assume}, "", "RunsAsRoot",
		},
		"a root image outranks a given UID": {
			fix.Evidence{Images: imageOf("root"), RunAsUser: 7}, "", "RunsAsRoot",
		},
		"root on one platform is root": {
			fix.Evidence{Images: imageOf("101", "0:101", "101")}, "", "RunsAsRoot",
		},
		"a named user outranks the assumption": {
			fix.Evidence{Images: imageOf("nginx"), AssumeNonRoot: assume}, seccomp, "NamedUser",
		},
		"a named user can be given its number": {
			fix.Evidence{Images: imageOf("nginx"), RunAsUser: 101}, withUser("101"), "",
		},
		"an image that cannot be read is no evidence": {fix.Evidence{Images: unreadable}, seccomp, "NoEvidence"},
		"a running pod's UID is written down": {
			fix.Evidence{Pods: podsOf(t, ours, "image: app", 101, 101)}, withUser("101"), "",
		},
		"one pod at root outranks the image": {
			fix.Evidence{Images: imageOf("101"), Pods: podsOf(t, ours, "image: old", 0)}, "", "RunsAsRoot",
		},
		"a pod with another image is no evidence": {
			fix.Evidence{Pods: podsOf(t, ours, "image: old", 101)}, seccomp, "NoEvidence",
		},
		"another Deployment's pod is no evidence": {
			fix.Evidence{Pods: podsOf(t, owner("web-admin-7d9"), "image: app", 101)}, seccomp, "NoEvidence",
		},
		"a pod with no owner counts by its labels": {
			fix.Evidence{Pods: podsOf(t, "labels: {app: web}", "image: app", 5)}, withUser("5"), "",
		},
		"pods that disagree on the UID are no evidence": {
			fix.Evidence{Pods: podsOf(t, ours, "image: app", 101, 102)}, seccomp, "NoEvidence",
		},
		"a UID that an SCC assigned is never written down": {
			fix.Evidence{
				Pods: podsOf(
					t, ours+", annotations: {openshift.io/scc: x}", "image: app, securityContext: {runAsUser: 9}", 9,
				),
			},
			everything, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			plan := fix.NewPlan(workload(t, bare), c.evidence)
			edits, left := outcome(plan)
			if edits != c.edits || left != c.left {
				t.Errorf("got %q and left %q, want %q and left %q", edits, left, c.edits, c.left)
			}
			NewWithT(t).Expect(plan.Review(plan.Edits(nil))).To(Succeed())
		})
	}
}

func TestAPlanOnlyAdds(t *testing.T) {
	with := func(context string) string { return "containers: [{name: a, securityContext: {" + context + "}}]" }
	const harmless = "a.allowPrivilegeEscalation=false a.capabilities=[ALL]"
	for name, c := range map[string]struct {
		spec        string
		assume      bool
		edits, left string
	}{
		"a numeric user in the manifest is evidence": {
			"securityContext: {runAsUser: 5}, " + bare, false, everything, "",
		},
		"runAsNonRoot in the manifest is evidence": {with("runAsNonRoot: true"), false, seccomp + " " + harmless, ""},
		"UID 0 outranks the assumption":            {with("runAsUser: 0"), true, "", "Decision RunsAsRoot"},
		"runAsNonRoot: false does too":             {with("runAsNonRoot: false"), true, "", "Decision RunsAsRoot"},
		"a privileged container is left whole":     {with("privileged: true"), true, "", "Decision"},
		"escalation that is asked for stays": {
			with("allowPrivilegeEscalation: true"), true, ".runAsNonRoot=true " + seccomp + " a.capabilities=[ALL]",
			"Decision",
		},
		"an added capability stays usable": {
			with("capabilities: {add: [SYS_ADMIN]}"), true, ".runAsNonRoot=true " + seccomp + " a.capabilities=[ALL]",
			"Decision",
		},
		"ALL joins the dropped capabilities": {
			with("capabilities: {drop: [NET_RAW]}"), true, strings.Replace(everything, "[", "[NET_RAW,", 1), "",
		},
		"all in small letters needs no evidence": {
			with("capabilities: {drop: [all]}"), false, seccomp + " a.capabilities=[ALL]", "NoEvidence",
		},
		"host access stops no other edit":   {"hostPID: true, " + bare, true, everything, "Decision"},
		"a Windows pod gets no Linux field": {"os: {name: windows}, " + bare, true, ".runAsNonRoot=true", ""},
		"nor does a pod for Windows nodes": {
			"nodeSelector: {kubernetes.io/os: windows}, " + bare, true, ".runAsNonRoot=true", "Windows",
		},
		"a Windows administrator is root": {
			"os: {name: windows}, " + with("windowsOptions: {runAsUserName: ContainerAdministrator}"), true, "",
			"RunsAsRoot",
		},
		"a root init container keeps fields off the pod": {
			"initContainers: [{name: i, securityContext: {runAsUser: 0}}], " + bare, true,
			"a.runAsNonRoot=true a" + seccomp + " " + harmless, "Decision RunsAsRoot",
		},
		"a container with its own profile does not": {
			"initContainers: [{name: i, securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, " +
				"capabilities: {drop: [ALL]}, " +
				"seccompProfile: {type: Localhost, localhostProfile: p}}}], " + bare, true, everything, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			edits, left := outcome(fix.NewPlan(workload(t, c.spec), fix.Evidence{AssumeNonRoot: c.assume}))
			if edits != c.edits || left != c.left {
				t.Errorf("got %q and left %q, want %q and left %q", edits, left, c.edits, c.left)
			}
		})
	}
}

func TestASeccompAnnotationIsNotContradicted(t *testing.T) {
	w := workload(t, bare)
	w.Template.Annotations = map[string]string{"seccomp.security.alpha.kubernetes.io/pod": "localhost/mine"}
	edits, left := outcome(fix.NewPlan(w, fix.Evidence{AssumeNonRoot: true}))
	NewWithT(t).Expect([]string{edits, left}).To(
		Equal([]string{strings.Replace(everything, seccomp+" ", "", 1), "Decision"}),
	)
}

func TestSCCsAreEvidenceOnlyIfAllOfTheAccountsAgree(t *testing.T) {
	g := NewWithT(t)
	anyUID := scc.Grant{
		Account: "legacy", Need: scc.Need{Causes: []scc.Cause{{Field: "runAsUser.type"}}},
	}
	grants := []scc.Grant{{}, anyUID}
	g.Expect(fix.SCCsOf(&corev1.PodSpec{}, grants)).To(Equal(fix.SCCs{AssignUser: true}))
	g.Expect(fix.SCCsOf(&corev1.PodSpec{DeprecatedServiceAccount: "legacy"}, grants)).To(BeZero())
	g.Expect(fix.SCCsOf(&corev1.PodSpec{}, []scc.Grant{anyUID})).To(BeZero())

	old := scc.NeedOf(latest, parse[scc.SCC](t, "{runAsUser: {type: MustRunAsRange}}"), false)
	w := workload(t, bare)
	w.SCCs = fix.SCCsOf(&w.Template.Spec, []scc.Grant{{Need: old}})
	edits, left := outcome(fix.NewPlan(w, fix.Evidence{Images: imageOf(""), RunAsUser: 7}))
	g.Expect([]string{edits, left}).To(Equal([]string{strings.Replace(everything, seccomp+" ", "", 1), "Decision"}))
}

func TestReviewRefusesWhatReachesTooFar(t *testing.T) {
	g := NewWithT(t)
	a := fix.Holder{List: "containers", Name: "a"}
	plan := fix.NewPlan(
		workload(t, "initContainers: [{name: i, securityContext: {runAsUser: 0}}], "+bare), fix.Evidence{RunAsUser: 7},
	)
	g.Expect(plan.Review([]fix.Edit{{Setting: fix.RunAsNonRoot, Value: "true"}})).To(
		MatchError(ContainSubstring(`container "i" would get runAsNonRoot`)),
	)
	g.Expect(plan.Review([]fix.Edit{{a, fix.RunAsNonRoot, "true"}})).To(
		MatchError(ContainSubstring("would not get runAsUser: 7")),
	)
	g.Expect(plan.Review([]fix.Edit{{a, fix.RunAsNonRoot, "true"}, {Setting: fix.RunAsUser, Value: "7"}})).To(Succeed())
}

func TestOnlyAddedSettingsAreEdits(t *testing.T) {
	g := NewWithT(t)
	differences := fix.Differences(
		*parse[map[string]any](
			t,
			`{"gone":1,"nothing":null,`+
				`"spec":{"containers":[{"name":"a","securityContext":{"capabilities":{"drop":["all"]}}}]}}`,
		),
		*parse[map[string]any](t, `{"spec":{"securityContext":{"seccompProfile":{"type":"RuntimeDefault"},
			"fsGroup":1},"volume":{},
			"containers":[{"name":"a","securityContext":{"capabilities":{"drop":["ALL"]}}}]}}`))
	plan, isEdit := fix.NewPlan(workload(t, bare), fix.Evidence{}), map[string]bool{}
	for _, difference := range differences {
		_, isEdit[difference.Path.String()] = plan.EditOf(difference)
	}
	g.Expect(isEdit).To(Equal(map[string]bool{
		"gone": false, "spec.volume": false, "spec.securityContext.fsGroup": false,
		"spec.securityContext.seccompProfile.type": true, "spec.containers[0].securityContext.capabilities.drop": true,
	}))
}
