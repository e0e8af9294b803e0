package fix_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/kube/kinds"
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
		Written:  *parse[map[string]any](t, "{"+spec+"}"), Judge: latest, API: fix.API{Writable: kinds.PodAndContainers},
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

// outcome words a plan: each edit as holder.field=value, and the causes of what is left on its own account.
func outcome(plan *fix.Plan) (edits, left string) {
	var made, causes []string
	for _, edit := range plan.Edits(nil) {
		field := strings.Split(string(edit.Setting), "/")[1]
		if edit.Setting == fix.Add {
			field = "add"
		}
		made = append(made, fmt.Sprintf("%s.%s=%s", edit.Holder.Name, field, strings.ReplaceAll(edit.Value, `"`, "")))
	}
	for _, finding := range blockers(plan.Workload)[0].Findings() {
		reason, wanted := plan.WhyLeft(finding)
		if wanted == "" && reason.Cause != fix.NoGain {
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
				"user: {linux: {uid: %d, gid: 20}}}]}}",
			metadata, container, uid))))
	}
	return map[string][]fix.RunningPod{"shop": pods}
}

const (
	bare       = "containers: [{name: a, image: app}]"
	seccomp    = ".seccompProfile=RuntimeDefault"
	everything = "a.runAsNonRoot=true " + seccomp + " a.allowPrivilegeEscalation=false a.capabilities=[ALL]"
)

func withUser(uid string) string {
	return strings.Replace(everything, " ", " a.runAsUser="+uid+" ", 1)
}

func withGroup(uid, gid string) string { return withUser(uid + " a.runAsGroup=" + gid) }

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
		"with none, no edit would gain a level": {fix.Evidence{}, "", "NoEvidence"},
		"the user's word is enough":             {fix.Evidence{AssumeNonRoot: assume}, everything, ""},
		"a given UID is written down":           {fix.Evidence{RunAsUser: 7}, withUser("7"), ""},
		"an image's numeric user is enough":     {fix.Evidence{Images: imageOf("101:0")}, everything, ""},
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
			fix.Evidence{Images: imageOf("nginx"), AssumeNonRoot: assume}, "", "NamedUser",
		},
		"a named user can be given its number": {
			fix.Evidence{Images: imageOf("nginx"), RunAsUser: 101}, withUser("101"), "",
		},
		"an image that cannot be read is no evidence": {fix.Evidence{Images: unreadable}, "", "NoEvidence"},
		"a running pod's UID and GID are written down": {
			fix.Evidence{Pods: podsOf(t, ours, "image: app", 101, 101)}, withGroup("101", "20"), "",
		},
		"one pod at root outranks the image": {
			fix.Evidence{Images: imageOf("101"), Pods: podsOf(t, ours, "image: old", 0)}, "", "RunsAsRoot",
		},
		"a pod with another image is no evidence": {
			fix.Evidence{Pods: podsOf(t, ours, "image: old", 101)}, "", "NoEvidence",
		},
		"another Deployment's pod is no evidence": {
			fix.Evidence{Pods: podsOf(t, owner("web-admin-7d9"), "image: app", 101)}, "", "NoEvidence",
		},
		"a pod with no owner counts by its labels": {
			fix.Evidence{Pods: podsOf(t, "labels: {app: web}", "image: app", 5)}, withGroup("5", "20"), "",
		},
		"pods that disagree on the UID are no evidence": {
			fix.Evidence{Pods: podsOf(t, ours, "image: app", 101, 102)}, "", "NoEvidence",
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
		"escalation that is asked for stays":       {with("allowPrivilegeEscalation: true"), true, "", "Decision"},
		"an added capability stays usable":         {with("capabilities: {add: [SYS_ADMIN]}"), true, "", "Decision"},
		"a rootless builder keeps its setuid helper": {
			with("runAsUser: 1000, seccompProfile: {type: Unconfined}"), false, "", "Decision",
		},
		"ALL joins the dropped capabilities": {
			with("capabilities: {drop: [NET_RAW]}"), true, strings.Replace(everything, "[", "[NET_RAW,", 1), "",
		},
		"all in small letters is respelled":                   {with("capabilities: {drop: [all]}"), true, everything, ""},
		"a pod with host access is not restarted for nothing": {"hostPID: true, " + bare, true, "", "Decision"},
		"nor is evidence asked for it":                        {"hostPID: true, " + bare, false, "", "Decision"},
		"a Windows pod gets no Linux field":                   {"os: {name: windows}, " + bare, true, "a.runAsNonRoot=true", ""},
		"nor does a pod for Windows nodes":                    {"nodeSelector: {kubernetes.io/os: windows}, " + bare, true, "", "Windows"},
		"a Windows administrator is root": {
			"os: {name: windows}, " + with("windowsOptions: {runAsUserName: ContainerAdministrator}"), true, "",
			"RunsAsRoot",
		},
		"a root init container keeps the others as they are": {
			"initContainers: [{name: i, securityContext: {runAsUser: 0}}], " + bare, true, "", "Decision RunsAsRoot",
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
		Equal([]string{"", "Decision"}),
	)
}

