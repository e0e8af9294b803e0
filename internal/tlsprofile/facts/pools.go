// Package facts reads what decides kubelet TLS: pools, KubeletConfigs, MachineConfigs and the cluster's profile.
package facts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/tlsprofile"
)

// The resources behind a TLSProfilePolicy. Each is also the name of its CRD.
const (
	PoolsResource          = "machineconfigpools.machineconfiguration.openshift.io"
	KubeletConfigsResource = "kubeletconfigs.machineconfiguration.openshift.io"
	APIServersResource     = "apiservers.config.openshift.io"

	machineConfigsResource = "machineconfigs.machineconfiguration.openshift.io"
	tlsPoliciesResource    = "tlsprofilepolicies.posture-operator.io"
)

// clusterAPIServer narrows a list or watch to the one APIServer that counts.
var clusterAPIServer = client.MatchingFields{"metadata.name": "cluster"}

// Policies is the source of TLSProfilePolicies.
func Policies(c client.WithWatch) feed.Source {
	return feed.Source{Client: c, Resource: tlsPoliciesResource, List: &v1alpha1.TLSProfilePolicyList{}}
}

// APIServer is the source of the APIServer named cluster.
func APIServer(c client.WithWatch) feed.Source {
	return feed.Source{
		Client: c, Resource: APIServersResource, List: &configv1.APIServerList{},
		Options: []client.ListOption{clusterAPIServer},
	}
}

// KubeletConfigs is the source of KubeletConfigs.
func KubeletConfigs(c client.WithWatch) feed.Source {
	return feed.Source{Client: c, Resource: KubeletConfigsResource, List: &mcfgv1.KubeletConfigList{}}
}

// Nodes is the source of Nodes.
func Nodes(c client.WithWatch, options ...client.ListOption) feed.Source {
	return feed.Source{Client: c, Resource: "nodes", List: &corev1.NodeList{}, Options: options}
}

// ReadPolicy returns a policy as it is now, or nil if it is gone or has been replaced by another of its name. It needs
// only the permission to list.
func ReadPolicy(
	ctx context.Context, reader client.Reader, known *v1alpha1.TLSProfilePolicy,
) (*v1alpha1.TLSProfilePolicy, error) {
	var list v1alpha1.TLSProfilePolicyList
	if err := reader.List(ctx, &list, client.MatchingFields{"metadata.name": known.Name}); err != nil {
		return nil, kube.ListError(tlsPoliciesResource, err)
	}
	if len(list.Items) == 0 || list.Items[0].UID != known.UID {
		return nil, nil
	}
	return &list.Items[0], nil
}

// Read reads all that TLS plans are made from, but for the nodes. Give it a reader with no cache: a write decided on an
// old copy can reboot a pool. It fails only if the policies cannot be read; where their CRD is missing, there are none.
// Other failures are in the result, since they stop only the plans that depend on them.
func Read(ctx context.Context, reader client.Reader) (*tlsprofile.Cluster, error) {
	return read(ctx, reader, false)
}

// read gets the MachineConfigs, which are large, only of the pools that concern a policy, unless everyPool is set.
func read(ctx context.Context, reader client.Reader, everyPool bool) (*tlsprofile.Cluster, error) {
	cluster := &tlsprofile.Cluster{}
	cluster.Err = readPoolsAndConfigs(ctx, reader, cluster)

	// The policies come after the KubeletConfigs. So where an admin deletes a policy and then its object, the policy is
	// seen to be gone, and does not undo that.
	var policies v1alpha1.TLSProfilePolicyList
	err := kube.ListError(tlsPoliciesResource, reader.List(ctx, &policies))
	if err != nil && !errors.Is(err, kube.ErrAPIMissing) {
		return nil, err
	}
	cluster.Policies = policies.Items

	// A list tells a missing object from a missing API, which a get does not.
	var servers configv1.APIServerList
	cluster.APIServerErr = kube.ListError(APIServersResource, reader.List(ctx, &servers, clusterAPIServer))
	if len(servers.Items) > 0 {
		cluster.APIServer = &servers.Items[0]
	}

	for i := range cluster.Pools {
		pool := &cluster.Pools[i]
		if everyPool || cluster.NeedsMachineConfigs(pool) {
			pool.Err = readMachineConfigs(ctx, reader, pool, cluster.GeneratedName(pool))
		}
	}
	return cluster, nil
}

func readPoolsAndConfigs(ctx context.Context, reader client.Reader, cluster *tlsprofile.Cluster) error {
	var (
		configs mcfgv1.KubeletConfigList
		pools   mcfgv1.MachineConfigPoolList
	)
	if err := reader.List(ctx, &configs); err != nil {
		return kube.ListError(KubeletConfigsResource, err)
	}
	if err := reader.List(ctx, &pools); err != nil {
		return kube.ListError(PoolsResource, err)
	}
	cluster.Configs = configs.Items
	for _, pool := range pools.Items {
		cluster.Pools = append(cluster.Pools, tlsprofile.Pool{MachineConfigPool: pool})
	}
	slices.SortFunc(cluster.Configs, func(a, b mcfgv1.KubeletConfig) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(cluster.Pools, func(a, b tlsprofile.Pool) int { return cmp.Compare(a.Name, b.Name) })
	return nil
}

// CheckCRD returns ErrAPIMissing if a CRD is gone or going. While a CRD is being deleted its objects vanish one by one,
// and a list of them looks just as if users had deleted some.
func CheckCRD(ctx context.Context, reader client.Reader, name string) error {
	var crd metav1.PartialObjectMetadata
	crd.APIVersion, crd.Kind = "apiextensions.k8s.io/v1", "CustomResourceDefinition"
	err := reader.Get(ctx, client.ObjectKey{Name: name}, &crd)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the CRD %s: %w", name, err)
	}
	if err != nil || crd.DeletionTimestamp != nil {
		return fmt.Errorf("%w %s", kube.ErrAPIMissing, name)
	}
	return nil
}

// ReadIfServed is Read for a command: it reads the nodes too where a plan needs them, and fails if the pools cannot be
// read. A cluster with no Machine Config Operator has none.
func ReadIfServed(ctx context.Context, reader client.WithWatch) (*tlsprofile.Cluster, error) {
	cluster, err := read(ctx, reader, true)
	if err != nil {
		return nil, err
	}
	if cluster.Err != nil && !errors.Is(cluster.Err, kube.ErrAPIMissing) {
		return nil, cluster.Err
	}
	if cluster.NeedsNodes() {
		cluster.NodesErr = feed.ListInto(&cluster.Nodes, Nodes(reader), tlsprofile.NewNode)(ctx)
	}
	return cluster, nil
}
