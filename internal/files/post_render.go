package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/posture-operator/posture/internal/files/gitops"
	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/files/worker"
)

// Patch is an entry of a list of patches.
type Patch struct {
	Target *types.Selector `json:"target"`
	Patch  string          `json:"patch"`
}

// WithPatches returns a chart as it would be if its output were patched last of all.
func (u *Unit) WithPatches(patches []Patch) *Unit {
	changed := *u
	changed.lastPatches = patches
	return &changed
}

// PostRenders reports whether a patch to a chart's output would reach an object.
func (u *Unit) PostRenders(o Object) bool {
	return u.release.PostRendererList == nil || u.release.PostRendersHooks || gitops.HookOf(o) == ""
}

// PostRenderersToEdit returns where a release's list of post-renderers is written. If it has none, it returns where one
// could be: in the release itself, or in the patch file that has its values.
func (u *Unit) PostRenderersToEdit() ([]Origin, error) {
	list := u.release.PostRendererList
	if list == nil {
		return nil, errors.New("only a HelmRelease has post-renderers")
	}
	parts := readParts(list.Origins)
	last := lastWith(parts)
	if len(parts) == 0 || !isFilledIn(last.value, decoded(list.JSON)) {
		return nil, errors.New("a patch or a template changes its postRenderers before they are deployed")
	}
	if last.value != nil {
		return []Origin{last.Origin}, nil
	}
	var places []Origin
	values, _ := u.ValuesToEdit() // With an error, they are in no part.
	for _, part := range parts {
		if part.Origin == list.Origins[0] || part.Document == values.Document {
			places = append(places, part.Origin)
		}
	}
	return places, nil
}

// lastWith returns the last part that has a value. A patch replaces a list whole.
func lastWith(parts []writtenPart) writtenPart {
	for _, part := range slices.Backward(parts) {
		if part.value != nil {
			return part
		}
	}
	return writtenPart{}
}

// postRenderers returns those of a release as they are once the unit's files are edited.
func (u *Unit) postRenderers() ([]*kustomize.Amendment, error) {
	added, err := u.addedPatches()
	if err != nil {
		return nil, err
	}
	all := slices.Clone(u.release.PostRenderers)
	for i, patches := range added {
		if i == len(all) {
			all = append(all, &kustomize.Amendment{})
		}
		all[i] = u.withMore(all[i], patches)
	}
	if len(u.lastPatches) > 0 {
		all = append(all, u.withMore(&kustomize.Amendment{}, u.lastPatches))
	}
	return all, nil
}

func (u *Unit) withMore(renderer *kustomize.Amendment, patches []Patch) *kustomize.Amendment {
	more := *renderer
	more.Patches = slices.Clone(more.Patches)
	for _, patch := range patches {
		span := func() object.Span {
			at := u.place()
			return object.Span{File: at.File, Line: at.Line, Indent: max(at.Column-1, 1), Text: []byte(patch.Patch)}
		}
		more.Patches = append(more.Patches, kustomize.AddedPatch{Text: patch.Patch, Target: patch.Target, Span: span})
	}
	return &more
}

// addedPatches returns, for each post-renderer, the patches that the edits put at its end. It refuses any other edit.
func (u *Unit) addedPatches() ([][]Patch, error) {
	list := u.release.PostRendererList
	if list == nil || !u.editsOneOf(list.Origins) {
		return nil, nil
	}
	parts := readParts(list.Origins)
	edited, err := u.editedParts(parts)
	before, after := lastWith(parts).value, lastWith(edited).value
	if err != nil || reflect.DeepEqual(before, after) {
		return nil, err
	}
	if _, err := u.PostRenderersToEdit(); err != nil {
		return nil, err
	}
	known, added := patchesIn(before), patchesIn(after)
	for i, patches := range known {
		if i >= len(added) || len(added[i]) < len(patches) || !slices.EqualFunc(patches, added[i][:len(patches)], isSame) {
			return nil, fmt.Errorf("the edit would replace the postRenderers of %s", u.DeployedBy)
		}
		added[i] = added[i][len(patches):]
	}
	return added, nil
}

func isSame(a, b Patch) bool { return reflect.DeepEqual(a, b) }

func patchesIn(list any) [][]Patch {
	var renderers []struct{ Kustomize struct{ Patches []Patch } }
	text, _ := json.Marshal(list)        // It came from JSON.
	_ = json.Unmarshal(text, &renderers) // The release would not have been followed with another form.
	var all [][]Patch
	for _, renderer := range renderers {
		all = append(all, renderer.Kustomize.Patches)
	}
	return all
}

// postRender passes a release through one of Flux's post-renderers. The objects keep their order.
func (u *Unit) postRender(
	ctx context.Context, workers *worker.Pool, amendment *kustomize.Amendment, all []result,
) ([]result, error) {
	objects := slices.DeleteFunc(objectsIn(all), func(o Object) bool { return !u.PostRenders(o) })
	batches := inBatches(objects)
	// An object that a patch deletes or renames has nothing in its place.
	inPlaceOf := map[*Source][]result{}
	for _, one := range objects {
		inPlaceOf[one.Source] = nil
	}
	var others []result
	for i, batch := range batches {
		// A patch with no target needs its object, which a later batch may lack.
		whole := withOthersOf(batches[0], batch)
		built, err := u.patched(ctx, workers, amendment, whole)
		if err != nil {
			return nil, err
		}
		sources := sourcesOf(whole)
		var renamed []result
		for _, r := range built {
			source := sources[identityOf(r.object)]
			if r.fault != nil || source == nil {
				renamed = append(renamed, r)
			} else if inPlaceOf[source] == nil {
				inPlaceOf[source] = []result{r}
			}
		}
		if i > 0 {
			renamed = newWorkloads(others, renamed, true)
		}
		others = append(others, renamed...)
	}
	var done []result
	for _, r := range all {
		patched, isPatched := inPlaceOf[r.object.Source]
		if !isPatched {
			patched = []result{r}
		}
		done = append(done, patched...)
	}
	return append(done, others...), nil
}

func sourcesOf(objects []Object) map[identity]*Source {
	sources := map[identity]*Source{}
	for _, one := range objects {
		sources[identityOf(one)] = one.Source
	}
	return sources
}

func (u *Unit) patched(
	ctx context.Context, workers *worker.Pool, amendment *kustomize.Amendment, objects []Object,
) ([]result, error) {
	k, output := kustomize.PostRenderer(amendment)
	request, err := kustomize.NewGraph(nil).Request(k)
	if err != nil {
		return nil, err
	}
	request.Supply(output, objects)
	origin := kustomize.Origin{
		File: u.main, NameOf: u.nameOf, Text: func(string) object.Span { return object.Span{} },
		Supplied: map[string][]Object{output: objects},
	}
	return u.build(ctx, workers, k, request, origin)
}

// withOthersOf returns all objects, with some in another form.
func withOthersOf(all, changed []Object) []Object {
	isChanged := sourcesOf(changed)
	others := slices.DeleteFunc(slices.Clone(all), func(one Object) bool { return isChanged[identityOf(one)] != nil })
	return append(others, changed...)
}
