package files

import "github.com/posture-operator/posture/internal/fieldpath"

// Source says how an object was made, and where a person would edit each of its fields.
type Source struct {
	Unit *Unit
	// InTemplate means that it is one of the objects of an OpenShift Template.
	InTemplate bool

	origins origins
}

// Origin is where the text of an object or of a patch is.
type Origin struct {
	// Document is where its YAML document or JSON value starts.
	Document fieldpath.Position
	// Path leads to it from the top of that document.
	Path fieldpath.Path
}

// origins is the part of Source that depends on the kind of unit.
type origins interface {
	find(field fieldpath.Path) Place
	origin() Origin
}

// Find returns the place of a field. For one that is absent, it is that of the nearest parent which is there.
func (s *Source) Find(field fieldpath.Path) Place { return s.origins.find(field) }

// Locate makes a Source a fieldpath.Locator.
func (s *Source) Locate(field fieldpath.Path) fieldpath.Position { return s.Find(field).Position }

// Origin returns where the object's own text is. In a chart, that is the start of its template. It is zero for what a
// kustomization generates.
func (s *Source) Origin() Origin { return s.origins.origin() }

// Patches returns those that a kustomization applied to the object, in order.
func (s *Source) Patches() []Origin {
	var all []Origin
	if built, ok := s.origins.(*builtObject); ok {
		for _, patch := range built.history().patches {
			all = append(all, patch.origin())
		}
	}
	return all
}

// written is an object as it stands in a file.
type written struct {
	document *document
	path     fieldpath.Path
}

func asWritten(v value) origins { return written{v.document, v.path} }

func (w written) find(field fieldpath.Path) Place {
	return w.document.place(w.document.find(w.path + field))
}

func (w written) origin() Origin { return Origin{w.document.position(1, 1), w.path} }

// inside is an object within another, which may have been rendered.
type inside struct {
	outer origins
	path  fieldpath.Path
}

func (i inside) find(field fieldpath.Path) Place { return i.outer.find(i.path + field) }

func (i inside) origin() Origin {
	origin := i.outer.origin()
	origin.Path += i.path
	return origin
}
