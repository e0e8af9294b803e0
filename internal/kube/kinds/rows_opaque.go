package kinds

import "slices"

// amendedTemplates hold whole pod specs, to which their controllers add.
var amendedTemplates = all(Opaque, []Kind{
	// Host ports, and a sidecar.
	{GroupKind: name("agones.dev", "Fleet"), Resource: "fleets", HostPorts: "/spec/template/spec/ports"},
	// An init container with no security context.
	{GroupKind: name("kubeflow.org", "MPIJob"), Resource: "mpijobs", OneRun: true, AddsPlainContainers: true},
	{GroupKind: name("kubeflow.org", "PyTorchJob"), Resource: "pytorchjobs", OneRun: true, AddsPlainContainers: true},
	// An autoscaler, a job's submitter, and the sidecars in the operator's own settings.
	{GroupKind: name("ray.io", "RayCluster"), Resource: "rayclusters"},
	{GroupKind: name("ray.io", "RayJob"), Resource: "rayjobs", OneRun: true},
	{GroupKind: name("ray.io", "RayService"), Resource: "rayservices"},
})

// mayBeIdle are namespaced, and may be stored while none of their pods runs. The operator may read them everywhere, so
// a kind whose objects commonly hold tokens or passwords belongs in opaque.
var mayBeIdle = all(Opaque, []Kind{
	{GroupKind: name("actions.github.com", "AutoscalingRunnerSet"), Resource: "autoscalingrunnersets"},
	{GroupKind: name("actions.summerwind.dev", "RunnerDeployment"), Resource: "runnerdeployments"},
	{GroupKind: name("actions.summerwind.dev", "RunnerSet"), Resource: "runnersets"},
	{GroupKind: name("apps.kruise.io", "UnitedDeployment"), Resource: "uniteddeployments"},
	{GroupKind: name("argoproj.io", "CronWorkflow"), Resource: "cronworkflows"},
	{GroupKind: name("argoproj.io", "Workflow"), Resource: "workflows", OneRun: true},
	{GroupKind: name("argoproj.io", "WorkflowTemplate"), Resource: "workflowtemplates", RunByOthers: true},
	{GroupKind: name("k8s.mariadb.com", "Backup"), Resource: "backups"},
	{GroupKind: name("k8s.mariadb.com", "SqlJob"), Resource: "sqljobs"},
	{GroupKind: name("kubevirt.io", "VirtualMachine"), Resource: "virtualmachines"},
	{GroupKind: name("serving.kserve.io", "InferenceService"), Resource: "inferenceservices"},
	{GroupKind: name("serving.kserve.io", "ServingRuntime"), Resource: "servingruntimes", RunByOthers: true},
	{GroupKind: name("sparkoperator.k8s.io", "ScheduledSparkApplication"), Resource: "scheduledsparkapplications"},
	{GroupKind: name("sparkoperator.k8s.io", "SparkApplication"), Resource: "sparkapplications", OneRun: true},
	{GroupKind: name("tekton.dev", "Pipeline"), Resource: "pipelines", RunByOthers: true},
	{GroupKind: name("tekton.dev", "PipelineRun"), Resource: "pipelineruns", OneRun: true},
	{GroupKind: name("tekton.dev", "StepAction"), Resource: "stepactions", RunByOthers: true},
	{GroupKind: name("tekton.dev", "Task"), Resource: "tasks", RunByOthers: true},
	{GroupKind: name("tekton.dev", "TaskRun"), Resource: "taskruns", OneRun: true},
	{GroupKind: name("trainer.kubeflow.org", "TrainJob"), Resource: "trainjobs", OneRun: true},
	{GroupKind: name("trainer.kubeflow.org", "TrainingRuntime"), Resource: "trainingruntimes", RunByOthers: true},
	{GroupKind: name("volsync.backube", "ReplicationDestination"), Resource: "replicationdestinations"},
	{GroupKind: name("volsync.backube", "ReplicationSource"), Resource: "replicationsources"},

	// Databases that can hibernate or be paused.
	{GroupKind: name("acid.zalan.do", "postgresql"), Resource: "postgresqls"},
	{GroupKind: name("pgv2.percona.com", "PerconaPGCluster"), Resource: "perconapgclusters"},
	{GroupKind: name("postgres-operator.crunchydata.com", "PostgresCluster"), Resource: "postgresclusters"},
	{GroupKind: name("postgresql.cnpg.io", "Cluster"), Resource: "clusters"},
	{GroupKind: name("psmdb.percona.com", "PerconaServerMongoDB"), Resource: "perconaservermongodbs"},
	{GroupKind: name("pxc.percona.com", "PerconaXtraDBCluster"), Resource: "perconaxtradbclusters"},
})

