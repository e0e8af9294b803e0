package tlsprofile

import (
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// policyLabel holds the UID of the policy that last acted on one of our objects. It is not an ownerReference, since the
// garbage collector would then delete the object with the policy or its CRD, and so reboot the pool.
const policyLabel = "posture-operator.io/policy-uid"

// isPolicy finds the ownerReference that releases up to 0.2.0 gave their objects.
func isPolicy(owner metav1.OwnerReference) bool {
	return owner.Kind == policyKind && strings.HasPrefix(owner.APIVersion, v1alpha1.GroupVersion.Group+"/")
}

// ours checks the name as well as the labels, since an admin who starts from a copy of our object copies those. If
// another writer has removed the labels, managedFields still say who set the profile.
func (k config) ours() bool {
	if !strings.HasPrefix(k.Name, namePrefix) {
		return false
	}
	isOurProfile := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == managerName && manages(entry, []string{"spec", "tlsSecurityProfile"})
	}
	return k.Labels[v1alpha1.PoolLabel] != "" || k.policyUID() != "" || slices.ContainsFunc(k.ManagedFields, isOurProfile)
}

// policyUID is empty if the object does not say which policy last acted on it.
func (k config) policyUID() types.UID {
	for _, owner := range k.OwnerReferences {
		if isPolicy(owner) {
			return owner.UID
		}
	}
	return types.UID(k.Labels[policyLabel])
}

// markAsOurs makes an object the policy's, and keeps the labels and owners that are not ours to set.
func markAsOurs(object *mcfgv1.KubeletConfig, policy *v1alpha1.TLSProfilePolicy, pool string) {
	metav1.SetMetaDataLabel(&object.ObjectMeta, v1alpha1.PoolLabel, pool)
	metav1.SetMetaDataLabel(&object.ObjectMeta, managedByLabel, managerName)
	metav1.SetMetaDataLabel(&object.ObjectMeta, policyLabel, string(policy.UID))
	object.OwnerReferences = slices.DeleteFunc(object.OwnerReferences, isPolicy)
}

// HasOurConfigs reports whether any KubeletConfig is posture's.
func (c *Cluster) HasOurConfigs() bool { return len(c.configs(config.ours)) > 0 }

// Releases are the writes that keep the deletion of a policy from taking one of our objects with it, and the deletion
// of that object from taking another's MachineConfig. They change no spec, and need nothing but the KubeletConfigs.
func (c *Cluster) Releases() []Write {
	var writes []Write
	for _, k := range c.configs(func(k config) bool { return k.ours() && !k.deleting() }) {
		write := c.release(k)
		if !equality.Semantic.DeepEqual(write.Object.ObjectMeta, k.ObjectMeta) {
			writes = append(writes, write)
		}
	}
	return writes
}

func (c *Cluster) release(k config) Write {
	object := k.DeepCopy()
	if uid := k.policyUID(); uid != "" {
		metav1.SetMetaDataLabel(&object.ObjectMeta, policyLabel, string(uid))
	}
	object.OwnerReferences = slices.DeleteFunc(object.OwnerReferences, isPolicy)
	object.Finalizers = slices.DeleteFunc(object.Finalizers, c.isAnothersFinalizer)
	return Write{Action: ActionRelease, Pool: c.poolOf(k), Object: object}
}