func TestWhatTheManifestShowsIsUsed(t *testing.T) {
	app := func(fields string) string { return "containers: [{name: a, image: app, " + fields + "}]" }
	script := func(text string) string { return app(`command: [/bin/sh, -ec], args: ["` + text + `"]`) }
	initial := func(fields string) string { return "initContainers: [{name: a, " + fields + "}]" }
	given, keepsPort := withUser("7"), withUser("7")+" a.add=[NET_BIND_SERVICE]"
	for name, c := range map[string]struct{ spec, edits, left string }{
		"a low port keeps its capability":     {app("ports: [{containerPort: 8080}, {containerPort: 53}]"), keepsPort, ""},
		"so does one that only a probe names": {app("readinessProbe: {tcpSocket: {port: 1023}}"), keepsPort, ""},
		"port 1024 needs none":                {app("ports: [{containerPort: 1024}]"), given, ""},
		"one that was dropped is not given back": {
			app("ports: [{containerPort: 80}], securityContext: {capabilities: {drop: [all]}}"), given, "",
		},
		"sudo is left":                      {app("command: [/usr/bin/sudo, -E, app]"), "", "Command"},
		"also in a script":                  {script(`# start\nset -u; A=1 timeout 5 sudo app`), "", "Command"},
		"and in a hook":                     {app("lifecycle: {postStart: {exec: {command: [su, -c, app]}}}"), "", "Command"},
		"but not as a word":                 {script(`echo no sudo here # then; sudo x\nsudoku --su`), given, ""},
		"chown outranks a given UID":        {initial("command: [sh, -c, 'mkdir /d && chown 7 /d']"), "", "Command"},
		"also under find":                   {script("find /d -exec chown 7 {} +"), "", "Command"},
		"but not a written one":             {app("command: [chown, '7', /d], securityContext: {runAsUser: 5}"), everything, ""},
		"chmod counts in an init container": {initial("args: [chmod, '777', /d]"), "", "Command"},
		"and in no other":                   {script("chmod +x run; ./run"), given, ""},
	} {
		t.Run(name, func(t *testing.T) {
			edits, left := outcome(fix.NewPlan(workload(t, c.spec), fix.Evidence{RunAsUser: 7}))
			NewWithT(t).Expect([]string{edits, left}).To(Equal([]string{c.edits, c.left}))
		})
	}
}

