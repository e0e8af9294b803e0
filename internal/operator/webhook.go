package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/posture-operator/posture/controllers"
	identitycontroller "github.com/posture-operator/posture/controllers/identity"
	"github.com/posture-operator/posture/internal/identity/pki"
	"github.com/posture-operator/posture/internal/identity/webhook"
)

// drainDelay is how long it may take a Service to stop sending requests to a pod that is being deleted.
const drainDelay = 5 * time.Second

// Validate checks the flags.
func (o Options) Validate() error {
	addresses := []struct{ flag, value string }{
		{"metrics", o.MetricsAddress}, {"health-probe", o.HealthProbeAddress}, {"pprof", o.PprofAddress},
	}
	for _, address := range addresses {
		if address.value == "0" || address.value == "" {
			continue
		}
		if _, _, err := net.SplitHostPort(address.value); err != nil {
			return fmt.Errorf("--%s-bind-address is %q, but must be host:port, or 0 for none", address.flag, address.value)
		}
	}
	if _, err := o.TLS.parse(); err != nil {
		return err
	}
	_, err := o.identity()
	return err
}

func (o Options) identity() (identitycontroller.Options, error) {
	settings := identitycontroller.Options{CertValidity: o.CertValidity, CAValidity: o.CAValidity}
	if o.CertValidity < pki.MinCertValidity {
		return settings, fmt.Errorf("--cert-validity is %s, but must be at least %.0fs",
			o.CertValidity, pki.MinCertValidity.Seconds())
	}
	if o.CAValidity < pki.MinCAValidity {
		return settings, fmt.Errorf("--ca-validity is %s, but must be at least %.0fs",
			o.CAValidity, pki.MinCAValidity.Seconds())
	}
	if _, _, err := net.SplitHostPort(o.WebhookAddress); err != nil {
		return settings, fmt.Errorf("--webhook-bind-address is %q, but must be host:port, such as :9443", o.WebhookAddress)
	}
	if o.WebhookURL == "" {
		return settings, nil
	}
	base, err := url.Parse(o.WebhookURL)
	if err != nil || base.Scheme != "https" || base.Hostname() == "" ||
		base.User != nil || base.RawQuery != "" || base.Fragment != "" {
		return settings, errors.New("--webhook-url must be https://host[:port][/path], with no user, query or fragment")
	}
	settings.URL = base
	return settings, nil
}

// addWebhook adds UserGroupResolution with its server. The manager must run under the context that it returns, which
// ends only when the server has drained after ctx: a request in flight still needs the caches.
func addWebhook(
	ctx context.Context, env controllers.Env, options Options, serving *servingProfile,
) (context.Context, error) {
	settings, err := options.identity()
	if err != nil {
		return nil, err
	}
	shared, err := identitycontroller.Setup(env, settings)
	if err != nil {
		return nil, fmt.Errorf("setting up UserGroupResolution: %w", err)
	}
	log := ctrl.Log.WithName("webhook")
	stamper := webhook.NewStamper(shared.Facts, shared.Directories, shared.Keyring, shared.Paths)
	server, err := webhook.Listen(options.WebhookAddress, stamper, shared.Keyring.Certificate, log, serving.configure)
	if err != nil {
		return nil, err
	}
	if err := env.Manager.Add(server); err != nil {
		return nil, err
	}
	if err := env.Manager.AddReadyzCheck("webhook", webhookReady(server, shared)); err != nil {
		return nil, err
	}

	drained, stop := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		defer stop()
		var delay time.Duration
		if settings.URL == nil && len(shared.Facts.Known()) > 0 {
			delay = drainDelay
			log.Info("Draining", "delay", delay.String())
		}
		if err := server.Drain(delay); err != nil {
			log.Error(err, "Stopping with requests in flight")
		}
	})
	return drained, nil
}

func webhookReady(server *webhook.Server, shared identitycontroller.Shared) func(*http.Request) error {
	// Caches are waited for once. A new policy fills them on every replica at the same time, and must not empty the
	// Service.
	var loaded atomic.Bool
	return func(*http.Request) error {
		if server.Draining() {
			return errors.New("the webhook is draining")
		}
		if _, err := shared.Keyring.Certificate(); err != nil {
			return err
		}
		if loaded.Load() {
			return nil
		}
		err := cmp.Or(shared.Paths.Ready(), shared.Facts.Loading())
		if err == nil {
			loaded.Store(true)
		}
		return err
	}
}
