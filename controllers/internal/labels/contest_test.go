package labels

import (
	"testing"
	"time"

	"github.com/posture-operator/posture/internal/podsecurity"
)

func TestARemovalCountsOnceThoughEnforceComesBackLater(t *testing.T) {
	setting := func(mode string) podsecurity.Plan {
		key := podsecurity.LabelPrefix + mode
		return podsecurity.Plan{Labels: map[string]string{key: "baseline"}, Changes: []podsecurity.Change{{Key: key, New: "baseline"}}}
	}
	policy, bare, now := &podsecurity.Policy{}, &podsecurity.Namespace{}, time.Now()
	contest := labelContest{policy: policy}
	for removals := 1; removals <= podsecurity.MaxRetakes; removals++ {
		contest.ours = setting("warn").Owned() | setting("enforce").Owned()
		for _, mode := range []string{"warn", "enforce"} {
			contest.wrote(setting(mode), contest.observe(policy, bare, now), now)
		}
		if len(contest.retakes) != removals || contest.givenUp != (removals == podsecurity.MaxRetakes) {
			t.Fatalf("after %d removals: %d are counted, and given up is %t", removals, len(contest.retakes), contest.givenUp)
		}
	}
}
