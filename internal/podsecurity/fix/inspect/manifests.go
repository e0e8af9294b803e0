package inspect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/posture-operator/posture/internal/podsecurity/fix"
)

// maxManifests bounds the pulls for one image, whose index may hold others.
const maxManifests = 64

// A manifestReader follows one image's name to its configurations. Each manifest that it reads counts as a pull.
type manifestReader struct {
	puller     *remote.Puller
	repository name.Repository
	wanted     []fix.Platforms
	seen       []v1.Hash
}

// read returns nothing for what is no image, such as a signature or a chart.
func (m *manifestReader) read(ctx context.Context, reference name.Reference) ([]fix.ImageVariant, error) {
	descriptor, err := m.puller.Get(ctx, reference)
	if err != nil {
		return nil, err
	}
	if descriptor.MediaType.IsIndex() {
		index, err := v1.ParseIndexManifest(bytes.NewReader(descriptor.Manifest))
		if err != nil {
			return nil, err
		}
		return m.readEntries(ctx, index.Manifests)
	}
	image, err := descriptor.Image()
	if err != nil {
		return nil, err
	}
	manifest, err := image.Manifest()
	if err != nil || !manifest.Config.MediaType.IsConfig() || !isImageType(manifest.ArtifactType) {
		return nil, err
	}
	config, err := image.ConfigFile()
	if err != nil || config.OS == unknownPlatform {
		return nil, err
	}
	runs := config.Config
	return []fix.ImageVariant{{
		OS: config.OS, Architecture: config.Architecture, User: runs.User,
		Ports: slices.Sorted(maps.Keys(runs.ExposedPorts)), Entrypoint: runs.Entrypoint, Cmd: runs.Cmd,
	}}, nil
}

func (m *manifestReader) readEntries(ctx context.Context, entries []v1.Descriptor) ([]fix.ImageVariant, error) {
	var variants []fix.ImageVariant
	for _, entry := range m.choose(entries) {
		if slices.Contains(m.seen, entry.Digest) {
			continue
		}
		m.seen = append(m.seen, entry.Digest)
		if len(m.seen) > maxManifests {
			return nil, fmt.Errorf("its index leads to more than %d manifests", maxManifests)
		}
		more, err := m.read(ctx, m.repository.Digest(entry.Digest.String()))
		// A mirror may keep the whole index and only some platforms. No node can pull the others from it.
		if err != nil && !lacksManifest(err, entry) {
			return nil, err
		}
		for _, variant := range more {
			// A runtime chooses by the index, whatever the configuration says.
			if entry.Platform != nil && entry.MediaType.IsImage() {
				variant.OS, variant.Architecture = entry.Platform.OS, entry.Platform.Architecture
			}
			variants = append(variants, variant)
		}
	}
	return variants, nil
}

// lacksManifest is false for a missing configuration, which says that the image is there and cannot be read.
func lacksManifest(err error, entry v1.Descriptor) bool {
	refusal, ok := errors.AsType[*transport.Error](err)
	return ok && refusal.StatusCode == http.StatusNotFound && refusal.Request != nil &&
		path.Base(refusal.Request.URL.Path) == entry.Digest.String()
}

// unknownPlatform is the one for which builders list their attestations.
const unknownPlatform = "unknown"

// choose returns the entries of an index that a node of the wanted platforms could run. The specification has a reader
// pass over a type that it does not know.
func (m *manifestReader) choose(entries []v1.Descriptor) []v1.Descriptor {
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry v1.Descriptor) bool {
		return !entry.MediaType.IsImage() && !entry.MediaType.IsIndex() || !isImageType(entry.ArtifactType)
	})
	var chosen []v1.Descriptor
	for _, platforms := range m.wanted {
		var fitting, ofSystem []v1.Descriptor
		for _, entry := range entries {
			switch {
			case entry.Platform == nil, platforms.Include(entry.Platform.OS, entry.Platform.Architecture):
				fitting = append(fitting, entry)
			case platforms.Include(entry.Platform.OS, ""):
				ofSystem = append(ofSystem, entry)
			}
		}
		if len(fitting) == 0 && platforms.AreUsual() {
			fitting = ofSystem
		}
		chosen = append(chosen, fitting...)
	}
	return chosen
}

// isImageType takes an artifactType, which an image leaves out or sets to the type of its configuration.
func isImageType(artifactType string) bool {
	return artifactType == "" || types.MediaType(artifactType).IsConfig()
}
