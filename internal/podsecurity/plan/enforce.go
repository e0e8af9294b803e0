package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// enforceLevel is the level that enforce should come to, or empty if the label is to be left as it is.
func (p *planner) enforceLevel() podsecurity.Level {
	present, before := p.Namespace.enforced(), p.Record.BeforeException
	var level podsecurity.Level
	switch {
	case !p.Policy.Enforces(p.Namespace) && !p.Namespace.Ours().Has(enforceKey):
		return ""
	case !p.Policy.Enforces(p.Namespace):
		// It has left spec.enforceSelector, and only an exception still moves its label.
		if podsecurity.Strictest(before) != "" {
			level = podsecurity.Strictest(before, present)
		}
	case before == "" || p.Policy.Source == v1alpha1.SourceSCC:
		level = p.withinStrictest(p.levelFor(v1alpha1.ModeEnforce, p.plan.Level))
	case p.WorkloadsRead:
		// What came in under an exception earns no looser label than there was before it, and never privileged.
		level = podsecurity.Strictest(before, present, p.plan.Level, p.Policy.Loosest, podsecurity.Baseline)
		level = p.withinStrictest(level)
	}
	if p.exceptionDecides(level) {
		p.byException, p.plan.Why = true, p.Exception.String()
		return p.Exception.Level
	}
	if before != "" && !p.Exception.Allows(podsecurity.Restricted) {
		p.plan.Why = "its exception has ended, and " + p.plan.Why
	}
	return level
}

// withinStrictest keeps a level to spec.strictest. What is in force already stays, or comes back after an exception.
func (p *planner) withinStrictest(level podsecurity.Level) podsecurity.Level {
	if level == "" || !podsecurity.Looser(p.Policy.Strictest, level) {
		return level
	}
	inForce := p.Namespace.enforced()
	if inForce == "" && p.Admission.DefaultKnown {
		inForce = p.Admission.Default
	}
	capped := podsecurity.Loosest(level, podsecurity.Strictest(inForce, p.Record.BeforeException, p.Policy.Strictest))
	if capped == level {
		return level
	}
	p.plan.Why = "spec.strictest is " + string(p.Policy.Strictest)
	return wantedLevel(p.Policy.Source, v1alpha1.ModeEnforce, capped, p.Namespace.enforced())
}

// exceptionDecides reports whether the exception, and not the verdict, gives the label. That is also so for a first
// label that both agree on, which then waits for nothing.
func (p *planner) exceptionDecides(level podsecurity.Level) bool {
	e, present := p.Exception, p.Namespace.enforced()
	if e == nil || !e.Active {
		return false
	}
	agreesOnFirst := present == "" && e.Level == level && level != podsecurity.Restricted
	return agreesOnFirst || podsecurity.Looser(e.Level, cmp.Or(level, present))
}

// beforeException is what the record is to say of the level from before an exception.
func (p *planner) beforeException() podsecurity.Level {
	undecided := p.plan.NeedsWorkloads || p.plan.Level == "" && p.Verdict.Waiting != v1alpha1.ReasonNoWorkloads
	switch {
	case p.plan.Labels[enforceKey] == "":
		return ""
	case p.byException && p.Admission.DefaultKnown:
		return cmp.Or(p.Record.BeforeException, p.Namespace.enforced(), p.Admission.Default)
	case p.byException:
		return cmp.Or(p.Record.BeforeException, p.Namespace.enforced(), wasUnset)
	case p.Exception.Allows(podsecurity.Restricted), p.plan.Hold != nil, undecided:
		return p.Record.BeforeException
	default:
		return ""
	}
}

// enforceable returns as much of the wanted enforce labels as breaks nothing. An empty value is an absent label.
func (p *planner) enforceable(level podsecurity.Level, version string) (podsecurity.Level, string) {
	present, presentVersion := p.Namespace.enforced(), p.Namespace.EnforceVersion()
	if present == "" && p.mayLoosenDefault(level) {
		// Anyone who may store a template could otherwise loosen the namespace.
		if p.Policy.Source != v1alpha1.SourceSCC && !p.byException {
			p.plan.KeptStricter = append(p.plan.KeptStricter, v1alpha1.ModeEnforce)
			p.plan.guessedDefault = !p.Admission.DefaultKnown
			return "", presentVersion
		}
		if p.Admission.DefaultKnown {
			return level, version
		}
	}
	tightens := present == "" || podsecurity.Looser(present, level)
	if !tightens && p.pinned(presentVersion) == p.pinned(version) {
		return level, version
	}
	forced := p.Policy.Tighten == v1alpha1.TightenAlways && (p.Policy.Source == v1alpha1.SourceSCC || len(p.Unread) == 0)
	safe := forced || p.passes(v1alpha1.ReasonPodsWouldFail, level, version)
	switch {
	case safe && (!tightens || p.byException || p.settled(level, version)):
		p.plan.Tightens = p.plan.Tightens || level != podsecurity.Privileged
		return level, version
	case !tightens:
		return level, presentVersion // A loosening does not wait for the move to another version.
	case p.stepsToBaseline(version):
		p.plan.Tightens, p.plan.Why = true, "everything passes baseline, while restricted is held"
		return podsecurity.Baseline, version
	default:
		return present, presentVersion
	}
}

