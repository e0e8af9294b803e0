package podsecurity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// takeoverPause is how long a policy waits before it writes to a namespace that it has taken over. Policies that are
// deleted or restored together come and go one at a time, and the one in between must not act.
const takeoverPause = 10 * time.Second

// labelPass is one look at one namespace.
type labelPass struct {
	*podSecurity

	rules     *labelRules
	namespace *plan.Namespace
	now       time.Time
	before    labelEntry
	entry     labelEntry
	// gone are the pods and Jobs that were deleted since the last pass. unsaved names those that must wait for the next.
	gone    []podsecurity.Workload
	unsaved map[types.UID]bool
	// again is when to look again though nothing changes.
	again time.Duration
}

// decision is a plan with what it was made from.
type decision struct {
	plan.Situation
	plan.Plan
}

// reconcileNamespace lets the acting policy write, lets each dry run preview, and notes every result for status.
func (r *podSecurity) reconcileNamespace(ctx context.Context, name string) (ctrl.Result, error) {
	rules := r.inForce.Load()
	if _, err := loop.Policies(r.policies); err != nil || rules.generations == nil || r.namespaces.Err() != nil {
		return ctrl.Result{}, nil // Every namespace is woken once the feeds can be trusted again.
	}
	pass := labelPass{podSecurity: r, rules: rules, now: time.Now(), unsaved: map[types.UID]bool{}}
	namespace, found := r.namespaces.Get("", name)
	if before := r.ledger.get(name); found && before.uid == namespace.UID {
		if pass.before = before; before.wroteOver == namespace {
			return ctrl.Result{}, nil // Our own write is still on its way to the feed, and will wake us.
		}
	}
	var err error
	if pass.gone = r.deleted.take(name); found {
		pass.namespace = namespace
		err = pass.run(ctx)
	} else {
		r.heard.forget(name)
	}
	r.deleted.add(name, slices.DeleteFunc(pass.gone, func(run podsecurity.Workload) bool { return !pass.unsaved[run.UID] })...)
	if r.ledger.put(name, pass.entry) {
		r.wakeStatus()
	}
	if err != nil {
		return loop.Result(err)
	}
	return ctrl.Result{RequeueAfter: pass.again}, nil
}

func (p *labelPass) run(ctx context.Context) error {
	p.entry = p.before
	p.entry.uid, p.entry.results, p.entry.polled, p.entry.wroteOver = p.namespace.UID, nil, false, nil
	acting := p.rules.policies.Acting(*p.namespace)
	var failures error
	if acting == nil || !p.concerns(acting, p.namespace) {
		if err := cmp.Or(p.returnToSyncer(ctx), p.writeReport(ctx, nil)); !errors.Is(err, errNotNow) {
			failures = err
		}
	}
	for _, policy := range p.rules.policies {
		if !p.concerns(policy, p.namespace) {
			continue
		}
		if policy != acting && !policy.DryRun {
			p.entry.results = append(p.entry.results,
				labelResult{policy: policy, notes: []plan.Note{plan.OverlapNote(p.namespace.Name, policy, acting)}})
			continue
		}
		result := labelResult{policy: policy, synced: p.namespace.Exemption() == "", enforced: p.namespace.Level(v1alpha1.ModeEnforce)}
		err := p.converge(ctx, &result)
		if err != nil && remembersWork(policy) {
			p.keepDeleted(func(podsecurity.Workload) bool { return true })
		}
		if errors.Is(err, errNotNow) {
			result, _ = p.before.resultOf(policy) // The last result stands until there is a new one.
		} else if err != nil {
			failures = errors.Join(failures, p.failed(ctx, &result, err))
		}
		if result.policy != nil {
			p.entry.results = append(p.entry.results, result)
		}
	}
	return failures
}

// concerns reports whether a policy has anything to do or say in a namespace.
func (r *podSecurity) concerns(policy *plan.Policy, namespace *plan.Namespace) bool {
	if !policy.Selects(*namespace) {
		return false
	}
	return namespace.Exemption() == "" || policy.OptInOperatorNamespaces && !policy.HandBack && namespace.MayOptIn() &&
		r.operators.Err() == nil && len(r.operators.In(namespace.Name)) > 0
}

// errNotNow ends a pass that something else will start again: a feed, a newer copy of the namespace, or a timer.
var errNotNow = errors.New("not now")

// converge decides for the result's policy, writes if that policy does, and fills in the result.
func (p *labelPass) converge(ctx context.Context, result *labelResult) error {
	policy := result.policy
	wait := p.takeoverWait(policy)
	if !policy.DryRun {
		p.entry.contest.Observe(policy, p.namespace, p.now)
	}
	// Asked before the facts are read, because the feeds may finish loading while the plan is made.
	loading := errors.Is(workloadsErr(p.workloads.Load(), policy.Kinds()), feed.ErrLoading)
	facts, err := p.cachedFacts(ctx, policy)
	if err != nil {
		return err
	}
	d := p.decide(ctx, result, facts)
	if _, moves := d.EnforceChange(); d.NeedsWorkloads && !moves && loading {
		return errNotNow // One write in a moment is better than two.
	}
	gap := p.entry.contest.Wait(d.Namespace, d.Plan, p.now)
	if d.PutsBack || gap > 0 {
		p.keepDeleted(d.Remembers)
	}
	switch {
	case !policy.Writes() || wait > 0:
		p.keepDeleted(d.Remembers)
		if wait > 0 {
			p.lookAgain(wait)
			result.notes = []plan.Note{{List: plan.ListWaiting, Reason: v1alpha1.ReasonTakingOver,
				Message: fmt.Sprintf("Another policy synced it. This one waits %s before it writes, in case policies are being deleted or restored together.", takeoverPause)}}
		}
		return nil
	case gap > 0:
		p.lookAgain(gap)
		return p.writeReport(ctx, &d)
	case d.Tightens:
		if d, err = p.confirm(ctx, result, facts, d); err != nil {
			return err
		}
	}
	if d.Writes() {
		if err := p.write(ctx, d); err != nil {
			return err
		}
		result.enforced = d.Enforced(d.Plan)
	}
	p.announceTrouble(ctx, *result)
	return p.writeReport(ctx, &d)
}

