// Package syncer is a stand-in for OpenShift's Pod Security label syncer, which needs an OpenShift cluster to run. It
// has the real one's rules for owning labels. It does not read SCCs: it is told the level.
package syncer

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// StandIn syncs one namespace.
type StandIn struct {
	Client    client.Client
	Namespace string
	// Enforcing sets enforce as well as audit and warn.
	Enforcing bool
}

// Sync makes one pass. It leaves a label to any other owner, unless the sync label is "true": then it takes it by force.
func (s StandIn) Sync(ctx context.Context, level podsecurity.Level) error {
	var object corev1.Namespace
	if err := s.Client.Get(ctx, client.ObjectKey{Name: s.Namespace}, &object); err != nil {
		return err
	}
	namespace := podsecurity.NewNamespace(&object)
	force := namespace.Labels[v1alpha1.SyncLabel] == "true"
	labels, differs := map[string]string{}, false
	for _, mode := range podsecurity.Modes() {
		if mode == v1alpha1.ModeEnforce && !s.Enforcing {
			continue
		}
		levelKey, versionKey := podsecurity.LabelKeys(mode)
		for key, value := range map[string]string{levelKey: string(level), versionKey: podsecurity.Latest} {
			if force || !slices.ContainsFunc(namespace.Owners(key), func(owner string) bool { return owner != podsecurity.Syncer }) {
				labels[key] = value
				differs = differs || namespace.Labels[key] != value
			}
		}
	}
	if !differs {
		return nil
	}
	err := s.Client.Apply(ctx, corev1ac.Namespace(s.Namespace).WithLabels(labels),
		&client.ApplyOptions{FieldManager: podsecurity.Syncer, Force: &force})
	if apierrors.IsConflict(err) {
		return nil
	}
	return err
}
