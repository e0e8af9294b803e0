package feed

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

// maxListTries is how often a list starts again because etcd has dropped the revision that its pages are of.
const maxListTries = 3

// list reads at the latest resource version, never from a lagging replica. It has no deadline: on a large cluster it
// takes minutes. start is called before each try, and returns what takes the objects.
func (s Source) list(ctx context.Context, start func() (visit func(client.Object))) (listing, error) {
	for try := 1; ; try++ {
		started := time.Now()
		resourceVersion, err := s.listPages(ctx, start())
		if try == maxListTries || !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) {
			return listing{started, versionOf(resourceVersion), resourceVersion}, err
		}
	}
}

func (s Source) listPages(ctx context.Context, visit func(client.Object)) (resourceVersion string, err error) {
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
		err := meta.EachListItemWithAlloc(page, func(item runtime.Object) error { return withObject(item, visit) })
		if err != nil {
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
