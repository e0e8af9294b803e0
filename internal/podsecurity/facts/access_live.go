package facts

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

// sccReturnTime is how long after their CRD is made anew the SCCs are given to come back.
const sccReturnTime = time.Minute

// LiveSCCAccess is an SCCAccess that keeps its index current, and says which namespaces each change can affect.
type LiveSCCAccess struct {
	*SCCAccess

	client client.WithWatch
	// wake is told a namespace, or "" for all.
	wake func(namespace string)

	// building lets one reader build the index while the others wait. The feeds' listeners never take it.
	building sync.Mutex
	known    []*scc.SCC
	crd      types.UID

	mu      sync.Mutex
	changes int
	current *scc.Access

	// granted names the ClusterRoles that have allowed the use of an SCC since they were last listed.
	granted sync.Map
}

// NewLiveSCCAccess calls wake with each namespace that a change can affect, or with "" if it can affect all. When a
// feed is listed anew, waking is left to the caller.
func NewLiveSCCAccess(c client.WithWatch, wake func(namespace string)) *LiveSCCAccess {
	s := &LiveSCCAccess{SCCAccess: NewSCCAccess(c), client: c, wake: wake}
	for _, f := range s.Feeds() {
		f.OnRefresh(s.invalidate)
	}
	s.accounts.OnChange(func(c feed.Change[string]) { s.wake(c.Key.Namespace) })
	s.roles.OnChange(func(c feed.Change[scc.Role]) { s.wake(c.Key.Namespace) })
	s.clusterRoles.OnRefresh(func() {
		s.granted.Clear()
		for _, role := range s.clusterRoles.In("") {
			s.granted.Store(role.Name, nil)
		}
	})
	s.bindings.OnChange(s.bindingChanged)
	s.clusterBindings.OnChange(s.clusterBindingChanged)
	s.clusterRoles.OnChange(s.clusterRoleChanged)
	s.sccs.OnChange(s.sccChanged)
	return s
}

func both[T any](c feed.Change[T]) []T {
	return values(slices.DeleteFunc([]*T{c.Old, c.New}, func(value *T) bool { return value == nil }))
}

func (s *LiveSCCAccess) bindingChanged(c feed.Change[*access.Binding]) {
	if slices.ContainsFunc(both(c), s.grantsAnSCC) {
		s.wake(c.Key.Namespace)
	}
}

func (s *LiveSCCAccess) clusterBindingChanged(c feed.Change[*access.Binding]) {
	if slices.ContainsFunc(both(c), s.grantsAnSCC) {
		s.invalidate()
		s.wakeDifference(both(c))
	}
}

func (s *LiveSCCAccess) clusterRoleChanged(c feed.Change[scc.Role]) {
	s.granted.Store(c.Key.Name, nil)
	s.invalidate()
	s.wakeBound(func(b *access.Binding) bool { return b.Role.IsCluster() && b.Role.Name == c.Key.Name })
}

func (s *LiveSCCAccess) sccChanged(c feed.Change[*scc.SCC]) {
	s.invalidate()
	// With no SCC at all there is no verdict, so the first and the last concern everyone.
	if left := len(s.sccs.In("")); left == 0 || left == 1 && c.Old == nil {
		s.wake("")
	}
	for _, version := range both(c) {
		s.wakeSubjects(scc.Subjects(version))
	}
	s.wakeBound(func(b *access.Binding) bool {
		role, _ := s.roleOf(b)
		return role.Allows(c.Key.Name)
	})
}

func (s *LiveSCCAccess) roleOf(binding *access.Binding) (scc.Role, bool) {
	if binding.Role.IsCluster() {
		return s.clusterRoles.Get("", binding.Role.Name)
	}
	return s.roles.Get(binding.Namespace, binding.Role.Name)
}

// grantsAnSCC may miss a role that is on its way. That role's own change then finds the binding. But a ClusterRole that
// has gone still counts, since its change does not find a binding that went with it.
func (s *LiveSCCAccess) grantsAnSCC(binding *access.Binding) bool {
	_, found := s.roleOf(binding)
	if !found && binding.Role.IsCluster() {
		_, found = s.granted.Load(binding.Role.Name)
	}
	return found
}

