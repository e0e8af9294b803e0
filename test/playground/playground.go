// Package playground dresses a local control plane as OpenShift. The demo, `make playground` and the tests of the
// manual share it, so that a guide prints for its reader what it printed in the test.
package playground

import (
	"context"
	"errors"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/tlsserver"
)

// OpenShift is the stand-ins that run beside the control plane.
type OpenShift struct {
	// MCO stands in for the Machine Config Operator.
	MCO *mco.StandIn
	// Workers are the kubelets of the Nodes worker-1, worker-2 and so on.
	Workers [mco.Machines]Kubelet

	scope tlsserver.Scope
}

// AddOpenShift adds OpenShift's and OLM's CRDs, SCCs, the APIServer, the built-in pools and the workers' Nodes. The
// caller must Stop the result.
func AddOpenShift(ctx context.Context, cluster *controlplane.ControlPlane, pace mco.Options) (*OpenShift, error) {
	if err := cluster.InstallCRDs(controlplane.OpenShift...); err != nil {
		return nil, err
	}
	err := errors.Join(cluster.InstallSCCs(ctx), cluster.InstallNonRootSCC(ctx),
		mco.CreateBuiltInPools(ctx, cluster.Client),
		cluster.Client.Create(ctx, &configv1.APIServer{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}))
	if err != nil {
		return nil, err
	}
	o := &OpenShift{}
	for i := range o.Workers {
		address := o.Workers[i].start(&o.scope, cluster.Client, "worker")
		if err := cluster.Client.Create(ctx, mco.Node(fmt.Sprintf("worker-%d", i+1), address, "worker")); err != nil {
			o.Stop()
			return nil, err
		}
	}
	var stopMCO func()
	o.MCO, stopMCO = mco.Start(cluster.Client, pace)
	o.scope.Cleanup(stopMCO)
	o.scope.Cleanup(giveUIDRanges(cluster.Client))

	// The kubelets have nothing to serve until their pool has been rendered.
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := mco.OnMachines(ctx, cluster.Client, "worker")
		return err == nil, nil
	})
	if err != nil {
		o.Stop()
		return nil, fmt.Errorf("waiting for the pool worker: %w", errors.Join(err, o.MCO.Err()))
	}
	return o, nil
}

// giveUIDRanges annotates each namespace a moment after it is made, as OpenShift does, until stop is called.
func giveUIDRanges(c client.Client) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		var namespaces corev1.NamespaceList
		_ = c.List(ctx, &namespaces) // What fails is tried again in the next round.
		for _, namespace := range namespaces.Items {
			if !metav1.HasAnnotation(namespace.ObjectMeta, securityv1.UIDRangeAnnotation) {
				before := client.MergeFrom(namespace.DeepCopy())
				metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, securityv1.UIDRangeAnnotation, "1000650000/10000")
				_ = c.Patch(ctx, &namespace, before)
			}
		}
	}, 250*time.Millisecond)
	return stop
}

// Stop ends the stand-ins.
func (o *OpenShift) Stop() { o.scope.Close() }
