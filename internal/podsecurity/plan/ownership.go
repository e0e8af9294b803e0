package plan

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// Field managers.
const (
	// Manager owns the labels that posture wrote.
	Manager = "posture"
	// Syncer is OpenShift's own label syncer.
	Syncer = "pod-security-admission-label-synchronization-controller"
	// formerSyncer is the name that it had at first, and still claims labels from.
	formerSyncer = "cluster-policy-controller"
	// unknownManager stands for the writer of a label that has no entry in managedFields, or one that cannot be read.
	unknownManager = "unknown"
	// firstApply is the API server's name for whoever wrote an object that had no managedFields.
	firstApply = "before-first-apply"
)

// modeKeys are the Pod Security labels.
var modeKeys = [...]string{
	LabelPrefix + "enforce", LabelPrefix + "enforce-version", LabelPrefix + "audit", LabelPrefix + "audit-version",
	LabelPrefix + "warn", LabelPrefix + "warn-version",
}

// tracked are the labels whose owners matter, and the record.
var tracked = append(modeKeys[:], v1alpha1.SyncLabel, v1alpha1.ReceiptLabel, v1alpha1.RecordAnnotation)

// LabelSet is a set of the labels that posture may write. It can hold the record's annotation too.
type LabelSet uint16

func labelSet(key string) LabelSet {
	if i := slices.Index(tracked, key); i >= 0 {
		return 1 << i
	}
	return 0
}

// Has reports whether the set holds a label.
func (s LabelSet) Has(key string) bool { return s&labelSet(key) != 0 }

// ownership says whose each label of a namespace is.
type ownership struct {
	// owners are those in managedFields, as corrected by the receipt.
	owners []owner
	// restored are posture's, though managedFields give them to a restoring tool or to nobody.
	restored LabelSet
	// unproven are in no receipt. If they seem to be posture's they follow the policy, but are not removed.
	unproven LabelSet
	// applied is what managedFields say that posture has applied, and appliedMore that they name other fields too.
	applied     LabelSet
	appliedMore bool
	// patched is what they say that it has set by a merge patch.
	patched LabelSet
	// syncerSeen says that OpenShift's syncer has written to the namespace.
	syncerSeen bool
}

type owner struct {
	manager string
	labels  LabelSet
	// creator says that it created the namespace and has written nothing since, as with a restore.
	creator bool
}

func (n *Namespace) readOwners(entries []metav1.ManagedFieldsEntry) {
	for _, entry := range entries {
		n.syncerSeen = n.syncerSeen || entry.Manager == Syncer
		o := ownerOf(entry)
		o.creator = o.creator && entry.Time != nil && !entry.Time.After(n.Created)
		if o.labels != 0 {
			n.owners = append(n.owners, o)
		}
		if isOurApply(entry) {
			n.applied |= o.labels
			n.appliedMore = n.appliedMore || namesOtherFields(entry)
		} else if entry.Manager == Manager {
			n.patched |= o.labels
		}
	}
}

// goByReceipt corrects the owners by the receipt, and takes the record only if it is the receipt's.
func (n *Namespace) goByReceipt(receipt receipt, record string) {
	n.recordAltered = digestOf(record) != receipt.digest
	if !n.recordAltered {
		n.record = podsecurity.Intern(record)
	}
	// A backup holds the labels but not their owners, so a restore gives them all to the tool, and the receipt too.
	copiers := n.Owners(v1alpha1.ReceiptLabel)
	for i, key := range modeKeys {
		value, present := n.Labels[key]
		switch entry := receipt.labels[i]; {
		case !present:
		case entry == receiptEntry(byPosture, key, value):
			n.claim(key, copiers)
		case strings.HasPrefix(entry, byPosture):
			n.unproven |= labelSet(key) // Someone has just changed it, or admission changed posture's own write.
		case entry == receiptEntry(byOthers, key, value):
			n.takeFrom(key, Manager)
			if n.rival(key) == "" {
				n.takeFrom(key, Syncer)
			}
		default:
			n.takeFrom(key, Manager)
		}
	}
}

