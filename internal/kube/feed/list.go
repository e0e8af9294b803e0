package feed

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube"
)

// A page is in memory whole, and several times over, while it is decoded. So the first has few objects, and the later
// ones as many as make a number of bytes.
const (
	firstPage      = 500
	firstLargePage = 25
	minPageBytes   = 1 << 20
	maxPageBytes   = 8 << 20
)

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
	limit, read := firstPage, 0
	if s.Large {
		limit = firstLargePage
	}
	for next := ""; ; {
		page := s.emptyList()
		options := append(slices.Clone(s.Options), client.Limit(limit), client.Continue(next))
		if err := s.Client.List(ctx, page, options...); err != nil {
			return "", kube.ListError(s.Resource, err)
		}
		if err := meta.EachListItemWithAlloc(page, func(item runtime.Object) error { return withObject(item, visit) }); err != nil {
			return "", kube.ListError(s.Resource, err)
		}
		if next = page.GetContinue(); next == "" {
			return page.GetResourceVersion(), nil
		}
		// Custom resources do not tell their size, and keep that of the first page.
		if sized, ok := page.(interface{ Size() int }); ok && meta.LenList(page) > 0 {
			size := sized.Size()
			read += size
			// Pages grow with a long list, which must end within the five minutes that etcd keeps its revision.
			limit = max(min(max(read/200, minPageBytes), maxPageBytes)/(size/meta.LenList(page)), 1)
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
