package kinds

// templates can pass a level. Before adding one, read how its controller builds a pod: a container, a port or a volume
// that it adds makes the kind Opaque, unless that passes restricted.
var templates = all(Templates, []Kind{
	{
		GroupKind: name("apps.kruise.io", "AdvancedCronJob"), Resource: "advancedcronjobs",
		Writable: PodAndContainers, TemplateOptional: true,
	},
	{
		GroupKind: name("apps.kruise.io", "BroadcastJob"), Resource: "broadcastjobs",
		OneRun: true, Writable: PodAndContainers,
	},
	{GroupKind: name("apps.kruise.io", "CloneSet"), Resource: "clonesets", Writable: PodAndContainers},
	{GroupKind: name("apps.kruise.io", "DaemonSet"), Resource: "daemonsets", Writable: PodAndContainers},
	{GroupKind: name("apps.kruise.io", "StatefulSet"), Resource: "statefulsets", Writable: PodAndContainers},
	// A Rollout may refer to a Deployment's template, and an analysis has one only if it runs a Job.
	{
		GroupKind: name("argoproj.io", "Rollout"), Resource: "rollouts",
		Writable: PodAndContainers, TemplateOptional: true,
	},
	{GroupKind: name("argoproj.io", "AnalysisTemplate"), Writable: PodAndContainers, TemplateOptional: true},
	{GroupKind: name("argoproj.io", "ClusterAnalysisTemplate"), Writable: PodAndContainers, TemplateOptional: true},
	// This plugin can add an init container with no security context.
	{
		GroupKind: name("batch.volcano.sh", "Job"), Resource: "jobs",
		OneRun: true, Writable: PodAndContainers, OpaqueWith: "/spec/plugins/pytorch",
	},
	{GroupKind: name("jobset.x-k8s.io", "JobSet"), Resource: "jobsets", OneRun: true, Writable: PodAndContainers},
	{GroupKind: name("keda.sh", "ScaledJob"), Resource: "scaledjobs", Writable: PodAndContainers},
	{GroupKind: name("kubeflow.org", "JAXJob"), Resource: "jaxjobs", OneRun: true, Writable: PodAndContainers},
	{GroupKind: name("kubeflow.org", "PaddleJob"), Resource: "paddlejobs", OneRun: true, Writable: PodAndContainers},
	{GroupKind: name("kubeflow.org", "TFJob"), Resource: "tfjobs", OneRun: true, Writable: PodAndContainers},
	{
		GroupKind: name("kubeflow.org", "XGBoostJob"), Resource: "xgboostjobs",
		OneRun: true, Writable: PodAndContainers,
	},
	// A Notebook gets the fsGroup that lets it write its volume only while its pod has no security context.
	{GroupKind: name("kubeflow.org", "Notebook"), Resource: "notebooks", Writable: Containers},
	{
		GroupKind: name("leaderworkerset.x-k8s.io", "LeaderWorkerSet"), Resource: "leaderworkersets",
		Writable: PodAndContainers,
	},
	{
		GroupKind: name("operators.coreos.com", "ClusterServiceVersion"), Writable: PodAndContainers,
		TemplateOptional: true,
	},
	// Knative adds queue-proxy, which passes restricted. By default it refuses a security context on the pod.
	{GroupKind: name("serving.knative.dev", "Configuration"), Resource: "configurations", Writable: Containers},
	{GroupKind: name("serving.knative.dev", "Service"), Resource: "services", Writable: Containers},
	// What it wraps is judged by the row of its own kind.
	{
		GroupKind: name("workload.codeflare.dev", "AppWrapper"), Resource: "appwrappers",
		OneRun: true, Writable: Containers,
	},

	// Its deployer pod has no security context, and gets one from an SCC wherever the kind is served.
	{
		GroupKind: name("apps.openshift.io", "DeploymentConfig"), Resource: "deploymentconfigs",
		Writable: PodAndContainers,
	},

	// The groups that these kinds had in older manifests.
	{GroupKind: name("", "DeploymentConfig"), Writable: PodAndContainers},
	{GroupKind: name("extensions", "DaemonSet"), Writable: PodAndContainers},
	{GroupKind: name("extensions", "Deployment"), Writable: PodAndContainers},
	{GroupKind: name("extensions", "ReplicaSet"), Writable: PodAndContainers},
})

// revisions are templates that cannot be changed. Traffic may still go to one that its owner has moved on from.
var revisions = all(Templates, []Kind{
	{GroupKind: name("serving.knative.dev", "Revision"), Resource: "revisions", Writable: Containers},
})
