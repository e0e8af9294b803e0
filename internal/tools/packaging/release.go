package main

import (
	"fmt"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/distribution/reference"
)

// release is what changes from one publication to the next.
type release struct {
	version, image, bundleImage, catalogImage, chartRegistry string

	// parse sets the rest.
	semver                            semver.Version
	registry, repository, tag, digest string
}

func (r *release) parse() (err error) {
	// The version becomes part of a tag and of an object's name.
	r.semver, err = semver.Parse(r.version)
	if err != nil || len(r.semver.Build) > 0 || r.version != strings.ToLower(r.version) {
		return fmt.Errorf("VERSION is %q, but must look like 1.2.3 or 1.2.3-rc.1: no v, no + and no capitals", r.version)
	}
	image, err := parseImage("IMG", r.image)
	if err != nil {
		return err
	}
	r.registry, r.repository = reference.Domain(image), reference.Path(image)
	if tagged, ok := image.(reference.Tagged); ok {
		r.tag = tagged.Tag()
	}
	if digested, ok := image.(reference.Digested); ok {
		r.digest = digested.Digest().String()
	}
	if _, err := parseImage("BUNDLE_IMG", r.bundleImage); err != nil {
		return err
	}
	if _, err := parseImage("CATALOG_IMG", r.catalogImage); err != nil {
		return err
	}
	if _, err := reference.ParseNamed(r.chartRegistry + "/" + packageName); err != nil {
		return fmt.Errorf("CHART_REGISTRY is %q, but must look like registry.example.com/charts: %w", r.chartRegistry, err)
	}
	return nil
}

// parseImage refuses a name with no registry, which each container runtime would complete in its own way.
func parseImage(variable, name string) (reference.Named, error) {
	image, err := reference.ParseNamed(name)
	if err != nil {
		return nil, fmt.Errorf("%s is %q, but must look like registry.example.com/team/name:tag: %w", variable, name, err)
	}
	if reference.IsNameOnly(image) {
		return nil, fmt.Errorf("%s is %q, which has neither a tag nor a digest", variable, name)
	}
	return image, nil
}
