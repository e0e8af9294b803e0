package identity

import (
	"fmt"
	"testing"
	"time"
)

// fight has a writer change the configuration at intervals for ten minutes, and counts the repairs.
func fight(limit *RepairLimit, every time.Duration, change func(round int) string) (repairs int) {
	for round := range int(10 * time.Minute / every) {
		if now := admitted.Add(time.Duration(round) * every); limit.Allows(change(round), now) {
			limit.Record(change(round), now)
			repairs++
		}
	}
	return repairs
}

func TestAFightSlowsToOneRepairEveryHalfMinute(t *testing.T) {
	for name, c := range map[string]struct {
		every  time.Duration
		change func(int) string
		want   int
	}{
		"the same change each time":    {time.Second, func(int) string { return "a" }, maxSameRepairs + 19},
		"another change each time":     {time.Second, func(round int) string { return fmt.Sprint(round) }, maxRepairs + 19},
		"a rare change is not held up": {2 * time.Minute, func(int) string { return "a" }, 5},
	} {
		if got := fight(&RepairLimit{}, c.every, c.change); got != c.want {
			t.Errorf("%s: %d repairs, want %d", name, got, c.want)
		}
	}
}

func TestANewGoalOrARepairThatHoldsEndsAFight(t *testing.T) {
	var limit RepairLimit
	for range maxSameRepairs + 1 {
		limit.Record("a", admitted)
	}
	if limit.Allows("a", admitted) || !limit.Unsettled(admitted) || limit.Unsettled(admitted.Add(repairMustHold)) {
		t.Error("a fight must last until its last repair has held")
	}
	if limit.AimAt("another policy"); !limit.Allows("a", admitted) || limit.Unsettled(admitted) {
		t.Error("a change of policy is held up")
	}
}
