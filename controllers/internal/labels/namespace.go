package labels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/facts/levels"
	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// labelPass is one look at one namespace.
type labelPass struct {
	*podSecurity

	rules     *labelRules
	namespace *podsecurity.Namespace
	now       time.Time
	before    labelEntry
	entry     labelEntry
	// again is when to look again though nothing changes.
	again time.Duration
}

// reconcileNamespace lets the acting policy write, lets each dry run preview, and notes every result for status.
func (r *podSecurity) reconcileNamespace(ctx context.Context, name string) (ctrl.Result, error) {
	rules := r.inForce.Load()
	if len(rules.policies) > 0 && (r.policies.Err() != nil || r.namespaces.Err() != nil) {
		return ctrl.Result{}, nil // The feed wakes every namespace once it can be trusted again.
	}
	pass := labelPass{podSecurity: r, rules: rules, now: time.Now()}
	var err error
	if namespace, found := r.namespaces.Get("", name); found {
		pass.namespace = namespace
		if before := r.ledger.get(name); before.uid == namespace.UID {
			pass.before = before
		}
		if pass.before.wroteOver == namespace.ResourceVersion {
			return ctrl.Result{}, nil // Our own write is still on its way to the feed, and will wake us.
		}
		err = pass.run(ctx)
	}
	if r.ledger.put(name, pass.entry) {
		r.wakeStatus()
	}
	if err != nil {
		return loop.Result(err)
	}
	return ctrl.Result{RequeueAfter: pass.again}, nil
}

func (p *labelPass) run(ctx context.Context) error {
	p.entry = labelEntry{uid: p.namespace.UID, contest: p.before.contest}
	acting := p.rules.policies.Acting(*p.namespace)
	var failures error
	for _, policy := range p.rules.policies {
		if !p.concerns(policy, p.namespace) {
			continue
		}
		if policy != acting && !policy.DryRun {
			p.entry.results = append(p.entry.results, labelResult{policy: policy, findings: overlapFindings(p.namespace.Name, acting)})
			continue
		}
		outcome, err := p.converge(ctx, policy)
		if errors.Is(err, errNotNow) {
			// The last result stands until there is a new one.
			outcome, _ = p.before.resultOf(policy)
		} else if err != nil {
			failures = errors.Join(failures, p.failed(ctx, &outcome, err))
		}
		if outcome.policy != nil {
			p.entry.results = append(p.entry.results, outcome)
		}
	}
	return failures
}

// concerns reports whether a policy has anything to do or say in a namespace.
func (r *podSecurity) concerns(policy *podsecurity.Policy, namespace *podsecurity.Namespace) bool {
	if !policy.Selects(*namespace) {
		return false
	}
	return namespace.Exemption() == "" || policy.OptInOperatorNamespaces && namespace.MayOptIn() &&
		r.operators.Err() == nil && len(r.operators.In(namespace.Name)) > 0
}

// errNotNow ends a pass that something else will start again: a feed, a newer copy of the namespace, or a timer.
var errNotNow = errors.New("not now")

func (p *labelPass) converge(ctx context.Context, policy *podsecurity.Policy) (labelResult, error) {
	outcome := labelResult{policy: policy, synced: p.namespace.Exemption() == "", since: p.now}
	situation, err := p.situation(ctx, policy)
	if err != nil {
		return outcome, err
	}
	outcome.needed = situation.Verdict.Level
	if last, found := p.before.resultOf(policy); found && last.needed == outcome.needed && last.level() == outcome.level() {
		outcome.since = last.since
	}
	situation.LevelAge = p.now.Sub(outcome.since)

	plan, readErr := p.plan(ctx, situation)
	outcome.findings = labelFindings(situation, plan, outcome.since)
	p.schedule(situation, plan)
	if policy.DryRun || len(plan.Changes) == 0 {
		return outcome, readErr
	}
	if policy.Source == v1alpha1.SourceSCC && plan.Tightens() {
		if err := p.confirm(ctx, situation); err != nil {
			return outcome, err
		}
	}
	return outcome, cmp.Or(p.write(ctx, situation, plan), readErr)
}

func (p *labelPass) situation(ctx context.Context, policy *podsecurity.Policy) (podsecurity.Situation, error) {
	s := podsecurity.Situation{Policy: policy, Server: p.rules.server, Namespace: *p.namespace}
	if !policy.DryRun {
		s.Removed = p.entry.contest.observe(policy, p.namespace, p.now)
		s.GivenUp = p.entry.contest.givenUp
	}
	if p.sourceErr(policy) != nil {
		return s, errNotNow // Status reports it once, for the whole policy.
	}
	judge := policy.Judge(p.rules.server)
	if policy.Source == v1alpha1.SourceWorkloads {
		s.Workloads, s.WorkloadsRead = p.workloads.In(p.namespace.Name), true
		s.Verdict = judge.Verdict(s.Workloads)
	} else {
		access, local, err := p.access.Read(ctx, p.namespace.Name)
		if err != nil {
			return s, err
		}
		s.Verdict = access.Verdict(judge, *p.namespace, local, p.now)
	}
	if p.sourceErr(policy) != nil {
		return s, errNotNow // A feed was emptied as we read it.
	}
	var err error
	if p.namespace.MayOptIn() {
		s.SyncerLevel, err = p.syncerLevel(ctx)
	}
	return s, err
}

