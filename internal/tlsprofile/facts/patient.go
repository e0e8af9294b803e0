package facts

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube"
)

// patientReader makes every read with feed.Patiently.
type patientReader struct{ reader client.Reader }

func (r patientReader) Get(
	ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption,
) error {
	return kube.RetryIfOverloaded(func() error { return r.reader.Get(ctx, key, object, options...) })
}

func (r patientReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return kube.RetryIfOverloaded(func() error { return r.reader.List(ctx, list, options...) })
}
