package podspecs

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A kindList names kinds as Kind.group. A bare group stands for all its kinds, and for those of its subgroups.
type kindList []string

func (l kindList) has(kind schema.GroupKind) bool {
	name := "." + kind.String()
	return slices.ContainsFunc(l, func(entry string) bool { return strings.HasSuffix(name, "."+entry) })
}

// opaque are well-known kinds that lead to pods, but whose fields do not add up to the pods' spec. Kinds that are not
// listed are recognized by their fields: see isSignOfPods.
var opaque = []struct {
	reason string
	kinds  kindList
}{
	{"it installs a chart, whose pods are not in the files", kindList{
		"HelmRelease.helm.toolkit.fluxcd.io", "HelmRelease.helm.fluxcd.io", "HelmRelease.flux.weave.works", "HelmChart.helm.cattle.io",
		"Release.helm.crossplane.io", "Release.helm.m.crossplane.io", "HelmChartProxy.addons.cluster.x-k8s.io", "Chart.helm.k0sproject.io",
		"HelmRelease.apps.open-cluster-management.io", "HelmOp.fleet.cattle.io",
	}},
	{"it applies manifests that its controller fetches and may change", kindList{
		"Application.argoproj.io", "ApplicationSet.argoproj.io", "Kustomization.kustomize.toolkit.fluxcd.io", "GitRepo.fleet.cattle.io",
		"Bundle.fleet.cattle.io", "App.kappctrl.k14s.io", "PackageInstall.packaging.carvel.dev", "RootSync.configsync.gke.io",
		"RepoSync.configsync.gke.io", "Subscription.apps.open-cluster-management.io", "KfDef.kfdef.apps.kubeflow.org",
		"ClusterResourceSet.addons.cluster.x-k8s.io", "ClusterProfile.config.projectsveltos.io",
	}},
	{"it installs an operator, whose pods are not in the files", kindList{
		"Subscription.operators.coreos.com", "ClusterExtension.olm.operatorframework.io", "Provider.pkg.crossplane.io",
		"Function.pkg.crossplane.io", "Configuration.pkg.crossplane.io", "FluxInstance.fluxcd.controlplane.io",
	}},
	{"its controller makes pods of it, and decides what their spec is", kindList{
		"Prometheus.monitoring.coreos.com", "PrometheusAgent.monitoring.coreos.com", "Alertmanager.monitoring.coreos.com",
		"ThanosRuler.monitoring.coreos.com", "Grafana.grafana.integreatly.org", "OpenTelemetryCollector.opentelemetry.io",
		"Jaeger.jaegertracing.io", "LokiStack.loki.grafana.com", "TempoStack.tempo.grafana.com",
		"VMAgent.operator.victoriametrics.com", "VMAlert.operator.victoriametrics.com", "VMAlertmanager.operator.victoriametrics.com",
		"VMCluster.operator.victoriametrics.com", "VMSingle.operator.victoriametrics.com",
		"Task.tekton.dev", "ClusterTask.tekton.dev", "TaskRun.tekton.dev", "Pipeline.tekton.dev", "PipelineRun.tekton.dev",
		"StepAction.tekton.dev", "EventListener.triggers.tekton.dev",
		"Workflow.argoproj.io", "WorkflowTemplate.argoproj.io", "ClusterWorkflowTemplate.argoproj.io", "CronWorkflow.argoproj.io",
		"EventBus.argoproj.io", "EventSource.argoproj.io", "Sensor.argoproj.io", "ArgoCD.argoproj.io",
		"SparkApplication.sparkoperator.k8s.io", "ScheduledSparkApplication.sparkoperator.k8s.io", "FlinkDeployment.flink.apache.org",
		"InferenceService.serving.kserve.io", "TrainJob.trainer.kubeflow.org",
		"Kafka.kafka.strimzi.io", "KafkaConnect.kafka.strimzi.io", "KafkaBridge.kafka.strimzi.io", "KafkaMirrorMaker2.kafka.strimzi.io",
		"KafkaNodePool.kafka.strimzi.io", "RabbitmqCluster.rabbitmq.com",
		"Cluster.postgresql.cnpg.io", "Pooler.postgresql.cnpg.io", "postgresql.acid.zalan.do", "PostgresCluster.postgres-operator.crunchydata.com",
		"MariaDB.k8s.mariadb.com", "InnoDBCluster.mysql.oracle.com", "MongoDBCommunity.mongodbcommunity.mongodb.com", "Dragonfly.dragonflydb.io",
		"elasticsearch.k8s.elastic.co", "kibana.k8s.elastic.co", "apm.k8s.elastic.co", "beat.k8s.elastic.co", "agent.k8s.elastic.co",
		"logstash.k8s.elastic.co", "Keycloak.k8s.keycloak.org", "Tenant.minio.min.io", "CephCluster.ceph.rook.io",
		"VirtualMachine.kubevirt.io", "VirtualMachineInstance.kubevirt.io", "KubeVirt.kubevirt.io", "IstioOperator.install.istio.io",
		"ReplicationSource.volsync.backube", "ReplicationDestination.volsync.backube", "Plan.upgrade.cattle.io", "ClusterPolicy.nvidia.com",
	}},
}

// whyOpaque says why the pods of a kind cannot be worked out. It is empty for most kinds.
func whyOpaque(kind schema.GroupKind) string {
	for _, group := range opaque {
		if group.kinds.has(kind) {
			return group.reason
		}
	}
	return ""
}

// noPods are kinds that speak of containers or images, and make no pod that Pod Security would see.
var noPods = kindList{
	// The rules of policy engines hold patterns of pods, and patches to them.
	"kyverno.io", "gatekeeper.sh", "kubewarden.io", "jspolicy.com", "policy.open-cluster-management.io", "admissionregistration.k8s.io",
	"policy.sigstore.dev", "security.kubearmor.com", "kubescape.io", "wgpolicyk8s.io", "openreports.io", "aquasecurity.github.io",
	"PodSecurityPolicy.policy", "PodSecurityPolicy.extensions", "SecurityContextConstraints.security.openshift.io",
	// Schemas and records.
	"apiextensions.k8s.io", "CompositeResourceDefinition.apiextensions.crossplane.io", "ControllerRevision.apps", "metrics.k8s.io",
	// OpenShift's builds are exempt from Pod Security.
	"build.openshift.io", "image.openshift.io", "console.openshift.io", "machineconfiguration.openshift.io", "image.toolkit.fluxcd.io",
	// The images of machines, and containers that run outside the cluster.
	"machine.openshift.io", "infrastructure.cluster.x-k8s.io", "cnrm.cloud.google.com", "upbound.io", "services.k8s.aws", "caching.internal.knative.dev",
	// The settings of programs.
	"kustomize.config.k8s.io", "kind.x-k8s.io", "kubeadm.k8s.io", "skaffold", "Kptfile.kpt.dev",
}

// creating are the policies that can create objects too.
var creating = kindList{
	"ClusterPolicy.kyverno.io", "Policy.kyverno.io", "Policy.policy.open-cluster-management.io", "ConfigurationPolicy.policy.open-cluster-management.io",
}

func makesNoPods(kind schema.GroupKind) bool {
	return noPods.has(kind) || kind.Group == "" && slices.Contains([]string{"ConfigMap", "Secret", "BuildConfig", "ImageStream"}, kind.Kind)
}
