package identity

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/identity"
	identityfacts "github.com/posture-operator/posture/internal/identity/facts"
)

const (
	// recheckInterval is how often a policy is looked at again. No event says that a directory, an API or a permission
	// has come or gone.
	recheckInterval = 5 * time.Second
	// trialInterval takes its place while a webhook is not in force, since pods go unstamped until then.
	trialInterval = 500 * time.Millisecond
)

// reconciler turns the policies into webhooks, has the API server call each, and reports on each policy.
type reconciler struct {
	controllers.Env
	Shared

	endpoint identity.Endpoint
	keeper   *webhookKeeper
	prober   *prober
	yuniKorn *yuniKornCheck
	labels   *labelAudit
}

// plan is what one pass finds out about a policy, and does about it.
type plan struct {
	object v1alpha1.UserGroupResolution
	policy *identity.Policy
	kinds  ownerKinds

	// version is that of the webhook that was chosen, or "" if the policy got no new one.
	version string
	// onTrial means that the webhook gets only probes, and passedTrial that one of them was just answered.
	onTrial, passedTrial bool
	// exclusions are the terms that others have added to the webhook's selector.
	exclusions []metav1.LabelSelectorRequirement
	probeErr   error
	yuniKorn   yuniKornFinding
}

func (r *reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	stored, err := loop.Policies(r.Facts.Resolutions)
	if err != nil {
		return loop.Result(err)
	}
	policies := identity.NewPolicies(stored)
	plans := make([]*plan, len(policies))
	for i, policy := range policies {
		at := slices.IndexFunc(stored, func(o v1alpha1.UserGroupResolution) bool { return o.Name == policy.Name })
		plans[i] = &plan{object: stored[at], policy: policy, kinds: r.findOwnerKinds(ctx, policy)}
	}
	r.yuniKorn.checkAll(ctx, plans)
	syncErr := r.register(ctx, plans)
	if apierrors.IsConflict(syncErr) {
		return loop.Result(syncErr)
	}
	countUnreachable(plans, syncErr)
	r.labels.follow(policies)
	if len(plans) == 0 {
		return loop.Result(syncErr)
	}

	var reportErr error
	next := recheckInterval
	for _, plan := range plans {
		reportErr = cmp.Or(r.report(ctx, policies, plan, syncErr), reportErr)
		if plan.onTrial && stillStarting(plan.probeErr) {
			next = trialInterval
		}
	}
	if reportErr != nil {
		return loop.Result(reportErr)
	}
	return ctrl.Result{RequeueAfter: next}, nil
}

// register stores the webhooks and probes them. If one passes its trial, it is put in force and probed again.
func (r *reconciler) register(ctx context.Context, plans []*plan) error {
	for {
		// A contested webhook is probed too, or a fight that began during its trial would keep it out of force for good.
		err := r.keeper.sync(ctx, r.choose(plans))
		if err != nil && !errors.As(err, new(contestedError)) {
			return err
		}
		r.prober.probeAll(ctx, plans)
		anyPassed := false
		for _, plan := range plans {
			if plan.onTrial && plan.probeErr == nil && plan.yuniKorn.err == nil {
				plan.passedTrial, anyPassed = true, true
			}
		}
		if !anyPassed {
			return err
		}
	}
}

// choose keeps the stored webhook of a policy that it cannot make one for: a typing error must not let forged stamps
// through.
func (r *reconciler) choose(plans []*plan) choice {
	return func(present []identity.Webhook) (webhooks []identity.Webhook, goal string) {
		for _, plan := range plans {
			stored := identity.WebhookOf(present, plan.policy.Name)
			plan.version, plan.onTrial = "", false
			switch {
			case stored != nil && (plan.policy.Invalid != nil || plan.kinds.err != nil):
				webhooks = append(webhooks, identity.WebhooksOf(present, plan.policy.Name)...)
			case plan.policy.Invalid == nil:
				registration := r.endpoint.Register(plan.policy, plan.kinds.resources)
				goal += registration.Version
				plan.onTrial = !identity.InForce(stored) && !plan.passedTrial
				if plan.onTrial {
					registration = r.endpoint.Trial(plan.policy)
				}
				var webhook identity.Webhook
				webhook, plan.exclusions = registration.Merge(stored)
				webhooks, plan.version = append(webhooks, webhook), registration.Version
				if !plan.onTrial && plan.policy.FailsClosed() {
					webhooks = append(webhooks, identity.CriticalWebhook(plan.policy, webhook))
				}
			}
		}
		return webhooks, goal
	}
}

// stillStarting reports whether probes have been failing for only as long as they may at a normal start.
func stillStarting(probeErr error) bool {
	var unreachable unreachableError
	return errors.As(probeErr, &unreachable) && time.Since(unreachable.since) < unreachableAfter
}

func countUnreachable(plans []*plan, syncErr error) {
	count := 0.0
	for _, plan := range plans {
		if errors.Is(syncErr, identityfacts.ErrServiceGone) || errors.As(plan.probeErr, new(unreachableError)) {
			count++
		}
	}
	unreachableWebhooks.Set(count)
}
