package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// overlapNote is for a policy that selects a namespace on which another acts.
func overlapNote(namespace string, policy, acting *Policy) Note {
	which := "The older PodSecurityPolicySync " + acting.Name
	if acting.Priority > policy.Priority {
		which = "PodSecurityPolicySync " + acting.Name + ", which has a higher priority,"
	}
	return notef(ListOverlapping, v1alpha1.ReasonOverlap,
		"%s syncs namespace %s. Narrow one of the two selectors, or raise spec.priority.", which, namespace)
}

var conflictAdvice = map[string]string{
	v1alpha1.ReasonOftenRemoved: fmt.Sprintf("They are always put back, but now up to %s later. "+
		"Stop the other writer: in Argo CD, take Replace=true off the Namespace.", maxGap),
	v1alpha1.ReasonYielded: "Remove the label, or set spec.conflicts to Overwrite.",
	v1alpha1.ReasonOpenShiftSyncer: `OpenShift's syncer takes its labels back by force where the sync label is "true", ` +
		"so they are left to it. posture's safeguards do not bind that syncer: " +
		"it may enforce a level that running pods fail.",
	v1alpha1.ReasonContested: fmt.Sprintf("Gave up after setting it %d times. "+
		"Stop the other writer, then edit the policy or restart the operator to try again.", maxRetakes),
}

// conflictNote gives the reason and the next step of the gravest conflict.
func (s *Situation) conflictNote(plan Plan) Note {
	var parts []string
	reason := ""
	for _, c := range plan.Conflicts {
		part := fmt.Sprintf("%s=%s is owned by %s (posture would write %s)", shortKey(c.Key), c.Value, c.Manager, c.Wanted)
		if c.Key == v1alpha1.ReceiptLabel {
			part = "the label " + c.Key + " keeps being put back by " + c.Manager
		}
		parts = append(parts, part)
		if reason != v1alpha1.ReasonContested && (reason == "" || c.Reason != v1alpha1.ReasonYielded) {
			reason = c.Reason
		}
	}
	why := "was written for another policy, and is no longer kept"
	advice := "Add the mode to spec.modes, or remove the label."
	if s.Policy.HandBack {
		why, advice = "is not removed, since no receipt shows that posture wrote it", "Remove the label yourself."
	}
	for _, mode := range plan.LeftBehind {
		parts = append(parts, fmt.Sprintf("%s=%s %s", mode, s.Namespace.Level(mode), why))
	}
	if s.Contest.slowed() {
		parts = append(parts, "its labels keep being removed")
		if reason != v1alpha1.ReasonContested {
			reason = v1alpha1.ReasonOftenRemoved
		}
	}
	if len(parts) == 0 {
		return Note{}
	}
	message := strings.Join(parts, "; ") + ". " + cmp.Or(conflictAdvice[reason], advice)
	return Note{ListConflicting, cmp.Or(reason, v1alpha1.ReasonLeftBehind), message}
}
