package plan

import (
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
	// Unread says, a sentence each, which kinds or objects may hold pod templates and could not be read.
	Unread    []string
	Refusals  []Refusal
	Admission Admission

	// The rest is set only by the operator. WorkloadsLoading says that the workloads will be read in a moment.
	WorkloadsLoading bool
	// GrantsErr is why Access is missing though it is needed. GrantsAwaited says that a feed will tell when that ends.
	GrantsErr     error
	GrantsAwaited bool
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
	// Workloads are what the enforce label must not break, each with its topmost owner. They count only if
	// WorkloadsRead is set.
	Workloads     []podsecurity.Workload
	WorkloadsRead bool
	Unread        []string
	Recent        []podsecurity.RecentWork
	// Refusals are those that still go on.
	Refusals  []Refusal
	Admission Admission
	// Exception is nil if the policy has none for the namespace.
	Exception *Exception
	// SyncerVerdict is what the SCCs need at latest, if the cluster has any. Only an opt-in reads it.
	SyncerVerdict scc.Verdict

	// The rest is what only a running operator knows. LevelSince is when the verdict came to its level; if it is zero,
	// that was just now.
	LevelSince time.Time
	// Contest is what other writers have done to the labels.
	Contest Contest
	// Retrying says that the last write failed, or was not stored as it was sent.
	Retrying bool

	// pods are those that have not ended, each with its own controller.
	// exemptPods are those of exempt runtime classes, which count for nothing.
	pods, exemptPods []podsecurity.Workload
}

// NewSituation judges a namespace as a policy asks. The operator and the commands both start here.
func NewSituation(
	policy *Policy, server podsecurity.Server, namespace Namespace, facts Facts, now time.Time,
) Situation {
	s := Situation{
		Policy: policy, Server: server, Namespace: namespace, Record: namespace.Record(), Now: now,
		WorkloadsRead: facts.WorkloadsRead, Unread: facts.Unread, Admission: facts.Admission,
		Exception: policy.ExceptionFor(namespace.Name, now),
	}
	subject := make([]podsecurity.Workload, 0, len(facts.Workloads))
	live := make([]podsecurity.Workload, 0, len(facts.Workloads))
	for _, w := range facts.Workloads {
		isLivePod := w.Ended == 0 && w.Kind == podsecurity.KindPod
		if slices.Contains(facts.Admission.ExemptClasses, w.RuntimeClass()) {
			if isLivePod {
				s.exemptPods = append(s.exemptPods, w)
			}
			continue
		}
		subject = append(subject, w)
		if w.Ended == 0 {
			live = append(live, w)
		}
		if isLivePod {
			s.pods = append(s.pods, w)
		}
	}
	s.Workloads = podsecurity.WithTopOwners(live)

	switch judge := policy.Judge(server); {
	case policy.Source == v1alpha1.SourceSCC && facts.Access == nil:
		s.Verdict.Waiting = v1alpha1.ReasonNoSCCs
	case policy.Source == v1alpha1.SourceSCC:
		s.Granted = facts.Access.Verdict(judge, namespace.ForSCCs(), facts.Local, now)
		s.Verdict = podsecurity.Verdict{Level: s.Granted.Level, Waiting: s.Granted.Waiting}
		s.Workloads = s.Granted.AsAdmitted(s.Workloads)
	case facts.WorkloadsRead:
		s.Recent = s.recentWork(judge, subject)
		s.Workloads = append(s.Workloads, s.remembered()...)
		if s.Verdict = judge.Verdict(s.Workloads); len(s.Workloads) == 0 && policy.EmptyNamespaces != "" {
			s.Verdict = podsecurity.Verdict{Level: policy.EmptyNamespaces}
		}
	}
	if namespace.MayOptIn() && facts.Access != nil {
		s.SyncerVerdict = facts.Access.Verdict(server.JudgeOrLatest(podsecurity.Latest), namespace.ForSCCs(), facts.Local,
			now)
	}
	s.Refusals = s.stillRefused(facts.Refusals)
	return s
}

// TurnsOnWorkloads reports whether a workload that has not been seen could change what is to be written.
func (s *Situation) TurnsOnWorkloads() bool {
	return s.WorkloadsRead && (s.Policy.Source == v1alpha1.SourceWorkloads || s.Namespace.MayOptIn() ||
		s.Policy.Keeps(v1alpha1.ModeEnforce) && s.Policy.Tighten != v1alpha1.TightenAlways)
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
	key, _ := LabelKeys(v1alpha1.ModeEnforce)
	policy := s.Policy
	if !policy.Writes() || policy.HandBack || !policy.Keeps(v1alpha1.ModeEnforce) {
		return false
	}
	return (policy.Enforces(s.Namespace) || s.Namespace.Ours().Has(key)) && !newPlanner(*s).leftToOthers(key, "")
}

// Outcome is the level that the namespace comes out at. That is the plan's, unless OpenShift's syncer has the last
// word.
func (s *Situation) Outcome(plan Plan) podsecurity.Level {
	for _, conflict := range plan.Conflicts {
		if conflict.Reason == v1alpha1.ReasonOpenShiftSyncer &&
			podsecurity.Looseness(podsecurity.Level(conflict.Value)) >= 0 {
			return podsecurity.Level(conflict.Value)
		}
	}
	return plan.Level
}

// NextChange is how soon the plan or its notes may change though no object does. It is 0 if they will not.
func (s *Situation) NextChange(plan Plan) time.Duration {
	var times []time.Time
	if s.Verdict.Waiting == v1alpha1.ReasonNoUIDRange || s.SyncerVerdict.Waiting == v1alpha1.ReasonNoUIDRange {
		times = append(times, s.Now.Add(time.Second))
	}
	if plan.Hold != nil {
		times = append(times, s.Now.Add(plan.Hold.Remaining))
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
	if times = slices.DeleteFunc(times, func(at time.Time) bool { return !at.After(s.Now) }); len(times) == 0 {
		return 0
	}
	return slices.MinFunc(times, time.Time.Compare).Sub(s.Now)
}
