package verify

import (
	"context"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/tlsprofile"
	tlsfacts "github.com/posture-operator/posture/internal/tlsprofile/facts"
)

// report writes a verdict, unless the policy has changed while its kubelets were asked.
func (r *reconciler) report(ctx context.Context, asked *v1alpha1.TLSProfilePolicy, verdict tlsprofile.Verdict) error {
	stored, err := tlsfacts.ReadPolicy(ctx, r.Live, asked)
	if err != nil || stored == nil || stored.Generation != asked.Generation {
		return err
	}
	before := meta.FindStatusCondition(stored.Status.Conditions, v1alpha1.ConditionVerified)
	// After a restart the last verdict stands, until a problem is found or every kubelet has been asked again.
	if before != nil && before.ObservedGeneration == stored.Generation && before.Reason != v1alpha1.ReasonVerifying &&
		verdict.Reason == v1alpha1.ReasonVerifying {
		return nil
	}
	updated := stored.DeepCopy()
	updated.Status.Verification = verdict.Details
	meta.SetStatusCondition(&updated.Status.Conditions, metav1.Condition{
		Type: v1alpha1.ConditionVerified, Status: verdict.Status, Reason: verdict.Reason, Message: verdict.Message,
		ObservedGeneration: stored.Generation,
	})
	if err := r.save(ctx, stored, updated); err != nil {
		return err
	}
	switch {
	case before != nil && before.Reason == verdict.Reason:
	case verdict.Status == metav1.ConditionTrue:
		r.Reporter.Event(updated, corev1.EventTypeNormal, verdict.Reason, verdict.Message)
	case needsAttention(verdict):
		r.Reporter.Event(updated, corev1.EventTypeWarning, verdict.Reason, verdict.Message)
	}
	return nil
}

// clear removes the last verdict from a policy that no longer asks for one.
func (r *reconciler) clear(ctx context.Context, stored *v1alpha1.TLSProfilePolicy) error {
	updated := stored.DeepCopy()
	updated.Status.Verification = nil
	meta.RemoveStatusCondition(&updated.Status.Conditions, v1alpha1.ConditionVerified)
	return r.save(ctx, stored, updated)
}

func (r *reconciler) save(ctx context.Context, stored, updated *v1alpha1.TLSProfilePolicy) error {
	if equality.Semantic.DeepEqual(stored.Status, updated.Status) {
		return nil
	}
	if err := client.IgnoreNotFound(r.Live.Status().Update(ctx, updated)); err != nil {
		return fmt.Errorf("writing the status of %s: %w", updated.Name, err)
	}
	return nil
}

// needsAttention is false for a verdict that may turn True by itself.
func needsAttention(verdict tlsprofile.Verdict) bool {
	return verdict.Status != metav1.ConditionTrue && verdict.Reason != v1alpha1.ReasonVerifying &&
		verdict.Reason != string(v1alpha1.PoolRollingOut)
}

var (
	kubelets = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "posture_tls_kubelets",
		Help: "Kubelets under spec.verify, by the result of the last handshakes. Dry runs are left out.",
	}, []string{"result"})
	unverified = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "posture_tls_unverified_policies",
		Help: "TLSProfilePolicies whose condition Verified is not True. " +
			"Dry runs, rollouts and unfinished first checks are left out.",
	})
)

func count(verdicts []tlsprofile.Verdict) {
	var matching, differing, unreachable, policies float64
	for _, verdict := range verdicts {
		if d := verdict.Details; d != nil {
			matching += float64(d.Matching)
			differing += float64(d.Differing)
			unreachable += float64(d.Unreachable)
		}
		if needsAttention(verdict) {
			policies++
		}
	}
	kubelets.WithLabelValues("match").Set(matching)
	kubelets.WithLabelValues("differs").Set(differing)
	kubelets.WithLabelValues("unreachable").Set(unreachable)
	unverified.Set(policies)
}
