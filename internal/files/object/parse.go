package object

import (
	"bytes"
	"errors"
	"iter"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// wholeUpTo is the size up to which a YAML List is parsed in one piece, so that its items can share anchors.
	wholeUpTo = 1 << 20
	// maxDepth bounds the work, since each list scans all that is inside it again.
	maxDepth = 8
	// maxObjectBytes is well over the 3 MiB that an API server takes. Parsing needs some thirty times as much memory.
	maxObjectBytes = 8 << 20
)

// Reader turns text into objects.
type Reader struct {
	Unit Unit
	// Origins says where a person would edit the fields of an object in the text. With nil, that is the text itself.
	Origins func(text Written) Origins
	// KeepsTemplates leaves an OpenShift Template as one object.
	KeepsTemplates bool
	// WithoutKind also yields the maps that are no Kubernetes objects. Their Kind is empty.
	WithoutKind bool
}

// parser is a Reader at work on one file.
type parser struct {
	Reader

	aliases expansion
	// yield takes each object or fault. Once it has returned false, it is not called again.
	yield     func(Object, error) bool
	isStopped bool
}

// stray is a value that has not the shape of a Kubernetes object. Most files that hold one are no manifests, so its
// place is looked up only when it is reported.
type stray struct {
	object Object
	reason string
}

func (s stray) Error() string { return s.invalid().Error() }

func (s stray) invalid() invalid { return invalid{NotJudged: s.object.NotJudged("", s.reason)} }

// Parse yields the objects of some documents. A fault in one does not stop the others.
func (r Reader) Parse(documents iter.Seq[Span]) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		p := parser{Reader: r, yield: yield}
		for document := range documents {
			p.document(document)
			if p.isStopped {
				return
			}
		}
	}
}

// ParseBuilt yields the objects in the JSON that a program has built from a file. Each comes with its own origins.
func (r Reader) ParseBuilt(file string, built iter.Seq2[[]byte, Origins]) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		p := parser{Reader: r, yield: yield}
		for text, origins := range built {
			p.Origins = func(part Written) Origins {
				if part.Path == "" {
					return origins
				}
				return inside{origins, part.Path}
			}
			p.walk(value{json: text, document: &Document{Span: Span{File: file, Line: 1}}}, metav1.TypeMeta{})
			if p.isStopped {
				return
			}
		}
	}
}

func (p *parser) originsOf(v value) Origins {
	text := Written{v.document, v.path}
	if p.Origins == nil {
		return text
	}
	return p.Origins(text)
}

func (p *parser) emit(object Object, err error) {
	p.isStopped = p.isStopped || !p.yield(object, err)
}

func (p *parser) document(source Span) {
	first := bytes.TrimSpace(source.Text)[0]
	if first == '{' || first == '[' {
		values, err := jsonValues(source)
		if err != nil {
			// It may be YAML in flow style. If it is not, JSON's complaint is the one to give.
			flow, notYAML := p.fromYAML(source)
			if notYAML != nil {
				fault, _ := errors.AsType[invalid](notYAML)
				if !fault.isSyntax && hasAnchor(source.Text) {
					err = notYAML
				}
				p.emit(Object{}, err)
				return
			}
			values = []value{flow}
		}
		for _, v := range values {
			p.walk(v, metav1.TypeMeta{})
		}
		return
	}
	if len(source.Text) <= wholeUpTo || !p.longList(source) {
		p.yaml(source, metav1.TypeMeta{})
	}
}

func (p *parser) yaml(source Span, inherited metav1.TypeMeta) {
	if v, err := p.fromYAML(source); err != nil {
		p.emit(Object{}, err)
	} else {
		p.walk(v, inherited)
	}
}

// longList parses a List item by item. It returns false for another document.
func (p *parser) longList(source Span) bool {
	items, header := blockItems(source)
	if items == nil {
		return false
	}
	var list Object
	v, err := p.fromYAML(header)
	if err == nil {
		list, err = p.newObject(v, metav1.TypeMeta{})
	}
	if err != nil {
		p.emit(Object{}, err)
		return true
	}
	for i := 0; list.isList() && i < len(items) && !p.isStopped; i++ {
		// With its dash, an item is a sequence of one.
		p.yaml(items[i], list.itemType())
	}
	return list.isList()
}

// walk visits the objects in a value: itself, the items of a List, or the elements of an array.
func (p *parser) walk(v value, inherited metav1.TypeMeta) {
	switch {
	case p.isStopped, v.json[0] == 'n':
	case v.depth > maxDepth:
		p.emit(Object{}, v.document.errorf(1, "lists are nested more than %d deep", maxDepth))
	case v.json[0] == '[':
		p.walkAll(v.elements(""), inherited)
	default:
		object, err := p.newObject(v, inherited)
		kindless, ok := errors.AsType[stray](err)
		if ok && p.WithoutKind && v.json[0] == '{' {
			object, err = Object{Source: kindless.object.Source, value: v}, nil
		}
		if err != nil {
			p.emit(Object{}, err)
			return
		}
		if object.isTemplate() && !p.KeepsTemplates {
			p.template(object)
		} else if !object.isList() {
			p.emit(object, nil)
		}
		// kubectl applies the items of any kind.
		if object.hasItems {
			p.walkAll(v.elements("items"), object.itemType())
		}
	}
}

func (p *parser) walkAll(values iter.Seq[value], inherited metav1.TypeMeta) {
	for v := range values {
		p.walk(v, inherited)
		if p.isStopped {
			return
		}
	}
}
