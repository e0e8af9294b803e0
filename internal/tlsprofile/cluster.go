package tlsprofile

import (
	"fmt"
	"maps"
	"path"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Labels that the Machine Config Operator gives meaning to.
const (
	// RoleLabel is the pool that a MachineConfig was made for.
	RoleLabel = "machineconfiguration.openshift.io/role"
	// poolLabelPrefix and a pool's name is the label of a built-in pool.
	poolLabelPrefix = "pools.operator.machineconfiguration.openshift.io/"
)

// Cluster is all that plans are made from.
type Cluster struct {
	Policies []v1alpha1.TLSProfilePolicy
	// Pools and Configs are all that the cluster has, sorted by name. They mean nothing if Err is set.
	Pools   []Pool
	Configs []mcfgv1.KubeletConfig
	Err     error
	// APIServer is the one named cluster, or nil if there is none. It means nothing if APIServerErr is set.
	APIServer    *configv1.APIServer
	APIServerErr error
	// Nodes are sorted by name, and plans need them only if NeedsNodes. They mean nothing if NodesErr is set.
	Nodes    []Node
	NodesErr error
}

// Pool is a MachineConfigPool. Where NeedsMachineConfigs is true of it, those have been read too.
type Pool struct {
	mcfgv1.MachineConfigPool

	// Rendered is kubelet.conf in the configuration that the pool is moving to, and Generated in the MachineConfig
	// made from our KubeletConfig. Either is nil if there is no such file.
	Rendered, Generated *KubeletFile
	// Overrides and FIPS are those of the configuration that the pool is moving to.
	Overrides []Override
	FIPS      bool
	// Sources are the MachineConfigs that Rendered is made from. They are read only if NeedsSources.
	Sources []MachineConfig
	// Err is why the MachineConfigs could not be read.
	Err error
}

// GeneratedName is the MachineConfig made from our KubeletConfig for a pool, or "" until that is accepted.
func (c *Cluster) GeneratedName(pool *Pool) string {
	if ours := c.oursOn(pool); len(ours) > 0 && last(ours).accepted() {
		return last(ours).machineConfigName(pool.Name)
	}
	return ""
}

// NeedsMachineConfigs reports whether a policy selects the pool, or may reach it through another.
func (c *Cluster) NeedsMachineConfigs(pool *Pool) bool {
	return slices.ContainsFunc(c.Policies, func(policy v1alpha1.TLSProfilePolicy) bool {
		return slices.ContainsFunc(c.selected(&policy.Spec.MachineConfigPoolSelector), func(selected *Pool) bool {
			return selected == pool || pool.takesMachineConfigsOf(selected)
		})
	})
}

func (c *Cluster) pool(name string) *Pool {
	for i := range c.Pools {
		if c.Pools[i].Name == name {
			return &c.Pools[i]
		}
	}
	return nil
}

// matches follows the Machine Config Operator, for which an empty or broken selector matches nothing.
func matches(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && !parsed.Empty() && parsed.Matches(set)
}

func (c *Cluster) selected(selector *metav1.LabelSelector) []*Pool {
	var pools []*Pool
	for i := range c.Pools {
		if matches(selector, c.Pools[i].Labels) {
			pools = append(pools, &c.Pools[i])
		}
	}
	return pools
}

// ActingPolicy is the one with precedence of the policies that select a pool and are neither dry runs nor being
// deleted, or nil. A paused policy keeps its pools.
func (c *Cluster) ActingPolicy(pool *Pool) *v1alpha1.TLSProfilePolicy {
	var acting *v1alpha1.TLSProfilePolicy
	for i := range c.Policies {
		policy := &c.Policies[i]
		mayAct := !policy.Spec.DryRun && policy.DeletionTimestamp == nil
		if mayAct && matches(&policy.Spec.MachineConfigPoolSelector, pool.Labels) &&
			(acting == nil || v1alpha1.ComparePrecedence(policy, acting) < 0) {
			acting = policy
		}
	}
	return acting
}

// selectorFor returns a selector of this pool alone, or nil. It keeps the one in use for as long as that will do. It
// never selects by a label's absence, which any pool made later would match.
func (c *Cluster) selectorFor(pool *Pool, inUse *metav1.LabelSelector) *metav1.LabelSelector {
	keys := slices.Sorted(maps.Keys(pool.Labels))
	// A label that names the pool is the least likely to be given to another later.
	naming := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		return pool.Labels[key] != pool.Name && path.Base(key) != pool.Name
	})
	candidates := []*metav1.LabelSelector{inUse}
	for _, key := range slices.Concat([]string{poolLabelPrefix + pool.Name}, naming, keys) {
		if value, found := pool.Labels[key]; found {
			candidates = append(candidates, &metav1.LabelSelector{MatchLabels: map[string]string{key: value}})
		}
	}
	for _, selector := range append(candidates, &metav1.LabelSelector{MatchLabels: pool.Labels}) {
		if pools := c.selected(selector); len(pools) == 1 && pools[0].Name == pool.Name {
			return selector.DeepCopy()
		}
	}
	return nil
}

// labelCommand gives a pool a label that no other has.
func labelCommand(pool *Pool) string {
	label := poolLabelPrefix + pool.Name + "="
	if _, shared := pool.Labels[poolLabelPrefix+pool.Name]; shared {
		label = v1alpha1.PoolLabel + "=" + pool.Name
	}
	return fmt.Sprintf("kubectl label machineconfigpool %s %s", pool.Name, label)
}

func last[T any](list []T) T { return list[len(list)-1] }
