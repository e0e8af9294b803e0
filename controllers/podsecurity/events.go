package podsecurity

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/words"
)

const (
	// maxWaitingEvents is more than a change to all of Kubernetes's limit of 10,000 namespaces raises. Past it, labels
	// wait for their Events.
	maxWaitingEvents = 30_000
	// lastEventsTime is how long Events are still created once the operator is told to stop.
	lastEventsTime = 2 * time.Second
	// namedInEvent is how many namespaces the Event about first labels names.
	namedInEvent = 5
)

// eventSender tells of what an admin would want to trace, in Events and in the log.
type eventSender struct {
	reporter loop.Reporter
	waiting  chan *loop.Event

	mu sync.Mutex
	// firstEnforced has the namespaces that have got their first enforce label since their policy's last Event.
	firstEnforced map[string][]string
}

func newEventSender(reporter loop.Reporter) *eventSender {
	return &eventSender{
		reporter: reporter, waiting: make(chan *loop.Event, maxWaitingEvents), firstEnforced: map[string][]string{},
	}
}

// announce tells of every change of enforce, and of every change of audit and warn but their first. stored has the
// labels after the write, which admission may have changed.
func (s *eventSender) announce(ctx context.Context, d *plan.Decision, stored map[string]string) {
	by := "PodSecurityPolicySync " + d.Policy.Name
	raise := func(eventType, reason, format string, args ...any) {
		s.raise(ctx, d, eventType, reason, by+" "+fmt.Sprintf(format, args...)+".")
	}
	c := sortChanges(d.Changes, stored)
	if c.optedIn {
		raise(corev1.EventTypeNormal, v1alpha1.ReasonOptedIn,
			"set %s to true: the namespace holds an operator, and its pods pass %s", v1alpha1.SyncLabel, d.Level)
	}
	if len(c.taken) > 0 {
		raise(corev1.EventTypeWarning, v1alpha1.ReasonLabelOverwrite, "set %s", strings.Join(c.taken, ", "))
	}
	switch {
	case len(c.moved) == 1 && c.moved[0].Old == "" && d.Situation.Record.Changed == nil && !d.PutsBack:
		s.noteFirstEnforce(ctx, d)
	case len(c.moved) > 0:
		raise(corev1.EventTypeNormal, v1alpha1.ReasonLevelChanged, "set %s: %s", plan.DescribeChanges(c.moved), d.Why)
	}
	if warning := d.DefaultWarning(d.Plan); warning != "" && len(c.moved) > 0 {
		raise(corev1.EventTypeWarning, v1alpha1.ReasonDefaultLoosened,
			"set enforce to %s. %s", d.Enforced(d.Plan), strings.TrimSuffix(warning, "."))
	}
	if len(c.removed) > 0 {
		why := "not in its spec.modes"
		if d.Policy.HandBack {
			why = d.Why
		}
		raise(corev1.EventTypeNormal, v1alpha1.ReasonLevelChanged, "removed %s: %s", strings.Join(c.removed, ", "), why)
	}
}

// sortedChanges are those worth telling of, by the Event that tells of them.
type sortedChanges struct {
	optedIn        bool
	moved          []plan.Change
	removed, taken []string
}

func sortChanges(changes []plan.Change, stored map[string]string) (sorted sortedChanges) {
	for _, change := range changes {
		if change.Old == change.New || stored[change.Key] != change.New {
			continue
		}
		if change.From != "" && change.From != plan.Syncer {
			described := plan.DescribeChanges([]plan.Change{change})
			sorted.taken = append(sorted.taken, fmt.Sprintf("%s (was owned by %s)", described, change.From))
		}
		short := strings.TrimPrefix(change.Key, plan.LabelPrefix)
		mode, isVersion := strings.CutSuffix(short, "-version")
		isEnforce := mode == string(v1alpha1.ModeEnforce)
		switch {
		case change.Key == v1alpha1.SyncLabel:
			sorted.optedIn = true
		case change.New == "":
			if !isVersion {
				sorted.removed = append(sorted.removed, short+"="+change.Old)
			}
		case isEnforce && !isVersion, change.Old != "" && (isEnforce || !isVersion):
			sorted.moved = append(sorted.moved, change)
		}
	}
	return sorted
}

// noteFirstEnforce raises no Event on the namespace. That would cost the API server as much again as the label, and the
// record says when and why it was set.
func (s *eventSender) noteFirstEnforce(ctx context.Context, d *plan.Decision) {
	ctrl.LoggerFrom(ctx).Info("Set enforce for the first time", "to", d.Enforced(d.Plan), "why", d.Why)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.firstEnforced[d.Policy.Name] = append(s.firstEnforced[d.Policy.Name], d.Namespace.Name)
}

// announceFirstLabels raises the one Event on a policy that stands for its first enforce labels since the last one.
func (s *eventSender) announceFirstLabels(ctx context.Context, policy *v1alpha1.PodSecurityPolicySync) {
	names := s.takeFirstLabels(policy.Name)
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	s.send(ctx, &loop.Event{
		Regarding: corev1.ObjectReference{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: "PodSecurityPolicySync", Name: policy.Name, UID: policy.UID,
		},
		Type:   corev1.EventTypeNormal,
		Reason: v1alpha1.ReasonLevelChanged,
		Note: fmt.Sprintf("Set enforce for the first time in %s: %s. For the reason, run: posture explain namespace %s",
			words.Count(len(names), "namespace"), words.Some(names, namedInEvent), names[0]),
	})
}

func (s *eventSender) takeFirstLabels(policy string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := s.firstEnforced[policy]
	delete(s.firstEnforced, policy)
	return names
}

// announceTrouble tells once that pods or a write are being refused, or that a pod has slipped in before a label was
// tightened.
func (s *eventSender) announceTrouble(ctx context.Context, step plan.Step, before plan.Memory) {
	if step.Acting == nil {
		return
	}
	last := before.ResultOf(step.Acting.Policy)
	for _, note := range step.Memory.ResultOf(step.Acting.Policy).Notes {
		switch {
		case note.Reason == v1alpha1.ReasonRefused && !slices.Contains(last.Notes, note):
			ctrl.LoggerFrom(ctx).Error(errors.New(note.Message), "Refused")
		case (note.List == plan.ListRefusing || note.List == plan.ListAtRisk) && last.Policy != nil && !last.Has(note.List):
			s.raise(ctx, step.Acting, corev1.EventTypeWarning, note.Reason, note.Message)
		}
	}
}

func (s *eventSender) raise(ctx context.Context, d *plan.Decision, eventType, reason, note string) {
	ctrl.LoggerFrom(ctx).Info("Pod Security changed", "reason", reason, "detail", note)
	s.send(ctx, &loop.Event{
		Regarding: corev1.ObjectReference{APIVersion: "v1", Kind: "Namespace", Name: d.Namespace.Name, UID: d.Namespace.UID},
		Type:      eventType, Reason: reason, Note: note,
	})
}

func (s *eventSender) send(ctx context.Context, event *loop.Event) {
	event.At = time.Now()
	select {
	case s.waiting <- event:
	case <-ctx.Done():
	}
}

// run creates the Events in order and one at a time, so that in a burst the labels go first.
func (s *eventSender) run(ctx context.Context) error {
	sending, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(lastEventsTime, stop) })
	for sending.Err() == nil && (ctx.Err() == nil || len(s.waiting) > 0) {
		select {
		case <-ctx.Done():
		case event := <-s.waiting:
			s.reporter.CreateEvent(sending, *event)
		}
	}
	return nil
}
