package plan

import (
	"cmp"
	"strings"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// leftToOthers reports whether we may not write a label, and records a conflict if its value is not the wanted one.
func (p *planner) leftToOthers(key, wanted string) bool {
	value := p.Namespace.Labels[key]
	conflict := Conflict{Key: key, Value: value, Wanted: wanted, Manager: p.Namespace.rival(key)}
	switch {
	case p.Namespace.heldBySyncer(key) && p.Namespace.Labels[v1alpha1.SyncLabel] == "true":
		conflict.Manager, conflict.Reason = Syncer, v1alpha1.ReasonOpenShiftSyncer // It would take the label back by force.
	case conflict.Manager != "" && p.Policy.Conflicts == v1alpha1.ConflictsYield:
		conflict.Reason = v1alpha1.ReasonYielded
	case p.contestedReceipt() != "" && p.Namespace.restored.Has(key):
		conflict.Manager, conflict.Reason = p.contestedReceipt(), v1alpha1.ReasonContested
	case p.Contest.givenUp && conflict.Manager != "":
		conflict.Reason = v1alpha1.ReasonContested
	default:
		return false
	}
	if value != wanted {
		p.plan.Conflicts = append(p.plan.Conflicts, conflict)
	}
	return true
}

// set makes a label ours with a value. An empty value leaves it absent.
func (p *planner) set(key, value string) {
	change := Change{Key: key, Old: p.Namespace.Labels[key], New: value, From: p.Namespace.rival(key)}
	if value == "" || change.Old == value && change.From != "" {
		return // To share a label would make its owner's next change a conflict.
	}
	ours, shared := p.Namespace.Ours().Has(key), p.Namespace.heldBySyncer(key)
	if shared {
		change.From = cmp.Or(change.From, Syncer)
	}
	// The syncer gives way only to an owner. So enforce, which it would tighten over running pods, is claimed even where
	// the values agree. audit and warn stay its own for as long as they do, since a shared label makes it drop its writes.
	if shared && change.Old == value && !strings.HasPrefix(shortKey(key), string(v1alpha1.ModeEnforce)) {
		if ours {
			p.plan.Changes = append(p.plan.Changes, change)
		}
		return
	}
	p.plan.Labels[key] = value
	if change.Old != value || shared && !ours {
		p.plan.Changes = append(p.plan.Changes, change)
	}
}

// keep leaves a label as it is, and reports whether it is ours. One that is ours and is not applied again would be
// removed.
func (p *planner) keep(key string) bool {
	value, present := p.Namespace.Labels[key]
	ours := present && p.Namespace.Ours().Has(key) && p.Namespace.rival(key) == ""
	if ours {
		p.plan.Labels[key] = value
	}
	return ours
}

// keepMode keeps both labels of a mode, and reports whether its level is ours.
func (p *planner) keepMode(mode v1alpha1.PodSecurityMode) bool {
	levelKey, versionKey := LabelKeys(mode)
	p.keep(versionKey)
	return p.keep(levelKey)
}

// leaveBehind keeps the labels of a mode that the policy does not keep, and lists it if they are ours.
func (p *planner) leaveBehind(mode v1alpha1.PodSecurityMode) {
	if p.keepMode(mode) {
		p.plan.LeftBehind = append(p.plan.LeftBehind, mode)
	}
}

// release lets go of a mode's labels. One that has another owner too stays on the namespace, and so does one that no
// receipt shows to be ours.
func (p *planner) release(mode v1alpha1.PodSecurityMode) {
	levelKey, versionKey := LabelKeys(mode)
	if doubtful := p.Namespace.unproven & p.Namespace.Ours(); doubtful.Has(levelKey) || doubtful.Has(versionKey) {
		p.leaveBehind(mode)
		return
	}
	keys := []string{levelKey, versionKey}
	if mode == v1alpha1.ModeEnforce && p.Namespace.Level(mode) != "" && p.Namespace.rival(levelKey) != "" {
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
