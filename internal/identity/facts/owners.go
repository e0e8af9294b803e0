package facts

import (
	"context"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

// maxCachedStamp is about 150 groups. An owner with a longer stamp is read for each of its pods, so that memory does
// not grow with the groups of every user.
const maxCachedStamp = 4 << 10

// storedOwner is an identity.Object without what its feed and key already say.
type storedOwner struct {
	uid  types.UID
	seal string
	// One user's workloads share one copy of a stamp, which may list many groups.
	stamp   unique.Handle[string]
	created int64
}

// newOwnerFeeds follows only the kinds whose controllers make pods. Other children are few, and so are the pods that
// own something, so those owners are read when they are needed and memory does not grow with the number of pods.
func newOwnerFeeds(live client.WithWatch, own string) map[schema.GroupKind]*feed.Feed[storedOwner] {
	feeds := map[schema.GroupKind]*feed.Feed[storedOwner]{}
	for _, kind := range identity.Kinds {
		if kind.Child != kinds.Pod {
			continue
		}
		source := feed.Source{
			Client:   live,
			Resource: kind.GroupResource().String(),
			List:     feed.MetadataList(kind.Group, "v1", kind.Kind),
			Large:    true,
		}
		feeds[kind.GroupKind] = feed.New(source, func(meta client.Object) (storedOwner, bool) {
			o := identity.ObjectOf(kind.GroupKind, meta)
			if len(o.Stamp) > maxCachedStamp || identity.Exempt(o.Namespace, own) {
				return storedOwner{}, false
			}
			return storedOwner{o.UID, o.Seal, unique.Make(o.Stamp), o.Created}, true
		})
	}
	return feeds
}

// Owner returns the object that a reference names, or nil if none has that UID. With fresh it skips the cache, which
// may not have seen a handover yet.
func (f *Facts) Owner(
	ctx context.Context,
	namespace string,
	reference metav1.OwnerReference,
	fresh bool,
) (*identity.Object, error) {
	kind := identity.OwnerKind(reference)
	if one := f.owners[kind]; one != nil && !fresh && one.Err() == nil {
		if stored, found := one.Get(namespace, reference.Name); found && stored.uid == reference.UID {
			return &identity.Object{
				Kind: kind, Namespace: namespace, Name: reference.Name,
				UID: stored.uid, Created: stored.created, Stamp: stored.stamp.Value(), Seal: stored.seal,
			}, nil
		}
	}
	meta, err := f.getMetadata(ctx, schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind),
		client.ObjectKey{Namespace: namespace, Name: reference.Name})
	if meta == nil || meta.UID != reference.UID {
		return nil, err
	}
	return new(identity.ObjectOf(kind, meta)), nil
}