// takeoverWait is how much longer a policy must wait because the namespace was another's.
func (p *labelPass) takeoverWait(policy *plan.Policy) time.Duration {
	if policy.DryRun {
		return 0
	}
	if p.entry.acting != policy.UID {
		record := p.namespace.Record()
		if p.entry.acting != "" || record.Policy != "" && !record.WrittenBy(policy) {
			p.entry.takeoverAt = p.now.Add(takeoverPause)
		}
		p.entry.acting = policy.UID
	}
	if policy.Paused {
		return 0
	}
	return max(p.entry.takeoverAt.Sub(p.now), 0)
}

// cachedFacts reads the feeds. Status reports one that has failed, once for the whole policy.
func (p *labelPass) cachedFacts(ctx context.Context, policy *plan.Policy) (facts plan.Facts, err error) {
	name := p.namespace.Name
	// An exception loosens, and wiped labels come back, whatever else can be read.
	needsNoFacts := policy.ExceptionFor(name, p.now).Allows(podsecurity.Restricted) || p.entry.contest.Wiped(*p.namespace)
	if policy.ReadsWorkloads() {
		if p.readWorkloads(&facts, p.workloads.Load(), policy) != nil && remembersWork(policy) && !needsNoFacts {
			return facts, errNotNow
		}
	}
	if !policy.ReadsSCCs() || policy.Source == v1alpha1.SourceWorkloads && !p.namespace.MayOptIn() {
		return facts, nil
	}
	switch facts.Access, facts.Local, err = p.access.Read(ctx, name); {
	case err == nil:
		return facts, nil
	case needsNoFacts, policy.Source == v1alpha1.SourceWorkloads && errors.Is(err, kube.ErrAPIMissing): // No SCCs, and so no syncer.
		facts.Access = nil
		return facts, nil
	case p.access.Feeds().Err() != nil && (policy.Source == v1alpha1.SourceSCC || errors.Is(err, feed.ErrLoading)):
		return facts, errNotNow
	default:
		return facts, err
	}
}

// decide makes a plan, and puts it in the result. It asks the API server about its own configuration only if the plan
// turns on that.
func (p *labelPass) decide(ctx context.Context, result *labelResult, facts plan.Facts) decision {
	facts.Workloads = slices.Concat(facts.Workloads, p.gone)
	facts.Admission = plan.Admission{ExemptNamespace: p.entry.exemption.holds(p.now), ExemptClasses: p.admission.exemptClasses(p.now)}
	d := p.plan(result, facts)
	if !result.policy.Paused && p.askExemptions(ctx, d, &facts.Admission) {
		d = p.plan(result, facts)
	}
	if !result.policy.Paused && d.NeedsDefault {
		facts.Admission.Default, facts.Admission.DefaultKnown = p.serverDefault(ctx)
		d = p.plan(result, facts)
	}
	result.level, result.notes = d.Outcome(d.Plan), d.Notes(d.Plan)
	p.lookAgain(d.NextChange(d.Plan))
	return d
}

func (p *labelPass) plan(result *labelResult, facts plan.Facts) decision {
	policy := result.policy
	var contest plan.Contest
	if !policy.DryRun {
		contest = p.entry.contest
	}
	s := plan.NewSituation(policy, p.rules.server, contest.Recall(*p.namespace), facts, p.now)
	result.needed, result.since = s.Verdict.Level, p.now
	last, found := p.before.resultOf(policy)
	if found && last.needed == result.needed && last.policy.Cap(last.needed) == policy.Cap(result.needed) {
		result.since = last.since
	}
	s.LevelSince, s.Retrying, s.Contest = result.since, last.has(plan.ListFailed), contest
	return decision{s, plan.New(s)}
}

// keepDeleted holds on to deleted work that could not be put in the record.
func (p *labelPass) keepDeleted(matters func(podsecurity.Workload) bool) {
	for _, run := range p.gone {
		p.unsaved[run.UID] = p.unsaved[run.UID] || matters(run)
	}
}

func (p *labelPass) lookAgain(after time.Duration) {
	if after > 0 && (p.again == 0 || after < p.again) {
		p.again = after
	}
}

// failed puts an error in the result, and returns it if the queue should back off and log it.
func (p *labelPass) failed(ctx context.Context, result *labelResult, err error) error {
	if !loop.Refused(err) && !errors.Is(err, errAltered) {
		result.notes = append(result.notes, plan.Note{List: plan.ListFailed, Reason: v1alpha1.ReasonRetrying,
			Message: fmt.Sprintf("%v. Trying again.", err)})
		return err
	}
	// A refusal will be the same in a moment, so it is polled and logged once.
	note := plan.Note{List: plan.ListFailed, Reason: v1alpha1.ReasonRefused,
		Message: fmt.Sprintf("%v. Allow the operator's service account this, or leave the namespace out.", err)}
	if last, _ := p.before.resultOf(result.policy); !slices.Contains(last.notes, note) {
		ctrl.LoggerFrom(ctx).Error(err, "Refused")
	}
	result.notes = append(result.notes, note)
	p.entry.polled = true
	p.lookAgain(p.ledger.pollPause())
	return nil
}
