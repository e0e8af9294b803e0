package tlsprofile

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/posture-operator/posture/internal/words"
)

// Our KubeletConfig has parts that are ours: the profile, its groups, and the settings that we carry from another
// KubeletConfig. The rest was added by others, such as the Compliance Operator, and we keep it.
//
// These labels record which fields are ours. Annotations would not do, since the Machine Config Operator replaces them,
// nor would managedFields, which a successor and a restore from backup both lose.
const (
	// ownedCountLabel is how many fields of spec.kubeletConfig are ours. An object without it has no record yet.
	ownedCountLabel = "posture-operator.io/owned-settings"
	// ownedLabelPrefix and a field's name mark it as ours.
	ownedLabelPrefix = "owned.posture-operator.io/"
	// inheritsLabel names the pool whose KubeletConfig the carried settings come from, if that is another pool.
	inheritsLabel = "posture-operator.io/inherits-from"

	// maxKeptRecord is the most bytes of added settings that status remembers for a pool.
	maxKeptRecord = 4096
)

// content is the KubeletConfig that a pool should have.
type content struct {
	spec mcfgv1.KubeletConfigSpec
	// labels record which of its fields are ours.
	labels map[string]string
	// ownedDigest is a hash of the parts that are ours. What others add leaves it the same.
	ownedDigest string
}

// applyLabels replaces an object's record of which fields are ours.
func (c content) applyLabels(object *mcfgv1.KubeletConfig) {
	maps.DeleteFunc(object.Labels, func(key, _ string) bool {
		records := []string{ownedCountLabel, inheritsLabel, groupsLabel, handedBackLabel}
		return strings.HasPrefix(key, ownedLabelPrefix) || slices.Contains(records, key)
	})
	for key, value := range c.labels {
		metav1.SetMetaDataLabel(&object.ObjectMeta, key, value)
	}
}

func (f field) label() string {
	label := ownedLabelPrefix + f.name()
	if len(validation.IsQualifiedName(label)) == 0 {
		return label
	}
	return fmt.Sprintf("%s%.16x", ownedLabelPrefix, sha256.Sum256([]byte(f.name())))
}

// carried are the settings to take from the KubeletConfig that ours outranks. Its logLevel and autoSizingReserved are
// not among them: they go into files of their own, and keep working from that object.
func (p *poolPlanner) carried() fields {
	switch {
	case p.winner == nil:
		return nil
	case p.winner.accepted():
		p.MergedFrom = p.winner.Name
		return p.winner.otherSettings()
	case p.current != nil:
		// Its last accepted settings are no longer in it, but they are in ours.
		return p.carriedBy(*p.current)
	default:
		return nil
	}
}

// wantedContent is the profile and the carried settings, laid over what others have added.
func (p *poolPlanner) wantedContent() content {
	carried := p.carried()
	owned := groupFields(p.profile.Kubelet).over(carried)

	var inUse *metav1.LabelSelector
	if p.current != nil {
		inUse = p.current.Spec.MachineConfigPoolSelector
	}
	wanted := content{spec: p.added()}
	kept := fieldsOf(wanted.spec.KubeletConfig).without(owned)
	p.KeptSettings = describeKept(wanted.spec, kept)
	wanted.spec.KubeletConfig = owned.over(kept).raw()
	wanted.spec.MachineConfigPoolSelector = p.cluster.selectorFor(p.pool, inUse)
	wanted.spec.TLSSecurityProfile = p.profile.Profile()
	wanted.ownedDigest = p.ownedDigestWith(carried)
	wanted.labels = p.ownershipLabels(wanted.spec, owned)
	if value := p.groupsLabelValue(); value != "" {
		wanted.labels[groupsLabel] = value
	}
	return wanted
}

// ownershipLabels record which fields of a spec are ours, and where they come from.
func (p *poolPlanner) ownershipLabels(spec mcfgv1.KubeletConfigSpec, owned fields) map[string]string {
	labels := map[string]string{}
	for _, one := range owned {
		labels[one.label()] = ""
	}
	if spec.KubeletConfig != nil {
		labels[ownedCountLabel] = strconv.Itoa(len(owned))
	}
	if p.winner != nil && !p.winner.selects(p.pool) {
		labels[inheritsLabel] = workerPool
	}
	return labels
}

// ownedDigestWith is a hash of the profile and some carried settings.
func (p *poolPlanner) ownedDigestWith(carried fields) string {
	owned := groupFields(p.profile.Kubelet).over(carried)
	return contentDigest(mcfgv1.KubeletConfigSpec{TLSSecurityProfile: p.profile.Profile(), KubeletConfig: owned.raw()})
}

func describeKept(spec mcfgv1.KubeletConfigSpec, kept fields) string {
	var names []string
	if spec.AutoSizingReserved != nil {
		names = append(names, "autoSizingReserved")
	}
	if spec.LogLevel != nil {
		names = append(names, "logLevel")
	}
	for _, one := range kept {
		names = append(names, one.name())
	}
	return words.Shorten(strings.Join(names, ", "), maxMessage)
}

