// Package inspect finds out which users containers run as: from their images' registries, and from running pods.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"golang.org/x/sync/errgroup"

	"github.com/posture-operator/posture/internal/podsecurity/fix"
	"github.com/posture-operator/posture/internal/version"
)

const (
	imageTimeout = 30 * time.Second
	// imagesAtATime is for each registry.
	imagesAtATime = 4
)

var errRateLimit = errors.New("its registry's limit on pulls is reached (429), so nothing more was asked of it: " +
	"log in, or try later")

// FromRegistries is ForPlatforms for Linux pods that do not choose their nodes.
func FromRegistries(ctx context.Context, images []string) map[string]fix.Image {
	wanted := map[string][]fix.Platforms{}
	for _, image := range images {
		wanted[image] = []fix.Platforms{fix.UsualPlatforms()}
	}
	return ForPlatforms(ctx, wanted)
}

// ForPlatforms reads each image's configuration for some platforms, and none of its layers. It logs in as docker or
// podman would. An image that cannot be read has its error in the answer, and stops no other.
func ForPlatforms(ctx context.Context, images map[string][]fix.Platforms) map[string]fix.Image {
	found := make(map[string]fix.Image, len(images))
	byRegistry := map[string][]*request{}
	for _, image := range slices.Sorted(maps.Keys(images)) {
		reference, err := name.ParseReference(image)
		if err != nil {
			found[image] = fix.Image{Err: errors.New("that is not the name of an image")}
			continue
		}
		host := reference.Context().RegistryStr()
		byRegistry[host] = append(byRegistry[host], &request{image: image, reference: reference, wanted: images[image]})
	}
	var running sync.WaitGroup
	for _, requests := range byRegistry {
		running.Go(func() { new(registry).readAll(ctx, requests) })
	}
	running.Wait()
	for _, requests := range byRegistry {
		for _, r := range requests {
			found[r.image] = r.answer
		}
	}
	return found
}

// A request is one image to read, and then its answer.
type request struct {
	image     string
	reference name.Reference
	wanted    []fix.Platforms
	answer    fix.Image
}

// A registry is the way to one host. It lets no request out once the host has said that there were too many.
type registry struct{ isLimited atomic.Bool }

// RoundTrip turns a 429 into an error, which the client does not retry.
func (r *registry) RoundTrip(request *http.Request) (*http.Response, error) {
	if r.isLimited.Load() {
		return nil, errRateLimit
	}
	response, err := remote.DefaultTransport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusTooManyRequests {
		r.isLimited.Store(true)
		return nil, errors.Join(errRateLimit, response.Body.Close())
	}
	return response, err
}

// readAll reads the first image alone, so that a limit which is used up already is met only once.
func (r *registry) readAll(ctx context.Context, requests []*request) {
	requests[0].answer = r.read(ctx, requests[0])
	var group errgroup.Group
	group.SetLimit(imagesAtATime)
	for _, next := range requests[1:] {
		group.Go(func() error {
			next.answer = r.read(ctx, next)
			return nil
		})
	}
	_ = group.Wait() // Each error is kept with its image.
}

// read tries each login until one is let in.
func (r *registry) read(ctx context.Context, image *request) fix.Image {
	ctx, cancel := context.WithTimeout(ctx, imageTimeout)
	defer cancel()
	logins, unreadable := loginsFor(ctx, image.reference.Context())
	var err error
	for _, login := range logins {
		var variants []fix.ImageVariant
		variants, err = r.readAs(ctx, login, image)
		if err == nil {
			return fix.Image{Variants: variants}
		}
		if !isDenied(err) {
			break
		}
	}
	if isDenied(err) && unreadable != nil {
		return fix.Image{Err: fmt.Errorf("its registry denies access, and a login cannot be read: %w", unreadable)}
	}
	return fix.Image{Err: r.plainly(err)}
}

func (r *registry) readAs(ctx context.Context, login authn.Authenticator, image *request) ([]fix.ImageVariant, error) {
	puller, err := remote.NewPuller(
		remote.WithAuth(login), remote.WithTransport(r), remote.WithUserAgent("posture/"+version.String()),
	)
	if err != nil {
		return nil, err
	}
	reader := manifestReader{puller: puller, repository: image.reference.Context(), wanted: image.wanted}
	variants, err := reader.read(ctx, image.reference)
	if err == nil && len(variants) == 0 {
		err = errors.New("its registry has no image of that name for a platform that the pod can run on")
	}
	return variants, err
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return refusal.StatusCode
	}
	return 0
}

func isDenied(err error) bool {
	return statusOf(err) == http.StatusUnauthorized || statusOf(err) == http.StatusForbidden
}

// plainly words the failures that a user can act on.
func (r *registry) plainly(err error) error {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("its registry did not answer within %s", imageTimeout)
	case isDenied(err):
		return errors.New("its registry denies access: check the name, or log in with docker login or podman login")
	case statusOf(err) == http.StatusNotFound:
		return errors.New("its registry does not have it")
	case r.isLimited.Load():
		return errRateLimit
	default:
		return err
	}
}
