package plan

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// maxQuoted leaves room in a message for the next step, however many checks a pod fails.
const maxQuoted = 1400

// A List is one of the lists in a policy's status. Its value is also the label of its metric.
type List string

// The lists.
const (
	ListRefusing    List = "refusing"
	ListAtRisk      List = "atRisk"
	ListExceptions  List = "exceptions"
	ListWouldChange List = "wouldChange"
	ListHeld        List = "held"
	ListRemembered  List = "remembered"
	ListCapped      List = "capped"
	ListConflicting List = "conflicting"
	ListOverlapping List = "overlapping"
	ListWaiting     List = "waiting"
	ListFailed      List = "failed"
)

// Lists returns each list with its place in a status, in the order in which they are shown.
func Lists(s *v1alpha1.PodSecurityPolicySyncStatus) iter.Seq2[List, **v1alpha1.NamespaceFindings] {
	return func(yield func(List, **v1alpha1.NamespaceFindings) bool) {
		_ = yield(ListRefusing, &s.Refusing) && yield(ListAtRisk, &s.AtRisk) && yield(ListFailed, &s.Failed) &&
			yield(ListWouldChange, &s.WouldChange) && yield(ListHeld, &s.Held) && yield(ListCapped, &s.Capped) &&
			yield(ListExceptions, &s.Exceptions) && yield(ListRemembered, &s.Remembered) &&
			yield(ListConflicting, &s.Conflicting) && yield(ListOverlapping, &s.Overlapping) && yield(ListWaiting, &s.Waiting)
	}
}

// Note is something to know about a namespace, and what to do about it. Status, report objects and explain all use
// these words.
type Note struct {
	List    List
	Reason  string
	Message string
}

// overlapNote is for a policy that selects a namespace on which another acts.
func overlapNote(namespace string, policy, acting *Policy) Note {
	which := "The older PodSecurityPolicySync " + acting.Name
	if acting.Priority > policy.Priority {
		which = "PodSecurityPolicySync " + acting.Name + ", which has a higher priority,"
	}
	return Note{ListOverlapping, v1alpha1.ReasonOverlap,
		fmt.Sprintf("%s syncs namespace %s. Narrow one of the two selectors, or raise spec.priority.", which, namespace)}
}

// Notes words what is wrong in a namespace, and all that a plan leaves undone. A list gets at most one.
func (s *Situation) Notes(plan Plan) []Note {
	notes := []Note{s.conflictNote(plan), s.previewNote(plan)}
	if !s.Policy.HandBack {
		notes = append([]Note{
			s.refusalNote(),
			s.riskNote(),
			s.waitingNote(),
			s.holdNote(plan),
			s.capNote(plan),
			s.exceptionNote(plan),
			s.rememberedNote(),
		}, notes...)
	}
	// The operator keeps the notes of every namespace, so they are copied out of the longer list.
	return slices.Clone(slices.DeleteFunc(notes, func(note Note) bool { return note.Message == "" }))
}

func (s *Situation) refusalNote() Note {
	if len(s.Refusals) == 0 {
		return Note{}
	}
	first := s.Refusals[0]
	return Note{
		ListRefusing,
		v1alpha1.ReasonPodsRefused,
		fmt.Sprintf(
			"Pod Security refuses the pods of %s%s, which fail %s: %s. Fix the workload, or see how to admit it with: posture explain namespace %s",
			first.Workload,
			words.AndMore(" and of ", len(s.Refusals)-1),
			first.Level,
			first.Detail,
			s.Namespace.Name,
		),
	}
}

func (s *Situation) riskNote() Note {
	pods := s.failingPods()
	if len(pods) == 0 {
		return Note{}
	}
	return Note{ListAtRisk, v1alpha1.ReasonRunningPodFails, fmt.Sprintf(
		"A pod that was admitted before enforce changed fails it, and its replacement would be refused: %s. "+
			"Fix the pod, or see how to admit it with: posture explain namespace %s", s.describeBlockers(pods), s.Namespace.Name)}
}

