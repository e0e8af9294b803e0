package plan

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

// Facts are what has been read about one namespace, from a cluster or from files.
type Facts struct {
	// Access is nil where there are no SCCs, or they were not read.
	Access *scc.Access
	Local  scc.LocalAccess
	// Workloads may include some that have ended. They count only if WorkloadsRead is set.
	Workloads     []podsecurity.Workload
	WorkloadsRead bool
	// Revisions are idle, and Unseen are objects whose pods cannot be told from them.
	Revisions, Unseen []podsecurity.Workload
	// Unread says, a sentence each, which kinds or objects may hold pod templates and could not be read.
	Unread    []string
	Refusals  []Refusal
	Admission Admission

	// The rest is set only by the operator. WorkloadsLoading says that the workloads will be read in a moment.
	WorkloadsLoading bool
	// GrantsErr is why Access is missing though it is needed. GrantsAwaited says that a feed will tell when that ends.
	GrantsErr     error
	GrantsAwaited bool

	// handedBack is the recent work of a record that has been removed.
	handedBack []podsecurity.RecentWork
}

// Situation is all that a plan is made from.
type Situation struct {
	Policy    *Policy
	Server    podsecurity.Server
	Namespace Namespace
	Record    Record
	Now       time.Time
	Verdict   podsecurity.Verdict
	// Granted is what the verdict was made from, if the policy goes by SCCs.
	Granted scc.Verdict
	// Workloads are what the enforce label must not break, as admission would leave them, each with its topmost owner.
	// They count only if WorkloadsRead is set.
	Workloads     []podsecurity.Workload
	WorkloadsRead bool
	// Unread says, a sentence each, what is not known of them. With any, nothing is tightened.
	Unread []string
	Recent []podsecurity.RecentWork
	// Refusals are those that still go on.
	Refusals  []Refusal
	Admission Admission
	// Exception is nil if the policy has none for the namespace.
	Exception *Exception
	// WorkloadExceptions are the policy's for the namespace. Workloads are judged under those that are active.
	WorkloadExceptions []WorkloadException
	// SyncerVerdict is what the SCCs need at latest, if the cluster has any. Only an opt-in reads it.
	SyncerVerdict scc.Verdict

	// The rest is what only a running operator knows. LevelSince is when the verdict came to its level; if it is zero,
	// that was just now.
	LevelSince time.Time
	// Contest is what other writers have done to the labels.
	Contest Contest
	// Retrying says that the last write failed, or was not stored as it was sent.
	Retrying bool

	// stored is all that was read and that Pod Security would see, ended or not, each with its own controller.
	// exemptPods are the running pods of exempt runtime classes.
	stored, exemptPods []podsecurity.Workload
	rollbacks          []rollback
	// Unadmitted are the templates that no SCC admits.
	Unadmitted []scc.Refused
	// untried are the templates that admission has yet to be asked about, and digests are those of all that count.
	untried []podsecurity.Workload
	digests []podsecurity.Digest
	// seen is what the record is to say of the objects in Facts.Unseen.
	seen       map[string]podsecurity.Level
	handedBack []podsecurity.RecentWork
	allowances podsecurity.Allowances
	// due has times at which the plan may change though no object does.
	due []time.Time
}

// NewSituation judges a namespace as a policy asks. The operator and the commands both start here.
func NewSituation(
	policy *Policy, server podsecurity.Server, namespace Namespace, facts Facts, now time.Time,
) Situation {
	s := Situation{
		Policy: policy, Server: server, Namespace: namespace, Record: namespace.Record(), Now: now,
		WorkloadsRead: facts.WorkloadsRead, Unread: slices.Clip(facts.Unread), Admission: facts.Admission,
		Exception: policy.ExceptionFor(namespace.Name, now), handedBack: facts.handedBack,
	}
	judge := policy.Judge(server)
	s.checkVersionIsKnown(judge)
	s.readExceptions()
	s.gatherWork(facts)

	switch {
	case policy.Source == v1alpha1.SourceSCC && facts.Access == nil:
		s.Verdict.Waiting = v1alpha1.ReasonNoSCCs
	case policy.Source == v1alpha1.SourceSCC:
		s.goBySCCs(facts.Access.Verdict(judge, namespace.ForSCCs(), facts.Local, now))
	case facts.WorkloadsRead:
		s.goByWorkloads(judge)
	}
	if namespace.MayOptIn() && facts.Access != nil {
		latest := server.JudgeOrLatest(podsecurity.Latest)
		s.SyncerVerdict = facts.Access.Verdict(latest, namespace.ForSCCs(), facts.Local, now)
	}
	s.markUnused()
	s.Refusals = s.stillRefused(facts.Refusals)
	return s
}

// checkVersionIsKnown passes nothing at a version whose checks posture lacks. A policy's latest is pinned to one it
// has.
func (s *Situation) checkVersionIsKnown(judge podsecurity.Judge) {
	if judge.IsKnown() || s.Policy.pinsLatest && s.Policy.Version == podsecurity.Latest {
		return
	}
	s.Unread = append(s.Unread, fmt.Sprintf("This release of posture knows the standards only up to v1.%d, and not %s.",
		podsecurity.KnownMinor, judge.Version()))
}

