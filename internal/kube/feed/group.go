package feed

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Any is what a Feed can do whatever it holds.
type Any interface {
	Enable(enabled bool)
	Load(ctx context.Context) error
	Err() error
	OnRefresh(listener func())

	from() Source
	join(*stream)
	refill() refill
	update(client.Object)
	remove(client.ObjectKey)
	setErr(error)
	empty()
}

// A Group is feeds that are of use only together.
type Group []Any

// Enable starts or stops them all.
func (feeds Group) Enable(enabled bool) {
	for _, f := range feeds {
		f.Enable(enabled)
	}
}

func (feeds Group) empty() {
	for _, f := range feeds {
		f.empty()
	}
}

// Load fills them all at once.
func (feeds Group) Load(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, f := range feeds {
		group.Go(func() error { return f.Load(ctx) })
	}
	return group.Wait()
}

// Err is the first real failure, else ErrLoading if any is still loading, else nil.
func (feeds Group) Err() error {
	var loading error
	for _, f := range feeds {
		switch err := f.Err(); {
		case errors.Is(err, ErrLoading):
			loading = err
		case err != nil:
			return err
		}
	}
	return loading
}

// MetadataList is the List of a Source that reads only the metadata of a kind.
func MetadataList(group, version, kind string) *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: group, Version: version, Kind: kind + "List"})
	return list
}
