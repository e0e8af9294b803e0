package tlsprofile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
)

const (
	// suffixAnnotation orders the KubeletConfigs of a pool: "", then 1 to 9. The highest wins.
	suffixAnnotation = "machineconfiguration.openshift.io/mc-name-suffix"
	// adminSuffix is the last one. We leave it free, so that an admin can always outrank us.
	adminSuffix = 9

	managerName    = "posture"
	managedByLabel = "app.kubernetes.io/managed-by"
	namePrefix     = managerName + "-"
	policyKind     = "TLSProfilePolicy"
)

// config is a KubeletConfig, as the Machine Config Operator's conventions let us read it.
type config struct{ *mcfgv1.KubeletConfig }

func (k config) selects(pool *Pool) bool {
	return matches(k.Spec.MachineConfigPoolSelector, pool.Labels)
}

func (k config) deleting() bool { return k.DeletionTimestamp != nil }

func (k config) suffix() (n int, assigned bool) {
	text, assigned := k.Annotations[suffixAnnotation]
	n, _ = strconv.Atoi(text) // "" is 0.
	return n, assigned
}

// rank is the suffix. An object that has none yet will get the highest.
func (k config) rank() int {
	if n, assigned := k.suffix(); assigned {
		return n
	}
	return math.MaxInt
}

// generatedPrefix starts the name of each MachineConfig that is made from a KubeletConfig for a pool.
func generatedPrefix(pool string) string { return "99-" + pool + "-generated-kubelet" }

func (k config) machineConfigName(pool string) string {
	name := generatedPrefix(pool)
	if n, _ := k.suffix(); n > 0 {
		name += "-" + strconv.Itoa(n)
	}
	return name
}

func isSuccess(c mcfgv1.KubeletConfigCondition) bool {
	// The API calls Success deprecated, but older releases write nothing else, and newer ones still end the list with it.
	return c.Type == "Success" || c.Type == mcfgv1.KubeletConfigAccepted && c.Status == corev1.ConditionTrue
}

// lastResult is the condition that accepts or refuses the present spec, or nil if there is none yet. The conditions are
// a history. Those of an object that was never edited can only be about its present spec.
func (k config) lastResult() *mcfgv1.KubeletConfigCondition {
	conditions := k.Status.Conditions
	if len(conditions) == 0 || k.Generation > 1 && k.Status.ObservedGeneration < k.Generation {
		return nil
	}
	if c := last(conditions); c.Type != mcfgv1.KubeletConfigAccepted || c.Status != corev1.ConditionUnknown {
		return &c
	}
	return nil
}

func (k config) accepted() bool { return k.lastResult() != nil && isSuccess(*k.lastResult()) }

func (k config) failed() bool { return k.lastResult() != nil && !isSuccess(*k.lastResult()) }

// inForce reports whether a MachineConfig has been made from the object, if only from an earlier spec.
func (k config) inForce() bool {
	_, assigned := k.suffix()
	return slices.ContainsFunc(k.Status.Conditions, isSuccess) || assigned && (k.Generation > 1 || !k.failed())
}

// writer names whoever last set a field of the spec, other than us. Removing a field leaves no trace.
func (k config) writer() string {
	var latest *metav1.ManagedFieldsEntry
	for i, entry := range k.ManagedFields {
		setsSpec := entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.GetRawString(), `"f:spec"`)
		isLatest := latest == nil || !entry.Time.Before(latest.Time)
		if entry.Manager != managerName && setsSpec && isLatest {
			latest = &k.ManagedFields[i]
		}
	}
	if latest == nil {
		return "a writer that only the audit log names"
	}
	return fmt.Sprintf("field manager %q", latest.Manager)
}

// contentDigest is a hash of all of a spec but its selector.
func contentDigest(spec mcfgv1.KubeletConfigSpec) string {
	spec.MachineConfigPoolSelector, spec.KubeletConfig = nil, fieldsOf(spec.KubeletConfig).raw()
	text, _ := json.Marshal(spec) // It came from JSON, or from us.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

func (c *Cluster) configs(keep func(config) bool) []config {
	var kept []config
	for i := range c.Configs {
		k := config{&c.Configs[i]}
		if keep(k) {
			kept = append(kept, k)
		}
	}
	return kept
}

// poolOf names the pool of one of our objects: by its label or, if that was removed, by its selector.
func (c *Cluster) poolOf(k config) string {
	if name := k.Labels[v1alpha1.PoolLabel]; name != "" {
		return name
	}
	if pools := c.selected(k.Spec.MachineConfigPoolSelector); len(pools) == 1 {
		return pools[0].Name
	}
	return ""
}

// oursOn returns our objects for a pool, the one that counts last. There are two during a succession.
func (c *Cluster) oursOn(pool *Pool) []config {
	ours := c.configs(func(k config) bool {
		return k.ours() && !k.deleting() && !k.isSetAside() && c.poolOf(k) == pool.Name
	})
	slices.SortFunc(ours, func(a, b config) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), v1alpha1.CompareSeniority(a, b))
	})
	return ours
}

// leaving returns those of our objects for a pool that are being deleted.
func (c *Cluster) leaving(pool *Pool) []config {
	return c.configs(func(k config) bool { return k.ours() && k.deleting() && c.poolOf(k) == pool.Name })
}

// nextSuffix is the highest that a new object on a pool could get.
func (c *Cluster) nextSuffix(pool *Pool) int {
	next, unassigned := 0, 0
	for _, k := range c.configs(func(k config) bool { return k.selects(pool) }) {
		if n, assigned := k.suffix(); assigned {
			next = max(next, n+1)
		} else if !k.failed() {
			unassigned++
		}
	}
	return next + unassigned
}

// freeName depends on the cluster alone, so a create that is sent twice is refused the second time.
func (c *Cluster) freeName(pool *Pool) string {
	name := namePrefix + pool.Name
	for n := 2; len(c.configs(func(k config) bool { return k.Name == name })) > 0; n++ {
		name = fmt.Sprintf("%s%s.%d", namePrefix, pool.Name, n)
	}
	return name
}
