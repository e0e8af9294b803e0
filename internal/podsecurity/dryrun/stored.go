package dryrun

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/podspecs"
)

var errTemplateChanged = errors.New("it has just been changed or deleted")

// fetchTemplate reads a workload's whole template, of which the feeds keep only a part. It lists by name, which needs
// no permission but the one that the feeds have.
func (s server) fetchTemplate(ctx context.Context, w podsecurity.Workload) (*corev1.PodTemplateSpec, error) {
	listKind := schema.FromAPIVersionAndKind(w.APIVersion, w.Kind+"List")
	typed, _ := s.live.Scheme().New(listKind) // A custom kind has no type.
	list, isTyped := typed.(client.ObjectList)
	if !isTyped {
		list = &unstructured.UnstructuredList{}
		list.GetObjectKind().SetGroupVersionKind(listKind)
	}
	err := s.live.List(ctx, list, client.InNamespace(w.Namespace), client.MatchingFields{"metadata.name": w.Name})
	if err != nil {
		return nil, fmt.Errorf("it could not be read: %w", err)
	}
	items, err := meta.ExtractList(list)
	if err != nil || len(items) == 0 {
		return nil, errors.Join(errTemplateChanged, err)
	}
	var template *corev1.PodTemplateSpec
	switch object := items[0].(type) {
	case *unstructured.Unstructured:
		if template, err = podspecs.Whole(object, w.SpecPath); err != nil {
			return nil, fmt.Errorf("its template is no valid pod: %w", err)
		}
	case client.Object:
		_, _, template = podsecurity.TemplateOf(object)
	}
	if template == nil || podsecurity.DigestOf(template) != w.Digest {
		return nil, errTemplateChanged
	}
	return template, nil
}
