// Package plan decides what to write on one namespace: its Pod Security labels, its receipt and its record.
package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// Plan is what to do about one namespace's labels.
type Plan struct {
	// Level is the verdict's, within the policy's cap. It is empty if there is no verdict yet.
	Level podsecurity.Level
	// Capped says that the verdict is looser than the policy allows.
	Capped bool
	// KeptStricter are the modes whose level is not loosened for what the workloads, or the UID range, now need.
	KeptStricter []v1alpha1.PodSecurityMode
	// LeftBehind are the modes whose labels posture wrote, and that this policy neither keeps nor may remove.
	LeftBehind []v1alpha1.PodSecurityMode

	// Labels are all the Pod Security labels that we are to own. Those we own that are not here are let go.
	Labels map[string]string
	// Record is the annotation to go with them, and Receipt the label. Each is empty for none.
	Record, Receipt string
	// Changes and RecordChanges are what makes a write worth sending. The second covers the receipt too.
	Changes       []Change
	RecordChanges bool
	// Why is the reason for the enforce level, or else for Level.
	Why       string
	Conflicts []Conflict
	Hold      *Hold
	Guard     GuardPlan

	// NeedsWorkloads says that something is held only because the workloads have not been read. The plan is safe as it
	// stands, and a new one made with them may do more.
	NeedsWorkloads bool
	// NeedsDefault says that a first enforce label may be looser than the API server's default, which nobody has asked
	// for.
	NeedsDefault bool
	// Tightens says that a change could refuse or lastingly mark work that was admitted before. Such a plan must not be
	// made from a cache alone.
	Tightens bool
	// PutsBack says that the plan only undoes a removal. The next one decides as usual.
	PutsBack bool

	// guessedDefault says that enforce stays unset because the default could not be told.
	guessedDefault bool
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
	// Manager owns it.
	Manager string
	// Reason is Yielded, OpenShiftSyncer or Contested.
	Reason string
}

// Hold is why the enforce label, or an opt-in, stays as it is.
type Hold struct {
	// Reason is PodsWouldFail, Settling, Unreadable, RollbackWindow or OptInHeld.
	Reason   string
	Level    podsecurity.Level
	Version  string
	Blockers []podsecurity.Blocker
	// Remaining is how much longer the level must stand.
	Remaining time.Duration
	// Until is when the last rollback in the way stops counting.
	Until time.Time
}

// Writes reports whether the plan changes anything but the guard.
func (p Plan) Writes() bool { return len(p.Changes) > 0 || p.RecordChanges }

// EnforceChange returns the change of the enforce level, if there is one.
func (p Plan) EnforceChange() (Change, bool) {
	key, _ := LabelKeys(v1alpha1.ModeEnforce)
	for _, change := range p.Changes {
		if change.Key == key && change.Old != change.New {
			return change, true
		}
	}
	return Change{}, false
}

// loosens reports whether the plan admits anything, or stops warning of anything, that the present labels do not.
func (p Plan) loosens() bool {
	return slices.ContainsFunc(p.Changes, func(c Change) bool {
		return c.Old != "" && podsecurity.Looser(podsecurity.Level(c.New), podsecurity.Level(c.Old))
	})
}

type planner struct {
	Situation
	plan Plan
	// byException says that the exception, and not the verdict, gives the enforce level.
	byException bool
	// toHold is the level to be enforced, by the label or by a guard. It is empty if the label is left as it is.
	toHold podsecurity.Level
}

func newPlanner(s Situation) *planner {
	level := s.Policy.Cap(s.Verdict.Level)
	return &planner{
		Situation: s,
		plan:      Plan{Level: level, Capped: level != s.Verdict.Level, Labels: map[string]string{}, Why: s.whyLevel()},
	}
}

// New decides the labels of a namespace that is synced, or the sync label of one that may be opted in.
func New(s Situation) Plan {
	p := newPlanner(s)
	switch {
	case s.Policy.HandBack:
		p.plan = Plan{RecordChanges: s.Namespace.hasReceipt(), Labels: p.plan.Labels, Why: "spec.handBack is set"}
		for _, mode := range Modes() {
			p.release(mode)
		}
		p.planGuard()
	case s.Contest.Wiped(s.Namespace):
		return putBack(s)
	case s.Namespace.MayOptIn():
		p.optIn()
	default:
		for _, mode := range Modes() {
			p.decide(mode)
		}
		p.planGuard()
		if p.leavesEnforceMissing() {
			return putBack(s)
		}
		p.pinKeptVersion()
		p.writeRecord()
	}
	return p.plan
}

// optIn decides whether an operator's namespace gets the sync label. The label also wakes OpenShift's syncer, which
// enforces the SCCs' level at latest and looks at no pod. So the pods must pass that too, whatever the policy's source
// and tighten say.
func (p *planner) optIn() {
	if p.plan.Level == "" || p.SyncerVerdict.Waiting == v1alpha1.ReasonNoUIDRange ||
		p.leftToOthers(v1alpha1.SyncLabel, "true") {
		return
	}
	const held = v1alpha1.ReasonOptInHeld
	if p.passes(held, p.plan.Level, p.Policy.Version) &&
		(p.SyncerVerdict.Level == "" || p.passes(held, p.SyncerVerdict.Level, podsecurity.Latest)) {
		p.plan.Changes, p.plan.Tightens = []Change{{Key: v1alpha1.SyncLabel, New: "true"}}, true
	}
}

