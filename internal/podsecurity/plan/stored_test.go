package plan_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
	. "github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/test/fixtures"
)

func TestWhichVersionEnforceGets(t *testing.T) {
	const ours = "enforce=restricted@posture enforce-version="
	for name, c := range map[string]struct {
		minor              int
		spec, labels, want string
	}{
		"a first label is pinned":                   {34, "", "", "enforce:>restricted enforce-version:>v1.34"},
		"an earlier latest is pinned with no hold":  {34, "", ours + "latest@posture", "enforce-version:latest>v1.34"},
		"also where the label is only kept":         {34, "modes: [warn], warnLevel: privileged", ours + "latest@posture", "warn:>restricted warn-version:>latest enforce-version:latest>v1.34"},
		"someone else's latest is no conflict":      {34, "", ours + "latest@helm", ""},
		"an older server in mid-upgrade moves none": {33, "", ours + "v1.34@posture", ""},
		"an unknown server gets the last known":     {60, "", "", fmt.Sprintf("enforce:>restricted enforce-version:>v1.%d", podsecurity.KnownMinor)},
		"an unknown version that is asked for":      {60, "version: v1.60", "", "Unreadable"},
	} {
		facts := Facts{WorkloadsRead: true, Workloads: fixtures.Work(t, web)}
		policy := policyWith(t, atOnce+", "+c.spec)
		s := NewSituation(policy, podsecurity.Server{Minor: c.minor}, namespaceWith(t, "shop", c.labels), facts, now)
		NewWithT(t).Expect(summary(New(s))).To(Equal(c.want), name)
	}
}

func TestWhichRevisionARollbackReturnsTo(t *testing.T) {
	for name, c := range map[string]struct {
		// levels are those of the revisions, the current one last.
		levels        []string
		enforce, want string
	}{
		"the one before the current":        {[]string{"baseline", "restricted"}, "baseline", "RollbackWindow"},
		"and none before that":              {[]string{"baseline", "restricted", "restricted"}, "baseline", "enforce:baseline>restricted"},
		"not one that is refused anyway":    {[]string{"privileged", "restricted"}, "baseline", "enforce:baseline>restricted"},
		"baseline is enforced in the while": {[]string{"baseline", "restricted"}, "privileged", "enforce:privileged>baseline RollbackWindow"},
	} {
		facts := Facts{WorkloadsRead: true, Workloads: fixtures.Work(t, "StatefulSet/db:restricted")}
		for i, level := range c.levels {
			revision := fixtures.Work(t, fmt.Sprintf("ControllerRevision.apps/db-%d:%s<StatefulSet/db", i, level))[0]
			revision.Revision, revision.Idle = int32(i+1), true
			facts.Revisions = append(facts.Revisions, revision)
		}
		namespace := namespaceWith(t, "shop", "enforce="+c.enforce+"@posture enforce-version=v1.34@posture")
		at := func(since time.Duration) string {
			return summary(New(NewSituation(policyWith(t, atOnce), podsecurity.Server{Minor: 34}, namespace, facts, time.Unix(0, 0).Add(since))))
		}
		NewWithT(t).Expect(at(23*time.Hour)).To(Equal(c.want), name)
		NewWithT(t).Expect(at(24*time.Hour)).To(HaveSuffix(">restricted"), name)
	}
}

func TestWhosePodShowsWhatAnObjectNeeds(t *testing.T) {
	for name, c := range map[string]struct{ object, pods, want string }{
		"none yet":                       {"Fleet.agones.dev/game", "", "Unreadable"},
		"its own":                        {"Fleet.agones.dev/game", "Pod/p:baseline<Fleet.agones.dev/game", "baseline"},
		"that of something named for it": {"Fleet.agones.dev/game", "Pod/p:baseline<GameServer.agones.dev/game-x1-y2", "baseline"},
		"not another project's":          {"Fleet.agones.dev/game", "Pod/p:restricted<ReplicaSet/game-x1", "Unreadable"},
		"not another object's":           {"Fleet.agones.dev/game", "Pod/p:restricted<GameServer.agones.dev/gamer-x1", "Unreadable"},
		"none, if all it adds is known":  {"PyTorchJob.kubeflow.org/train", "", "baseline"},
	} {
		o, ref := newOperator(t, atOnce+", lookback: 0s"), fixtures.Ref(c.object)
		object := podsecurity.ObjectOf(ref.WithVersion("v1"), &metav1.ObjectMeta{Name: ref.Name, UID: "0123456789"})
		o.facts.Unseen = []podsecurity.Workload{podsecurity.NewUnseen(object, now)}
		for _, pods := range []string{c.pods, ""} {
			o.facts.Workloads = fixtures.Work(t, web+" "+pods)
			o.step()
			NewWithT(t).Expect(o.state()).To(Equal(c.want), name)
		}
	}
}

func TestARunningPodStandsInOnlyForADryRunThatKeepsFailing(t *testing.T) {
	for passing, want := range map[bool]string{true: "Unreadable", false: "enforce:>restricted enforce-version:>v1.34"} {
		work := fixtures.Work(t, "ReplicaSet/web:restricted Pod/web-1:restricted<ReplicaSet/web")
		work[0].Digest = 1
		trial := &Trial{Unknown: "the webhook timed out", RetryAt: now.Add(time.Minute), Passing: passing}
		facts := Facts{WorkloadsRead: true, Workloads: work, Admission: Admission{
			Mutated: true, Trials: map[podsecurity.Digest]*Trial{1: trial},
		}}
		s := NewSituation(policyWith(t, atOnce), podsecurity.Server{Minor: 34}, namespaceWith(t, "shop", ""), facts, now)
		NewWithT(t).Expect(summary(New(s))).To(Equal(want))
	}
}
