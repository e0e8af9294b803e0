package controlplane

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// CRD is a platform's CustomResourceDefinition, as the Go module of that platform ships it.
type CRD struct {
	// Name is the CRD's own.
	Name string
	// Module holds File. If it is empty, File is in this source tree.
	Module, File string
}

const (
	openShift     = "github.com/openshift/api"
	olm           = "github.com/operator-framework/api"
	machineConfig = "machineconfiguration/v1/zz_generated.crd-manifests/0000_80_machine-config_01_"
)

// The platforms' CRDs.
var (
	SCCs = CRD{"securitycontextconstraints.security.openshift.io", openShift,
		"security/v1/zz_generated.crd-manifests/0000_03_config-operator_01_securitycontextconstraints.crd.yaml"}
	APIServers = CRD{"apiservers.config.openshift.io", openShift,
		"config/v1/zz_generated.crd-manifests/0000_10_config-operator_01_apiservers-Default.crd.yaml"}
	KubeletConfigs = CRD{"kubeletconfigs.machineconfiguration.openshift.io", openShift,
		machineConfig + "kubeletconfigs-Default.crd.yaml"}
	MachineConfigPools = CRD{"machineconfigpools.machineconfiguration.openshift.io", openShift,
		machineConfig + "machineconfigpools.crd.yaml"}
	MachineConfigs = CRD{"machineconfigs.machineconfiguration.openshift.io", openShift,
		machineConfig + "machineconfigs.crd.yaml"}
	OperatorConditions = CRD{"operatorconditions.operators.coreos.com", olm,
		"crds/operators.coreos.com_operatorconditions.yaml"}
	ClusterServiceVersions = CRD{"clusterserviceversions.operators.coreos.com", olm,
		"crds/operators.coreos.com_clusterserviceversions.yaml"}

	// OpenShift is all of the above.
	OpenShift = []CRD{
		SCCs, APIServers, KubeletConfigs, MachineConfigPools, MachineConfigs, OperatorConditions, ClusterServiceVersions,
	}
)

// These modules are used only for their CRDs. They are not in go.mod, where their requirements would move posture's.
const (
	kyverno            = "github.com/kyverno/kyverno@v1.15.2"
	keda               = "github.com/kedacore/keda/v2@v2.17.2"
	kubeflow           = "github.com/kubeflow/training-operator@v1.9.4"
	argoRollouts       = "github.com/argoproj/argo-rollouts@v1.8.3"
	argoWorkflows      = "github.com/argoproj/argo-workflows/v3@v3.7.2"
	knative            = "knative.dev/serving@v0.46.0"
	actionsRunners     = "github.com/actions/actions-runner-controller@v0.27.6"
	prometheusOperator = "github.com/prometheus-operator/prometheus-operator@v0.85.0"
)

// The CRDs of other projects.
var (
	Reports = CRD{"reports.openreports.io", "github.com/openreports/reports-api",
		"config/crd/openreports.io_reports.yaml"}
	PolicyReports = CRD{"policyreports.wgpolicyk8s.io", kyverno,
		"config/crds/policyreport/wgpolicyk8s.io_policyreports.yaml"}

	ScaledJobs = CRD{"scaledjobs.keda.sh", keda, "config/crd/bases/keda.sh_scaledjobs.yaml"}
	// WorkloadKinds are three of the well-known kinds that hold pod templates.
	WorkloadKinds = []CRD{
		ScaledJobs,
		{"pytorchjobs.kubeflow.org", kubeflow, "manifests/base/crds/kubeflow.org_pytorchjobs.yaml"},
		{"rollouts.argoproj.io", argoRollouts, "manifests/crds/rollout-crd.yaml"},
	}
	// IdleKinds are well-known kinds that make pods, and may be stored while none runs.
	IdleKinds = []CRD{
		{"cronworkflows.argoproj.io", argoWorkflows, "manifests/base/crds/minimal/argoproj.io_cronworkflows.yaml"},
		{"revisions.serving.knative.dev", knative, "config/core/300-resources/revision.yaml"},
		{"autoscalingrunnersets.actions.github.com", actionsRunners, "config/crd/bases/actions.github.com_autoscalingrunnersets.yaml"},
	}
	// AnalysisRuns make pods, and are not a kind that the operator reads by itself.
	AnalysisRuns = CRD{"analysisruns.argoproj.io", argoRollouts, "manifests/crds/analysis-run-crd.yaml"}
	// Experiments hold pod templates too, and are not a well-known kind.
	Experiments = CRD{"experiments.argoproj.io", argoRollouts, "manifests/crds/experiment-crd.yaml"}

	// Monitoring are the kinds of the Prometheus Operator that posture ships objects of.
	Monitoring = []CRD{
		{"servicemonitors.monitoring.coreos.com", prometheusOperator,
			"example/prometheus-operator-crd/monitoring.coreos.com_servicemonitors.yaml"},
		{"prometheusrules.monitoring.coreos.com", prometheusOperator,
			"example/prometheus-operator-crd/monitoring.coreos.com_prometheusrules.yaml"},
	}
)

// Path is where the CRD's manifest is on this machine.
func (crd CRD) Path() (string, error) {
	if crd.Module == "" {
		return Path(crd.File), nil
	}
	dir, err := ModuleDir(crd.Module)
	return filepath.Join(dir, crd.File), err
}

// InstallCRDs creates CRDs and waits until they are served.
func (c *ControlPlane) InstallCRDs(crds ...CRD) error {
	options := envtest.CRDInstallOptions{ErrorIfPathMissing: true, MaxTime: time.Minute}
	for _, crd := range crds {
		path, err := crd.Path()
		if err != nil {
			return err
		}
		options.Paths = append(options.Paths, path)
	}
	if err := c.fitToServer(&options); err != nil {
		return err
	}
	if _, err := envtest.InstallCRDs(c.Config, options); err != nil {
		return fmt.Errorf("installing CRDs: %w", err)
	}
	return nil
}

// fitToServer drops the CEL rules that use the format library, if the server is too old to compile them. OpenShift's
// CRDs are those of its newest release.
func (c *ControlPlane) fitToServer(options *envtest.CRDInstallOptions) error {
	if c.Server.Minor >= 32 {
		return nil
	}
	if err := envtest.ReadCRDFiles(options); err != nil {
		return err
	}
	options.Paths = nil
	for _, crd := range options.CRDs {
		for _, version := range crd.Spec.Versions {
			dropFormatRules(version.Schema.OpenAPIV3Schema)
		}
	}
	return nil
}

func dropFormatRules(schema *apiextensionsv1.JSONSchemaProps) {
	schema.XValidations = slices.DeleteFunc(schema.XValidations, func(rule apiextensionsv1.ValidationRule) bool {
		return strings.Contains(rule.Rule, "format.")
	})
	for name, property := range schema.Properties {
		dropFormatRules(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		dropFormatRules(schema.Items.Schema)
	}
}

// RemoveCRD deletes a CRD with its objects, and waits until it is gone.
func (c *ControlPlane) RemoveCRD(ctx context.Context, crd CRD) error {
	_, err := c.Kubectl(ctx, "delete", "crd", crd.Name)
	return err
}

// SCCFile holds an SCC for each level, their ClusterRoles, and everyone's grant of restricted-v2.
func SCCFile() string { return Path("test", "controlplane", "fixtures", "sccs.yaml") }

// InstallSCCs applies SCCFile.
func (c *ControlPlane) InstallSCCs(ctx context.Context) error { return c.ApplyFiles(ctx, SCCFile()) }
