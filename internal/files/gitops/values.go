package gitops

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

const (
	lacksObject = "the files lack it, so give its manifest with another -f"
	isEncrypted = "SOPS has encrypted it: give a decrypted copy with another -f, and --exclude this one"
)

// inlineValues returns the layer of a map in a deployer, which may be absent.
func (d deployer) inlineValues(field fieldpath.Path, values json.RawMessage) helm.ValuesLayer {
	if len(values) == 0 || string(values) == "null" {
		values = []byte("{}")
	}
	return helm.ValuesLayer{
		File: d.find(field).File, Text: values, Origins: d.originsOf(field),
		Find: func(path []string) object.Place { return d.find(field.Child(path...)) },
	}
}

func (d deployer) originsOf(field fieldpath.Path) []object.Origin {
	origins := append([]object.Origin{d.source.Origin()}, d.source.Patches()...)
	for i := range origins {
		origins[i].Path += d.root + field
	}
	return origins
}

// textValues returns the layer of a string that holds YAML.
func (f *Follower) textValues(at object.Place, text string) helm.ValuesLayer {
	document := sync.OnceValue(func() *object.Document {
		span := f.spanAt(at, text)
		return &object.Document{Span: span, IsInline: span.Indent > 0}
	})
	find := func(path []string) object.Place { return document().Place(document().Top().Follow(path)) }
	return helm.ValuesLayer{File: at.File, Text: []byte(text), Find: find}
}

// setValue returns the layer of one value that is given as with Helm's --set.
func setValue(at object.Place, syntax helm.Syntax, key, value string) helm.ValuesLayer {
	return helm.ValuesLayer{
		File: at.File, Text: []byte(key + "=" + value), Syntax: syntax,
		Find: func([]string) object.Place { return at },
	}
}

// fileValues returns the layer of a file, whose path starts at a directory of a tree.
func (f *Follower) fileValues(tree, dir, name string) (helm.ValuesLayer, error) {
	resolved, err := within(tree, dir, name)
	if err != nil {
		return helm.ValuesLayer{}, err
	}
	text, err := f.ReadFile(resolved)
	if err != nil {
		return helm.ValuesLayer{}, fmt.Errorf("%s: %w", name, err)
	}
	if bytes.Contains(text, []byte(sopsMark)) {
		return helm.ValuesLayer{}, &object.Gap{What: name, Cause: "SOPS has encrypted it: decrypt it before the run"}
	}
	return helm.ValuesLayer{File: f.NameOf(resolved), Text: text}, nil
}

// archivedValues returns the layer of a file inside a chart's archive.
func (f *Follower) archivedValues(chart, name string) (helm.ValuesLayer, error) {
	raw, err := f.ReadFile(chart)
	if err != nil {
		return helm.ValuesLayer{}, err
	}
	files, err := archive.LoadArchiveFiles(bytes.NewReader(raw))
	if err != nil {
		return helm.ValuesLayer{}, err
	}
	for _, file := range files {
		if file.Name == path.Clean(name) {
			at := object.PlaceAt(fieldpath.Position{File: f.NameOf(chart), Line: 1, Column: 1})
			return helm.ValuesLayer{File: at.File, Text: file.Data, Find: func([]string) object.Place { return at }}, nil
		}
	}
	return helm.ValuesLayer{}, fmt.Errorf("the chart has no %s: %w", name, fs.ErrNotExist)
}

// spanAt returns a string as it stands in a file: as all of it, or as a literal block below a key. Any other string
// gets the key's place, and an indent.
func (f *Follower) spanAt(key object.Place, text string) object.Span {
	inline := object.Span{File: key.File, Line: key.Line, Indent: max(key.Column-1, 1), Text: []byte(text)}
	raw, _ := f.ReadFile(key.File) // Without the file, the key's place is all that is known.
	file, _ := object.ToText(key.File, raw)
	if string(raw) == text {
		return file
	}
	lines := strings.Split(string(file.Text), "\n")
	wanted := strings.Split(strings.TrimRight(text, "\n"), "\n")
	if key.Line+len(wanted) > len(lines) {
		return inline
	}
	block := lines[key.Line : key.Line+len(wanted)]
	for i, line := range block {
		if strings.TrimSpace(line) != strings.TrimSpace(wanted[i]) {
			return inline
		}
		// An indented marker would not split the documents.
		if wanted[i] == "---" {
			block[i] = "---"
		}
	}
	return object.Span{File: key.File, Line: key.Line + 1, Text: []byte(strings.Join(block, "\n") + "\n")}
}

// patch is how Flux and Argo CD write one.
type patch struct {
	Patch  string          `json:"patch"`
	Target *types.Selector `json:"target"`
}

// patchesAt takes the patches of a list in a deployer.
func (f *Follower) patchesAt(d deployer, list fieldpath.Path, patches []patch) ([]kustomize.AddedPatch, error) {
	var all []kustomize.AddedPatch
	for i, p := range patches {
		if err := object.CheckAliases(d.At.File, []byte(p.Patch)); err != nil {
			return nil, err
		}
		span := func() object.Span { return f.spanAt(d.find(list.Index(i).Child("patch")), p.Patch) }
		all = append(all, kustomize.AddedPatch{Text: p.Patch, Target: p.Target, Span: sync.OnceValue(span)})
	}
	return all, nil
}

// sopsMark starts each value that SOPS has encrypted.
const sopsMark = "ENC[AES256_GCM,"

// entry is one of a ConfigMap or a Secret.
type entry struct {
	text  string
	field fieldpath.Path
}

func (e entry) isEncrypted() bool { return strings.Contains(e.text, sopsMark) }

// entriesOf decodes those of a ConfigMap or a Secret.
func entriesOf(o object.Object) (map[string]entry, error) {
	var content struct {
		Data       map[string]string `json:"data"`
		StringData map[string]string `json:"stringData"`
	}
	if err := json.Unmarshal(o.JSON(), &content); err != nil {
		return nil, fmt.Errorf("%s %s holds a value that is no string", o.Kind, o.Name)
	}
	entries := map[string]entry{}
	for key, text := range content.Data {
		if o.Kind == "Secret" && !strings.HasPrefix(text, sopsMark) {
			decoded, err := base64.StdEncoding.DecodeString(text)
			if err != nil {
				return nil, fmt.Errorf("the key %s of Secret %s is not base64", key, o.Name)
			}
			text = string(decoded)
		}
		entries[key] = entry{text, fieldpath.New("data", key)}
	}
	for key, text := range content.StringData {
		entries[key] = entry{text, fieldpath.New("stringData", key)}
	}
	return entries, nil
}

// find is Cluster.Find, with a Gap for an object that the files lack.
func (f *Follower) find(kind, namespace, name string) (object.Object, error) {
	found, err := f.Cluster.Find(kind, namespace, name)
	if errors.Is(err, ErrNotFound) {
		return found, &object.Gap{What: kind + " " + name, Cause: lacksObject}
	}
	return found, err
}

// findData finds a ConfigMap or a Secret. It returns false for an optional one of which the files show no sign.
func (f *Follower) findData(kind, namespace, name string, isOptional bool) (object.Object, bool, error) {
	found, err := f.find(kind, namespace, name)
	if _, isLacking := errors.AsType[*object.Gap](err); !isLacking || !isOptional {
		return found, err == nil, err
	}
	for _, maker := range []string{"ExternalSecret", "SealedSecret"} {
		if _, isMade := f.Cluster.Peek(maker, namespace, name); isMade && kind == "Secret" {
			return found, false, err
		}
	}
	return found, false, nil
}
