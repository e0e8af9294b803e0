package files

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
)

// parser turns the text of one file into objects.
type parser struct {
	unit *Unit
	// source says where a value's fields would be edited.
	source  func(value) origins
	aliases expansion
	// keepsTemplates leaves an OpenShift Template as one object.
	keepsTemplates bool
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

// parse yields the objects of some documents. A fault in one does not stop the others.
func parse(unit *Unit, all iter.Seq[span], source func(value) origins) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		p := parser{unit: unit, source: source, yield: yield}
		for document := range all {
			if p.document(document); p.isStopped {
				return
			}
		}
	}
}

func (p *parser) emit(object Object, err error) {
	p.isStopped = p.isStopped || !p.yield(object, err)
}

func (p *parser) document(source span) {
	if first := bytes.TrimSpace(source.text)[0]; first == '{' || first == '[' {
		values, err := jsonValues(source)
		if err != nil {
			// It may be YAML in flow style. If it is not, JSON's complaint is the one to give.
			flow, notYAML := p.fromYAML(source)
			if notYAML != nil {
				if fault, _ := errors.AsType[invalid](notYAML); !fault.isSyntax && hasAnchor(source.text) {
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
	if len(source.text) <= wholeUpTo || !p.longList(source) {
		p.yaml(source, metav1.TypeMeta{})
	}
}

func (p *parser) yaml(source span, inherited metav1.TypeMeta) {
	if v, err := p.fromYAML(source); err != nil {
		p.emit(Object{}, err)
	} else {
		p.walk(v, inherited)
	}
}

// longList parses a List item by item. It returns false for another document.
func (p *parser) longList(source span) bool {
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
		if kindless, ok := errors.AsType[stray](err); ok && p.unit.input.withoutKind && v.json[0] == '{' {
			object, err = Object{Source: kindless.object.Source, value: v}, nil
		}
		if err != nil {
			p.emit(Object{}, err)
			return
		}
		if object.isTemplate() && !p.keepsTemplates {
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
		if p.walk(v, inherited); p.isStopped {
			return
		}
	}
}
