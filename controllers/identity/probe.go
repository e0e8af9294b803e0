package identity

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
)

const (
	// probeInterval is how long an answer is trusted.
	probeInterval = 10 * time.Second
	// probeTimeout is shorter than the API server's own, since a change of policy waits for the probes.
	probeTimeout = 5 * time.Second
	// unreachableAfter is how long probes may fail before a policy stalls. A new Service takes a moment to get endpoints.
	unreachableAfter = 10 * time.Second
)

// probeRetries give the API server about half a second to load a configuration that was just written.
var probeRetries = wait.Backoff{Duration: 20 * time.Millisecond, Factor: 2, Steps: 6}

var unreachableWebhooks = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
	Name: "posture_webhooks_unreachable",
	Help: "UserGroupResolutions whose webhook the API server does not reach, as the leader last found by asking it.",
})

// unreachableError means that a probe got to the API server, but got no answer from the webhook.
type unreachableError struct {
	cause string
	since time.Time
}

func (e unreachableError) Error() string {
	return "the API server does not reach the webhook: " + e.cause
}

// prober asks the API server to call the policies' webhooks.
type prober struct {
	live  client.Client
	paths *Paths
	last  map[types.UID]probeResult
}

type probeResult struct {
	version  string
	answered time.Time
	// failingSince is zero if the last probe was answered.
	failingSince time.Time
}

// probeAll probes the webhooks at the same time, and sets each one's probeErr.
func (p *prober) probeAll(ctx context.Context, plans []*plan) {
	results := make([]probeResult, len(plans))
	var probes sync.WaitGroup
	for i, plan := range plans {
		probes.Go(func() { results[i], plan.probeErr = p.probeIfDue(ctx, plan, p.last[plan.object.UID]) })
	}
	probes.Wait()
	p.last = map[types.UID]probeResult{}
	for i, plan := range plans {
		p.last[plan.object.UID] = results[i]
	}
}

func (p *prober) probeIfDue(ctx context.Context, plan *plan, last probeResult) (probeResult, error) {
	if plan.version == "" || plan.version == last.version && time.Since(last.answered) < probeInterval {
		return last, nil
	}
	began := time.Now()
	err := p.probe(ctx, &plan.object, plan.version)
	var unreachable unreachableError
	switch {
	case err == nil:
		if !last.failingSince.IsZero() {
			p.paths.replaceSoon() // Everyone whose request failed meanwhile was told the URL.
		}
		return probeResult{version: plan.version, answered: began}, nil
	case errors.As(err, &unreachable):
		unreachable.since = last.failingSince
		if unreachable.since.IsZero() {
			unreachable.since = began
		}
		return probeResult{failingSince: unreachable.since}, unreachable
	default:
		return last, err
	}
}

func (p *prober) probe(ctx context.Context, policy *v1alpha1.UserGroupResolution, version string) error {
	limited, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	failure := unreachableError{cause: "a request passed without its answer"}
	err := wait.ExponentialBackoffWithContext(limited, probeRetries, func(ctx context.Context) (bool, error) {
		sent := policy.DeepCopy()
		metav1.SetMetaDataAnnotation(&sent.ObjectMeta, identity.ProbeKey, version)
		err := p.live.Status().Update(ctx, sent, client.DryRunAll)
		// Other webhooks may be called for the same request, and their failures say nothing about this one.
		ownFailure := fmt.Sprintf("failed calling webhook %q: ", identity.WebhookName(policy.Name))
		_, cause, found := strings.Cut(fmt.Sprint(err), ownFailure)
		if found {
			failure.cause = identity.HidePathSecret(cause)
			return false, nil
		}
		return err == nil && sent.Status.ObservedGeneration == identity.ProbeAnswer, err
	})
	switch {
	case err == nil, ctx.Err() != nil:
		return err
	case limited.Err() != nil:
		return unreachableError{cause: fmt.Sprintf("no answer within %s", probeTimeout)}
	case wait.Interrupted(err):
		return failure
	default:
		return fmt.Errorf("testing the webhook with a dry run: %w", err)
	}
}
