package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/posture-operator/posture/api/v1alpha1"
)

const (
	// maxRetakes is how often within contestWindow labels are taken from a writer that states another value.
	maxRetakes = 3
	// contestWindow is longer than the sync period of common GitOps tools.
	contestWindow = time.Hour
	// What was removed is put back at once promptRepairs times. Then the gap between two repairs doubles up to maxGap.
	// It runs from the last repair, so a tool that wipes the labels every few minutes never meets it.
	promptRepairs = 3
	firstGap      = time.Second
	maxGap        = 10 * time.Second
)

// Contest is what a running operator remembers of one namespace in order to live beside other writers. It gives up
// against one that keeps stating another value, and only slows down against one that removes things. Its zero value
// knows nothing, as the commands do.
type Contest struct {
	policy *Policy
	// whole is the namespace as it last was with all of posture's labels.
	whole   *Namespace
	retakes []time.Time
	givenUp bool
	// The record has a pace of its own, so that a tenant who edits it delays no label.
	labels, record pace
}

// pace counts repairs until there has been none for contestWindow.
type pace struct {
	count int
	last  time.Time
}

func (p pace) next() time.Time {
	if p.count < promptRepairs {
		return time.Time{}
	}
	doublings := min(p.count-promptRepairs, 10)
	return p.last.Add(min(firstGap<<doublings, maxGap))
}

// Observe takes note of the namespace that the acting policy is about to decide on.
func (c *Contest) Observe(policy *Policy, namespace *Namespace, now time.Time) {
	if c.policy != policy {
		*c = Contest{policy: policy, whole: c.whole}
	}
	c.retakes = slices.DeleteFunc(slices.Clone(c.retakes), func(at time.Time) bool { return now.Sub(at) > contestWindow })
	c.givenUp = c.givenUp || len(c.retakes) >= maxRetakes
	for _, p := range []*pace{&c.labels, &c.record} {
		if now.Sub(p.last) >= contestWindow {
			*p = pace{}
		}
	}
	intact := c.missing(*namespace) == 0 && !c.knowsRecord(*namespace)
	if intact || policy.HandBack || wentBack(c.whole, namespace) {
		c.whole = namespace
	}
}

// wentBack reports whether a namespace is older than one seen before, as after a restore of etcd.
func wentBack(before, now *Namespace) bool {
	order, err := resourceversion.CompareResourceVersion(now.ResourceVersion, before.ResourceVersion)
	return err == nil && order < 0
}

// missing returns those of posture's labels that are gone without its doing.
func (c *Contest) missing(namespace Namespace) LabelSet {
	if c.whole == nil {
		return 0
	}
	var missing LabelSet
	for key := range c.whole.Labels {
		if _, present := namespace.Labels[key]; !present {
			missing |= labelSet(key)
		}
	}
	return missing & (c.whole.Ours() | labelSet(v1alpha1.ReceiptLabel))
}

// knowsRecord reports whether the record has been edited or removed, and the true one is remembered.
func (c *Contest) knowsRecord(namespace Namespace) bool {
	const key = v1alpha1.ReceiptLabel
	return c.whole != nil && namespace.recordAltered && namespace.Labels[key] == c.whole.Labels[key]
}

// Recall returns the namespace with its true record, if someone has edited that.
func (c *Contest) Recall(namespace Namespace) Namespace {
	if c.knowsRecord(namespace) {
		namespace.record = c.whole.record
	}
	return namespace
}

// Wiped reports whether the receipt has gone, and so the labels were lost to a replace. Whoever removes only labels
// asks for them to be set anew.
func (c *Contest) Wiped(namespace Namespace) bool {
	return c.missing(namespace).Has(v1alpha1.ReceiptLabel) && !namespace.MayOptIn()
}

// leavesEnforceMissing reports whether a label of enforce was removed, and the plan has none to set in its place.
func (p *planner) leavesEnforceMissing() bool {
	missing := p.Contest.missing(p.Namespace)
	level, version := LabelKeys(v1alpha1.ModeEnforce)
	if p.plan.Labels[level] == "" {
		return missing.Has(level) && p.Policy.Enforces(p.Namespace)
	}
	return missing.Has(version) && p.plan.Labels[version] == ""
}

// putBack plans the labels and the record from before a removal. It waits for nothing and judges nothing: they were in
// force a moment ago, and work that came in meanwhile must neither hold them off nor earn a looser level.
func putBack(s Situation) Plan {
	p := newPlanner(s)
	whole, missing := p.Contest.whole, p.Contest.missing(p.Namespace)
	for _, key := range modeKeys {
		value := whole.Labels[key]
		if guarded := whole.Record().Guarded; guarded != "" && key == enforceKey {
			value = string(guarded) // The guard may have gone with it. The next plans loosen it again.
		}
		switch {
		case missing.Has(key):
			p.plan.Labels[key] = value
			p.plan.Changes = append(p.plan.Changes, Change{Key: key, New: value})
		case whole.Ours().Has(key):
			p.keep(key)
		}
	}
	p.plan.Record, p.plan.Receipt = p.Namespace.ifItFits(whole.record), whole.Labels[v1alpha1.ReceiptLabel]
	p.plan.RecordChanges, p.plan.PutsBack = true, true
	p.plan.Why = "it had been removed, and is put back as it was"
	return p.plan
}

// paceOf returns the pace that a plan must keep, or nil if it is no repair.
func (c *Contest) paceOf(namespace Namespace, plan Plan) *pace {
	missing := c.missing(namespace)
	switch {
	case plan.PutsBack, slices.ContainsFunc(plan.Changes, func(c Change) bool { return missing.Has(c.Key) }):
		return &c.labels
	case len(plan.Changes) == 0 && plan.RecordChanges && plan.Receipt == namespace.Labels[v1alpha1.ReceiptLabel]:
		return &c.record
	default:
		return nil
	}
}

// Wait is how much longer a plan must wait before it is written.
func (c *Contest) Wait(namespace Namespace, plan Plan, now time.Time) time.Duration {
	if p := c.paceOf(namespace, plan); p != nil && p.next().After(now) {
		return p.next().Sub(now)
	}
	return 0
}

// Wrote takes note of a write, and of the namespace that it left.
func (c *Contest) Wrote(before Namespace, plan Plan, after *Namespace, now time.Time) {
	if p := c.paceOf(before, plan); p != nil {
		p.count, p.last = p.count+1, now
	}
	if plan.retakes(before) {
		c.retakes = append(c.retakes, now)
	}
	if !before.MayOptIn() { // An opt-in writes only the sync label. If the others were wiped too, they come next.
		c.whole = after
	}
}

// retakes reports whether a plan replaces a value that another writer has stated. A GitOps tool that holds a copy of
// the receipt does so too, though each of its writes looks like a restore.
func (p Plan) retakes(namespace Namespace) bool {
	const key = v1alpha1.ReceiptLabel
	return namespace.rival(key) != "" && p.Receipt != namespace.Labels[key] ||
		slices.ContainsFunc(p.Changes, func(c Change) bool { return c.From != "" && c.From != Syncer })
}

// slowed reports whether labels are removed so often that their repairs keep a gap.
func (c *Contest) slowed() bool { return c.labels.count > promptRepairs }

// isTroubled reports whether the next step may have to tell of another writer.
func (c *Contest) isTroubled() bool { return c.slowed() || len(c.retakes) > 0 }
