package labels

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	securityv1 "github.com/openshift/api/security/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/status"
	"github.com/posture-operator/posture/internal/words"
)

// maxQuoted leaves room in a message for the next step, however many checks a pod fails.
const maxQuoted = 1400

func newLabelFinding(list findingList, namespace, reason, message string) labelFinding {
	return labelFinding{list, v1alpha1.NamespaceFinding{
		Namespace: namespace, Reason: reason, Message: words.Shorten(message, status.MaxMessage),
	}}
}

func overlapFindings(namespace string, acting *podsecurity.Policy) []labelFinding {
	return []labelFinding{newLabelFinding(listOverlapping, namespace, v1alpha1.ReasonOverlap, fmt.Sprintf(
		"The older PodSecurityPolicySync %s syncs namespace %s. Narrow one of the two selectors.", acting.Name, namespace))}
}

// labelFindings words all that a plan leaves undone. since is when the namespace came to its level.
func labelFindings(s podsecurity.Situation, plan podsecurity.Plan, since time.Time) []labelFinding {
	var findings []labelFinding
	add := func(list findingList, reason, message string) {
		findings = append(findings, newLabelFinding(list, s.Namespace.Name, reason, message))
	}
	if s.Verdict.Waiting != "" {
		add(listWaiting, s.Verdict.Waiting, waitingMessage(s.Verdict.Waiting))
	}
	if plan.Hold != nil {
		add(listHeld, plan.Hold.Reason, holdMessage(s, plan, since))
	}
	switch {
	case plan.Capped:
		add(listCapped, v1alpha1.ReasonCapped, fmt.Sprintf("Needs %s, but spec.loosest is %s: %s. Take that away, or raise spec.loosest.",
			s.Verdict.Level, s.Policy.Loosest, whyLevel(s)))
	case plan.KeptStricter != "":
		add(listCapped, v1alpha1.ReasonKeptStricter, fmt.Sprintf(
			"Needs %s, but workloads never loosen a label from %s: %s. Fix the workload, or remove the labels to have them set anew.",
			s.Verdict.Level, plan.KeptStricter, whyLevel(s)))
	}
	if len(plan.Conflicts) > 0 {
		reason, message := conflictMessage(plan.Conflicts)
		add(listConflicting, reason, message)
	}
	if s.Policy.DryRun && len(plan.Changes) > 0 {
		changes := make([]string, len(plan.Changes))
		for i, change := range plan.Changes {
			changes[i] = describeChange(change)
		}
		add(listWouldChange, v1alpha1.ReasonDryRun, "Would set "+strings.Join(changes, ", ")+".")
	}
	return findings
}

func waitingMessage(reason string) string {
	switch reason {
	case v1alpha1.ReasonNoUIDRange:
		return "Its level depends on the annotation " + securityv1.UIDRangeAnnotation + ", which comes a moment after the namespace."
	case v1alpha1.ReasonNoSCCs:
		return "The cluster has no SecurityContextConstraints. On plain Kubernetes, set spec.source to Workloads."
	default:
		return "It has no workload yet. It is labelled once it has one."
	}
}

func holdMessage(s podsecurity.Situation, plan podsecurity.Plan, since time.Time) string {
	hold := plan.Hold
	present := s.Namespace.Level(v1alpha1.ModeEnforce)
	stays := "enforce stays at " + string(present)
	switch {
	case present == "":
		stays = "enforce stays unset"
	case !podsecurity.Looser(present, hold.Level):
		stays = "enforce-version does not move to " + hold.Version
	}
	if hold.Reason == v1alpha1.ReasonSettling {
		return fmt.Sprintf("%s until %s has stood for spec.settleTime, at %s.", stays, hold.Level,
			since.Add(s.Policy.SettleTime.Duration).UTC().Format(time.RFC3339))
	}
	blockers := describeBlockers(s.Namespace.Name, hold.Level, hold.Blockers)
	if hold.Reason == v1alpha1.ReasonOptInHeld {
		return fmt.Sprintf("Not opted in: %s. Fix the pod, or set the label %s yourself.", blockers, v1alpha1.SyncLabel)
	}
	return fmt.Sprintf("%s: %s. Fix that, or set spec.tighten to Always.", stays, blockers)
}

func describeBlockers(namespace string, level podsecurity.Level, blockers []podsecurity.Blocker) string {
	text := words.Shorten(blockers[0].Describe(namespace, level), maxQuoted)
	if more := len(blockers) - 1; more > 0 {
		text += fmt.Sprintf(", and so would %d more", more)
	}
	return text
}

// whyLevel names what keeps a namespace from a stricter level.
func whyLevel(s podsecurity.Situation) string {
	switch verdict := s.Verdict; {
	case len(verdict.Blockers) > 0:
		return describeBlockers(s.Namespace.Name, podsecurity.Levels()[podsecurity.Looseness(verdict.Level)-1], verdict.Blockers)
	case s.Policy.Source == v1alpha1.SourceWorkloads:
		return "its workloads pass restricted"
	case verdict.Level == podsecurity.Restricted:
		return "no SCC of its accounts needs more than restricted"
	default:
		return verdict.Grants[0].String()
	}
}

func describeChange(change podsecurity.Change) string {
	key := strings.TrimPrefix(change.Key, podsecurity.LabelPrefix)
	switch change.Old {
	case "":
		return key + " to " + change.New
	case change.New:
		return "the owners of " + key
	default:
		return fmt.Sprintf("%s from %s to %s", key, change.Old, cmp.Or(change.New, "nothing"))
	}
}

// conflictMessage gives the reason and the next step of the gravest conflict.
func conflictMessage(conflicts []podsecurity.Conflict) (reason, message string) {
	var labels []string
	reason = v1alpha1.ReasonYielded
	for _, c := range conflicts {
		key := strings.TrimPrefix(c.Key, podsecurity.LabelPrefix)
		if c.Manager == "" {
			labels = append(labels, key+" keeps being removed")
		} else {
			labels = append(labels, fmt.Sprintf("%s=%s is owned by %s (posture would write %s)", key, c.Value, c.Manager, c.Wanted))
		}
		if reason != v1alpha1.ReasonContested && c.Reason != v1alpha1.ReasonYielded {
			reason = c.Reason
		}
	}
	next := "Remove the label, or set spec.conflicts to Overwrite."
	switch reason {
	case v1alpha1.ReasonOpenShiftSyncer:
		next = `OpenShift's syncer takes its labels back by force where the sync label is "true", so they are left to it. ` +
			"posture's safeguards do not bind that syncer: it may enforce a level that running pods fail."
	case v1alpha1.ReasonContested:
		next = fmt.Sprintf("Gave up after setting it %d times. Stop the other writer, then edit the policy or restart the operator to try again.", maxRetakes)
	}
	return reason, strings.Join(labels, "; ") + ". " + next
}
