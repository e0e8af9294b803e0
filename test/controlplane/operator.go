package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Where config/rbac puts the operator.
const (
	Namespace    = "posture-system"
	OperatorUser = "system:serviceaccount:" + Namespace + ":posture-operator"
)

// OperatorOptions change how the operator is run.
type OperatorOptions struct {
	// Args come after the default flags, and so override them. Leader election and metrics are off by default.
	Args []string
	// Env is added to the environment.
	Env []string
	// NoWait returns before the operator is ready.
	NoWait bool
}

// Operator is a running `posture run`.
type Operator struct {
	*Process

	HealthAddress, WebhookAddress string
}

// OperatorAccount is the operator's service account, with exactly the rules in config/rbac.
func (c *ControlPlane) OperatorAccount() (User, error) {
	return c.AddUser(OperatorUser, "system:serviceaccounts", "system:serviceaccounts:"+Namespace)
}

// StartOperator runs the built binary as OperatorAccount.
func (c *ControlPlane) StartOperator(ctx context.Context, options OperatorOptions) (*Operator, error) {
	program, noProgram := Binary()
	account, noAccount := c.OperatorAccount()
	health, noHealth := FreeAddress()
	webhook, noWebhook := FreeAddress()
	if err := errors.Join(noProgram, noAccount, noHealth, noWebhook); err != nil {
		return nil, err
	}
	command := exec.Command(program, append([]string{"run",
		"--kubeconfig", account.Kubeconfig, "--namespace", Namespace, "--leader-elect=false",
		"--metrics-bind-address", "0", "--health-probe-bind-address", health,
		"--webhook-bind-address", webhook, "--webhook-url", "https://" + webhook,
	}, options.Args...)...)
	command.Env = append(os.Environ(), options.Env...)
	process, err := c.Run(command)
	if err != nil {
		return nil, err
	}
	operator := &Operator{Process: process, HealthAddress: health, WebhookAddress: webhook}
	if options.NoWait {
		return operator, nil
	}
	return operator, operator.WaitUntilReady(ctx)
}

// Probe reports whether a path such as /readyz answers 200.
func (o *Operator) Probe(path string) bool {
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get("http://" + o.HealthAddress + path)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// WaitUntilReady waits for /readyz.
func (o *Operator) WaitUntilReady(ctx context.Context) error {
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		if o.Exited() {
			return false, errors.New("it exited")
		}
		return o.Probe("/readyz"), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the operator: %w\n%s", err, o.Tail(20))
	}
	return nil
}

// Crashed returns an error if the log shows a data race or a panic, which a reconciler would otherwise outlive.
func (o *Operator) Crashed() error {
	log := o.Log()
	for _, sign := range []string{"WARNING: DATA RACE", "Observed a panic", "panic: "} {
		if at := strings.Index(log, sign); at >= 0 {
			return fmt.Errorf("the operator's log says: %.4000s", log[at:])
		}
	}
	return nil
}
