package files_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/files"
)

// packaged returns the archive of a chart whose pod has its version in its name.
func packaged(version string) []byte {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	for name, text := range (tree{
		"c/Chart.yaml":  strings.Replace(chartFile, "1.0.0", version, 1),
		"c/values.yaml": "name: v" + version + "\nhostPID: true\n",
	}).withChart() {
		_ = entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(text)), Mode: 0o600})
		_, _ = io.WriteString(entries, text)
	}
	_ = entries.Close()
	_ = zipped.Close()
	return archive.Bytes()
}

// isolate gives the test a cache and logins of its own.
func isolate(t *testing.T) (home string) {
	home = t.TempDir()
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "DOCKER_CONFIG"} {
		t.Setenv(variable, home)
	}
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(home, "repositories.yaml"))
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(home, "registry.json"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return home
}

// serveWithLogin counts the requests, and refuses those without the login ann:secret.
func serveWithLogin(t *testing.T, handler http.Handler) (*httptest.Server, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if user, password, _ := r.BasicAuth(); user != "ann" || password != "secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server, &requests
}

// checkFetched sees that nothing is asked for without Fetch, neither before the cache is filled nor after.
func checkFetched(t *testing.T, c deployment, requests *atomic.Int32, gaps int) {
	g := NewWithT(t)
	requests.Store(0)
	before := deployment{files: c.files}
	for range gaps {
		before.notJudged = append(before.notJudged, "run with --fetch")
	}
	before.check(t)
	g.Expect(requests.Load()).To(BeZero())
	c.in.Fetch = true
	c.check(t)
	g.Expect(requests.Swap(0)).NotTo(BeZero())
	c.in.Fetch = false
	c.check(t)
	g.Expect(requests.Load()).To(BeZero())
}

func TestFetchFromAHelmRepository(t *testing.T) {
	g := NewWithT(t)
	home := isolate(t)
	var sawLogin atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			sawLogin.Store(true)
		}
		_, _ = w.Write(packaged(strings.TrimPrefix(r.URL.Path, "/")))
	}))
	defer elsewhere.Close()
	routes := http.NewServeMux()
	routes.Handle("/moved", http.RedirectHandler(elsewhere.URL+"/1.10.0", http.StatusFound))
	routes.HandleFunc("/index.yaml", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "entries: {c: [{version: 1.9.0, urls: ['%s/1.9.0']}, {version: 1.10.0, urls: [moved]}, "+
			"{version: 2.0.0, urls: [moved], digest: abc}]}", elsewhere.URL)
	})
	server, requests := serveWithLogin(t, routes)
	logins := fmt.Sprintf("repositories: [{name: r, url: '%s/', username: ann, password: secret}]", server.URL)
	g.Expect(os.WriteFile(filepath.Join(home, "repositories.yaml"), []byte(logins), 0o600)).To(Succeed())

	app := func(version string) string {
		return application("a", "source: {repoURL: '"+server.URL+"', chart: c, targetRevision: "+version+",\n"+
			"  helm: {valuesObject: {x: 1}}}")
	}
	all := tree{
		"a.yaml": app("1.x"),
		"top/Chart.yaml": "{apiVersion: v2, name: top, version: 1.0.0, " +
			"dependencies: [{name: c, version: ^1, repository: '" + server.URL + "'}]}",
		"top/Chart.lock":       "dependencies: [{name: c, version: 1.9.0}]",
		"k/kustomization.yaml": "helmCharts: [{name: c, releaseName: k, version: 1.9.0, repo: '" + server.URL + "'}]",
	}
	pods := "a-v1.10.0 release-name-v1.9.0 k-v1.9.0"
	checkFetched(t, deployment{files: all, pods: pods, hostPID: "a.yaml:7"}, requests, 3)
	g.Expect(sawLogin.Load()).To(BeFalse())
	_, coverage := all.read(t, files.Input{FollowsDeployers: true})
	g.Expect(coverage.Resolved).To(ConsistOf(files.Resolved{Source: server.URL + "/c", Wanted: "1.x", Version: "1.10.0"}))

	damaged := deployment{files: tree{"a.yaml": app("2.0.0")}, in: files.Input{Fetch: true}}
	damaged.notJudged = []string{"does not have the digest"}
	damaged.check(t)
}

