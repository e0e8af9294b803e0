package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/guard"
	"github.com/posture-operator/posture/internal/words"
)

const (
	// guardLingers is how long a guard stays after the label has tightened. A request that is under way may have passed
	// the old label, and has yet to meet the guard.
	guardLingers = 2 * time.Second
	// CanaryPause is how soon a canary is tried again. An API server takes up to a second to load an admission policy.
	CanaryPause = time.Second
	// buildController is the one user that OpenShift exempts from Pod Security.
	buildController = "system:serviceaccount:openshift-infra:build-controller"
)

// GuardFacts is what a running operator knows of the admission policy behind workload exceptions. The commands know
// none.
type GuardFacts struct {
	// Stored is nil until it has been read.
	Stored *guard.Stored
	// Canary is the last one in this namespace.
	Canary Canary
	// Classes are the cluster's runtime classes, sorted. Exempt is the API server's answer about some, or nil.
	Classes []string
	Exempt  *ExemptClasses
}

// Canary is the outcome of a dry run of a pod that only the guard refuses.
type Canary struct {
	// Shown is the guard that refused it, as in its label. If none did, Fault says what happened.
	Shown, Fault string
	// Recent is false for one that is too old to act on.
	Recent bool
}

// ExemptClasses says which of some runtime classes the API server exempts from Pod Security.
type ExemptClasses struct {
	Asked, Exempt []string
	// Untold are those of which it gave no sign.
	Untold   []string
	Outdated bool
}

// isDown reports whether the admission policy is known to be missing or edited.
func (f GuardFacts) isDown() bool { return f.Stored != nil && !f.Stored.Intact }

// GuardPlan is what to do about a namespace's guard.
//
// The guard and the enforce label never change in one write, and the label's write goes first. That write never loosens
// beyond the level to be held, unless the guard is already as wanted and a canary has shown it in force. So the guard
// comes before the label loosens, and goes after it has tightened.
type GuardPlan struct {
	// Wanted is nil for no guard.
	Wanted *guard.Guard
	// Patch has the labels to set, and with nil those to remove. It is empty if the guard is to stay as it is for now.
	Patch map[string]*string
	// Overdue are the allowances that no exception gives any more, and that stay for the work that relies on them.
	Overdue podsecurity.Allowances
	// Unproven says that the label has yet to loosen, and Lingers how much longer an unwanted guard stays.
	Unproven bool
	Lingers  time.Duration
}

// WritesGuard reports whether the plan's next write is that of the guard.
func (p Plan) WritesGuard() bool { return !p.Writes() && len(p.Guard.Patch) > 0 }

// recallGuard lets the record stand in for a guard whose labels were removed or loosened while enforce stayed loose.
func (n *Namespace) recallGuard(record Record) {
	if n.Ours().Has(enforceKey) && n.Labels[enforceKey] == record.Labels[shortKey(enforceKey)] {
		n.guardedAt = record.Guarded
	}
}

// label is the enforce label itself, whatever a guard holds.
func (n Namespace) label() podsecurity.Level {
	return podsecurity.Level(n.Labels[enforceKey])
}

// planGuard turns the level that the planner has decided to hold into a guard, and an enforce label to go with it.
func (p *planner) planGuard() {
	present, label := p.Namespace.Guard, p.Namespace.label()
	if present == nil && len(p.allowances) == 0 && p.Namespace.guardedAt == "" && !p.Namespace.hasGuardLabels {
		return
	}
	level := cmp.Or(p.toHold, podsecurity.Strictest(p.Namespace.enforced()))
	switch {
	case p.movesLabel() && level != "":
		wanted := p.guardAt(level)
		if wanted.EnforceLabel() != level && !p.Admission.ExemptNamespace {
			p.plan.Guard.Wanted = wanted
		}
		p.setLabelFor(level)
	case present == nil || !podsecurity.Looser(label, present.Level):
		// It is not needed, and is not missed.
	case p.Policy.Keeps(v1alpha1.ModeEnforce) && !p.Policy.HandBack:
		p.plan.Guard.Wanted = p.guardAt(present.Level)
	default:
		p.plan.Guard.Wanted = present
		return
	}
	wanted := p.plan.Guard.Wanted
	if wanted == nil && present != nil {
		p.plan.Guard.Lingers = p.lingers()
	}
	if p.plan.Guard.Lingers == 0 {
		p.plan.Guard.Patch = wanted.Patch(p.Namespace.Labels)
	}
	p.plan.Tightens = p.plan.Tightens || len(p.plan.Guard.Patch) > 0 && narrows(present, wanted)
}

