package kustomize

import (
	"bytes"
	"maps"

	"github.com/posture-operator/posture/internal/files/object"
)

const schemaKey = "openAPIV3Schema:"

// WithoutSchemas returns the request with the schemas of its CRDs left out, or nil if it has none. They are most of the
// text of many builds, and nothing that is judged. A build that needs one, as for a patch to it, fails, and then has to
// be made whole.
func (r *Request) WithoutSchemas(k *Kustomization, unit object.Unit, origin Origin) *Request {
	// A file that is named in some other way too may end up in a ConfigMap, or configure the build.
	otherUses := map[string]int{}
	for _, part := range k.All() {
		for _, path := range part.Files {
			otherUses[path]++
		}
		for _, path := range part.Resources {
			otherUses[path]--
		}
	}
	b := &build{Origin: origin, unit: unit}
	var lean *Request
	for path, uses := range otherUses {
		if uses != 0 || !bytes.Contains(r.Files[path], []byte(schemaKey)) {
			continue
		}
		if lean == nil {
			lean = new(*r)
			lean.Files = maps.Clone(r.Files)
		}
		lean.Files[path] = b.withoutSchemas(path)
	}
	return lean
}

// withoutSchemas changes only the documents that have been parsed as CRDs.
func (b *build) withoutSchemas(path string) []byte {
	file := b.Text(path)
	var text []byte
	done := 0
	for _, one := range b.resourcesIn(path) {
		start := one.Document.Offset - file.Offset
		if one.kind == "CustomResourceDefinition" && one.Path == "" && start >= done {
			text = appendWithoutSchemas(append(text, file.Text[done:start]...), one.Document.Text)
			done = start + len(one.Document.Text)
		}
	}
	return append(text, file.Text[done:]...)
}

// appendWithoutSchemas leaves out the lines that are indented below a schema's key.
func appendWithoutSchemas(text, crd []byte) []byte {
	keyIndent := -1
	for line := range bytes.Lines(crd) {
		content := bytes.TrimSpace(line)
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		switch {
		case keyIndent >= 0 && (indent > keyIndent || len(content) == 0 || content[0] == '#'):
		case string(content) == schemaKey:
			keyIndent = indent
			text = append(append(text, line[:indent]...), schemaKey+" {}\n"...)
		default:
			keyIndent = -1
			text = append(text, line...)
		}
	}
	return text
}
