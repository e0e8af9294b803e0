package facts

import (
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// learnedKinds sorts the kinds that own pods by whether they may be listed. One that may not holds nothing: nearly
// every cluster has such a kind, and no label could ever tighten. Status and the commands name it.
type learnedKinds struct {
	readable  []schema.GroupKind
	forbidden []schema.GroupResource
	// asked is how many of the owners' kinds have been sorted.
	asked int
}

// learn sorts the kinds that have been seen since the last call.
func (l learnedKinds) learn(
	ctx context.Context, live client.Client, served Served, namespace string, owners []schema.GroupKind,
) (learnedKinds, error) {
	for _, name := range owners[l.asked:] {
		if kind, isServed := served.Kinds[name]; isServed {
			review := &authorizationv1.SelfSubjectAccessReview{}
			review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
				Namespace: namespace, Verb: "list", Group: kind.Group, Resource: kind.Resource.Resource,
			}
			if err := live.Create(ctx, review); err != nil {
				return l, err
			}
			if review.Status.Allowed {
				l.readable = append(l.readable, name)
			} else {
				l.forbidden = append(l.forbidden, kind.Resource)
			}
		}
		l.asked++
	}
	return l, nil
}
