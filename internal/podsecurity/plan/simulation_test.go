package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/internal/access"
	. "github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/test/fixtures"
)

// simulation is a namespace with two kinds of object, either of which can need baseline. Each kind has a watch of its
// own, so the operator hears of their changes late, and out of order between the two.
type simulation struct {
	*operator

	random *rand.Rand
	// history has, for each kind, whether it held such an object after each of its changes. heard is how many of those
	// the operator knows.
	history [2][]bool
	heard   [2]int
	// read turns what it knows into facts.
	read func(first, second bool) Facts
	// list is the one under way.
	list *slowList
	// seemsClearSince is when the operator last came to see no such object, and wasClearAt when there last was none.
	seemsClearSince, wasClearAt time.Time
}

type slowList struct {
	started time.Time
	lengths [2]int
}

func (s *simulation) holds(kind int) bool { return s.history[kind][len(s.history[kind])-1] }

func (s *simulation) seemsClear() bool {
	return !s.history[0][s.heard[0]-1] && !s.history[1][s.heard[1]-1]
}

func (s *simulation) change(kind int, holds bool) { s.history[kind] = append(s.history[kind], holds) }

// tick does one random thing, and lets the operator take a step. If calm is set, the cluster does not change.
func (s *simulation) tick(calm bool) Step {
	s.now = s.now.Add(time.Second)
	kind, seemedClear := s.random.IntN(2), s.seemsClear()
	switch dice := s.random.IntN(10); {
	case dice < 2 && !calm:
		// The object moves to the other kind. It is never absent, but may seem so.
		s.change(1-kind, s.holds(kind) || s.holds(1-kind))
		s.change(kind, false)
	case dice < 3 && !calm:
		s.change(kind, s.random.IntN(3) > 0)
	case dice < 7 && s.heard[kind] < len(s.history[kind]):
		s.heard[kind]++
		s.changedAt = s.now
	case dice >= 8 && s.list != nil:
		s.heard = [2]int{max(s.heard[0], s.list.lengths[0]), max(s.heard[1], s.list.lengths[1])}
		s.listed, s.list = &Listed{Policies: s.list.started, Grants: s.list.started, Workloads: s.list.started}, nil
	}
	if !s.holds(0) && !s.holds(1) {
		s.wasClearAt = s.now
	}
	if s.seemsClear() && !seemedClear {
		s.seemsClearSince = s.now
	}
	admission := s.facts.Admission
	s.facts = s.read(s.history[0][s.heard[0]-1], s.history[1][s.heard[1]-1])
	s.facts.Admission = admission
	step := s.step()
	if step.Relist != nil && s.list == nil {
		s.list = &slowList{s.now, [2]int{len(s.history[0]), len(s.history[1])}}
	}
	return step
}

func byWorkloads(t *testing.T) func(pod, template bool) Facts {
	return func(pod, template bool) Facts {
		work := []string{web}
		if pod {
			work = append(work, "Pod/p:baseline")
		}
		if template {
			work = append(work, "CronJob/c:baseline")
		}
		return Facts{WorkloadsRead: true, Workloads: fixtures.Work(t, strings.Join(work, " "))}
	}
}

func byGrants(t *testing.T) func(binding, clusterBinding bool) Facts {
	sccs := []*scc.SCC{fixtures.SCCWith(t, "anyuid", "runAsUser: {type: RunAsAny}")}
	role, _ := scc.NewRole("use", []rbacv1.PolicyRule{{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}}})
	bindings := func(namespace string, present bool) []access.Binding {
		if !present {
			return nil
		}
		return []access.Binding{access.NewBinding(namespace, "b", rbacv1.RoleRef{Kind: "ClusterRole", Name: "use"},
			[]rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "shop", Name: "default"}})}
	}
	return func(binding, clusterBinding bool) Facts {
		return Facts{
			WorkloadsRead: true, Access: scc.NewAccess(sccs, []scc.Role{role}, bindings("", clusterBinding)),
			Local: scc.LocalAccess{Bindings: bindings("shop", binding)},
		}
	}
}

func TestNoLabelIsStricterThanTheTruthAllowedHoweverTheWatchesLag(t *testing.T) {
	for spec, read := range map[string]func(bool, bool) Facts{
		"source: Workloads, loosest: baseline, settleTime: 1s, lookback: 0s": byWorkloads(t),
		"source: SCC": byGrants(t),
	} {
		g, random := NewWithT(t), rand.New(rand.NewPCG(26, 26))
		misled := 0
		for round := range 150 {
			s := &simulation{operator: newOperator(t, spec), random: random, read: read}
			s.history, s.heard, s.listed = [2][]bool{{true}, {false}}, [2]int{1, 1}, &Listed{}
			check := func(calm bool) {
				before := s.namespace.Labels[enforceKey]
				step := s.tick(calm)
				where := fmt.Sprintf("%s, round %d, at %s", spec, round, s.now.Sub(now))
				if s.seemsClear() && s.wasClearAt.Before(s.seemsClearSince) {
					misled++
				}
				if before != "restricted" && s.namespace.Labels[enforceKey] == "restricted" {
					g.Expect(s.wasClearAt).To(BeTemporally(">=", s.seemsClearSince), where)
				}
				// The echo of a write wakes nothing, so a write that asks for no other step must have left nothing to do.
				if step.Write && step.Recheck == 0 {
					again := s.next()
					g.Expect(again.Write || again.Relist != nil).To(BeFalse(), where)
					g.Expect(slices.EqualFunc(again.Memory.Results, step.Memory.Results, Result.Equal)).To(BeTrue(), where)
				}
			}
			for range 40 {
				check(false)
			}
			s.change(0, false)
			s.change(1, false)
			for ticks := 0; s.namespace.Labels[enforceKey] != "restricted"; ticks++ {
				check(true)
				g.Expect(ticks).To(BeNumerically("<", 1000), "it must tighten once the objects have gone")
			}
		}
		g.Expect(misled).To(BeNumerically(">", 100), "the watches must often hide an object")
	}
}
