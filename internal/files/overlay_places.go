package files

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	strictjson "sigs.k8s.io/json"

	"github.com/posture-operator/posture/internal/fieldpath"
	"github.com/posture-operator/posture/internal/files/kustomize"
)

// build is one kustomization's, with the way back to its resources and patches. kustomize tells only the file that an
// object came from, so the rest is worked out here, and only for the objects that are asked about.
type build struct {
	unit   *Unit
	source *overlayReader
	routes func() map[string][]kustomize.Route
}

type builtObject struct {
	unit    *Unit
	history func() history
}

// history is what an object was made of.
type history struct {
	built unstructured.Unstructured
	// resource has no document for a generated object.
	resource written
	patches  []written
	// repeats are those in the resource and in its merge patches.
	repeats []repeat
}

func (b *build) newObject(built kustomize.Built) *builtObject {
	return &builtObject{unit: b.unit, history: sync.OnceValue(func() history { return b.historyOf(built) })}
}

// resource is an object of a file, before any change.
type resource struct {
	written

	kind, namespace, name string
	repeats               []repeat
}

func (b *build) resourcesIn(path string) []resource {
	cached, _ := b.source.objects.Load(path)
	all, isKnown := cached.([]resource)
	if isKnown {
		return all
	}
	add := func(object Object, err error) bool {
		if err == nil {
			repeats, _ := object.repeats()
			all = append(all, resource{written{object.value.document, object.value.path}, object.Kind, object.Namespace, object.Name, repeats})
		}
		return true
	}
	p := parser{unit: b.unit, source: asWritten, yield: add, keepsTemplates: true}
	for source := range documents(b.source.text(b.unit, path)) {
		p.document(source)
	}
	b.source.objects.Store(path, all)
	return all
}

func (b *build) historyOf(built kustomize.Built) history {
	var h history
	_ = strictjson.UnmarshalCaseSensitivePreserveInts(built.JSON, &h.built.Object) // kustomize has just written it.
	if built.File == "" {
		return h
	}
	// A file may hold several objects of the kind, and may come in by several routes.
	var (
		best      = -1
		original  resource
		route     kustomize.Route
		name      = h.built.GetName()
		allRoutes = b.routes()[built.File]
	)
	if len(allRoutes) == 0 {
		allRoutes = []kustomize.Route{{}}
	}
	for _, r := range b.resourcesIn(built.File) {
		for _, via := range allRoutes {
			if score := r.likeness(via, h.built.GetKind(), h.built.GetNamespace(), name); score > best {
				best, original, route = score, r, via
			}
		}
	}
	h.resource, h.repeats = original.written, original.repeats
	for _, patch := range route.Patches {
		for _, text := range b.patchDocuments(patch) {
			if top := text.top(); h.isTarget(patch, top, original) {
				h.patches = append(h.patches, written{document: text})
				repeats, _ := findRepeats(text.span, top.value)
				h.repeats = slices.Concat(h.repeats, repeats)
			}
		}
	}
	return h
}

