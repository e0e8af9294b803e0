// Package olm is a stand-in for the Operator Lifecycle Manager, which cannot be built as a Go module. It makes the
// objects that OLM makes of a bundle in AllNamespaces mode. It resolves nothing and watches nothing.
package olm

import (
	"errors"
	"slices"
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/test/manifests"
)

// Install is what one version of the bundle becomes in a cluster.
type Install struct {
	// CRDs outlive an uninstall by OLM v0.
	CRDs manifests.Objects
	// UserRoles are the ClusterRoles by which OLM v0 adds each CRD to admin, edit and view. They outlive an uninstall.
	UserRoles manifests.Objects
	// Operator is OLM v0's list of all that belongs to the package. It outlives an uninstall.
	Operator manifests.Objects
	// Shared keep their names from version to version: the account and the bundle's other manifests. As an upgrade
	// begins, even one that is then held, the Services among them pass to the new CSV alone.
	Shared manifests.Objects
	// ClusterRBAC is named after the CSV. An upgrade deletes the old version's once the new Deployment is available.
	ClusterRBAC manifests.Objects
	Deployment  manifests.Objects
	// Condition is OLM v0's OperatorCondition with its Role, which may come after the pods have started.
	Condition manifests.Objects
}

// Plan returns the objects for the bundle in bundle/, as if its CSV had the given name and image.
func Plan(namespace, name, image string) (Install, error) {
	bundle, err := manifests.Bundle()
	if err != nil {
		return Install{}, err
	}
	return PlanOf(bundle, namespace, name, image)
}

// PlanOf is Plan for the manifests of any bundle.
func PlanOf(bundle manifests.Objects, namespace, name, image string) (Install, error) {
	csv, err := manifests.Get[operatorsv1alpha1.ClusterServiceVersion](bundle, "ClusterServiceVersion/")
	if err != nil {
		return Install{}, err
	}
	csv.Namespace, csv.Name = namespace, name
	strategy := csv.Spec.InstallStrategy.StrategySpec
	account := strategy.ClusterPermissions[0].ServiceAccountName

	others := bundle.Without("ClusterServiceVersion", "CustomResourceDefinition")
	for _, object := range others.Without("ClusterRole") {
		object.SetNamespace(namespace)
	}
	for _, object := range others.OfKind(ownedByCSV...) {
		// No cluster serves this group, so its garbage collector leaves the deleting to whoever calls DeletedWithCSV.
		object.SetOwnerReferences([]metav1.OwnerReference{{
			APIVersion: "stand-in.posture-operator.io/v1", Kind: operatorsv1alpha1.ClusterServiceVersionKind, Name: name, UID: types.UID(name),
		}})
	}
	userRoles, noUserRoles := untyped(newUserRoles(csv)...)
	operator, noOperator := manifests.Parse("apiVersion: operators.coreos.com/v1\nkind: Operator\nmetadata: {name: posture-operator." + namespace + "}")
	shared, noShared := untyped(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: account}})
	rbac, noRBAC := untyped(clusterRBAC(csv, account)...)
	deployment, noDeployment := untyped(newDeployment(csv, image))
	condition, noCondition := untyped(newCondition(csv, account)...)
	return Install{
		CRDs: bundle.OfKind("CustomResourceDefinition"), UserRoles: userRoles, Operator: operator, Shared: append(shared, others...),
		ClusterRBAC: rbac, Deployment: deployment, Condition: condition,
	}, errors.Join(noUserRoles, noOperator, noShared, noRBAC, noDeployment, noCondition)
}

// ownedByCSV are the kinds in Shared that belong to the newest CSV alone.
var ownedByCSV = []string{"Service", "PodDisruptionBudget"}

// DeletedWithCSV returns, in order, what goes when this version's CSV is deleted while an older one stays, as in backing
// out of an upgrade. The Deployment goes too if the upgrade had got as far as taking it over.
func (i Install) DeletedWithCSV() manifests.Objects {
	return slices.Concat(i.ClusterRBAC.OfKind("ClusterRoleBinding"), i.ClusterRBAC.OfKind("ClusterRole"), i.Condition, i.Shared.OfKind(ownedByCSV...))
}

