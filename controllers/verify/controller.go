// Package verify shakes hands with the kubelets of each TLSProfilePolicy that has spec.verify, and keeps the
// condition Verified. It writes nothing but that part of status, which no plan reads.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/flowcontrol"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/tlsprofile"
	tlsfacts "github.com/posture-operator/posture/internal/tlsprofile/facts"
	"github.com/posture-operator/posture/internal/tlsprofile/handshake"
)

// The kubelets' addresses:
// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch

// The limits hold for all policies together. One kubelet takes about 20 handshakes, one after another.
const (
	kubeletsPerSecond = 20
	kubeletsAtOnce    = 16
	kubeletTimeout    = 10 * time.Second
	// kubeletsPerTurn is how many of one policy's are asked before its status is written and the next has its turn.
	kubeletsPerTurn = 200

	defaultInterval = time.Hour
)

type reconciler struct {
	controllers.Env

	// policies only serves to wake the loop.
	policies *feed.Feed[string]
	nodes    *feed.Feed[tlsprofile.Node]
	limiter  flowcontrol.RateLimiter
	// answers are by specID, so that a restart or an edit of the policy has every kubelet asked again.
	answers map[string]tlsprofile.Answers
}

// Setup adds the loop.
func Setup(env controllers.Env) error {
	r := &reconciler{
		Env:      env,
		policies: feed.New(tlsfacts.Policies(env.Live), verifiedPolicyDigest),
		nodes:    feed.New(tlsfacts.Nodes(env.Live), tlsprofile.NewNode),
		limiter:  flowcontrol.NewTokenBucketRateLimiter(kubeletsPerSecond, kubeletsAtOnce),
	}
	r.policies.Enable(true)
	env.Feeds.Add(r.policies, r.nodes)
	count(nil)
	all := loop.Request("all")
	return ctrl.NewControllerManagedBy(env.Manager).Named("tlsverify").WithOptions(loop.Options()).
		WatchesRawSource(loop.WhenChanged(r.policies, all)).WatchesRawSource(loop.WhenChanged(r.nodes, all)).Complete(r)
}

func specID(policy *v1alpha1.TLSProfilePolicy) string {
	return fmt.Sprint(policy.UID, "/", policy.Generation)
}

// verifiedPolicyDigest keeps the policies that ask to be verified, or once did. The other loop's part of status changes
// whenever their profile or their pools do.
func verifiedPolicyDigest(policy *v1alpha1.TLSProfilePolicy) (string, bool) {
	s := policy.Status
	digest := fmt.Sprint(specID(policy), s.TLSMinVersion, s.TLSCipherSuites, s.TLSCurvePreferences,
		s.Pools, s.PoolCounts, s.UnreachedPools)
	wasVerified := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionVerified) != nil
	return digest, policy.Spec.Verify != nil || wasVerified
}

// Reconcile asks the kubelets that are due, and reports on each policy.
func (r *reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	cluster, err := r.read(ctx)
	if err != nil {
		return loop.Result(err)
	}
	var (
		verdicts []tlsprofile.Verdict
		failures []error
		next     time.Duration
	)
	answers := map[string]tlsprofile.Answers{}
	for i := range cluster.Policies {
		policy := &cluster.Policies[i]
		if policy.Spec.Verify == nil || policy.Spec.HandBack || policy.DeletionTimestamp != nil {
			failures = append(failures, r.clear(ctx, policy))
			continue
		}
		turn := r.verify(ctx, cluster, policy)
		if ctx.Err() != nil {
			return ctrl.Result{}, nil // Handshakes that were cut short say nothing about the kubelets.
		}
		answers[specID(policy)], next = turn.answers, min(cmp.Or(next, turn.next), turn.next)
		failures = append(failures, r.report(ctx, policy, turn.verdict))
		if !policy.Spec.DryRun {
			verdicts = append(verdicts, turn.verdict)
		}
	}
	r.answers = answers
	count(verdicts)
	if err := errors.Join(failures...); err != nil {
		return loop.Result(err)
	}
	return ctrl.Result{RequeueAfter: next}, nil
}

// read follows the nodes only while a policy needs them.
func (r *reconciler) read(ctx context.Context) (*tlsprofile.Cluster, error) {
	policies, err := loop.Policies(r.policies)
	if err != nil {
		return nil, err
	}
	r.nodes.Enable(len(policies) > 0)
	if len(policies) == 0 {
		return &tlsprofile.Cluster{}, nil
	}
	if err := r.nodes.Err(); errors.Is(err, feed.ErrLoading) {
		return nil, err
	}
	cluster, err := tlsfacts.Read(ctx, r.Live)
	if err != nil {
		return nil, err
	}
	cluster.Nodes, cluster.NodesErr = r.nodes.In(""), r.nodes.Err()
	return cluster, nil
}

// turn is what one pass has found out for one policy.
type turn struct {
	verdict tlsprofile.Verdict
	answers tlsprofile.Answers
	// next is how soon the policy needs another pass. It is never zero.
	next time.Duration
}

func (r *reconciler) verify(ctx context.Context, cluster *tlsprofile.Cluster, policy *v1alpha1.TLSProfilePolicy) turn {
	const retry = 15 * time.Second
	answers := r.answers[specID(policy)]
	plan := cluster.Plan(policy, time.Now())
	if plan.Refusal != nil {
		return turn{tlsprofile.CannotVerify(plan.Refusal.Reason, plan.Refusal.Message), answers, retry}
	}
	if err := cmp.Or(plan.Err, cluster.NodesErr); err != nil {
		outcome := loop.OutcomeOf(err)
		return turn{tlsprofile.CannotVerify(outcome.Reason, outcome.Message), answers, retry}
	}
	interval := defaultInterval
	if given := policy.Spec.Verify.Interval; given != nil {
		interval = given.Duration
	}
	checks := cluster.Checks(policy, &plan)
	answers = answers.For(checks)
	due, _ := answers.Due(checks, interval, time.Now())
	for i, answer := range r.ask(ctx, due[:min(len(due), kubeletsPerTurn)]) {
		answers[due[i].Node.Name] = answer
	}
	_, wait := answers.Due(checks, interval, time.Now())
	return turn{answers.Verdict(checks), answers, max(wait, time.Millisecond)}
}

// ask shakes hands with some kubelets, within the limits.
func (r *reconciler) ask(ctx context.Context, checks []tlsprofile.Check) []tlsprofile.Answer {
	answers, began := make([]tlsprofile.Answer, len(checks)), time.Now()
	var group errgroup.Group
	group.SetLimit(kubeletsAtOnce)
	for i, check := range checks {
		if r.limiter.Wait(ctx) != nil {
			break
		}
		group.Go(func() error {
			server, err := handshake.Probe(ctx, handshake.Target{Address: check.Node.Address}, kubeletTimeout)
			answers[i] = check.Answer(server, err, began)
			return nil
		})
	}
	_ = group.Wait() // Each error is in its answer.
	return answers
}