// syncerLevel is what OpenShift's syncer would enforce. It is empty on a cluster with no SCCs, which has no syncer.
func (p *labelPass) syncerLevel(ctx context.Context) (podsecurity.Level, error) {
	access, local, err := p.access.Read(ctx, p.namespace.Name)
	switch {
	case errors.Is(err, feed.ErrAPIMissing):
		return "", nil
	case errors.Is(err, feed.ErrLoading):
		p.lookAgain(time.Second) // Loading may end in ErrAPIMissing, which wakes no namespace.
		return "", errNotNow
	case err != nil:
		return "", err
	}
	latest, err := p.rules.server.Judge(podsecurity.Latest)
	verdict := access.Verdict(latest, *p.namespace, local, p.now)
	if verdict.Waiting == v1alpha1.ReasonNoUIDRange {
		p.lookAgain(time.Second)
		return "", errNotNow
	}
	return verdict.Level, err
}

// sourceErr is nil if the facts that a policy's levels come from can be trusted.
func (r *podSecurity) sourceErr(policy *podsecurity.Policy) error {
	if policy.Source == v1alpha1.SourceWorkloads {
		return r.workloads.Feeds().Err()
	}
	return r.access.Feeds().Err()
}

// plan reads the namespace's pods only if the plan turns on them. If that fails, the plan made without them stands.
func (p *labelPass) plan(ctx context.Context, situation podsecurity.Situation) (podsecurity.Plan, error) {
	decide := podsecurity.NewPlan
	if p.namespace.MayOptIn() {
		decide = podsecurity.NewOptIn
	}
	plan := decide(situation)
	if !plan.NeedsWorkloads {
		return plan, nil
	}
	pods := levels.NewLivePods(p.Live, client.InNamespace(p.namespace.Name))
	if err := pods.Feeds().Load(ctx); err != nil {
		return plan, err
	}
	situation.Workloads, situation.WorkloadsRead = pods.In(p.namespace.Name), true
	return decide(situation), nil
}

// schedule sets a timer for whatever the plan waits on that no feed will report.
func (p *labelPass) schedule(situation podsecurity.Situation, plan podsecurity.Plan) {
	switch {
	case situation.Verdict.Waiting == v1alpha1.ReasonNoUIDRange:
		p.lookAgain(time.Second)
	case plan.Hold == nil:
	case plan.Hold.Reason == v1alpha1.ReasonSettling:
		p.lookAgain(plan.Hold.Remaining)
	case situation.Policy.Source == v1alpha1.SourceSCC:
		p.poll() // No pod is watched.
	}
}

func (p *labelPass) lookAgain(after time.Duration) {
	if p.again == 0 || after < p.again {
		p.again = after
	}
}

func (p *labelPass) poll() {
	p.entry.polled = true
	p.lookAgain(p.ledger.pollPause())
}

// confirm asks the API server before a label is tightened, since a cache that lags can hide a grant.
func (p *labelPass) confirm(ctx context.Context, s podsecurity.Situation) error {
	access, local, err := p.access.Reread(ctx, s.Namespace.Name)
	if err != nil {
		return err
	}
	fresh := access.Verdict(s.Policy.Judge(s.Server), s.Namespace, local, p.now)
	if podsecurity.Looser(s.Policy.Cap(fresh.Level), s.Verdict.Level) {
		p.lookAgain(time.Second)
		return errNotNow
	}
	return nil
}

// failed puts an error in the result, and returns it if the queue should back off and log it.
func (p *labelPass) failed(ctx context.Context, outcome *labelResult, err error) error {
	if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) && !errors.Is(err, errAltered) {
		outcome.findings = append(outcome.findings, newLabelFinding(listFailed, p.namespace.Name, v1alpha1.ReasonRetrying,
			fmt.Sprintf("%v. Trying again.", err)))
		return err
	}
	// A refusal will be the same in a moment, so it is polled and logged once.
	finding := newLabelFinding(listFailed, p.namespace.Name, v1alpha1.ReasonRefused,
		fmt.Sprintf("%v. Allow the operator's service account this, or leave the namespace out.", err))
	if last, _ := p.before.resultOf(outcome.policy); !slices.Contains(last.findings, finding) {
		ctrl.LoggerFrom(ctx).Error(err, "Refused")
	}
	outcome.findings = append(outcome.findings, finding)
	p.poll()
	return nil
}
