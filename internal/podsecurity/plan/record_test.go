package plan_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	. "github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/test/fixtures"
)

const (
	enforceKey = LabelPrefix + "enforce"
	policyUID  = "0b5c1e7a-52c1-4a55-9d52-6e0e5b1f3c11"
	// oldRecord has every field that release 0.2.0 wrote.
	oldRecord = `{"policy":"` + policyUID + `","modes":["enforce"],` +
		`"labels":{"enforce":"baseline","enforce-version":"latest"},"restoredBy":["velero"],"syncer":true,` +
		`"changed":{"at":"2027-02-01T09:30:00Z","from":"restricted","to":"baseline","policy":"all","why":"an exception"},` +
		`"beforeException":"restricted",` +
		`"recentWork":[{"kind":"Job","name":"j","level":"baseline","checks":"c","seen":"2027-03-01T09:30:00Z"}]}`
)

// owning is an entry of managedFields, from long after the namespace was created.
func owning(manager string, operation metav1.ManagedFieldsOperationType, keys ...string) metav1.ManagedFieldsEntry {
	fields := map[string]map[string]struct{}{}
	for _, key := range keys {
		in := "f:labels"
		if key == v1alpha1.RecordAnnotation {
			in = "f:annotations"
		}
		if fields[in] == nil {
			fields[in] = map[string]struct{}{}
		}
		fields[in]["f:"+key] = struct{}{}
	}
	encoded, _ := json.Marshal(fields)
	return metav1.ManagedFieldsEntry{
		Manager: manager, Operation: operation, Time: &metav1.Time{Time: now},
		FieldsV1: metav1.NewFieldsV1(`{"f:metadata":` + string(encoded) + `}`),
	}
}

func situationOf(t *testing.T, spec string, namespace *metav1.ObjectMeta, workloads string) Situation {
	t.Helper()
	policy := policyWith(t, "source: Workloads, loosest: baseline, "+spec)
	policy.UID = policyUID
	facts := Facts{WorkloadsRead: true, Workloads: fixtures.Work(t, workloads)}
	s := NewSituation(policy, podsecurity.Server{Minor: 34}, NewNamespace(namespace), facts, now)
	s.LevelSince = now.Add(-time.Hour)
	return s
}

func TestARecordOfTheLastReleaseOpensWhole(t *testing.T) {
	keys := []string{enforceKey, enforceKey + "-version", v1alpha1.RecordAnnotation}
	restore := owning("velero", "Update", append(keys, "kubernetes.io/metadata.name")...)
	restore.Time = &metav1.Time{}
	for name, owners := range map[string][]metav1.ManagedFieldsEntry{
		"as posture wrote it":            {owning(Manager, "Apply", keys...)},
		"as a restore left it":           {restore},
		"as it wrote it after a restore": {owning("velero", "Update", keys[:2]...), owning(Manager, "Apply", keys...)},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			namespace := &metav1.ObjectMeta{
				Name: "shop", ManagedFields: owners,
				Labels:      map[string]string{enforceKey: "baseline", enforceKey + "-version": "latest"},
				Annotations: map[string]string{v1alpha1.RecordAnnotation: oldRecord},
			}
			s := situationOf(t, "", namespace, "Deployment/web:restricted Job/j:baseline")
			g.Expect(json.Marshal(s.Record)).To(MatchJSON(oldRecord))
			plan := New(s)
			g.Expect(summary(plan)).To(HavePrefix("enforce-version:latest>v1.34"))
			g.Expect(plan.Record).To(Equal(strings.NewReplacer(`"restoredBy":["velero"],`, "", "latest", "v1.34").Replace(oldRecord)))
			g.Expect(plan.Receipt).To(HavePrefix("0b5c1e7a_e_pb_pv1.34_____r_"))
		})
	}
}

