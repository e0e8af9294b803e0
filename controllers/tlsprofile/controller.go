// Package tlsprofile keeps the KubeletConfigs of TLSProfilePolicies.
package tlsprofile

import (
	"context"
	"errors"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/tlsprofile"
	tlsfacts "github.com/posture-operator/posture/internal/tlsprofile/facts"
)

// The policies, and their status:
// +kubebuilder:rbac:groups=posture-operator.io,resources=tlsprofilepolicies,verbs=list;watch
// +kubebuilder:rbac:groups=posture-operator.io,resources=tlsprofilepolicies/status,verbs=update
// The pools to select, and their progress:
// +kubebuilder:rbac:groups=machineconfiguration.openshift.io,resources=machineconfigpools,verbs=list;watch
// Our KubeletConfigs, and the others that they must not wipe:
// +kubebuilder:rbac:groups=machineconfiguration.openshift.io,resources=kubeletconfigs,verbs=list;watch;create;update;delete
// The kubelet.conf that a pool really gets:
// +kubebuilder:rbac:groups=machineconfiguration.openshift.io,resources=machineconfigs,verbs=get
// The profile to inherit:
// +kubebuilder:rbac:groups=config.openshift.io,resources=apiservers,resourceNames=cluster,verbs=list;watch
// Whether the kubelets are new enough for a profile's groups:
// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch
// Whether objects are missing only because their CRD is being deleted:
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=kubeletconfigs.machineconfiguration.openshift.io;machineconfigpools.machineconfiguration.openshift.io,verbs=get

// reconciler reconciles all TLSProfilePolicies in one pass, since they share pools and hand KubeletConfigs to each
// other. Its feeds serve to wake it: whatever can reboot a pool is decided on a live read, but for the nodes'
// versions.
type reconciler struct {
	controllers.Env

	policies                  *feed.Feed[*v1alpha1.TLSProfilePolicy]
	pools, configs, apiServer *feed.Feed[string]
	nodes                     *feed.Feed[tlsprofile.Node]
	rollouts                  *Rollouts

	// allConfigs runs with no policy too, since our objects outlive theirs. It shares a watch with configs, which a new
	// policy starts afresh: where the API has long been missing, allConfigs alone would look for it only rarely.
	allConfigs *feed.Feed[mcfgv1.KubeletConfig]
	leftBehind leftBehindReporter
}

// Setup adds the loop that keeps the KubeletConfigs of TLSProfilePolicies. It notes their rollouts as it goes.
func Setup(env controllers.Env, rollouts *Rollouts) error {
	startTLSMetrics()
	versions := func(source feed.Source) *feed.Feed[string] {
		return feed.New(source, func(object client.Object) (string, bool) { return object.GetResourceVersion(), true })
	}
	policies := feed.New(tlsfacts.Policies(env.Live),
		func(p *v1alpha1.TLSProfilePolicy) (*v1alpha1.TLSProfilePolicy, bool) { return p, true })
	pools := feed.Source{Client: env.Live, Resource: tlsfacts.PoolsResource, List: &mcfgv1.MachineConfigPoolList{}}
	r := &reconciler{
		Env:       env,
		policies:  policies,
		pools:     versions(pools),
		configs:   versions(tlsfacts.KubeletConfigs(env.Live)),
		apiServer: versions(tlsfacts.APIServer(env.Live)),
		nodes:     feed.New(tlsfacts.Nodes(env.Live), tlsprofile.NewNode),
		allConfigs: feed.New(tlsfacts.KubeletConfigs(env.Live), func(k *mcfgv1.KubeletConfig) (mcfgv1.KubeletConfig, bool) {
			return *k, true
		}),
		rollouts:   rollouts,
		leftBehind: leftBehindReporter{events: env.Reporter},
	}
	all := loop.Request("all")
	builder := ctrl.NewControllerManagedBy(env.Manager).Named("tlsprofilepolicy").WithOptions(loop.Options()).
		WatchesRawSource(loop.WhenChanged(r.policies, all)).WatchesRawSource(loop.WhenChanged(r.nodes, all)).
		WatchesRawSource(loop.WhenChanged(r.allConfigs, all))
	r.policies.Enable(true)
	r.allConfigs.Enable(true)
	env.Feeds.Add(r.policies, r.pools, r.configs, r.allConfigs, r.apiServer, r.nodes)
	for _, f := range []*feed.Feed[string]{r.pools, r.configs, r.apiServer} {
		builder = builder.WatchesRawSource(loop.WhenChanged(f, all))
	}
	return builder.Complete(r)
}

