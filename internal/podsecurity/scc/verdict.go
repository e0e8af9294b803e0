package scc

import (
	"slices"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// Verdict is the strictest level that admits all that a namespace's SCCs admit.
type Verdict struct {
	// Level is empty if it cannot be told yet. Waiting then gives the reason.
	Level   podsecurity.Level
	Waiting string
	// Grants are all the ways in which the namespace's accounts may use an SCC, the loosest first.
	Grants []Grant
	// RootInRange says that the namespace's UID range starts at 0.
	RootInRange bool

	access    *Access
	namespace Namespace
}

// LevelAt is the level that the grants need at some version, leaving the namespace's UID range aside.
func (v Verdict) LevelAt(judge podsecurity.Judge) podsecurity.Level {
	if v.access == nil {
		return v.Level
	}
	level := podsecurity.Restricted
	for _, grant := range v.Grants {
		level = podsecurity.Loosest(level, v.access.need(needKey{judge, grant.SCC, false}).Level)
	}
	return level
}

// GrantsAbove returns the grants that need a looser level than the one given. To revoke them, or to change the SCC
// fields that they name, is the smallest change that allows it.
func (v Verdict) GrantsAbove(level podsecurity.Level) []Grant {
	within := func(grant Grant) bool { return !podsecurity.Looser(grant.Need.Level, level) }
	return slices.DeleteFunc(slices.Clone(v.Grants), within)
}
