package files

import "github.com/posture-operator/posture/internal/files/object"

// These are what Read yields, so that a caller needs only this package.
type (
	// Object is one object of the input, not yet decoded.
	Object = object.Object
	// Source says how an object was made, and where a person would edit each of its fields.
	Source = object.Source
	// Origin is where the text of an object or of a patch is.
	Origin = object.Origin
	// Place is where a field is written.
	Place = object.Place
	// NotJudged is a file, an object or a part of one that has no answer.
	NotJudged = object.NotJudged
	// Deployment says where objects go, and what takes them there.
	Deployment = object.Deployment
	// Decoder decodes objects, and keeps warnings about their blemishes.
	Decoder = object.Decoder
)
