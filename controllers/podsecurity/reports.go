package podsecurity

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	openreports "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/kube/status"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/words"
)

// One report object of this name in a namespace. It is created by an apply, for which RBAC can limit create by name:
// +kubebuilder:rbac:groups=openreports.io,resources=reports,resourceNames=posture,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups=wgpolicyk8s.io,resources=policyreports,resourceNames=posture,verbs=list;watch;create;patch;delete

const (
	reportName       = "posture"
	policyReportKind = "PolicyReport"
	// digestAnnotation tells whether a report is current from its metadata alone.
	digestAnnotation = "posture-operator.io/digest"
	// maxResults keeps a report well within the size that an object may have.
	maxResults = 1000
	// reportEcho is how long our own write may take to come back through the feed.
	reportEcho = 5 * time.Second
)

// A reportFeed has the digests of the reports of one API.
type reportFeed struct {
	*feed.Feed[string]

	kind   schema.GroupVersionKind
	served *atomic.Bool
}

// reportFeeds are in the order of preference. The two APIs differ only as encodeReport says.
type reportFeeds []reportFeed

func newReportFeeds(c client.WithWatch) reportFeeds {
	api := func(group, version, kind, resource string) reportFeed {
		source := feed.Source{
			Client: c, Resource: resource + "." + group, List: feed.MetadataList(group, version, kind),
			Options: []client.ListOption{client.MatchingFields{"metadata.name": reportName}},
		}
		return reportFeed{feed.New(source, func(report client.Object) (string, bool) {
			digest, ours := report.GetAnnotations()[digestAnnotation]
			return digest, ours
		}), schema.GroupVersionKind{Group: group, Version: version, Kind: kind}, &atomic.Bool{}}
	}
	return reportFeeds{api("openreports.io", "v1alpha1", "Report", "reports"), api("wgpolicyk8s.io", "v1alpha2", policyReportKind, "policyreports")}
}

// enableServed follows the reports even if no policy asks for them, since those of an earlier spec must go.
func (feeds reportFeeds) enableServed(served podfacts.Served) {
	for _, f := range feeds {
		_, isServed := served.Kinds[f.kind.GroupKind()]
		f.served.Store(isServed)
		f.Enable(isServed)
	}
}

// err is why no report can be written, or nil.
func (feeds reportFeeds) err() error {
	for _, f := range feeds {
		if f.served.Load() {
			return f.Err()
		}
	}
	return fmt.Errorf("%w reports.openreports.io or policyreports.wgpolicyk8s.io", kube.ErrAPIMissing)
}

// writeReport makes the namespace's report say what a decision found. With none, or no findings, the report goes.
func (p *labelPass) writeReport(ctx context.Context, d *decision) error {
	var report *openreports.Report
	if d != nil && d.Policy.Reports && !d.Policy.HandBack {
		if !d.WorkloadsRead || d.PutsBack {
			return nil // The last report stands until the namespace has been judged again.
		}
		report = newReport(*d)
	}
	for _, f := range p.reports {
		if !f.served.Load() {
			continue
		}
		if stored, exists := f.Get(p.namespace.Name, reportName); f.Err() == nil && (exists || report != nil) {
			if err := p.sendReport(ctx, f.kind, stored, report); err != nil {
				return fmt.Errorf("writing the %s of namespace %s: %w", f.kind.Kind, p.namespace.Name, err)
			}
		}
		report = nil // One in the other API is left from before this one was served.
	}
	return nil
}

func (p *labelPass) sendReport(ctx context.Context, kind schema.GroupVersionKind, stored string, report *openreports.Report) error {
	object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: p.namespace.Name, Name: reportName}}
	object.SetGroupVersionKind(kind)
	if report == nil {
		p.entry.report = ""
		return client.IgnoreNotFound(p.Live.Delete(ctx, object))
	}
	report.SetGroupVersionKind(kind)
	content, err := encodeReport(report)
	digest := fmt.Sprintf("%.12x", sha256.Sum256(content))
	if err != nil || digest == stored {
		p.entry.report = ""
		return err
	}
	if digest == p.entry.report && p.now.Sub(p.entry.reportAt) < reportEcho {
		p.lookAgain(reportEcho)
		return nil
	}
	report.Annotations = map[string]string{digestAnnotation: digest}
	for i := range report.Results {
		report.Results[i].Timestamp.Seconds = p.now.Unix()
	}
	if content, err = encodeReport(report); err == nil {
		err = p.Live.Patch(ctx, object, client.RawPatch(types.ApplyPatchType, content), client.FieldOwner(loop.FieldManager), client.ForceOwnership)
	}
	if err == nil {
		p.entry.report, p.entry.reportAt = digest, p.now
	}
	return err
}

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
func newReport(d decision) *openreports.Report {
	name, policy := d.Namespace.Name, d.Policy
	report := &openreports.Report{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: name, Name: reportName, Labels: map[string]string{"app.kubernetes.io/managed-by": loop.FieldManager},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: v1alpha1.GroupVersion.String(), Kind: "PodSecurityPolicySync", Name: policy.Name, UID: policy.UID}},
		},
		Source: loop.FieldManager, Scope: &corev1.ObjectReference{APIVersion: "v1", Kind: "Namespace", Name: name, UID: d.Namespace.UID},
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
		case note.List == plan.ListWaiting || note.Reason == v1alpha1.ReasonSettling: // Nothing is wrong there.
		case note.List == plan.ListExceptions && note.Reason != v1alpha1.ReasonExceptionOverdue,
			note.List == plan.ListRemembered, note.List == plan.ListConflicting:
			add(openreports.ReportResult{Rule: note.Reason, Result: "warn", Description: note.Message})
		default:
			add(openreports.ReportResult{Rule: note.Reason, Result: "fail", Description: note.Message})
		}
	}
	level, findings := d.TeamFindings(d.Plan)
	for _, finding := range findings {
		o := finding.Object
		add(openreports.ReportResult{
			Rule: string(finding.ID), Result: "fail", Description: fmt.Sprintf("%s %s fails %s at %s: %s", o.Kind, o.Name, level, finding.Field, finding.Failure),
			Subjects:   []corev1.ObjectReference{{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: name, Name: o.Name, UID: o.UID}},
			Properties: map[string]string{"level": string(level), "field": finding.Field.String()},
		})
	}
	if len(report.Results) == 0 {
		return nil
	}
	return report
}
