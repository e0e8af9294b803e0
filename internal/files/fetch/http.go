package fetch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/helmpath"
)

// Chart returns the path of a chart's archive. The repository is a URL of HTTP or OCI, or "@" and a name that
// `helm repo add` has given. The version may be a range.
func (c *Cache) Chart(ctx context.Context, repository, name, version string) (string, error) {
	repository = strings.TrimSuffix(repository, "/")
	if strings.HasPrefix(repository, "oci://") {
		return c.OCIChart(ctx, repository+"/"+name, OCIVersion{Range: cmp.Or(version, "*")})
	}
	return c.get(ctx, request{
		source: repository + "/" + name, wanted: cmp.Or(version, "*"), isFixed: isExact(version), name: "chart.tgz",
		download: func(ctx context.Context, path string) (string, error) {
			return c.downloadChart(ctx, repository, name, version, path)
		},
	})
}

// File returns the path of a copy of the file at a URL.
func (c *Cache) File(ctx context.Context, address string) (string, error) {
	return c.get(ctx, request{
		source: address, name: "file.yaml",
		download: func(ctx context.Context, path string) (string, error) {
			raw, err := helmLogin{}.get(ctx, address)
			if err != nil {
				return "", err
			}
			return hash(raw), os.WriteFile(path, raw, 0o600)
		},
	})
}

// index is what matters of a Helm repository's index.yaml.
type index struct {
	Entries map[string][]struct {
		Version, Digest string
		URLs            []string
	}
}

func (c *Cache) downloadChart(ctx context.Context, repository, name, wanted, path string) (string, error) {
	login, err := findHelmLogin(repository)
	if err != nil {
		return "", err
	}
	charts, err := c.index(ctx, login)
	if err != nil {
		return "", err
	}
	var offered []string
	for _, entry := range charts.Entries[name] {
		offered = append(offered, entry.Version)
	}
	version, err := newest(offered, wanted)
	if err != nil {
		return "", err
	}
	for _, entry := range charts.Entries[name] {
		if entry.Version == version && len(entry.URLs) > 0 {
			return version, login.saveChart(ctx, entry.URLs[0], entry.Digest, path)
		}
	}
	return "", fmt.Errorf("the index has no URL for version %s", version)
}

func (c *Cache) index(ctx context.Context, login helmLogin) (*index, error) {
	stored, _ := c.indexes.LoadOrStore(login.URL, sync.OnceValues(func() (*index, error) {
		raw, err := login.get(ctx, login.URL+"/index.yaml")
		if err != nil {
			return nil, err
		}
		var parsed index
		return &parsed, yamlv3.Unmarshal(raw, &parsed)
	}))
	read, _ := stored.(func() (*index, error))
	return read()
}

// helmLogin is an entry of Helm's repositories.yaml.
type helmLogin struct {
	Name, URL, Username, Password string
	CertFile                      string `yaml:"certFile"`
	KeyFile                       string `yaml:"keyFile"`
	CAFile                        string `yaml:"caFile"`
}

// findHelmLogin returns an entry with only the URL if the user has none for a repository.
func findHelmLogin(repository string) (helmLogin, error) {
	name := cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
	var file struct{ Repositories []helmLogin }
	raw, _ := os.ReadFile(name) //nolint:gosec // It is the user's own, and most have none.
	if err := yamlv3.Unmarshal(raw, &file); err != nil {
		return helmLogin{}, fmt.Errorf("%s: %w", name, err)
	}
	for _, login := range file.Repositories {
		login.URL = strings.TrimSuffix(login.URL, "/")
		if login.URL == repository || "@"+login.Name == repository || "alias:"+login.Name == repository {
			return login, nil
		}
	}
	return helmLogin{URL: repository}, nil
}

func (l helmLogin) saveChart(ctx context.Context, reference, digest, path string) error {
	base, err := url.Parse(l.URL + "/")
	if err != nil {
		return err
	}
	address, err := base.Parse(reference)
	if err != nil {
		return err
	}
	if address.Scheme == "oci" {
		return saveLayer(ctx, address.Host+address.Path, path)
	}
	raw, err := l.get(ctx, address.String())
	if err != nil {
		return err
	}
	if digest != "" && strings.TrimPrefix(digest, "sha256:") != fmt.Sprintf("%x", sha256.Sum256(raw)) {
		return errors.New("the archive does not have the digest that the index gives")
	}
	return os.WriteFile(path, raw, 0o600)
}

// RoundTrip adds the login to requests for the repository's own scheme, host and port, and to no other. An index or a
// redirect may lead anywhere.
func (l helmLogin) RoundTrip(request *http.Request) (*http.Response, error) {
	own, err := url.Parse(l.URL)
	if err != nil || own.Scheme != request.URL.Scheme || own.Host != request.URL.Host {
		return http.DefaultTransport.RoundTrip(request)
	}
	if l.Username+l.Password != "" {
		request = request.Clone(request.Context())
		request.SetBasicAuth(l.Username, l.Password)
	}
	if l.CAFile+l.CertFile == "" {
		return http.DefaultTransport.RoundTrip(request)
	}
	config, err := l.tlsConfig()
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true}
	return transport.RoundTrip(request)
}

func (l helmLogin) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if l.CAFile != "" {
		authorities, err := os.ReadFile(l.CAFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(authorities)
	}
	if l.CertFile == "" {
		return config, nil
	}
	pair, err := tls.LoadX509KeyPair(l.CertFile, l.KeyFile)
	config.Certificates = []tls.Certificate{pair}
	return config, err
}

func (l helmLogin) get(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Transport: l}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", response.Request.URL.Host, response.Status)
	}
	return readLimited(response.Body)
}

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", maxBytes>>20)

func readLimited(source io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(source, maxBytes+1))
	if len(raw) > maxBytes {
		return nil, errTooLarge
	}
	return raw, err
}
