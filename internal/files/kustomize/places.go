package kustomize

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Origin says where the files of a build came from.
type Origin struct {
	// File is the name in answers of the kustomization's own.
	File string
	// NameOf returns the name in answers of the file at a real path, and Text its content.
	NameOf func(path string) string
	Text   func(path string) object.Span
	// Parsed may be shared by all the builds that read the same files.
	Parsed *Parsed
	// Supplied holds what the Request was supplied with.
	Supplied map[string][]object.Object
}

// Parsed keeps the resources and the patches of each file that has been looked into. The zero value is ready for use.
type Parsed struct {
	resources, patches, kustomizations sync.Map
}

// Objects yields the objects of the kustomization's build, and the faults in them.
func (k *Kustomization) Objects(built []Built, reader object.Reader, origin Origin) iter.Seq2[object.Object, error] {
	b := &build{Origin: origin, unit: reader.Unit, routes: sync.OnceValue(k.Routes), top: k}
	return reader.ParseBuilt(origin.File, func(yield func([]byte, object.Origins) bool) {
		for _, one := range built {
			if !yield(one.JSON, b.newObject(one)) {
				return
			}
		}
	})
}

// build is one kustomization's, with the way back to its resources and patches. kustomize tells only the file that an
// object came from, so the rest is worked out here, and only for the objects that are asked about.
type build struct {
	Origin

	top    *Kustomization
	unit   object.Unit
	routes func() map[string][]Route
}

type builtObject struct {
	build   *build
	history func() history
}

// history is what an object was made of.
type history struct {
	built unstructured.Unstructured
	// resource has no document for a generated object.
	resource object.Written
	// rendered is set if the resource is the output of a chart.
	rendered *object.Source
	patches  []object.Written
	// repeats are those in the resource and in its merge patches.
	repeats []object.Repeat
}

func (b *build) newObject(built Built) *builtObject {
	return &builtObject{build: b, history: sync.OnceValue(func() history { return b.historyOf(built) })}
}

// resource is an object of a file, before any change.
type resource struct {
	object.Written

	kind, namespace, name string
	repeats               []object.Repeat
	rendered              *object.Source
}

func (b *build) resourcesIn(path string) []resource {
	if objects, isSupplied := b.Supplied[path]; isSupplied {
		var all []resource
		for _, one := range objects {
			repeats, _ := one.Repeats()
			text := object.Written{Document: &object.Document{Span: object.Span{Line: 1, Text: one.JSON()}}}
			all = append(all, resource{text, one.Kind, one.Namespace, one.Name, repeats, one.Source})
		}
		return all
	}
	name := b.NameOf(path)
	cached, _ := b.Parsed.resources.Load(name)
	all, isKnown := cached.([]resource)
	if isKnown {
		return all
	}
	reader := object.Reader{Unit: b.unit, KeepsTemplates: true}
	for one, err := range reader.Parse(object.Documents(b.Text(path))) {
		if err == nil {
			repeats, _ := one.Repeats()
			all = append(all, resource{one.Written(), one.Kind, one.Namespace, one.Name, repeats, nil})
		}
	}
	b.Parsed.resources.Store(name, all)
	return all
}

func (b *build) historyOf(built Built) history {
	var h history
	_ = strictjson.UnmarshalCaseSensitivePreserveInts(built.JSON, &h.built.Object) // kustomize has just written it.
	if built.File == "" {
		return h
	}
	// A file may hold several objects of the kind, and may come in by several routes.
	var (
		best      = -1
		original  resource
		route     Route
		name      = h.built.GetName()
		allRoutes = b.routes()[built.File]
	)
	if len(allRoutes) == 0 {
		allRoutes = []Route{{}}
	}
	for _, r := range b.resourcesIn(built.File) {
		for _, via := range allRoutes {
			score := r.likeness(via, h.built.GetKind(), h.built.GetNamespace(), name)
			if score > best {
				best, original, route = score, r, via
			}
		}
	}
	h.resource, h.repeats, h.rendered = original.Written, original.repeats, original.rendered
	for _, patch := range route.Patches {
		if patch.Target != nil && !h.isSelected(patch.Target, original) {
			continue
		}
		for _, text := range b.patchDocuments(patch) {
			top := text.Top()
			if patch.Target != nil || h.isNamedBy(top, original) {
				h.patches = append(h.patches, object.Written{Document: text})
				repeats, _ := object.FindRepeats(text.Span, top.Value)
				h.repeats = slices.Concat(h.repeats, repeats)
			}
		}
	}
	return h
}

// likeness is higher the better a resource and a route explain a built object.
func (r resource) likeness(via Route, kind, namespace, name string) int {
	score := 0
	if r.kind == kind {
		score += 1 << 20
	}
	if via.Prefix+r.name+via.Suffix == name {
		score += 1 << 16
	} else if strings.Contains(name, r.name) {
		score += 2 * len(r.name)
	}
	if cmp.Or(via.Namespace, r.namespace) == namespace {
		score++
	}
	return score
}

