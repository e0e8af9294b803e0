package operatorcondition

import (
	"context"
	"errors"

	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	"github.com/operator-framework/operator-lib/conditions"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// outsidePod is operator-lib's Upgradeable condition for an operator that runs in no pod, as under make run.
type outsidePod struct {
	live client.Client
	key  client.ObjectKey
}

func (c outsidePod) Get(ctx context.Context) (*metav1.Condition, error) {
	var object operatorsv2.OperatorCondition
	if err := c.live.Get(ctx, c.key, &object); err != nil {
		return nil, err
	}
	condition := meta.FindStatusCondition(object.Spec.Conditions, operatorsv2.Upgradeable)
	if condition == nil {
		return nil, errors.New("the OperatorCondition has no Upgradeable condition")
	}
	return condition, nil
}

func (c outsidePod) Set(ctx context.Context, status metav1.ConditionStatus, options ...conditions.Option) error {
	var object operatorsv2.OperatorCondition
	if err := c.live.Get(ctx, c.key, &object); err != nil {
		return err
	}
	condition := metav1.Condition{Type: operatorsv2.Upgradeable, Status: status}
	for _, option := range options {
		option(&condition)
	}
	meta.SetStatusCondition(&object.Spec.Conditions, condition)
	return c.live.Update(ctx, &object)
}
