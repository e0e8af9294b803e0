package identity

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/identity/pki"
)

// The Secret that holds the webhook's keys. It is created by an apply (patch), for which RBAC can limit create by name:
// +kubebuilder:rbac:groups="",namespace=posture-system,resources=secrets,resourceNames=posture-webhook-cert,verbs=get;create;patch;update

const keyringSecret = "posture-webhook-cert"

var certificateExpiry = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "posture_certificate_expiry_timestamp_seconds",
	Help: "When the certificate that this replica serves, or its CA, expires.",
}, []string{"certificate"})

var certificateLifetime = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "posture_certificate_validity_seconds",
	Help: "The lifetime that is asked for. A certificate is renewed when half of it has passed.",
}, []string{"certificate"})

var errNoCertificate = errors.New("the webhook's certificate is not loaded yet")

// Keyring holds the webhook's keys in memory, and keeps them in one Secret. Every replica renews them, so that a lost
// lease stops nothing; if two write at once, the Secret's resourceVersion lets only one succeed.
type Keyring struct {
	live     client.Client
	secret   client.ObjectKey
	settings pki.Settings

	mu      sync.RWMutex
	state   pki.State
	serving *tls.Certificate
	keys    identity.KeyList
}

func newKeyring(env controllers.Env, settings pki.Settings) *Keyring {
	certificateLifetime.WithLabelValues("serving").Set(settings.CertValidity.Seconds())
	certificateLifetime.WithLabelValues("ca").Set(settings.CAValidity.Seconds())
	return &Keyring{
		live:     env.Live,
		secret:   client.ObjectKey{Namespace: env.Namespace, Name: keyringSecret},
		settings: settings,
	}
}

// Certificate returns the certificate to serve.
func (k *Keyring) Certificate() (*tls.Certificate, error) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	switch {
	case k.serving == nil:
		return nil, errNoCertificate
	case time.Now().After(k.serving.Leaf.NotAfter):
		return nil, errors.New("the webhook's certificate has expired")
	}
	return k.serving, nil
}

// SealKeys returns the key to sign with, and all that are trusted.
func (k *Keyring) SealKeys() (ed25519.PrivateKey, identity.Keys, error) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	if k.serving == nil {
		return nil, nil, errNoCertificate
	}
	return k.state.SealKey, k.keys.Trusted, nil
}

// Reload trusts the seal keys that are in the Secret and the webhook configuration now.
func (k *Keyring) Reload(ctx context.Context) error {
	configuration, err := readConfiguration(ctx, k.live)
	if err != nil {
		return err
	}
	var secret corev1.Secret
	if err := k.live.Get(ctx, k.secret, &secret); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the Secret %s: %w", k.secret, err)
	}
	k.learn(identity.ParseKeyList(secret.Annotations).WithSigner(pki.Parse(secret.Data).SealKey), keysOn(configuration))
	return nil
}

func keysOn(configuration *webhookConfiguration) identity.KeyList {
	if configuration == nil {
		return identity.KeyList{}
	}
	return identity.ParseKeyList(configuration.Annotations)
}

// learn adds stored lists to the one in memory, which outlasts the loss of both the Secret and the configuration.
func (k *Keyring) learn(stored ...identity.KeyList) identity.KeyList {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.keys = identity.MergeKeyLists(append(stored, k.keys)...)
	return k.keys
}

// renew takes the steps that are due, and returns the state and the seal keys once the Secret holds them.
// inConfiguration is the webhook configuration's list of keys, and published says whether its bundle has a CA.
func (k *Keyring) renew(
	ctx context.Context,
	inConfiguration identity.KeyList,
	published func([]byte) bool,
) (pki.State, identity.KeyList, error) {
	secret := &corev1.Secret{}
	err := k.live.Get(ctx, k.secret, secret)
	if apierrors.IsNotFound(err) {
		// It is created empty: an apply cannot fail because another replica came first, but the update below can.
		secret.ObjectMeta = metav1.ObjectMeta{
			Namespace: k.secret.Namespace,
			Name:      k.secret.Name,
			Labels:    loop.RuntimeLabels(),
		}
		err = loop.CreateByName(ctx, k.live, secret)
	}
	if err != nil {
		return pki.State{}, identity.KeyList{}, fmt.Errorf("reading or creating the Secret %s: %w", k.secret, err)
	}
	keys := k.learn(identity.ParseKeyList(secret.Annotations), inConfiguration)
	k.mu.RLock()
	remembered := k.state
	k.mu.RUnlock()
	now := time.Now()
	state := pki.Parse(secret.Data).Salvage(remembered, now)
	if state.SealKey != nil && keys.Revokes(identity.KeyOf(state.SealKey)) {
		state.SealKey = nil
	}
	state, steps, err := state.Advance(now, k.settings, published)
	if err != nil {
		return pki.State{}, identity.KeyList{}, err
	}
	keys = keys.WithSigner(state.SealKey)
	updated := secret.DeepCopy()
	keys.Annotate(&updated.ObjectMeta)
	if updated.Data, err = state.Data(); err != nil {
		return pki.State{}, identity.KeyList{}, err
	}
	if !equality.Semantic.DeepEqual(updated, secret) {
		if err := k.live.Update(ctx, updated); err != nil {
			return pki.State{}, identity.KeyList{}, fmt.Errorf("writing the Secret %s: %w", k.secret, err)
		}
		ctrl.LoggerFrom(ctx).Info("Updated the webhook's keys",
			"secret", k.secret.String(), "steps", steps, "sealKeys", keys.Trusted.IDs(),
			"certificateExpires", state.Serving.Certificate.NotAfter, "caExpires", state.CA.Certificate.NotAfter)
	}
	return state, k.learn(keys), nil
}

func (k *Keyring) serve(state pki.State) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.state, k.serving = state, state.Serving.TLS()
	certificateExpiry.WithLabelValues("serving").Set(float64(state.Serving.Certificate.NotAfter.Unix()))
	certificateExpiry.WithLabelValues("ca").Set(float64(state.CA.Certificate.NotAfter.Unix()))
}
