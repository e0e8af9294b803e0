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
	key, _ := LabelKeys(v1alpha1.ModeEnforce)
	present, before := p.Namespace.Level(v1alpha1.ModeEnforce), p.Record.BeforeException
	var level podsecurity.Level
	switch {
	case !p.Policy.Enforces(p.Namespace) && !p.Namespace.Ours().Has(key):
		return ""
	case !p.Policy.Enforces(p.Namespace):
		// It has left spec.enforceSelector, and only an exception still moves its label.
		if podsecurity.Strictest(before) != "" {
			level = podsecurity.Strictest(before, present)
		}
	case before == "" || p.Policy.Source == v1alpha1.SourceSCC:
		level = p.levelFor(v1alpha1.ModeEnforce, p.plan.Level)
	case p.WorkloadsRead:
		// What came in under an exception earns no looser label than there was before it, and never privileged.
		level = podsecurity.Strictest(before, present, p.plan.Level, p.Policy.Loosest, podsecurity.Baseline)
	}
	if e := p.Exception; e != nil && e.Active &&
		(podsecurity.Looser(e.Level, cmp.Or(level, present)) || present == "" && e.Level == level && level != podsecurity.Restricted) {
		p.byException, p.plan.Why = true, e.String()
		return e.Level
	}
	if before != "" && !p.Exception.Allows(podsecurity.Restricted) {
		p.plan.Why = "its exception has ended, and " + p.plan.Why
	}
	return level
}

// beforeException is what the record is to say of the level from before an exception.
func (p *planner) beforeException() podsecurity.Level {
	key, _ := LabelKeys(v1alpha1.ModeEnforce)
	undecided := p.plan.NeedsWorkloads || p.plan.Level == "" && p.Verdict.Waiting != v1alpha1.ReasonNoWorkloads
	switch {
	case p.plan.Labels[key] == "":
		return ""
	case p.byException && p.Admission.DefaultKnown:
		return cmp.Or(p.Record.BeforeException, p.Namespace.Level(v1alpha1.ModeEnforce), p.Admission.Default)
	case p.byException:
		return cmp.Or(p.Record.BeforeException, p.Namespace.Level(v1alpha1.ModeEnforce), wasUnset)
	case p.Exception.Allows(podsecurity.Restricted), p.plan.Hold != nil, undecided:
		return p.Record.BeforeException
	default:
		return ""
	}
}

// enforceable returns as much of the wanted enforce labels as breaks nothing. An empty value is an absent label.
func (p *planner) enforceable(level podsecurity.Level, version string) (podsecurity.Level, string) {
	present, presentVersion := p.Namespace.Level(v1alpha1.ModeEnforce), p.Namespace.EnforceVersion()
	switch mayLoosen := p.Policy.Source == v1alpha1.SourceSCC || p.byException; {
	case present != "" || !p.loosensDefault(level):
	case !mayLoosen:
		p.plan.KeptStricter = append(p.plan.KeptStricter, v1alpha1.ModeEnforce)
		return "", presentVersion
	case p.Admission.DefaultKnown:
		return level, version
	}
	tightens := present == "" || podsecurity.Looser(present, level)
	if !tightens && cmp.Or(presentVersion, podsecurity.Latest) == cmp.Or(version, podsecurity.Latest) {
		return level, version
	}
	safe := p.Policy.Tighten == v1alpha1.TightenAlways && (p.Policy.Source == v1alpha1.SourceSCC || len(p.Unread) == 0) ||
		p.passes(v1alpha1.ReasonPodsWouldFail, level, version)
	switch {
	case safe && (!tightens || p.byException || p.settled(level, version)):
		p.plan.Tightens = p.plan.Tightens || level != podsecurity.Privileged
		return level, version
	case !tightens:
		return level, presentVersion // A loosening does not wait for the move to another version.
	case p.stepsToBaseline(present, version):
		p.plan.Tightens, p.plan.Why = true, "everything passes baseline, while restricted is held"
		return podsecurity.Baseline, version
	default:
		return present, presentVersion
	}
}

// loosensDefault reports whether a first label is looser than what the API server enforces without one. Where its
// default could not be told, a pod that was refused in a namespace with no label is the next best sign.
func (p *planner) loosensDefault(level podsecurity.Level) bool {
	p.plan.NeedsDefault = p.plan.NeedsDefault || level != podsecurity.Restricted && p.Admission.Default == ""
	refused := p.Record.Changed == nil &&
		slices.ContainsFunc(p.Refusals, func(r Refusal) bool { return r.Level == p.Admission.Default })
	return p.Admission.Default != "" && podsecurity.Looser(level, p.Admission.Default) &&
		(p.Admission.DefaultKnown || refused)
}

// stepsToBaseline reports whether a namespace that is held back from restricted is to enforce baseline meanwhile.
func (p *planner) stepsToBaseline(present podsecurity.Level, version string) bool {
	hold := p.plan.Hold
	// After an exception, whatever the cap allows is better than the exception's level.
	asked := p.Policy.Tighten == v1alpha1.TightenStepwise ||
		p.Record.BeforeException != "" && p.Policy.Loosest != podsecurity.Restricted
	if !asked || hold == nil || hold.Reason != v1alpha1.ReasonPodsWouldFail || hold.Level != podsecurity.Restricted ||
		present == podsecurity.Baseline ||
		len(p.Server.JudgeOrLatest(version).Blockers(podsecurity.Baseline, p.Workloads)) > 0 ||
		present == "" && p.loosensDefault(podsecurity.Baseline) {
		return false
	}
	hold.Remaining = p.unsettled()
	return hold.Remaining == 0
}

// passes records a hold if a workload would fail, or if some could not be read.
func (p *planner) passes(reason string, level podsecurity.Level, version string) bool {
	if level == podsecurity.Privileged || p.Admission.ExemptNamespace {
		return true
	}
	if !p.WorkloadsRead {
		p.plan.NeedsWorkloads = true
		return false
	}
	hold := &Hold{
		Reason:   reason,
		Level:    level,
		Version:  cmp.Or(version, podsecurity.Latest),
		Blockers: p.Server.JudgeOrLatest(version).Blockers(level, p.Workloads),
	}
	switch {
	case len(p.Unread) > 0:
		hold.Reason = v1alpha1.ReasonUnreadable
	case len(hold.Blockers) == 0:
		return true
	}
	p.plan.Hold = hold
	return false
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
	key, _ := LabelKeys(v1alpha1.ModeEnforce)
	// A namespace whose label was removed admits anything while it waits.
	if p.Policy.Source != v1alpha1.SourceWorkloads || p.Contest.missing(p.Namespace).Has(key) {
		return 0
	}
	return max(p.Policy.SettleTime.Duration-p.Now.Sub(cmp.Or(p.LevelSince, p.Now)), 0)
}