// added is all that others have added to our objects on the pool.
func (p *poolPlanner) added() mcfgv1.KubeletConfigSpec {
	if p.current != nil {
		added := p.addedTo(*p.current)
		// A writer may have patched a predecessor after its successor was made.
		for _, old := range slices.Backward(p.predecessors) {
			added.KubeletConfig = fieldsOf(added.KubeletConfig).over(fieldsOf(p.addedTo(old).KubeletConfig)).raw()
		}
		return added
	}
	// A custom pool's first object replaces the kubelet.conf that it has been taking from ours on worker.
	worker := p.cluster.pool(workerPool)
	if p.Record.Written == "" && worker != nil && p.pool.inheritsFrom(worker) {
		if ours := p.cluster.oursOn(worker); len(ours) > 0 && last(ours).accepted() {
			return mcfgv1.KubeletConfigSpec{KubeletConfig: p.addedTo(last(ours)).KubeletConfig}
		}
	}
	return p.recordedAdditions()
}

// addedTo is the part of one of our objects that is not ours.
func (p *poolPlanner) addedTo(k config) mcfgv1.KubeletConfigSpec {
	added := *k.Spec.DeepCopy()
	added.MachineConfigPoolSelector, added.TLSSecurityProfile = nil, nil
	added.KubeletConfig = k.otherSettings().where(func(f field) bool { return !p.owns(k, f) }).raw()
	return added
}

// carriedBy is what one of our objects carries from another KubeletConfig.
func (p *poolPlanner) carriedBy(k config) fields {
	return k.otherSettings().where(func(f field) bool { return p.carries(k, f) })
}

func (p *poolPlanner) carries(k config, f field) bool {
	return p.owns(k, f) && (k.Labels[groupsLabel] != groupsWritten || f.name() != "tlsCurvePreferences")
}

// ownedDigestOf is a hash of one of our objects without what others have added. Their raw TLS keys count.
func (p *poolPlanner) ownedDigestOf(k config) string {
	owned := fieldsOf(k.Spec.KubeletConfig).without(fieldsOf(p.addedTo(k).KubeletConfig))
	spec := mcfgv1.KubeletConfigSpec{TLSSecurityProfile: k.Spec.TLSSecurityProfile, KubeletConfig: owned.raw()}
	return contentDigest(spec)
}

// owns goes by the object's labels. If it has no record, as when an earlier release wrote it, a field is ours unless
// managedFields or status say that another writer set it.
func (p *poolPlanner) owns(k config, f field) bool {
	if _, recorded := k.Labels[ownedCountLabel]; recorded {
		_, owned := k.Labels[f.label()]
		return owned
	}
	return !k.setByAnother(f) && !slices.ContainsFunc(fieldsOf(p.recordedAdditions().KubeletConfig), f.overlaps)
}

func (k config) setByAnother(f field) bool {
	return slices.ContainsFunc(k.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != managerName && manages(entry, slices.Concat([]string{"spec", "kubeletConfig"}, f.path))
	})
}

// manages reports whether an entry of managedFields has the field at a path.
func manages(entry metav1.ManagedFieldsEntry, path []string) bool {
	var managed map[string]any
	if entry.FieldsV1 == nil || json.Unmarshal([]byte(entry.FieldsV1.GetRawString()), &managed) != nil {
		return false
	}
	var keys []string
	for _, key := range path {
		keys = append(keys, "f:"+key)
	}
	_, found, _ := unstructured.NestedFieldNoCopy(managed, keys...)
	return found
}

func (p *poolPlanner) recordedAdditions() (added mcfgv1.KubeletConfigSpec) {
	_ = json.Unmarshal([]byte(p.Record.Kept), &added) // With no record, nothing was added.
	return added
}

// recordAdditions remembers what others have added, once the Machine Config Operator has accepted it. So to delete our
// object loses none of it, and gets rid of an addition that was refused.
func (p *poolPlanner) recordAdditions() {
	if p.current == nil || !p.current.accepted() || p.policy.Spec.HandBack {
		return
	}
	text, _ := json.Marshal(p.addedTo(*p.current)) // It came from JSON.
	p.Record.Kept = string(text)
	if p.Record.Kept == "{}" || len(text) > maxKeptRecord {
		p.Record.Kept = ""
	}
}

// leaveToNewer drops the added settings that go into files of their own, where a newer KubeletConfig sets them too. Our
// successor outranks that object for the sake of kubelet.conf alone.
func (c *content) leaveToNewer(newer *config) {
	newer = cmp.Or(newer, &config{&mcfgv1.KubeletConfig{}})
	if newer.Spec.LogLevel != nil {
		c.spec.LogLevel = nil
	}
	if newer.Spec.AutoSizingReserved != nil {
		c.spec.AutoSizingReserved = nil
	}
}
