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
	ListRefusing           List = "refusing"
	ListAtRisk             List = "atRisk"
	ListExceptions         List = "exceptions"
	ListWorkloadExceptions List = "workloadExceptions"
	ListWouldChange        List = "wouldChange"
	ListHeld               List = "held"
	ListRemembered         List = "remembered"
	ListCapped             List = "capped"
	ListUnadmitted         List = "unadmitted"
	ListUnseen             List = "unseen"
	ListConflicting        List = "conflicting"
	ListOverlapping        List = "overlapping"
	ListWaiting            List = "waiting"
	ListFailed             List = "failed"
)

// Lists returns each list with its place in a status, in the order in which they are shown.
func Lists(s *v1alpha1.PodSecurityPolicySyncStatus) iter.Seq2[List, **v1alpha1.NamespaceFindings] {
	return func(yield func(List, **v1alpha1.NamespaceFindings) bool) {
		_ = yield(ListRefusing, &s.Refusing) && yield(ListAtRisk, &s.AtRisk) && yield(ListFailed, &s.Failed) &&
			yield(ListWouldChange, &s.WouldChange) && yield(ListHeld, &s.Held) && yield(ListCapped, &s.Capped) &&
			yield(ListExceptions, &s.Exceptions) && yield(ListWorkloadExceptions, &s.WorkloadExceptions) &&
			yield(ListRemembered, &s.Remembered) &&
			yield(ListUnadmitted, &s.Unadmitted) && yield(ListUnseen, &s.Unseen) &&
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

func notef(list List, reason, format string, args ...any) Note {
	return Note{list, reason, fmt.Sprintf(format, args...)}
}

// Notes words what is wrong in a namespace, and all that a plan leaves undone. A list gets at most one.
func (s *Situation) Notes(plan Plan) []Note {
	var notes []Note
	add := func(some ...Note) {
		for _, note := range some {
			if note.Message != "" {
				notes = append(notes, note)
			}
		}
	}
	if !s.Policy.HandBack {
		add(s.refusalNote(), s.riskNote(), s.waitingNote(), s.holdNote(plan), s.capNote(plan), s.exceptionNote(plan),
			s.rememberedNote(), s.unadmittedNote(), s.releasesNote())
	}
	add(s.guardNote(plan), s.conflictNote(plan), s.previewNote(plan))
	return notes
}

func (s *Situation) explainCommand() string { return "posture explain namespace " + s.Namespace.Name }

func (s *Situation) refusalNote() Note {
	if len(s.Refusals) == 0 {
		return Note{}
	}
	first, others := s.Refusals[0], words.AndMore(" and of ", len(s.Refusals)-1)
	return notef(ListRefusing, v1alpha1.ReasonPodsRefused,
		"Pod Security refuses the pods of %s%s, which fail %s: %s. Fix the workload, or see how to admit it with: %s",
		first.Workload, others, first.Level, first.Detail, s.explainCommand())
}

func (s *Situation) riskNote() Note {
	blockers := s.atRisk()
	switch {
	case len(blockers) == 0:
		return Note{}
	case blockers[0].Kind == podsecurity.KindPod:
		return notef(ListAtRisk, v1alpha1.ReasonRunningPodFails,
			"A pod that was admitted before enforce changed fails it, and its replacement would be refused: %s. "+
				"Fix the pod, or see how to admit it with: %s", describeBlockers(blockers), s.explainCommand())
	default:
		return notef(ListAtRisk, v1alpha1.ReasonNextPodFails,
			"The next pod would be refused, because of what admission makes of it: %s. "+
				"Change what is injected, or see how to admit it with: %s", describeBlockers(blockers), s.explainCommand())
	}
}

// UseWorkloads is the advice for a cluster that has no SCCs.
const UseWorkloads = "On plain Kubernetes, set spec.source to Workloads and spec.loosest to baseline."

var whyWaiting = map[string]string{
	v1alpha1.ReasonNoUIDRange: "Its level depends on the annotation " + securityv1.UIDRangeAnnotation +
		", which comes a moment after the namespace.",
	v1alpha1.ReasonNoSCCs: "The cluster has no SecurityContextConstraints. " + UseWorkloads,
	v1alpha1.ReasonNoWorkloads: "It has no workload yet. " +
		"It is labelled once it has one, or once spec.emptyNamespaces is set.",
}

func (s *Situation) waitingNote() Note {
	return Note{ListWaiting, s.Verdict.Waiting, whyWaiting[s.Verdict.Waiting]}
}

// Enforced is the level that is really held once a plan's next write is made, or empty for none.
func (s *Situation) Enforced(plan Plan) podsecurity.Level {
	label, guard := s.Namespace.label(), s.Namespace.Guard
	if change, found := plan.EnforceChange(); found {
		label = podsecurity.Level(change.New)
	}
	if plan.WritesGuard() {
		guard = plan.Guard.Wanted
	}
	if guard == nil || s.Admission.Guard.isDown() {
		return label
	}
	return podsecurity.Strictest(label, guard.Level)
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
	held := func(format string, args ...any) Note { return notef(ListHeld, hold.Reason, format, args...) }
	settleTime := s.Policy.SettleTime
	switch {
	case hold.Reason == v1alpha1.ReasonUnreadable:
		unread := words.Shorten(strings.Join(s.Unread, " "), maxQuoted)
		return held("Nothing is tightened while workloads may be hidden. %s", unread)
	case hold.Reason == v1alpha1.ReasonSettling && s.LevelSince.IsZero():
		return held("%s until %s has stood for spec.settleTime, which is %s.", stays, hold.Level, settleTime.Duration)
	case hold.Reason == v1alpha1.ReasonSettling:
		end := words.Time(s.LevelSince.Add(settleTime.Duration))
		return held("%s until %s has stood for spec.settleTime, at %s.", stays, hold.Level, end)
	case hold.Reason == v1alpha1.ReasonRollbackWindow:
		return held("%s until %s, so that a rollback still works: %s. To go on sooner, shorten spec.rollbackWindow.",
			stays, words.Time(hold.Until), describeBlockers(hold.Blockers))
	case hold.Reason == v1alpha1.ReasonOptInHeld:
		advice := s.advice(hold.Blockers, "Fix the pod, or set the label "+v1alpha1.SyncLabel+" yourself.")
		return held("Not opted in: %s. %s", describeBlockers(hold.Blockers), advice)
	default:
		advice := s.advice(hold.Blockers, "Fix that, or except it in spec.workloadExceptions.")
		return held("%s: %s. %s", stays, describeBlockers(hold.Blockers), advice)
	}
}

// advice replaces the usual one where the work has ended, and so cannot be fixed. Such blockers come last.
func (s *Situation) advice(blockers []podsecurity.Blocker, usual string) string {
	if len(blockers) > 0 && blockers[0].Remembered() != nil {
		return "If it will not run like that again, forget it with: " + s.ForgetCommand()
	}
	return usual
}

func describeBlockers(blockers []podsecurity.Blocker) string {
	first := words.Shorten(blockers[0].Describe(), maxQuoted)
	return first + words.AndMore(", and so would ", podsecurity.CountTops(blockers)-1)
}

// whyLevel names what keeps a namespace from a stricter level.
func (s *Situation) whyLevel() string {
	switch {
	case len(s.Verdict.Blockers) > 0:
		return describeBlockers(s.Verdict.Blockers)
	case s.Policy.Source == byWorkloads && len(s.Workloads) == 0:
		return "it has no workload"
	case s.Policy.Source == byWorkloads:
		return "its workloads pass restricted"
	case len(s.HeldGrants().Grants) == 0 || s.Verdict.Level == podsecurity.Restricted:
		return "no SCC of its accounts needs more than restricted"
	default:
		return s.HeldGrants().Grants[0].String()
	}
}

func (s *Situation) capNote(plan Plan) Note {
	need := s.Verdict.Level
	switch {
	case s.Exception.Allows(need), !plan.Capped && len(plan.KeptStricter) == 0:
		return Note{}
	case plan.Capped:
		advice := "Take that away, or raise spec.loosest."
		if s.Policy.Source == byWorkloads {
			advice = s.advice(s.Verdict.Blockers, s.howToAdmit())
		}
		return notef(ListCapped, v1alpha1.ReasonCapped,
			"Needs %s, but spec.loosest is %s: %s. %s", need, s.Policy.Loosest, s.whyLevel(), advice)
	case s.Policy.Source == v1alpha1.SourceSCC:
		return notef(ListCapped, v1alpha1.ReasonKeptStricter,
			"Needs %s, but the annotation %s never loosens a label: %s. Change the range, or grant an SCC that allows root.",
			need, securityv1.UIDRangeAnnotation, s.whyLevel())
	default:
		return s.keptStricterNote(plan.KeptStricter)
	}
}

func (s *Situation) howToAdmit() string {
	switch {
	case !s.Policy.Enforces(s.Namespace):
		return "Fix the workload."
	case (&planner{Situation: *s}).leftToOthers(enforceKey, ""):
		return "Fix the workload, or have the owner of the enforce label loosen it."
	default:
		return "Fix the workload, or admit it with an entry in spec.workloadExceptions or spec.exceptions."
	}
}

func (s *Situation) keptStricterNote(kept []v1alpha1.PodSecurityMode) Note {
	advice := s.howToAdmit()
	if kept[0] != v1alpha1.ModeEnforce {
		advice = "Fix the workload, or have the warnings set anew with: kubectl label namespace " + s.Namespace.Name
		for _, mode := range kept {
			advice += " " + LabelPrefix + string(mode) + "-"
		}
	}
	var from string
	switch {
	case s.Namespace.Level(kept[0]) != "":
		from = "a label from " + string(s.Namespace.Level(kept[0]))
	case s.Admission.DefaultKnown:
		from = "the API server's default of " + string(s.Admission.Default)
	default:
		from = "the API server's default, which could not be told and may be " + string(s.Admission.Default)
	}
	return notef(ListCapped, v1alpha1.ReasonKeptStricter, "Needs %s, but no workload may loosen %s: %s. %s",
		s.Verdict.Level, from, s.whyLevel(), s.advice(s.Verdict.Blockers, advice))
}

func (s *Situation) exceptionNote(plan Plan) Note {
	e, hold := s.Exception, plan.Hold
	hasEnded := s.Record.BeforeException != "" && !e.Allows(podsecurity.Restricted)
	if hasEnded && hold != nil && hold.Reason != v1alpha1.ReasonSettling {
		ended := "its exception was taken out of the policy"
		if e != nil {
			ended = e.String()
		}
		return notef(ListExceptions, v1alpha1.ReasonExceptionOverdue,
			"enforce stays at %s, though %s. status.held says what keeps it from %s. Fix that, or extend the exception.",
			s.Enforced(plan), ended, hold.Level)
	}
	if e == nil {
		return Note{}
	}
	leftToOthers := slices.ContainsFunc(plan.Conflicts, func(c Conflict) bool { return c.Key == enforceKey })
	switch {
	case !e.Active:
		return notef(ListExceptions, v1alpha1.ReasonExceptionEnded, "Take it out of spec.exceptions: %s.", e)
	case leftToOthers || !s.Policy.Enforces(s.Namespace) && plan.Labels[enforceKey] == "":
		return notef(ListExceptions, v1alpha1.ReasonExceptionUnused,
			"The policy does not keep the enforce label here, so this has no effect: %s.", e)
	case endsSoon(e.Until, s.Now):
		return notef(ListExceptions, v1alpha1.ReasonExceptionEnding,
			"Within a week this ends: %s. Fix the workloads by then, or extend it.", e)
	default:
		return notef(ListExceptions, v1alpha1.ReasonExceptionActive, "For now %s.", e)
	}
}

func (s *Situation) rememberedNote() Note {
	first := slices.IndexFunc(s.Verdict.Blockers, func(b podsecurity.Blocker) bool { return b.Remembered() != nil })
	if first < 0 {
		return Note{}
	}
	blockers := s.Verdict.Blockers[first:]
	until := words.Time(s.Policy.countsUntil(*blockers[0].Remembered()))
	return notef(ListRemembered, v1alpha1.ReasonRecentWork,
		"Work that left no template counts until %s: %s. %s", until, describeBlockers(blockers), s.advice(blockers, ""))
}

func (s *Situation) unadmittedNote() Note {
	if len(s.Unadmitted) == 0 {
		return Note{}
	}
	first, why := s.Unadmitted[0], "its account may use none"
	if len(first.Refusals) > 0 {
		why = words.Shorten(first.Refusals[0].String(), maxQuoted)
	}
	return notef(ListUnadmitted, v1alpha1.ReasonNoSCCAdmits,
		"No SCC admits the pods of %s (%s). For the reason of each SCC, run: %s", first.Top(), why, s.explainCommand())
}

func (s *Situation) releasesNote() Note {
	if hooks := s.Admission.Hooks; hooks == nil || !hooks.Forbidden || !s.hasHelmWorkload() {
		return Note{}
	}
	return notef(ListUnseen, v1alpha1.ReasonHooksNotSeen, "The hooks of its Helm releases have not been seen, "+
		"since they are in Secrets. Let the operator list Secrets here, or check them with: %s",
		s.explainCommand())
}

func (s *Situation) previewNote(plan Plan) Note {
	if s.Policy.Writes() || len(plan.Changes)+len(plan.Guard.Patch) == 0 {
		return Note{}
	}
	reason := v1alpha1.ReasonDryRun
	if !s.Policy.DryRun {
		reason = v1alpha1.ReasonSyncPaused
	}
	var changes []string
	if len(plan.Changes) > 0 {
		changes = append(changes, DescribeChanges(plan.Changes))
	}
	if len(plan.Guard.Patch) > 0 {
		changes = append(changes, plan.DescribeGuard())
	}
	if plan.Guard.Unproven {
		changes = append(changes, "then enforce to "+string(plan.Guard.Wanted.EnforceLabel()))
	}
	message := "Would set " + strings.Join(changes, ", ") + ". " + s.DefaultWarning(plan)
	return Note{ListWouldChange, reason, strings.TrimSpace(message)}
}

// DefaultWarning says that a first enforce label is, or may be, looser than the API server's default. Else it is empty.
func (s *Situation) DefaultWarning(plan Plan) string {
	change, found := plan.EnforceChange()
	byDefault := s.Admission.Default
	switch {
	case !found || change.Old != "" || s.Namespace.Guard != nil ||
		byDefault == "" || !podsecurity.Looser(podsecurity.Level(change.New), byDefault):
		return ""
	case s.Admission.DefaultKnown:
		return fmt.Sprintf("That is looser than the API server's default, which is %s.", byDefault)
	default:
		return fmt.Sprintf("That replaces the API server's default, which could not be told and may be as strict as %s.",
			byDefault)
	}
}

// DescribeChanges goes after the word "set".
func DescribeChanges(changes []Change) string {
	parts := make([]string, len(changes))
	for i, change := range changes {
		key := shortKey(change.Key)
		switch change.Old {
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
