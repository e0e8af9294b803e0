// Package policymetrics counts the policies of all three kinds by their condition.
package policymetrics

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers"
	identityfacts "github.com/posture-operator/posture/internal/identity/facts"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/kube/status"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	tlsfacts "github.com/posture-operator/posture/internal/tlsprofile/facts"
)

var policiesByCondition = prometheus.NewDesc("posture_policies",
	"Policies, by kind and by the condition that is True. "+
		"One whose status is of an older spec counts as Reconciling. Finished dry runs are left out.",
	[]string{"kind", "condition"}, nil)

// policyMetrics counts the policies as they are stored, so that it also tells of those that no leader has seen to.
type policyMetrics map[string]*feed.Feed[string]

// Setup adds the metric that all three kinds share.
func Setup(env controllers.Env) error {
	feeds := policyMetrics{}
	for kind, source := range map[string]feed.Source{
		"PodSecurityPolicySync": podfacts.Policies(env.Live),
		"TLSProfilePolicy":      tlsfacts.Policies(env.Live),
		"UserGroupResolution":   identityfacts.Policies(env.Live),
	} {
		feeds[kind] = feed.New(source,
			func(policy status.Policy) (string, bool) {
				outcome := status.Of(policy)
				return cmp.Or(outcome.Condition, v1alpha1.ConditionReconciling), outcome.Reason != v1alpha1.ReasonDryRun
			})
		feeds[kind].Enable(true)
		env.Feeds.Add(feeds[kind])
	}
	return metrics.Registry.Register(feeds)
}

func (m policyMetrics) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- policiesByCondition
}

func (m policyMetrics) Collect(samples chan<- prometheus.Metric) {
	for kind, f := range m {
		if f.Err() != nil {
			continue // No sample is better than a count of none.
		}
		counts := map[string]float64{
			v1alpha1.ConditionReady: 0, v1alpha1.ConditionReconciling: 0, v1alpha1.ConditionStalled: 0,
		}
		for _, condition := range f.In("") {
			counts[condition]++
		}
		for condition, count := range counts {
			samples <- prometheus.MustNewConstMetric(policiesByCondition, prometheus.GaugeValue, count, kind, condition)
		}
	}
}
