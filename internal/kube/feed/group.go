package feed

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Any is what a Feed can do whatever it holds.
type Any interface {
	Enable(enabled bool)
	Load(ctx context.Context) error
	Err() error
	OnRefresh(listener func())
	ListedAt(namespace string) time.Time
	Relist(ctx context.Context, namespace string, since time.Time) error

	from() Source
	join(*stream)
	refill() refill
	observe(event)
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

// Healthy returns those that can be trusted now.
func (feeds Group) Healthy() Group {
	return slices.DeleteFunc(slices.Clone(feeds), func(f Any) bool { return f.Err() != nil })
}

// ListedAt is the earliest of their times. With no feed it is the present.
func (feeds Group) ListedAt(namespace string) time.Time {
	earliest := time.Now()
	for _, f := range feeds {
		if at := f.ListedAt(namespace); at.Before(earliest) {
			earliest = at
		}
	}
	return earliest
}

// Relist has them all list at once.
func (feeds Group) Relist(ctx context.Context, namespace string, since time.Time) error {
	var lists []func(context.Context) error
	for _, f := range feeds {
		if f.ListedAt(namespace).Before(since) {
			lists = append(lists, func(ctx context.Context) error { return f.Relist(ctx, namespace, since) })
		}
	}
	return InParallel(ctx, lists...)
}

// MetadataList is the List of a Source that reads only the metadata of a kind.
func MetadataList(group, version, kind string) *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: group, Version: version, Kind: kind + "List"})
	return list
}
