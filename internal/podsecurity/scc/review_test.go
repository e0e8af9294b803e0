package scc_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/podsecurity"
	. "github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/test/scenery"
)

const (
	asRoot     = "securityContext: {runAsUser: 0}"
	as1001     = "securityContext: {runAsUser: 1001}"
	hardened   = "securityContext: {runAsUser: 1001, fsGroup: 1001, seccompProfile: {type: RuntimeDefault}}"
	netAdmin   = "securityContext: {capabilities: {add: [NET_ADMIN]}}"
	privileged = "securityContext: {privileged: true}"
)

func summary(advice Advice) string {
	text := fmt.Sprint(advice.Verdict, " ", advice.Needed)
	for _, reason := range advice.Reasons {
		text += " " + string(reason.Kind)
		for _, fault := range reason.Faults {
			text += ":" + fault.Rule
		}
	}
	if advice.Custom != nil {
		text += " custom"
	}
	return text
}

func TestAnAccountIsToldTheLeastThatItNeeds(t *testing.T) {
	sccs := usualSCCs(t)
	for _, c := range []struct {
		name, granted, spec, container string
		image                          *Image
		want                           string
	}{
		{"a fixed UID", "anyuid", as1001, "", nil, "Narrow [nonroot-v2] StatedFields:runAsUser"},
		{"one that anyuid refuses", "anyuid", hardened, "", nil, "Narrow [nonroot-v2] StatedFields:fsGroup:runAsUser"},
		{"root", "privileged", asRoot, "", nil, "Narrow [anyuid] StatedFields:runAsUser"},
		{"root with the least", "anyuid", asRoot, "", nil, "Needed [anyuid] StatedFields:runAsUser"},
		{"a grant that is never reached", "privileged", "", "", nil, "Unused []"},
		{"a Windows pod", "anyuid", "os: {name: windows}", "", nil, "Unused []"},
		{"an unseen image", "anyuid", "", "", nil, "Unknown [anyuid] UnseenImage"},
		{"an image of root's", "anyuid", "", "", &Image{UID: new(int64(0))}, "Needed [anyuid] ImageUser"},
		{"an image for any UID", "anyuid", "", "", &Image{AnyUID: true}, "Unused []"},
		{"a privileged container", "privileged", "", privileged, nil,
			"Needed [privileged] StatedFields:allowPrivilegedContainer"},
		{"one capability", "privileged", as1001, netAdmin, nil,
			"Needed [privileged] StatedFields:runAsUser:allowedCapabilities custom"},
		{"the host's network", "privileged", "hostNetwork: true", "", nil,
			"Unknown [privileged] StatedFields:allowHostNetwork UnseenImage custom"},
		{"the host's network under any UID", "privileged", "hostNetwork: true", "", &Image{AnyUID: true},
			"Narrow [hostnetwork-v2] StatedFields:allowHostNetwork"},
		{"more than is granted", "anyuid", "hostPID: true", "", nil, "Unknown [anyuid] NotAdmitted:allowHostPID"},
	} {
		shop := newCluster(sccs)
		shop.bind(c.granted, "app")
		container := shop.deploy("web", "app", podWith(t, c.spec, c.container))
		if c.image != nil {
			shop.Evidence.Images[container] = *c.image
		}
		accounts := shop.review(t).Accounts
		if len(accounts) != 1 || summary(accounts[0]) != c.want {
			t.Errorf("%s: got %d accounts and %q, want %q", c.name, len(accounts), summary(accounts[0]), c.want)
		}
	}
}

func TestASharedGrantIsNarrowedWithoutHarmToTheOthers(t *testing.T) {
	g := NewWithT(t)
	shop := newCluster(usualSCCs(t))
	shop.bind("anyuid", "*")
	shop.bind("cluster-admin", "old", "other")
	shop.bind("restricted-v2", "default")
	shop.deploy("legacy", "legacy", podWith(t, asRoot, ""))
	review := shop.review(t)
	g.Expect([]podsecurity.Level{review.Level, review.LevelAfter}).
		To(Equal([]podsecurity.Level{podsecurity.Privileged, podsecurity.Baseline}))
	old := review.Accounts[2]
	g.Expect(old.Account + " " + summary(old)).To(Equal("old Unused []"))
	g.Expect(old.Change.Bindings).To(ConsistOf(HaveField("Name", "scc:anyuid:legacy")))
	g.Expect(old.Change.Revoke).To(ConsistOf(
		And(HaveField("Binding.Name", "anyuid-*"), HaveField("OtherRights", false)),
		And(HaveField("Binding.Name", "cluster-admin-old-other"), HaveField("OtherRights", true)),
	))
}

func TestWhatRunsOrIsUnreadKeepsAGrant(t *testing.T) {
	sccs := usualSCCs(t)
	for want, arrange := range map[string]func(*cluster){
		"Unused []":                            func(*cluster) {},
		"Unknown [privileged] UnreadWorkloads": func(c *cluster) { c.Evidence.Incomplete = true },
		"Unknown [privileged] CreatorsSCC":     func(c *cluster) { c.run("made", "other", "privileged", podWith(t, "", "")) },
		"Needed [privileged] StatedFields:allowPrivilegedContainer": func(c *cluster) {
			c.deploy("web", "app", podWith(t, "", ""))
			c.run("injected", "app", "privileged", podWith(t, "", privileged))
		},
		// anyuid would serve root, but would take the other pod's next run from restricted-v2.
		"Narrow [hostmount-anyuid] StatedFields:runAsUser": func(c *cluster) {
			c.deploy("root", "app", podWith(t, asRoot, ""))
			c.run("task", "app", "restricted-v2", Admit(sccs[:1], c.Namespace, podWith(t, "", "")).Pod)
		},
	} {
		shop := newCluster(sccs)
		shop.bind("privileged", "app")
		arrange(shop)
		NewWithT(t).Expect(summary(shop.review(t).Accounts[0])).To(Equal(want))
	}
}

