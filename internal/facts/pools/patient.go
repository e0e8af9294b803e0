package pools

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// patientReader sends a read up to four times, within a third of a second, while the API server is overloaded. A plan
// needs about ten reads that all succeed, so to start again at each failure would seldom get through.
type patientReader struct{ reader client.Reader }

func (r patientReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	return retry.OnError(retry.DefaultBackoff, isOverload, func() error { return r.reader.Get(ctx, key, object, options...) })
}

func (r patientReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return retry.OnError(retry.DefaultBackoff, isOverload, func() error { return r.reader.List(ctx, list, options...) })
}

func isOverload(err error) bool {
	return apierrors.IsTooManyRequests(err) || apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err)
}
