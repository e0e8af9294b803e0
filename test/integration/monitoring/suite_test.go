// Package monitoring_test has a real Prometheus scrape the operator, and runs every query of the alerts and the
// dashboard against it.
package monitoring_test

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/prometheus"
	"github.com/posture-operator/posture/test/suite"
)

var (
	ctx     = context.Background()
	cluster *controlplane.ControlPlane
	server  prometheus.Server
)

func TestMonitoring(t *testing.T) { suite.Run(t, "Monitoring") }

// startCluster installs the bundle's part of monitoring, and then config/monitoring as a user would.
func startCluster() {
	cluster = suite.StartControlPlane(controlplane.Options{CRDs: slices.Concat(controlplane.Monitoring, controlplane.OpenShift)})
	Must(cluster.Run(exec.Command(Must(controlplane.Program("kube-controller-manager")),
		"--kubeconfig", cluster.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--controllers", "serviceaccount-token",
		"--service-account-private-key-file", filepath.Join(cluster.Dir, "sa-signer.key"))))
	bundled := Must(Bundle()).OfKind("Service", "ClusterRole").JSON()
	Expect(cluster.KubectlWithInput(ctx, bundled, "apply", "-n", controlplane.Namespace, "-f", "-")).Error().NotTo(HaveOccurred())
	Must(cluster.Kubectl(ctx, "apply", "-k", controlplane.Path("config", "monitoring", controlplane.Namespace)))
}

// startReplicas runs two operators, and lists them in the Endpoints of the metrics' Service, as if they were its pods.
func startReplicas() (replicas []*controlplane.Operator) {
	var subsets []string
	for i := range 2 {
		address := Must(controlplane.FreeAddress())
		args := []string{"--leader-elect", "--metrics-bind-address", address}
		if i > 0 {
			args = append(args, "--webhook-url", "https://"+replicas[0].WebhookAddress) // Replicas must agree on it.
		}
		replicas = append(replicas, suite.StartOperator(cluster, controlplane.OperatorOptions{Args: args}))
		_, port, _ := net.SplitHostPort(address)
		subsets = append(subsets, fmt.Sprintf(`{addresses: [{ip: 192.0.2.%d}], ports: [{name: metrics, port: %s}]}`, i+1, port))
	}
	Expect(cluster.Apply(ctx, fmt.Sprintf("apiVersion: v1\nkind: Endpoints\nmetadata: {name: posture-metrics, namespace: %s}\nsubsets: [%s]",
		controlplane.Namespace, strings.Join(subsets, ", ")))).To(Succeed())
	return replicas
}

func startPrometheus() {
	server = prometheus.Start(ctx, cluster.Admin, prometheus.Options{
		Namespace: controlplane.Namespace,
		// Endpoints may not hold a loopback address, so only their ports are real.
		Relabelings: []prometheus.Fields{
			{"source_labels": []string{"__address__"}, "regex": `.*:(\d+)`, "replacement": "127.0.0.1:$1", "target_label": "__address__"},
		},
		Jobs: []prometheus.Fields{apiServerJob()},
	})
}

// apiServerJob is the scrape that a cluster's own monitoring would add. One alert reads it.
func apiServerJob() prometheus.Fields {
	Must(cluster.Kubectl(ctx, "create", "serviceaccount", "platform-monitoring"))
	Must(cluster.Kubectl(ctx, "create", "clusterrolebinding", "platform-monitoring",
		"--clusterrole=system:monitoring", "--serviceaccount=default:platform-monitoring"))
	return prometheus.Fields{
		"job_name": "apiserver", "scheme": "https", "scrape_interval": "5s",
		"static_configs":         []prometheus.Fields{{"targets": []string{Must(url.Parse(cluster.Config.Host)).Host}}},
		"authorization":          prometheus.Fields{"credentials": strings.TrimSpace(Must(cluster.Kubectl(ctx, "create", "token", "platform-monitoring")))},
		"tls_config":             prometheus.Fields{"insecure_skip_verify": true},
		"metric_relabel_configs": []prometheus.Fields{{"action": "keep", "source_labels": []string{"__name__"}, "regex": "apiserver_admission_webhook_.*"}},
	}
}
