package fetch

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker/cli/cli/config/configfile"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"helm.sh/helm/v4/pkg/helmpath"
)

const chartLayer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

// OCIVersion chooses one artifact of a repository. The first field that is set counts, and with none, the tag latest.
type OCIVersion struct {
	Digest string `json:"digest"`
	Range  string `json:"semver"`
	Tag    string `json:"tag"`
}

func (v OCIVersion) request(address string) request {
	wanted := cmp.Or(v.Digest, v.Range, v.Tag, "latest")
	return request{source: address, wanted: wanted, isFixed: v.Digest != "" || isExact(wanted)}
}

// OCIChart returns the path of the archive of the chart at oci://HOST/PATH.
func (c *Cache) OCIChart(ctx context.Context, address string, version OCIVersion) (string, error) {
	r := version.request(address)
	r.name = "chart.tgz"
	r.download = func(ctx context.Context, path string) (string, error) { return version.save(ctx, address, path) }
	return c.get(ctx, r)
}

// OCIFiles returns the directory of the files in an artifact such as `flux push artifact` makes.
func (c *Cache) OCIFiles(ctx context.Context, address string, version OCIVersion) (string, error) {
	r := version.request(address)
	r.name, r.otherWay = "files", orCheckout
	r.download = func(ctx context.Context, path string) (string, error) {
		archive := path + ".tgz"
		defer os.Remove(archive)
		found, err := version.save(ctx, address, archive)
		if err != nil {
			return "", err
		}
		return found, unpack(archive, path)
	}
	return c.get(ctx, r)
}

// save writes the artifact's archive to a path, and returns its version.
func (v OCIVersion) save(ctx context.Context, address, path string) (string, error) {
	repository, err := name.NewRepository(strings.TrimPrefix(address, "oci://"))
	if err != nil {
		return "", err
	}
	if v.Digest != "" {
		return v.Digest, saveLayer(ctx, repository.Digest(v.Digest).Name(), path)
	}
	version := cmp.Or(v.Range, v.Tag, "latest")
	if v.Range != "" && !isExact(v.Range) {
		tags, err := remote.List(repository, registryOptions(ctx)...)
		if err != nil {
			return "", err
		}
		// A tag cannot hold a plus sign, so Helm writes an underscore.
		for i := range tags {
			tags[i] = strings.ReplaceAll(tags[i], "_", "+")
		}
		version, err = newest(tags, v.Range)
		if err != nil {
			return "", err
		}
	}
	tag := repository.Tag(strings.ReplaceAll(version, "+", "_"))
	if isExact(version) {
		return version, saveLayer(ctx, tag.Name(), path)
	}
	found, err := remote.Get(tag, registryOptions(ctx)...)
	if err != nil {
		return "", err
	}
	return found.Digest.String(), saveLayer(ctx, repository.Digest(found.Digest.String()).Name(), path)
}

// saveLayer takes the chart's layer, and of another artifact the first.
func saveLayer(ctx context.Context, address, path string) error {
	reference, err := name.ParseReference(address)
	if err != nil {
		return err
	}
	image, err := remote.Image(reference, registryOptions(ctx)...)
	if err != nil {
		return err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return err
	}
	if len(manifest.Layers) == 0 {
		return errors.New("the artifact has no layer")
	}
	at := slices.IndexFunc(manifest.Layers, func(layer v1.Descriptor) bool { return layer.MediaType == chartLayer })
	layer, err := image.LayerByDigest(manifest.Layers[max(at, 0)].Digest)
	if err != nil {
		return err
	}
	content, err := layer.Compressed()
	if err != nil {
		return err
	}
	defer content.Close()
	raw, err := readLimited(content)
	if err != nil {
		return err
	}
	return os.WriteFile(path, raw, 0o600)
}

func registryOptions(ctx context.Context) []remote.Option {
	logins := authn.NewMultiKeychain(helmKeychain{}, authn.DefaultKeychain)
	return []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(logins)}
}

// helmKeychain holds the logins of `helm registry login`, which are in docker's format.
type helmKeychain struct{}

func (helmKeychain) Resolve(registry authn.Resource) (authn.Authenticator, error) {
	path := cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry", "config.json"))
	file, err := os.Open(path) //nolint:gosec // It is the user's own.
	if err != nil {
		return authn.Anonymous, nil //nolint:nilerr // Most users have none.
	}
	defer file.Close()
	config := configfile.New(path)
	if err := config.LoadFromReader(file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	login, err := config.GetAuthConfig(registry.RegistryStr())
	if err != nil || login.Password+login.IdentityToken == "" {
		return authn.Anonymous, err
	}
	return authn.FromConfig(authn.AuthConfig{
		Username: login.Username, Password: login.Password, IdentityToken: login.IdentityToken,
	}), nil
}

// unpack writes the regular files of a .tgz into a new directory.
func unpack(archive, dir string) error {
	file, err := os.Open(archive) //nolint:gosec // It was written a moment ago.
	if err != nil {
		return err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	entries := tar.NewReader(io.LimitReader(unzipped, maxBytes))
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return os.MkdirAll(dir, 0o700)
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		if err := unpackFile(entries, dir, header.Name); err != nil {
			return err
		}
	}
}

func unpackFile(content io.Reader, dir, name string) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("the archive holds %s, which is outside it", name)
	}
	raw, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, raw, 0o600)
}
