package kustomize

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/words"
)

// Attribute gives each object of a build its File, by its kind and its name. It returns false if that cannot tell for
// one, as when a patch has renamed it. The build then has to be made again as Traced, which takes far longer.
func (k *Kustomization) Attribute(built []Built, unit object.Unit, origin Origin) bool {
	type key struct{ kind, name string }
	type candidate struct{ file, namespace string }
	byName, byKind := map[key][]candidate{}, map[string][]string{}
	b := &build{Origin: origin, unit: unit}
	for file, routes := range k.Routes() {
		for _, r := range b.resourcesIn(file) {
			byKind[r.kind] = append(byKind[r.kind], file)
			for _, via := range routes {
				found := candidate{file, cmp.Or(via.Namespace, r.namespace)}
				for _, name := range slices.Compact([]string{r.name, via.Prefix + r.name + via.Suffix}) {
					byName[key{r.kind, name}] = append(byName[key{r.kind, name}], found)
				}
			}
		}
	}
	for i, one := range built {
		var files, inNamespace []string
		for _, c := range byName[key{one.Kind, one.Name}] {
			files = append(files, c.file)
			if c.namespace == one.Namespace {
				inNamespace = append(inNamespace, c.file)
			}
		}
		switch {
		case len(inNamespace) > 0:
			files = inNamespace
		case len(files) > 0:
		case one.Kind == "ConfigMap" || one.Kind == "Secret":
			continue // It is generated.
		default:
			files = byKind[one.Kind]
		}
		files = words.SortedSet(files)
		if len(files) != 1 {
			return false
		}
		built[i].File = files[0]
	}
	return true
}

// Supply gives a build the objects of a file that is not on the disk.
func (r *Request) Supply(path string, objects []object.Object) {
	var text []byte
	for _, one := range objects {
		text = append(append(append(text, "---\n"...), one.JSON()...), '\n')
	}
	r.Files[path] = text
	r.Size += len(text)
}

// Traced returns the request for a build that tells each object's file.
func (r *Request) Traced(k *Kustomization) (*Request, error) {
	traced := *r
	fields := k.fields
	fields.BuildMetadata = append(slices.Clone(fields.BuildMetadata), "originAnnotations")
	text, err := json.Marshal(fields)
	traced.Files = map[string][]byte{k.File: text}
	for path, raw := range r.Files {
		if path != k.File {
			traced.Files[path] = raw
		}
	}
	return &traced, err
}