// LeftBehind returns what stays when the Subscription and the last CSV are deleted. OLM v0 makes the CSV no owner of the
// roles and bindings that are manifests of the bundle.
func (i Install) LeftBehind() manifests.Objects {
	return slices.Concat(i.CRDs, i.UserRoles, i.Operator, i.Shared.Without(ownedByCSV...).Without("ServiceAccount"))
}

func newUserRoles(csv *operatorsv1alpha1.ClusterServiceVersion) []client.Object {
	var roles []client.Object
	for _, crd := range csv.Spec.CustomResourceDefinitions.Owned {
		add := func(suffix, aggregateTo string, rule rbacv1.PolicyRule) {
			roles = append(roles, &rbacv1.ClusterRole{Rules: []rbacv1.PolicyRule{rule}, ObjectMeta: metav1.ObjectMeta{
				Name: crd.Name + "-" + crd.Version + "-" + suffix, Labels: map[string]string{"rbac.authorization.k8s.io/aggregate-to-" + aggregateTo: "true"},
			}})
		}
		plural, group, _ := strings.Cut(crd.Name, ".")
		for name, verbs := range map[string][]string{"admin": {"*"}, "edit": {"create", "update", "patch", "delete"}, "view": {"get", "list", "watch"}} {
			add(name, name, rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{plural}, Verbs: verbs})
		}
		add("crdview", "view", rbacv1.PolicyRule{
			APIGroups: []string{"apiextensions.k8s.io"}, Resources: []string{"customresourcedefinitions"}, ResourceNames: []string{crd.Name}, Verbs: []string{"get"},
		})
	}
	return roles
}

// clusterRBAC also holds the CSV's `permissions`, which AllNamespaces makes cluster-wide.
func clusterRBAC(csv *operatorsv1alpha1.ClusterServiceVersion, account string) []client.Object {
	strategy := csv.Spec.InstallStrategy.StrategySpec
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: csv.Name + "-" + account, Labels: map[string]string{
		"olm.owner": csv.Name, "olm.owner.kind": operatorsv1alpha1.ClusterServiceVersionKind, "olm.owner.namespace": csv.Namespace,
	}}}
	for _, permission := range append(strategy.ClusterPermissions, strategy.Permissions...) {
		role.Rules = append(role.Rules, permission.Rules...)
	}
	return []client.Object{role, &rbacv1.ClusterRoleBinding{
		ObjectMeta: role.ObjectMeta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: csv.Namespace, Name: account}},
	}}
}

func newDeployment(csv *operatorsv1alpha1.ClusterServiceVersion, image string) *appsv1.Deployment {
	spec := csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0]
	pod := &spec.Spec.Template
	for key, value := range csv.Annotations {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value)
	}
	container := &pod.Spec.Containers[0]
	container.Image = image
	container.Env = append(container.Env, corev1.EnvVar{Name: "OPERATOR_CONDITION_NAME", Value: csv.Name})
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: csv.Namespace, Name: spec.Name, Labels: spec.Label}, Spec: spec.Spec,
	}
}

func newCondition(csv *operatorsv1alpha1.ClusterServiceVersion, account string) []client.Object {
	meta := metav1.ObjectMeta{Namespace: csv.Namespace, Name: csv.Name}
	return []client.Object{
		&operatorsv2.OperatorCondition{ObjectMeta: meta, Spec: operatorsv2.OperatorConditionSpec{ServiceAccounts: []string{account}}},
		&rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{operatorsv2.GroupVersion.Group}, Resources: []string{"operatorconditions"},
			ResourceNames: []string{csv.Name}, Verbs: []string{"get", "update", "patch"},
		}}},
		&rbacv1.RoleBinding{
			ObjectMeta: meta,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: csv.Name},
			Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Name: account}},
		},
	}
}

func untyped(typed ...client.Object) (manifests.Objects, error) {
	scheme := kube.NewScheme()
	objects := make(manifests.Objects, len(typed))
	for i, object := range typed {
		kind, noKind := apiutil.GVKForObject(object, scheme)
		fields, noFields := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err := errors.Join(noKind, noFields); err != nil {
			return nil, err
		}
		delete(fields, "status")
		objects[i] = &unstructured.Unstructured{Object: fields}
		objects[i].SetGroupVersionKind(kind)
	}
	return objects, nil
}
