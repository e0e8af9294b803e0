package podsecurity

import (
	"encoding/json"
	"fmt"

	openreports "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/words"
)

// maxResults keeps a report well within the size that an object may have.
const maxResults = 1000

// encodeReport leaves the top-level source out of a PolicyReport. Kyverno's CRD has no such field, and so refuses the
// whole report. Each result names its source anyway.
func encodeReport(report *openreports.Report) ([]byte, error) {
	if report.Kind != policyReportKind {
		return json.Marshal(report)
	}
	return json.Marshal(struct {
		*openreports.Report

		Source string `json:"source,omitempty"` // This hides the report's own, which is written even when empty.
	}{Report: report})
}

// newReport returns nil if there is nothing to report.
func newReport(d *plan.Decision) *openreports.Report {
	name, policy := d.Namespace.Name, d.Policy
	report := &openreports.Report{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: name,
			Name:      reportName,
			Labels:    map[string]string{"app.kubernetes.io/managed-by": loop.FieldManager},
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: v1alpha1.GroupVersion.String(), Kind: "PodSecurityPolicySync", Name: policy.Name, UID: policy.UID},
			},
		},
		Source: loop.FieldManager,
		Scope:  &corev1.ObjectReference{APIVersion: "v1", Kind: "Namespace", Name: name, UID: d.Namespace.UID},
	}
	add := func(result openreports.ReportResult) {
		result.Source, result.Policy, result.Category = loop.FieldManager, policy.Name, "Pod Security"
		result.Description = words.Shorten(result.Description, status.MaxMessage)
		if result.Result == "fail" {
			report.Summary.Fail++
		} else {
			report.Summary.Warn++
		}
		if len(report.Results) < maxResults {
			report.Results = append(report.Results, result)
		}
	}
	for _, note := range d.Notes(d.Plan) {
		switch {
		case note.List == plan.ListWaiting || note.List == plan.ListUnseen || note.Reason == v1alpha1.ReasonSettling:
			// Nothing is wrong there.
		case note.List == plan.ListExceptions && note.Reason != v1alpha1.ReasonExceptionOverdue,
			note.List == plan.ListWorkloadExceptions && note.Reason != v1alpha1.ReasonExceptionOverdue &&
				note.Reason != v1alpha1.ReasonGuardMissing,
			note.Reason == v1alpha1.ReasonRollbackWindow, note.List == plan.ListRemembered, note.List == plan.ListConflicting:
			add(openreports.ReportResult{Rule: note.Reason, Result: "warn", Description: note.Message})
		default:
			add(openreports.ReportResult{Rule: note.Reason, Result: "fail", Description: note.Message})
		}
	}
	level, findings := d.TeamFindings(d.Plan)
	for _, finding := range findings {
		o := finding.Object
		add(openreports.ReportResult{
			Rule:        string(finding.ID),
			Result:      "fail",
			Description: fmt.Sprintf("%s %s fails %s at %s: %s", o.Kind, o.Name, level, finding.Field, finding.Failure),
			Subjects: []corev1.ObjectReference{
				{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: name, Name: o.Name, UID: o.UID},
			},
			Properties: map[string]string{"level": string(level), "field": finding.Field.String()},
		})
	}
	if len(report.Results) == 0 {
		return nil
	}
	return report
}
