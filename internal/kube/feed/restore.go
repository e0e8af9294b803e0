package feed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/posture-operator/posture/internal/kube"
)

// After etcd is restored from a snapshot, the API server accepts a watch from a revision that the restore has undone,
// and says nothing. The feed would keep objects that no longer exist, and miss changes until the revision has caught
// up. A restore needs a restart of the API servers, so it always breaks the watch. There are two signs of it.

// listAgainAfterOutage hides from the reflector that no API server answered, since it would resume the watch later. By
// then a restored revision may have passed ours again, and nothing would show the restore.
func listAgainAfterOutage(err error) error {
	if utilnet.IsConnectionRefused(err) {
		return errors.New(err.Error())
	}
	return err
}

// checkRevision fails if the cluster is behind the resource version that a watch is to resume from. It asks only if the
// last watch was not renewed on time, as when it broke or the process was paused, so a quiet cluster gets no request.
func (r *reflectorAdapter) checkRevision(ctx context.Context, ours string) error {
	if r.due.IsZero() || time.Since(r.due).Abs() < time.Second/2 {
		return nil
	}
	page := r.source.emptyList()
	if err := r.source.Client.List(ctx, page, append(slices.Clone(r.source.Options), client.Limit(1))...); err != nil {
		return kube.ListError(r.source.Resource, err)
	}
	theirs := page.GetResourceVersion()
	// An aggregated API may have resource versions that cannot be compared.
	if order, err := resourceversion.CompareResourceVersion(theirs, ours); err == nil && order < 0 {
		log.Log.Info("The cluster's revision went back, as after a restore of etcd. Listing again",
			"resource", r.source.Resource, "from", ours, "to", theirs)
		r.onRestore()
		return fmt.Errorf("%w again, since the revision went back", r.source.loading())
	}
	return nil
}
