// Package operatorcondition tells OLM to hold the operator's next version while a pool reboots into one of our changes.
package operatorcondition

import (
	"context"
	"os"
	"strings"
	"time"

	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	"github.com/operator-framework/operator-lib/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/internal/words"
)

// OLM grants get, update and patch on the one OperatorCondition that this variable names, so there is no RBAC marker
// here. Nor can there be a watch: the object is read again at intervals.
const (
	nameVariable = "OPERATOR_CONDITION_NAME"
	recheckPause = 10 * time.Second
	retryPause   = time.Second
)

// Rollouts says which policies are rebooting nodes.
type Rollouts interface {
	// Policies returns their names, or false if that is not known yet.
	Policies() (names []string, known bool)
	// OnChange calls a listener, which must not block, now and whenever Policies has a new answer.
	OnChange(listener func())
}

type reconciler struct {
	rollouts    Rollouts
	upgradeable conditions.Condition
	// failure is the last one logged.
	failure string
}

// Setup adds the loop that keeps the Upgradeable condition, if OLM has named an OperatorCondition.
func Setup(env controllers.Env, rollouts Rollouts) error {
	name := os.Getenv(nameVariable)
	if name == "" {
		return nil
	}
	factory := conditions.InClusterFactory{Client: env.Live}
	upgradeable, err := factory.NewCondition(operatorsv2.ConditionType(operatorsv2.Upgradeable))
	if err != nil {
		// The name is set, so what the library misses is the namespace, which it reads only from a pod's own files.
		upgradeable = outsidePod{live: env.Live, key: client.ObjectKey{Namespace: env.Namespace, Name: name}}
	}
	whenRolloutsChange := source.Func(func(_ context.Context, q loop.Queue) error {
		rollouts.OnChange(func() { q.Add(loop.Request(name)) })
		return nil
	})
	return ctrl.NewControllerManagedBy(env.Manager).Named("upgradeable").WithOptions(loop.Options()).
		WatchesRawSource(whenRolloutsChange).
		Complete(&reconciler{rollouts: rollouts, upgradeable: upgradeable})
}

// Reconcile writes only a change, since OLM holds an upgrade for a moment after each write.
func (r *reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	rolling, known := r.rollouts.Policies()
	if !known {
		return ctrl.Result{}, nil
	}
	want := upgradeableFor(rolling)
	stored, err := r.upgradeable.Get(ctx)
	if err == nil && stored.Status == want.Status && stored.Reason == want.Reason && stored.Message == want.Message {
		r.failure = ""
		return ctrl.Result{RequeueAfter: recheckPause}, nil
	}
	// The library's error for a condition that is not there yet has no type. Set meets any other failure again.
	err = r.upgradeable.Set(ctx, want.Status, conditions.WithReason(want.Reason), conditions.WithMessage(want.Message))
	if err != nil {
		return r.retry(ctx, err)
	}
	r.failure = ""
	ctrl.LoggerFrom(ctx).Info("Set Upgradeable", "status", want.Status, "reason", want.Reason)
	return ctrl.Result{RequeueAfter: recheckPause}, nil
}

// retry logs no error: OLM makes the object and its Role a moment after the pod, so this is how a normal start looks.
func (r *reconciler) retry(ctx context.Context, err error) (ctrl.Result, error) {
	if err.Error() != r.failure {
		ctrl.LoggerFrom(ctx).Info("Cannot set Upgradeable yet; trying again", "cause", err.Error())
	}
	r.failure = err.Error()
	return ctrl.Result{RequeueAfter: retryPause}, nil
}

// upgradeableFor is False only during a rollout. A stalled policy must not hold back the release that may fix it.
func upgradeableFor(rolling []string) metav1.Condition {
	if len(rolling) == 0 {
		return metav1.Condition{
			Status: metav1.ConditionTrue, Reason: "NoRollout", Message: "No change of a TLSProfilePolicy is rolling out.",
		}
	}
	message := "The upgrade goes on when nodes have finished rebooting for TLSProfilePolicy " +
		strings.Join(rolling, ", ") + "."
	return metav1.Condition{
		Status:  metav1.ConditionFalse,
		Reason:  string(v1alpha1.PoolRollingOut),
		Message: words.Shorten(message, status.MaxMessage),
	}
}
