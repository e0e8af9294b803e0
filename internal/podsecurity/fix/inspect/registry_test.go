package inspect_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/podsecurity/fix"
	"github.com/posture-operator/posture/internal/podsecurity/fix/inspect"
)

// testRegistry is one on loopback that counts pulls. A test may answer a request in its place.
type testRegistry struct {
	*WithT

	host, home string
	pulls      atomic.Int32
	intercept  func(w http.ResponseWriter, r *http.Request) (answered bool)
}

func newRegistry(t *testing.T) *testRegistry {
	r := &testRegistry{WithT: NewWithT(t), home: t.TempDir()}
	for _, variable := range []string{"HOME", "DOCKER_CONFIG", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, r.home)
	}
	t.Setenv("REGISTRY_AUTH_FILE", "")
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodGet && strings.Contains(request.URL.Path, "/manifests/") {
			r.pulls.Add(1)
		}
		if r.intercept == nil || !r.intercept(w, request) {
			images.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(server.Close)
	r.host = server.Listener.Addr().String()
	return r
}

func (r *testRegistry) push(tag string, content remote.Taggable) string {
	image := r.host + "/team/app:" + tag
	reference, err := name.ParseReference(image)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(remote.Push(reference, content)).To(Succeed())
	return image
}

// image runs as a user that is named after its architecture.
func (r *testRegistry) image(architecture string) v1.Image {
	config := &v1.ConfigFile{OS: "linux", Architecture: architecture, Config: v1.Config{User: architecture}}
	made, err := mutate.ConfigFile(empty.Image, config)
	r.Expect(err).NotTo(HaveOccurred())
	return made
}

func (r *testRegistry) index(architectures ...string) v1.ImageIndex {
	var entries []mutate.IndexAddendum
	for _, architecture := range architectures {
		platform := &v1.Platform{OS: "linux", Architecture: architecture}
		entries = append(entries, mutate.IndexAddendum{Add: r.image(architecture), Descriptor: v1.Descriptor{Platform: platform}})
	}
	return mutate.AppendManifests(empty.Index, entries...)
}

func (r *testRegistry) usersOf(image fix.Image) []string {
	r.Expect(image.Err).NotTo(HaveOccurred())
	var users []string
	for _, variant := range image.Variants {
		users = append(users, variant.User)
	}
	return users
}

func TestWhatIsNoImageIsPassedOver(t *testing.T) {
	r := newRegistry(t)
	signature := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), "application/vnd.oci.empty.v1+json")
	index := mutate.AppendManifests(r.index("amd64"), mutate.IndexAddendum{Add: signature}, mutate.IndexAddendum{Add: r.index("arm64")})
	mixed, alone := r.push("mixed", index), r.push("signature", signature)
	listed, err := index.IndexManifest()
	r.Expect(err).NotTo(HaveOccurred())
	listed.Manifests = append(listed.Manifests, v1.Descriptor{MediaType: "application/xml", Digest: v1.Hash{Algorithm: "sha256", Hex: strings.Repeat("0", 64)}})
	r.intercept = func(w http.ResponseWriter, request *http.Request) bool {
		r.Expect(request.URL.Path).NotTo(HaveSuffix("0000"))
		if !strings.HasSuffix(request.URL.Path, "/mixed") {
			return false
		}
		w.Header().Set("Content-Type", string(types.OCIImageIndex))
		return json.NewEncoder(w).Encode(listed) == nil
	}
	found := inspect.FromRegistries(t.Context(), []string{mixed, alone})
	r.Expect(r.usersOf(found[mixed])).To(ConsistOf("amd64", "arm64"))
	r.Expect(found[alone].Err).To(MatchError(ContainSubstring("has no image of that name")))
}

func TestAMirrorMayHoldOnePlatform(t *testing.T) {
	r := newRegistry(t)
	image := r.push("1", r.index("amd64", "arm64"))
	without := func(digest v1.Hash, err error) fix.Image {
		r.Expect(err).NotTo(HaveOccurred())
		r.intercept = func(w http.ResponseWriter, request *http.Request) bool {
			isMissing := strings.HasSuffix(request.URL.Path, digest.String())
			if isMissing {
				w.WriteHeader(http.StatusNotFound)
			}
			return isMissing
		}
		return inspect.FromRegistries(t.Context(), []string{image})[image]
	}
	r.Expect(r.usersOf(without(r.image("arm64").Digest()))).To(ConsistOf("amd64"))
	r.Expect(without(r.image("arm64").ConfigName()).Err).To(HaveOccurred(), "a damaged image is not an absent one")
}

func TestOnlyThePlatformsThatCanRunArePulled(t *testing.T) {
	r := newRegistry(t)
	many, rare := r.push("many", r.index("386", "amd64", "arm", "arm64", "mips64le", "riscv64")), r.push("rare", r.index("arm"))
	for _, c := range []struct {
		image     string
		platforms fix.Platforms
		users     []string
	}{
		{many, fix.UsualPlatforms(), []string{"amd64", "arm64"}},
		{many, fix.Platforms{OS: "linux", Architectures: []string{"riscv64"}}, []string{"riscv64"}},
		{rare, fix.UsualPlatforms(), []string{"arm"}},
	} {
		r.pulls.Store(0)
		found := inspect.ForPlatforms(t.Context(), map[string][]fix.Platforms{c.image: {c.platforms, c.platforms}})
		r.Expect(r.usersOf(found[c.image])).To(Equal(c.users))
		r.Expect(r.pulls.Load()).To(BeEquivalentTo(1 + len(c.users)))
	}
}

func TestTheFirst429EndsTheRequestsToItsRegistry(t *testing.T) {
	other, r := newRegistry(t), newRegistry(t)
	images := []string{other.push("1", other.image("amd64"))}
	for i := range 12 {
		images = append(images, fmt.Sprintf("%s/app:%d", r.host, i))
	}
	r.intercept = func(w http.ResponseWriter, request *http.Request) bool {
		isPull := request.URL.Path != "/v2/"
		if isPull {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return isPull
	}
	found := inspect.FromRegistries(t.Context(), images)
	r.Expect(r.pulls.Load()).To(BeEquivalentTo(1))
	r.Expect(found[images[0]].Err).NotTo(HaveOccurred())
	for _, image := range images[1:] {
		r.Expect(found[image].Err).To(MatchError(ContainSubstring("limit on pulls is reached")))
	}
}

func TestAPodmanLoginCountsBesideDockersFile(t *testing.T) {
	r := newRegistry(t)
	image := r.push("1", r.image("amd64"))
	r.intercept = func(w http.ResponseWriter, request *http.Request) bool {
		_, password, _ := request.BasicAuth()
		if password != "right" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		return password != "right"
	}
	logIn := func(file, key, password string) error {
		text := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, key, base64.StdEncoding.EncodeToString([]byte("test:"+password)))
		r.Expect(os.MkdirAll(filepath.Join(r.home, "containers"), 0o700)).To(Succeed())
		r.Expect(os.WriteFile(filepath.Join(r.home, file), []byte(text), 0o600)).To(Succeed())
		return inspect.FromRegistries(t.Context(), []string{image})[image].Err
	}
	r.Expect(logIn("config.json", "registry.example", "right")).NotTo(Succeed())
	r.Expect(logIn("containers/auth.json", r.host+"/others", "right")).NotTo(Succeed())
	r.Expect(logIn("containers/auth.json", r.host+"/team", "right")).To(Succeed())
	r.Expect(logIn("containers/auth.json", r.host, "right")).To(Succeed())
	r.Expect(logIn("config.json", r.host, "expired")).To(Succeed())
}
