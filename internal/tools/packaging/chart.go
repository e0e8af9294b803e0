package main

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func addChart(out *output, config source, r release) {
	const chart, values, generated = "config/chart/Chart.yaml", "config/chart/values.yaml", "config/chart/generated"
	out.owned = append(out.owned, generated)
	out.addYAML(generated+"/cluster_rules.yaml", config.clusterRole.Rules)
	out.addYAML(generated+"/namespace_rules.yaml", config.role.Rules)
	out.addText(generated+"/alerts.yaml", string(config.alerts))
	for _, crd := range config.crds {
		// A CRD that goes takes its policies along, and their KubeletConfigs, which reboots nodes.
		kept := crd.DeepCopy()
		metav1.SetMetaDataAnnotation(&kept.ObjectMeta, "helm.sh/resource-policy", "keep")
		metav1.SetMetaDataAnnotation(&kept.ObjectMeta, "argocd.argoproj.io/sync-options", "Prune=false,Delete=false")
		out.addObject(generated+"/crds/"+crd.Spec.Names.Plural+".yaml", kept)
	}

	appVersion := "v" + r.version
	out.setField(chart, "version", r.version)
	out.setField(chart, "appVersion", appVersion)
	// "-0" lets in the versions of managed clusters, such as 1.30.2-gke.100, which semver takes for pre-releases.
	out.setField(chart, "kubeVersion", ">="+config.csv.Spec.MinKubeVersion+"-0")

	// A tag that follows appVersion still moves on under `helm upgrade --reuse-values`.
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