// gatherWork finds all that may make a pod, and what admission would make of that pod.
func (s *Situation) gatherWork(facts Facts) {
	s.stored = make([]podsecurity.Workload, 0, len(facts.Workloads))
	live := make([]podsecurity.Workload, 0, len(facts.Workloads))
	for _, w := range s.excuse(facts.Workloads) {
		switch {
		case w.IsBuild && (facts.Admission.HasBuilds || facts.Access != nil): // Only OpenShift exempts its builds.
		case slices.Contains(facts.Admission.ExemptClasses, w.RuntimeClass()):
			if isRunningPod(w) {
				s.exemptPods = append(s.exemptPods, w)
			}
		default:
			s.stored = append(s.stored, w)
			if w.Ended == 0 {
				live = append(live, w)
			}
		}
	}
	if hooks := facts.Admission.Hooks; hooks != nil {
		live = append(live, s.excuse(hooks.Workloads)...)
		s.Unread = append(s.Unread, hooks.Unread...)
	}
	s.findRollbacks(s.excuse(facts.Revisions))
	s.judgeAsAdmitted(live)
	s.Workloads = podsecurity.WithTopOwners(append(live, s.judgeUnseen(facts.Unseen)...))
}

func isRunningPod(w podsecurity.Workload) bool { return w.Kind == podsecurity.KindPod && w.Ended == 0 }

func (s *Situation) goBySCCs(granted scc.Verdict) {
	s.Granted = granted
	s.Verdict = podsecurity.Verdict{Level: s.HeldGrants().Level, Waiting: granted.Waiting}
	s.Unadmitted = slices.DeleteFunc(granted.Refused(s.Workloads), scc.Refused.IsUnseen)
	s.Workloads = granted.AsAdmitted(s.Workloads)
	for i := range s.rollbacks {
		s.rollbacks[i].Workload = granted.AsAdmitted([]podsecurity.Workload{s.rollbacks[i].Workload})[0]
	}
}

func (s *Situation) goByWorkloads(judge podsecurity.Judge) {
	s.Recent = s.recentWork(judge)
	s.Workloads = append(s.Workloads, s.remembered()...)
	s.Verdict = judge.Verdict(s.Workloads)
	if len(s.Workloads) == 0 && s.Policy.EmptyNamespaces != "" {
		s.Verdict = podsecurity.Verdict{Level: s.Policy.EmptyNamespaces}
	}
}

// TurnsOnWorkloads reports whether a workload that has not been seen could change what is to be written.
func (s *Situation) TurnsOnWorkloads() bool {
	holds := s.Policy.Keeps(v1alpha1.ModeEnforce) && s.Policy.Tighten != v1alpha1.TightenAlways
	return s.WorkloadsRead && (holds || s.Policy.Source == v1alpha1.SourceWorkloads || s.Namespace.MayOptIn())
}

// WantedEnforce is the level that enforce would come to if the policy kept that label, or empty if it would be left.
func (s *Situation) WantedEnforce() podsecurity.Level {
	if !s.Policy.enforceSelector.Matches(labels.Set(s.Namespace.Labels)) {
		return ""
	}
	enforcing, asked := *s.Policy, *s
	enforcing.Modes = []v1alpha1.PodSecurityMode{v1alpha1.ModeEnforce}
	asked.Policy = &enforcing
	return newPlanner(asked).enforceLevel()
}

// ExceptionWouldWork reports whether an entry in the policy's exceptions would move the enforce label.
func (s *Situation) ExceptionWouldWork() bool {
	policy := s.Policy
	if !policy.Writes() || policy.HandBack || !policy.Keeps(v1alpha1.ModeEnforce) {
		return false
	}
	keepsLabel := policy.Enforces(s.Namespace) || s.Namespace.Ours().Has(enforceKey)
	return keepsLabel && !newPlanner(*s).leftToOthers(enforceKey, "")
}

// Outcome is the level that the namespace comes out at. That is the plan's, unless OpenShift's syncer has the last
// word.
func (s *Situation) Outcome(plan Plan) podsecurity.Level {
	for _, conflict := range plan.Conflicts {
		level := podsecurity.Level(conflict.Value)
		if conflict.Reason == v1alpha1.ReasonOpenShiftSyncer && podsecurity.Looseness(level) >= 0 {
			return level
		}
	}
	return plan.Level
}

// NextChange is how soon the plan or its notes may change though no object does. It is 0 if they will not.
func (s *Situation) NextChange(plan Plan) time.Duration {
	times := slices.Concat(s.due, s.guardTimes(plan))
	if s.Verdict.Waiting == v1alpha1.ReasonNoUIDRange || s.SyncerVerdict.Waiting == v1alpha1.ReasonNoUIDRange {
		times = append(times, s.Now.Add(time.Second))
	}
	if plan.Hold != nil {
		times = append(times, s.Now.Add(plan.Hold.Remaining), plan.Hold.Until)
	}
	if plan.guessedDefault {
		times = append(times, s.Now.Add(time.Minute))
	}
	if hooks := s.Admission.Hooks; hooks != nil && len(hooks.Workloads) > 0 {
		times = append(times, hooks.ReadAt.Add(s.hooksLifetime(plan)))
	}
	if e := s.Exception; e != nil {
		times = append(times, e.Until.Add(-ExceptionNotice), e.Until)
	}
	for _, work := range s.Recent {
		if work.Running {
			// The record must be recent in case the work ends while no operator runs.
			times = append(times, s.Now.Add(max(s.Policy.Lookback.Duration/10, time.Minute)))
		} else {
			times = append(times, s.Policy.countsUntil(work))
		}
	}
	if s.Contest.slowed() {
		times = append(times, s.Contest.labels.last.Add(contestWindow))
	}
	for _, refusal := range s.Refusals {
		times = append(times, refusal.At.Add(refusalLifetime))
	}
	times = slices.DeleteFunc(times, func(at time.Time) bool { return !at.After(s.Now) })
	if len(times) == 0 {
		return 0
	}
	return slices.MinFunc(times, time.Time.Compare).Sub(s.Now)
}
