package tlsprofile

import (
	"context"
	"os"
	"strings"
	"time"

	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	"k8s.io/apimachinery/pkg/api/meta"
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
	operatorConditionVariable = "OPERATOR_CONDITION_NAME"
	upgradeableRecheck        = 10 * time.Second
	upgradeableRetry          = time.Second
)

// upgradeable tells OLM to hold the operator's next version while a pool reboots into one of our changes.
type upgradeable struct {
	rollouts *rollouts
	live     client.Client
	key      client.ObjectKey
	// failure is the last one logged.
	failure string
}

// setupUpgradeable adds the loop that keeps the Upgradeable condition, if OLM has named an OperatorCondition.
func setupUpgradeable(env controllers.Env, rollouts *rollouts) error {
	name := os.Getenv(operatorConditionVariable)
	if name == "" {
		return nil
	}
	return ctrl.NewControllerManagedBy(env.Manager).Named("upgradeable").WithOptions(loop.Options()).
		WatchesRawSource(source.Func(func(_ context.Context, q loop.Queue) error {
			rollouts.notify(func() { q.Add(loop.Request(name)) })
			return nil
		})).
		Complete(&upgradeable{rollouts: rollouts, live: env.Live, key: client.ObjectKey{Namespace: env.Namespace, Name: name}})
}

// Reconcile writes only a change, since OLM holds an upgrade for a moment after each write.
func (r *upgradeable) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	rolling, known := r.rollouts.get()
	if !known {
		return ctrl.Result{}, nil
	}
	want, log := upgradeableFor(rolling), ctrl.LoggerFrom(ctx)
	changed, err := r.write(ctx, want)
	if err != nil {
		// OLM makes the object and its Role a moment after the pod, so this is how a normal start looks.
		if err.Error() != r.failure {
			log.Info("Cannot set Upgradeable yet; trying again", "cause", err.Error())
		}
		r.failure = err.Error()
		return ctrl.Result{RequeueAfter: upgradeableRetry}, nil
	}
	r.failure = ""
	if changed {
		log.Info("Set Upgradeable", "status", want.Status, "reason", want.Reason)
	}
	return ctrl.Result{RequeueAfter: upgradeableRecheck}, nil
}

// upgradeableFor is False only during a rollout. A stalled policy must not hold back the release that may fix it.
func upgradeableFor(rolling []string) metav1.Condition {
	if len(rolling) == 0 {
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: "NoRollout", Message: "No change of a TLSProfilePolicy is rolling out."}
	}
	return metav1.Condition{Status: metav1.ConditionFalse, Reason: string(v1alpha1.PoolRollingOut), Message: words.Shorten(
		"The upgrade goes on when nodes have finished rebooting for TLSProfilePolicy "+strings.Join(rolling, ", ")+".", status.MaxMessage)}
}

// write sets the condition, and reports whether that changed it. operator-lib does the same, but only in a pod, so the
// suites could not test what ships.
func (r *upgradeable) write(ctx context.Context, want metav1.Condition) (changed bool, err error) {
	var object operatorsv2.OperatorCondition
	if err := r.live.Get(ctx, r.key, &object); err != nil {
		return false, err
	}
	want.Type = operatorsv2.Upgradeable
	if !meta.SetStatusCondition(&object.Spec.Conditions, want) {
		return false, nil
	}
	return true, r.live.Update(ctx, &object)
}
