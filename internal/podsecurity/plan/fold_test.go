package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
	. "github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/test/fixtures"
	"github.com/posture-operator/posture/test/scenery"
)

func TestFoldedPodsGiveTheSamePlanNotesAndFindings(t *testing.T) {
	g, r := NewWithT(t), rand.New(rand.NewPCG(19, 19))
	saved := 0
	for range 150 {
		var words []string
		for i := range r.IntN(40) {
			words = append(words, fmt.Sprintf("Pod/p%02d:%s%s%s", i, scenery.Pick(r, "restricted", "restricted", "baseline", "baseline", "privileged"),
				scenery.Pick(r, "", "<ReplicaSet/web", "<Job/once", "<Node/a"), scenery.Pick(r, "", "", "", "~1h", "~2h", "~900h")))
		}
		pods, templates := fixtures.Work(t, strings.Join(words, " ")), fixtures.Work(t, "ReplicaSet/web:restricted<Deployment/web Job/once:baseline")
		policy := policyWith(t, "source: Workloads, settleTime: 0s, modes: [enforce, warn], loosest: "+scenery.Pick(r, "restricted", "baseline", "privileged"))
		namespace := metav1.ObjectMeta{Name: "shop", Labels: scenery.Pick(r, nil, map[string]string{LabelPrefix + "enforce": "baseline"})}
		withReport := r.IntN(2) == 0
		judge := func(pods []podsecurity.Workload) []any {
			s := NewSituation(policy, podsecurity.Server{Minor: 34}, NewNamespace(&namespace), Facts{WorkloadsRead: true, Workloads: slices.Concat(pods, templates)}, now)
			plan := New(s)
			result := []any{plan.Labels, plan.Record, plan.Why, s.Notes(plan), s.NextChange(plan)}
			if withReport {
				_, findings := s.TeamFindings(plan)
				result = append(result, findings)
			}
			return result
		}
		want := judge(pods)
		r.Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
		folded := podsecurity.FoldPods(slices.Values(pods))
		g.Expect(judge(folded)).To(Equal(want), "%v", words)
		saved += len(pods) - len(folded)
	}
	g.Expect(saved).To(BeNumerically(">", 500))
}
