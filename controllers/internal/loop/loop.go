// Package loop is what the controllers share: their retries, their status writes, and what an error means for status.
package loop

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/kube/status"
)

// FieldManager is the name under which the operator writes.
const FieldManager = "posture"

// Recording changes on policies and namespaces:
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Queue is a controller's queue.
type Queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// Options caps the wait between tries: a permission that is given back sends no event to wake us.
func Options() controller.Options {
	return controller.Options{
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, 15*time.Second),
	}
}

// WhenChanged is a source that queues a request whenever a feed's content or health changes, and once at the start: a
// feed that was filled before the election, or is disabled, sends no event.
func WhenChanged[T any](f *feed.Feed[T], request ctrl.Request) source.Source {
	return source.Func(func(_ context.Context, q Queue) error {
		wake := func() { q.Add(request) }
		f.OnChange(func(feed.Change[T]) { wake() })
		f.OnRefresh(wake)
		wake()
		return nil
	})
}

// Policies returns the policies of one kind, or why they cannot be told. Without their CRD there are none.
func Policies[P any](policies *feed.Feed[P]) ([]P, error) {
	switch err := policies.Err(); {
	case errors.Is(err, kube.ErrAPIMissing):
		return nil, nil
	case err != nil:
		return nil, err
	}
	// The second look tells a feed that was emptied meanwhile from a cluster with no policy.
	return policies.In(""), policies.Err()
}

// Request names a cluster-scoped object, or the one key of a loop that has only one.
func Request(name string) ctrl.Request {
	return ctrl.Request{NamespacedName: client.ObjectKey{Name: name}}
}

// OutcomeOf says what a failed read or write means for a policy's conditions.
func OutcomeOf(err error) status.Outcome {
	switch {
	case errors.Is(err, kube.ErrAPIMissing):
		return status.Stalled(v1alpha1.ReasonAPIMissing,
			err.Error()+". The policy starts to work when that API appears.")
	case apierrors.IsForbidden(err):
		return status.Stalled(v1alpha1.ReasonPermissionDenied,
			err.Error()+". Give the operator's service account that permission; it goes on by itself.")
	case Refused(err):
		return status.Stalled(v1alpha1.ReasonRefused,
			err.Error()+". Allow the operator's service account this; it goes on by itself.")
	case errors.Is(err, feed.ErrLoading):
		return status.Reconciling(v1alpha1.ReasonLoading, err.Error()+".")
	default:
		return status.Reconciling(v1alpha1.ReasonRetrying, err.Error()+". Trying again.")
	}
}

// Result decides what follows a reconcile that ended with err. Only what is really wrong is logged as an error.
func Result(err error) (ctrl.Result, error) {
	switch {
	case errors.Is(err, feed.ErrLoading), errors.Is(err, kube.ErrAPIMissing):
		// A feed wakes us sooner. The timer is for a live read, which nothing watches.
		return ctrl.Result{RequeueAfter: 5 * time.Second}, nil
	case errors.Is(err, context.Canceled):
		// The operator is stopping. If it were not, this is tried again.
		return ctrl.Result{RequeueAfter: time.Second}, nil
	case apierrors.IsConflict(err) && !Refused(err):
		// We acted on a copy that was a moment old.
		return ctrl.Result{RequeueAfter: 100 * time.Millisecond}, nil
	default:
		return ctrl.Result{}, err
	}
}
