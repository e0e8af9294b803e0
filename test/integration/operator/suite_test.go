// Package operator_test covers what the three kinds share: feeds, probes, metrics and the lease.
package operator_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/suite"
)

// pastRetry outlasts the longest wait of a feed between two tries.
const pastRetry = "4s"

var cluster *controlplane.ControlPlane

func TestOperator(t *testing.T) { suite.Run(t, "Operator") }

var _ = BeforeSuite(func() {
	cluster = suite.StartControlPlane(controlplane.Options{
		Controllers: controlplane.BasicControllers,
	})
})
