package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// others are the table's rows for the kinds of other projects.
var others = slices.Concat(
	// These hold the templates of their pods, and are read wherever they are served.
	lasting("agones.dev", "Fleet", "fleets"),
	lasting("apps.kruise.io", "AdvancedCronJob", "advancedcronjobs"),
	oneRun("apps.kruise.io", "BroadcastJob", "broadcastjobs"),
	lasting("apps.kruise.io", "CloneSet", "clonesets"),
	lasting("apps.kruise.io", "DaemonSet", "daemonsets"),
	lasting("apps.kruise.io", "StatefulSet", "statefulsets"),
	lasting("apps.openshift.io", "DeploymentConfig", "deploymentconfigs"),
	lasting("argoproj.io", "Rollout", "rollouts"),
	oneRun("batch.volcano.sh", "Job", "jobs"),
	oneRun("jobset.x-k8s.io", "JobSet", "jobsets"),
	lasting("keda.sh", "ScaledJob", "scaledjobs"),
	oneRun("kubeflow.org", "JAXJob", "jaxjobs"),
	oneRun("kubeflow.org", "MPIJob", "mpijobs"),
	lasting("kubeflow.org", "Notebook", "notebooks"),
	oneRun("kubeflow.org", "PaddleJob", "paddlejobs"),
	oneRun("kubeflow.org", "PyTorchJob", "pytorchjobs"),
	oneRun("kubeflow.org", "TFJob", "tfjobs"),
	oneRun("kubeflow.org", "XGBoostJob", "xgboostjobs"),
	lasting("leaderworkerset.x-k8s.io", "LeaderWorkerSet", "leaderworkersets"),
	lasting("ray.io", "RayCluster", "rayclusters"),
	oneRun("ray.io", "RayJob", "rayjobs"),
	lasting("ray.io", "RayService", "rayservices"),
	lasting("serving.knative.dev", "Configuration", "configurations"),
	lasting("serving.knative.dev", "Service", "services"),
	oneRun("workload.codeflare.dev", "AppWrapper", "appwrappers"),

	named(InstallsChart, "helm.toolkit.fluxcd.io", "HelmRelease"),
	named(InstallsChart, "helm.fluxcd.io", "HelmRelease"),
	named(InstallsChart, "flux.weave.works", "HelmRelease"),
	named(InstallsChart, "helm.cattle.io", "HelmChart"),
	named(InstallsChart, "helm.crossplane.io", "Release"),
	named(InstallsChart, "helm.m.crossplane.io", "Release"),
	named(InstallsChart, "addons.cluster.x-k8s.io", "HelmChartProxy"),
	named(InstallsChart, "helm.k0sproject.io", "Chart"),
	named(InstallsChart, "apps.open-cluster-management.io", "HelmRelease"),
	named(InstallsChart, "fleet.cattle.io", "HelmOp"),

	named(AppliesManifests, "argoproj.io", "Application", "ApplicationSet"),
	named(AppliesManifests, "kustomize.toolkit.fluxcd.io", "Kustomization"),
	named(AppliesManifests, "fleet.cattle.io", "GitRepo", "Bundle"),
	named(AppliesManifests, "kappctrl.k14s.io", "App"),
	named(AppliesManifests, "packaging.carvel.dev", "PackageInstall"),
	named(AppliesManifests, "configsync.gke.io", "RootSync", "RepoSync"),
	named(AppliesManifests, "apps.open-cluster-management.io", "Subscription"),
	named(AppliesManifests, "kfdef.apps.kubeflow.org", "KfDef"),
	named(AppliesManifests, "addons.cluster.x-k8s.io", "ClusterResourceSet"),
	named(AppliesManifests, "config.projectsveltos.io", "ClusterProfile"),

	named(InstallsOperator, "operators.coreos.com", "Subscription"),
	named(InstallsOperator, "olm.operatorframework.io", "ClusterExtension"),
	named(InstallsOperator, "pkg.crossplane.io", "Provider", "Function", "Configuration"),
	named(InstallsOperator, "fluxcd.controlplane.io", "FluxInstance"),

	named(Opaque, "monitoring.coreos.com", "Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"),
	named(Opaque, "grafana.integreatly.org", "Grafana"),
	named(Opaque, "opentelemetry.io", "OpenTelemetryCollector"),
	named(Opaque, "jaegertracing.io", "Jaeger"),
	named(Opaque, "loki.grafana.com", "LokiStack"),
	named(Opaque, "tempo.grafana.com", "TempoStack"),
	named(Opaque, "operator.victoriametrics.com", "VMAgent", "VMAlert", "VMAlertmanager", "VMCluster", "VMSingle"),
	named(Opaque, "tekton.dev", "Task", "ClusterTask", "TaskRun", "Pipeline", "PipelineRun", "StepAction"),
	named(Opaque, "triggers.tekton.dev", "EventListener"),
	named(Opaque, "argoproj.io", "Workflow", "WorkflowTemplate", "ClusterWorkflowTemplate", "CronWorkflow", "EventBus", "EventSource", "Sensor", "ArgoCD"),
	named(Opaque, "sparkoperator.k8s.io", "SparkApplication", "ScheduledSparkApplication"),
	named(Opaque, "flink.apache.org", "FlinkDeployment"),
	named(Opaque, "serving.kserve.io", "InferenceService"),
	named(Opaque, "trainer.kubeflow.org", "TrainJob"),
	named(Opaque, "kafka.strimzi.io", "Kafka", "KafkaConnect", "KafkaBridge", "KafkaMirrorMaker2", "KafkaNodePool"),
	named(Opaque, "rabbitmq.com", "RabbitmqCluster"),
	named(Opaque, "postgresql.cnpg.io", "Cluster", "Pooler"),
	named(Opaque, "acid.zalan.do", "postgresql"),
	named(Opaque, "postgres-operator.crunchydata.com", "PostgresCluster"),
	named(Opaque, "k8s.mariadb.com", "MariaDB"),
	named(Opaque, "mysql.oracle.com", "InnoDBCluster"),
	named(Opaque, "mongodbcommunity.mongodb.com", "MongoDBCommunity"),
	named(Opaque, "dragonflydb.io", "Dragonfly"),
	wholeGroup(Opaque, "elasticsearch.k8s.elastic.co"),
	wholeGroup(Opaque, "kibana.k8s.elastic.co"),
	wholeGroup(Opaque, "apm.k8s.elastic.co"),
	wholeGroup(Opaque, "beat.k8s.elastic.co"),
	wholeGroup(Opaque, "agent.k8s.elastic.co"),
	wholeGroup(Opaque, "logstash.k8s.elastic.co"),
	named(Opaque, "k8s.keycloak.org", "Keycloak"),
	named(Opaque, "minio.min.io", "Tenant"),
	named(Opaque, "ceph.rook.io", "CephCluster"),
	named(Opaque, "kubevirt.io", "VirtualMachine", "VirtualMachineInstance", "KubeVirt"),
	named(Opaque, "install.istio.io", "IstioOperator"),
	named(Opaque, "volsync.backube", "ReplicationSource", "ReplicationDestination"),
	named(Opaque, "upgrade.cattle.io", "Plan"),
	named(Opaque, "nvidia.com", "ClusterPolicy"),

	named(PolicyRules, "kyverno.io", "ClusterPolicy", "Policy"),
	named(PolicyRules, "policy.open-cluster-management.io", "Policy", "ConfigurationPolicy"),

	// The rules of policy engines hold patterns of pods, and patches to them.
	wholeGroup(NoPods, "kyverno.io"),
	wholeGroup(NoPods, "gatekeeper.sh"),
	wholeGroup(NoPods, "kubewarden.io"),
	wholeGroup(NoPods, "jspolicy.com"),
	wholeGroup(NoPods, "policy.open-cluster-management.io"),
	wholeGroup(NoPods, "admissionregistration.k8s.io"),
	wholeGroup(NoPods, "policy.sigstore.dev"),
	wholeGroup(NoPods, "security.kubearmor.com"),
	wholeGroup(NoPods, "kubescape.io"),
	wholeGroup(NoPods, "wgpolicyk8s.io"),
	wholeGroup(NoPods, "openreports.io"),
	wholeGroup(NoPods, "aquasecurity.github.io"),
	named(NoPods, "policy", "PodSecurityPolicy"),
	named(NoPods, "extensions", "PodSecurityPolicy"),
	named(NoPods, "security.openshift.io", "SecurityContextConstraints"),

	// Schemas and records.
	wholeGroup(NoPods, "apiextensions.k8s.io"),
	named(NoPods, "apiextensions.crossplane.io", "CompositeResourceDefinition"),
	named(NoPods, "apps", "ControllerRevision"),
	wholeGroup(NoPods, "metrics.k8s.io"),

	// OpenShift's builds are exempt from Pod Security.
	wholeGroup(NoPods, "build.openshift.io"),
	wholeGroup(NoPods, "image.openshift.io"),
	wholeGroup(NoPods, "console.openshift.io"),
	wholeGroup(NoPods, "machineconfiguration.openshift.io"),
	wholeGroup(NoPods, "image.toolkit.fluxcd.io"),

	// The images of machines, and containers that run outside the cluster.
	wholeGroup(NoPods, "machine.openshift.io"),
	wholeGroup(NoPods, "infrastructure.cluster.x-k8s.io"),
	wholeGroup(NoPods, "cnrm.cloud.google.com"),
	wholeGroup(NoPods, "upbound.io"),
	wholeGroup(NoPods, "services.k8s.aws"),
	wholeGroup(NoPods, "caching.internal.knative.dev"),

	// The settings of programs.
	wholeGroup(NoPods, "kustomize.config.k8s.io"),
	wholeGroup(NoPods, "kind.x-k8s.io"),
	wholeGroup(NoPods, "kubeadm.k8s.io"),
	wholeGroup(NoPods, "skaffold"),
	named(NoPods, "kpt.dev", "Kptfile"),
	named(NoPods, "", "ConfigMap", "Secret", "BuildConfig", "ImageStream"),
)

func named(pods Pods, group string, names ...string) []Kind {
	rows := make([]Kind, len(names))
	for i, name := range names {
		rows[i] = Kind{GroupKind: schema.GroupKind{Group: group, Kind: name}, Pods: pods}
	}
	return rows
}

func wholeGroup(pods Pods, group string) []Kind { return named(pods, group, "") }

func lasting(group, name, resource string) []Kind {
	rows := named(Templates, group, name)
	rows[0].Resource = resource
	return rows
}

func oneRun(group, name, resource string) []Kind {
	rows := lasting(group, name, resource)
	rows[0].OneRun = true
	return rows
}
