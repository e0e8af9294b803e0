package kinds

import "slices"

// platformWithoutPods are the kinds of Kubernetes, OpenShift and posture that make no pod.
var platformWithoutPods = slices.Concat(
	named(NoPods, "",
		"Binding", "ComponentStatus", "ConfigMap", "Endpoints", "Event", "LimitRange", "Namespace", "Node",
		"PersistentVolume", "PersistentVolumeClaim", "ResourceQuota", "Secret", "Service", "ServiceAccount"),
	named(NoPods, "apps", "ControllerRevision"),
	named(NoPods, "autoscaling", "HorizontalPodAutoscaler"),
	named(NoPods, "extensions", "Ingress", "NetworkPolicy", "PodSecurityPolicy"),
	named(NoPods, "policy", "Eviction", "PodDisruptionBudget", "PodSecurityPolicy"),
	// These have groups of other projects below them.
	named(NoPods, "networking.k8s.io", "IPAddress", "Ingress", "IngressClass", "NetworkPolicy", "ServiceCIDR"),
	named(NoPods, "storage.k8s.io",
		"CSIDriver", "CSINode", "CSIStorageCapacity", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"),
	groupsWithoutPods("admissionregistration.k8s.io",
		"apiextensions.k8s.io", "apiregistration.k8s.io", "apiserver.k8s.io", "authentication.k8s.io",
		"authorization.k8s.io", "certificates.k8s.io", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io",
		"metrics.k8s.io", "node.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storagemigration.k8s.io"),
	groupsWithoutPods("groupsnapshot.storage.k8s.io", "policy.networking.k8s.io", "snapshot.storage.k8s.io"),
	named(NoPods, "autoscaling.k8s.io", "VerticalPodAutoscaler", "VerticalPodAutoscalerCheckpoint"),
	named(NoPods, "gateway.networking.k8s.io",
		"BackendTLSPolicy", "GRPCRoute", "GatewayClass", "HTTPRoute", "ListenerSet", "ReferenceGrant", "TCPRoute",
		"TLSRoute", "UDPRoute"),

	// OpenShift's builds are exempt from Pod Security.
	groupsWithoutPods("build.openshift.io"),
	groupsWithoutPods("authorization.openshift.io",
		"console.openshift.io", "helm.openshift.io", "image.openshift.io", "machine.openshift.io",
		"network.openshift.io", "oauth.openshift.io", "project.openshift.io", "quota.openshift.io",
		"route.openshift.io", "security.openshift.io", "user.openshift.io"),
	named(NoPods, "autoscaling.openshift.io", "MachineAutoscaler"),
	named(NoPods, "config.openshift.io",
		"APIServer", "Authentication", "Build", "ClusterOperator", "ClusterVersion", "Console", "DNS",
		"FeatureGate", "Image", "ImageContentPolicy", "ImageDigestMirrorSet", "ImageTagMirrorSet", "Infrastructure",
		"Ingress", "Network", "Node", "OAuth", "OperatorHub", "Project", "Proxy", "Scheduler"),
	named(NoPods, "k8s.ovn.org",
		"AdminPolicyBasedExternalRoute", "ClusterUserDefinedNetwork", "EgressFirewall", "EgressIP", "EgressQoS",
		"EgressService", "UserDefinedNetwork"),
	named(NoPods, "machineconfiguration.openshift.io",
		"ContainerRuntimeConfig", "ControllerConfig", "KubeletConfig", "MachineConfig", "MachineConfigPool"),
	named(NoPods, "monitoring.openshift.io", "AlertRelabelConfig", "AlertingRule"),
	named(NoPods, "operator.openshift.io", "ImageContentSourcePolicy"),
	named(NoPods, "operators.coreos.com", "OperatorCondition", "OperatorGroup"),
	named(NoPods, "tuned.openshift.io", "Profile", "Tuned"),
	// Older manifests name no group for OpenShift's kinds.
	named(NoPods, "",
		"Build", "BuildConfig", "ClusterRole", "Group", "ImageStream", "ImageStreamTag", "OAuthClient", "Project",
		"ProjectRequest", "Role", "Route", "SecurityContextConstraints", "User"),

	groupsWithoutPods("posture-operator.io"),

	// The settings of programs.
	groupsWithoutPods("audit.k8s.io",
		"config.k8s.io", "config.kubernetes.io", "k3d.io", "kind.x-k8s.io", "kubeadm.k8s.io", "skaffold"),
	named(NoPods, "", "Config"),
	named(NoPods, "backstage.io", "API", "Component", "Domain", "Group", "Location", "Resource", "System", "User"),
	named(NoPods, "eksctl.io", "ClusterConfig"),
	named(NoPods, "kpt.dev", "Kptfile"),
)