func (s *Situation) waitingNote() Note {
	return Note{ListWaiting, s.Verdict.Waiting, map[string]string{
		v1alpha1.ReasonNoUIDRange:  "Its level depends on the annotation " + securityv1.UIDRangeAnnotation + ", which comes a moment after the namespace.",
		v1alpha1.ReasonNoSCCs:      "The cluster has no SecurityContextConstraints. " + UseWorkloads,
		v1alpha1.ReasonNoWorkloads: "It has no workload yet. It is labelled once it has one, or once spec.emptyNamespaces is set.",
	}[s.Verdict.Waiting]}
}

// UseWorkloads is the advice for a cluster that has no SCCs.
const UseWorkloads = "On plain Kubernetes, set spec.source to Workloads and spec.loosest to baseline."

// Enforced is the enforce level once a plan is carried out, or empty for none.
func (s *Situation) Enforced(plan Plan) podsecurity.Level {
	if change, found := plan.EnforceChange(); found {
		return podsecurity.Level(change.New)
	}
	return s.Namespace.Level(v1alpha1.ModeEnforce)
}

func (s *Situation) holdNote(plan Plan) Note {
	hold := plan.Hold
	if hold == nil {
		return Note{}
	}
	enforced := s.Enforced(plan)
	stays := "enforce stays at " + string(enforced)
	switch {
	case enforced == "":
		stays = "enforce stays unset"
	case !podsecurity.Looser(enforced, hold.Level):
		stays = "enforce-version does not move to " + hold.Version
	}
	note := Note{List: ListHeld, Reason: hold.Reason}
	switch {
	case hold.Reason == v1alpha1.ReasonUnreadable:
		note.Message = "Nothing is tightened while workloads may be hidden. " + words.Shorten(strings.Join(s.Unread, " "),
			maxQuoted)
	case hold.Reason == v1alpha1.ReasonSettling && s.LevelSince.IsZero():
		note.Message = fmt.Sprintf("%s until %s has stood for spec.settleTime, which is %s.", stays, hold.Level,
			s.Policy.SettleTime.Duration)
	case hold.Reason == v1alpha1.ReasonSettling:
		note.Message = fmt.Sprintf("%s until %s has stood for spec.settleTime, at %s.", stays, hold.Level,
			words.Time(s.LevelSince.Add(s.Policy.SettleTime.Duration)))
	case hold.Reason == v1alpha1.ReasonOptInHeld:
		note.Message = fmt.Sprintf("Not opted in: %s. %s", s.describeBlockers(hold.Blockers),
			s.advice(hold.Blockers, "Fix the pod, or set the label "+v1alpha1.SyncLabel+" yourself."))
	default:
		note.Message = fmt.Sprintf("%s: %s. %s", stays, s.describeBlockers(hold.Blockers),
			s.advice(hold.Blockers, "Fix that, or set spec.tighten to Always."))
	}
	return note
}

// advice replaces the usual one where the work has ended, and so cannot be fixed. Such blockers come last.
func (s *Situation) advice(blockers []podsecurity.Blocker, usual string) string {
	if len(blockers) > 0 && blockers[0].Remembered() != nil {
		return "If it will not run like that again, forget it with: " + s.ForgetCommand()
	}
	return usual
}

func (s *Situation) describeBlockers(blockers []podsecurity.Blocker) string {
	return words.Shorten(blockers[0].Describe(), maxQuoted) + words.AndMore(", and so would ",
		podsecurity.CountTops(blockers)-1)
}

// whyLevel names what keeps a namespace from a stricter level.
func (s *Situation) whyLevel() string {
	switch verdict := s.Verdict; {
	case len(verdict.Blockers) > 0:
		return s.describeBlockers(verdict.Blockers)
	case s.Policy.Source == v1alpha1.SourceWorkloads && len(s.Workloads) == 0:
		return "it has no workload"
	case s.Policy.Source == v1alpha1.SourceWorkloads:
		return "its workloads pass restricted"
	case len(s.Granted.Grants) == 0 || verdict.Level == podsecurity.Restricted:
		return "no SCC of its accounts needs more than restricted"
	default:
		return s.Granted.Grants[0].String()
	}
}

