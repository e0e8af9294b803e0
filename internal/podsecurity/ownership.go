package podsecurity

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	smdpath "sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/words"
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

// tracked are the labels whose owners matter, and the record.
var tracked = [...]string{
	LabelPrefix + "enforce", LabelPrefix + "enforce-version", LabelPrefix + "audit", LabelPrefix + "audit-version",
	LabelPrefix + "warn", LabelPrefix + "warn-version", v1alpha1.SyncLabel, v1alpha1.RecordAnnotation,
}

// LabelSet is a set of the labels that posture may write. It can hold the record's annotation too.
type LabelSet uint8

func labelSet(key string) LabelSet {
	if i := slices.Index(tracked[:], key); i >= 0 {
		return 1 << i
	}
	return 0
}

// Has reports whether the set holds a label.
func (s LabelSet) Has(key string) bool { return s&labelSet(key) != 0 }

// ownership says whose each label of a namespace is.
type ownership struct {
	owners []owner
	// byRecord are posture's only because its record says so: managedFields give them to a restoring tool, or to nobody.
	byRecord LabelSet
	// restorers are the managers that have such labels.
	restorers []string
	// syncerSeen says that OpenShift's syncer has written to the namespace.
	syncerSeen bool
}

type owner struct {
	manager string
	labels  LabelSet
}

// readOwners takes the owners from managedFields, and corrects them by the record.
//
// A backup holds the labels and the record but not their owners, so a restore gives both to the restoring tool. A label is
// therefore posture's if the record has its value, and whoever else has it also wrote the record.
func (n *Namespace) readOwners(entries []metav1.ManagedFieldsEntry) {
	for _, entry := range entries {
		n.syncerSeen = n.syncerSeen || entry.Manager == Syncer
		if o := ownerOf(entry); o.labels != 0 {
			n.owners = append(n.owners, o)
		}
	}
	record := n.Record()
	copiers := slices.Concat(n.Owners(v1alpha1.RecordAnnotation), record.RestoredBy, []string{Manager, firstApply})
	for short := range record.Labels {
		key := LabelPrefix + short
		owners := n.Owners(key)
		if slices.Equal(owners, []string{Manager}) || slices.ContainsFunc(owners, func(m string) bool { return !slices.Contains(copiers, m) }) {
			continue
		}
		n.byRecord |= labelSet(key)
		n.restorers = append(n.restorers, slices.DeleteFunc(owners, func(m string) bool { return m == Manager })...)
	}
	if n.byRecord != 0 {
		for i := range n.owners {
			n.owners[i].labels &^= n.byRecord
		}
		n.owners, n.restorers = append(n.owners, owner{Manager, n.byRecord}), words.SortedSet(n.restorers)
	}
}

// OursByRecord reports whether a label is posture's though managedFields say otherwise. An apply cannot remove it.
func (n Namespace) OursByRecord(key string) bool { return n.byRecord.Has(key) }

// rival returns an owner of a label that is neither posture nor OpenShift's syncer. A label that posture did not write is
// someone else's even if it has no owner.
func (n Namespace) rival(key string) string {
	owners := n.Owners(key)
	if _, present := n.Labels[key]; present && len(owners) == 0 {
		return unknownManager
	}
	for _, manager := range owners {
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
	keys = slices.DeleteFunc(keys, func(key string) bool { return !(n.Ours() &^ n.byRecord).Has(key) })
	if len(keys) == 0 || n.Exemption() != "" || !n.syncerSeen && !n.Record().Syncer {
		return nil
	}
	return keys
}

// Disown returns managedFields in which posture no longer has some labels.
func Disown(entries []metav1.ManagedFieldsEntry, keys []string) ([]metav1.ManagedFieldsEntry, error) {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if entry.Manager != Manager || entry.FieldsV1 == nil {
			continue
		}
		var fields, dropped smdpath.Set
		if err := fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
			return nil, err
		}
		for _, key := range keys {
			dropped.Insert(smdpath.MakePathOrDie("metadata", "labels", key))
		}
		kept, err := fields.Difference(&dropped).ToJSON()
		if err != nil {
			return nil, err
		}
		entries[i].FieldsV1 = metav1.NewFieldsV1(string(kept))
	}
	return entries, nil
}

func ownerOf(entry metav1.ManagedFieldsEntry) owner {
	if entry.FieldsV1 == nil {
		return owner{}
	}
	raw := entry.FieldsV1.GetRawBytes()
	if !bytes.Contains(raw, []byte("security")) {
		return owner{}
	}
	var fields struct {
		Metadata struct {
			Labels      map[string]struct{} `json:"f:labels"`
			Annotations map[string]struct{} `json:"f:annotations"`
		} `json:"f:metadata"`
	}
	if err := json.Unmarshal(raw, &fields); err != nil {
		return owner{unknownManager, ^LabelSet(0)}
	}
	o := owner{manager: intern(entry.Manager)}
	if o.manager == formerSyncer {
		o.manager = Syncer
	}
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
