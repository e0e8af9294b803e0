package main

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func addChart(out *output, config source, r release) {
	const chart, values, generated = "config/chart/Chart.yaml", "config/chart/values.yaml", "config/chart/generated"
	out.generatedDirs = append(out.generatedDirs, generated)
	out.addYAML(generated+"/cluster_rules.yaml", config.clusterRole.Rules)
	out.addYAML(generated+"/namespace_rules.yaml", config.role.Rules)
	out.addText(generated+"/alerts.yaml", string(config.alerts))
	out.files[generated+"/dashboard.json"] = string(config.dashboard) // JSON has no place for the header.
	for _, crd := range config.crds {
		// Deleting a CRD deletes its policies, which the chart could not bring back. So Helm and Argo CD must keep it.
		kept := crd.DeepCopy()
		metav1.SetMetaDataAnnotation(&kept.ObjectMeta, "helm.sh/resource-policy", "keep")
		metav1.SetMetaDataAnnotation(&kept.ObjectMeta, "argocd.argoproj.io/sync-options", "Prune=false,Delete=false")
		out.addObject(generated+"/crds/"+crd.Spec.Names.Plural+".yaml", kept)
	}

	appVersion := "v" + r.version
	out.setField(chart, "version", r.version)
	out.setField(chart, "appVersion", appVersion)
	// "-0" allows the versions of managed clusters, such as 1.30.2-gke.100, which semver treats as pre-releases.
	out.setField(chart, "kubeVersion", ">="+config.csv.Spec.MinKubeVersion+"-0")

	// An empty tag means appVersion, so the image is upgraded even under `helm upgrade --reuse-values`.
	tag := r.tag
	if tag == appVersion {
		tag = ""
	}
	out.setField(values, "image.registry", r.registry)
	out.setField(values, "image.repository", r.repository)
	out.setField(values, "image.tag", tag)
	out.setField(values, "image.digest", r.digest)
	out.setField(values, "resources", config.deployment.Spec.Template.Spec.Containers[0].Resources)
}
