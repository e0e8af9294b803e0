package kustomize

import (
	"cmp"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/posture-operator/posture/internal/files/object"
)

// Amendment is what a controller writes into a kustomization before it builds it.
type Amendment struct {
	// IsWhole means that the directory's own kustomization, if it has one, is not read.
	IsWhole               bool
	Resources, Components []string
	// These three replace the kustomization's own, unless they are empty.
	Namespace, NamePrefix, NameSuffix string
	Images                            []types.Image
	Patches                           []AddedPatch
	Edits                             Edits
}

// AddedPatch is a patch that stands in some other object than a kustomization.
type AddedPatch struct {
	// Path, if it is set, leads from the kustomization to a file with the text.
	Text, Path string
	Target     *types.Selector
	Options    *types.PatchArgs
	// Span returns the text as it stands in a file. If only the place of the whole is known, it has an indent.
	Span func() object.Span `json:"-"`
}

// LoadAmended is Load for a kustomization as a controller builds it.
func (g *Graph) LoadAmended(dir string, a *Amendment) *Kustomization {
	k := &Kustomization{Dir: dir, isChanged: true, readsAnywhere: true}
	if a.IsWhole {
		k.File = filepath.Join(dir, konfig.DefaultKustomizationFileName())
	} else {
		g.readFields(k)
	}
	f := &k.fields
	// With no field at all, as for an empty directory, kustomize would refuse it.
	f.MetaData = cmp.Or(f.MetaData, &types.ObjectMeta{Name: "amended"})
	f.Resources = append(f.Resources, a.Resources...)
	f.Components = append(f.Components, a.Components...)
	f.Namespace = cmp.Or(a.Namespace, f.Namespace)
	f.NamePrefix = cmp.Or(a.NamePrefix, f.NamePrefix)
	f.NameSuffix = cmp.Or(a.NameSuffix, f.NameSuffix)
	for _, image := range a.Images {
		f.Images = withImage(f.Images, image)
	}
	a.Edits.apply(k)
	g.link(k)
	g.addPatches(k, a.Patches)
	return k
}

// withImage changes the entry of an image's name, if there is one. A second entry would not find an image that the
// first has renamed.
func withImage(images []types.Image, image types.Image) []types.Image {
	at := slices.IndexFunc(images, func(own types.Image) bool { return own.Name == image.Name })
	if at < 0 {
		return append(images, image)
	}
	images[at].NewName = cmp.Or(image.NewName, images[at].NewName)
	if image.NewTag != "" || image.Digest != "" {
		images[at].NewTag, images[at].Digest = image.NewTag, image.Digest
	}
	return images
}

// addPatches puts them after the kustomization's own list of patches.
//
//nolint:staticcheck // People still use the older field.
func (g *Graph) addPatches(k *Kustomization, patches []AddedPatch) {
	for _, patch := range patches {
		entry := types.Patch{Patch: patch.Text, Path: patch.Path, Target: patch.Target, Options: patch.Options}
		k.fields.Patches = append(k.fields.Patches, entry)
		linked := Patch{Target: patch.Target, added: patch.Span}
		if patch.Path != "" {
			linked = Patch{Target: patch.Target}
			linked.File, _ = g.entry(k, patch.Path)
		}
		at := len(k.Patches) - len(k.fields.PatchesJson6902)
		k.Patches = slices.Insert(k.Patches, at, linked)
		k.size += len(patch.Text)
	}
}

var postRendererDir = filepath.FromSlash("/posture post-renderer")

// PostRenderer returns the kustomization that Flux makes around the output of a chart, and the file that stands for
// that output. Neither is on the disk.
func PostRenderer(a *Amendment) (k *Kustomization, output string) {
	dir := postRendererDir
	output = filepath.Join(dir, "chart.yaml")
	k = &Kustomization{
		Dir: dir, File: filepath.Join(dir, konfig.DefaultKustomizationFileName()),
		Resources: []string{output}, isChanged: true,
	}
	k.fields.Resources = []string{filepath.Base(output)}
	k.fields.Images = a.Images
	NewGraph(nil).addPatches(k, a.Patches)
	return k, output
}

// HasFile reports whether a directory holds a kustomization.
func HasFile(dir string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		return exists(filepath.Join(dir, name))
	})
}
