package tlsprofile

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/tlsprofile"
)

var (
	tlsPools = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "posture_tls_pools",
		Help: "MachineConfigPools by state, once for each TLSProfilePolicy that selects them. Dry runs are left out.",
	}, []string{"state"})
	tlsWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "posture_tls_kubeletconfig_writes_total", Help: "Writes to KubeletConfigs, by action.",
	}, []string{"action"})
)

// startTLSMetrics shows each counter at zero, without which Prometheus's increase() would miss the first write.
func startTLSMetrics() {
	for _, action := range tlsprofile.Actions {
		tlsWrites.WithLabelValues(string(action))
	}
}

func countTLSPools(pools []tlsprofile.PoolPlan) {
	counts := map[v1alpha1.PoolState]float64{}
	for _, pool := range pools {
		counts[pool.State]++
	}
	for _, state := range v1alpha1.PoolStates {
		if state != v1alpha1.PoolWouldReboot {
			tlsPools.WithLabelValues(string(state)).Set(counts[state])
		}
	}
}