// opaque are known to make pods, and are not read on a cluster unless a policy asks for it.
var opaque = slices.Concat(
	all(Opaque, []Kind{
		{GroupKind: name("agones.dev", "GameServer"), HostPorts: "/spec/ports"},
		{GroupKind: name("agones.dev", "GameServerSet"), HostPorts: "/spec/template/spec/ports"},
	}),
	named(Opaque, "actions.github.com", "AutoscalingListener", "EphemeralRunner", "EphemeralRunnerSet"),
	named(Opaque, "actions.summerwind.dev", "Runner", "RunnerReplicaSet"),
	named(Opaque, "agent.k8s.elastic.co", "Agent"),
	named(Opaque, "apm.k8s.elastic.co", "ApmServer"),
	named(Opaque, "argoproj.io", "ArgoCD", "ClusterWorkflowTemplate", "EventBus", "EventSource", "Sensor"),
	named(Opaque, "beat.k8s.elastic.co", "Beat"),
	named(Opaque, "ceph.rook.io", "CephCluster", "CephFilesystem", "CephNFS", "CephObjectStore"),
	named(Opaque, "datadoghq.com", "DatadogAgent"),
	named(Opaque, "dragonflydb.io", "Dragonfly"),
	named(Opaque, "elasticsearch.k8s.elastic.co", "Elasticsearch"),
	named(Opaque, "flink.apache.org", "FlinkDeployment"),
	// Several implementations run a proxy in a Gateway's own namespace.
	named(Opaque, "gateway.networking.k8s.io", "Gateway"),
	named(Opaque, "grafana.integreatly.org", "Grafana"),
	named(Opaque, "install.istio.io", "IstioOperator"),
	named(Opaque, "jaegertracing.io", "Jaeger"),
	named(Opaque, "k8s.keycloak.org", "Keycloak", "KeycloakRealmImport"),
	named(Opaque, "k8s.mariadb.com", "MariaDB", "MaxScale", "Restore"),
	named(Opaque, "kafka.strimzi.io",
		"Kafka", "KafkaBridge", "KafkaConnect", "KafkaMirrorMaker2", "KafkaNodePool", "StrimziPodSet"),
	named(Opaque, "kibana.k8s.elastic.co", "Kibana"),
	named(Opaque, "kubevirt.io", "KubeVirt", "VirtualMachineInstance"),
	named(Opaque, "logstash.k8s.elastic.co", "Logstash"),
	named(Opaque, "loki.grafana.com", "LokiStack"),
	named(Opaque, "minio.min.io", "Tenant"),
	named(Opaque, "mongodbcommunity.mongodb.com", "MongoDBCommunity"),
	named(Opaque, "monitoring.coreos.com", "Alertmanager", "Prometheus", "PrometheusAgent", "ThanosRuler"),
	named(Opaque, "mysql.oracle.com", "InnoDBCluster"),
	named(Opaque, "nvidia.com", "ClusterPolicy"),
	named(Opaque, "opentelemetry.io", "OpenTelemetryCollector"),
	named(Opaque, "operator.victoriametrics.com",
		"VMAgent", "VMAlert", "VMAlertmanager", "VMAuth", "VMCluster", "VMSingle"),
	named(Opaque, "operators.coreos.com", "CatalogSource"),
	named(Opaque, "policies.kubewarden.io", "PolicyServer"),
	named(Opaque, "postgresql.cnpg.io", "Pooler"),
	named(Opaque, "rabbitmq.com", "RabbitmqCluster"),
	named(Opaque, "tekton.dev", "ClusterTask"),
	named(Opaque, "tempo.grafana.com", "TempoStack"),
	named(Opaque, "triggers.tekton.dev", "EventListener"),
	named(Opaque, "upgrade.cattle.io", "Plan"),
)