func randomPod(t *testing.T, r *rand.Rand) *corev1.PodTemplateSpec {
	user := scenery.Pick(r, "", "", asRoot, as1001, hardened, "securityContext: {runAsNonRoot: true}",
		"securityContext: {runAsUser: 1000650001}", "securityContext: {fsGroup: 5}",
		"securityContext: {sysctls: [{name: kernel.msgmax, value: '1'}]}")
	host := scenery.Pick(r, "hostPID: false", "hostPID: false", "hostPID: false", "hostPID: false", "hostPID: true",
		"hostNetwork: true", "volumes: [{name: v, hostPath: {path: /}}]")
	pod := podWith(t, host+", "+user, scenery.Pick(r, "", "", "", "", netAdmin, privileged, as1001,
		"securityContext: {allowPrivilegeEscalation: true}", "securityContext: {seLinuxOptions: {type: spc_t}}"))
	if r.IntN(15) == 0 {
		pod.Annotations = map[string]string{"openshift.io/required-scc": scenery.Pick(r, "anyuid", "privileged")}
	}
	return pod
}

func randomCluster(t *testing.T, r *rand.Rand, usual []*SCC) *cluster {
	odd := randomSCC(t, r)
	odd.Priority = scenery.Pick(r, nil, new(int32(5)), new(int32(20)))
	shop := newCluster(append([]*SCC{odd}, usual...))
	account := func() string { return scenery.Pick(r, "a", "b", "default") }
	for range 1 + r.IntN(4) {
		scc := scenery.Pick(r, shop.sccs...)
		role := scenery.Pick(r, scc.Name, scc.Name, "anyuid", "privileged", "privileged", "cluster-admin")
		switch r.IntN(6) {
		case 0:
			shop.bind(role, "*")
		case 1:
			shop.bind(role, account(), account())
		case 2:
			scc.Users = append(scc.Users, access.AccountUser("shop", account()))
		default:
			shop.bind(role, account())
		}
	}
	for i := range r.IntN(6) {
		container := shop.deploy(fmt.Sprint("w", i), account(), randomPod(t, r))
		if r.IntN(3) == 0 {
			shop.Evidence.Images[container] = Image{UID: scenery.Pick(r, nil, new(int64(0)), new(int64(1001)))}
		}
	}
	return shop
}

// runsAs is what a kubelet makes of a pod whose image is root's unless it is known to be another's.
func runsAs(admission Admission, image Image) string {
	if !admission.Admitted() {
		return "refused"
	}
	user := admission.Users()[0]
	switch {
	case user.UID != nil:
		return fmt.Sprint(*user.UID)
	case user.NonRoot && ptr.Deref(image.UID, 0) == 0:
		return "refused by the kubelet"
	case image.UID != nil:
		return fmt.Sprint(*image.UID)
	default:
		return "the image's"
	}
}

func TestAdviceLeavesEveryWorkloadAdmittedWithItsUser(t *testing.T) {
	r, usual, seen := rand.New(rand.NewPCG(2, 8)), usualSCCs(t), map[string]int{}
	for i := range 500 {
		shop := randomCluster(t, r, usual)
		before, review := shop.admitAll(t), shop.review(t)
		apply := func(c *cluster, change Change) {
			c.apply(change, func() {
				for w, after := range c.admitAll(t) {
					image := shop.Evidence.Images[ContainerRef{shop.Workloads[w].Ref(), "c"}]
					was, is := runsAs(before[w], image), runsAs(after, image)
					if was != is && !strings.HasPrefix(was, "refused") {
						t.Fatalf("case %d: w%d ran as %s, and now %s, after %+v", i, w, was, is, change)
					}
				}
			})
		}
		all := shop.clone()
		for _, advice := range review.Accounts {
			seen[string(advice.Verdict)]++
			apply(shop.clone(), advice.Change)
			apply(all, advice.Change)
			if advice.Custom != nil {
				seen["custom"]++
				apply(shop.clone(), *advice.Custom)
			}
			if (advice.Verdict == Needed || advice.Verdict == Unknown) && len(advice.Reasons) == 0 {
				t.Fatalf("case %d: %s is %s for no reason", i, advice.Account, advice.Verdict)
			}
		}
		again := all.review(t)
		if again.Level != review.LevelAfter {
			t.Fatalf("case %d: the level came to %s, not %s", i, again.Level, review.LevelAfter)
		}
		for _, advice := range again.Accounts {
			at := slices.IndexFunc(review.Accounts, func(first Advice) bool { return first.Account == advice.Account })
			if !slices.Equal(advice.Granted, review.Accounts[at].Needed) {
				t.Fatalf("case %d: %s is left with %v, not %v", i, advice.Account, advice.Granted, review.Accounts[at].Needed)
			}
		}
	}
	for _, kind := range []string{"Unused", "Narrow", "Needed", "Unknown", "custom"} {
		if seen[kind] < 25 {
			t.Errorf("too few cases: %v", seen)
		}
	}
}
