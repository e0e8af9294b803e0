package kube

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
)

// ErrAPIMissing means that the cluster does not serve a resource.
var ErrAPIMissing = errors.New("this cluster does not serve")

// ListError names the resource in the error of a list or watch, and turns "no such resource" into ErrAPIMissing.
func ListError(resource string, err error) error {
	switch {
	case err == nil:
		return nil
	case meta.IsNoMatchError(err), apierrors.IsNotFound(err):
		return fmt.Errorf("%w %s", ErrAPIMissing, resource)
	default:
		return fmt.Errorf("reading %s: %w", resource, err)
	}
}
