package object

import "github.com/posture-operator/posture/internal/kube/fieldpath"

// Unit is what is read or rendered in one piece.
type Unit interface {
	// Location is its file or its directory, as answers name it.
	Location() string
}

// Source says how an object was made, and where a person would edit each of its fields.
type Source struct {
	Unit Unit
	// InTemplate means that it is one of the objects of an OpenShift Template.
	InTemplate bool

	origins Origins
	// move takes a place that nobody can edit, such as one in a fetched chart, to one that somebody can. It may be nil.
	move func(Place) Place
}

// Origin is where the text of an object or of a patch is.
type Origin struct {
	// Document is where its YAML document or JSON value starts.
	Document fieldpath.Position
	// Path leads to it from the top of that document.
	Path fieldpath.Path
}

// Origins is the part of Source that depends on the kind of unit.
type Origins interface {
	Find(field fieldpath.Path) Place
	Origin() Origin
}

// patched is the Origins of an object that patches may have changed.
type patched interface {
	Patches() []Origin
}

// rendered is the Origins of an object whose text is not the one that a person wrote, and so can hide a repeated key.
type rendered interface {
	// Repeats takes those of the object's text, and returns those of all that it was made from.
	Repeats(own []Repeat, matters func(fieldpath.Path) bool) []Repeat
}

// Find returns the place of a field. For one that is absent, it is that of the nearest parent which is there.
func (s *Source) Find(field fieldpath.Path) Place {
	place := s.origins.Find(field)
	if s.move != nil {
		return s.move(place)
	}
	return place
}

// Locate makes a Source a fieldpath.Locator.
func (s *Source) Locate(field fieldpath.Path) fieldpath.Position { return s.Find(field).Position }

// Origin returns where the object's own text is. In a chart, that is the start of its template. It is zero for what a
// kustomization generates.
func (s *Source) Origin() Origin { return s.origins.Origin() }

// Patches returns those that a kustomization applied to the object, in order.
func (s *Source) Patches() []Origin {
	built, isPatched := s.origins.(patched)
	if !isPatched {
		return nil
	}
	return built.Patches()
}

// Written is an object as it stands in a file.
type Written struct {
	Document *Document
	Path     fieldpath.Path
}

// Find returns the place of a field, or of its nearest parent.
func (w Written) Find(field fieldpath.Path) Place {
	return w.Document.Place(w.Document.Find(w.Path + field))
}

// Origin returns where the object starts.
func (w Written) Origin() Origin { return Origin{w.Document.position(1, 1), w.Path} }

// inside is an object within another, which may have been rendered.
type inside struct {
	outer Origins
	path  fieldpath.Path
}

func (i inside) Find(field fieldpath.Path) Place { return i.outer.Find(i.path + field) }

func (i inside) Origin() Origin {
	origin := i.outer.Origin()
	origin.Path += i.path
	return origin
}
