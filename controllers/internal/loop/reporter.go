package loop

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/internal/words"
)

const (
	// maxNote is the most bytes that the note of an Event may have.
	maxNote = 1024
	// action is what every Event says that the operator was doing.
	action = "Reconcile"
)

// Reporter writes status and Events.
type Reporter struct {
	Client   client.Client
	Recorder events.EventRecorder
}

// Report saves the status of updated, a changed copy of stored, with the outcome as its conditions. It sends nothing
// when nothing has changed.
func (r Reporter) Report(ctx context.Context, stored, updated status.Policy, outcome status.Outcome) error {
	outcome.SetOn(updated)
	if equality.Semantic.DeepEqual(stored, updated) {
		return nil
	}
	if err := r.Client.Status().Update(ctx, updated); err != nil {
		if apierrors.IsNotFound(err) {
			return nil
		}
		return fmt.Errorf("writing the status of %s: %w", updated.GetName(), err)
	}
	before := meta.FindStatusCondition(stored.PolicyStatus().Conditions, outcome.Condition)
	if before != nil && before.Status == metav1.ConditionTrue && before.Reason == outcome.Reason {
		return nil
	}
	switch {
	case outcome.Condition == v1alpha1.ConditionReady, outcome.Reason == v1alpha1.ReasonDryRun:
		r.Event(updated, corev1.EventTypeNormal, outcome.Reason, outcome.Message)
	case outcome.Condition == v1alpha1.ConditionStalled:
		r.Event(updated, corev1.EventTypeWarning, outcome.Reason, outcome.Message)
	}
	return nil
}

// Event records an Event about an object, cut to the length that the API server takes.
func (r Reporter) Event(object client.Object, eventType, reason, note string) {
	r.Recorder.Eventf(object, nil, eventType, reason, action, "%s", words.Shorten(note, maxNote))
}

// Event is an Event about a cluster-scoped object that has yet to be created.
type Event struct {
	Regarding          corev1.ObjectReference
	At                 time.Time
	Type, Reason, Note string
}

// CreateEvent creates an Event at once, and gives it to the recorder only if that fails. The recorder keeps each in
// memory for minutes, drops what does not fit its queue, and folds those of one reason into the first.
func (r Reporter) CreateEvent(ctx context.Context, e Event) {
	note := words.Shorten(e.Note, maxNote)
	name := fmt.Sprintf("%s.%x", e.Regarding.Name, e.At.UnixNano())
	err := r.Client.Create(ctx, &eventsv1.Event{
		ObjectMeta:          metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name},
		Regarding:           e.Regarding,
		EventTime:           metav1.NewMicroTime(e.At),
		ReportingController: FieldManager,
		ReportingInstance:   FieldManager,
		Action:              action,
		Type:                e.Type,
		Reason:              e.Reason,
		Note:                note,
	})
	if err != nil {
		r.Recorder.Eventf(&e.Regarding, nil, e.Type, e.Reason, action, "%s", note)
	}
}
