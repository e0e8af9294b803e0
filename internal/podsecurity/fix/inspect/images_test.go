package inspect_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/podsecurity/fix"
	"github.com/posture-operator/posture/internal/podsecurity/fix/inspect"
)

func TestImagesAreReadWithTheUsersCredentials(t *testing.T) {
	g := NewWithT(t)
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "ana" || password != "test" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		images.ServeHTTP(w, r)
	}))
	defer server.Close()
	host := server.Listener.Addr().String()

	image := func(system, user string) mutate.IndexAddendum {
		made, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: system, Config: v1.Config{User: user}})
		g.Expect(err).NotTo(HaveOccurred())
		return mutate.IndexAddendum{Add: made, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: system}}}
	}
	for tag, content := range map[string]remote.Taggable{
		"single":  image("linux", "101").Add.(v1.Image),
		"several": mutate.AppendManifests(empty.Index, image("linux", "nginx"), image("windows", "ContainerUser"), image("unknown", "")),
	} {
		reference, err := name.ParseReference(host + "/app:" + tag)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(remote.Push(reference, content, remote.WithAuth(&authn.Basic{Username: "ana", Password: "test"}))).To(Succeed())
	}

	home := t.TempDir()
	for _, variable := range []string{"HOME", "DOCKER_CONFIG", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, home)
	}
	t.Setenv("REGISTRY_AUTH_FILE", "")
	names := []string{host + "/app:single", host + "/app:several", host + "/app:none", "${IMAGE}"}
	g.Expect(inspect.FromRegistries(t.Context(), names[:1])[names[0]].Err).To(MatchError(ContainSubstring("log in with docker login")))

	config := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("ana:test")))
	g.Expect(os.WriteFile(filepath.Join(home, "config.json"), []byte(config), 0o600)).To(Succeed())
	found := inspect.FromRegistries(t.Context(), names)
	g.Expect(found[names[0]]).To(Equal(fix.Image{Variants: []fix.ImageVariant{{OS: "linux", User: "101"}}}))
	g.Expect(found[names[1]]).To(Equal(fix.Image{Variants: []fix.ImageVariant{{OS: "linux", User: "nginx"}}}))
	g.Expect(found[names[2]].Err).To(MatchError("its registry does not have it"))
	g.Expect(found[names[3]].Err).To(MatchError("that is not the name of an image"))
}
