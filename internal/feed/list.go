package feed

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// defaultPageSize bounds how many whole objects are in memory while a resource is listed.
const defaultPageSize = 500

// A refill gathers a feed's next content, object by object. commit puts it in the place of the present one.
type refill struct {
	add    func(client.Object)
	commit func()
}

func (f *Feed[T]) refill() refill {
	items := map[string]map[string]T{}
	return refill{
		add:    func(object client.Object) { put(items, client.ObjectKeyFromObject(object), f.trimmed(object)) },
		commit: func() { f.replace(items, f.Err()) },
	}
}

// list reads at the latest resource version, never from a lagging replica, and hands on the objects page by page.
func (s Source) list(ctx context.Context, visit func(client.Object)) (resourceVersion string, err error) {
	for next := ""; ; {
		page := s.emptyList()
		options := append(slices.Clone(s.Options), client.Limit(cmp.Or(s.PageSize, defaultPageSize)), client.Continue(next))
		if err := s.Client.List(ctx, page, options...); err != nil {
			return "", ListError(s.Resource, err)
		}
		if err := meta.EachListItemWithAlloc(page, func(item runtime.Object) error { return withObject(item, visit) }); err != nil {
			return "", ListError(s.Resource, err)
		}
		if next = page.GetContinue(); next == "" {
			return page.GetResourceVersion(), nil
		}
	}
}

func (s Source) emptyList() client.ObjectList {
	return s.List.DeepCopyObject().(client.ObjectList) //nolint:forcetypeassert // A copy keeps its type.
}

func withObject(item any, visit func(client.Object)) error {
	object, ok := item.(client.Object)
	if !ok {
		return fmt.Errorf("unexpected %T", item)
	}
	visit(object)
	return nil
}
