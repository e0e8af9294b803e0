package plan

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	smdpath "sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// appliedKeys are all that posture ever applies, and appliedFields the same as managedFields name them.
var (
	appliedKeys   = append(modeKeys[:], v1alpha1.ReceiptLabel, v1alpha1.RecordAnnotation)
	appliedFields = fieldsOf(appliedKeys)
)

func fieldsOf(keys []string) *smdpath.Set {
	fields := smdpath.NewSet()
	for _, key := range keys {
		in := "labels"
		if key == v1alpha1.RecordAnnotation {
			in = "annotations"
		}
		fields.Insert(smdpath.MakePathOrDie("metadata", in, key))
	}
	return fields
}

func readFields(entry metav1.ManagedFieldsEntry) (*smdpath.Set, error) {
	fields := smdpath.NewSet()
	if entry.FieldsV1 == nil {
		return fields, nil
	}
	return fields, fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes()))
}

func isOurApply(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == Manager && entry.Operation == metav1.ManagedFieldsOperationApply
}

func namesOtherFields(entry metav1.ManagedFieldsEntry) bool {
	fields, err := readFields(entry)
	return err != nil || !fields.Difference(appliedFields).Empty()
}

// CanPatch reports whether a merge patch would do all that a plan says. It costs the API server less than an apply,
// but changes only values: it can neither share a label nor let go of one that stays.
func (n Namespace) CanPatch(plan Plan) bool {
	if n.applied != 0 || n.restored != 0 {
		return false
	}
	var changed LabelSet
	for _, change := range plan.Changes {
		if change.Old == change.New {
			return false
		}
		changed |= labelSet(change.Key)
	}
	return !slices.ContainsFunc(modeKeys[:], func(key string) bool {
		return !changed.Has(key) && n.Ours().Has(key) != (plan.Labels[key] != "")
	})
}

// NeedsPreparing reports whether an apply of a plan would do more or less than the plan says. An apply removes
// whatever managedFields give to posture alone and it does not name, and nothing else. So it would leave a restored
// label and a patched one, and remove any label that a tenant has entered under posture's name.
func (n Namespace) NeedsPreparing(plan Plan) bool {
	if n.appliedMore || n.restored != 0 {
		return true
	}
	if plan.Record == "" && (n.recordAltered || n.record != "") && !n.appliedAlone(v1alpha1.RecordAnnotation) ||
		plan.Receipt == "" && n.hasReceipt() && !n.appliedAlone(v1alpha1.ReceiptLabel) {
		return true
	}
	return slices.ContainsFunc(modeKeys[:], func(key string) bool {
		changes := slices.ContainsFunc(plan.Changes, func(c Change) bool { return c.Key == key })
		return plan.Labels[key] == "" && (n.applied.Has(key) && !changes || n.patched.Has(key))
	})
}

func (n Namespace) appliedAlone(key string) bool {
	return n.applied.Has(key) && !n.patched.Has(key) && len(n.Owners(key)) == 1
}

// Prepare returns the metadata without what a plan removes, with nothing left for an apply to remove, and with no
// restoring tool among the owners of posture's labels.
func (n Namespace) Prepare(stored metav1.ObjectMeta, plan Plan) (metav1.ObjectMeta, error) {
	prepared := *stored.DeepCopy()
	for _, change := range plan.Changes {
		if change.New == "" {
			delete(prepared.Labels, change.Key)
		}
	}
	if plan.Receipt == "" {
		delete(prepared.Labels, v1alpha1.ReceiptLabel)
	}
	if plan.Record == "" {
		delete(prepared.Annotations, v1alpha1.RecordAnnotation)
	}
	restored := slices.DeleteFunc(slices.Clone(modeKeys[:]), func(key string) bool { return !n.restored.Has(key) })
	entries := slices.DeleteFunc(prepared.ManagedFields, isOurApply)
	for i := range entries {
		dropped := restored
		if entries[i].Manager == Manager {
			dropped = appliedKeys
		}
		if err := dropFields(&entries[i], dropped); err != nil {
			return metav1.ObjectMeta{}, err
		}
	}
	prepared.ManagedFields = entries
	if len(entries) == 0 {
		prepared.ManagedFields = []metav1.ManagedFieldsEntry{{}} // The API server takes an empty list for no change.
	}
	return prepared, nil
}

// Disown returns managedFields in which posture no longer has some labels.
func Disown(entries []metav1.ManagedFieldsEntry, keys []string) ([]metav1.ManagedFieldsEntry, error) {
	entries = slices.Clone(entries)
	for i := range entries {
		if entries[i].Manager != Manager {
			continue
		}
		if err := dropFields(&entries[i], keys); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func dropFields(entry *metav1.ManagedFieldsEntry, keys []string) error {
	fields, err := readFields(*entry)
	if err != nil {
		return err
	}
	kept, err := fields.Difference(fieldsOf(keys)).ToJSON()
	if err != nil {
		return err
	}
	entry.FieldsV1 = metav1.NewFieldsV1(string(kept))
	return nil
}
