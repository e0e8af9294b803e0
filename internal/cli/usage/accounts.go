package usage

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube/feed"
)

// ownWords are the values of --by that are no label's key.
func ownWords() []string { return []string{identity.ByUser, identity.ByGroup, identity.ByNamespace} }

func parseBy(typed string) (string, error) {
	if word, err := flags.OneOf(typed, ownWords()); err == nil {
		return word, nil
	}
	if len(validation.IsQualifiedName(typed)) > 0 {
		return "", exit.Errorf(exit.Usage, "--by %q: use user, group, namespace or the key of a label", typed)
	}
	return typed, nil
}

// owners are the objects that say whom a pod is charged to.
type owners struct {
	namespaces []corev1.Namespace
	policies   []v1alpha1.UserGroupResolution
}

func (r reader) needsOwners() bool { return r.by != identity.ByUser && r.by != identity.ByNamespace }

// readOwners goes on without the policies if it may not read them, as a team may not.
func (r reader) readOwners(ctx context.Context, c client.WithWatch) (owners, error) {
	if !r.needsOwners() {
		return owners{}, nil
	}
	var policies v1alpha1.UserGroupResolutionList
	err := feed.ListIfServed(c, "usergroupresolutions.posture-operator.io", &policies)(ctx)
	if apierrors.IsForbidden(err) {
		output.Warn(r.streams, "you may not list UserGroupResolutions, so no groupLabel counts")
	} else if err != nil {
		return owners{}, err
	}
	if r.by == identity.ByGroup && len(policies.Items) == 0 {
		return owners{}, nil
	}
	namespaces := corev1.NamespaceList{Items: make([]corev1.Namespace, 1)}
	if r.namespace == "" {
		err = c.List(ctx, &namespaces)
	} else {
		err = c.Get(ctx, client.ObjectKey{Name: r.namespace}, &namespaces.Items[0])
	}
	if err != nil {
		return owners{}, fmt.Errorf("reading the labels of namespaces: %w", err)
	}
	return owners{namespaces.Items, policies.Items}, nil
}

func (o *owners) add(object files.Object) error {
	switch object.Type() {
	case "namespace":
		var namespace metav1.PartialObjectMetadata
		_, err := object.Decode(&namespace)
		o.namespaces = append(o.namespaces, corev1.Namespace{ObjectMeta: namespace.ObjectMeta})
		return err
	case "usergroupresolution.posture-operator.io":
		var policy v1alpha1.UserGroupResolution
		_, err := object.Decode(&policy)
		o.policies = append(o.policies, policy)
		return err
	}
	return nil
}

// accounts refuses a label that nothing has, under which every pod would be nobody's.
func (r reader) accounts(input usageInput) (identity.Accounts, error) {
	accounts := identity.Accounts{
		By: r.by, Policies: identity.NewPolicies(input.owners.policies), Namespaces: map[string]map[string]string{},
	}
	// Files need not hold a pod's namespace, nor the label that the API server gives each.
	labelsOf := func(name string) map[string]string {
		if accounts.Namespaces[name] == nil {
			accounts.Namespaces[name] = map[string]string{corev1.LabelMetadataName: name}
		}
		return accounts.Namespaces[name]
	}
	for _, pod := range input.pods {
		labelsOf(pod.Namespace)
	}
	for _, namespace := range input.owners.namespaces {
		maps.Copy(labelsOf(namespace.Name), namespace.Labels)
	}
	if r.needsOwners() && r.by != identity.ByGroup && !accounts.HasLabel() {
		const message = "--by %s: no namespace that was read has that label, and it is no UserGroupResolution's groupLabel"
		return accounts, fmt.Errorf(message, r.by)
	}
	return accounts, nil
}
