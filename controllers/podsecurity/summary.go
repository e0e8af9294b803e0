package podsecurity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/words"
)

// labelSummary is one policy's results over all namespaces.
type labelSummary struct {
	synced int32
	// byLevel and byEnforced count the synced namespaces. Those with no level are under "".
	byLevel, byEnforced map[podsecurity.Level]int32
	findings            map[plan.List][]v1alpha1.NamespaceFinding
}

func newSummary() *labelSummary {
	return &labelSummary{
		byLevel: map[podsecurity.Level]int32{}, byEnforced: map[podsecurity.Level]int32{},
		findings: map[plan.List][]v1alpha1.NamespaceFinding{},
	}
}

// summarize returns false while a namespace has no result for the policy as it now is.
func (r *reconciler) summarize(policy *plan.Policy) (*labelSummary, bool) {
	summary := newSummary()
	// unused has the lists in which to name a namespace that has exceptions, unless it turns out to be synced.
	unused := map[string][]plan.List{}
	for _, exception := range policy.Exceptions {
		unused[exception.Namespace] = []plan.List{plan.ListExceptions}
	}
	for _, exception := range policy.WorkloadExceptions {
		unused[exception.Namespace] = words.AppendNew(unused[exception.Namespace], plan.ListWorkloadExceptions)
	}
	for namespace := range r.cluster.Concerned(policy) {
		result := r.memory.get(namespace).ResultOf(policy)
		if result.Policy != policy {
			return nil, false
		}
		summary.add(namespace, result)
		if result.Synced {
			delete(unused, namespace)
		}
	}
	for namespace, lists := range unused {
		for _, list := range lists {
			summary.add(namespace, plan.Result{Notes: []plan.Note{{
				List:    list,
				Reason:  v1alpha1.ReasonExceptionUnused,
				Message: "The policy syncs no such namespace, so its exception has no effect.",
			}}})
		}
	}
	return summary, true
}

func (s *labelSummary) add(namespace string, result plan.Result) {
	for _, note := range result.Notes {
		s.findings[note.List] = append(
			s.findings[note.List],
			v1alpha1.NamespaceFinding{
				Namespace: namespace,
				Reason:    note.Reason,
				Message:   words.Shorten(note.Message, status.MaxMessage),
			},
		)
	}
	if result.Synced {
		s.synced++
		s.byLevel[result.Level]++
		s.byEnforced[result.Enforced]++
	}
}

// urgent are the reasons that go first in their list, the last of them foremost, so that status's cut does not hide
// them.
var urgent = []string{
	v1alpha1.ReasonContested, v1alpha1.ReasonExceptionUnused, v1alpha1.ReasonExceptionEnding,
	v1alpha1.ReasonExceptionOverdue, v1alpha1.ReasonGuardRestored, v1alpha1.ReasonGuardUnproven,
	v1alpha1.ReasonGuardMissing,
}

func (s *labelSummary) fill(target *v1alpha1.PodSecurityPolicySyncStatus) {
	const restricted, baseline, privileged = podsecurity.Restricted, podsecurity.Baseline, podsecurity.Privileged
	target.Namespaces = &v1alpha1.NamespaceCounts{
		Synced: s.synced, Restricted: s.byLevel[restricted], Baseline: s.byLevel[baseline], Privileged: s.byLevel[privileged],
	}
	target.Enforced = &v1alpha1.EnforcedCounts{
		Restricted: s.byEnforced[restricted],
		Baseline:   s.byEnforced[baseline],
		Privileged: s.byEnforced[privileged],
		Unset:      s.byEnforced[""],
	}
	for name, list := range plan.Lists(target) {
		slices.SortFunc(s.findings[name], func(a, b v1alpha1.NamespaceFinding) int {
			return cmp.Or(cmp.Compare(slices.Index(urgent, b.Reason), slices.Index(urgent, a.Reason)),
				cmp.Compare(a.Namespace, b.Namespace))
		})
		*list = nil
		if items, omitted := status.Cap(s.findings[name]); len(items) > 0 {
			*list = &v1alpha1.NamespaceFindings{
				Count:   int32(len(items)) + omitted, //nolint:gosec // At most MaxListed.
				Items:   items,
				Omitted: omitted,
			}
		}
	}
}

// outcome is Ready while the policy does what its spec says. A hold, a cap and a yielded label are part of that.
func (s *labelSummary) outcome(policy *plan.Policy) status.Outcome {
	for _, trouble := range []struct {
		list    plan.List
		reason  string
		outcome func(reason, message string) status.Outcome
	}{
		{plan.ListWorkloadExceptions, v1alpha1.ReasonGuardMissing, status.Stalled},
		{plan.ListFailed, v1alpha1.ReasonRefused, status.Stalled},
		{plan.ListRefusing, v1alpha1.ReasonPodsRefused, status.Stalled},
		{plan.ListConflicting, v1alpha1.ReasonContested, status.Stalled},
		{plan.ListWaiting, v1alpha1.ReasonNoSCCs, status.Stalled},
		{plan.ListWouldChange, v1alpha1.ReasonSyncPaused, status.Stalled},
		{plan.ListFailed, v1alpha1.ReasonRetrying, status.Reconciling},
		{plan.ListWorkloadExceptions, v1alpha1.ReasonGuardUnproven, status.Reconciling},
		{plan.ListWaiting, v1alpha1.ReasonTakingOver, status.Reconciling},
	} {
		for _, finding := range s.findings[trouble.list] {
			// A dry run has refused nothing.
			if finding.Reason == trouble.reason && (!policy.DryRun || trouble.list != plan.ListRefusing) {
				return trouble.outcome(trouble.reason,
					fmt.Sprintf("See status.%s. Namespace %s: %s", trouble.list, finding.Namespace, finding.Message))
			}
		}
	}
	if overlapping := s.findings[plan.ListOverlapping]; s.synced == 0 && len(overlapping) > 0 {
		return status.Stalled(v1alpha1.ReasonOverlap, overlapping[0].Message)
	}

	reason, format := v1alpha1.ReasonSynced, "Namespaces synced: %d."
	switch {
	case policy.DryRun:
		reason, format = v1alpha1.ReasonDryRun, "Namespaces previewed: %d. Nothing is written."
	case policy.Paused:
		reason, format = v1alpha1.ReasonSyncPaused, "Namespaces kept as they are: %d. Nothing is written."
	case policy.HandBack:
		reason, format = v1alpha1.ReasonHandedBack, "Namespaces handed back: %d. The policy can be deleted."
	}
	sentences := []string{fmt.Sprintf(format, s.synced)}
	for list := range plan.Lists(&v1alpha1.PodSecurityPolicySyncStatus{}) {
		if findings := s.findings[list]; len(findings) > 0 {
			sentences = append(sentences, fmt.Sprintf("status.%s has %d, first %s.", list, len(findings), findings[0].Namespace))
		}
	}
	return status.Ready(reason, strings.Join(sentences, " "))
}