// wakeDifference wakes only the subjects that an edit adds or removes: one binding may name thousands.
func (s *LiveSCCAccess) wakeDifference(versions []*access.Binding) {
	type grant struct {
		subject access.Subject
		role    access.RoleRef
	}
	seenIn := map[grant]int{}
	for i, binding := range versions {
		for _, subject := range binding.Subjects {
			seenIn[grant{subject, binding.Role}] |= 1 << i
		}
	}
	for g, seen := range seenIn {
		if seen != 0b11 {
			s.wakeSubjects([]access.Subject{g.subject})
		}
	}
}

func (s *LiveSCCAccess) wakeSubjects(subjects []access.Subject) {
	for _, subject := range subjects {
		if accounts, ok := subject.Accounts(); ok {
			s.wake(accounts.Namespace)
		}
	}
}

func (s *LiveSCCAccess) wakeBound(matters func(*access.Binding) bool) {
	for _, binding := range s.clusterBindings.In("") {
		if matters(binding) {
			s.wakeSubjects(binding.Subjects)
		}
	}
	for _, namespace := range s.bindings.Namespaces() {
		if slices.ContainsFunc(s.bindings.In(namespace), matters) {
			s.wake(namespace)
		}
	}
}

func (s *LiveSCCAccess) invalidate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes++
	s.current = nil
}

// Read returns both halves of a namespace's access, or an error if any feed cannot be trusted.
func (s *LiveSCCAccess) Read(ctx context.Context, namespace string) (*scc.Access, scc.LocalAccess, error) {
	if err := s.Feeds().Err(); err != nil {
		return nil, scc.LocalAccess{}, err
	}
	access, err := s.cluster(ctx)
	if err != nil {
		return nil, scc.LocalAccess{}, err
	}
	local := s.Local(namespace)
	// A feed that was emptied meanwhile must not pass for a namespace with no grants.
	return access, local, s.Feeds().Err()
}

func (s *LiveSCCAccess) cluster(ctx context.Context) (*scc.Access, error) {
	s.building.Lock()
	defer s.building.Unlock()
	s.mu.Lock()
	access, changes := s.current, s.changes
	s.mu.Unlock()
	if access != nil {
		return access, nil
	}
	sccs, err := s.keepSCCsWhileCRDIsReplaced(ctx, s.sccs.In(""))
	if err != nil {
		return nil, err
	}
	access = s.index(sccs)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changes == changes {
		s.current = access
	}
	return access, nil
}

// keepSCCsWhileCRDIsReplaced adds the SCCs that are missing only because their CRD is being removed or has just been
// brought back. They vanish and return one at a time, and a namespace judged in between would be tightened for no
// reason.
func (s *LiveSCCAccess) keepSCCsWhileCRDIsReplaced(ctx context.Context, present []*scc.SCC) ([]*scc.SCC, error) {
	if slices.Equal(present, s.known) && s.crd != "" {
		return present, nil
	}
	missing := slices.DeleteFunc(slices.Clone(s.known), func(known *scc.SCC) bool {
		return slices.ContainsFunc(present, func(scc *scc.SCC) bool { return scc.Name == known.Name })
	})
	crd := &metav1.PartialObjectMetadata{}
	crd.SetGroupVersionKind(
		schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"},
	)
	if err := s.client.Get(ctx, client.ObjectKey{Name: sccResource}, crd); err != nil {
		return nil, kube.ListError(sccResource, fmt.Errorf("its CRD: %w", err))
	}
	wait := time.Until(crd.CreationTimestamp.Add(sccReturnTime))
	switch {
	case len(missing) > 0 && crd.DeletionTimestamp != nil:
		present = append(present, missing...)
	case len(missing) > 0 && crd.UID != s.crd && wait > 0:
		present = append(present, missing...)
		time.AfterFunc(wait, func() {
			s.invalidate()
			s.wake("")
		})
	default:
		s.crd = crd.UID
	}
	s.known = present
	return present, nil
}
