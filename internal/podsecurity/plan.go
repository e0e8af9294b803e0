package podsecurity

import (
	"cmp"
	"slices"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Situation is all that a plan is made from.
type Situation struct {
	Policy    *Policy
	Server    Server
	Namespace Namespace
	Verdict   Verdict
	// Workloads are what the enforce label must not break. They count only if WorkloadsRead is set.
	Workloads     []Workload
	WorkloadsRead bool
	// SyncerLevel is what the SCCs need at latest, if the cluster has any. Only an opt-in reads it.
	SyncerLevel Level
	// LevelAge is how long the verdict has had its level.
	LevelAge time.Duration
	// Removed are our labels that someone has removed.
	Removed LabelSet
	// GivenUp says that another writer has undone our labels too often to try again.
	GivenUp bool
}

// Plan is what to do about one namespace's labels.
type Plan struct {
	// Level is the verdict's, within the policy's cap. It is empty if there is no verdict yet.
	Level Level
	// Capped says that the verdict is looser than the policy allows.
	Capped bool
	// KeptStricter is a label's level that is stricter than the workloads now pass, and is not loosened for them.
	KeptStricter Level

	// Labels are all the Pod Security labels that we are to own. Those we own that are not here are let go.
	Labels map[string]string
	// Changes are the differences that make a write worth sending.
	Changes   []Change
	Conflicts []Conflict
	Hold      *Hold
	// NeedsWorkloads says that something is held only because the workloads have not been read. The plan is safe as it
	// stands, and a new one made with them may do more.
	NeedsWorkloads bool
}

// Change is one label's change. An empty Old adds it and an empty New removes it. If they are equal, only its owners
// change.
type Change struct {
	Key, Old, New string
	// From is the manager that it is taken from, if any.
	From string
}

// Conflict is a label that is left to someone else.
type Conflict struct {
	Key, Value, Wanted string
	// Manager owns it. It is empty if the label keeps being removed.
	Manager string
	// Reason is Yielded, OpenShiftSyncer or Contested.
	Reason string
}

// Hold is why the enforce label, or an opt-in, stays as it is.
type Hold struct {
	// Reason is PodsWouldFail, Settling or OptInHeld.
	Reason   string
	Level    Level
	Version  string
	Blockers []Blocker
	// Remaining is how much longer the level must stand.
	Remaining time.Duration
}

// Tightens reports whether the plan makes a label that is there stricter.
func (p Plan) Tightens() bool {
	return slices.ContainsFunc(p.Changes, func(c Change) bool {
		return Looseness(Level(c.New)) >= 0 && Looser(Level(c.Old), Level(c.New))
	})
}

// Retakes reports whether the plan undoes what another writer did.
func (p Plan) Retakes(removed LabelSet) bool {
	return slices.ContainsFunc(p.Changes, func(c Change) bool {
		return c.From != "" && c.From != Syncer || c.Old == "" && removed.Has(c.Key)
	})
}

// Owned are the labels that the plan leaves us owning.
func (p Plan) Owned() LabelSet {
	var owned LabelSet
	for key := range p.Labels {
		owned |= labelSet(key)
	}
	return owned
}

type planner struct {
	Situation
	plan Plan
}

func newPlanner(s Situation) *planner {
	level := s.Policy.Cap(s.Verdict.Level)
	return &planner{Situation: s, plan: Plan{Level: level, Capped: level != s.Verdict.Level, Labels: map[string]string{}}}
}

// NewPlan decides the labels of a namespace that is synced.
func NewPlan(s Situation) Plan {
	p := newPlanner(s)
	for _, mode := range Modes() {
		if slices.Contains(s.Policy.Modes, mode) {
			p.sync(mode)
		} else {
			p.release(mode)
		}
	}
	return p.plan
}

// NewOptIn decides whether an operator's namespace gets the sync label. The label also wakes OpenShift's syncer,
// which enforces the SCCs' level at latest and looks at no pod. So the pods must pass that too, whatever the policy's
// source and tighten say.
func NewOptIn(s Situation) Plan {
	p := newPlanner(s)
	if p.plan.Level == "" || p.leftToOthers(v1alpha1.SyncLabel, "true") {
		return p.plan
	}
	const held = v1alpha1.ReasonOptInHeld
	if p.passes(held, p.plan.Level, s.Policy.Version) && (s.SyncerLevel == "" || p.passes(held, s.SyncerLevel, Latest)) {
		p.plan.Changes = []Change{{Key: v1alpha1.SyncLabel, New: "true"}}
	}
	return p.plan
}

func (p *planner) sync(mode v1alpha1.PodSecurityMode) {
	levelKey, versionKey := LabelKeys(mode)
	level, version := p.levelFor(mode), p.Policy.Version
	// A version label gives meaning to its level label, so it is not written beside a level that is someone else's.
	if level == "" || p.leftToOthers(levelKey, string(level)) {
		p.keep(levelKey)
		p.keep(versionKey)
		return
	}
	pinned := p.leftToOthers(versionKey, version)
	if pinned {
		version = p.Namespace.Labels[versionKey]
		level = p.loosenForPinnedVersion(level, version)
	}
	if mode == v1alpha1.ModeEnforce {
		level, version = p.enforceable(level, version)
		level = p.loosenForPinnedVersion(level, version)
	}
	p.set(levelKey, string(level))
	if !pinned {
		p.set(versionKey, version)
	}
}

// loosenForPinnedVersion loosens a level as far as the SCCs need at the version that stays beside it, which need not be the policy's.
func (p *planner) loosenForPinnedVersion(level Level, version string) Level {
	if level == "" || version == p.Policy.Version || p.Policy.Source != v1alpha1.SourceSCC {
		return level
	}
	return loosest(level, p.Policy.Cap(p.Verdict.LevelAt(p.Server.judge(version))))
}

// levelFor is wantedLevel, with a note in the plan if a stricter label is kept.
func (p *planner) levelFor(mode v1alpha1.PodSecurityMode) Level {
	level := wantedLevel(p.Policy.Source, mode, p.plan.Level, p.Namespace.Level(mode))
	if level != "" && level != p.plan.Level {
		p.plan.KeptStricter = cmp.Or(p.plan.KeptStricter, level)
	}
	return level
}

// wantedLevel is the level that a mode's label should have, or empty if the label is to be left as it is.
func wantedLevel(source v1alpha1.LevelSource, mode v1alpha1.PodSecurityMode, needed, present Level) Level {
	switch {
	case source != v1alpha1.SourceWorkloads || needed == "":
		return needed
	case present != "" && Looser(needed, present):
		return present // Anyone who may store a template could otherwise loosen the namespace.
	case mode == v1alpha1.ModeEnforce && needed == Privileged:
		return "" // That label would switch off the cluster's default, which may be stricter.
	default:
		return needed
	}
}

// enforceable returns as much of the wanted enforce labels as breaks nothing. An empty value is an absent label.
func (p *planner) enforceable(level Level, version string) (Level, string) {
	_, versionKey := LabelKeys(v1alpha1.ModeEnforce)
	present, presentVersion := p.Namespace.Level(v1alpha1.ModeEnforce), p.Namespace.Labels[versionKey]
	tightens := present == "" || Looser(present, level)
	if !tightens && cmp.Or(presentVersion, Latest) == cmp.Or(version, Latest) {
		return level, version
	}
	safe := p.Policy.Tighten == v1alpha1.TightenAlways || p.passes(v1alpha1.ReasonPodsWouldFail, level, version)
	switch {
	case safe && (!tightens || p.settled(level, version)):
		return level, version
	case tightens:
		return present, presentVersion
	default:
		return level, presentVersion // A loosening does not wait for the move to another version.
	}
}

// passes records a hold if a workload would fail.
func (p *planner) passes(reason string, level Level, version string) bool {
	if level == Privileged {
		return true
	}
	if !p.WorkloadsRead {
		p.plan.NeedsWorkloads = true
		return false
	}
	judge := p.Server.judge(version)
	if blockers := judge.Blockers(level, p.Workloads); len(blockers) > 0 {
		p.plan.Hold = &Hold{Reason: reason, Level: level, Version: cmp.Or(version, Latest), Blockers: blockers}
		return false
	}
	return true
}

// settled records a hold if the level is too young.
func (p *planner) settled(level Level, version string) bool {
	remaining := p.Policy.SettleTime.Duration - p.LevelAge
	if p.Policy.Source != v1alpha1.SourceWorkloads || remaining <= 0 {
		return true
	}
	p.plan.Hold = &Hold{Reason: v1alpha1.ReasonSettling, Level: level, Version: version, Remaining: remaining}
	return false
}

// rival returns an owner of the label that is neither us nor OpenShift's syncer.
func (p *planner) rival(key string) string {
	for _, manager := range p.Namespace.Owners(key) {
		if manager != Manager && manager != Syncer {
			return manager
		}
	}
	return ""
}

func (p *planner) heldBySyncer(key string) bool {
	return slices.Contains(p.Namespace.Owners(key), Syncer)
}

// leftToOthers reports whether we may not write a label, and records the conflict if that matters.
func (p *planner) leftToOthers(key, wanted string) bool {
	value, present := p.Namespace.Labels[key]
	conflict := Conflict{Key: key, Value: value, Wanted: wanted, Manager: p.rival(key)}
	switch {
	case p.heldBySyncer(key) && p.Namespace.Labels[v1alpha1.SyncLabel] == "true":
		// It would take the label back by force. That is worth saying even while we agree with it.
		conflict.Manager, conflict.Reason = Syncer, v1alpha1.ReasonOpenShiftSyncer
	case conflict.Manager != "" && p.Policy.Conflicts == v1alpha1.ConflictsYield:
		conflict.Reason = v1alpha1.ReasonYielded
	case p.GivenUp && (conflict.Manager != "" || !present && p.Removed.Has(key)):
		conflict.Reason = v1alpha1.ReasonContested
	default:
		return false
	}
	if value != wanted || conflict.Reason == v1alpha1.ReasonOpenShiftSyncer {
		p.plan.Conflicts = append(p.plan.Conflicts, conflict)
	}
	return true
}

// set makes a label ours with a value. An empty value leaves it absent.
func (p *planner) set(key, value string) {
	change := Change{Key: key, Old: p.Namespace.Labels[key], New: value, From: p.rival(key)}
	if value == "" || change.Old == value && change.From != "" {
		return // To share a label would make its owner's next change a conflict.
	}
	p.plan.Labels[key] = value
	// The syncer gives way only to an owner, so its labels are claimed even where the values agree.
	claims := p.heldBySyncer(key) && !p.Namespace.Ours().Has(key)
	if change.From == "" && p.heldBySyncer(key) {
		change.From = Syncer
	}
	if change.Old != value || claims {
		p.plan.Changes = append(p.plan.Changes, change)
	}
}

// keep leaves a label as it is: one that is ours and is not applied again would be removed.
func (p *planner) keep(key string) {
	if value, present := p.Namespace.Labels[key]; present && p.Namespace.Ours().Has(key) && p.rival(key) == "" {
		p.plan.Labels[key] = value
	}
}

// release lets go of a mode's labels. One that has another owner too stays on the namespace.
func (p *planner) release(mode v1alpha1.PodSecurityMode) {
	levelKey, versionKey := LabelKeys(mode)
	keys := []string{levelKey, versionKey}
	if mode == v1alpha1.ModeEnforce && p.Namespace.Level(mode) != "" && p.rival(levelKey) != "" {
		// Without our version, someone else's enforce label would move to latest.
		p.keep(versionKey)
		keys = keys[:1]
	}
	for _, key := range keys {
		if !p.Namespace.Ours().Has(key) {
			continue
		}
		change := Change{Key: key, Old: p.Namespace.Labels[key]}
		if len(p.Namespace.Owners(key)) > 1 {
			change.New = change.Old
		}
		p.plan.Changes = append(p.plan.Changes, change)
	}
}
