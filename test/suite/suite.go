// Package suite is what the ginkgo suites share.
package suite

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/format"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/scenery"
)

// Run runs a package's specs. Eventually is patient, since no test measures speed.
func Run(t *testing.T, name string) {
	RegisterFailHandler(Fail)
	// An error says enough through its text; its fields can fill pages.
	format.RegisterCustomFormatter(func(value any) (string, bool) {
		_, isError := value.(error)
		return "", isError
	})
	SetDefaultEventuallyTimeout(time.Minute)
	EnforceDefaultTimeoutsWhenUsingContexts() // Otherwise one that is given a context waits until go test gives up.
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	SetDefaultConsistentlyDuration(3500 * time.Millisecond) // The loops try again after three seconds.
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, name)
}

// StartControlPlane starts a control plane that lasts as long as the calling node's scope.
func StartControlPlane(options controlplane.Options) *controlplane.ControlPlane {
	GinkgoHelper()
	cluster, err := controlplane.Start(context.Background(), options)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
	scenery.ServerVersion = cluster.Server.Pinned()
	return cluster
}

// StartOperator starts an operator that lasts as long as the calling node's scope, which fails if the operator has
// panicked or raced.
func StartOperator(cluster *controlplane.ControlPlane, options controlplane.OperatorOptions) *controlplane.Operator {
	GinkgoHelper()
	operator, err := cluster.StartOperator(context.Background(), options)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() error {
		operator.Kill()
		ShowLogOnFailure(operator)
		return operator.Crashed()
	})
	return operator
}

// ShowLogOnFailure adds the end of the operator's log to the report of a failed spec.
func ShowLogOnFailure(operator *controlplane.Operator) {
	if CurrentSpecReport().Failed() {
		GinkgoWriter.Printf("The operator's log ends:\n%s\n", operator.Tail(30))
	}
}

// Outcome reads a policy afresh, and returns its True condition. It is empty until status describes the current spec.
func Outcome(ctx context.Context, reader client.Reader, policy status.Policy) (status.Outcome, error) {
	if err := reader.Get(ctx, client.ObjectKeyFromObject(policy), policy); err != nil {
		return status.Outcome{}, err
	}
	return status.Of(policy), nil
}

// Events returns "Type Reason: note" for each Event about the objects of a name.
func Events(ctx context.Context, reader client.Reader, name string) ([]string, error) {
	var list eventsv1.EventList
	err := reader.List(ctx, &list, client.MatchingFields{"regarding.name": name})
	lines := make([]string, 0, len(list.Items))
	for _, event := range list.Items {
		lines = append(lines, event.Type+" "+event.Reason+": "+event.Note)
	}
	return lines, err
}
