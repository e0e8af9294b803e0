// Command demo walks through posture on a local control plane, and fails if a result is wrong.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/posture-operator/posture/test/controlplane"
)

// conditionName is the OperatorCondition that OLM would have made.
const conditionName = "posture-operator.v0.1.0"

func main() {
	playground := flag.Bool("playground", false, "leave the cluster up instead of walking through it")
	flag.Parse()

	// Any of these would otherwise end us before the control plane is stopped.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, *playground)
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case err != nil && interrupted:
		fmt.Fprintln(os.Stderr, "Interrupted. Nothing is left running.")
		os.Exit(130)
	case err != nil:
		fmt.Fprintln(os.Stderr, "FAILED:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, playground bool) (err error) {
	fmt.Println("Starting etcd, kube-apiserver and kube-controller-manager on loopback, with OpenShift's and OLM's CRDs")
	cluster, err := controlplane.Start(ctx, controlplane.Options{
		CRDs: controlplane.OpenShift, Controllers: controlplane.AllControllers,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()

	w := &walk{ctx: ctx, cluster: cluster}
	w.do(cluster.InstallSCCs(ctx))
	standIn, stopStandIn := startMachines(w, playground)
	defer stopStandIn()
	if w.err != nil {
		return w.err
	}

	fmt.Println("Starting posture run, with only the permissions that it ships with")
	operator, err := cluster.StartOperator(ctx, controlplane.OperatorOptions{
		Env: []string{"OPERATOR_CONDITION_NAME=" + conditionName},
	})
	if err != nil {
		return err
	}
	if playground {
		return wait(ctx, cluster, operator)
	}

	podSecurity(w)
	fixManifest(w)
	tlsProfiles(w)
	creators(w)
	upgradeable(w, standIn)

	if w.err != nil {
		return fmt.Errorf("%w\nThe operator's log ends:\n%s", w.err, operator.Tail(15))
	}
	fmt.Printf("\nAll %d results were as expected. `make playground` leaves this cluster up for you.\n", w.checked)
	return nil
}

func wait(ctx context.Context, cluster *controlplane.ControlPlane, operator *controlplane.Operator) error {
	kubectl, err := controlplane.Program("kubectl")
	if err != nil {
		return err
	}
	fmt.Printf(`
The playground is up. In another terminal:

  export KUBECONFIG=%s
  export PATH=%s:%s:$PATH
  kubectl apply -k config/samples
  kubectl get posture

It has no nodes, so pods stay Pending. The operator logs to %s.
Ctrl-C stops it and removes everything.
`, cluster.Kubeconfig, controlplane.Path("bin"), filepath.Dir(kubectl), operator.LogFile())
	<-ctx.Done()
	return nil
}
