package facts

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"

	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity/dryrun"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// Listener hears when a Cluster has news. Its functions must not block.
type Listener struct {
	// Namespace is told of one namespace, or with "" of all.
	Namespace func(name string)
	// Answered is told of a namespace whose lists or dry runs are done.
	Answered func(name string)
	// Health is told when a feed has been filled or has failed.
	Health func()
}

// Cluster is the operator's one copy of all that decides Pod Security labels. Watches keep it current. Before a write
// that could do harm, it lists what that write rests on into itself again.
type Cluster struct {
	hub      *feed.Hub
	live     client.Client
	api      kubernetes.Interface
	listener Listener

	policies   *policyFeeds
	namespaces *feed.Feed[*plan.Namespace]
	access     *LiveSCCAccess
	operators  *feed.Feed[string]
	refusals   *feed.Feed[plan.Refusal]
	workloads  atomic.Pointer[Workloads]
	mutators   atomic.Pointer[mutatorFeeds]
	kinds      servedKinds
	answers    *dryrun.Answers
	guard      guardFeeds
	classes    *feed.Feed[string]

	rules   atomic.Pointer[rulesInForce]
	changes changeLog
	// skipped says that a namespace was not judged because the rules were outdated.
	skipped atomic.Bool
	relists *relister
	asks    *asker
}

// NewCluster follows only the policies, until Refresh finds that they need more.
func NewCluster(live client.WithWatch, api kubernetes.Interface, hub *feed.Hub, listener Listener) *Cluster {
	c := &Cluster{
		hub:        hub,
		api:        api,
		live:       live,
		listener:   listener,
		policies:   newPolicyFeeds(live),
		namespaces: NewNamespaces(live),
		operators:  NewOperatorNamespaces(live),
		refusals:   NewRefusals(live),
		answers:    dryrun.New(api.CoreV1(), live),
		guard:      newGuardFeeds(live),
		classes:    newRuntimeClasses(live),
	}
	c.access = NewLiveSCCAccess(live, c.changed)
	c.workloads.Store(NewWorkloads(live))
	c.mutators.Store(newMutatorFeeds(live))
	c.relists = newRelister(c.relist, c.burstSize, listener.Answered)
	c.asks = newAsker(c.answer, listener.Answered)
	c.listen()
	c.followGuard()
	return c
}

// Start makes the lists and the dry runs that are asked for, until ctx ends.
func (c *Cluster) Start(ctx context.Context) error {
	return feed.InParallel(ctx, c.relists.run, c.asks.run)
}

// World returns what is known of a namespace, and hands over the changes that have been heard of since the last call.
// It returns false while no namespace can be judged. They are all woken when that ends.
func (c *Cluster) World(ctx context.Context, name string) (plan.World, bool) {
	world, ready := c.Peek(ctx, name)
	if !ready {
		return world, false
	}
	world.ChangedAt, world.Deleted = c.changes.take(name)
	if world.Namespace == nil {
		c.answers.Forget(name)
	}
	return world, true
}

// Peek is World for a reader that writes no label, and so leaves the changes where they are.
func (c *Cluster) Peek(ctx context.Context, name string) (plan.World, bool) {
	world := plan.World{Listed: c.listed(name)}
	rules := c.rules.Load()
	if rules == nil || !c.policies.have(rules.versions) {
		c.skipped.Store(true)
		return world, false
	}
	if c.namespaces.Err() != nil {
		return world, false
	}
	world.Rules = rules.Rules
	world.Namespace, _ = c.namespaces.Get("", name)
	if world.Namespace != nil {
		world.Read(c.holdsOperator(name), func(policy *plan.Policy) plan.Facts {
			return c.factsFor(ctx, policy, world.Namespace)
		})
	}
	// The second look tells a feed that was emptied meanwhile from a namespace that is gone.
	return world, c.namespaces.Err() == nil
}

func (c *Cluster) holdsOperator(namespace string) bool {
	return c.operators.Len(namespace) > 0 && c.operators.Err() == nil
}

func (c *Cluster) factsFor(ctx context.Context, policy *plan.Policy, namespace *plan.Namespace) plan.Facts {
	var facts plan.Facts
	var mutators []dryrun.Mutator
	if policy.ReadsWorkloads() {
		facts = c.readWorkloads(policy, namespace.Name)
		mutators = c.mutators.Load().in(namespace)
	}
	facts.Admission = c.answers.About(namespace, mutators)
	facts.Admission.HasBuilds = c.Served().HasBuilds()
	c.readGuard(&facts.Admission.Guard, policy, namespace)
	byWorkloads := policy.Source == v1alpha1.SourceWorkloads
	if !policy.ReadsSCCs() || byWorkloads && !namespace.MayOptIn() {
		return facts
	}
	access, local, err := c.access.Read(ctx, namespace.Name)
	switch {
	case err == nil:
		facts.Access, facts.Local = access, local
	case byWorkloads && errors.Is(err, kube.ErrAPIMissing): // With no SCCs there is no syncer to wake by an opt-in.
	default:
		facts.GrantsErr = err
		facts.GrantsAwaited = errors.Is(err, feed.ErrLoading) || !byWorkloads && c.access.Feeds().Err() != nil
	}
	return facts
}

