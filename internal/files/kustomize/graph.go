// Package kustomize builds a kustomization with kustomize's own library, as `kustomize build` does. It refuses first
// whatever would make that library use the network, run a program or expand without end.
package kustomize

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/files/realpath"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// IsFileName reports whether a file of this name makes its directory a kustomization.
func IsFileName(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

// Kustomization is one directory's, with what it refers to. All paths are absolute, and have no links in them.
type Kustomization struct {
	Dir, File string
	// Files are all that it names itself, and Resources those of them that hold objects.
	Files, Resources []string
	// Bases and Components are the kustomizations that it builds on. Settings are those that configure its plugins.
	Bases, Components, Settings []*Kustomization
	// Patches are in the order in which they are applied.
	Patches []Patch
	Charts  []Chart

	// isChanged means that the fields are no longer those of its file.
	isChanged bool
	// readsAnywhere lets it name files outside its directory.
	readsAnywhere bool
	fields        types.Kustomization
	replacements  []types.Replacement
	// size is that of its files.
	size int
	// problem is why it cannot be built, apart from what it builds on.
	problem *Problem
}

// Patch is one entry of a kustomization's lists of patches.
type Patch struct {
	// File holds the patch. If Inline is set, it is the kustomization's own, and the patch is the text at that field.
	File   string
	Inline fieldpath.Path
	// Target is nil for a patch that names its object itself.
	Target *types.Selector
	// added takes the place of File for a patch of an Amendment.
	added func() object.Span
}

// Problem is a reason not to build.
type Problem struct {
	// File is a kustomization's, and Entry is the text in it that is at fault, if any is.
	File, Entry string
	Reason      string
	// Err is what the reason tells of, if that is an error.
	Err error
}

func (p *Problem) Unwrap() error { return p.Err }

func (p *Problem) Error() string { return p.Reason }

// IsComponent reports whether it is meant to be part of another.
func (k *Kustomization) IsComponent() bool { return k.fields.Kind == types.ComponentKind }

// Transforms reports whether it changes objects in ways that can matter to their security.
func (k *Kustomization) Transforms() bool {
	return len(k.Patches)+len(k.fields.Transformers)+len(k.fields.Replacements) > 0
}

// Uses returns the kustomizations that it names.
func (k *Kustomization) Uses() []*Kustomization {
	return slices.Concat(k.Bases, k.Components, k.Settings)
}

// All returns it and all that it leads to, each once.
func (k *Kustomization) All() []*Kustomization {
	all, seen := []*Kustomization{k}, map[*Kustomization]bool{k: true}
	for i := 0; i < len(all); i++ {
		for _, used := range all[i].Uses() {
			if !seen[used] {
				seen[used] = true
				all = append(all, used)
			}
		}
	}
	return all
}

// Graph holds kustomizations and their files, each read once.
type Graph struct {
	// Remote returns the directory or the file on the disk for a resource that is a URL. With nil, those are refused.
	Remote func(url string) (string, error)

	read  func(path string) ([]byte, error)
	files map[string]content
	byDir map[string]*Kustomization
}

type content struct {
	raw []byte
	err error
}

// NewGraph returns a graph that gets the content of files from a function.
func NewGraph(read func(path string) ([]byte, error)) *Graph {
	return &Graph{read: read, files: map[string]content{}, byDir: map[string]*Kustomization{}}
}

func (g *Graph) content(path string) ([]byte, error) {
	c, isKnown := g.files[path]
	if !isKnown {
		c.raw, c.err = g.read(path)
		g.files[path] = c
	}
	return c.raw, c.err
}

// resolve follows links. A file that is not on the disk may still be one that read knows.
func resolve(path string) (resolved string, isDir bool) {
	resolved, err := realpath.Of(path)
	if err != nil {
		return path, false
	}
	info, err := os.Stat(resolved)
	return resolved, err == nil && info.IsDir()
}

// Load returns the kustomization of a directory, with all that it leads to.
func (g *Graph) Load(dir string) *Kustomization {
	if k, isKnown := g.byDir[dir]; isKnown {
		return k
	}
	k := &Kustomization{Dir: dir}
	g.byDir[dir] = k
	g.readFields(k)
	g.link(k)
	return k
}

func (g *Graph) readFields(k *Kustomization) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		path, _ := resolve(filepath.Join(k.Dir, name))
		raw, err := g.content(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		k.Files = append(k.Files, path)
		if k.File != "" {
			k.refuse("", "the directory holds more than one kustomization file")
			continue
		}
		k.File = path
		k.size = len(raw)
		if err == nil {
			err = k.fields.Unmarshal(raw)
		}
		if err != nil {
			k.refuse("", err.Error())
			// What it names is still not to be taken for plain manifests.
			_ = yaml.Unmarshal(raw, &k.fields)
		}
	}
}

func (k *Kustomization) refuse(entry, reason string) {
	if k.problem == nil {
		k.problem = &Problem{File: k.File, Entry: entry, Reason: reason}
	}
}

// remote matches all that kustomize would fetch by HTTP or with git.
var remote = regexp.MustCompile(`(?i)^(git::|https?:|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@.*[/:]|github\.com[/:])`)

