package identity

import (
	"slices"
	"time"
)

const (
	// A writer is fighting back when, within repairWindow, the same change was repaired maxSameRepairs times, or any
	// changes maxRepairs times.
	repairWindow   = 5 * time.Minute
	maxSameRepairs = 4
	maxRepairs     = 12

	// ContestedRepairInterval is the time between repairs from then on.
	ContestedRepairInterval = 30 * time.Second
	// repairMustHold is how long such a repair must last before the fight counts as over.
	repairMustHold = 5 * time.Second
)

// RepairLimit keeps the operator from fighting another writer over the webhook configuration. The zero value is ready.
type RepairLimit struct {
	goal   string
	recent []repair
}

type repair struct {
	found string
	at    time.Time
	// contested is whether it was made in a fight.
	contested bool
}

// AimAt says what the operator wants to store. A new goal starts a new count, so a change of policy is never held up.
func (l *RepairLimit) AimAt(goal string) {
	if goal != l.goal {
		*l = RepairLimit{goal: goal}
	}
}

// Allows reports whether to write over what was found.
func (l *RepairLimit) Allows(found string, now time.Time) bool {
	return !l.fighting(found, now) || now.Sub(l.recent[len(l.recent)-1].at) >= ContestedRepairInterval
}

// Record counts a write over what was found.
func (l *RepairLimit) Record(found string, now time.Time) {
	contested := l.fighting(found, now)
	l.recent = append(l.recent, repair{found, now, contested})
}

// Unsettled reports whether the last repair was made in a fight, and is too recent to tell whether it holds.
func (l *RepairLimit) Unsettled(now time.Time) bool {
	last := len(l.recent) - 1
	return last >= 0 && l.recent[last].contested && now.Sub(l.recent[last].at) < repairMustHold
}

func (l *RepairLimit) fighting(found string, now time.Time) bool {
	l.recent = slices.DeleteFunc(l.recent, func(r repair) bool { return now.Sub(r.at) >= repairWindow })
	same, contested := 0, false
	for _, r := range l.recent {
		contested = contested || r.contested
		if r.found == found {
			same++
		}
	}
	return contested || same >= maxSameRepairs || len(l.recent) >= maxRepairs
}