// goByManagedFields reads a namespace that has no receipt, as those of releases 0.1.0 and 0.2.0 and their backups. Its
// record counts only if posture applied it, or if it came with the namespace. To annotate is neither, under any name.
func (n *Namespace) goByManagedFields(text string) {
	n.unproven = ^LabelSet(0)
	var copiers []string
	for _, o := range n.owners {
		switch {
		case !o.labels.Has(v1alpha1.RecordAnnotation):
		case o.creator || o.manager == firstApply:
			copiers = append(copiers, o.manager)
		case !n.applied.Has(v1alpha1.RecordAnnotation):
			return
		}
	}
	record, readable := parseRecord(text)
	if !readable {
		return
	}
	n.record = podsecurity.Intern(text)
	for _, key := range modeKeys {
		switch value := n.Labels[key]; {
		case value == "" || value != record.Labels[shortKey(key)]:
		case n.applied.Has(key):
			n.claim(key, slices.Concat(copiers, record.RestoredBy))
		default:
			n.claim(key, copiers)
		}
	}
}

// claim makes a label that posture wrote its own again, unless it has an owner who has done more than to copy it.
func (n *Namespace) claim(key string, copiers []string) {
	owners := n.Owners(key)
	statesIt := func(manager string) bool {
		return manager != Manager && manager != firstApply && !slices.Contains(copiers, manager)
	}
	if slices.Equal(owners, []string{Manager}) || slices.ContainsFunc(owners, statesIt) {
		return
	}
	for _, manager := range owners {
		n.takeFrom(key, manager)
	}
	n.restored |= labelSet(key)
	n.owners = append(n.owners, owner{manager: Manager, labels: labelSet(key)})
}

func (n *Namespace) takeFrom(key, manager string) {
	for i, o := range n.owners {
		if o.manager == manager {
			n.owners[i].labels &^= labelSet(key)
		}
	}
}

// rival returns an owner of a label that is neither posture nor OpenShift's syncer. A label that posture did not write
// is someone else's even if it has no owner.
func (n Namespace) rival(key string) string {
	owners := n.Owners(key)
	if _, present := n.Labels[key]; present && len(owners) == 0 {
		return unknownManager
	}
	for _, manager := range owners {
		if manager == firstApply {
			return unknownManager
		}
		if manager != Manager && manager != Syncer {
			return manager
		}
	}
	return ""
}

func (n Namespace) heldBySyncer(key string) bool { return slices.Contains(n.Owners(key), Syncer) }

// OwedToSyncer returns the audit and warn labels that posture must let go of once no policy syncs the namespace, since
// OpenShift's syncer moves no label that has another owner. enforce is not among them: the syncer looks at no pod.
func (n Namespace) OwedToSyncer() []string {
	var keys []string
	for _, mode := range []v1alpha1.PodSecurityMode{v1alpha1.ModeAudit, v1alpha1.ModeWarn} {
		level, version := LabelKeys(mode)
		keys = append(keys, level, version)
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return !(n.Ours() &^ n.restored).Has(key) })
	if len(keys) == 0 || n.Exemption() != "" || !n.syncerSeen && !n.Record().Syncer {
		return nil
	}
	return keys
}

func ownerOf(entry metav1.ManagedFieldsEntry) owner {
	if entry.FieldsV1 == nil {
		return owner{}
	}
	raw := entry.FieldsV1.GetRawBytes()
	if !bytes.Contains(raw, []byte("security")) && !bytes.Contains(raw, []byte(v1alpha1.ReceiptLabel)) {
		return owner{}
	}
	var fields struct {
		Metadata struct {
			Labels      map[string]struct{} `json:"f:labels"`
			Annotations map[string]struct{} `json:"f:annotations"`
		} `json:"f:metadata"`
	}
	if err := json.Unmarshal(raw, &fields); err != nil {
		return owner{manager: unknownManager, labels: ^LabelSet(0)}
	}
	o := owner{manager: podsecurity.Intern(entry.Manager)}
	if o.manager == formerSyncer {
		o.manager = Syncer
	}
	_, o.creator = fields.Metadata.Labels["f:"+corev1.LabelMetadataName] // The API server gives this to the creator.
	for key := range fields.Metadata.Labels {
		o.labels |= labelSet(strings.TrimPrefix(key, "f:"))
	}
	if _, owned := fields.Metadata.Annotations["f:"+v1alpha1.RecordAnnotation]; owned {
		o.labels |= labelSet(v1alpha1.RecordAnnotation)
	}
	return o
}

// Owners returns the field managers of a Pod Security label or the sync label, sorted.
func (n Namespace) Owners(key string) []string {
	var managers []string
	for _, o := range n.owners {
		if o.labels.Has(key) {
			managers = append(managers, o.manager)
		}
	}
	slices.Sort(managers)
	return slices.Compact(managers)
}

// Ours returns the labels that posture owns, alone or with others.
func (n Namespace) Ours() LabelSet {
	var ours LabelSet
	for _, o := range n.owners {
		if o.manager == Manager {
			ours |= o.labels
		}
	}
	return ours
}
