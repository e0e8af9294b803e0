package podsecurity

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// announce raises an Event, and logs a line, for what an admin would want to trace. That is every change of enforce, and
// every change of audit and warn but their first.
func (p *labelPass) announce(ctx context.Context, d decision) {
	var moved []plan.Change
	var removed, taken []string
	for _, change := range d.Changes {
		short := strings.TrimPrefix(change.Key, plan.LabelPrefix)
		if change.From != "" && change.From != plan.Syncer && change.Old != change.New {
			taken = append(taken, fmt.Sprintf("%s (was owned by %s)", plan.DescribeChanges([]plan.Change{change}), change.From))
		}
		switch isVersion := strings.HasSuffix(short, "-version"); {
		case change.Old == change.New:
		case change.Key == v1alpha1.SyncLabel:
			p.raise(ctx, corev1.EventTypeNormal, v1alpha1.ReasonOptedIn, fmt.Sprintf(
				"PodSecurityPolicySync %s set %s to true: the namespace holds an operator, and its pods pass %s.", d.Policy.Name, change.Key, d.Level))
		case change.New == "" && !isVersion:
			removed = append(removed, short+"="+change.Old)
		case short == string(v1alpha1.ModeEnforce), change.Old != "" && change.New != "" && (!isVersion || short == "enforce-version"):
			moved = append(moved, change)
		}
	}
	by := "PodSecurityPolicySync " + d.Policy.Name
	if len(taken) > 0 {
		p.raise(ctx, corev1.EventTypeWarning, v1alpha1.ReasonLabelOverwrite, fmt.Sprintf("%s set %s.", by, strings.Join(taken, ", ")))
	}
	if len(moved) > 0 {
		p.raise(ctx, corev1.EventTypeNormal, v1alpha1.ReasonLevelChanged, fmt.Sprintf("%s set %s: %s.", by, plan.DescribeChanges(moved), d.Why))
	}
	if warning := d.DefaultWarning(d.Plan); warning != "" {
		p.raise(ctx, corev1.EventTypeWarning, v1alpha1.ReasonDefaultLoosened, fmt.Sprintf("%s set enforce to %s. %s", by, d.Enforced(d.Plan), warning))
	}
	if len(removed) > 0 {
		why := "not in its spec.modes"
		if d.Policy.HandBack {
			why = d.Why
		}
		p.raise(ctx, corev1.EventTypeNormal, v1alpha1.ReasonLevelChanged, fmt.Sprintf("%s removed %s: %s.", by, strings.Join(removed, ", "), why))
	}
	ctrl.LoggerFrom(ctx).V(1).Info("Labelled", "labels", d.Labels)
}

// announceTrouble tells once that pods are being refused, or that one has slipped in before a label was tightened.
func (p *labelPass) announceTrouble(ctx context.Context, result labelResult) {
	last, found := p.before.resultOf(result.policy)
	for _, note := range result.notes {
		if (note.List == plan.ListRefusing || note.List == plan.ListAtRisk) && found && !last.has(note.List) {
			p.raise(ctx, corev1.EventTypeWarning, note.Reason, note.Message)
		}
	}
}

func (p *labelPass) raise(ctx context.Context, eventType, reason, note string) {
	ctrl.LoggerFrom(ctx).Info("Pod Security changed", "reason", reason, "detail", note)
	event := &loop.NamespaceEvent{Name: p.namespace.Name, UID: p.namespace.UID, At: time.Now(), Type: eventType, Reason: reason, Note: note}
	select {
	case p.events <- event:
	case <-ctx.Done():
	}
}

// maxWaitingEvents is more than a first sync of Kubernetes's limit of 10,000 namespaces raises. Past it, labels wait for
// their Events.
const maxWaitingEvents = 30_000

// lastEventsTime is how long Events are still created once the operator is told to stop.
const lastEventsTime = 2 * time.Second

// sendEvents creates the Events in order. In a burst the labels go first, since an Event costs the API server nearly as
// much as a label.
func (r *podSecurity) sendEvents(ctx context.Context) error {
	sending, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(lastEventsTime, stop) })
	for sending.Err() == nil && (ctx.Err() == nil || len(r.events) > 0) {
		select {
		case <-ctx.Done():
		case event := <-r.events:
			for r.backlog() >= burst && len(r.events) < maxWaitingEvents/2 && time.Since(event.At) < time.Minute && ctx.Err() == nil {
				time.Sleep(100 * time.Millisecond)
			}
			r.Reporter.NamespaceEvent(sending, *event)
		}
	}
	return nil
}