// lingers is how much longer a guard must stay because the label has only just tightened.
func (p *planner) lingers() time.Duration {
	changed := p.Record.Changed
	if changed == nil || changed.To == podsecurity.Privileged || changed.At.After(p.Now) {
		return 0
	}
	// The record's time is rounded down.
	return max(changed.At.Add(time.Second+guardLingers).Sub(p.Now), 0)
}

// movesLabel reports whether the enforce label is this policy's to set.
func (p *planner) movesLabel() bool {
	isOurs := p.toHold != "" || p.Namespace.Ours().Has(enforceKey)
	return isOurs && p.Policy.Keeps(v1alpha1.ModeEnforce) && !p.Policy.HandBack &&
		!newPlanner(p.Situation).leftToOthers(enforceKey, "")
}

// guardAt returns the guard that holds a level, at the version that the plan leaves the namespace with.
func (p *planner) guardAt(level podsecurity.Level) *guard.Guard {
	judge := p.Server.JudgeOrLatest(cmp.Or(p.plan.Labels[enforceVersionKey], p.Namespace.EnforceVersion()))
	wanted := &guard.Guard{
		Level: level, Version: guard.VersionOf(judge), Allowances: podsecurity.Allowances{},
		ExemptUsers: slices.Clone(p.Policy.ExemptUsers), ExemptClasses: p.exemptClasses(),
	}
	if p.Admission.HasBuilds {
		wanted.ExemptUsers = append(wanted.ExemptUsers, buildController)
	}
	wanted.ExemptUsers = words.SortedSet(wanted.ExemptUsers)
	p.plan.Guard.Overdue = p.overdue(level, judge)
	wanted.Allowances.AddAll(p.allowances)
	wanted.Allowances.AddAll(p.plan.Guard.Overdue)
	return wanted
}

// exemptClasses keeps those of the present guard until the API server says otherwise.
func (p *planner) exemptClasses() []string {
	classes, answer := slices.Clone(p.Admission.ExemptClasses), p.Admission.Guard.Exempt
	if present := p.Namespace.Guard; present != nil {
		for _, class := range present.ExemptClasses {
			if answer == nil || !slices.Contains(answer.Asked, class) || slices.Contains(answer.Untold, class) {
				classes = append(classes, class)
			}
		}
	}
	return words.SortedSet(classes)
}

// overdue returns the hold on a narrowing: those of the present allowances that work relies on, or may. Only what the
// label already admits is kept, so nothing that is found on a namespace can loosen it.
func (p *planner) overdue(level podsecurity.Level, judge podsecurity.Judge) podsecurity.Allowances {
	kept := podsecurity.Allowances{}
	if p.Namespace.Guard == nil || p.Policy.Tighten == v1alpha1.TightenAlways {
		return kept
	}
	for account, allowance := range p.Namespace.Guard.Allowances {
		for check, images := range allowance {
			checkLevel, given := podsecurity.LevelOfCheck(check), p.allowances[account][check]
			if given.Covers(images) || podsecurity.Looser(level, checkLevel) ||
				!podsecurity.Looser(p.Namespace.label(), checkLevel) {
				continue
			}
			relies := func(w podsecurity.Workload) bool {
				return w.Account() == account && judge.Relies(w, check, images, given)
			}
			p.plan.NeedsWorkloads = p.plan.NeedsWorkloads || !p.WorkloadsRead
			if !p.WorkloadsRead || len(p.Unread) > 0 || slices.ContainsFunc(p.Workloads, relies) {
				kept.Add(account, check, images)
			}
		}
	}
	return kept
}

// setLabelFor replaces the plan's enforce label by the loosest that is both wanted and safe now.
func (p *planner) setLabelFor(level podsecurity.Level) {
	present, wanted, label := p.Namespace.label(), p.plan.Guard.Wanted, level
	if wanted != nil {
		label = wanted.EnforceLabel()
	}
	switch {
	case wanted == nil || !podsecurity.Looser(label, present):
	case p.isProven(wanted):
		p.plan.Why = fmt.Sprintf("workload exceptions need that, and the guard holds all else to %s", level)
	case present == "" && !p.Contest.missing(p.Namespace).Has(enforceKey):
		p.plan.Guard.Unproven, label = true, ""
		p.unset(enforceVersionKey)
		p.keep(enforceVersionKey)
	default:
		p.plan.Guard.Unproven, label = true, podsecurity.Loosest(present, level)
	}
	if wanted == nil && p.Namespace.Guard != nil && podsecurity.Looser(present, label) {
		p.plan.Why = "no workload exception needs it looser"
	}
	p.unset(enforceKey)
	p.set(enforceKey, string(label))
	p.plan.Tightens = p.plan.Tightens || podsecurity.Looser(present, label)
}

// unset takes back what the plan has said of a label.
func (p *planner) unset(key string) {
	delete(p.plan.Labels, key)
	p.plan.Changes = slices.DeleteFunc(p.plan.Changes, func(change Change) bool { return change.Key == key })
}