func TestTheLongestReceiptIsALabelValue(t *testing.T) {
	const spec = "modes: [enforce, audit, warn], " +
		"exceptions: [{namespace: shop, level: privileged, until: '2028-01-01T00:00:00Z', reason: r}]"
	s := situationOf(t, spec, &metav1.ObjectMeta{Name: "shop"}, "Deployment/web:restricted")
	s.Policy.Version = "v1.1000000"
	plan := New(s)
	NewWithT(t).Expect(plan.Receipt).To(HaveLen(validation.LabelValueMaxLength))
	NewWithT(t).Expect(validation.IsValidLabelValue(plan.Receipt)).To(BeEmpty())
}

func TestTheEndOfAnExceptionOutlivesTheRecord(t *testing.T) {
	const spec, legacy = "loosest: baseline", "Deployment/legacy:baseline"
	s := newStory(t)
	s.expect(spec, "Deployment/web:restricted", "restricted")
	s.expect(spec+", exceptions: [{namespace: shop, level: baseline, until: '2028-01-01T00:00:00Z', reason: r}]",
		legacy, "baseline ExceptionActive")
	s.namespace.Annotations = nil
	s.expect(spec, legacy, "baseline PodsWouldFail ExceptionOverdue")
}

// FuzzRecord gives a namespace any record, under any manager's name. Its enforce label is an admin's or posture's.
func FuzzRecord(f *testing.F) {
	for _, record := range []string{
		"", "null", "[", oldRecord,
		`{"policy":"` + policyUID + `","modes":["enforce"],"labels":{"enforce":"restricted"},"restoredBy":["admin"]}`,
		`{"labels":{"enforce":"restricted"},"beforeException":"baseline"}`,
		`{"labels":{"enforce":"restricted"},"changed":{"at":"2027-01-01T00:00:00+24:00","to":"restricted"}}`,
		`{"recentWork":[{"level":"baseline","seen":"9999-12-31T23:59:59-23:00"}]}`,
		`{"recentWork":[{"level":"privileged","seen":"9999-12-31T23:59:59Z"},{"level":"other"}]}`,
	} {
		for _, manager := range []string{"tenant", "admin", Manager} {
			f.Add(record, manager)
		}
	}
	specs := []string{"modes: [warn]", "modes: [enforce]", "enforceSelector: {matchLabels: {wave: one}}", "handBack: true"}
	f.Fuzz(func(t *testing.T, record, manager string) {
		for _, owner := range []metav1.ManagedFieldsEntry{
			owning("admin", "Update", enforceKey), owning(Manager, "Apply", enforceKey),
		} {
			bare := metav1.ObjectMeta{
				Name: "shop", Labels: map[string]string{enforceKey: "restricted"},
				ManagedFields: []metav1.ManagedFieldsEntry{owner},
			}
			noted := bare
			noted.Labels = maps.Clone(bare.Labels)
			noted.Labels[v1alpha1.ReceiptLabel] = ReceiptOfOwners(NewNamespace(&bare))
			for _, honest := range []metav1.ObjectMeta{bare, noted} {
				forged := honest.DeepCopy()
				forged.Annotations = map[string]string{v1alpha1.RecordAnnotation: record}
				forged.ManagedFields = append(forged.ManagedFields, owning(manager, "Update", v1alpha1.RecordAnnotation))
				// Where there is no receipt, a tenant can also apply a record under posture's name.
				applied := forged.DeepCopy()
				applied.ManagedFields[1].Operation = metav1.ManagedFieldsOperationApply
				for _, spec := range specs {
					want := New(situationOf(t, spec, &honest, "Deployment/legacy:baseline"))
					expectSameEnforce(t, situationOf(t, spec, forged, "Deployment/legacy:baseline"), want)
					expectSameEnforce(t, situationOf(t, spec, applied, "Deployment/legacy:baseline"), want)
				}
			}
		}
	})
}

func expectSameEnforce(t *testing.T, s Situation, honest Plan) {
	t.Helper()
	plan := New(s)
	s.Notes(plan)
	if _, err := json.Marshal(s.Record); err != nil {
		t.Errorf("the record cannot be shown: %v", err)
	}
	got, _ := plan.EnforceChange()
	if want, _ := honest.EnforceChange(); got != want {
		t.Errorf("enforce changes by %+v, and without the record by %+v", got, want)
	}
}
