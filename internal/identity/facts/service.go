package facts

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube/feed"
)

// ErrServiceGone means that the webhook's Service is deleted, or is about to be.
var ErrServiceGone = errors.New("the webhook's Service is gone")

// Service returns the metadata of the Service in front of the webhook, read live.
func (f *Facts) Service(ctx context.Context) (*metav1.PartialObjectMetadata, error) {
	key := client.ObjectKey{Namespace: f.namespace, Name: identity.ServiceName}
	service, err := f.getMetadata(ctx, corev1.SchemeGroupVersion.WithKind("Service"), key)
	if err == nil && (service == nil || service.DeletionTimestamp != nil) {
		return nil, fmt.Errorf("%w: there is no Service %s", ErrServiceGone, key)
	}
	// A namespace's pods are deleted before its Services, so by then no replica would be left to notice.
	namespace, namespaceErr := f.getMetadata(ctx, namespaceKind, client.ObjectKey{Name: f.namespace})
	if namespace != nil && namespace.DeletionTimestamp != nil {
		return nil, fmt.Errorf("%w: the namespace %s is being deleted", ErrServiceGone, f.namespace)
	}
	if err != nil {
		return nil, err
	}
	return service, namespaceErr
}

// WatchService calls a listener, which must not block, whenever Service may have a new answer. It returns feeds that
// are yet to be added to a hub, and that run while a policy exists.
func (f *Facts) WatchService(listener func()) feed.Group {
	service := feed.New(feed.Source{
		Client:   f.live,
		Resource: "services",
		List:     feed.MetadataList("", "v1", "Service"),
		Options: []client.ListOption{
			client.InNamespace(f.namespace),
			client.MatchingFields{"metadata.name": identity.ServiceName},
		},
	}, func(object client.Object) (string, bool) { return object.GetResourceVersion(), true })
	namespace := feed.New(namespaces(f.live),
		func(object client.Object) (string, bool) {
			return object.GetResourceVersion(), object.GetName() == f.namespace
		})
	for _, watched := range []*feed.Feed[string]{service, namespace} {
		watched.OnChange(func(feed.Change[string]) { listener() })
		watched.OnRefresh(listener)
	}
	f.serviceFeeds = feed.Group{service, namespace}
	return f.serviceFeeds
}
