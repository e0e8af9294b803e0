// Package prometheus runs a real Prometheus on the ServiceMonitor and the PrometheusRule that a cluster holds for
// posture. operator.go is a stand-in for the Prometheus Operator, which would write its configuration.
package prometheus

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/api"
	prometheusv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/manifests"
)

// interval replaces the ServiceMonitor's, so that a test need not wait minutes. It is also the time that a scrape may take.
const interval = "3s"

// Options say what Prometheus scrapes.
type Options struct {
	// Namespace holds the ServiceMonitor and the PrometheusRule.
	Namespace string
	// Relabelings follow those that the ServiceMonitor leads to.
	Relabelings []Fields
	// Jobs are scraped as well.
	Jobs []Fields
}

// Server is a running Prometheus.
type Server struct{ prometheusv1.API }

// Start starts a Prometheus on loopback, which lasts as long as the calling node's scope.
func Start(ctx context.Context, cluster controlplane.User, options Options) Server {
	GinkgoHelper()
	var jobs []Fields
	Eventually(func() (err error) {
		jobs, err = scrapeJobs(ctx, cluster, options)
		return err
	}).Should(Succeed(), "the token controller should fill the Secret")

	dir := GinkgoT().TempDir()
	rules, config := filepath.Join(dir, "rules.yaml"), filepath.Join(dir, "prometheus.yaml")
	Expect(os.WriteFile(rules, manifests.Must(readSpec(ctx, cluster, options.Namespace, "prometheusrules")), 0o600)).To(Succeed())
	Expect(os.WriteFile(config, manifests.Must(yaml.Marshal(Fields{
		"global":         Fields{"scrape_interval": interval, "evaluation_interval": interval},
		"rule_files":     []string{rules},
		"scrape_configs": append(jobs, options.Jobs...),
	})), 0o600)).To(Succeed())

	address := manifests.Must(controlplane.FreeAddress())
	process := manifests.Must(controlplane.StartProcess(dir, exec.Command(manifests.Must(controlplane.Program("prometheus")),
		"--config.file", config, "--storage.tsdb.path", filepath.Join(dir, "data"), "--web.listen-address", address)))
	DeferCleanup(process.Kill)
	server := Server{prometheusv1.NewAPI(manifests.Must(api.NewClient(api.Config{Address: "http://" + address})))}
	Eventually(func() (model.Vector, error) {
		if process.Exited() {
			StopTrying("Prometheus has exited:\n" + process.Tail(5)).Now()
		}
		return server.Ask(ctx, "vector(1)")
	}).Should(HaveLen(1))
	return server
}

// Ask evaluates a query now. Its result must be an instant vector.
func (s Server) Ask(ctx context.Context, query string) (model.Vector, error) {
	result, _, err := s.Query(ctx, query, time.Now())
	vector, _ := result.(model.Vector)
	return vector, err
}

// Values is Ask without the labels.
func (s Server) Values(ctx context.Context, query string) ([]float64, error) {
	vector, err := s.Ask(ctx, query)
	values := make([]float64, len(vector))
	for i, sample := range vector {
		values[i] = float64(sample.Value)
	}
	return values, err
}

// ActiveAlerts names the alerts whose condition holds, whether or not it has held for long enough to fire.
func (s Server) ActiveAlerts(ctx context.Context) ([]string, error) {
	result, err := s.Alerts(ctx)
	names := make([]string, len(result.Alerts))
	for i, alert := range result.Alerts {
		names[i] = string(alert.Labels[model.AlertNameLabel])
	}
	return names, err
}
