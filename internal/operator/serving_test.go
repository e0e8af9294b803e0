package operator

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube/feed"
)

func TestABadTLSFlagIsRefusedByName(t *testing.T) {
	for want, flags := range map[string]ServingFlags{
		`--tls-min-version: "TLS13" is no TLS version`:                  {MinVersion: "TLS13"},
		`--tls-cipher-suites: "AES128-SHAA" is no cipher suite`:         {CipherSuites: []string{"AES128-SHAA"}},
		"--tls-cipher-suites: DHE-RSA-AES128-SHA cannot be served":      {CipherSuites: []string{"DHE-RSA-AES128-SHA"}},
		`--tls-curve-preferences: "brainpool" is no key exchange group`: {CurvePreferences: []string{"X25519", "brainpool"}},
	} {
		if err := (Options{TLS: flags}).Validate(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// notFound answers every request with 404 and counts it. It needs no network, so a test can run on a simulated clock.
type notFound struct{ requests atomic.Int32 }

func (n *notFound) RoundTrip(request *http.Request) (*http.Response, error) {
	n.requests.Add(1)
	recorder := httptest.NewRecorder()
	http.NotFound(recorder, request)
	return recorder.Result(), nil
}

func TestAnAPIThatStaysMissingIsAskedForRarely(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, scheme, mapper := &notFound{}, runtime.NewScheme(), meta.NewDefaultRESTMapper(nil)
		if err := configv1.Install(scheme); err != nil {
			t.Fatal(err)
		}
		mapper.Add(configv1.GroupVersion.WithKind("APIServer"), meta.RESTScopeRoot)
		live, err := client.NewWithWatch(&rest.Config{Host: "http://cluster.invalid", Transport: server}, client.Options{Scheme: scheme, Mapper: mapper})
		if err != nil {
			t.Fatal(err)
		}
		var (
			profile servingProfile
			hub     feed.Hub
		)
		hub.Add(profile.newFeed(live))
		go func() { _ = hub.Start(t.Context()) }()

		time.Sleep(2 * time.Hour)
		server.requests.Store(0)
		time.Sleep(time.Hour)
		if got := server.requests.Load(); got < 5 || got > 7 || !profile.known.Load() {
			t.Errorf("got %d requests in the third hour, want about 6; ready: %t", got, profile.known.Load())
		}
	})
}