// entry follows one of a kustomization's paths. It returns a file or a kustomization, or neither if it is refused.
func (g *Graph) entry(k *Kustomization, entry string) (string, *Kustomization) {
	if remote.MatchString(entry) {
		k.refuse(entry, entry+" is remote, and posture fetches no file of its kind: keep a copy in the repository")
		return "", nil
	}
	path := entry
	if !filepath.IsAbs(path) {
		path = filepath.Join(k.Dir, entry)
	}
	path, isDir := resolve(path)
	if isDir {
		used := g.Load(path)
		if used.File != "" {
			return "", used
		}
		k.refuse(entry, "the directory "+entry+" has no kustomization file")
		return "", nil
	}
	k.Files = append(k.Files, path)
	raw, err := g.content(path)
	if err != nil {
		k.refuse(entry, fmt.Sprintf("%s: %v", entry, err))
	}
	k.size += len(raw)
	return path, nil
}

func (g *Graph) link(k *Kustomization) {
	f := &k.fields
	//nolint:staticcheck // People still use the older field.
	for _, entries := range [][]string{f.Resources, f.Bases, f.Components} {
		g.replaceRemote(k, entries)
	}
	for _, generator := range f.ConfigMapGenerator {
		g.replaceRemoteSources(k, generator.FileSources)
	}
	//nolint:staticcheck // People still use the older field.
	for _, entry := range slices.Concat(f.Resources, f.Bases) {
		file, base := g.entry(k, entry)
		if base != nil {
			k.Bases = append(k.Bases, base)
		} else if file != "" {
			k.Resources = append(k.Resources, file)
		}
	}
	for _, entry := range f.Components {
		_, component := g.entry(k, entry)
		if component != nil {
			k.Components = append(k.Components, component)
		}
	}
	g.linkCharts(k)
	g.linkPatches(k)
	g.linkReplacements(k)
	for _, entry := range otherFiles(f) {
		if entry != "" {
			g.entry(k, entry)
		}
	}
	for _, entry := range slices.Concat(f.Generators, f.Transformers, f.Validators) {
		g.linkPlugin(k, entry)
	}
}

// replaceRemoteSources is replaceRemote for a generator's files, each of which keeps its key.
func (g *Graph) replaceRemoteSources(k *Kustomization, sources []string) {
	for i, source := range sources {
		entry := []string{withoutKey(source)}
		if g.Remote == nil || !remote.MatchString(entry[0]) {
			continue
		}
		key, _, hasKey := strings.Cut(source, "=")
		if !hasKey {
			key = filepath.Base(source)
		}
		g.replaceRemote(k, entry)
		sources[i] = key + "=" + entry[0]
	}
}

// replaceRemote puts the paths of their copies in the place of URLs.
func (g *Graph) replaceRemote(k *Kustomization, entries []string) {
	for i, entry := range entries {
		if g.Remote == nil || !remote.MatchString(entry) {
			continue
		}
		path, err := g.Remote(entry)
		if err == nil {
			entries[i], err = filepath.Rel(k.Dir, path)
		}
		if err != nil && k.problem == nil {
			k.problem = &Problem{File: k.File, Entry: entry, Reason: err.Error(), Err: err}
		}
		_, isDir := resolve(path)
		k.isChanged = true
		k.readsAnywhere = k.readsAnywhere || !isDir
	}
}

//nolint:staticcheck // People still use the older fields.
func (g *Graph) linkPatches(k *Kustomization) {
	add := func(path string, inline fieldpath.Path, target *types.Selector) {
		patch := Patch{File: k.File, Inline: inline, Target: target}
		if path != "" {
			patch.File, _ = g.entry(k, path)
			patch.Inline = ""
		}
		k.Patches = append(k.Patches, patch)
	}
	for i, patch := range k.fields.PatchesStrategicMerge {
		path := string(patch)
		if isInline(path) {
			path = ""
		}
		add(path, fieldpath.New("patchesStrategicMerge").Index(i), nil)
	}
	for i, patch := range k.fields.Patches {
		add(patch.Path, fieldpath.New("patches").Index(i).Child("patch"), patch.Target)
	}
	for i, patch := range k.fields.PatchesJson6902 {
		add(patch.Path, fieldpath.New("patchesJson6902").Index(i).Child("patch"), patch.Target)
	}
}

// isInline tells an object from a path, in the fields that take either.
func isInline(entry string) bool {
	return strings.Contains(entry, "kind") && strings.ContainsAny(entry, "\n{") && !remote.MatchString(entry)
}

func otherFiles(f *types.Kustomization) []string {
	files := slices.Concat(f.Crds, f.Configurations, []string{f.OpenAPI["path"]})
	add := func(sources types.KvPairSources) {
		files = append(append(files, sources.EnvSource), sources.EnvSources...)
		for _, source := range sources.FileSources {
			files = append(files, withoutKey(source))
		}
	}
	for _, generator := range f.ConfigMapGenerator {
		add(generator.KvPairSources)
	}
	for _, generator := range f.SecretGenerator {
		add(generator.KvPairSources)
	}
	return files
}

// withoutKey takes the path of a generator's "key=path".
func withoutKey(source string) string {
	if _, path, hasKey := strings.Cut(source, "="); hasKey {
		return path
	}
	return source
}
