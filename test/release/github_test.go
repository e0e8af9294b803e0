//go:build e2e

package release_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
)

// github is a stand-in for GitHub's releases. It takes one release, and serves its files as GitHub would once it is published.
type github struct {
	url string
	// files holds what was uploaded, and request is the file with the request that made the release.
	files, request string
}

func startGitHub() github {
	g := github{files: GinkgoT().TempDir(), request: filepath.Join(GinkgoT().TempDir(), "request.json")}
	mux := http.NewServeMux()
	releases := "/repos/" + project + "/releases"
	mux.HandleFunc("GET "+releases, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "[]") })
	mux.HandleFunc("POST "+releases, func(w http.ResponseWriter, r *http.Request) { save(w, r, g.request) })
	mux.HandleFunc("POST "+releases+"/1/assets", func(w http.ResponseWriter, r *http.Request) {
		save(w, r, filepath.Join(g.files, r.URL.Query().Get("name")))
	})
	download := "/download/v" + version
	mux.Handle("GET "+download+"/", http.StripPrefix(download, http.FileServer(http.Dir(g.files))))
	server := httptest.NewServer(mux)
	DeferCleanup(server.Close)
	g.url = server.URL
	return g
}

func save(w http.ResponseWriter, r *http.Request, path string) {
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = os.WriteFile(path, body, 0o644)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusCreated)
	_, _ = io.WriteString(w, `{"id": 1}`)
}
