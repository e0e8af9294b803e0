package ldap

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	lookupSeconds = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name:    "posture_ldap_lookup_duration_seconds",
		Help:    "Time to find one user's groups in the directory, by result: found, no_entry or error.",
		Buckets: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2, 4, 8},
	}, []string{"result"})

	cacheResults = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "posture_ldap_cache_requests_total",
		Help: "Questions for a user's LDAP groups, by result: hit, miss, or stale when the directory failed.",
	}, []string{"result"})
)

// A series that first appears at 1 has no increase, so an alert would miss the first failure.
func init() {
	for _, result := range []string{"found", "no_entry", "error"} {
		lookupSeconds.WithLabelValues(result)
	}
	for _, result := range []string{"hit", "miss", "stale"} {
		cacheResults.WithLabelValues(result)
	}
}
