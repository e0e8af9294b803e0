package facts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	"github.com/posture-operator/posture/internal/podsecurity/dryrun"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

// Scope says what to take stock of.
type Scope struct {
	// Namespace is one namespace's name, or empty for all.
	Namespace string
	// Source is what to judge by. If it is empty, a namespace's policy decides, and with none: SCCs if there are any.
	Source v1alpha1.LevelSource
}

var errNoSCCs = errors.New("--source SCC needs SecurityContextConstraints, and there are none")

// FromCluster lists each resource that is needed once, however many namespaces there are. Whatever the user may not
// read, other than the namespaces, is named in the inventory's Unread.
func FromCluster(
	ctx context.Context, c client.WithWatch, api kubernetes.Interface, server podsecurity.Server, scope Scope,
) (*assess.Inventory, error) {
	r := &clusterReader{client: c, scope: scope, inventory: &assess.Inventory{Server: server, Source: scope.Source}}
	err := feed.InParallel(ctx, readNamespaces(r.inventory, c, scope.Namespace), r.readPolicies, r.readAccess,
		func(ctx context.Context) (err error) {
			r.served, err = Discover(ctx, api.Discovery())
			return err
		})
	if err != nil {
		return nil, err
	}
	inventory, custom := r.inventory, r.inventory.Policies.Kinds()
	workloads, err := r.readWorkloads(ctx, custom)
	if err != nil {
		return nil, err
	}
	// Events only add to what the workloads show, so an answer without them is still whole.
	refusals := NewRefusals(c, client.InNamespace(scope.Namespace))
	if err := refusals.Load(ctx); err != nil {
		inventory.Warnings = append(inventory.Warnings, "refused pods cannot be shown: "+err.Error())
	}
	r.readGuard(ctx)
	slices.Sort(inventory.Unread)
	namespaces := map[string]*plan.Namespace{}
	for _, namespace := range inventory.Namespaces {
		namespaces[namespace.Name] = namespace
	}
	r.admission = admissionReader{dryrun.New(api.CoreV1(), c), newMutatorFeeds(c).with(r.served)}
	inventory.Facts = func(name string) plan.Facts {
		facts := plan.Facts{Access: r.index, Refusals: refusals.In(name), Admission: r.admissionOf(namespaces[name])}
		if facts.Access != nil {
			facts.Local = r.access.Local(name)
		}
		workloads.Fill(&facts, name, custom, false)
		return facts
	}
	return inventory, feed.InParallel(ctx, r.readAdmission, r.readOperators)
}

// readWorkloads reads the named kinds, and then the others that own pods.
func (r *clusterReader) readWorkloads(ctx context.Context, named []schema.GroupKind) (*Workloads, error) {
	first := NewWorkloads(r.client, client.InNamespace(r.scope.Namespace)).With(r.served, named, nil)
	load(ctx, append(first.BuiltIn(), first.Custom()...))
	learned, err := learnedKinds{}.learn(ctx, r.client, r.served, r.scope.Namespace, first.owners.all())
	if err != nil {
		return nil, fmt.Errorf("asking which kinds you may list: %w", err)
	}
	for _, resource := range learned.forbidden {
		r.inventory.Warnings = append(r.inventory.Warnings,
			fmt.Sprintf("you may not list %s, which own pods, so only those with a pod are judged", resource))
	}
	workloads := first.With(r.served, named, learned.readable)
	load(ctx, workloads.CustomSince(first, func(string) {}))
	for _, kind := range workloads.Unreadable(named) {
		if kind.Resource.Resource == "" {
			r.inventory.Unread = append(r.inventory.Unread, kind.Err.Error())
		} else if err := r.tolerate(kind.Resource.String(), kind.Err); err != nil {
			return nil, err
		}
	}
	return workloads, nil
}

type clusterReader struct {
	client    client.WithWatch
	scope     Scope
	inventory *assess.Inventory
	served    Served
	admission admissionReader
	// access and its cluster-wide half, index, are of use only if index is not nil.
	access *SCCAccess
	index  *scc.Access

	// mu guards the inventory's Unread.
	mu sync.Mutex
}

// tolerate turns a refusal into an entry of Unread, and returns any other error.
func (r *clusterReader) tolerate(what string, err error) error {
	if !apierrors.IsForbidden(err) {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inventory.Unread = append(r.inventory.Unread, "you may not list "+what)
	if r.scope.Namespace != "" && r.isBeyondTeam(what) {
		r.inventory.BeyondTeam = append(r.inventory.BeyondTeam, "you may not list "+what)
	}
	return nil
}

const sccGrants = "the SCCs and the grants to use them"

// isBeyondTeam is true of the cluster's settings, and of PodTemplates, from which Kubernetes makes no pods.
func (r *clusterReader) isBeyondTeam(what string) bool {
	return what == Policies(r.client).Resource || what == sccGrants || what == "podtemplates"
}

func (r *clusterReader) readPolicies(ctx context.Context) error {
	var policies v1alpha1.PodSecurityPolicySyncList
	resource := Policies(r.client).Resource
	err := feed.ListIfServed(r.client, resource, &policies)(ctx)
	r.inventory.SetPolicies(policies.Items)
	r.inventory.PoliciesUnread = err != nil
	return r.tolerate(resource, err)
}

// readAccess leaves the inventory without SCCs unless all of who may use them can be read.
func (r *clusterReader) readAccess(ctx context.Context) error {
	if r.scope.Source == v1alpha1.SourceWorkloads {
		return nil
	}
	var sccs securityv1.SecurityContextConstraintsList
	err := feed.ListIfServed(r.client, sccResource, &sccs, client.Limit(1))(ctx)
	if err == nil && len(sccs.Items) > 0 {
		r.access = NewSCCAccess(r.client, client.InNamespace(r.scope.Namespace))
		if err = r.access.Feeds().Load(ctx); err == nil {
			r.index = r.access.Cluster()
		}
	}
	if r.scope.Source == v1alpha1.SourceSCC && r.index == nil {
		return cmp.Or(err, errNoSCCs)
	}
	return r.tolerate(sccGrants, err)
}

func (r *clusterReader) readOperators(ctx context.Context) error {
	if !slices.ContainsFunc(r.inventory.Policies, func(p *plan.Policy) bool { return p.OptInOperatorNamespaces }) {
		return nil
	}
	operators := NewOperatorNamespaces(r.client, client.InNamespace(r.scope.Namespace))
	if err := operators.Load(ctx); err != nil && !errors.Is(err, kube.ErrAPIMissing) {
		return r.tolerate("clusterserviceversions.operators.coreos.com", err)
	}
	r.inventory.HoldsOperator = map[string]bool{}
	for _, namespace := range operators.Namespaces() {
		r.inventory.HoldsOperator[namespace] = true
	}
	return nil
}

func readNamespaces(i *assess.Inventory, c client.WithWatch, only string) func(context.Context) error {
	return func(ctx context.Context) error {
		if only == "" {
			f := NewNamespaces(c)
			err := f.Load(ctx)
			i.Namespaces = f.In("")
			return err
		}
		// Whoever works in one namespace may often get it, but not list them all.
		var namespace corev1.Namespace
		if err := c.Get(ctx, client.ObjectKey{Name: only}, &namespace); err != nil {
			return fmt.Errorf("reading namespace %s: %w", only, err)
		}
		i.Namespaces = []*plan.Namespace{new(plan.NewNamespace(&namespace))}
		return nil
	}
}