func (s *Situation) capNote(plan Plan) Note {
	admit := "Fix the workload, or admit it with an entry in spec.exceptions."
	if key, _ := LabelKeys(v1alpha1.ModeEnforce); !s.Policy.Enforces(s.Namespace) {
		admit = "Fix the workload."
	} else if newPlanner(*s).leftToOthers(key, "") {
		admit = "Fix the workload, or have the owner of the enforce label loosen it."
	}
	need := s.Verdict.Level
	switch kept := plan.KeptStricter; {
	case s.Exception.Allows(need):
		return Note{}
	case plan.Capped && s.Policy.Source == v1alpha1.SourceSCC:
		return Note{
			ListCapped,
			v1alpha1.ReasonCapped,
			fmt.Sprintf("Needs %s, but spec.loosest is %s: %s. Take that away, or raise spec.loosest.",
				need, s.Policy.Loosest, s.whyLevel()),
		}
	case plan.Capped:
		return Note{ListCapped, v1alpha1.ReasonCapped, fmt.Sprintf("Needs %s, but spec.loosest is %s: %s. %s",
			need, s.Policy.Loosest, s.whyLevel(), s.advice(s.Verdict.Blockers, admit))}
	case len(kept) == 0:
		return Note{}
	case s.Policy.Source == v1alpha1.SourceSCC:
		return Note{ListCapped, v1alpha1.ReasonKeptStricter, fmt.Sprintf(
			"Needs %s, but the annotation %s never loosens a label: %s. Change the range, or grant an SCC that allows root.",
			need, securityv1.UIDRangeAnnotation, s.whyLevel())}
	case kept[0] != v1alpha1.ModeEnforce:
		admit = "Fix the workload, or have the warnings set anew with: kubectl label namespace " + s.Namespace.Name
		for _, mode := range kept {
			admit += " " + LabelPrefix + string(mode) + "-"
		}
	}
	from := "a label from " + string(s.Namespace.Level(plan.KeptStricter[0]))
	if s.Namespace.Level(plan.KeptStricter[0]) == "" {
		from = "the API server's default of " + string(s.Admission.Default)
	}
	return Note{
		ListCapped,
		v1alpha1.ReasonKeptStricter,
		fmt.Sprintf("Needs %s, but workloads never loosen %s: %s. %s", need, from, s.whyLevel(),
			s.advice(s.Verdict.Blockers, admit)),
	}
}

func (s *Situation) exceptionNote(plan Plan) Note {
	e, key := s.Exception, LabelPrefix+string(v1alpha1.ModeEnforce)
	switch hold := plan.Hold; {
	case s.Record.BeforeException != "" && !e.Allows(podsecurity.Restricted) && hold != nil && hold.Reason != v1alpha1.ReasonSettling:
		ended := "its exception was taken out of the policy"
		if e != nil {
			ended = e.String()
		}
		return Note{
			ListExceptions,
			v1alpha1.ReasonExceptionOverdue,
			fmt.Sprintf(
				"enforce stays at %s, though %s. status.held says what keeps it from %s. Fix that, or extend the exception.",
				s.Enforced(plan),
				ended,
				hold.Level,
			),
		}
	case e == nil:
		return Note{}
	case !e.Active:
		return Note{ListExceptions, v1alpha1.ReasonExceptionEnded, "Take it out of spec.exceptions: " + e.String() + "."}
	case !s.Policy.Enforces(s.Namespace) && plan.Labels[key] == "",
		slices.ContainsFunc(plan.Conflicts, func(c Conflict) bool { return c.Key == key }):
		return Note{
			ListExceptions,
			v1alpha1.ReasonExceptionUnused,
			"The policy does not keep the enforce label here, so this has no effect: " + e.String() + ".",
		}
	case e.Until.Sub(s.Now) <= ExceptionNotice:
		return Note{
			ListExceptions,
			v1alpha1.ReasonExceptionEnding,
			"Within a week this ends: " + e.String() + ". Fix the workloads by then, or extend it.",
		}
	default:
		return Note{ListExceptions, v1alpha1.ReasonExceptionActive, "For now " + e.String() + "."}
	}
}