// isProven reports whether a guard is on the namespace, was just seen in force, and would outlast posture.
func (p *planner) isProven(wanted *guard.Guard) bool {
	facts := p.Admission.Guard
	return len(wanted.Patch(p.Namespace.Labels)) == 0 && facts.Canary.Recent && facts.Canary.Shown == wanted.String() &&
		facts.Stored != nil && facts.Stored.Intact && facts.Stored.Lasting
}

// narrows reports whether a guard takes away any of another's allowances.
func narrows(present, wanted *guard.Guard) bool {
	if present == nil || wanted == nil {
		return false
	}
	for account, allowance := range present.Allowances {
		for check, images := range allowance {
			if !wanted.Allowances[account][check].Covers(images) {
				return true
			}
		}
	}
	return false
}

// guardedAt is what the record is to say of the guard's level. It tightens only after the guard has.
func (p *planner) guardedAt() podsecurity.Level {
	present, wanted := p.Namespace.Guard, p.plan.Guard.Wanted
	switch {
	case wanted == nil:
		return ""
	case present != nil && !podsecurity.Looser(present.Level, wanted.Level):
		return wanted.Level
	default:
		return p.Record.Guarded
	}
}

// GuardQuestion is what the API server must be asked before a guard is written, or relied on.
type GuardQuestion struct {
	// Exemptions asks whether the namespace is exempt, and which of Classes are.
	Exemptions bool
	Classes    []string
	// Canary is the guard to try, or nil.
	Canary *guard.Guard
	// Model is a template of the namespace, or nil. A canary that is like it passes the namespace's other rules.
	Model *podsecurity.Workload
}

func (q GuardQuestion) isEmpty() bool { return !q.Exemptions && q.Canary == nil }

// or prefers the question of the policy that acts, which alone asks for a canary.
func (q GuardQuestion) or(other GuardQuestion) GuardQuestion {
	if q.isEmpty() || other.Canary != nil {
		return other
	}
	return q
}

// guardQuestion also reports whether the guard's write must wait for the answer.
func (d *Decision) guardQuestion() (question GuardQuestion, waits bool) {
	facts := d.Admission.Guard
	if d.Guard.Wanted == nil && (len(d.allowances) == 0 || !d.Admission.ExemptNamespace) {
		return question, false
	}
	waits = facts.Exempt == nil || !slices.Equal(facts.Exempt.Asked, facts.Classes)
	if waits || facts.Exempt.Outdated {
		question.Exemptions, question.Classes = true, facts.Classes
	}
	if d.Guard.Unproven && len(d.Guard.Patch) == 0 && !facts.Canary.Recent && d.Policy.Writes() {
		question.Canary, question.Model = d.Guard.Wanted, d.canaryModel()
	}
	// A guard that has been lost is put back at once, since the label admits everything meanwhile.
	return question, waits && !d.Namespace.hasLostGuard()
}

// canaryModel prefers the template of an excepted account, whose pods have to pass the namespace's other rules anyway.
func (d *Decision) canaryModel() *podsecurity.Workload {
	var model *podsecurity.Workload
	for i, w := range d.Workloads {
		isExcepted := len(d.allowances[w.Account()]) > 0
		if w.Digest != 0 && w.Kind != KindHook && !w.Idle && (model == nil || isExcepted) {
			model = &d.Workloads[i]
		}
	}
	return model
}

// refused returns those of some workloads that the namespace does not admit as it is now. An exception counts only as
// far as the guard and the label give it effect.
func (s *Situation) refused(workloads []podsecurity.Workload) []podsecurity.Blocker {
	var blockers []podsecurity.Blocker
	g, label := s.Namespace.Guard, s.Namespace.label()
	if g != nil {
		blockers = s.Server.JudgeOrLatest(g.Version).Blockers(g.Level, g.Allowances.Excuse(workloads))
	}
	if podsecurity.Looseness(label) < 0 {
		return blockers
	}
	if len(s.allowances) > 0 {
		workloads = podsecurity.Allowances{}.Excuse(workloads)
	}
	byGuard := map[podsecurity.Ref]bool{}
	for _, blocker := range blockers {
		byGuard[blocker.Ref()] = true
	}
	byLabel := s.Server.JudgeOrLatest(s.Namespace.EnforceVersion()).Blockers(label, workloads)
	return append(blockers, slices.DeleteFunc(byLabel, func(b podsecurity.Blocker) bool { return byGuard[b.Ref()] })...)
}

// hasLostGuard reports whether the guard's labels are gone while enforce is still loosened for them.
func (n *Namespace) hasLostGuard() bool {
	guarded := n.Record().Guarded
	return n.Guard == nil && guarded != "" && podsecurity.Looser(n.label(), guarded)
}
