package facts

import (
	"context"
	"errors"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	nodev1 "k8s.io/api/node/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/guard"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// maxWitnesses is how many namespaces are tried to learn which runtime classes are exempt.
const maxWitnesses = 3

// guardFeeds follow the admission policy behind workload exceptions, and its binding.
type guardFeeds struct{ policy, binding *feed.Feed[guard.Stored] }

func newGuardFeeds(c client.WithWatch) guardFeeds {
	source := func(resource string, list client.ObjectList) feed.Source {
		return feed.Source{
			Client: c, Resource: resource + "." + admissionv1.GroupName, List: list,
			Options: []client.ListOption{client.MatchingFields{"metadata.name": guard.Name}},
		}
	}
	return guardFeeds{
		feed.New(source("validatingadmissionpolicies", &admissionv1.ValidatingAdmissionPolicyList{}),
			func(policy *admissionv1.ValidatingAdmissionPolicy) (guard.Stored, bool) {
				return guard.StoredAs(policy, policy.Spec), true
			}),
		feed.New(source("validatingadmissionpolicybindings", &admissionv1.ValidatingAdmissionPolicyBindingList{}),
			func(binding *admissionv1.ValidatingAdmissionPolicyBinding) (guard.Stored, bool) {
				return guard.StoredAs(binding, binding.Spec), true
			}),
	}
}

func (g guardFeeds) group() feed.Group { return feed.Group{g.policy, g.binding} }

// stored is nil if they cannot be read.
func (g guardFeeds) stored() *guard.Stored {
	before := g.group().Err()
	policy, _ := g.policy.Get("", guard.Name)
	binding, _ := g.binding.Get("", guard.Name)
	if before != nil || g.group().Err() != nil {
		return nil
	}
	return new(policy.And(binding))
}

func newRuntimeClasses(c client.WithWatch) *feed.Feed[string] {
	source := feed.Source{Client: c, Resource: "runtimeclasses." + nodev1.GroupName, List: &nodev1.RuntimeClassList{}}
	return feed.New(source, func(class client.Object) (string, bool) { return class.GetName(), true })
}

// followGuard wakes the guarded namespaces, and no others, when the admission policy or a runtime class changes.
func (c *Cluster) followGuard() {
	wake := func() {
		var guarded []string
		for namespace := range c.namespaces.Each("") {
			if namespace.Guard != nil {
				guarded = append(guarded, namespace.Name)
			}
		}
		for _, name := range guarded {
			c.listener.Namespace(name)
		}
	}
	c.guard.policy.OnChange(func(feed.Change[guard.Stored]) { wake() })
	c.guard.binding.OnChange(func(feed.Change[guard.Stored]) { wake() })
	c.classes.OnChange(func(feed.Change[string]) { wake() })
	for _, f := range c.guardGroup() {
		f.OnRefresh(wake)
		f.OnRefresh(c.listener.Health)
	}
	c.hub.Add(c.guardGroup()...)
}

func (c *Cluster) guardGroup() feed.Group { return append(c.guard.group(), c.classes) }

// readGuard adds what a namespace needs that has a guard, or may get one.
func (c *Cluster) readGuard(into *plan.GuardFacts, policy *plan.Policy, namespace *plan.Namespace) {
	if namespace.Guard != nil || len(policy.WorkloadExceptions) > 0 {
		into.Stored, into.Classes = c.guard.stored(), c.classes.In("")
	}
}

func (c *Cluster) askAboutGuard(ctx context.Context, name string, question plan.GuardQuestion) {
	var witnesses []string
	if len(question.Classes) > 0 {
		witnesses = c.witnesses()
	}
	c.answers.AskAboutGuard(ctx, name, question, witnesses)
}

// witnesses returns a few namespaces whose labels refuse or warn of a privileged pod.
func (c *Cluster) witnesses() []string {
	objects := []podsecurity.Level{podsecurity.Restricted, podsecurity.Baseline}
	var names []string
	for namespace := range c.namespaces.Each("") {
		warns := slices.Contains(objects, namespace.Level(v1alpha1.ModeWarn))
		if !namespace.Terminating && (warns || namespace.Enforces(podsecurity.Baseline)) {
			names = append(names, namespace.Name)
		}
		if len(names) == maxWitnesses {
			break
		}
	}
	return names
}

// guardErr tells of a feed without which no label is loosened for a policy's workload exceptions.
func (c *Cluster) guardErr(policy *plan.Policy) error {
	if err := c.guardGroup().Err(); len(policy.WorkloadExceptions) > 0 && !errors.Is(err, feed.ErrLoading) {
		return err
	}
	return nil
}

// readGuard makes a command show the enforce label, and not the guard's level, where the guard is not in force.
func (r *clusterReader) readGuard(ctx context.Context) {
	inventory := r.inventory
	if !slices.ContainsFunc(inventory.Namespaces, func(n *plan.Namespace) bool { return n.Guard != nil }) {
		return
	}
	feeds := newGuardFeeds(r.client)
	if err := feeds.group().Load(ctx); err != nil {
		inventory.Warnings = append(inventory.Warnings,
			"the guard of workload exceptions is taken to be in force, but could not be checked: "+err.Error())
		return
	}
	if stored := feeds.stored(); stored != nil && stored.Intact {
		return
	}
	inventory.Warnings = append(inventory.Warnings, "the ValidatingAdmissionPolicy "+guard.Name+" or its binding is "+
		"deleted or edited, so namespaces with workload exceptions enforce only their loosened labels")
	for _, namespace := range inventory.Namespaces {
		namespace.Guard = nil
	}
}
