// Package controllers sets up one small loop per job. Each reads facts, asks a pure package what to do, writes, and
// reports. The loops themselves are in the packages below this one.
package controllers

import (
	"errors"
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/controllers/internal/guards"
	"github.com/posture-operator/posture/controllers/internal/handshakes"
	"github.com/posture-operator/posture/controllers/internal/kubeletconfigs"
	"github.com/posture-operator/posture/controllers/internal/labels"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/status"
)

// FieldManager is the name under which the operator writes.
const FieldManager = loop.FieldManager

// Env is what every controller is given.
type Env struct {
	// Manager runs the loops. Its cache is not used: objects come through Feeds or Live.
	Manager ctrl.Manager
	// Live always asks the API server.
	Live     client.WithWatch
	Reporter status.Reporter
	// Namespace is the operator's own.
	Namespace string
	// Feeds lets the loops share their watches, and must have been added to Manager. If it is nil, each Setup function
	// runs watches of its own.
	Feeds *feed.Hub
}

// setUp calls setup with an environment that has Feeds.
func (env Env) setUp(setup func(loop.Env) error) error {
	if env.Feeds == nil {
		env.Feeds = &feed.Hub{}
		if err := env.Manager.Add(env.Feeds); err != nil {
			return fmt.Errorf("adding the feeds: %w", err)
		}
	}
	return setup(loop.Env(env))
}

// SetupPodSecurity adds the controllers of PodSecurityPolicySync.
func SetupPodSecurity(env Env) error { return env.setUp(labels.Setup) }

// SetupTLSProfiles adds the loop that keeps the KubeletConfigs of TLSProfilePolicies, the one that tells OLM of their
// rollouts, and the one that shakes hands with their kubelets.
func SetupTLSProfiles(env Env) error {
	return env.setUp(func(env loop.Env) error { return errors.Join(kubeletconfigs.Setup(env), handshakes.Setup(env)) })
}

// SetupGuards adds the loop that keeps posture's own admission policies in force.
func SetupGuards(env Env) error { return env.setUp(guards.Setup) }

// SetupPolicyMetrics adds the metric that all three kinds share.
func SetupPolicyMetrics(env Env) error { return env.setUp(loop.SetupPolicyMetrics) }
