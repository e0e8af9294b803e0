package main

import (
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
)

// upgradeable goes on from where tlsProfiles ends.
func upgradeable(w *walk, standIn *mco.StandIn) {
	condition := func() (string, error) {
		var object operatorsv2.OperatorCondition
		err := w.cluster.Client.Get(w.ctx, client.ObjectKey{Namespace: controlplane.Namespace, Name: conditionName}, &object)
		if c := meta.FindStatusCondition(object.Spec.Conditions, operatorsv2.Upgradeable); c != nil {
			return string(c.Status) + " (" + c.Reason + ")", nil
		}
		return "not set", err
	}
	const allowed, held = "True (NoRollout)", "False (RollingOut)"

	w.chapter("OperatorCondition: OLM holds the operator's upgrade only while nodes reboot for it")
	w.step("The operator may only get, update and patch " + conditionName + ", as under OLM. Nothing is rolling out.")
	w.expect("Upgradeable", allowed, condition)

	w.step("The profile changes, and the machines are slow to reboot.")
	standIn.Hold(mco.Reboot)
	setTLSProfile(w, `{"type":"Old"}`)
	w.expect("pool worker", "RollingOut, 0 of 3 machines", workerPool(w))
	w.expect("Upgradeable", held, condition)

	w.step("A paused pool waits for a person, so it holds nothing.")
	w.kubectl("patch", "machineconfigpool", "worker", "--type=merge", "-p", `{"spec":{"paused":true}}`)
	w.expect("pool worker", "Paused, 0 of 3 machines", workerPool(w))
	w.expect("Upgradeable", allowed, condition)

	w.step("The pool goes on, and finishes.")
	w.kubectl("patch", "machineconfigpool", "worker", "--type=merge", "-p", `{"spec":{"paused":false}}`)
	w.expect("Upgradeable", held, condition)
	standIn.Release(mco.Reboot)
	w.expect("pool worker", "Done, 3 of 3 machines", workerPool(w))
	w.expect("Upgradeable", allowed, condition)
}
