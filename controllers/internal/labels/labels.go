// Package labels keeps the Pod Security labels of PodSecurityPolicySyncs.
package labels

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/facts/levels"
	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// The policies:
// +kubebuilder:rbac:groups=posture-operator.io,resources=podsecuritypolicysyncs,verbs=list;watch
// +kubebuilder:rbac:groups=posture-operator.io,resources=podsecuritypolicysyncs/status,verbs=update
// The labels:
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch;patch
// Who may use which SCC, and whether an SCC is gone for good or only while its CRD is replaced:
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=list;watch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;rolebindings;clusterroles;clusterrolebindings,verbs=list;watch
// +kubebuilder:rbac:groups=security.openshift.io,resources=securitycontextconstraints,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=securitycontextconstraints.security.openshift.io,verbs=get
// What an enforce label must not break:
// +kubebuilder:rbac:groups="",resources=pods;podtemplates;replicationcontrollers,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=deployments;replicasets;statefulsets;daemonsets,verbs=list;watch
// +kubebuilder:rbac:groups=batch,resources=jobs;cronjobs,verbs=list;watch
// Which namespaces hold an operator:
// +kubebuilder:rbac:groups=operators.coreos.com,resources=clusterserviceversions,verbs=list;watch

const (
	// labelWorkers keeps the API server busy in a first sync without crowding out its other clients.
	labelWorkers = 16
	// statusPause gathers the changes of many namespaces into one status write.
	statusPause = time.Second
	// serverPause is how often the server's version is read, since an upgrade changes what latest means.
	serverPause = time.Minute
)

// podSecurity is two loops and what they share. One is keyed by namespace: it writes labels, and notes each result in
// the ledger. The other is keyed by policy: it says which policies are in force, and sums the ledger up in status.
type podSecurity struct {
	loop.Env

	discovery  discovery.ServerVersionInterface
	policies   *feed.Feed[v1alpha1.PodSecurityPolicySync]
	namespaces *feed.Feed[*podsecurity.Namespace]
	access     *levels.LiveSCCAccess
	workloads  levels.Workloads
	operators  *feed.Feed[string]

	inForce    atomic.Pointer[labelRules]
	serverRead time.Time // Only the policy loop, which has one worker, touches it.
	ledger     labelLedger

	mu                          sync.RWMutex
	namespaceQueue, policyQueue loop.Queue
}

// labelRules are what every namespace is judged by. They are replaced whole, never changed.
type labelRules struct {
	policies podsecurity.Policies
	invalid  map[string]error
	server   podsecurity.Server
}

// Setup adds the controllers of PodSecurityPolicySync.
func Setup(env loop.Env) error {
	config := rest.CopyConfig(env.Manager.GetConfig())
	config.Timeout = 30 * time.Second
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return fmt.Errorf("making a discovery client: %w", err)
	}
	r := &podSecurity{
		Env: env, discovery: server,
		policies:   feed.New(levels.Policies(env.Live), func(p *v1alpha1.PodSecurityPolicySync) (v1alpha1.PodSecurityPolicySync, bool) { return *p, true }),
		namespaces: levels.NewNamespaces(env.Live),
		workloads:  levels.NewWorkloads(env.Live),
		operators:  levels.NewOperatorNamespaces(env.Live),
	}
	r.access = levels.NewLiveSCCAccess(env.Live, r.wake)
	r.inForce.Store(&labelRules{})
	r.listen()

	byNamespace := loop.Options()
	byNamespace.MaxConcurrentReconciles = labelWorkers
	byNamespace.ReconciliationTimeout = time.Minute
	return errors.Join(
		metrics.Registry.Register(labelMetrics{&r.ledger}),
		ctrl.NewControllerManagedBy(env.Manager).Named("podsecurity-namespace").WithOptions(byNamespace).
			WatchesRawSource(r.keepQueue(&r.namespaceQueue)).
			Complete(reconcileByName(r.reconcileNamespace)),
		ctrl.NewControllerManagedBy(env.Manager).Named("podsecurity-policy").WithOptions(loop.Options()).
			WatchesRawSource(source.Func(r.listenToPolicies)).
			WatchesRawSource(r.keepQueue(&r.policyQueue)).
			Complete(reconcileByName(r.reconcilePolicy)),
	)
}

type reconcileByName func(ctx context.Context, name string) (ctrl.Result, error)

func (f reconcileByName) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	return f(ctx, request.Name)
}

// keepQueue lets the feeds' listeners reach a controller's queue once it runs, which is once we lead.
func (r *podSecurity) keepQueue(target *loop.Queue) source.Source {
	return source.Func(func(_ context.Context, q loop.Queue) error {
		r.mu.Lock()
		*target = q
		r.mu.Unlock()
		r.wake("")
		return nil
	})
}

// listenToPolicies queues a policy whose spec has changed, and all of them when their feed has been filled or has failed.
func (r *podSecurity) listenToPolicies(_ context.Context, q loop.Queue) error {
	r.policies.OnChange(func(c feed.Change[v1alpha1.PodSecurityPolicySync]) {
		if c.Old == nil || c.New == nil || c.Old.Generation != c.New.Generation {
			q.Add(loop.Request(c.Key.Name))
		}
	})
	all := func() {
		q.Add(loop.Request("")) // This names no policy, and so still runs when the last one has gone.
		for _, policy := range r.policies.In("") {
			q.Add(loop.Request(policy.Name))
		}
	}
	r.policies.OnRefresh(all)
	all()
	return nil
}

func (r *podSecurity) listen() {
	r.policies.Enable(true)
	r.namespaces.OnChange(func(c feed.Change[*podsecurity.Namespace]) { r.wake(c.Key.Name) })
	r.operators.OnChange(func(c feed.Change[string]) { r.wake(c.Key.Namespace) })
	for _, f := range r.workloads {
		f.OnChange(func(c feed.Change[podsecurity.Workload]) { r.wake(c.Key.Namespace) })
	}
	for _, group := range []feed.Group{{r.policies}, {r.namespaces}, {r.operators}, r.workloads.Feeds(), r.access.Feeds()} {
		for _, f := range group {
			f.OnRefresh(func() {
				if group.Err() == nil {
					r.wake("")
				}
				r.wakeStatus()
			})
		}
		r.Feeds.Add(group...)
	}
}

// wake queues one namespace, or with "" all of them. All go behind any one, so that a new grant is not kept waiting
// by a first sync.
func (r *podSecurity) wake(namespace string) {
	r.mu.RLock()
	q := r.namespaceQueue
	r.mu.RUnlock()
	switch {
	case q == nil:
	case namespace != "":
		q.Add(loop.Request(namespace))
	default:
		names := r.ledger.names() // These include namespaces that went while nothing watched.
		for _, n := range r.namespaces.In("") {
			names = append(names, n.Name)
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			addLast(q, loop.Request(name))
		}
	}
}

func addLast(q loop.Queue, request ctrl.Request) {
	if prioritized, ok := q.(priorityqueue.PriorityQueue[ctrl.Request]); ok {
		prioritized.AddWithOpts(priorityqueue.AddOpts{Priority: new(handler.LowPriority)}, request)
		return
	}
	q.Add(request)
}

func (r *podSecurity) wakeStatus() {
	r.mu.RLock()
	q := r.policyQueue
	r.mu.RUnlock()
	if q == nil {
		return
	}
	for _, policy := range r.inForce.Load().policies {
		q.AddAfter(loop.Request(policy.Name), statusPause)
	}
}
