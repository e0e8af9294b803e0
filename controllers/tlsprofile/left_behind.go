package tlsprofile

import (
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/tlsprofile"
)

// leftBehindRetry is how soon a failed read is tried again.
const leftBehindRetry = 15 * time.Second

var tlsLeftBehind = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "posture_tls_left_behind",
	Help: "For each KubeletConfig of posture's that no policy keeps, how many of its settings are stale.",
}, []string{"kubeletconfig", "pool"})

// leftBehindReporter tells of the KubeletConfigs that have no policy in whose status that could stand.
type leftBehindReporter struct {
	events loop.Reporter
	last   []tlsprofile.LeftBehind
}

// report sets the metric. When an object turns stale, it also records an Event on it, and on the one that it outranks:
// that is where an admin looks whose edit had no effect.
func (r *leftBehindReporter) report(cluster *tlsprofile.Cluster) {
	objects := cluster.LeftBehind()
	for _, old := range r.last {
		stays := func(object tlsprofile.LeftBehind) bool { return object.Name == old.Name && object.Pool == old.Pool }
		if !slices.ContainsFunc(objects, stays) {
			tlsLeftBehind.DeleteLabelValues(old.Name, old.Pool)
		}
	}
	for _, object := range objects {
		tlsLeftBehind.WithLabelValues(object.Name, object.Pool).Set(float64(len(object.StaleSettings)))
		told := slices.ContainsFunc(r.last, func(old tlsprofile.LeftBehind) bool {
			return old.Name == object.Name && old.Message == object.Message
		})
		if object.State == tlsprofile.LeftStale && !told {
			r.warn(object, cluster.Configs)
		}
	}
	r.last = objects
}

func (r *leftBehindReporter) warn(stale tlsprofile.LeftBehind, configs []mcfgv1.KubeletConfig) {
	for i, config := range configs {
		if config.Name == stale.Name || config.Name == stale.Outranks {
			r.events.Event(&configs[i], corev1.EventTypeWarning, "LeftBehind", stale.Message)
		}
	}
}
