package kinds

import "slices"

// installers bring manifests from elsewhere.
var installers = slices.Concat(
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
)

// policies may have rules that create workloads.
var policies = slices.Concat(
	named(PolicyRules, "kyverno.io", "ClusterPolicy", "Policy"),
	named(PolicyRules, "policy.open-cluster-management.io", "Policy", "ConfigurationPolicy"),
)
