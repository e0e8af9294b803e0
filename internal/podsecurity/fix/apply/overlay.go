package apply

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/splice"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
)

// A patchStyle is one way to write a patch. Where one does not have just the intended effect, the next is tried.
type patchStyle struct {
	// merges is for a strategic merge patch, which reads best. kustomize would replace the lists of a kind that it
	// does not know, so those need a JSON patch.
	merges bool
	// namesNamespace tells apart objects of one name.
	namesNamespace bool
}

var patchStyles = []patchStyle{{true, false}, {true, true}, {false, false}, {false, true}}

// patchOverlay adds a patch to a kustomization for each workload whose sources could not take its edits.
func (g *group) patchOverlay(ctx context.Context, u *unit) error {
	// Flux also builds a directory that has no kustomization.
	if !kustomize.HasFile(u.Path) {
		return nil
	}
	mayMerge := u.canAffordMerges(overlayComparisons)
	if !mayMerge {
		if err := g.settle(ctx, []*proposal{u.proposeJointPatch()}); err != nil {
			return err
		}
	}
	return g.patchEach(ctx, u, mayMerge, (*workload).proposePatch)
}

// patchEach tries the styles in turn for the workloads that want more.
func (g *group) patchEach(
	ctx context.Context, u *unit, mayMerge bool, propose func(*workload, patchStyle) (*proposal, error),
) error {
	if !u.wantsMore() {
		return nil
	}
	if err := u.learnMadeUp(ctx); err != nil {
		return err
	}
	for _, style := range patchStyles {
		var proposals []*proposal
		for _, w := range u.workloads {
			edits := w.wanted()
			if len(edits) == 0 || style.merges && (!mayMerge || !w.isBuiltIn()) {
				continue
			}
			p, err := propose(w, style)
			if err != nil {
				w.giveUp(edits, notEditable(err))
				continue
			}
			proposals = append(proposals, p)
		}
		if err := g.settle(ctx, proposals); err != nil {
			return err
		}
	}
	return nil
}

// These bound what merge patches may add to a build. A chart takes longer to render anyway.
const (
	overlayComparisons = 2000
	releaseComparisons = 20_000
)

// canAffordMerges keeps an overlay quick to build. For each strategic merge patch with a target, kustomize compares
// every object with every other, so that sixty of them take fifty times as long as the rest of a build.
func (u *unit) canAffordMerges(comparisons int) bool {
	patches := 0
	for _, w := range u.workloads {
		if len(w.wanted()) > 0 {
			patches++
		}
	}
	return patches <= 1 || patches*len(u.objects)*len(u.objects) <= comparisons
}

// proposeJointPatch is one patch with a document for each workload, which costs a build little. It has no target, so
// each document names its object as the object's own file does. That leaves out an object which is taken in twice.
func (u *unit) proposeJointPatch() *proposal {
	p := &proposal{}
	overlay, err := u.kustomization()
	if err != nil {
		return p
	}
	names, count := map[*workload]target{}, map[target]int{}
	sources := map[string]*splice.File{}
	for _, w := range u.workloads {
		names[w] = w.originalName(sources)
		count[names[w]]++
	}
	var documents []string
	for _, w := range u.workloads {
		edits, name := w.wanted(), names[w]
		if len(edits) == 0 || !w.isBuiltIn() || name.name == "" || count[name] > 1 {
			continue
		}
		fields := w.mergePatch(name.name, edits)
		if name.namespace != "" {
			fields = append(fields, splice.Edit{Path: "/metadata/namespace", Value: strconv.Quote(name.namespace)})
		}
		text, err := splice.New(nil).Apply(fields)
		if err != nil {
			continue
		}
		documents = append(documents, strings.TrimSpace(string(text.Bytes())))
		for _, edit := range edits {
			p.claims = append(p.claims, claim{workload: w, edit: edit})
		}
	}
	encoded, _ := json.Marshal(map[string]string{"patch": strings.Join(documents, "\n---\n")}) // Strings always encode.
	p.edits = []fileEdit{overlay.edit("/patches/-", string(encoded))}
	for i := range p.claims {
		p.claims[i].through = p.edits[0]
	}
	return p
}

// originalName has no name if the object's file cannot be read. That may be a file which must not be edited, so sources
// keeps them apart from those.
func (w *workload) originalName(sources map[string]*splice.File) target {
	origin := w.unit.objects[w.index].Source.Origin()
	at := origin.Document
	if sources[at.File] == nil {
		text, _ := os.ReadFile(at.File) // The overlay has just been built from it.
		sources[at.File] = splice.New(text)
	}
	textOf := func(field fieldpath.Path) string {
		found, _ := sources[at.File].Lookup(splice.Document{Line: at.Line, Column: at.Column}, origin.Path+field)
		return found.Text
	}
	return target{kind: w.plan.Kind, namespace: textOf("/metadata/namespace"), name: textOf("/metadata/name")}
}

func (w *workload) isBuiltIn() bool {
	kind := w.unit.objects[w.index].GroupVersionKind().GroupKind()
	return kinds.Lookup(kind).IsBuiltIn()
}

func (u *unit) kustomization() (layer, error) {
	name := u.Path
	for _, other := range u.Files {
		if filepath.Dir(other) == u.Path && kustomize.IsFileName(filepath.Base(other)) {
			name = other
		}
	}
	file, err := u.file(name)
	return layer{file: file}, err
}

