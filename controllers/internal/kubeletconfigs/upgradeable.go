package kubeletconfigs

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	"github.com/operator-framework/operator-lib/conditions"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/status"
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
	rollouts  *rollouts
	condition conditions.Condition
	// failure is the last one logged.
	failure string
}

// setupUpgradeable adds the loop that keeps the Upgradeable condition, if OLM has named an OperatorCondition.
func setupUpgradeable(env loop.Env, rollouts *rollouts) error {
	name := os.Getenv(operatorConditionVariable)
	if name == "" {
		return nil
	}
	condition, err := newUpgradeableCondition(env.Live, client.ObjectKey{Namespace: env.Namespace, Name: name})
	if err != nil {
		return fmt.Errorf("finding OperatorCondition %s: %w", name, err)
	}
	return ctrl.NewControllerManagedBy(env.Manager).Named("upgradeable").WithOptions(loop.Options()).
		WatchesRawSource(source.Func(func(_ context.Context, q loop.Queue) error {
			rollouts.notify(func() { q.Add(loop.Request(name)) })
			return nil
		})).
		Complete(&upgradeable{rollouts: rollouts, condition: condition})
}

// Reconcile writes only a change, since OLM holds an upgrade for a moment after each write.
func (r *upgradeable) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	rolling, known := r.rollouts.get()
	if !known {
		return ctrl.Result{}, nil
	}
	want := upgradeableFor(rolling)
	// Get fails for a condition that is not set yet. If it fails for another reason, so does Set.
	has, err := r.condition.Get(ctx)
	if err == nil && has.Status == want.Status && has.Reason == want.Reason && has.Message == want.Message {
		r.failure = ""
		return ctrl.Result{RequeueAfter: upgradeableRecheck}, nil
	}

	log := ctrl.LoggerFrom(ctx)
	if err := r.condition.Set(ctx, want.Status, conditions.WithReason(want.Reason), conditions.WithMessage(want.Message)); err != nil {
		// OLM makes the object and its Role a moment after the pod, so this is how a normal start looks.
		if err.Error() != r.failure {
			log.Info("Cannot set Upgradeable yet; trying again", "cause", err.Error())
		}
		r.failure = err.Error()
		return ctrl.Result{RequeueAfter: upgradeableRetry}, nil
	}
	r.failure = ""
	log.Info("Set Upgradeable", "status", want.Status, "reason", want.Reason)
	return ctrl.Result{RequeueAfter: upgradeableRecheck}, nil
}

// upgradeableFor is False for a rollout alone. Whatever waits for a person must not hold the release that may fix it.
func upgradeableFor(rolling []string) metav1.Condition {
	if len(rolling) == 0 {
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: "NoRollout", Message: "No change of a TLSProfilePolicy is rolling out."}
	}
	return metav1.Condition{Status: metav1.ConditionFalse, Reason: string(v1alpha1.PoolRollingOut), Message: words.Shorten(
		"The upgrade goes on when nodes have finished rebooting for TLSProfilePolicy "+strings.Join(rolling, ", ")+".", status.MaxMessage)}
}

// newUpgradeableCondition uses operator-lib's own, which finds its namespace only in a pod, wherever that is the
// operator's namespace.
func newUpgradeableCondition(live client.Client, key client.ObjectKey) (conditions.Condition, error) {
	factory := conditions.InClusterFactory{Client: live}
	if inPod, err := factory.GetNamespacedName(); err == nil && *inPod == key {
		return factory.NewCondition(operatorsv2.ConditionType(operatorsv2.Upgradeable))
	}
	return upgradeableAt{live, key}, nil
}

// upgradeableAt is the Upgradeable condition of an OperatorCondition in any namespace.
type upgradeableAt struct {
	client client.Client
	key    client.ObjectKey
}

func (c upgradeableAt) Get(ctx context.Context) (*metav1.Condition, error) {
	var object operatorsv2.OperatorCondition
	if err := c.client.Get(ctx, c.key, &object); err != nil {
		return nil, err
	}
	if condition := meta.FindStatusCondition(object.Spec.Conditions, operatorsv2.Upgradeable); condition != nil {
		return condition, nil
	}
	return nil, fmt.Errorf("OperatorCondition %s has no %s", c.key, operatorsv2.Upgradeable)
}

func (c upgradeableAt) Set(ctx context.Context, status metav1.ConditionStatus, options ...conditions.Option) error {
	var object operatorsv2.OperatorCondition
	if err := c.client.Get(ctx, c.key, &object); err != nil {
		return err
	}
	condition := metav1.Condition{Type: operatorsv2.Upgradeable, Status: status}
	for _, option := range options {
		option(&condition)
	}
	meta.SetStatusCondition(&object.Spec.Conditions, condition)
	return c.client.Update(ctx, &object)
}
