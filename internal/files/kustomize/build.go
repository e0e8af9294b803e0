package kustomize

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// A JSON patch that copies a field into itself doubles the object with each line.
func init() { jsonpatch.AccumulatedCopySizeLimit = 1 << 20 }

// Request is one build, with the content of every file that it may read.
type Request struct {
	Dir string
	// Files are by their real paths.
	Files map[string][]byte
	// Size is how many bytes the build reads, where a base counts each time that it is taken in.
	Size int
	// HasSchema means that a kustomization in it has an OpenAPI schema of its own.
	HasSchema bool
	// KeepsOrigins means that the kustomization itself asks for the annotations that name each object's file.
	KeepsOrigins bool
	// ReadsAnywhere lets a kustomization name files outside its directory, as Flux does.
	ReadsAnywhere bool
}

// Request returns what Build needs, or a *Problem if the kustomization must not be built.
func (g *Graph) Request(k *Kustomization) (*Request, error) {
	size, err := k.check()
	if err != nil {
		return nil, err
	}
	request := &Request{
		Dir: k.Dir, Files: map[string][]byte{}, Size: size,
		KeepsOrigins: slices.Contains(k.fields.BuildMetadata, types.OriginAnnotations),
	}
	for _, part := range k.All() {
		request.HasSchema = request.HasSchema || len(part.fields.OpenAPI) > 0
		for _, path := range part.Files {
			request.Files[path] = g.files[path].raw
		}
		request.ReadsAnywhere = request.ReadsAnywhere || part.readsAnywhere
	}
	for _, part := range k.All() {
		if !part.isChanged {
			continue
		}
		request.Files[part.File], err = json.Marshal(part.fields)
		if err != nil {
			return nil, err
		}
	}
	return request, nil
}

// Built is one object of a build.
type Built struct {
	JSON                  []byte
	Kind, Namespace, Name string
	// File is the one that it came from. It is empty for a generated object, and until it is attributed or traced.
	File string
}

// wrapping matches what kustomize puts before an error at each level.
var wrapping = regexp.MustCompile(`accumulating resources: accumulation err='[^\n]*?` +
	`(must resolve to a file|is not in or below '[^']*'|not a regular file)': ` +
	`|recursed (accumulation of|merging from) path '[^']*': ` +
	`|accumulating (resources|components): |accumulateDirectory: `)

// Build builds a kustomization. It sets no limit on time or memory, and kustomize keeps its schema in globals, so the
// commands call it only through package worker.
func Build(request *Request) ([]Built, error) {
	if request.HasSchema {
		// A kustomization's own schema would otherwise be ignored after another build, and stay for the next.
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
	}
	// These options allow only built-in plugins, and no helm.
	options := krusty.MakeDefaultOptions()
	if request.ReadsAnywhere {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	kustomizer := krusty.MakeKustomizer(options)
	resources, err := kustomizer.Run(disk{filesys.MakeFsInMemory(), request.Files}, request.Dir)
	if err != nil {
		return nil, errors.New(wrapping.ReplaceAllString(err.Error(), ""))
	}
	var all []Built
	for _, resource := range resources.Resources() {
		built := Built{Kind: resource.GetKind(), Namespace: resource.GetNamespace(), Name: resource.GetName()}
		origin, _ := resource.GetOrigin()
		if origin != nil && origin.Path != "" {
			built.File, _ = resolve(filepath.Join(request.Dir, origin.Path))
		}
		if origin != nil && !request.KeepsOrigins {
			err = resource.SetOrigin(nil)
		}
		if err == nil {
			built.JSON, err = toJSON(resource.YNode())
		}
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", resource.GetKind(), resource.GetName(), err)
		}
		all = append(all, built)
	}
	return all, nil
}

// toJSON gives what kustomize's own MarshalJSON does, which first prints the object as YAML and parses that again.
func toJSON(object *kyaml.Node) ([]byte, error) {
	fields := map[string]any{}
	if err := object.Decode(&fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

// disk is what kustomize sees: the files that were checked, as they were then, and nothing that can be written.
type disk struct {
	filesys.FileSystem

	files map[string][]byte
}

func (d disk) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	path, isDir := resolve(path)
	if isDir || path == postRendererDir {
		return filesys.ConfirmedDir(path), "", nil
	}
	return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
}

func (d disk) ReadFile(path string) ([]byte, error) {
	if raw, isKnown := d.files[path]; isKnown {
		return raw, nil
	}
	return nil, fmt.Errorf("%s is not a file that the kustomization names", path)
}
