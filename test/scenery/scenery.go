// Package scenery makes and reads the objects that the Pod Security tests and benchmarks share.
package scenery

import (
	"context"
	"maps"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// Namespace has its UID range, as on OpenShift.
func Namespace(name string, labels map[string]string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: labels, Annotations: map[string]string{securityv1.UIDRangeAnnotation: "1000650000/10000"},
	}}
}

// Account is a service account.
func Account(namespace, name string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

// SCCRole names the ClusterRole that allows the use of an SCC.
func SCCRole(scc string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "system:openshift:scc:" + scc}
}

// Grant is a RoleBinding, named after an SCC, that lets an account use it.
func Grant(namespace, account, scc string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: scc},
		RoleRef:    SCCRole(scc),
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: account}},
	}
}

// ClusterGrant is Grant as a ClusterRoleBinding.
func ClusterGrant(namespace, account, scc string) *rbacv1.ClusterRoleBinding {
	grant := Grant(namespace, account, scc)
	return &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: namespace + "-" + scc}, RoleRef: grant.RoleRef, Subjects: grant.Subjects,
	}
}

// ServerVersion is that of the suite's API server, such as v1.34. Labels gives an enforce label at it as "pinned".
var ServerVersion = "unknown"

// Labels shows a namespace's Pod Security labels, as in "enforce=baseline:v1.24 warn=restricted:latest".
func Labels(namespace *corev1.Namespace) string {
	var modes []string
	for _, mode := range plan.Modes() {
		levelKey, versionKey := plan.LabelKeys(mode)
		if level, version := namespace.Labels[levelKey], namespace.Labels[versionKey]; level+version != "" {
			if version == ServerVersion && mode == v1alpha1.ModeEnforce {
				version = "pinned"
			}
			modes = append(modes, string(mode)+"="+level+":"+version)
		}
	}
	return strings.Join(modes, " ")
}

// Restore leaves a namespace as Velero's restore would: with its labels and annotations, all owned by "velero".
func Restore(ctx context.Context, c client.Client, name string) error {
	var namespace corev1.Namespace
	if err := c.Get(ctx, client.ObjectKey{Name: name}, &namespace); err != nil {
		return err
	}
	// What the API server would make of a create by that manager.
	copied := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "copy-", Labels: maps.Clone(namespace.Labels), Annotations: namespace.Annotations}}
	if err := c.Create(ctx, copied, client.DryRunAll, client.FieldOwner("velero")); err != nil {
		return err
	}
	namespace.ManagedFields = copied.ManagedFields
	return c.Update(ctx, &namespace)
}
