package packaging_test

import (
	"context"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
)

var _ = DescribeTable("config/monitoring installs what the chart would, and all in one namespace", func(ctx context.Context, namespace string) {
	applied := Must(Parse(Must(Run(ctx, "kubectl", "kustomize", controlplane.Path("config", "monitoring", namespace)))))
	fromChart := Must(Chart(ctx, "--namespace", namespace, "--set=serviceMonitor.enabled=true,prometheusRule.enabled=true",
		"--show-only=templates/metrics_reader.yaml", "--show-only=templates/service_monitor.yaml", "--show-only=templates/prometheus_rule.yaml"))
	Expect(applied.OfKind("Secret")[0].GetAnnotations()).To(Equal(fromChart.OfKind("Secret")[0].GetAnnotations()))
	Expect(essence(applied)).To(BeComparableTo(essence(fromChart)))
},
	Entry("of its own", "posture-system"),
	Entry("that OLM v0 shares", "openshift-operators"),
)

var _ = Describe("The dashboard", func() {
	const file = "config/grafana/dashboard.json"

	It("is in the chart unchanged, where Grafana's sidecar looks", func(ctx context.Context) {
		configMap := Must(Get[corev1.ConfigMap](Must(Chart(ctx, everyValue...)), "ConfigMap/posture-dashboard"))
		Expect(configMap.Data).To(Equal(map[string]string{"posture.json": contents(file)}))
		Expect(configMap.Labels).To(And(HaveKeyWithValue("grafana_dashboard", "1"), HaveKeyWithValue("team", "security")))
		Expect(configMap.Annotations).To(HaveKeyWithValue("grafana_folder", "Security"))
	})

	It("explains each panel, gives it an id of its own, and reads the data source that the viewer picks", func() {
		var dashboard struct {
			Templating struct{ List []struct{ Name, Type string } }
			Panels     []struct {
				ID                       int
				Type, Title, Description string
				Datasource               struct{ UID string }
			}
		}
		Expect(json.Unmarshal([]byte(contents(file)), &dashboard)).To(Succeed())
		Expect(dashboard.Templating.List).To(ConsistOf(HaveField("Type", "datasource")))
		Expect(dashboard.Panels).NotTo(BeEmpty())
		var ids []int
		for _, panel := range dashboard.Panels {
			Expect(ids).NotTo(ContainElement(panel.ID), panel.Title)
			ids = append(ids, panel.ID)
			if panel.Type != "row" {
				Expect(panel.Description).NotTo(BeEmpty(), panel.Title)
				Expect(panel.Datasource.UID).To(Equal("${"+dashboard.Templating.List[0].Name+"}"), panel.Title)
			}
		}
	})
})
