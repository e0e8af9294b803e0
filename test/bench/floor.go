package main

import (
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/test/scenery"
)

const floorManager = "floor"

// apply blindly writes a namespace's six labels, or with no level takes them off. It uses the operator's account, so
// that the server authorizes and queues the request as it does the operator's.
func (t *tenants) apply(manager string, i int, level podsecurity.Level) error {
	labels := map[string]string{}
	for _, mode := range plan.Modes() {
		if levelKey, versionKey := plan.LabelKeys(mode); level != "" {
			labels[levelKey], labels[versionKey] = string(level), podsecurity.Latest
		}
	}
	return t.account.Client.Apply(t.ctx, corev1ac.Namespace(tenant(i)).WithLabels(labels), client.FieldOwner(manager))
}

// unlabel takes a manager's labels off every namespace.
func (t *tenants) unlabel(manager string) {
	t.each(8, 0, t.size, func(i int) error { return t.apply(manager, i, "") })
	t.awaitEnforced(0)
}

// wipe leaves every namespace as it was before the operator came.
func (t *tenants) wipe() {
	t.each(8, 0, t.size, func(i int) error { return t.account.Client.Patch(t.ctx, scenery.Namespace(tenant(i), nil), wiping) })
	t.awaitEnforced(0)
}

var wiping = func() client.Patch {
	labels := map[string]*string{v1alpha1.ReceiptLabel: nil}
	for _, mode := range plan.Modes() {
		levelKey, versionKey := plan.LabelKeys(mode)
		labels[levelKey], labels[versionKey] = nil, nil
	}
	metadata := map[string]map[string]*string{"labels": labels, "annotations": {v1alpha1.RecordAnnotation: nil}}
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":%s}`, must(json.Marshal(metadata))))
}()

// floor is how long four clients take to label every namespace.
func (t *tenants) floor() time.Duration {
	took := timed(func() {
		t.each(4, 0, t.size, func(i int) error { return t.apply(floorManager, i, levelOf(i)) })
		t.awaitEnforced(t.size)
	})
	t.unlabel(floorManager)
	return took
}

// grantFloor is the median time from a RoleBinding to its label, if whoever makes the binding writes the label too.
func (t *tenants) grantFloor() time.Duration {
	var samples []time.Duration
	for i := range grants {
		check(t.apply(floorManager, i, levelOf(i)))
		time.Sleep(grantPause)
		binding := scenery.Grant(tenant(i), "builder", "privileged")
		samples = append(samples, timed(func() {
			check(t.create(binding))
			check(t.apply(floorManager, i, podsecurity.Privileged))
			t.awaitLevel(i, podsecurity.Privileged)
		}))
		check(t.cluster.Client.Delete(t.ctx, binding))
		check(t.apply(floorManager, i, ""))
	}
	t.awaitEnforced(0)
	return median(samples)
}