// patchDocuments returns the patches of one entry, placed in their file.
func (b *build) patchDocuments(patch Patch) []*object.Document {
	if patch.added != nil {
		return documentsOf(patch.added(), true)
	}
	key := b.NameOf(patch.File) + "\x00" + string(patch.Inline)
	cached, _ := b.Parsed.patches.Load(key)
	all, isKnown := cached.([]*object.Document)
	if isKnown {
		return all
	}
	text := b.Text(patch.File)
	if patch.Inline != "" {
		// One kustomization may hold hundreds.
		stored, _ := b.Parsed.kustomizations.LoadOrStore(text.File, &object.Document{Span: text})
		kustomization, _ := stored.(*object.Document)
		text = inlineText(kustomization, patch.Inline)
	}
	all = documentsOf(text, patch.Inline != "")
	b.Parsed.patches.Store(key, all)
	return all
}

// documentsOf splits a patch, which may be the text of a field.
func documentsOf(text object.Span, isField bool) []*object.Document {
	if object.CheckAliases(text.File, text.Text) != nil {
		return nil
	}
	var all []*object.Document
	for source := range object.Documents(text) {
		all = append(all, &object.Document{Span: source, IsInline: isField && text.Indent > 0})
	}
	return all
}

// inlineText returns the text of a field. A literal block is taken as it stands in the file, and so keeps its places.
// For any other string, the span is not at the start of a line.
func inlineText(in *object.Document, field fieldpath.Path) object.Span {
	file, node := in.Span, object.Resolve(in.Find(field).Value)
	if node.Style&yamlv3.LiteralStyle == 0 {
		return object.Span{File: file.File, Line: node.Line, Indent: max(node.Column-1, 1), Text: []byte(node.Value)}
	}
	_, block := file.Cut(object.OffsetOf(file, node.Line+1, 1))
	lines := strings.Count(strings.TrimRight(node.Value, "\n"), "\n") + 1
	block, _ = block.Cut(object.OffsetOf(block, lines+1, 1) - block.Offset)
	// Indented markers would not split the documents.
	block.Text = indentedMarker.ReplaceAllLiteral(bytes.Clone(block.Text), []byte("---"))
	return block
}

var indentedMarker = regexp.MustCompile(`(?m)^ +--- *$`)

// isNamedBy reports whether a patch with no target applies to the object. kustomize matches any name that it has had
// on its way.
func (h *history) isNamedBy(patch object.Match, original resource) bool {
	name, named := h.built.GetName(), patch.Text("metadata", "name")
	isOnTheWay := strings.Contains(name, named) && strings.Contains(named, original.name)
	return patch.Text("kind") == h.built.GetKind() && (named == name || named == original.name || isOnTheWay)
}

// isSelected is isNamedBy for a patch with a target.
func (h *history) isSelected(target *types.Selector, original resource) bool {
	name := h.built.GetName()
	isOnTheWay := strings.Contains(name, target.Name) && strings.Contains(target.Name, original.name)
	return matchesAny(target.Kind, h.built.GetKind()) && (isOnTheWay || matchesAny(target.Name, name, original.name)) &&
		selects(target.LabelSelector, h.built.GetLabels) && selects(target.AnnotationSelector, h.built.GetAnnotations)
}

// matchesAny compiles no pattern that is a plain name, since each patch is held against each object.
func matchesAny(pattern string, texts ...string) bool {
	if regexp.QuoteMeta(pattern) == pattern {
		return pattern == "" || slices.Contains(texts, pattern)
	}
	compiled, err := regexp.Compile("^(?:" + pattern + ")$")
	return err == nil && slices.ContainsFunc(texts, compiled.MatchString)
}

func selects(selector string, set func() map[string]string) bool {
	if selector == "" {
		return true
	}
	parsed, err := labels.Parse(selector)
	return err == nil && parsed.Matches(labels.Set(set()))
}

func (o *builtObject) Origin() object.Origin {
	h := o.history()
	if h.resource.Document != nil && h.rendered == nil {
		return h.resource.Origin()
	}
	return object.Origin{}
}

// Patches returns those that were applied to the object, in order.
func (o *builtObject) Patches() []object.Origin {
	var all []object.Origin
	for _, patch := range o.history().patches {
		all = append(all, patch.Origin())
	}
	return all
}

// Repeats returns those of the resource and its patches. What kustomize has built has none of its own.
func (o *builtObject) Repeats([]object.Repeat, func(fieldpath.Path) bool) []object.Repeat {
	return o.history().repeats
}

