package podsecurity

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	openreports "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// One report object of this name in a namespace. It is created by an apply, for which RBAC can limit create by name:
// +kubebuilder:rbac:groups=openreports.io,resources=reports,resourceNames=posture,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups=wgpolicyk8s.io,resources=policyreports,resourceNames=posture,verbs=list;watch;create;patch;delete

const (
	reportName       = "posture"
	policyReportKind = "PolicyReport"
	// digestAnnotation tells whether a report is current from its metadata alone.
	digestAnnotation = "posture-operator.io/digest"
	// rewriteRate bounds the bytes a second with which all reports together are written again. etcd keeps every
	// revision for five minutes, so a large report beside a busy pipeline would otherwise fill it.
	rewriteRate = 128 << 10
)

// writeReport makes a namespace's report say what a step would find now. With no findings, the report goes.
func (r *reconciler) writeReport(ctx context.Context, name string) (ctrl.Result, error) {
	world, ready := r.cluster.Peek(ctx, name)
	if !ready {
		return ctrl.Result{}, nil
	}
	step := plan.Next(world, r.memory.get(name), time.Now())
	var report *openreports.Report
	if d := step.Acting; d != nil && wantsReport(d.Policy) && d.WorkloadsRead && !d.PutsBack {
		report = newReport(d)
	} else if step.Synced && (d == nil || wantsReport(d.Policy)) {
		return ctrl.Result{}, nil // The last report stands until the namespace has been judged again.
	}
	return loop.Result(r.reports.write(ctx, name, report))
}

func wantsReport(policy *plan.Policy) bool { return policy.Reports && !policy.HandBack }

// reportWriter keeps the report objects in whichever API is served.
type reportWriter struct {
	live client.Client
	// apis are in the order of preference. They differ only as encodeReport says.
	apis []*reportAPI
	// onHealth is told when err may have a new answer.
	onHealth func()

	mu sync.Mutex
	// nextRewrite is when the last rewrite has been paid for.
	nextRewrite time.Time
	failures    map[string]reportFailure
}

// A reportAPI has the digest of each report in it.
type reportAPI struct {
	kind    schema.GroupVersionKind
	digests *feed.Feed[string]
	served  atomic.Bool
}

type reportFailure struct {
	policy types.UID
	err    error
}

func newReportWriter(live client.WithWatch, hub *feed.Hub, wake func(namespace string), onHealth func()) *reportWriter {
	api := func(group, version, kind, resource string) *reportAPI {
		digests := feed.New(feed.Source{
			Client: live, Resource: resource + "." + group, List: feed.MetadataList(group, version, kind),
			Options: []client.ListOption{client.MatchingFields{"metadata.name": reportName}},
		}, func(report client.Object) (string, bool) {
			digest, ours := report.GetAnnotations()[digestAnnotation]
			return digest, ours
		})
		digests.OnChange(func(change feed.Change[string]) { wake(change.Key.Namespace) })
		digests.OnRefresh(func() {
			wake("")
			onHealth()
		})
		hub.Add(digests)
		return &reportAPI{kind: schema.GroupVersionKind{Group: group, Version: version, Kind: kind}, digests: digests}
	}
	return &reportWriter{live: live, onHealth: onHealth, failures: map[string]reportFailure{}, apis: []*reportAPI{
		api("openreports.io", "v1alpha1", "Report", "reports"),
		api("wgpolicyk8s.io", "v1alpha2", policyReportKind, "policyreports"),
	}}
}

// follow reads the reports even if no policy asks for them, since those of an earlier spec must go.
func (w *reportWriter) follow(served podfacts.Served) {
	for _, api := range w.apis {
		_, isServed := served.Kinds[api.kind.GroupKind()]
		api.served.Store(isServed)
		api.digests.Enable(isServed)
	}
}

// mayChange reports whether a step calls for a look at the namespace's report.
func (w *reportWriter) mayChange(namespace string, step plan.Step) bool {
	for _, api := range w.apis {
		if api.served.Load() && (api.digests.Len(namespace) > 0 || step.Acting != nil && wantsReport(step.Acting.Policy)) {
			return true
		}
	}
	return false
}

// err is why a policy's reports are not all written, or nil.
func (w *reportWriter) err(policy *plan.Policy) error {
	if !wantsReport(policy) {
		return nil
	}
	err := fmt.Errorf("%w reports.openreports.io or policyreports.wgpolicyk8s.io", kube.ErrAPIMissing)
	for _, api := range w.apis {
		if api.served.Load() {
			err = api.digests.Err()
			break
		}
	}
	if err != nil {
		return fmt.Errorf("labels are synced, but no report is written: %w", err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	first := ""
	for namespace, failure := range w.failures {
		if failure.policy == policy.UID && (first == "" || namespace < first) {
			first, err = namespace, failure.err
		}
	}
	return err
}

// write stores a report, or with nil deletes it.
func (w *reportWriter) write(ctx context.Context, namespace string, report *openreports.Report) error {
	var failure reportFailure
	if report != nil {
		failure.policy = report.OwnerReferences[0].UID
	}
	for _, api := range w.apis {
		if !api.served.Load() {
			continue
		}
		if err := w.writeIn(ctx, api, namespace, report); err != nil {
			failure.err = fmt.Errorf("writing the %s of namespace %s: %w", api.kind.Kind, namespace, err)
		}
		report = nil // One in the other API is left from before this one was served.
	}
	w.mu.Lock()
	_, failedBefore := w.failures[namespace]
	delete(w.failures, namespace)
	if failure.err != nil {
		w.failures[namespace] = failure
	}
	w.mu.Unlock()
	if failedBefore != (failure.err != nil) {
		w.onHealth()
	}
	return failure.err
}

func (w *reportWriter) writeIn(
	ctx context.Context, api *reportAPI, namespace string, report *openreports.Report,
) error {
	stored, exists := api.digests.Get(namespace, reportName)
	if api.digests.Err() != nil || !exists && report == nil {
		return nil
	}
	object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: reportName}}
	object.SetGroupVersionKind(api.kind)
	if report == nil {
		return client.IgnoreNotFound(w.live.Delete(ctx, object))
	}
	report.SetGroupVersionKind(api.kind)
	content, err := encodeReport(report)
	digest := fmt.Sprintf("%.12x", sha256.Sum256(content))
	if err != nil || digest == stored {
		return err
	}
	if exists {
		w.waitToRewrite(ctx, len(content))
	}
	report.Annotations = map[string]string{digestAnnotation: digest}
	for i := range report.Results {
		report.Results[i].Timestamp.Seconds = time.Now().Unix()
	}
	if content, err = encodeReport(report); err != nil {
		return err
	}
	_, err = api.digests.Write(client.ObjectKeyFromObject(object), func() (client.Object, error) {
		patch := client.RawPatch(types.ApplyPatchType, content)
		if err := w.live.Patch(ctx, object, patch, client.FieldOwner(loop.FieldManager), client.ForceOwnership); err != nil {
			return nil, err
		}
		return object, nil
	})
	return err
}

// waitToRewrite serves the reports in the order in which they come. What changes meanwhile wakes the namespace again.
func (w *reportWriter) waitToRewrite(ctx context.Context, size int) {
	w.mu.Lock()
	wait := max(time.Until(w.nextRewrite), 0)
	w.nextRewrite = time.Now().Add(wait + time.Duration(size)*time.Second/rewriteRate)
	w.mu.Unlock()
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
}