// likeness is higher the better a resource and a route explain a built object.
func (r resource) likeness(via kustomize.Route, kind, namespace, name string) int {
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
func (b *build) patchDocuments(patch kustomize.Patch) []*document {
	key := patch.File + "\x00" + string(patch.Inline)
	cached, _ := b.source.objects.Load(key)
	all, isKnown := cached.([]*document)
	if isKnown {
		return all
	}
	text := b.source.text(b.unit, patch.File)
	if patch.Inline != "" {
		text = inlineText(text, patch.Inline)
	}
	if checkAliases(text.file, text.text) == nil {
		for source := range documents(text) {
			all = append(all, &document{span: source, isInline: patch.Inline != "" && text.indent > 0})
		}
	}
	b.source.objects.Store(key, all)
	return all
}

// inlineText returns the text of a field. A literal block is taken as it stands in the file, and so keeps its places.
// For any other string, the span is not at the start of a line.
func inlineText(file span, field fieldpath.Path) span {
	node := resolve((&document{span: file}).find(field).value)
	if node.Style&yamlv3.LiteralStyle == 0 {
		return span{file: file.file, line: node.Line, indent: max(node.Column-1, 1), text: []byte(node.Value)}
	}
	_, block := file.cut(offsetOf(file, node.Line+1, 1))
	block, _ = block.cut(offsetOf(block, strings.Count(strings.TrimRight(node.Value, "\n"), "\n")+2, 1) - block.offset)
	// Indented markers would not split the documents.
	block.text = indentedMarker.ReplaceAllLiteral(bytes.Clone(block.text), []byte("---"))
	return block
}

var indentedMarker = regexp.MustCompile(`(?m)^ +--- *$`)

// isTarget reports whether a patch applies to the object. kustomize matches any name that it has had on its way.
func (h *history) isTarget(patch kustomize.Patch, top match, original resource) bool {
	name, target := h.built.GetName(), patch.Target
	if target == nil {
		named := top.text("metadata", "name")
		isOnTheWay := strings.Contains(name, named) && strings.Contains(named, original.name)
		return top.text("kind") == h.built.GetKind() && (named == name || named == original.name || isOnTheWay)
	}
	matches := func(pattern string, texts ...string) bool {
		compiled, err := regexp.Compile("^(?:" + pattern + ")$")
		return pattern == "" || err == nil && slices.ContainsFunc(texts, compiled.MatchString)
	}
	selects := func(selector string, set labels.Set) bool {
		parsed, err := labels.Parse(selector)
		return err == nil && parsed.Matches(set)
	}
	isOnTheWay := strings.Contains(name, target.Name) && strings.Contains(target.Name, original.name)
	return matches(target.Kind, h.built.GetKind()) && (matches(target.Name, name, original.name) || isOnTheWay) &&
		selects(target.LabelSelector, h.built.GetLabels()) && selects(target.AnnotationSelector, h.built.GetAnnotations())
}

func (o *builtObject) origin() Origin {
	if h := o.history(); h.resource.document != nil {
		return h.resource.origin()
	}
	return Origin{}
}

// find returns the place in the last patch that gave a field its value or removed it. Failing that, it is the place
// that comes nearest to the field, and of equally near ones that in the resource.
func (o *builtObject) find(field fieldpath.Path) Place {
	h := o.history()
	if h.resource.document == nil {
		return Place{fieldpath.Position{File: o.unit.main, Line: 1, Column: 1}, 2}
	}
	steps := field.Steps()
	_, isPresent := valueAt(h.built.Object, steps)
	start := h.resource.document.find(h.resource.path)
	start.depth = 0
	nearest, in := h.follow(start, steps), h.resource.document
	for _, patch := range slices.Backward(h.patches) {
		for _, m := range h.matchesIn(patch.document, steps) {
			if len(steps) > 0 && h.decides(m, steps, isPresent) {
				return patch.document.place(m)
			}
			if _, isKept := valueAt(h.built.Object, steps[:m.depth]); m.depth > nearest.depth && isKept {
				nearest, in = m, patch.document
			}
		}
	}
	return in.place(nearest)
}

// decides reports whether a place in a patch is what set a field that is present, or what removed one that is not.
func (h *history) decides(m match, steps []string, isPresent bool) bool {
	value, isKept := valueAt(h.built.Object, steps[:m.depth])
	node := resolve(m.value)
	if !isPresent {
		return !isKept && node.Tag == "!!null"
	}
	return m.depth == len(steps) && (node.Kind != yamlv3.ScalarNode || node.Value == fmt.Sprint(value))
}

// matchesIn follows a field into a merge patch, or into each operation of a JSON patch, the last one first.
func (h *history) matchesIn(patch *document, steps []string) []match {
	top := patch.top()
	if top.value.Kind != yamlv3.SequenceNode {
		return []match{h.follow(top, steps)}
	}
	var matches []match
	for _, node := range slices.Backward(top.value.Content) {
		operation := match{key: node, value: node}
		path := fieldpath.Path("/" + strings.TrimPrefix(operation.text("path"), "/")).Steps()
		pathField, _ := operation.child("path")
		valueField, hasValue := operation.child("value")
		m := match{key: pathField.key, value: valueField.value, depth: min(len(path), len(steps))}
		leadsThere := slices.EqualFunc(path[:m.depth], steps[:m.depth], func(a, b string) bool { return a == b || a == "-" })
		switch op := operation.text("op"); {
		case !leadsThere || op == "test":
		case len(path) > len(steps):
			// It changes a part of the field, such as one element of a list.
			m.value = node
			matches = append(matches, m)
		case op == "remove":
			m.value = &yamlv3.Node{Tag: "!!null"}
			matches = append(matches, m)
		case hasValue && h.isSameElement(valueField.value, steps[:m.depth]):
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
		written := match{value: node}.text(key)
		if built, found := valueAt(h.built.Object, append(slices.Clone(steps), key)); found && written != "" {
			return written == fmt.Sprint(built)
		}
	}
	return true
}

// follow goes on from a match, and finds the elements of lists by their names.
func (h *history) follow(m match, steps []string) match {
	for m.depth < len(steps) {
		next, found := m.child(steps[m.depth])
		isSame := func(element *yamlv3.Node) bool { return h.isSameElement(element, steps[:m.depth+1]) }
		if list := resolve(m.value); list.Kind == yamlv3.SequenceNode && (!found || !isSame(next.value)) {
			i := slices.IndexFunc(list.Content, isSame)
			if found = i >= 0; found {
				next = match{list.Content[i], list.Content[i], m.depth + 1}
			}
		}
		if !found {
			break
		}
		m = next
	}
	return m
}
