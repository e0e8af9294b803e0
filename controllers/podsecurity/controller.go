// Package podsecurity keeps the Pod Security labels of PodSecurityPolicySyncs, with four loops over one copy of the
// cluster:
//
//   - one puts the policies in force;
//   - one, keyed by namespace, takes a pure step and sends its write;
//   - one, keyed by policy, sums up the steps' results in status;
//   - one, keyed by namespace, keeps the teams' reports.
package podsecurity

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
)

// The policies:
// +kubebuilder:rbac:groups=posture-operator.io,resources=podsecuritypolicysyncs,verbs=list;watch
// +kubebuilder:rbac:groups=posture-operator.io,resources=podsecuritypolicysyncs/status,verbs=update
// The labels:
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch;patch
// Who may use which SCC, and whether an SCC is gone for good or only while its CRD is replaced:
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=list;watch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;rolebindings;clusterroles;clusterrolebindings,verbs=list;watch
// +kubebuilder:rbac:groups=security.openshift.io,resources=securitycontextconstraints,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=securitycontextconstraints.security.openshift.io,verbs=get
// Which namespaces hold an operator:
// +kubebuilder:rbac:groups=operators.coreos.com,resources=clusterserviceversions,verbs=list;watch
// Which runtime classes to try, so that the guard of workload exceptions exempts those that the API server does:
// +kubebuilder:rbac:groups=node.k8s.io,resources=runtimeclasses,verbs=list;watch
// Whose pods are being refused:
// +kubebuilder:rbac:groups="",resources=events,verbs=list;watch

// The revision that a rollback returns to:
// +kubebuilder:rbac:groups=apps,resources=controllerrevisions,verbs=list;watch
// What may change a new pod:
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations;mutatingadmissionpolicies;mutatingadmissionpolicybindings,verbs=list;watch
// What admission makes of a template, in dry runs only, and that a pod of an exempt runtime class is still there:
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;create

const (
	// namespaceWorkers keep the API server busy in a first sync without crowding out its other clients.
	namespaceWorkers = 16
	reportWorkers    = 4
	// refreshPause is how often the server's version and kinds are read.
	refreshPause = 15 * time.Second
	// rulesKey is the one key of the loop that puts the policies in force.
	rulesKey = "rules"
)

type reconciler struct {
	controllers.Env

	cluster *podfacts.Cluster
	memory  memoryStore
	events  *eventSender
	reports *reportWriter
	// refreshErr is why the policies could not be put in force when that was last tried.
	refreshErr lastError
	// urgent has the namespaces that have changed themselves, until a step has dealt with that.
	urgent nameSet

	rulesQueue, namespaceQueue, statusQueue, reportQueue queue
}

// Setup adds the controllers of PodSecurityPolicySync.
func Setup(env controllers.Env) error {
	config := kube.RetryingReads(env.Manager.GetConfig())
	config.Timeout, config.WarningHandlerWithContext = 30*time.Second, rest.NoWarnings{}
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("making a client for discovery and dry runs: %w", err)
	}
	r := &reconciler{Env: env, events: newEventSender(env.Reporter)}
	listener := podfacts.Listener{Namespace: r.wake, Answered: r.resume, Health: r.wakeStatus}
	r.cluster = podfacts.NewCluster(env.Live, api, env.Feeds, listener)
	r.reports = newReportWriter(env.Live, env.Feeds, r.wakeReport, r.wakeStatus)
	r.cluster.Policies().OnChange(r.policyChanged)
	r.cluster.Policies().OnRefresh(func() { r.rulesQueue.add(rulesKey) })

	return errors.Join(
		metrics.Registry.Register(labelMetrics{&r.memory}),
		env.Manager.Add(manager.RunnableFunc(r.cluster.Start)),
		env.Manager.Add(manager.RunnableFunc(r.events.run)),
		r.rulesQueue.start(env.Manager, "podsecurity-rules", 1, r.refreshRules, func() { r.rulesQueue.add(rulesKey) }),
		r.namespaceQueue.start(env.Manager, "podsecurity-namespace", namespaceWorkers, r.sync, func() { r.wake("") }),
		r.statusQueue.start(env.Manager, "podsecurity-policy", 1, r.writeStatus, r.wakeStatus),
		r.reportQueue.start(env.Manager, "podsecurity-report", reportWorkers, r.writeReport, func() { r.wakeReport("") }),
	)
}

func (r *reconciler) policyChanged(change feed.Change[*v1alpha1.PodSecurityPolicySync]) {
	if change.Old == nil || change.New == nil || (*change.Old).Generation != (*change.New).Generation {
		r.rulesQueue.add(rulesKey)
	}
	r.statusQueue.addSoon(change.Key.Name)
}

// refreshRules puts the stored policies in force.
func (r *reconciler) refreshRules(ctx context.Context, _ string) (ctrl.Result, error) {
	policies, err := loop.Policies(r.cluster.Policies())
	if err != nil {
		return loop.Result(err)
	}
	err = r.cluster.Refresh(ctx, policies)
	r.reports.follow(r.cluster.Served())
	if r.refreshErr.set(err) {
		r.wakeStatus()
	}
	if err != nil {
		return loop.Result(err)
	}
	return ctrl.Result{RequeueAfter: refreshPause}, nil
}

// wake queues one namespace, or with "" all of them. All go behind any one, so that a new grant is not kept waiting
// by a first sync.
func (r *reconciler) wake(namespace string) {
	if namespace != "" {
		r.urgent.add(namespace)
		r.namespaceQueue.add(namespace)
		return
	}
	// The memory also has namespaces that went while nothing watched.
	r.namespaceQueue.addLast(append(r.memory.names(), r.cluster.Names()...))
}

// resume queues a namespace that has waited for an answer, as far ahead as it stood before. So the thousands of a first
// sync do not get in front of one new grant.
func (r *reconciler) resume(namespace string) {
	if r.urgent.has(namespace) {
		r.namespaceQueue.add(namespace)
		return
	}
	r.namespaceQueue.addLast([]string{namespace})
}

func (r *reconciler) wakeReport(namespace string) {
	if namespace != "" {
		r.reportQueue.addSoon(namespace)
		return
	}
	r.reportQueue.addLast(r.cluster.Names())
}

func (r *reconciler) wakeStatus() {
	for policy := range r.cluster.Policies().Each("") {
		r.statusQueue.addSoon(policy.Name)
	}
}
