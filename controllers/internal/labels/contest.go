package labels

import (
	"slices"
	"time"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// retakeWindow is how long a retake counts. It is longer than the sync period of common GitOps tools.
const retakeWindow = time.Hour

// labelContest notices a writer that keeps undoing our labels. Once given up, it stays so until the policy is edited.
type labelContest struct {
	policy  *podsecurity.Policy
	ours    podsecurity.LabelSet
	retakes []time.Time
	givenUp bool
}

// observe returns those of our labels that are gone without our doing.
func (c *labelContest) observe(policy *podsecurity.Policy, namespace *podsecurity.Namespace, now time.Time) podsecurity.LabelSet {
	if c.policy != policy {
		*c = labelContest{policy: policy}
	}
	c.ours |= namespace.Ours()
	c.retakes = slices.DeleteFunc(slices.Clone(c.retakes), func(at time.Time) bool { return now.Sub(at) > retakeWindow })
	c.givenUp = c.givenUp || len(c.retakes) >= podsecurity.MaxRetakes
	return c.ours &^ namespace.Ours()
}

// wrote counts a write that undoes another writer's. A removal counts once, also if enforce comes back after the rest.
func (c *labelContest) wrote(plan podsecurity.Plan, removed podsecurity.LabelSet, now time.Time) {
	if plan.Retakes(removed) {
		c.retakes = append(c.retakes, now)
		c.ours &^= removed &^ plan.Owned()
	}
}
