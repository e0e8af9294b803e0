// Package syncer is a stand-in for OpenShift's Pod Security label syncer, which needs an OpenShift cluster to run. It
// has the real one's rules for owning labels. It does not read SCCs: it is told the level.
package syncer

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/posture-operator/posture/internal/podsecurity"
)

const (
	manager   = "pod-security-admission-label-synchronization-controller"
	syncLabel = "security.openshift.io/scc.podSecurityLabelSync"
	prefix    = "pod-security.kubernetes.io/"
)

// StandIn syncs one namespace.
type StandIn struct {
	Client    client.Client
	Namespace string
	// Enforcing sets enforce as well as audit and warn.
	Enforcing bool
	// Rand picks one of a label's several owners. Without it the syncer picks itself, which is the choice that hurts.
	Rand *rand.Rand
}

// Sync makes one pass. It leaves a label to another owner, unless the sync label is "true": then it takes it by force.
// It looks at only one of a label's owners, and if its write then conflicts with another, it drops the whole write.
func (s StandIn) Sync(ctx context.Context, level podsecurity.Level) error {
	var namespace corev1.Namespace
	if err := s.Client.Get(ctx, client.ObjectKey{Name: s.Namespace}, &namespace); err != nil {
		return err
	}
	modes := []string{"audit", "warn"}
	if s.Enforcing {
		modes = append(modes, "enforce")
	}
	force := namespace.Labels[syncLabel] == "true"
	wanted, differs := corev1ac.Namespace(s.Namespace), false
	for _, mode := range modes {
		for _, label := range [][2]string{{prefix + mode, string(level)}, {prefix + mode + "-version", "latest"}} {
			owners, err := Owners(&namespace, label[0])
			if err != nil {
				return err
			}
			if force || s.picksItself(owners) {
				wanted.WithLabels(map[string]string{label[0]: label[1]})
				differs = differs || namespace.Labels[label[0]] != label[1]
			}
		}
	}
	if namespace.Annotations[securityv1.MinimallySufficientPodSecurityStandard] != string(level) {
		wanted.WithAnnotations(map[string]string{securityv1.MinimallySufficientPodSecurityStandard: string(level)})
		differs = true
	}
	if !differs {
		return nil
	}
	if err := s.Client.Apply(ctx, wanted, &client.ApplyOptions{FieldManager: manager, Force: &force}); !apierrors.IsConflict(err) {
		return err
	}
	return nil
}

func (s StandIn) picksItself(owners []string) bool {
	if len(owners) > 1 && s.Rand != nil {
		return owners[s.Rand.IntN(len(owners))] == manager
	}
	return len(owners) == 0 || slices.Contains(owners, manager)
}

// Owners returns a label's field managers, as the API server's own library reads them.
func Owners(namespace *corev1.Namespace, key string) ([]string, error) {
	var owners []string
	for _, entry := range namespace.ManagedFields {
		var fields fieldpath.Set
		if err := fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
			return nil, err
		}
		if fields.Has(fieldpath.MakePathOrDie("metadata", "labels", key)) {
			owners = append(owners, entry.Manager)
		}
	}
	return owners, nil
}
