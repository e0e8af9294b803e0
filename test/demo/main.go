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
	"time"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/playground"
)

// conditionName is the OperatorCondition that OLM would have made.
const conditionName = "posture-operator.v0.3.0"

func main() {
	stay := flag.Bool("playground", false, "leave the cluster up instead of walking through it")
	flag.Parse()

	// Any of these would otherwise end us before the control plane is stopped.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, *stay)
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

func run(ctx context.Context, stay bool) (err error) {
	fmt.Println("Starting etcd, kube-apiserver and kube-controller-manager on loopback")
	cluster, err := controlplane.Start(ctx, controlplane.Options{
		Controllers: controlplane.AllControllers, APIServerFlags: controlplane.MutatingPolicies,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()

	fmt.Println("Adding OpenShift's and OLM's CRDs, and stand-ins for the Machine Config Operator and three workers' kubelets")
	var pace mco.Options
	if stay {
		pace = mco.Options{RenderDelay: 2 * time.Second, RebootTime: 3 * time.Second} // Slow enough to watch.
	}
	openShift, err := playground.AddOpenShift(ctx, cluster, pace)
	if err != nil {
		return err
	}
	defer openShift.Stop()
	if err := cluster.CreateOperatorCondition(ctx, conditionName); err != nil {
		return err
	}

	fmt.Println("Starting posture run, with only the permissions that it ships with")
	operator, err := cluster.StartOperator(ctx, controlplane.OperatorOptions{
		Env: []string{"OPERATOR_CONDITION_NAME=" + conditionName},
	})
	if err != nil {
		return err
	}
	if stay {
		return wait(ctx, cluster, operator)
	}

	w := &walk{ctx: ctx, cluster: cluster}
	enforce(w)
	podSecurity(w)
	fixManifest(w)
	gitOps(w)
	reviews(w)
	tlsProfiles(w, &openShift.Workers[0])
	creators(w)
	upgradeable(w, openShift.MCO)
	leaveTLS(w)

	if w.err != nil {
		return fmt.Errorf("%w\nThe operator's log ends:\n%s", w.err, operator.Tail(15))
	}
	fmt.Printf("\nAll %d results were as expected. Next: `make playground`, and a guide in docs/guides.\n", w.checked)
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

Then follow a guide in docs/guides, or try:

  kubectl apply -k config/samples
  kubectl get posture

Its nodes run nothing, so pods stay Pending. The operator logs to %s.
Ctrl-C stops it and removes everything.
`, cluster.Kubeconfig, controlplane.Path("bin"), filepath.Dir(kubectl), operator.LogFile())
	<-ctx.Done()
	return nil
}