// Find returns the place in the last patch that gave a field its value or removed it. Failing that, it is the place
// that comes nearest to the field, and of equally near ones that in the resource.
func (o *builtObject) Find(field fieldpath.Path) object.Place {
	h := o.history()
	if h.resource.Document == nil {
		return object.PlaceAt(fieldpath.Position{File: o.build.fileWith(field.In(h.built.Object)), Line: 1, Column: 1})
	}
	steps := field.Steps()
	_, isPresent := fieldpath.ValueAt(h.built.Object, steps)
	start := h.resource.Document.Find(h.resource.Path)
	start.Depth = 0
	nearest, in := h.follow(start, steps), h.resource.Document
	for _, patch := range slices.Backward(h.patches) {
		for _, m := range h.matchesIn(patch.Document, steps) {
			if len(steps) > 0 && h.decides(m, steps, isPresent) {
				return patch.Document.Place(m)
			}
			_, isKept := fieldpath.ValueAt(h.built.Object, steps[:m.Depth])
			if m.Depth > nearest.Depth && isKept {
				nearest, in = m, patch.Document
			}
		}
	}
	if in == h.resource.Document && h.rendered != nil {
		return h.rendered.Find(h.pathBeforePatches(start, steps))
	}
	return in.Place(nearest)
}

// fileWith returns the name of the file from which a generator took a value, or else that of the kustomization.
func (b *build) fileWith(value any) string {
	text, _ := value.(string)
	for _, part := range b.top.All() {
		for _, path := range part.Files {
			if text != "" && string(b.Text(path).Text) == text {
				return b.NameOf(path)
			}
		}
	}
	return b.File
}

// pathBeforePatches returns the path that a field has in the resource, whose lists may be in another order.
func (h *history) pathBeforePatches(m object.Match, steps []string) fieldpath.Path {
	original := slices.Clone(steps)
	for i := range steps {
		next := h.follow(m, steps[:i+1])
		if next.Depth == m.Depth {
			break
		}
		if m.Value.Kind == yamlv3.SequenceNode {
			original[i] = strconv.Itoa(slices.Index(m.Value.Content, next.Value))
		}
		m = next
	}
	return fieldpath.New(original...)
}

// decides reports whether a place in a patch is what set a field that is present, or what removed one that is not.
func (h *history) decides(m object.Match, steps []string, isPresent bool) bool {
	value, isKept := fieldpath.ValueAt(h.built.Object, steps[:m.Depth])
	node := object.Resolve(m.Value)
	if !isPresent {
		return !isKept && node.Tag == "!!null"
	}
	return m.Depth == len(steps) && (node.Kind != yamlv3.ScalarNode || node.Value == fmt.Sprint(value))
}

// matchesIn follows a field into a merge patch, or into each operation of a JSON patch, the last one first.
func (h *history) matchesIn(patch *object.Document, steps []string) []object.Match {
	top := patch.Top()
	if top.Value.Kind != yamlv3.SequenceNode {
		return []object.Match{h.follow(top, steps)}
	}
	var matches []object.Match
	for _, node := range slices.Backward(top.Value.Content) {
		operation := object.Match{Key: node, Value: node}
		path := fieldpath.Path("/" + strings.TrimPrefix(operation.Text("path"), "/")).Steps()
		pathField, _ := operation.Child("path")
		valueField, hasValue := operation.Child("value")
		m := object.Match{Key: pathField.Key, Value: valueField.Value, Depth: min(len(path), len(steps))}
		isSameStep := func(inPatch, wanted string) bool { return inPatch == wanted || inPatch == "-" }
		leadsThere := slices.EqualFunc(path[:m.Depth], steps[:m.Depth], isSameStep)
		op := operation.Text("op")
		switch {
		case !leadsThere || op == "test":
		case len(path) > len(steps):
			// It changes a part of the field, such as one element of a list.
			m.Value = node
			matches = append(matches, m)
		case op == "remove":
			m.Value = &yamlv3.Node{Tag: "!!null"}
			matches = append(matches, m)
		case hasValue && h.isSameElement(valueField.Value, steps[:m.Depth]):
			matches = append(matches, h.follow(m, steps))
		}
	}
	return matches
}

// mergeKeys tell the elements of a pod's lists apart. Patches change their order.
var mergeKeys = []string{"name", "containerPort"}

// isSameElement is false if a node and the built object's value at a path have different names.
func (h *history) isSameElement(node *yamlv3.Node, steps []string) bool {
	for _, key := range mergeKeys {
		written := object.Match{Value: node}.Text(key)
		built, found := fieldpath.ValueAt(h.built.Object, append(slices.Clone(steps), key))
		if found && written != "" {
			return written == fmt.Sprint(built)
		}
	}
	return true
}

// follow goes on from a match, and finds the elements of lists by their names.
func (h *history) follow(m object.Match, steps []string) object.Match {
	for m.Depth < len(steps) {
		next, found := m.Child(steps[m.Depth])
		isSame := func(element *yamlv3.Node) bool { return h.isSameElement(element, steps[:m.Depth+1]) }
		list := object.Resolve(m.Value)
		if list.Kind == yamlv3.SequenceNode && (!found || !isSame(next.Value)) {
			i := slices.IndexFunc(list.Content, isSame)
			found = i >= 0
			if found {
				next = object.Match{Key: list.Content[i], Value: list.Content[i], Depth: m.Depth + 1}
			}
		}
		if !found {
			break
		}
		m = next
	}
	return m
}