func TestOnlyThePodsPlatformsCount(t *testing.T) {
	images := map[string]fix.Image{"app": {Variants: []fix.ImageVariant{
		{OS: "linux", Architecture: "amd64", User: "7"}, {OS: "linux", Architecture: "s390x"},
	}}}
	affinity := func(operator, value string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: " +
			"[{matchExpressions: [{key: kubernetes.io/arch, operator: " + operator + ", values: [" + value + "]}]}]}}}, "
	}
	for nodes, want := range map[string]string{
		"": "RunsAsRoot",
		"nodeSelector: {kubernetes.io/arch: amd64}, ": "",
		"nodeSelector: {kubernetes.io/arch: arm}, ":   "NoEvidence",
		affinity("In", "amd64, arm64"):                "",
		affinity("NotIn", "s390x"):                    "",
		affinity("NotIn", "arm64"):                    "RunsAsRoot",
	} {
		_, left := outcome(fix.NewPlan(workload(t, nodes+bare), fix.Evidence{Images: images}))
		NewWithT(t).Expect(left).To(Equal(want), nodes)
	}
}

// For every set of OpenShift's own SCCs, a pod that was admitted still is, as the same user.
func TestNoEditCostsAPodItsSCCOrItsUser(t *testing.T) {
	g := NewWithT(t)
	defaults := scc.Defaults()
	specs := []string{
		bare, "securityContext: {runAsUser: 1000}, " + bare, "securityContext: {runAsUser: 1000700001}, " + bare,
		"securityContext: {fsGroup: 5}, " + bare, "securityContext: {runAsNonRoot: true}, " + bare,
		"containers: [{name: a, ports: [{containerPort: 80}], securityContext: {runAsUser: 1000}}]",
	}
	random := rand.New(rand.NewPCG(1, 2))
	outcomes := map[string]int{}
	for range 600 {
		w := workload(t, specs[random.IntN(len(specs))])
		for _, i := range random.Perm(len(defaults))[:1+random.IntN(3)] {
			w.SCCs.Usable = append(w.SCCs.Usable, defaults[i])
		}
		before := scc.Admit(w.SCCs.Usable, w.SCCs.Namespace, w.Template)
		if !before.Admitted() {
			continue
		}
		plan := fix.NewPlan(w, fix.Evidence{AssumeNonRoot: random.IntN(2) == 0})
		edits, left := outcome(plan)
		after := scc.Admit(w.SCCs.Usable, w.SCCs.Namespace, w.With(plan.Edits(nil)))
		g.Expect(after.Admitted()).To(BeTrue(), "%s under %s", edits, before.SCC)
		g.Expect(after.Users()[0].UID).To(Equal(before.Users()[0].UID), "%s under %s", edits, before.SCC)
		outcomes[left]++
	}
	g.Expect(outcomes).To(And(HaveKey(""), HaveKey("SCC")))
}

func TestReviewRefusesWhatReachesTooFar(t *testing.T) {
	g := NewWithT(t)
	a := fix.Holder{List: "containers", Name: "a"}
	withRoot := fix.NewPlan(
		workload(t, "initContainers: [{name: i, securityContext: {runAsUser: 0}}], "+bare), fix.Evidence{RunAsUser: 7},
	)
	g.Expect(withRoot.Review([]fix.Edit{{Setting: fix.RunAsNonRoot, Value: "true"}})).To(
		MatchError(ContainSubstring(`container "i" would get runAsNonRoot`)),
	)
	g.Expect(withRoot.Review([]fix.Edit{{a, fix.Escalation, "false"}})).To(MatchError(ContainSubstring("gain no level")))

	plan := fix.NewPlan(workload(t, "containers: [{name: a, ports: [{containerPort: 80}]}]"), fix.Evidence{RunAsUser: 7})
	onPod := fix.Edit{Setting: fix.RunAsUser, Value: "7"}
	g.Expect(plan.Review([]fix.Edit{{a, fix.RunAsNonRoot, "true"}})).To(
		MatchError(ContainSubstring("would not get runAsUser: 7")),
	)
	g.Expect(plan.Review([]fix.Edit{{a, fix.RunAsNonRoot, "true"}, onPod})).To(Succeed())
	g.Expect(plan.Review([]fix.Edit{{a, fix.Drop, `["ALL"]`}, onPod})).To(
		MatchError(ContainSubstring("would not get capabilities.add")),
	)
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