// PatchEntry is one of a list of patches.
type PatchEntry struct {
	Target struct {
		Kind      string `json:"kind"`
		Name      string `json:"name"`
		Namespace string `json:"namespace,omitempty"`
	} `json:"target"`
	Patch string `json:"patch"`
}

func (w *workload) proposePatch(style patchStyle) (*proposal, error) {
	overlay, err := w.unit.kustomization()
	if err != nil {
		return nil, err
	}
	// A kustomization applies its patches before its own prefix and suffix.
	name := strings.TrimPrefix(w.unit.objects[w.index].Name, overlay.lookup("/namePrefix").Text)
	name = strings.TrimSuffix(name, overlay.lookup("/nameSuffix").Text)
	entry, err := w.patchEntry(name, style)
	return w.proposeEntry(overlay, "/patches", entry), err
}

// patchEntry makes the edits that are still wanted.
func (w *workload) patchEntry(name string, style patchStyle) (PatchEntry, error) {
	object := w.unit.objects[w.index]
	var entry PatchEntry
	entry.Target.Kind = object.Kind
	entry.Target.Name = w.namePattern(name)
	if style.namesNamespace {
		entry.Target.Namespace = object.Namespace
	}
	var fields []splice.Edit
	if style.merges {
		fields = w.mergePatch(name, w.wanted())
	} else {
		fields = w.jsonPatch(w.wanted())
	}
	text, err := splice.New(nil).Apply(fields)
	entry.Patch = strings.TrimSpace(string(text.Bytes()))
	return entry, err
}

// namePattern matches a name, with any word in the place of each that its chart makes up.
func (w *workload) namePattern(name string) string {
	other, isMadeUp := w.unit.otherNames[w.index]
	parts := strings.Split(name, "-")
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
		if isMadeUp && !slices.Contains(strings.Split(other, "-"), part) {
			parts[i] = "[a-z0-9]+"
		}
	}
	return strings.Join(parts, "-")
}

func (w *workload) proposeEntry(in layer, list fieldpath.Path, entry PatchEntry) *proposal {
	encoded, _ := json.Marshal(entry) // Strings always encode.
	through := in.edit(list.Child("-"), string(encoded))
	p := &proposal{edits: []fileEdit{through}}
	for _, edit := range w.wanted() {
		p.claims = append(p.claims, claim{workload: w, edit: edit, through: through})
	}
	return p
}

// mergePatch names every container of a list that it touches, in order, since kustomize moves those that it names.
func (w *workload) mergePatch(name string, edits []fix.Edit) []splice.Edit {
	object, spec := w.unit.objects[w.index], w.plan.SpecPath
	fields := []splice.Edit{
		{Path: "/apiVersion", Value: strconv.Quote(object.APIVersion)},
		{Path: "/kind", Value: strconv.Quote(object.Kind)},
		{Path: "/metadata/name", Value: strconv.Quote(name)},
	}
	for _, holder := range fix.Holders(&w.plan.Template.Spec) {
		isInSameList := func(edit fix.Edit) bool { return edit.Holder.List == holder.List }
		if !holder.IsPod() && slices.ContainsFunc(edits, isInSameList) {
			appended := spec.Child(holder.List, "-", "name")
			fields = append(fields, splice.Edit{Path: appended, Value: strconv.Quote(holder.Name)})
		}
		for _, edit := range edits {
			if edit.Holder == holder {
				fields = append(fields, splice.Edit{Path: spec + edit.Path(), Value: edit.Value})
			}
		}
	}
	return fields
}

// jsonPatch adds each field, or its outermost parent that the object lacks. It first tests a container's name, so that
// the build fails if the base comes to have another container at that index.
func (w *workload) jsonPatch(edits []fix.Edit) []splice.Edit {
	var (
		fields     []splice.Edit
		operations []fieldpath.Path
	)
	operation := func(op string, target fieldpath.Path) (value fieldpath.Path) {
		if !slices.Contains(operations, target) {
			operations = append(operations, target)
			fields = append(fields, splice.Edit{Path: "/-/op", Value: strconv.Quote(op)},
				splice.Edit{
					Path:  fieldpath.Path("").Index(len(operations) - 1).Child("path"),
					Value: strconv.Quote(string(target)),
				})
		}
		return fieldpath.Path("").Index(slices.Index(operations, target)).Child("value")
	}
	exists := func(path fieldpath.Path) bool {
		return w.original(path) != nil ||
			slices.ContainsFunc(w.made, func(made fix.Edit) bool { return path.Holds(w.plan.SpecPath + made.Path()) })
	}
	for _, edit := range edits {
		if !edit.Holder.IsPod() {
			value := operation("test", (w.plan.SpecPath + edit.Holder.Path()).Child("name"))
			fields = append(fields, splice.Edit{Path: value, Value: strconv.Quote(edit.Holder.Name)})
		}
		path := w.plan.SpecPath + edit.Path()
		target := path
		for !exists(target.Parent()) {
			target = target.Parent()
		}
		value := operation("add", target)
		fields = append(fields, splice.Edit{Path: value + path[len(target):], Value: edit.Value})
	}
	return fields
}
