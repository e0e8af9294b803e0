package podsecurity

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

var (
	namespacesByLevel = prometheus.NewDesc("posture_podsecurity_namespaces",
		"Synced namespaces, by the level that they come out at.", []string{"level"}, nil)
	namespacesByEnforced = prometheus.NewDesc("posture_podsecurity_enforced_namespaces",
		"Synced namespaces, by the level that their enforce label or their guard holds.", []string{"level"}, nil)
	namespacesByFinding = prometheus.NewDesc("posture_podsecurity_findings",
		"Namespaces in each list of the policies' status.", []string{"finding"}, nil)
	exceptionsByState = prometheus.NewDesc(
		"posture_podsecurity_exceptions",
		"Namespaces with exceptions, by the gravest state of those.", []string{"state"},
		nil,
	)
)

// labelMetrics counts the results when it is scraped. Dry runs are left out.
type labelMetrics struct{ memory *memoryStore }

func (m labelMetrics) Describe(descriptions chan<- *prometheus.Desc) {
	prometheus.DescribeByCollect(m, descriptions)
}

func (m labelMetrics) Collect(samples chan<- prometheus.Metric) {
	all := newSummary()
	for _, namespace := range m.memory.names() {
		for _, result := range m.memory.get(namespace).Results {
			if !result.Policy.DryRun {
				all.add(namespace, result)
			}
		}
	}
	gauge := func(description *prometheus.Desc, count int, label string) {
		samples <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(count), label)
	}
	for _, level := range podsecurity.Levels() {
		gauge(namespacesByLevel, int(all.byLevel[level]), string(level))
		gauge(namespacesByEnforced, int(all.byEnforced[level]), string(level))
	}
	gauge(namespacesByEnforced, int(all.byEnforced[""]), "unset")
	for list := range plan.Lists(&v1alpha1.PodSecurityPolicySyncStatus{}) {
		if list != plan.ListWouldChange && list != plan.ListExceptions && list != plan.ListWorkloadExceptions {
			gauge(namespacesByFinding, len(all.findings[list]), string(list))
		}
	}
	byReason := map[string]int{}
	for _, finding := range slices.Concat(all.findings[plan.ListExceptions], all.findings[plan.ListWorkloadExceptions]) {
		byReason[finding.Reason]++
	}
	gauge(exceptionsByState, byReason[v1alpha1.ReasonExceptionActive], "active")
	gauge(exceptionsByState, byReason[v1alpha1.ReasonExceptionEnding], "ending")
	gauge(exceptionsByState, byReason[v1alpha1.ReasonExceptionOverdue], "overdue")
	gauge(exceptionsByState, byReason[v1alpha1.ReasonExceptionUnused], "unused")
	gauge(exceptionsByState, byReason[v1alpha1.ReasonGuardMissing], "unguarded")
	gauge(exceptionsByState, byReason[v1alpha1.ReasonGuardRestored], "restored")
}
