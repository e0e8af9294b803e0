package dryrun

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/guard"
	"github.com/posture-operator/posture/internal/words"
)

// maxExceptedTries bounds the accounts that tryAsExcepted goes through.
const maxExceptedTries = 3

// tryAsExcepted learns what is injected into a pod that the guard has refused, since a refusal shows no images. In a
// mesh, the accounts that came earlier have an exception for the same container. Any other answer is returned as it is.
func (s server) tryAsExcepted(ctx context.Context, pod *corev1.Pod, g *guard.Guard, own podAnswer) podAnswer {
	failed, _ := guard.NamedChecks(own.failures)
	if len(failed) == 0 {
		return own
	}
	account := cmp.Or(pod.Spec.ServiceAccountName, podsecurity.DefaultAccount)
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(g.Allowances)), func(other string) bool {
		lacks := func(check podsecurity.CheckID) bool { return g.Allowances[other][check] == nil }
		return other == account || slices.ContainsFunc(failed, lacks)
	})
	for _, other := range others[:min(len(others), maxExceptedTries)] {
		pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = other, other
		answer := s.tryPodAgain(ctx, pod)
		// Another account may get another SCC, so its pod stands in only if it would be refused for the same checks.
		if answer.pod != nil && slices.Equal(checksFailed(g, account, answer.pod), words.SortedSet(failed)) {
			return answer
		}
	}
	return own
}

// checksFailed returns those for which a guard would refuse a pod under some account, sorted.
func checksFailed(g *guard.Guard, account string, pod *corev1.Pod) []podsecurity.CheckID {
	shape := podsecurity.ShapeOf(&corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec})
	judge := podsecurity.Server{}.JudgeOrLatest(g.Version)
	var ids []podsecurity.CheckID
	for _, failure := range judge.FailuresBeyond(g.Allowances[account], g.Level, shape, podsecurity.ImagesOf(&pod.Spec)) {
		ids = append(ids, failure.ID)
	}
	return words.SortedSet(ids)
}
