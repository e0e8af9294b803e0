// Package inspect finds out which users containers run as: from their images' registries, and from running pods.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"golang.org/x/sync/errgroup"

	"github.com/posture-operator/posture/internal/podsecurity/fix"
	"github.com/posture-operator/posture/internal/version"
)

const (
	imageTimeout  = 30 * time.Second
	imagesAtATime = 8
)

// FromRegistries reads each image's configuration, and none of its layers. It logs in as docker or podman would. An
// image that cannot be read has its error in the answer, and stops no other.
func FromRegistries(ctx context.Context, images []string) map[string]fix.Image {
	found := make([]fix.Image, len(images))
	var group errgroup.Group
	group.SetLimit(imagesAtATime)
	for i, image := range images {
		group.Go(func() error {
			variants, err := readImage(ctx, image)
			found[i] = fix.Image{Variants: variants, Err: plainly(err)}
			return nil
		})
	}
	_ = group.Wait() // Each error is kept with its image.
	byName := make(map[string]fix.Image, len(images))
	for i, image := range images {
		byName[image] = found[i]
	}
	return byName
}

func readImage(ctx context.Context, image string) ([]fix.ImageVariant, error) {
	ctx, cancel := context.WithTimeout(ctx, imageTimeout)
	defer cancel()
	reference, err := name.ParseReference(image)
	if err != nil {
		return nil, errors.New("that is not the name of an image")
	}
	descriptor, err := remote.Get(reference, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithUserAgent("posture/"+version.String()))
	if err != nil {
		return nil, err
	}
	if !descriptor.MediaType.IsIndex() {
		variant, err := variantOf(descriptor.Image())
		return []fix.ImageVariant{variant}, err
	}
	index, err := descriptor.ImageIndex()
	if err != nil {
		return nil, err
	}
	return variantsOf(index)
}

// variantsOf reads every platform, since a manifest does not say which of them the nodes have.
func variantsOf(index v1.ImageIndex) ([]fix.ImageVariant, error) {
	listed, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	var variants []fix.ImageVariant
	for _, entry := range listed.Manifests {
		// Builders list their attestations as images for the platform unknown/unknown.
		if entry.Platform != nil && entry.Platform.OS == "unknown" {
			continue
		}
		if entry.MediaType.IsIndex() {
			return nil, errors.New("its index holds another index")
		}
		variant, err := variantOf(index.Image(entry.Digest))
		if err != nil {
			return nil, err
		}
		variants = append(variants, variant)
	}
	return variants, nil
}

func variantOf(image v1.Image, err error) (fix.ImageVariant, error) {
	if err != nil {
		return fix.ImageVariant{}, err
	}
	config, err := image.ConfigFile()
	if err != nil {
		return fix.ImageVariant{}, err
	}
	return fix.ImageVariant{OS: config.OS, User: config.Config.User}, nil
}

// plainly words the failures that a user can act on.
func plainly(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("its registry did not answer within %s", imageTimeout)
	}
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		switch refusal.StatusCode {
		case http.StatusUnauthorized, http.StatusForbidden:
			return errors.New("its registry denies access: check the name, or log in with docker login or podman login")
		case http.StatusNotFound:
			return errors.New("its registry does not have it")
		}
	}
	return err
}
