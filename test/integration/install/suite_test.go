// Package install_test has a real API server judge what posture ships.
package install_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/suite"
)

var cluster *controlplane.ControlPlane

func TestInstall(t *testing.T) { suite.Run(t, "Install") }

var _ = BeforeSuite(func(ctx context.Context) {
	// OpenShift serves Groups from an API server of its own, for which a CRD stands in.
	groups := controlplane.CRD{File: "test/controlplane/fixtures/groups.yaml"}
	crds := append([]controlplane.CRD{
		groups, olmCRD("catalogsources"), olmCRD("subscriptions"), olmCRD("operatorgroups"), olmCRD("operators"),
	}, controlplane.OpenShift...)
	cluster = suite.StartControlPlane(controlplane.Options{CRDs: crds, APIServerFlags: controlplane.MutatingPolicies})
	Must(cluster.Kubectl(ctx, "create", "namespace", "openshift-marketplace"))
})

func olmCRD(plural string) controlplane.CRD {
	return controlplane.CRD{
		Name: plural + ".operators.coreos.com", Module: controlplane.OperatorConditions.Module,
		File: "crds/operators.coreos.com_" + plural + ".yaml",
	}
}

// withoutShippedRBAC clears the way for an install, until the calling node's scope ends.
func withoutShippedRBAC(ctx context.Context) {
	rbac := controlplane.Path("config", "rbac")
	Must(cluster.Kubectl(ctx, "delete", "-k", rbac))
	DeferCleanup(cluster.InstallRBAC)
}
