package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// source holds the files under config/ from which everything is generated.
type source struct {
	crds          []apiextensionsv1.CustomResourceDefinition
	clusterRole   rbacv1.ClusterRole
	role          rbacv1.Role
	roleBinding   rbacv1.RoleBinding
	deployment    appsv1.Deployment
	budget        policyv1.PodDisruptionBudget
	services      []corev1.Service
	metricsReader rbacv1.ClusterRole
	reportReader  rbacv1.ClusterRole
	policyAuthor  rbacv1.ClusterRole
	csv           operatorsv1alpha1.ClusterServiceVersion
	// samples holds the first sample of each kind, with no field added or dropped.
	samples                         map[string]json.RawMessage
	icon, alerts, dashboard, health []byte
	history                         []pastRelease
}

func readSource(r release) (source, error) {
	history, err := readHistory(r.semver)
	s := source{samples: map[string]json.RawMessage{}, history: history}
	err = errors.Join(err,
		readAll("config/crd/bases/*.yaml", "CustomResourceDefinition", &s.crds),
		readOne("config/rbac/role.yaml", "ClusterRole", &s.clusterRole),
		readOne("config/rbac/role.yaml", "Role", &s.role),
		readOne("config/rbac/role_binding.yaml", "RoleBinding", &s.roleBinding),
		readOne("config/manager/deployment.yaml", "Deployment", &s.deployment),
		readOne("config/manager/disruption_budget.yaml", "PodDisruptionBudget", &s.budget),
		readAll("config/manager/services.yaml", "Service", &s.services),
		readOne("config/manager/metrics_reader.yaml", "ClusterRole", &s.metricsReader),
		readOne("config/manager/report_reader.yaml", "ClusterRole", &s.reportReader),
		readOne("config/manager/policy_author.yaml", "ClusterRole", &s.policyAuthor),
		readOne("config/manifests/csv.yaml", "ClusterServiceVersion", &s.csv),
		readFile("config/manifests/icon.svg", &s.icon),
		readFile("config/prometheus/alerts.yaml", &s.alerts),
		readFile("config/grafana/dashboard.json", &s.dashboard),
		readFile("config/argocd/health.lua", &s.health),
	)
	for _, crd := range s.crds {
		var samples []json.RawMessage
		err = errors.Join(err, readAll("config/samples/"+crd.Spec.Names.Singular+".yaml", crd.Spec.Names.Kind, &samples))
		if len(samples) > 0 {
			s.samples[crd.Spec.Names.Kind] = samples[0]
		}
	}
	return s, err
}

func readFile(path string, into *[]byte) (err error) {
	*into, err = os.ReadFile(filepath.Clean(path))
	return err
}

func readOne[T any](path, kind string, into *T) error {
	var found []T
	if err := readAll(path, kind, &found); err != nil {
		return err
	}
	if len(found) > 1 {
		return fmt.Errorf("%s holds %d of the kind %s, and the packages have room for one", path, len(found), kind)
	}
	*into = found[0]
	return nil
}

// readAll decodes the objects of a kind in the files that match a pattern. It fails if there is none.
func readAll[T any](pattern, kind string, into *[]T) error {
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if err := readDocuments(path, kind, into); err != nil {
			return err
		}
	}
	if len(*into) == 0 {
		return fmt.Errorf("there is no %s in %s", kind, pattern)
	}
	return nil
}

func readDocuments[T any](path, kind string, into *[]T) error {
	return eachDocument(path, func(document []byte) error {
		var header metav1.TypeMeta
		if err := yaml.Unmarshal(document, &header); err != nil || header.Kind != kind {
			return err
		}
		var object T
		if err := yaml.UnmarshalStrict(document, &object); err != nil {
			return err
		}
		*into = append(*into, object)
		return nil
	})
}

// eachDocument visits the YAML documents of a file, up to the first error.
func eachDocument(path string, visit func(document []byte) error) error {
	var text []byte
	if err := readFile(path, &text); err != nil {
		return err
	}
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(document)
		}
		if err != nil {
			return fmt.Errorf("reading %s: %w", path, err)
		}
	}
}