func (p *planner) decide(mode v1alpha1.PodSecurityMode) {
	switch {
	case p.Policy.Keeps(mode) && mode == v1alpha1.ModeEnforce:
		p.sync(mode, p.enforceLevel())
	case p.Policy.Keeps(mode):
		p.sync(mode, p.warningLevel(mode))
	case p.Record.WrittenBy(p.Policy) && slices.Contains(p.Record.Modes, mode):
		p.release(mode) // The mode was taken out of this very policy.
	default:
		// Another policy may have gone by mistake, or may not be restored yet.
		p.leaveBehind(mode)
	}
}

// sync moves a mode's labels towards a level. With no level they stay as they are.
func (p *planner) sync(mode v1alpha1.PodSecurityMode, level podsecurity.Level) {
	levelKey, versionKey := LabelKeys(mode)
	version := p.Policy.Version
	if mode == v1alpha1.ModeEnforce {
		version = p.enforceVersion()
	}
	// A version label gives meaning to its level label, so it is not written beside a level that is someone else's.
	if level == "" || p.leftToOthers(levelKey, string(level)) {
		p.keepMode(mode)
		return
	}
	theirs := p.leftToOthers(versionKey, version)
	if theirs {
		version = p.Namespace.Labels[versionKey]
		level = p.loosenForVersion(level, version)
	}
	if mode == v1alpha1.ModeEnforce {
		level, version = p.enforceable(level, version)
		level = p.loosenForVersion(level, version)
		p.toHold = level
	} else {
		level = podsecurity.Strictest(level, p.Policy.WarnLevel)
		// Workloads never loosen a label, so even a first one must be right.
		present := p.Namespace.Level(mode)
		p.plan.Tightens = p.plan.Tightens || podsecurity.Looser(present, level) ||
			present == "" && p.Policy.Source == v1alpha1.SourceWorkloads
	}
	p.set(levelKey, string(level))
	if !theirs {
		p.set(versionKey, version)
	}
}

// loosenForVersion loosens a level as far as the SCCs need at the version that stays beside it, which need not be
// the policy's.
func (p *planner) loosenForVersion(level podsecurity.Level, version string) podsecurity.Level {
	if level == "" || version == p.Policy.Version || p.Policy.Source != v1alpha1.SourceSCC {
		return level
	}
	return podsecurity.Loosest(level, p.Policy.Cap(p.HeldGrants().LevelAt(p.Server.JudgeOrLatest(version))))
}

// warningLevel is the level that audit or warn should have, or empty if the label is to be left as it is.
func (p *planner) warningLevel(mode v1alpha1.PodSecurityMode) podsecurity.Level {
	present, needed := p.Namespace.Level(mode), p.plan.Level
	if p.Policy.Source == v1alpha1.SourceWorkloads && len(p.Unread) > 0 && needed != "" &&
		(present == "" || podsecurity.Looser(present, needed)) {
		p.plan.Hold, needed = cmp.Or(p.plan.Hold, &Hold{Reason: v1alpha1.ReasonUnreadable, Level: needed}), ""
	}
	switch {
	case needed != "":
		return p.levelFor(mode, podsecurity.Strictest(needed, p.Policy.WarnLevel))
	case p.Policy.WarnLevel == "" || p.Policy.WarnLevel == podsecurity.Privileged:
		return ""
	default:
		return podsecurity.Strictest(present, p.Policy.WarnLevel)
	}
}

// levelFor is wantedLevel, with a note in the plan if a stricter label is kept.
func (p *planner) levelFor(mode v1alpha1.PodSecurityMode, needed podsecurity.Level) podsecurity.Level {
	level := wantedLevel(p.Policy.Source, mode, needed, p.Namespace.Level(mode))
	if limit := p.limitOfUIDRange(mode); limit != "" && podsecurity.Looser(level, limit) {
		level = limit
	}
	if level != "" && level != needed {
		p.plan.KeptStricter = append(p.plan.KeptStricter, mode)
	}
	return level
}

// limitOfUIDRange is the loosest level that a mode may come to in a namespace whose UID range allows root, or empty
// for any. The range is an annotation, which a tenant may be able to write, so it loosens nothing that is in force.
func (p *planner) limitOfUIDRange(mode v1alpha1.PodSecurityMode) podsecurity.Level {
	inForce := p.Namespace.Level(mode)
	if mode == v1alpha1.ModeEnforce {
		inForce = podsecurity.Strictest(inForce, p.Record.BeforeException)
		if inForce == "" && p.Admission.DefaultKnown {
			inForce = p.Admission.Default
		}
	}
	if inForce == "" || !p.Granted.RootInRange {
		return ""
	}
	return podsecurity.Loosest(inForce, p.HeldGrants().LevelAt(p.Policy.Judge(p.Server)))
}

// wantedLevel is the level that a mode's label should have, or empty if the label is to be left as it is.
func wantedLevel(
	source v1alpha1.LevelSource, mode v1alpha1.PodSecurityMode, needed, present podsecurity.Level,
) podsecurity.Level {
	switch {
	case source != v1alpha1.SourceWorkloads || needed == "":
		return needed
	case present != "" && podsecurity.Looser(needed, present):
		return present // Anyone who may store a template could otherwise loosen the namespace.
	case mode == v1alpha1.ModeEnforce && needed == podsecurity.Privileged:
		return "" // That label would switch off the cluster's default, which may be stricter.
	default:
		return needed
	}
}
