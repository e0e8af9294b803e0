package feed

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube"
)

// InParallel runs reads at the same time. Of several errors it returns the first in the order given, so that one cause
// always gives the same message.
func InParallel(ctx context.Context, reads ...func(context.Context) error) error {
	errs := make([]error, len(reads))
	var running sync.WaitGroup
	for i, read := range reads {
		running.Go(func() { errs[i] = read(ctx) })
	}
	running.Wait()
	return cmp.Or(errs...)
}

// ListInto returns a read that lists a resource once, in pages, and appends what trim keeps of it, sorted by
// namespace and name.
func ListInto[O client.Object, T any](into *[]T, source Source, trim func(O) (T, bool)) func(context.Context) error {
	return func(ctx context.Context) error {
		f := New(source, trim)
		if err := f.Load(ctx); err != nil {
			return err
		}
		for _, namespace := range f.Namespaces() {
			*into = append(*into, f.In(namespace)...)
		}
		return nil
	}
}

// ListIfServed returns a read that fills a short list, or leaves it empty if the cluster does not serve the resource.
func ListIfServed(
	c client.Reader, resource string, list client.ObjectList, options ...client.ListOption,
) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := kube.ListError(resource, c.List(ctx, list, options...)); !errors.Is(err, kube.ErrAPIMissing) {
			return err
		}
		return nil
	}
}
