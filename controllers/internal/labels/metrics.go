package labels

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
)

var (
	namespacesByLevel = prometheus.NewDesc("posture_podsecurity_namespaces",
		"Synced namespaces, by the level that they come out at.", []string{"level"}, nil)
	namespacesByFinding = prometheus.NewDesc("posture_podsecurity_findings",
		"Namespaces in each list of the policies' status.", []string{"finding"}, nil)
)

// labelMetrics counts the ledger when it is scraped. Dry runs are left out.
type labelMetrics struct{ ledger *labelLedger }

func (m labelMetrics) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- namespacesByLevel
	descriptions <- namespacesByFinding
}

func (m labelMetrics) Collect(samples chan<- prometheus.Metric) {
	all := labelSummary{findings: map[findingList][]v1alpha1.NamespaceFinding{}}
	for _, namespace := range m.ledger.names() {
		for _, result := range m.ledger.get(namespace).results {
			if !result.policy.DryRun {
				all.add(result)
			}
		}
	}
	for level, count := range map[podsecurity.Level]int32{
		podsecurity.Restricted: all.counts.Restricted, podsecurity.Baseline: all.counts.Baseline, podsecurity.Privileged: all.counts.Privileged,
	} {
		samples <- prometheus.MustNewConstMetric(namespacesByLevel, prometheus.GaugeValue, float64(count), string(level))
	}
	for _, list := range []findingList{listHeld, listCapped, listConflicting, listWaiting, listFailed, listOverlapping} {
		samples <- prometheus.MustNewConstMetric(namespacesByFinding, prometheus.GaugeValue, float64(len(all.findings[list])), string(list))
	}
}
