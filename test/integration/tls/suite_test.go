// Package tls_test covers TLSProfilePolicy and the Upgradeable condition, against a stand-in for the Machine Config
// Operator.
package tls_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/suite"
)

const conditionName = "posture-operator.v0.1.0"

var (
	ctx            = context.Background()
	cluster        *controlplane.ControlPlane
	standIn        *mco.StandIn
	stopStandIn    func()
	operator       *controlplane.Operator
	metricsAddress string
)

func TestTLS(t *testing.T) { suite.Run(t, "TLSProfilePolicy") }

var _ = BeforeSuite(func() {
	cluster = suite.StartControlPlane(controlplane.Options{
		CRDs: []controlplane.CRD{
			controlplane.KubeletConfigs, controlplane.MachineConfigPools, controlplane.MachineConfigs,
			controlplane.APIServers, controlplane.OperatorConditions,
		},
		Controllers: []string{"garbagecollector"},
	})
	Expect(cluster.CreateOperatorCondition(ctx, conditionName)).To(Succeed())
	startStandIn()
	DeferCleanup(func() { stopStandIn() })
	startOperator()
})

func startStandIn() { standIn, stopStandIn = mco.Start(cluster.Client, mco.Options{}) }

// The specs share one operator, and each has the cluster to itself.
var _ = AfterEach(func() {
	suite.ShowLogOnFailure(operator)
	if CurrentSpecReport().Failed() {
		GinkgoWriter.Printf("The stand-in's last error: %v\n", standIn.Err())
	}
	for _, stage := range []mco.Stage{mco.Accept, mco.Render, mco.Reboot} {
		standIn.Release(stage)
	}
	Expect(operator.Crashed()).To(Succeed())
	clearCluster()
})

func startOperator() {
	GinkgoHelper()
	var err error
	metricsAddress, err = controlplane.FreeAddress()
	Expect(err).NotTo(HaveOccurred())
	operator, err = cluster.StartOperator(ctx, controlplane.OperatorOptions{
		Env: []string{"OPERATOR_CONDITION_NAME=" + conditionName}, Args: []string{"--metrics-bind-address", metricsAddress},
	})
	Expect(err).NotTo(HaveOccurred())
}

func restartOperator() {
	GinkgoHelper()
	operator.Kill()
	Expect(operator.Crashed()).To(Succeed())
	startOperator()
}
