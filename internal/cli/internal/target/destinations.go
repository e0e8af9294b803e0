package target

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	accessfacts "github.com/posture-operator/posture/internal/access/facts"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/gitops"
)

// ReadDestinations reads the files of -f, with one target for each cluster that Flux or Argo CD deploys them to. The
// first has no name: it is the cluster that the files themselves are applied to. With --destination there is one.
func ReadDestinations[T any](ctx context.Context, s *Source, newReader func() FileReader[T]) Targets[T] {
	w := worlds[T]{newReader: newReader, byName: map[string]*world[T]{}, namespace: cmp.Or(s.NamespaceFlag(), "default")}
	w.get("")
	coverage, err := readObjects(ctx, s.Streams, s.Input(), w.add)
	if err != nil {
		return Targets[T]{{Err: err}}
	}
	for _, n := range coverage.NotJudged {
		w.get(n.Destination)
	}
	names, err := chosen(slices.Sorted(maps.Keys(w.byName)), s.Files.destination)
	if err != nil {
		return Targets[T]{{Err: err}}
	}
	var all Targets[T]
	for _, name := range names {
		one := w.byName[name]
		if name != "" {
			one.addBackdrop(w.backdrop)
		}
		facts, err := one.Finish(coverage.Of(name))
		all = append(all, Target[T]{Name: name, Facts: facts, Err: err})
	}
	return all
}

// chosen takes the names of all destinations, of which the first is empty.
func chosen(names []string, wanted string) ([]string, error) {
	switch {
	case wanted == "":
		return names, nil
	case wanted == gitops.InCluster:
		return names[:1], nil
	case slices.Contains(names, wanted):
		return []string{wanted}, nil
	default:
		known := strings.Join(append([]string{gitops.InCluster}, names[1:]...), ", ")
		return nil, fmt.Errorf("--destination %s: use one of %s", wanted, known)
	}
}

type worlds[T any] struct {
	newReader func() FileReader[T]
	byName    map[string]*world[T]
	// namespace is that of objects which name none.
	namespace string
	// backdrop holds the objects that say how to judge, and that nothing deploys.
	backdrop []files.Object
}

type world[T any] struct {
	FileReader[T]

	// namespaces are those that it has objects in, and settings its own objects of the kinds in a backdrop.
	namespaces map[string]bool
	settings   map[objectKey]bool
}

type objectKey struct{ kind, namespace, name string }

func keyOf(object files.Object) objectKey {
	return objectKey{object.Type(), object.Namespace, object.Name}
}

func (w *worlds[T]) get(name string) *world[T] {
	if w.byName[name] == nil {
		w.byName[name] = &world[T]{w.newReader(), map[string]bool{}, map[objectKey]bool{}}
	}
	return w.byName[name]
}

func (w *worlds[T]) add(object files.Object) error {
	unit := files.UnitOf(object.Source)
	own := w.get(unit.Destination)
	switch {
	case unit.Destination != "":
		own.namespaces[cmp.Or(object.Namespace, w.namespace)] = true
		own.settings[keyOf(object)] = true
	case unit.DeployedBy != nil:
	case object.Type() == "namespace", isSetting(object) && unit.Kind == files.PlainFile:
		w.backdrop = append(w.backdrop, object)
	}
	return own.Add(object)
}

func isSetting(object files.Object) bool {
	kinds := []string{"SecurityContextConstraints", "PodSecurityPolicySync", "ServiceAccount", "Group"}
	return accessfacts.IsRBAC(object) || slices.Contains(kinds, object.Kind)
}

// addBackdrop adds what a destination lacks, such as the SCCs of another -f. Without it, a Namespace that is applied
// by hand would set no level for what is deployed into it.
func (w *world[T]) addBackdrop(backdrop []files.Object) {
	for _, object := range backdrop {
		namespace := object.Namespace
		if object.Type() == "namespace" {
			namespace = object.Name
		}
		if !w.settings[keyOf(object)] && (namespace == "" || w.namespaces[namespace]) {
			_ = w.Add(object) // The first target lists its faults.
		}
	}
}
