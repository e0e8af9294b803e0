// Package podsecurity keeps the Pod Security labels of PodSecurityPolicySyncs.
package podsecurity

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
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
// Whose pods are being refused:
// +kubebuilder:rbac:groups="",resources=events,verbs=list;watch

const (
	// labelWorkers keeps the API server busy in a first sync without crowding out its other clients.
	labelWorkers = 16
	// statusPause gathers the changes of many namespaces into one status write.
	statusPause = time.Second
	// discoveryPause is how often the server's version and kinds are read. An upgrade changes what latest means, and a
	// new CRD may hold pod templates.
	discoveryPause = 15 * time.Second
)

// podSecurity is two loops and what they share. One is keyed by namespace: it writes labels, and notes each result in
// the ledger. The other is keyed by policy: it says which policies are in force, and sums the ledger up in status.
type podSecurity struct {
	controllers.Env

	discovery  discovery.DiscoveryInterface
	policies   *feed.Feed[v1alpha1.PodSecurityPolicySync]
	namespaces *feed.Feed[*plan.Namespace]
	access     *podfacts.LiveSCCAccess
	operators  *feed.Feed[string]
	refusals   *feed.Feed[plan.Refusal]
	workloads  atomic.Pointer[podfacts.Workloads]
	reports    reportFeeds

	inForce    atomic.Pointer[labelRules]
	serverRead time.Time // Only the policy loop, which has one worker, touches it.
	ledger     labelLedger
	served     servedKinds
	deleted    deletedRuns
	heard      lastChanges
	confirmed  confirmations
	events     chan *loop.NamespaceEvent
	admission  admissionProbe

	mu                          sync.RWMutex
	namespaceQueue, policyQueue loop.Queue
}

// labelRules are what every namespace is judged by. They are replaced whole, never changed.
type labelRules struct {
	policies plan.Policies
	invalid  map[string]error
	server   podsecurity.Server
	// generations has every stored policy, valid or not. It is nil until the policies have been read.
	generations map[types.UID]int64
}

func (r *labelRules) anyPolicy(is func(*plan.Policy) bool) bool {
	return slices.ContainsFunc(r.policies, is)
}

// Setup adds the controllers of PodSecurityPolicySync.
func Setup(env controllers.Env) error {
	config := rest.CopyConfig(env.Manager.GetConfig())
	config.Timeout, config.WarningHandlerWithContext = 30*time.Second, rest.NoWarnings{}
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("making a client for discovery and dry runs: %w", err)
	}
	r := &podSecurity{
		Env: env, discovery: api.Discovery(), admission: admissionProbe{core: api.CoreV1().RESTClient(), classes: map[string]time.Time{}},
		policies:   feed.New(podfacts.Policies(env.Live), func(p *v1alpha1.PodSecurityPolicySync) (v1alpha1.PodSecurityPolicySync, bool) { return *p, true }),
		namespaces: podfacts.NewNamespaces(env.Live),
		operators:  podfacts.NewOperatorNamespaces(env.Live),
		refusals:   podfacts.NewRefusals(env.Live),
		reports:    newReportFeeds(env.Live),
		confirmed:  confirmations{slots: semaphore.NewWeighted(maxConfirming)},
		events:     make(chan *loop.NamespaceEvent, maxWaitingEvents),
	}
	r.access = podfacts.NewLiveSCCAccess(env.Live, r.grantsChanged)
	r.workloads.Store(podfacts.NewWorkloads(env.Live))
	r.inForce.Store(&labelRules{})
	r.listen()

	byNamespace := loop.Options()
	byNamespace.MaxConcurrentReconciles = labelWorkers
	byNamespace.ReconciliationTimeout = time.Minute
	return errors.Join(
		metrics.Registry.Register(labelMetrics{&r.ledger}),
		env.Manager.Add(manager.RunnableFunc(r.sendEvents)),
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
