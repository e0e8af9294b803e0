// Package controllers sets up one small loop per job. Each reads facts, asks a pure package what to do, writes, and
// reports. The loops themselves are in the packages below this one.
package controllers

import (
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/controllers/internal/kubeletconfigs"
	"github.com/posture-operator/posture/controllers/internal/labels"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/status"
)

// FieldManager is the name under which the operator writes.
const FieldManager = loop.FieldManager

// Env is what every controller is given.
type Env struct {
	// Manager's client reads posture's own kinds from a cache. Other kinds come through a facts.Feed or Live.
	Manager ctrl.Manager
	// Live always asks the API server.
	Live     client.WithWatch
	Reporter status.Reporter
	// Namespace is the operator's own.
	Namespace string
}

// SetupPodSecurity adds the controllers of PodSecurityPolicySync.
func SetupPodSecurity(env Env) error { return labels.Setup(loop.Env(env)) }

// SetupTLSProfiles adds the loop that keeps the KubeletConfigs of TLSProfilePolicies, and the one that tells OLM of
// their rollouts.
func SetupTLSProfiles(env Env) error { return kubeletconfigs.Setup(loop.Env(env)) }

// SetupPolicyMetrics adds the metric that all three kinds share.
func SetupPolicyMetrics(env Env) error { return loop.SetupPolicyMetrics(loop.Env(env)) }
