package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/guard"
	"github.com/posture-operator/posture/internal/words"
)

// restoredNotice is how long status, and so an alert, tells that the admission policy had to be put back.
const restoredNotice = time.Hour

// guardNote has all that there is to say of a namespace's workload exceptions, under the reason of the gravest.
func (s *Situation) guardNote(plan Plan) Note {
	if (len(s.WorkloadExceptions) == 0 || s.Policy.HandBack) && plan.Guard.Wanted == nil {
		return Note{}
	}
	note := Note{List: ListWorkloadExceptions}
	var sentences []string
	say := func(reason, sentence string) {
		if sentence != "" {
			note.Reason, sentences = cmp.Or(note.Reason, reason), append(sentences, sentence)
		}
	}
	list := func(reason, format string, is func(WorkloadException) bool) {
		var entries []string
		for _, e := range s.WorkloadExceptions {
			if is(e) {
				entries = append(entries, e.String())
			}
		}
		if len(entries) > 0 {
			shown := entries[:min(len(entries), 3)]
			say(reason, fmt.Sprintf(format, strings.Join(shown, "; ")+words.AndMore("; and ", len(entries)-len(shown))))
		}
	}
	say(s.guardTrouble(plan))
	say(v1alpha1.ReasonExceptionOverdue, s.describeOverdue(plan.Guard.Overdue))
	list(v1alpha1.ReasonExceptionEnding, "Within a week this ends: %s. Fix the workload by then, or extend it.",
		func(e WorkloadException) bool { return e.Active && !e.Unused && endsSoon(e.Until, s.Now) })
	list(v1alpha1.ReasonExceptionUnused, "No pod or template needs this: %s.",
		func(e WorkloadException) bool { return e.Active && e.Unused })
	list(v1alpha1.ReasonExceptionEnded, "This has ended, and can be taken out: %s.",
		func(e WorkloadException) bool { return !e.Active })
	say(s.guardEffect(plan))
	list(v1alpha1.ReasonExceptionActive, "For now %s.",
		func(e WorkloadException) bool { return e.Active && !e.Unused && !endsSoon(e.Until, s.Now) })
	note.Message = strings.Join(sentences, " ")
	return note
}

func (s *Situation) guardTrouble(plan Plan) (reason, sentence string) {
	facts, present := s.Admission.Guard, s.Namespace.Guard
	const policy = "The ValidatingAdmissionPolicy " + guard.Name
	loosened := present != nil && podsecurity.Looser(s.Namespace.label(), present.Level)
	switch {
	case loosened && facts.isDown():
		return v1alpha1.ReasonGuardMissing, fmt.Sprintf("%s or its binding is deleted or edited, so only %s is enforced "+
			"until it is put back. If that lasts, see the operator's log.", policy, s.Namespace.label())
	case plan.Guard.Unproven && present != nil && s.Policy.Writes():
		return v1alpha1.ReasonGuardUnproven, fmt.Sprintf(
			"enforce is not loosened until a dry run shows the guard in force: %s.",
			words.Shorten(cmp.Or(facts.Canary.Fault, "that is under way"), 500))
	case loosened && facts.Stored != nil && s.Now.Sub(facts.Stored.RestoredAt) < restoredNotice:
		return v1alpha1.ReasonGuardRestored, fmt.Sprintf("%s or its binding was deleted or edited, and was put back at %s. "+
			"status.atRisk lists any pod that got in meanwhile.", policy, words.Time(facts.Stored.RestoredAt))
	default:
		return "", ""
	}
}

func (s *Situation) describeOverdue(overdue podsecurity.Allowances) string {
	var parts []string
	for _, account := range slices.Sorted(maps.Keys(overdue)) {
		var checks []string
		for check := range overdue[account] {
			checks = append(checks, string(check))
		}
		parts = append(parts, fmt.Sprintf("account %s (%s)", account, strings.Join(words.SortedSet(checks), ", ")))
	}
	if len(parts) == 0 {
		return ""
	}
	why := "its work would be refused"
	if !s.WorkloadsRead || len(s.Unread) > 0 {
		why = "not all workloads can be read"
	}
	return fmt.Sprintf("An exception has ended or was narrowed, but stays for %s, since %s. Fix that, or extend it.",
		words.Some(parts, 3), why)
}

// guardEffect says what the exceptions do to the namespace, or why they do nothing.
func (s *Situation) guardEffect(plan Plan) (reason, sentence string) {
	wanted, enforced := plan.Guard.Wanted, s.Enforced(plan)
	switch {
	case wanted != nil && !plan.Guard.Unproven && plan.Labels[enforceKey] == "":
		return v1alpha1.ReasonExceptionActive, fmt.Sprintf(
			"The guard holds it to %s beside an enforce label that the policy does not move. "+
				"End that with: kubectl label namespace %s %s-", wanted.Level, s.Namespace.Name, guard.Label)
	case wanted != nil:
		return v1alpha1.ReasonExceptionActive, fmt.Sprintf("The guard holds it to %s, with enforce at %s. "+
			"Whoever may create pods there can use an excepted account.", wanted.Level, wanted.EnforceLabel())
	case len(s.allowances) == 0:
		return "", ""
	case !s.Policy.Enforces(s.Namespace) || newPlanner(*s).leftToOthers(enforceKey, ""):
		return v1alpha1.ReasonExceptionUnused, "The policy does not keep the enforce label here, so no exception has effect."
	case enforced == "":
		return v1alpha1.ReasonExceptionActive, "No guard is needed until enforce is set."
	default:
		return v1alpha1.ReasonExceptionActive, fmt.Sprintf("No guard is needed while enforce is %s.", enforced)
	}
}

// DescribeGuard says what a plan does to the guard. It goes after the word "set".
func (p Plan) DescribeGuard() string {
	wanted := p.Guard.Wanted
	if wanted == nil {
		return "no guard"
	}
	accounts := cmp.Or(words.Some(slices.Sorted(maps.Keys(wanted.Allowances)), 3), "no account")
	return fmt.Sprintf("a guard at %s:%s with exceptions for %s", wanted.Level, wanted.Version, accounts)
}

// guardTimes are those at which the guard's plan or note may change though no object does.
func (s *Situation) guardTimes(plan Plan) []time.Time {
	var times []time.Time
	for _, e := range s.WorkloadExceptions {
		times = append(times, e.Until.Add(-ExceptionNotice), e.Until)
	}
	if plan.Guard.Lingers > 0 {
		times = append(times, s.Now.Add(plan.Guard.Lingers))
	}
	if plan.Guard.Unproven && s.Policy.Writes() {
		times = append(times, s.Now.Add(CanaryPause))
	}
	if stored := s.Admission.Guard.Stored; stored != nil && plan.Guard.Wanted != nil {
		times = append(times, stored.RestoredAt.Add(restoredNotice))
	}
	return times
}
