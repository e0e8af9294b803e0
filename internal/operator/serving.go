package operator

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/crypto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/tlsprofile"
	tlsfacts "github.com/posture-operator/posture/internal/tlsprofile/facts"
)

// ServingFlags are the flags for the TLS of the webhook and the metrics. Each that is set overrules the profile.
type ServingFlags struct {
	MinVersion       string
	CipherSuites     []string
	CurvePreferences []string
}

func (f ServingFlags) parse() (settings tlsprofile.Settings, err error) {
	if settings.MinVersion, err = tlsprofile.ParseVersion(f.MinVersion); err != nil {
		return settings, fmt.Errorf("--tls-min-version: %w", err)
	}
	if settings.CipherSuites, err = tlsprofile.ParseServedCiphers(f.CipherSuites); err != nil {
		return settings, fmt.Errorf("--tls-cipher-suites: %w", err)
	}
	if settings.CurvePreferences, err = tlsprofile.ParseGroups(f.CurvePreferences); err != nil {
		return settings, fmt.Errorf("--tls-curve-preferences: %w", err)
	}
	return settings, nil
}

// servingProfile is what the webhook and the metrics accept: Intermediate, or the cluster's profile if tlsAdherence
// asks for that. A change applies from the next handshake, and leaves open connections alone.
type servingProfile struct {
	flags   tlsprofile.Settings
	current atomic.Pointer[tlsprofile.Settings]
	// known is true once it has been seen whether the cluster has a profile for us.
	known atomic.Bool

	mu sync.Mutex
	// logged is the last state that was logged.
	logged string
	// missingSince is zero unless the cluster has no APIServer API. resting is true between two looks for that API.
	missingSince time.Time
	resting      bool
}

func newServingProfile(flags ServingFlags) (*servingProfile, error) {
	settings, err := flags.parse()
	if err != nil {
		return nil, err
	}
	p := &servingProfile{flags: settings}
	return p, p.serve(nil)
}

// configure has a server ask for the present profile at each handshake.
func (p *servingProfile) configure(server *tls.Config) {
	// HTTP/2 would refuse some of the suites that a profile may list.
	server.NextProtos = []string{"http/1.1"}
	server.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) {
		config := server.Clone()
		p.current.Load().Configure(config)
		return config, nil
	}
}

func (p *servingProfile) serve(profile *configv1.TLSSecurityProfile) error {
	settings, err := tlsprofile.Serving(profile)
	if err == nil {
		p.current.Store(new(p.flags.Over(settings)))
	}
	return err
}

// follow watches the APIServer on every replica. A replica is not ready before it knows what to serve.
func (p *servingProfile) follow(env controllers.Env) error {
	env.Feeds.Add(p.newFeed(env.Live))
	return env.Manager.AddReadyzCheck("tls-profile", func(*http.Request) error {
		if p.known.Load() {
			return nil
		}
		return errors.New("the cluster's TLS profile has not been read yet")
	})
}

func (p *servingProfile) newFeed(live client.WithWatch) *feed.Feed[configv1.APIServerSpec] {
	apiServer := feed.New(tlsfacts.APIServer(live),
		func(s *configv1.APIServer) (configv1.APIServerSpec, bool) { return s.Spec, true })
	apiServer.OnChange(func(feed.Change[configv1.APIServerSpec]) { p.update(apiServer) })
	apiServer.OnRefresh(func() { p.update(apiServer) })
	apiServer.OnRefresh(func() { p.restWhileMissing(apiServer) })
	apiServer.Enable(true)
	return apiServer
}

// restWhileMissing asks for a missing API more rarely the longer it has been missing. A feed would ask every few
// seconds, and on plain Kubernetes this API never comes.
func (p *servingProfile) restWhileMissing(apiServer *feed.Feed[configv1.APIServerSpec]) {
	const shortestRest, longestRest = 3 * time.Second, 10 * time.Minute
	p.mu.Lock()
	defer p.mu.Unlock()
	err := apiServer.Err()
	switch {
	case err == nil:
		p.missingSince = time.Time{}
	case errors.Is(err, kube.ErrAPIMissing) && !p.resting:
		p.missingSince, p.resting = cmp.Or(p.missingSince, time.Now()), true
		apiServer.Enable(false)
		time.AfterFunc(min(shortestRest+time.Since(p.missingSince)/10, longestRest), func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.resting = false
			apiServer.Enable(true)
		})
	}
}

// update keeps the last profile for as long as the APIServer cannot be read or understood.
func (p *servingProfile) update(apiServer *feed.Feed[configv1.APIServerSpec]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	spec, _ := apiServer.Get("", "cluster")
	err := apiServer.Err()
	from := "Intermediate"
	switch {
	case apierrors.IsForbidden(err):
		// To wait for the permission would take the webhook out of service.
	case err == nil && crypto.ShouldHonorClusterTLSProfile(spec.TLSAdherence):
		from = fmt.Sprintf("APIServer cluster, whose tlsAdherence is %s", spec.TLSAdherence)
		err = p.serve(spec.TLSSecurityProfile)
	case err == nil, errors.Is(err, kube.ErrAPIMissing):
		err = p.serve(nil)
	default:
		return
	}
	p.known.Store(true)

	settings := p.current.Load()
	state := fmt.Sprint(from, settings, err != nil)
	if state == p.logged {
		return
	}
	if p.logged = state; err != nil {
		ctrl.Log.Error(err, "Cannot follow the cluster's TLS profile; serving as before", "settings", settings)
	} else {
		ctrl.Log.Info("Serving TLS", "profile", from, "flags", p.flags, "settings", settings)
	}
}
