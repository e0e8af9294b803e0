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
)

// A JSON patch that copies a field into itself doubles the object with each line.
func init() { jsonpatch.AccumulatedCopySizeLimit = 1 << 20 }

// Check returns a *Problem if the kustomization must not be built. Otherwise it returns how many bytes a build reads.
func (k *Kustomization) Check() (size int, err error) {
	// order lists each kustomization after all that it uses.
	var order []*Kustomization
	isDone := map[*Kustomization]bool{}
	var visit func(*Kustomization) *Problem
	visit = func(k *Kustomization) *Problem {
		if done, isSeen := isDone[k]; done {
			return nil
		} else if isSeen {
			return &Problem{File: k.File, Reason: "it builds on itself, in a cycle"}
		}
		if isDone[k] = false; k.problem != nil {
			return k.problem
		}
		for _, used := range k.Uses() {
			if problem := visit(used); problem != nil {
				return problem
			}
		}
		isDone[k], order = true, append(order, k)
		return nil
	}
	if problem := visit(k); problem != nil {
		return 0, problem
	}
	if problem := checkReplacements(order); problem != nil {
		return 0, problem
	}
	// Many overlays may share a base. Only layers that each take in the next one twice get past this limit.
	limit, copies := 100+10*len(order), map[*Kustomization]int{k: 1}
	for _, part := range slices.Backward(order) {
		if copies[part] > limit {
			return 0, &Problem{File: part.File, Reason: fmt.Sprintf("it seems to expand without end: it is taken in more than %d times", limit)}
		}
		for _, used := range part.Uses() {
			copies[used] += copies[part]
		}
		size += copies[part] * part.size
	}
	return size, nil
}

// Built is one object of a build.
type Built struct {
	JSON []byte
	// File is the one that it came from. It is empty for a generated object.
	File string
}

// wrapping matches what kustomize puts before an error at each level.
var wrapping = regexp.MustCompile(`accumulating resources: accumulation err='[^\n]*?(must resolve to a file|is not in or below '[^']*'|not a regular file)': ` +
	`|recursed (accumulation of|merging from) path '[^']*': |accumulating (resources|components): |accumulateDirectory: `)

// Build builds a kustomization that has passed Check. No two builds may run at once.
func (g *Graph) Build(k *Kustomization) ([]Built, error) {
	if slices.ContainsFunc(k.All(), func(k *Kustomization) bool { return len(k.fields.OpenAPI) > 0 }) {
		// A kustomization's own schema would otherwise be ignored after another build, and stay for the next.
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
	}
	traced := k.fields
	wantsOrigins := slices.Contains(traced.BuildMetadata, types.OriginAnnotations)
	traced.BuildMetadata = append(slices.Clone(traced.BuildMetadata), types.OriginAnnotations)
	top, err := json.Marshal(traced)
	if err != nil {
		return nil, err
	}
	// These options allow only built-in plugins, and no helm.
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(disk{filesys.MakeFsInMemory(), g, k.File, top}, k.Dir)
	if err != nil {
		return nil, errors.New(wrapping.ReplaceAllString(err.Error(), ""))
	}
	var all []Built
	for _, resource := range resources.Resources() {
		var built Built
		if origin, _ := resource.GetOrigin(); origin != nil && origin.Path != "" {
			built.File, _ = resolve(filepath.Join(k.Dir, origin.Path))
		}
		if !wantsOrigins {
			err = resource.SetOrigin(nil)
		}
		if err == nil {
			built.JSON, err = resource.MarshalJSON()
		}
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", resource.GetKind(), resource.GetName(), err)
		}
		all = append(all, built)
	}
	return all, nil
}

// disk is what kustomize sees: the files that were checked, as they were then, and nothing that can be written.
type disk struct {
	filesys.FileSystem

	graph *Graph
	// top is the outermost kustomization's file, which is served with a request for origins added.
	top    string
	traced []byte
}

func (d disk) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	path, isDir := resolve(path)
	if isDir {
		return filesys.ConfirmedDir(path), "", nil
	}
	return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
}

func (d disk) ReadFile(path string) ([]byte, error) {
	if path == d.top {
		return d.traced, nil
	}
	if c, isKnown := d.graph.files[path]; isKnown {
		return c.raw, c.err
	}
	return nil, fmt.Errorf("%s is not a file that the kustomization names", path)
}
