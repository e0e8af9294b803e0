package fix

import (
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/kube/kinds"
)

// Edits returns the fewest edits that are still wanted after some have been made. The seccomp profile goes on the pod
// if every container that would inherit it wants it. A user never does: there it would reach the containers that a
// webhook or a controller adds, of which nothing is known.
func (p *Plan) Edits(made []Edit) []Edit {
	var edits []Edit
	for _, setting := range Settings() {
		own := p.Wanted(setting, made)
		if len(own) > 0 && setting == Seccomp && p.API.Writable == kinds.PodAndContainers {
			shared := Edit{Setting: setting, Value: own[0].Value}
			if p.servesAll(shared, made, own) {
				own = []Edit{shared}
			}
		}
		edits = append(edits, own...)
	}
	return edits
}

// Wanted returns an edit for each container that still lacks a setting after some edits have been made.
func (p *Plan) Wanted(setting Setting, made []Edit) []Edit {
	var edits []Edit
	for _, c := range p.containers {
		value, wanted := c.wanted[setting]
		if wanted && p.after(c, setting, made) != value {
			edits = append(edits, Edit{c.Holder, setting, value})
		}
	}
	return edits
}

func (p *Plan) servesAll(shared Edit, made, own []Edit) bool {
	with := append(slices.Clone(made), shared)
	for _, c := range p.containers {
		before, after := p.after(c, shared.Setting, made), p.after(c, shared.Setting, with)
		if before != after && !slices.Contains(own, Edit{c.Holder, shared.Setting, after}) {
			return false
		}
	}
	return true
}

// after is the value that a container runs with once some edits are made.
func (p *Plan) after(c containerPlan, setting Setting, edits []Edit) string {
	for _, holder := range []container{c.container, podAsContainer(&p.Template.Spec)} {
		for _, edit := range edits {
			if edit.Holder == holder.Holder && edit.Setting == setting {
				return edit.Value
			}
		}
		own := holder.own(setting)
		if own != "" {
			return own
		}
	}
	return ""
}

// EvidenceFor says why the containers that an edit reaches are taken not to run as root. It is empty for an edit that
// needs no evidence.
func (p *Plan) EvidenceFor(edit Edit) string {
	var all []string
	for _, c := range p.containers {
		_, wanted := c.wanted[edit.Setting]
		reached := edit.Holder.IsPod() || edit.Holder == c.Holder
		if wanted && reached && needsEvidence(c.container, edit.Setting) && !slices.Contains(all, c.user.why) {
			all = append(all, c.user.why)
		}
	}
	return strings.Join(all, "; ")
}