func TestFetchFilesOfAKustomization(t *testing.T) {
	isolate(t)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = io.WriteString(w, pod("p")+"  hostPID: true")
	}))
	defer server.Close()
	const text = "resources: [URL/p.yaml]\nconfigMapGenerator: [{name: c, files: [URL/board.json]}]"
	all := tree{"kustomization.yaml": strings.ReplaceAll(text, "URL", server.URL)}
	checkFetched(t, deployment{files: all, pods: "p", hostPID: "kustomization.yaml:1"}, &requests, 1)
}

func TestWithTheNetworkAChartReadsNothingOutsideItsRepository(t *testing.T) {
	isolate(t)
	deployment{
		files: tree{
			"in/.git/config": "[core]", "in/Chart.yaml": chartFile, "in/key": "-> ../private", "private": "text",
		},
		in: files.Input{Paths: []string{"in"}, Fetch: true}, notJudged: []string{"private is outside its repository"},
	}.check(t)
}

func TestFetchFromARegistry(t *testing.T) {
	g := NewWithT(t)
	home := isolate(t)
	server, requests := serveWithLogin(t, registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	host := strings.TrimPrefix(server.URL, "http://")
	for _, version := range []string{"1.0.0", "1.2.0", "2.0.0"} {
		layer := static.NewLayer(packaged(version), "application/vnd.cncf.helm.chart.content.v1.tar+gzip")
		image, err := mutate.AppendLayers(empty.Image, layer)
		g.Expect(err).NotTo(HaveOccurred())
		tag, err := name.NewTag(host + "/charts/c:" + version)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(remote.Write(tag, image, remote.WithAuth(&authn.Basic{Username: "ann", Password: "secret"}))).To(Succeed())
	}
	logins := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("ann:secret")))
	g.Expect(os.WriteFile(filepath.Join(home, "registry.json"), []byte(logins), 0o600)).To(Succeed())
	all := tree{"r.yaml": helmRelease("chartRef: {kind: OCIRepository, name: c}\nvalues: {}") +
		"---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: c, namespace: shop}\n" +
		"spec: {url: 'oci://" + host + "/charts/c', ref: {semver: 1.x}}"}
	checkFetched(t, deployment{files: all, pods: "shop/web-v1.2.0", hostPID: "r.yaml:8"}, requests, 1)
}

func TestFetchWithGit(t *testing.T) {
	g := NewWithT(t)
	home := isolate(t)
	tree{
		"team/base/d/p.yaml": pod("old") + "  hostPID: true", "team/base/d/kustomization.yaml": "resources: [p.yaml]",
	}.enter(t)
	root, err := os.Getwd()
	g.Expect(err).NotTo(HaveOccurred())
	git := func(line string) {
		args := strings.Fields("-C team/base -c user.name=a -c user.email=a@example.com " + line)
		output, err := exec.CommandContext(t.Context(), "git", args...).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), string(output))
	}
	for _, line := range []string{"init", "add .", "commit -m old", "tag v1.0.0"} {
		git(line)
	}
	g.Expect(os.WriteFile("team/base/d/p.yaml", []byte(pod("new")+"  hostPID: true"), 0o600)).To(Succeed())
	git("commit -am new")
	program, err := exec.LookPath("git")
	g.Expect(err).NotTo(HaveOccurred())
	server, requests := serveWithLogin(t, &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"},
	})
	login := strings.Replace(server.URL, "//", "//ann:secret@", 1) + "\n"
	g.Expect(os.WriteFile(filepath.Join(home, ".git-credentials"), []byte(login), 0o600)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[credential]\nhelper = store"), 0o600)).To(Succeed())

	all := tree{
		"a.yaml":               application("a", "source: {repoURL: '"+server.URL+"/team/base', path: d}"),
		"k/kustomization.yaml": "resources: ['" + server.URL + "/team/base//d?ref=v1.0.0']",
	}
	checkFetched(t, deployment{files: all, pods: "new old", hostPID: "a.yaml:6"}, requests, 2)

	local := deployment{files: tree{"a.yaml": application("a", "source: {repoURL: 'file://"+root+"/team/base'}")}}
	local.in.Fetch, local.notJudged = true, []string{"transport 'file' not allowed"}
	local.check(t)
}
