package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// MaxDeleted bounds the deleted pods and Jobs that are kept for one namespace while it cannot be judged.
const MaxDeleted = 1000

// Decision is a plan with what it was made from.
type Decision struct {
	Situation
	Plan
}

// Step is what the operator is to do next about one namespace. At most one of Relist, Write and Disown is set.
type Step struct {
	// Memory is to be kept for the next step. After a write or a failure, the method After gives it instead.
	Memory Memory
	// Relist says what must be listed before a write that is wanted may be sent.
	Relist *Need
	// Write says that the plan of Acting is to be sent.
	Write bool
	// Disown are labels to return to OpenShift's syncer.
	Disown []string
	// Ask is what the API server must be asked about its admission.
	Ask Question
	// Recheck is how soon to take another step though nothing changes. It is 0 for never.
	Recheck time.Duration

	// Synced says that a policy acts on the namespace. Acting is its decision, unless it is paused or has to wait.
	Synced bool
	Acting *Decision

	world  World
	before Memory
	now    time.Time
	// undecided says that a policy which remembers work could not judge the namespace. counting is the deleted work
	// that the others remember.
	undecided bool
	counting  []podsecurity.Workload
}

// Next decides on one namespace: the acting policy may write, each dry run previews, and every other policy that
// selects it notes the overlap.
func Next(world World, memory Memory, now time.Time) Step {
	if world.Namespace == nil {
		return Step{}
	}
	if memory.uid != world.Namespace.UID {
		memory = Memory{uid: world.Namespace.UID}
	}
	if world.ChangedAt.After(memory.changedAt) {
		memory.changedAt = world.ChangedAt
	}
	deleted := slices.Concat(memory.deleted, world.Deleted)
	memory.deleted = deleted[max(len(deleted)-MaxDeleted, 0):]

	s := Step{Memory: memory, world: world, before: memory, now: now}
	s.Memory.Results, s.Memory.wanted, s.Ask.ChangedAt = nil, nil, memory.changedAt
	for _, c := range world.concerns {
		switch {
		case c.policy == world.acting:
			s.Synced = true
			s.act(c.policy, c.facts)
		case c.policy.DryRun:
			s.preview(c.policy, c.facts)
		default:
			s.note(Result{Policy: c.policy, Notes: []Note{overlapNote(world.Namespace.Name, c.policy, world.acting)}})
		}
	}
	if !s.Synced {
		s.Memory.contest, s.Memory.acting = Contest{}, ""
		s.returnToSyncer()
	}
	if !s.undecided {
		s.Memory.deleted = s.counting
	}
	return s
}

// Waits reports whether another step is to follow once the API server has answered.
func (s *Step) Waits() bool { return s.Relist != nil || !s.Ask.IsEmpty() }

func (s *Step) preview(policy *Policy, facts Facts) {
	d, result := s.decide(policy, facts, Contest{})
	if d != nil {
		s.note(result)
	}
}

func (s *Step) act(policy *Policy, facts Facts) {
	takeover := s.Memory.takeOver(policy, s.world.Namespace, s.now)
	s.Memory.contest.Observe(policy, s.world.Namespace, s.now)
	if policy.HandBack && s.world.Namespace.hasReceipt() {
		s.Memory.handedBack = s.world.Namespace.Record().Recent
	}
	d, result := s.decide(policy, facts, s.Memory.contest)
	if d == nil {
		s.Memory.wanted = s.before.wanted
		return
	}
	if takeover > 0 {
		s.recheckIn(takeover)
		result.Notes = []Note{takeoverNote}
	}
	if takeover > 0 || !policy.Writes() {
		s.note(result)
		return
	}
	s.Acting = d
	gap := s.Memory.contest.Wait(d.Namespace, d.Plan, s.now)
	s.recheckIn(gap)
	if gap > 0 || !d.Writes() && !d.WritesGuard() {
		s.note(result)
		return
	}
	// A policy that only loosens what it wrote itself does no harm, and does not wait for any list.
	if d.Tightens || !d.Situation.Record.WrittenBy(policy) {
		need := Need{Grants: d.Tightens && facts.Access != nil, Workloads: d.Tightens && d.TurnsOnWorkloads()}
		if !s.isConfirmed(d, need) {
			s.keepLastResult(policy, result)
			return
		}
	}
	s.Write = true
	s.note(result)
}

// isConfirmed reports whether a write rests on lists that began after it was first wanted, and otherwise asks for them.
//
// A watch may lag, or the process may have been paused, and a label that is tightened over work that has not been heard
// of refuses that work. Each kind has a watch of its own, so a grant that moves to another kind of binding can seem to
// be gone. Whatever was done before the change that brought the write about is in a list that began later.
func (s *Step) isConfirmed(d *Decision, need Need) bool {
	policy, changes := d.Policy, d.Changes
	wanted := s.before.wanted
	if wanted == nil || wanted.policy != policy || !slices.Equal(wanted.changes, changes) {
		wanted = &wantedWrite{policy: policy, changes: changes, since: s.now}
		// A first look wants what it has wanted since the last change, so the lists that filled the feeds count.
		if policy != nil && s.before.ResultOf(policy).Policy != policy {
			wanted.since = s.Memory.changedAt
		}
	}
	need.Since = wanted.since
	hooks := d.Admission.Hooks
	switch {
	case !s.world.Listed.Meets(need):
		s.Relist = &need
	case need.Workloads && d.mayHaveHooks() && (hooks == nil || hooks.ReadAt.Before(need.Since)):
		s.Ask.Hooks = true
	default:
		return true
	}
	s.Memory.wanted = wanted
	return false
}