// readWorkloads reads none while any kind is loading, or if one of Kubernetes's own cannot be read.
func (c *Cluster) readWorkloads(policy *plan.Policy, namespace string) (facts plan.Facts) {
	from, custom := c.workloads.Load(), policy.Kinds()
	err := c.workloadsErr(from, policy)
	if err == nil {
		facts.Refusals = c.refusals.In(namespace)
		from.Fill(&facts, namespace, custom, len(facts.Refusals) == 0)
		for _, kind := range from.Unreadable(custom) {
			facts.Unread = append(facts.Unread, kind.Advice())
		}
		err = c.workloadsErr(from, policy) // The second look is for a feed that was emptied as it was read.
	}
	if err != nil {
		return plan.Facts{WorkloadsLoading: errors.Is(err, feed.ErrLoading)}
	}
	return facts
}

func (c *Cluster) workloadsErr(workloads *Workloads, policy *plan.Policy) error {
	err := workloads.Err(policy.Kinds())
	if loading := c.mutators.Load().group().Err(); err == nil && errors.Is(loading, feed.ErrLoading) {
		return loading
	}
	return err
}

// WriteNamespace sends a change to a namespace. send returns the namespace as it is then stored, which the next World
// shows and which wakes nothing.
func (c *Cluster) WriteNamespace(name string, send func() (client.Object, error)) (*plan.Namespace, error) {
	stored, err := c.namespaces.Write(client.ObjectKey{Name: name}, send)
	if stored == nil {
		return nil, err
	}
	return *stored, err
}

// Ask has the API server asked a question in the background, and wakes the namespace when it has answered.
func (c *Cluster) Ask(name string, question plan.Question) {
	if !question.IsEmpty() {
		c.asks.request(name, question)
	}
}

func (c *Cluster) answer(ctx context.Context, name string, question plan.Question) {
	if namespace, found := c.namespaces.Get("", name); found {
		mutators := c.mutators.Load().in(namespace)
		// Either may have changed while the question waited.
		if changedAt := c.changes.peek(name); changedAt.After(question.ChangedAt) {
			question.ChangedAt = changedAt
		}
		c.answers.Ask(ctx, namespace, mutators, question)
		c.askAboutGuard(ctx, name, question.Guard)
	}
}

// Names returns the names of all namespaces, in no order.
func (c *Cluster) Names() []string {
	names := make([]string, 0, c.namespaces.Len(""))
	for namespace := range c.namespaces.Each("") {
		names = append(names, namespace.Name)
	}
	return names
}

// Concerned yields the names of the namespaces in which a policy has anything to do or say.
func (c *Cluster) Concerned(policy *plan.Policy) iter.Seq[string] {
	return func(yield func(string) bool) {
		for namespace := range c.namespaces.Each("") {
			holdsOperator := policy.OptInOperatorNamespaces && c.holdsOperator(namespace.Name)
			if policy.Concerns(namespace, holdsOperator) && !yield(namespace.Name) {
				return
			}
		}
	}
}

// Err is nil if the facts that a policy's levels come from can be trusted.
func (c *Cluster) Err(policy *plan.Policy) error {
	var err error
	switch {
	case policy.HandBack:
	case policy.Source == v1alpha1.SourceWorkloads:
		err = c.workloadsErr(c.workloads.Load(), policy)
	default:
		err = c.access.Feeds().Err()
	}
	if err != nil {
		return err
	}
	return c.namespaces.Err()
}

// PartialErr tells of a feed that stops only a part of what a policy does.
func (c *Cluster) PartialErr(policy *plan.Policy) error {
	if !policy.ReadsWorkloads() {
		return nil
	}
	workloads := c.workloads.Load()
	if err := c.workloadsErr(workloads, policy); err != nil {
		return fmt.Errorf("enforce is not tightened: %w", err)
	}
	if unreadable := workloads.Unreadable(policy.Kinds()); len(unreadable) > 0 {
		return HiddenWorkloadsError(unreadable)
	}
	if err := c.mutators.Load().group().Err(); err != nil && !errors.Is(err, kube.ErrAPIMissing) {
		return fmt.Errorf("labels are synced, but every template needs a dry run: %w", err)
	}
	if err := c.operators.Err(); err != nil && policy.OptInOperatorNamespaces {
		return fmt.Errorf("labels are synced, but no namespace is opted in: %w", err)
	}
	if err := c.guardErr(policy); err != nil {
		return fmt.Errorf("labels are synced, but workload exceptions may not be: %w", err)
	}
	if err := c.refusals.Err(); err != nil {
		return fmt.Errorf("labels are synced, but refused pods cannot be seen: %w", err)
	}
	return nil
}
