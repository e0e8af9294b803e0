package controllers

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"net/url"
	"time"

	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/controllers/internal/stamping"
	"github.com/posture-operator/posture/internal/facts/stamps"
	"github.com/posture-operator/posture/internal/groups"
	"github.com/posture-operator/posture/internal/identity"
)

// IdentityOptions say how the webhook is reached, and how long its certificates last.
type IdentityOptions struct {
	// URL is nil in a cluster, where the webhook is behind its Service.
	URL                      *url.URL
	CertValidity, CAValidity time.Duration
}

// Identity is what the controllers keep up to date for the webhook.
type Identity struct {
	Facts       *stamps.Facts
	Directories *groups.Directories
	Keyring     *Keyring
	Paths       *stamping.Paths
}

// SetupIdentity adds what UserGroupResolution needs, but for the webhook's server.
func SetupIdentity(env Env, settings IdentityOptions) (Identity, error) {
	var shared stamping.Shared
	err := env.setUp(func(env loop.Env) (err error) {
		shared, err = stamping.Setup(env, stamping.Options(settings))
		return err
	})
	return Identity{Facts: shared.Facts, Directories: shared.Directories, Keyring: &Keyring{shared.Keyring}, Paths: shared.Paths}, err
}

// Keyring holds the webhook's keys in memory, and keeps them in one Secret.
type Keyring struct{ keys *stamping.Keyring }

// Certificate returns the certificate to serve.
func (k *Keyring) Certificate() (*tls.Certificate, error) { return k.keys.Certificate() }

// SealKeys returns the key to sign with, and all that are trusted.
func (k *Keyring) SealKeys() (ed25519.PrivateKey, identity.Keys, error) { return k.keys.SealKeys() }

// Reload trusts the seal keys that are in the Secret and the webhook configuration now.
func (k *Keyring) Reload(ctx context.Context) error { return k.keys.Reload(ctx) }
