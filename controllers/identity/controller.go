// Package identity keeps the webhook configuration and the keys of UserGroupResolutions.
package identity

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/identity"
	identityfacts "github.com/posture-operator/posture/internal/identity/facts"
	"github.com/posture-operator/posture/internal/identity/ldap"
	"github.com/posture-operator/posture/internal/identity/pki"
	"github.com/posture-operator/posture/internal/kube/feed"
)

// The policies, and their status:
// +kubebuilder:rbac:groups=posture-operator.io,resources=usergroupresolutions,verbs=list;watch
// +kubebuilder:rbac:groups=posture-operator.io,resources=usergroupresolutions/status,verbs=update
// Which policy covers a namespace:
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// The stamps of the owners that make pods, from a cache or, for one younger than the cache, live:
// +kubebuilder:rbac:groups="",resources=replicationcontrollers,verbs=get;list;watch
// +kubebuilder:rbac:groups=apps,resources=daemonsets;replicasets;statefulsets,verbs=get;list;watch
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch
// The stamps of the other owners, always live:
// +kubebuilder:rbac:groups="",resources=pods,verbs=get
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get
// +kubebuilder:rbac:groups=batch,resources=cronjobs,verbs=get
// The workloads that the cluster itself may need, whose templates must name no user:
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=list;watch
// The group source openShift:
// +kubebuilder:rbac:groups=user.openshift.io,resources=groups,verbs=list;watch

// Options say how the webhook is reached, and how long its certificates last.
type Options struct {
	// URL is nil in a cluster, where the webhook is behind its Service.
	URL                      *url.URL
	CertValidity, CAValidity time.Duration
}

// Shared is what the controllers keep up to date for the webhook.
type Shared struct {
	Facts       *identityfacts.Facts
	Directories *ldap.Directories
	Keyring     *Keyring
	Paths       *Paths
}

// Setup adds what UserGroupResolution needs, but for the webhook's server.
func Setup(env controllers.Env, settings Options) (Shared, error) {
	endpoint := identity.Endpoint{Namespace: env.Namespace, URL: settings.URL}
	lifetimes := pki.Settings{CertValidity: settings.CertValidity, CAValidity: settings.CAValidity, Host: endpoint.Host()}
	shared := Shared{
		Facts:       identityfacts.New(env.Live, env.Namespace),
		Directories: ldap.NewDirectories(bindCredentials(env)),
		Keyring:     newKeyring(env, lifetimes),
		Paths:       newPaths(env.Live, lifetimes),
	}
	known := shared.Facts
	known.Resolutions.OnChange(func(feed.Change[v1alpha1.UserGroupResolution]) {
		shared.Directories.Retain(func(name string) bool {
			policy := known.Known().Named(name)
			return policy != nil && policy.Uses(v1alpha1.GroupsFromLDAP)
		})
	})

	configuration := feed.New(feed.Source{
		Client: env.Live, Resource: "mutatingwebhookconfigurations." + admissionregistrationv1.GroupName,
		List:    &admissionregistrationv1.MutatingWebhookConfigurationList{},
		Options: []client.ListOption{client.MatchingFields{"metadata.name": identity.ConfigurationName}},
	}, func(object *webhookConfiguration) (string, bool) {
		shared.Paths.watched(object.Webhooks)
		return object.ResourceVersion, true
	})
	configuration.Enable(true)

	keeper := &webhookKeeper{
		live: env.Live, keyring: shared.Keyring, paths: shared.Paths, facts: known,
		behindService: settings.URL == nil, wake: make(chan struct{}, 1),
	}
	configuration.OnChange(func(feed.Change[string]) { keeper.syncSoon() })
	known.OwnerRoles.Notify(keeper.syncSoon)
	if keeper.behindService {
		env.Feeds.Add(known.WatchService(keeper.syncSoon)...)
	}
	env.Feeds.Add(append(known.Feeds(), configuration)...)

	policies := &reconciler{
		Env: env, Shared: shared, endpoint: endpoint, keeper: keeper, prober: &prober{live: env.Live, paths: shared.Paths},
		yuniKorn: newYuniKornCheck(env, known), labels: &labelAudit{env: env, keyring: shared.Keyring},
	}
	return shared, errors.Join(env.Manager.Add(keeper), policies.addLoop(configuration))
}

// addLoop has the policies reconciled whenever something that they depend on changes.
func (r *reconciler) addLoop(configuration *feed.Feed[string]) error {
	known := r.Facts
	// All policies share one configuration, so they are reconciled together.
	all := loop.Request(identity.ConfigurationName)
	return ctrl.NewControllerManagedBy(r.Manager).Named("usergroupresolution").WithOptions(loop.Options()).
		WatchesRawSource(loop.WhenChanged(known.Resolutions, all)).
		WatchesRawSource(loop.WhenChanged(configuration, all)).
		WatchesRawSource(loop.WhenChanged(r.yuniKorn.mutators, all)).
		WatchesRawSource(source.Func(func(_ context.Context, q loop.Queue) error {
			wake := func() { q.Add(all) }
			// Namespaces change only the counts in status, and may change by the thousand.
			known.Namespaces.OnChange(func(feed.Change[identity.Namespace]) { q.AddAfter(all, 500*time.Millisecond) })
			known.Namespaces.OnRefresh(wake)
			known.Groups.OnRefresh(wake)
			known.Critical.Notify(wake)
			r.labels.wake = func() { q.AddAfter(all, 100*time.Millisecond) }
			known.OwnerRoles.Notify(wake)
			return nil
		})).
		Complete(r)
}

// bindCredentials reads a Secret that the operator has no right to until an admin gives it.
func bindCredentials(env controllers.Env) ldap.ReadCredentials {
	return func(ctx context.Context, name string) (ldap.Credentials, error) {
		key := client.ObjectKey{Namespace: env.Namespace, Name: name}
		var secret corev1.Secret
		err := env.Live.Get(ctx, key, &secret)
		switch {
		case apierrors.IsForbidden(err):
			return ldap.Credentials{}, missingRuleError{
				fmt.Errorf("the operator may not read the Secret %s. Bind a Role in %s to it with the rule "+
					`{apiGroups: [""], resources: [secrets], resourceNames: [%s], verbs: [get]}`, key, key.Namespace, name),
			}
		case err != nil:
			return ldap.Credentials{}, fmt.Errorf("reading the Secret %s: %w", key, err)
		}
		// A Secret that is made from a file usually ends in a line break.
		value := func(key string) string { return strings.TrimRight(string(secret.Data[key]), "\r\n") }
		credentials := ldap.Credentials{
			DN:       value(corev1.BasicAuthUsernameKey),
			Password: value(corev1.BasicAuthPasswordKey),
			Version:  secret.ResourceVersion,
		}
		if credentials.DN == "" || credentials.Password == "" {
			return ldap.Credentials{}, fmt.Errorf(
				"the Secret %s needs the keys username and password, neither of them empty",
				key)
		}
		return credentials, nil
	}
}

// missingRuleError already says which RBAC rule to add.
type missingRuleError struct{ error }