// mayLoosenDefault reports whether a first label may be looser than what the API server enforces without one.
func (p *planner) mayLoosenDefault(level podsecurity.Level) bool {
	p.plan.NeedsDefault = p.plan.NeedsDefault || level != podsecurity.Restricted && p.Admission.Default == ""
	return p.Admission.Default != "" && podsecurity.Looser(level, p.Admission.Default)
}

// stepsToBaseline reports whether a namespace that is held back from restricted is to enforce baseline meanwhile.
func (p *planner) stepsToBaseline(version string) bool {
	hold, present := p.plan.Hold, p.Namespace.enforced()
	if hold == nil || hold.Level != podsecurity.Restricted || present == podsecurity.Baseline || len(p.Unread) > 0 {
		return false
	}
	byRollback := hold.Reason == v1alpha1.ReasonRollbackWindow
	// After an exception, and while only a rollback is in the way, whatever the cap allows is better than what there is.
	inPassing := byRollback || p.Record.BeforeException != ""
	asked := p.Policy.Tighten == v1alpha1.TightenStepwise || inPassing && p.Policy.Loosest != podsecurity.Restricted
	if !asked || hold.Reason != v1alpha1.ReasonPodsWouldFail && !byRollback {
		return false
	}
	if p.holdFor(podsecurity.Baseline, version) != nil || present == "" && p.mayLoosenDefault(podsecurity.Baseline) {
		return false
	}
	hold.Remaining = p.unsettled()
	return hold.Remaining == 0
}

// passes records a hold if a workload would fail, or if not all are known.
func (p *planner) passes(reason string, level podsecurity.Level, version string) bool {
	if level == podsecurity.Privileged || p.Admission.ExemptNamespace {
		return true
	}
	if !p.WorkloadsRead {
		p.plan.NeedsWorkloads = true
		return false
	}
	hold := p.holdFor(level, version)
	if hold == nil {
		return true
	}
	if hold.Reason == v1alpha1.ReasonPodsWouldFail {
		hold.Reason = reason
	}
	p.plan.Hold = hold
	return false
}

// holdFor returns nil if nothing stands in the way of a level.
func (p *planner) holdFor(level podsecurity.Level, version string) *Hold {
	judge := p.Server.JudgeOrLatest(version)
	hold := &Hold{Reason: v1alpha1.ReasonPodsWouldFail, Level: level, Version: cmp.Or(version, podsecurity.Latest)}
	hold.Blockers = judge.Blockers(level, p.Workloads)
	if len(hold.Blockers) > 0 {
		return hold
	}
	if len(p.Unread) > 0 {
		hold.Reason = v1alpha1.ReasonUnreadable
		return hold
	}
	hold.Reason = v1alpha1.ReasonRollbackWindow
	hold.Blockers, hold.Until = p.rollbacksFailing(level, judge)
	if len(hold.Blockers) > 0 {
		return hold
	}
	return nil
}

// settled records a hold if the level is too young.
func (p *planner) settled(level podsecurity.Level, version string) bool {
	remaining := p.unsettled()
	if remaining > 0 {
		p.plan.Hold = &Hold{Reason: v1alpha1.ReasonSettling, Level: level, Version: version, Remaining: remaining}
	}
	return remaining == 0
}

// unsettled is how much longer the verdict's level must stand.
func (p *planner) unsettled() time.Duration {
	// A namespace whose label was removed admits anything while it waits.
	if p.Policy.Source != v1alpha1.SourceWorkloads || p.Contest.missing(p.Namespace).Has(enforceKey) {
		return 0
	}
	return max(p.Policy.SettleTime.Duration-p.Now.Sub(cmp.Or(p.LevelSince, p.Now)), 0)
}

// enforceVersion is the version that the enforce label should have. It is never latest where the server's is known:
// that label would start to refuse pods at an upgrade, with no hold.
func (p *planner) enforceVersion() string {
	present := p.Namespace.EnforceVersion()
	switch {
	case p.Policy.Version != podsecurity.Latest:
		return p.Policy.Version
	case present == podsecurity.Latest && p.Namespace.rival(enforceVersionKey) != "":
		return present // Someone else has asked for just what the policy says.
	case p.Server.Minor > 0 && present == (podsecurity.Server{Minor: p.Server.Minor + 1}).Pinned():
		return present // During an upgrade, the API servers that answer are of both versions.
	default:
		return p.Server.Pinned()
	}
}

// pinned is what a version label means today.
func (p *planner) pinned(version string) string {
	if version == "" || version == podsecurity.Latest {
		return p.Server.Pinned()
	}
	return version
}

// pinKeptVersion pins a latest of posture's own that the plan would leave as it is. That changes nothing today.
func (p *planner) pinKeptVersion() {
	version := p.Server.Pinned()
	if p.plan.Labels[enforceKey] == "" || p.plan.Labels[enforceVersionKey] != podsecurity.Latest ||
		version == podsecurity.Latest {
		return
	}
	p.plan.Changes = slices.DeleteFunc(p.plan.Changes, func(c Change) bool { return c.Key == enforceVersionKey })
	p.set(enforceVersionKey, version)
}