// decide returns no decision if the facts are not all there. It has then noted what status is to say meanwhile.
func (s *Step) decide(policy *Policy, facts Facts, contest Contest) (*Decision, Result) {
	namespace, last := s.world.Namespace, s.before.ResultOf(policy)
	result := Result{
		Policy: policy, Synced: namespace.Exemption() == "", Enforced: namespace.Level(v1alpha1.ModeEnforce),
	}
	lacksWorkloads := policy.RemembersWork() && policy.ReadsWorkloads() && !facts.WorkloadsRead
	s.undecided = s.undecided || lacksWorkloads
	if (lacksWorkloads || facts.GrantsErr != nil) && !s.cannotWait(policy, contest) {
		s.withoutFacts(result, facts)
		return nil, Result{}
	}

	facts.Workloads = append(slices.Clip(facts.Workloads), s.Memory.deleted...)
	facts.handedBack = s.Memory.handedBack
	situation := NewSituation(policy, s.world.Rules.Server, contest.Recall(*namespace), facts, s.now)
	result.needed = situation.Verdict.Level
	result.since = last.levelSince(policy, result.needed, s.now)
	situation.LevelSince, situation.Retrying, situation.Contest = result.since, last.Has(ListFailed), contest
	d := &Decision{situation, New(situation)}
	s.keepRemembered(d)

	question := Question{}
	if !policy.Paused {
		question = d.question()
		s.Ask = s.Ask.and(question)
	}
	// One write in a moment is better than two, but a loosening waits for nothing that it does not turn on.
	waits := question.Unanswered || d.NeedsWorkloads && facts.WorkloadsLoading
	if question.Default || waits && !d.loosens() && !d.PutsBack && !namespace.hasLostGuard() {
		s.note(last)
		s.undecided = s.undecided || policy.RemembersWork()
		return nil, Result{}
	}
	result.Level, result.Notes = d.Outcome(d.Plan), d.Notes(d.Plan)
	if namespace.Guard != nil && facts.Admission.Guard.isDown() {
		result.Enforced = namespace.label()
	}
	s.recheckIn(d.NextChange(d.Plan))
	return d, result
}

// cannotWait reports whether a step is due whatever can be read: an exception loosens, and what was removed comes back.
func (s *Step) cannotWait(policy *Policy, contest Contest) bool {
	namespace := s.world.Namespace
	excepted := policy.ExceptionFor(namespace.Name, s.now).Allows(podsecurity.Restricted)
	return excepted || contest.Wiped(*namespace) || namespace.hasLostGuard()
}

// keepRemembered notes the deleted work that still counts for a decision.
func (s *Step) keepRemembered(d *Decision) {
	for _, run := range s.Memory.deleted {
		if d.Remembers(run) && !slices.Contains(s.counting, run) {
			s.counting = append(s.counting, run)
		}
	}
}

// withoutFacts keeps the last result while a feed is away, which status tells of once for the whole policy.
func (s *Step) withoutFacts(result Result, facts Facts) {
	s.undecided = s.undecided || result.Policy.RemembersWork()
	if facts.GrantsErr == nil || facts.GrantsAwaited {
		s.note(s.before.ResultOf(result.Policy))
		return
	}
	result.Notes = []Note{retryNote(facts.GrantsErr)}
	s.note(result)
	s.recheckIn(retryPause)
}

// keepLastResult lets status stand as it is until the step is done. Only the settling time goes on from the new result.
func (s *Step) keepLastResult(policy *Policy, result Result) {
	last := s.before.ResultOf(policy)
	last.needed, last.since = result.needed, result.since
	s.note(last)
}

func (s *Step) note(result Result) {
	if result.Policy != nil {
		s.Memory.Results = append(s.Memory.Results, result)
	}
}

// returnToSyncer lets go of audit and warn in a namespace that no policy syncs any more.
func (s *Step) returnToSyncer() {
	if keys := s.world.Namespace.OwedToSyncer(); len(keys) > 0 && s.isConfirmed(&Decision{}, Need{}) {
		s.Disown = keys
	}
}

func (s *Step) recheckIn(after time.Duration) {
	if after > 0 && (s.Recheck == 0 || after < s.Recheck) {
		s.Recheck = after
	}
}

var takeoverNote = Note{ListWaiting, v1alpha1.ReasonTakingOver, fmt.Sprintf(
	"Another policy synced it. This one waits %s before it writes, "+
		"in case policies are being deleted or restored together.", takeoverPause)}