func (s *Situation) rememberedNote() Note {
	blockers := slices.DeleteFunc(slices.Clone(s.Verdict.Blockers),
		func(b podsecurity.Blocker) bool { return b.Remembered() == nil })
	if len(blockers) == 0 {
		return Note{}
	}
	return Note{
		ListRemembered,
		v1alpha1.ReasonRecentWork,
		fmt.Sprintf("Work that left no template counts until %s: %s. %s",
			words.Time(s.Policy.countsUntil(*blockers[0].Remembered())), s.describeBlockers(blockers), s.advice(blockers, "")),
	}
}

// conflictNote gives the reason and the next step of the gravest conflict.
func (s *Situation) conflictNote(plan Plan) Note {
	var parts []string
	reason := ""
	for _, c := range plan.Conflicts {
		switch key := shortKey(c.Key); {
		case c.Key == v1alpha1.ReceiptLabel:
			parts = append(parts, "the label "+key+" keeps being put back by "+c.Manager)
		default:
			parts = append(parts,
				fmt.Sprintf("%s=%s is owned by %s (posture would write %s)", key, c.Value, c.Manager, c.Wanted))
		}
		if reason != v1alpha1.ReasonContested && (reason == "" || c.Reason != v1alpha1.ReasonYielded) {
			reason = c.Reason
		}
	}
	why, advice := "was written for another policy, and is no longer kept", "Add the mode to spec.modes, or remove the label."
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
	reason = cmp.Or(reason, v1alpha1.ReasonLeftBehind)
	return Note{ListConflicting, reason, strings.Join(parts, "; ") + ". " + map[string]string{
		v1alpha1.ReasonLeftBehind: advice,
		v1alpha1.ReasonOftenRemoved: fmt.Sprintf("They are always put back, but now up to %s later. "+
			"Stop the other writer: in Argo CD, take Replace=true off the Namespace.", maxGap),
		v1alpha1.ReasonYielded: "Remove the label, or set spec.conflicts to Overwrite.",
		v1alpha1.ReasonOpenShiftSyncer: `OpenShift's syncer takes its labels back by force where the sync label is "true", so they are left to it. ` +
			"posture's safeguards do not bind that syncer: it may enforce a level that running pods fail.",
		v1alpha1.ReasonContested: fmt.Sprintf(
			"Gave up after setting it %d times. Stop the other writer, then edit the policy or restart the operator to try again.", maxRetakes),
	}[reason]}
}

func (s *Situation) previewNote(plan Plan) Note {
	if s.Policy.Writes() || len(plan.Changes) == 0 {
		return Note{}
	}
	reason := v1alpha1.ReasonDryRun
	if !s.Policy.DryRun {
		reason = v1alpha1.ReasonSyncPaused
	}
	return Note{
		ListWouldChange,
		reason,
		strings.TrimSpace("Would set " + DescribeChanges(plan.Changes) + ". " + s.DefaultWarning(plan)),
	}
}

// DefaultWarning says that a first enforce label is, or may be, looser than the API server's default. Else it is empty.
func (s *Situation) DefaultWarning(plan Plan) string {
	change, found := plan.EnforceChange()
	switch {
	case !found || change.Old != "" || s.Admission.Default == "" || !podsecurity.Looser(podsecurity.Level(change.New), s.Admission.Default):
		return ""
	case s.Admission.DefaultKnown:
		return fmt.Sprintf("That is looser than the API server's default, which is %s.", s.Admission.Default)
	default:
		return fmt.Sprintf("That replaces the API server's default, which could not be told and may be as strict as %s.",
			s.Admission.Default)
	}
}

// DescribeChanges goes after the word "set".
func DescribeChanges(changes []Change) string {
	parts := make([]string, len(changes))
	for i, change := range changes {
		switch key := shortKey(change.Key); change.Old {
		case "":
			parts[i] = key + " to " + change.New
		case change.New:
			parts[i] = "the owners of " + key
		default:
			parts[i] = fmt.Sprintf("%s from %s to %s", key, change.Old, cmp.Or(change.New, "nothing"))
		}
	}
	return strings.Join(parts, ", ")
}
