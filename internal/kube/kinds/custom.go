package kinds

import "k8s.io/apimachinery/pkg/runtime/schema"

// Custom is a well-known kind of another project that holds pod templates.
type Custom struct {
	schema.GroupKind

	Resource string
	// OneRun says that an object is made for one run, as a Job is, and is often deleted after it.
	OneRun bool
}

func custom(group, kind, resource string, oneRun bool) Custom {
	return Custom{schema.GroupKind{Group: group, Kind: kind}, resource, oneRun}
}

const lasting, oneRun = false, true

// WellKnown are read wherever they are served. A test holds the operator's RBAC rules to this list.
var WellKnown = []Custom{
	custom("agones.dev", "Fleet", "fleets", lasting),
	custom("apps.kruise.io", "AdvancedCronJob", "advancedcronjobs", lasting),
	custom("apps.kruise.io", "BroadcastJob", "broadcastjobs", oneRun),
	custom("apps.kruise.io", "CloneSet", "clonesets", lasting),
	custom("apps.kruise.io", "DaemonSet", "daemonsets", lasting),
	custom("apps.kruise.io", "StatefulSet", "statefulsets", lasting),
	custom("apps.openshift.io", "DeploymentConfig", "deploymentconfigs", lasting),
	custom("argoproj.io", "Rollout", "rollouts", lasting),
	custom("batch.volcano.sh", "Job", "jobs", oneRun),
	custom("jobset.x-k8s.io", "JobSet", "jobsets", oneRun),
	custom("keda.sh", "ScaledJob", "scaledjobs", lasting),
	custom("kubeflow.org", "JAXJob", "jaxjobs", oneRun),
	custom("kubeflow.org", "MPIJob", "mpijobs", oneRun),
	custom("kubeflow.org", "Notebook", "notebooks", lasting),
	custom("kubeflow.org", "PaddleJob", "paddlejobs", oneRun),
	custom("kubeflow.org", "PyTorchJob", "pytorchjobs", oneRun),
	custom("kubeflow.org", "TFJob", "tfjobs", oneRun),
	custom("kubeflow.org", "XGBoostJob", "xgboostjobs", oneRun),
	custom("leaderworkerset.x-k8s.io", "LeaderWorkerSet", "leaderworkersets", lasting),
	custom("ray.io", "RayCluster", "rayclusters", lasting),
	custom("ray.io", "RayJob", "rayjobs", oneRun),
	custom("ray.io", "RayService", "rayservices", lasting),
	custom("serving.knative.dev", "Configuration", "configurations", lasting),
	custom("serving.knative.dev", "Service", "services", lasting),
	custom("workload.codeflare.dev", "AppWrapper", "appwrappers", oneRun),
}
