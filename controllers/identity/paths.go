package identity

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/identity/pki"
)

const (
	// pathLoadTime is how long a replica stays out of the Service after it has replaced the path at its start.
	pathLoadTime = 2 * time.Second
	// pathReadInterval bounds the reads of the configuration that callers with a wrong path can cause.
	pathReadInterval = 100 * time.Millisecond
)

var errPathNotLoaded = errors.New("the API server has not been given the webhook's path yet")

// Paths keeps the secret in the webhook's path, by which a replica knows the API server. Only the webhook configuration
// stores it.
//
// An API server that cannot reach a webhook quotes its URL to whoever sent the request, so an outage gives the secret
// away. It is therefore replaced whenever a replica starts, when the leader's probes are answered again, and every few
// minutes. A replica never accepts the secret that it found at its start, unless it was unable to replace it.
type Paths struct {
	live     client.Reader
	settings pki.Settings

	// reading lets the requests with an unknown path share one read.
	reading  sync.Mutex
	lastRead time.Time

	mu       sync.Mutex
	accepted identity.PathSecrets
	// stored is the secret of the configuration as the keeper last read it.
	stored string
	// last is the newest secret, which a configuration that has lost its own gets back.
	last string
	// exposed is the secret that others may know, if mustReplace is set or has been.
	exposed     string
	mustReplace bool
	// readyAt is zero until this replica accepts any secret.
	readyAt time.Time
}

func newPaths(live client.Reader, settings pki.Settings) *Paths {
	return &Paths{live: live, settings: settings, accepted: identity.PathSecrets{LoadTime: settings.BundleLoadTime()}}
}

// Ready is nil once the API server sends a secret that this replica accepts.
func (p *Paths) Ready() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.readyAt.IsZero() || time.Now().Before(p.readyAt) {
		return errPathNotLoaded
	}
	return nil
}

// Accepts reports whether a request's secret is one that the API server sends.
func (p *Paths) Accepts(ctx context.Context, secret string) bool {
	arrived := time.Now()
	accepted, started := p.accepts(secret)
	if accepted || !started {
		return accepted
	}
	// The API server may have heard of a new secret before this replica's watch has.
	p.reading.Lock()
	defer p.reading.Unlock()
	if p.lastRead.Before(arrived) {
		time.Sleep(time.Until(p.lastRead.Add(pathReadInterval)))
		began := time.Now()
		// Others wait for this read too, so a caller that hangs up must not end it.
		reading, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
		defer cancel()
		stored, _ := readConfiguration(reading, p.live)
		if stored != nil && len(stored.Webhooks) > 0 {
			p.mu.Lock()
			p.record(identity.PathSecretOf(stored.Webhooks[0]))
			p.mu.Unlock()
		}
		p.lastRead = began
	}
	accepted, _ = p.accepts(secret)
	return accepted
}

func (p *Paths) accepts(secret string) (accepted, started bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.accepted.Accepts(secret, time.Now()), !p.readyAt.IsZero()
}

// record accepts a secret from now on. The caller holds mu.
func (p *Paths) record(secret string) {
	p.accepted.Record(secret, time.Now())
	if secret != "" {
		p.last = secret
	}
	if secret != "" && secret != p.exposed {
		p.mustReplace = false
	}
	if p.readyAt.IsZero() {
		p.readyAt = time.Now().Add(pathLoadTime)
	}
}

// watched takes note of a watch event, which may be old. It shows the secrets that came and went between two reads.
func (p *Paths) watched(webhooks []identity.Webhook) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(webhooks) == 0 || p.readyAt.IsZero() {
		return
	}
	secret := identity.PathSecretOf(webhooks[0])
	if secret != p.exposed {
		p.record(secret)
	}
}

// read takes note of the webhooks that the keeper has just read.
func (p *Paths) read(webhooks []identity.Webhook) {
	p.mu.Lock()
	defer p.mu.Unlock()
	starting := p.readyAt.IsZero()
	if len(webhooks) == 0 {
		p.stored = ""
		if starting {
			p.readyAt = time.Now() // The API server calls no webhook, so there is nothing to wait for.
		}
		return
	}
	p.stored = identity.PathSecretOf(webhooks[0])
	switch {
	case starting && !p.mustReplace:
		p.exposed, p.mustReplace = p.stored, true
	case !starting || p.stored != p.exposed:
		p.record(p.stored)
	}
}

// next returns the secret that the configuration is to have, and whether that is a new one.
func (p *Paths) next(isLeader bool) (secret string, isNew bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, since := p.accepted.Current()
	switch {
	case p.mustReplace:
		return identity.NewPathSecret(), true
	case !isLeader:
		// A leader of an earlier release writes no secret, and would take one out again.
		return p.stored, false
	case p.last == "", time.Since(since) >= p.settings.PathLifetime():
		return identity.NewPathSecret(), true
	default:
		return cmp.Or(p.stored, p.last), false
	}
}

// wrote takes note of the secret that the keeper has stored.
func (p *Paths) wrote(secret string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.record(secret)
}

// writeFailed lets a replica that cannot replace the secret start with the stored one, and go on trying. Refusing every
// request instead could keep the cluster from coming back.
func (p *Paths) writeFailed(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.readyAt.IsZero() && !apierrors.IsConflict(err) {
		p.record(p.stored)
	}
}

// replaceSoon has the keeper's next pass replace the secret.
func (p *Paths) replaceSoon() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.exposed, p.mustReplace = p.last, true
}
