// Package controllers holds one small loop for each job, in the packages below it. Each reads facts, asks a pure
// package what to do, writes, and reports.
//
// No kind has a finalizer, so a removed operator blocks no deletion. No write is sent that changes nothing, and each
// is on condition that its object is still the one that was judged. All that must outlive a process is in the cluster.
package controllers

import (
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube/feed"
)

// FieldManager is the name under which the operator writes.
const FieldManager = loop.FieldManager

// Env is what every controller is given.
type Env struct {
	// Manager runs the loops. Its cache is not used: objects come through Feeds or Live.
	Manager ctrl.Manager
	// Live always asks the API server.
	Live     client.WithWatch
	Reporter loop.Reporter
	// Namespace is the operator's own.
	Namespace string
	// Feeds lets the loops share their watches.
	Feeds *feed.Hub
}

// NewEnv returns the environment of the controllers that run under a manager.
func NewEnv(manager ctrl.Manager, live client.WithWatch, namespace string) (Env, error) {
	env := Env{
		Manager:   manager,
		Live:      live,
		Reporter:  loop.Reporter{Client: live, Recorder: manager.GetEventRecorder(FieldManager)},
		Namespace: namespace,
		Feeds:     &feed.Hub{},
	}
	return env, manager.Add(env.Feeds)
}