// Reconcile plans, writes and reports for each policy. A failure of one stops no other.
func (r *reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	afterRelease, releaseErr := loop.Result(r.release(ctx))
	cluster, err := r.read(ctx)
	if err != nil {
		if apierrors.IsForbidden(err) {
			// Without permission we cannot see rollouts. Clear them, so that OLM can install the fix.
			r.rollouts.set(nil)
		}
		return loop.Result(errors.Join(err, releaseErr))
	}
	var (
		reported []*v1alpha1.TLSProfilePolicy
		pools    []tlsprofile.PoolPlan
		failures = []error{releaseErr}
		waits    = []time.Duration{afterRelease.RequeueAfter}
	)
	if cluster.Err == nil || errors.Is(cluster.Err, kube.ErrAPIMissing) {
		r.leftBehind.report(cluster)
	} else {
		// The last answer stands. With no policy, nothing else would try again.
		waits = append(waits, leftBehindRetry)
	}
	for i := range cluster.Policies {
		policy := &cluster.Policies[i]
		if policy.DeletionTimestamp != nil {
			continue
		}
		plan := cluster.Plan(policy, time.Now())
		err := r.converge(ctx, policy, &plan)
		updated, unwritten := r.report(ctx, policy, &plan, err)
		next, err := loop.Result(errors.Join(err, unwritten))
		reported = append(reported, updated)
		failures = append(failures, err)
		waits = append(waits, next.RequeueAfter)
		for _, pool := range plan.Pools {
			waits = append(waits, pool.Recheck)
		}
		if !policy.Spec.DryRun {
			pools = append(pools, plan.Pools...)
		}
	}
	r.rollouts.set(reported)
	countTLSPools(pools)

	waits = slices.DeleteFunc(waits, func(wait time.Duration) bool { return wait <= 0 })
	err = errors.Join(failures...)
	if err != nil || len(waits) == 0 {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: slices.Min(waits)}, nil
}

// release frees our objects from what could delete them or their MachineConfigs, whatever state their policies are in.
// A copy that is out of date is refused as a conflict.
func (r *reconciler) release(ctx context.Context) error {
	var failures []error
	for _, write := range r.cachedConfigs().Releases() {
		failures = append(failures, client.IgnoreNotFound(r.send(ctx, write)))
	}
	return errors.Join(failures...)
}

// cachedConfigs is a cluster of KubeletConfigs alone. It has none while they cannot be read.
func (r *reconciler) cachedConfigs() *tlsprofile.Cluster {
	if r.allConfigs.Err() != nil {
		return &tlsprofile.Cluster{}
	}
	return &tlsprofile.Cluster{Configs: r.allConfigs.In("")}
}

// read follows the platform's other resources only while there is a policy, or a KubeletConfig of ours.
func (r *reconciler) read(ctx context.Context) (*tlsprofile.Cluster, error) {
	policies, err := loop.Policies(r.policies)
	if err != nil {
		return nil, err
	}
	needed := len(policies) > 0 || r.cachedConfigs().HasOurConfigs()
	r.pools.Enable(needed)
	r.configs.Enable(len(policies) > 0)
	r.apiServer.Enable(slices.ContainsFunc(policies, func(p *v1alpha1.TLSProfilePolicy) bool {
		return p.Spec.TLSSecurityProfile == nil
	}))
	if !needed {
		r.nodes.Enable(false)
		// While the watch is down, it is not known that nothing is left behind.
		return &tlsprofile.Cluster{Err: r.allConfigs.Err()}, nil
	}

	cluster, err := tlsfacts.Read(ctx, r.Live)
	if err != nil {
		return nil, err
	}
	cluster.Err = orWatchForbidden(cluster.Err, r.pools, r.configs)
	cluster.APIServerErr = orWatchForbidden(cluster.APIServerErr, r.apiServer)
	r.nodes.Enable(cluster.NeedsNodes())
	cluster.NodesErr = r.nodes.Err()
	if cluster.NodesErr == nil {
		cluster.Nodes, cluster.NodesErr = r.nodes.In(""), r.nodes.Err()
	}
	return cluster, nil
}

// orWatchForbidden returns err, else the refusal of a watch: we could read, but would not hear of the next change. A
// feed that fails in any other way wakes us when it is over that.
func orWatchForbidden(err error, feeds ...*feed.Feed[string]) error {
	for _, f := range feeds {
		refusal := f.Err()
		if err == nil && apierrors.IsForbidden(refusal) {
			err = refusal
		}
	}
	return err
}
