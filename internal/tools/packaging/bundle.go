package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/lib/version"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	packageName = "posture-operator"
	channel     = "stable"
)

func newCSV(config source, r release) (*operatorsv1alpha1.ClusterServiceVersion, error) {
	csv := config.csv.DeepCopy()
	csv.Name = packageName + ".v" + r.version
	csv.Spec.Version = version.OperatorVersion{Version: r.semver}
	if len(config.history) > 0 {
		csv.Spec.Replaces = config.history[len(config.history)-1].entry.Name
	}
	icon := base64.StdEncoding.EncodeToString(config.icon)
	csv.Spec.Icon = []operatorsv1alpha1.Icon{{Data: icon, MediaType: "image/svg+xml"}}
	csv.Spec.RelatedImages = []operatorsv1alpha1.RelatedImage{{Name: "operator", Image: r.image}}
	csv.Spec.InstallStrategy = installStrategy(config, r.image)

	owned := csv.Spec.CustomResourceDefinitions.Owned
	examples := make([]json.RawMessage, len(config.crds))
	for i, crd := range config.crds {
		kind := crd.Spec.Names.Kind
		at := slices.IndexFunc(owned, func(d operatorsv1alpha1.CRDDescription) bool { return d.Kind == kind })
		if at < 0 {
			return nil, fmt.Errorf("add %s to customresourcedefinitions.owned in config/manifests/csv.yaml", kind)
		}
		describe(&owned[at], crd)
		// OpenShift's console fills its form from these samples, and drops the comments that warn of reboots.
		// Submitting that form unchanged must not reboot nodes.
		examples[i] = bytes.ReplaceAll(config.samples[kind], []byte(`"dryRun":false`), []byte(`"dryRun":true`))
	}
	almExamples, err := json.MarshalIndent(examples, "", "  ")
	maps.Copy(csv.Annotations, map[string]string{
		"alm-examples":   string(almExamples),
		"containerImage": r.image,
		// Every older version upgrades straight to this one, whether or not the catalog holds it.
		operatorsv1alpha1.SkipRangeAnnotationKey: "<" + r.version,
		// A disconnected cluster pulls an image from its mirror only if the image is named by digest.
		"features.operators.openshift.io/disconnected": strconv.FormatBool(r.digest != ""),
	})
	return csv, err
}

// installStrategy has no `permissions`: for AllNamespaces, OLM would grant them in every namespace. The Role is a
// manifest of its own.
func installStrategy(config source, image string) operatorsv1alpha1.NamedInstallStrategy {
	deployment := config.deployment.DeepCopy()
	deployment.Spec.Template.Spec.Containers[0].Image = image
	return operatorsv1alpha1.NamedInstallStrategy{
		StrategyName: operatorsv1alpha1.InstallStrategyNameDeployment,
		StrategySpec: operatorsv1alpha1.StrategyDetailsDeployment{
			DeploymentSpecs: []operatorsv1alpha1.StrategyDeploymentSpec{
				{Name: deployment.Name, Label: deployment.Labels, Spec: deployment.Spec},
			},
			ClusterPermissions: []operatorsv1alpha1.StrategyDeploymentPermissions{
				{ServiceAccountName: deployment.Spec.Template.Spec.ServiceAccountName, Rules: config.clusterRole.Rules},
			},
		},
	}
}

type object interface {
	metav1.Object
	runtime.Object
}

func addBundle(out *output, config source, csv *operatorsv1alpha1.ClusterServiceVersion) {
	out.generatedDirs = append(out.generatedDirs, "bundle")
	out.addObject("bundle/manifests/"+packageName+".clusterserviceversion.yaml", csv)

	// A subject with no namespace is in its binding's, wherever the bundle is installed.
	binding := config.roleBinding.DeepCopy()
	for i := range binding.Subjects {
		binding.Subjects[i].Namespace = ""
	}
	objects := []object{
		config.role.DeepCopy(), binding, config.budget.DeepCopy(),
		config.metricsReader.DeepCopy(), config.reportReader.DeepCopy(), config.policyAuthor.DeepCopy(),
	}
	for _, service := range config.services {
		objects = append(objects, service.DeepCopy())
	}
	for _, crd := range config.crds {
		objects = append(objects, crd.DeepCopy())
	}
	for _, o := range objects {
		o.SetNamespace("")
		kind := strings.ToLower(o.GetObjectKind().GroupVersionKind().Kind)
		out.addObject("bundle/manifests/"+o.GetName()+"."+kind+".yaml", o)
	}
	addBundleMetadata(out, csv)
}

// addBundleMetadata writes the annotations, and the Dockerfile whose labels must repeat them.
func addBundleMetadata(out *output, csv *operatorsv1alpha1.ClusterServiceVersion) {
	oldest, err := semver.Parse(csv.Spec.MinKubeVersion)
	out.check("minKubeVersion in config/manifests/csv.yaml", err)
	const prefix = "operators.operatorframework.io.bundle."
	annotations := map[string]string{
		prefix + "mediatype.v1":       "registry+v1",
		prefix + "manifests.v1":       "manifests/",
		prefix + "metadata.v1":        "metadata/",
		prefix + "package.v1":         packageName,
		prefix + "channels.v1":        channel,
		prefix + "channel.default.v1": channel,
		// OpenShift 4.n is Kubernetes 1.(n+13). A lone version means that one and all later.
		"com.redhat.openshift.versions": fmt.Sprintf("v4.%d", oldest.Minor-13),
	}
	out.addYAML("bundle/metadata/annotations.yaml", map[string]map[string]string{"annotations": annotations})

	lines := []string{"FROM scratch"}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		lines = append(lines, "LABEL "+key+"="+annotations[key])
	}
	lines = append(lines, "COPY bundle/manifests /manifests/", "COPY bundle/metadata /metadata/")
	out.addText("bundle.Dockerfile", strings.Join(lines, "\n")+"\n")
}
