package apply

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/gitops"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
)

// Patch is what a deployed chart has no values for, and what could not be written into its deployer. It has been tried
// like an edit. Its position is the deployer's.
type Patch struct {
	fieldpath.Position

	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Reason says why it was not written.
	Reason  string       `json:"reason"`
	Patches []PatchEntry `json:"patches"`
}

const hookNote = "it is a hook, which post-renderers reach by default only from helm-controller 1.6 on"

// postRendererLists returns where a release's post-renderers may be written, the best place first.
func (u *unit) postRendererLists() ([]layer, error) {
	origins, refusal := u.PostRenderersToEdit()
	var lists []layer
	for _, origin := range origins {
		list, err := u.layerAt(origin)
		if err == nil {
			lists = append(lists, list)
		}
		refusal = cmp.Or(refusal, err)
	}
	if len(lists) == 0 {
		return nil, cmp.Or(refusal, errors.New("no file holds the release"))
	}
	return lists, nil
}

// patchRelease gives a HelmRelease a patch for each workload that its values could not bring to the level.
func (g *group) patchRelease(ctx context.Context, u *unit) error {
	lists, _ := u.postRendererLists() // suggestPatches says why there is none.
	for _, list := range lists {
		propose := func(w *workload, style patchStyle) (*proposal, error) { return w.proposePostRenderer(list, style) }
		if err := g.patchEach(ctx, u, u.canAffordMerges(releaseComparisons), propose); err != nil {
			return err
		}
	}
	return nil
}

func (w *workload) isPostRendered() bool { return w.unit.PostRenders(w.unit.objects[w.index]) }

// proposePostRenderer adds a patch to the last post-renderer, or to a new one.
func (w *workload) proposePostRenderer(list layer, style patchStyle) (*proposal, error) {
	if !w.isPostRendered() {
		return nil, errors.New("the chart has no value for it, and postRenderStrategy keeps patches from a hook")
	}
	entry, err := w.releasePatch(style)
	count := list.lookup("").Length
	last := fieldpath.Path("").Index(max(count-1, 0))
	p := w.proposeEntry(list, last.Child("kustomize", "patches"), entry)
	if count == 0 {
		p.edits = append([]fileEdit{list.edit("/-", "{}")}, p.edits...)
	}
	p.sharesEdits = true
	if gitops.HookOf(w.unit.objects[w.index]) != "" {
		for i := range p.claims {
			p.claims[i].note = hookNote
		}
	}
	return p, err
}

// changingEnd matches the revision or the checksum with which a chart ends a Job's name, to have it run again.
var changingEnd = regexp.MustCompile(`-(\d+|[0-9a-f]{6,})$`)

func (w *workload) releasePatch(style patchStyle) (PatchEntry, error) {
	object := w.unit.objects[w.index]
	entry, err := w.patchEntry(object.Name, style)
	if object.Kind == kinds.Job.Kind {
		entry.Target.Name = changingEnd.ReplaceAllLiteralString(entry.Target.Name, "-[0-9a-f]+")
	}
	return entry, err
}

// suggestPatches finds a patch for what is left in each deployed chart.
func (g *group) suggestPatches(ctx context.Context, evidence fix.Evidence) error {
	for _, u := range g.units {
		if u.isBystander || u.Kind != files.Chart || u.DeployedBy == nil {
			continue
		}
		fresh, err := u.withNewPlans(evidence)
		if err != nil {
			return err
		}
		if !fresh.wantsMore() {
			continue
		}
		// This comes first, since each later render has the patches, whose fields would be taken for made-up ones.
		if err := fresh.learnMadeUp(ctx); err != nil {
			return err
		}
		for _, style := range patchStyles {
			if len(u.suggested) > 0 {
				break
			}
			u.suggested, err = fresh.tryPatches(ctx, style)
			if err != nil && !isRejection(err) {
				return err
			}
		}
	}
	return nil
}

// withNewPlans returns a copy in which no workload has been given up for what could not be written.
func (u *unit) withNewPlans(evidence fix.Evidence) (*unit, error) {
	fresh := *u
	fresh.workloads = nil
	for _, w := range u.workloads {
		described, err := w.describe()
		if err != nil {
			return nil, err
		}
		again := *w
		again.unit, again.plan = &fresh, fix.NewPlan(described, evidence)
		fresh.workloads = append(fresh.workloads, &again)
	}
	return &fresh, nil
}

// tryPatches returns those that give a workload all that it wants, by its index among the unit's.
func (u *unit) tryPatches(ctx context.Context, style patchStyle) (map[int]PatchEntry, error) {
	entries := map[int]PatchEntry{}
	var patches []files.Patch
	mayMerge := style.merges && u.canAffordMerges(releaseComparisons)
	for i, w := range u.workloads {
		if len(w.wanted()) == 0 || !w.isPostRendered() {
			continue
		}
		entry, err := w.releasePatch(patchStyle{mayMerge && w.isBuiltIn(), style.namesNamespace})
		if err != nil {
			return nil, reject(err)
		}
		entries[i] = entry
		id := resid.NewResIdWithNamespace(resid.Gvk{Kind: entry.Target.Kind}, entry.Target.Name, entry.Target.Namespace)
		patches = append(patches, files.Patch{Target: &types.Selector{ResId: id}, Patch: entry.Patch})
	}
	if len(patches) == 0 {
		return nil, nil
	}
	u.Unit = u.WithPatches(patches)
	readings := map[*workload]reading{}
	if err := u.verify(ctx, new(trial).editedFilesOf(u), readings); err != nil {
		return nil, err
	}
	maps.DeleteFunc(entries, func(i int, _ PatchEntry) bool {
		w := u.workloads[i]
		return len(w.plan.Edits(readings[w].made)) > 0
	})
	return entries, nil
}

// patch returns what has been suggested for a unit.
func (u *unit) patch() Patch {
	by := u.DeployedBy
	p := Patch{Position: by.At, Kind: by.Kind, Namespace: by.Namespace, Name: by.Name}
	p.Reason = "it did not pass the check in every deployment of the file"
	if _, err := u.postRendererLists(); err != nil {
		p.Reason = err.Error()
	}
	for _, i := range slices.Sorted(maps.Keys(u.suggested)) {
		if !slices.Contains(p.Patches, u.suggested[i]) {
			p.Patches = append(p.Patches, u.suggested[i])
		}
	}
	return p
}
