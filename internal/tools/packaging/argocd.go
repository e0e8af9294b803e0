package main

func addArgoCD(out *output, config source, r release) {
	out.setField("config/argocd/application.yaml", "spec.source.repoURL", r.chartRegistry)
	out.setField("config/argocd/application.yaml", "spec.source.targetRevision", r.version)
	out.setField("config/argocd/repository.yaml", "stringData.url", r.chartRegistry)

	checks := map[string]string{}
	for _, crd := range config.crds {
		checks["resource.customizations.health."+crd.Spec.Group+"_"+crd.Spec.Names.Kind] = string(config.health)
	}
	// Argo CD reads the ConfigMap argocd-cm. Under OpenShift GitOps, an ArgoCD object decides what that holds.
	out.addYAML("config/argocd/health.configmap-patch.yaml", fields{"data": checks})
	out.addYAML("config/argocd/health.argocd-patch.yaml", fields{"spec": fields{"extraConfig": checks}})
}
