package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/identity"
	identityfacts "github.com/posture-operator/posture/internal/identity/facts"
	"github.com/posture-operator/posture/internal/identity/pki"
)

// The one webhook configuration. It is created by an apply (patch), for which RBAC can limit create by name:
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations,resourceNames=posture,verbs=get;list;watch;create;patch;update;delete
// Finding the ClusterRoles that are to own it, so that it goes when the operator is removed:
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterroles;clusterrolebindings,verbs=list;watch
// The Service that the configuration must not outlive:
// +kubebuilder:rbac:groups="",namespace=posture-system,resources=services,resourceNames=posture-webhook,verbs=get;list;watch

// uninstallGrace is how long after its ClusterRoles have gone the operator takes it that it is being removed. An API
// server may honor them for a moment longer, and a configuration created then would be left behind for good.
const uninstallGrace = 10 * time.Second

var errBeingRemoved = errors.New(
	"the operator's ClusterRole is being deleted, so the webhook configuration is not created",
)

type webhookConfiguration = admissionregistrationv1.MutatingWebhookConfiguration

// webhookKeeper keeps the keys and the webhook configuration in step. Only the leader decides which webhooks there are.
// The CA bundle, the path's secret, the seal keys and the owners cannot wait for an election, so every replica keeps
// those.
type webhookKeeper struct {
	live    client.Client
	keyring *Keyring
	paths   *Paths
	facts   *identityfacts.Facts
	// behindService is false when the API server is given a URL.
	behindService bool
	wake          chan struct{}

	mu sync.Mutex
	// lastOwned is when the operator last had a ClusterRole to own the configuration.
	lastOwned time.Time
	// wanted names the webhooks that this replica last chose as the leader.
	wanted  string
	repairs identity.RepairLimit
	// rival is the field manager of the writer that the repairs are against, if it is known.
	rival string
}

func (k *webhookKeeper) NeedLeaderElection() bool { return false }

func (k *webhookKeeper) syncSoon() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// Start polls, because a watch on the Secret would need more than the permission to get it.
func (k *webhookKeeper) Start(ctx context.Context) error {
	log := ctrl.Log.WithName("webhook")
	ctx = ctrl.LoggerInto(ctx, log)
	reported := ""
	for {
		wait := k.keyring.settings.Poll()
		err := k.sync(ctx, nil)
		switch {
		case err == nil, ctx.Err() != nil, errors.Is(err, identityfacts.ErrServiceGone):
			reported = ""
		case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
			wait = 20 * time.Millisecond // Another replica took the step.
		default:
			wait = min(wait, time.Second)
			if err.Error() != reported {
				reported = err.Error()
				log.Error(err, "Cannot keep the webhook's certificate and configuration up to date")
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-k.wake:
		case <-time.After(wait):
		}
	}
}

// A choice is given the stored webhooks, and returns those that there should be. goal changes only when the policies
// ask for other webhooks.
type choice func(stored []identity.Webhook) (webhooks []identity.Webhook, goal string)

// sync makes one pass. Without a choice, it keeps the webhooks that there are.
func (k *webhookKeeper) sync(ctx context.Context, choose choice) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()

	// The configuration is read before the Secret. Its write then fails if a newer bundle has been published since.
	stored, readErr := readConfiguration(ctx, k.live)
	var webhooks []identity.Webhook
	if stored != nil {
		webhooks = stored.DeepCopy().Webhooks
	}
	published := bundlesOf(webhooks)
	if readErr != nil {
		published = [][]byte{nil}
	} else {
		k.paths.read(webhooks)
	}
	if choose != nil {
		webhooks, k.wanted = choose(webhooks)
	}
	var (
		serviceOwners []metav1.OwnerReference
		serviceErr    error
	)
	if readErr == nil {
		if choose != nil && len(webhooks) == 0 {
			return k.remove(ctx, stored, "no policy needs it")
		}
		serviceOwners, serviceErr = k.serviceOwners(ctx, webhooks)
		if errors.Is(serviceErr, identityfacts.ErrServiceGone) {
			return cmp.Or(k.remove(ctx, stored, serviceErr.Error()), serviceErr)
		}
	}

	state, keys, err := k.keyring.renew(ctx, keysOn(stored), pki.Holds(published...))
	if err != nil {
		return err
	}
	defer k.keyring.serve(state)
	// A Service that cannot be read is a reason to create nothing, but not to let the bundle expire.
	if readErr != nil || len(webhooks) == 0 || stored == nil && serviceErr != nil {
		return cmp.Or(readErr, serviceErr)
	}
	secret, isNewSecret := k.paths.next(choose != nil)
	for i := range webhooks {
		identity.SetPathSecret(&webhooks[i], secret)
		webhooks[i].ClientConfig.CABundle = state.Bundle()
	}
	updated := configurationWith(stored, webhooks, keys)
	// Never remove the last owner: the garbage collector deletes the configuration only if it names one that is gone.
	owners, err := k.owners(ctx, serviceOwners)
	switch {
	case stored == nil && err != nil:
		return err
	case len(owners) > 0 && serviceErr == nil:
		updated.OwnerReferences = owners
	}
	if err := k.write(ctx, stored, updated, isNewSecret); err != nil {
		k.paths.writeFailed(err)
		return err
	}
	k.paths.wrote(secret)
	if k.repairs.Unsettled(time.Now()) {
		return contestedError{k.rival}
	}
	return serviceErr
}

// serviceOwners returns the owners of the Service that some webhooks need, if they need one.
func (k *webhookKeeper) serviceOwners(
	ctx context.Context,
	webhooks []identity.Webhook,
) ([]metav1.OwnerReference, error) {
	if !k.behindService || len(webhooks) == 0 {
		return nil, nil
	}
	service, err := k.facts.Service(ctx)
	if err != nil {
		return nil, err
	}
	return service.OwnerReferences, nil
}

func bundlesOf(webhooks []identity.Webhook) [][]byte {
	bundles := make([][]byte, len(webhooks))
	for i, webhook := range webhooks {
		bundles[i] = webhook.ClientConfig.CABundle
	}
	return bundles
}

func configurationWith(
	stored *webhookConfiguration,
	webhooks []identity.Webhook,
	keys identity.KeyList,
) *webhookConfiguration {
	updated := &webhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: identity.ConfigurationName, Labels: loop.RuntimeLabels()},
	}
	if stored != nil {
		updated = stored.DeepCopy()
	}
	updated.Webhooks = webhooks
	keys.Annotate(&updated.ObjectMeta)
	// Restored from a backup, it would refuse pods before the operator runs, and would have lost its owners.
	metav1.SetMetaDataLabel(&updated.ObjectMeta, "velero.io/exclude-from-backup", "true")
	return updated
}

// owners returns none, and no error, for an operator that runs with an admin's rights.
func (k *webhookKeeper) owners(
	ctx context.Context,
	serviceOwners []metav1.OwnerReference,
) ([]metav1.OwnerReference, error) {
	ownerRoles, err := k.facts.OwnerRoles.List(ctx)
	if len(ownerRoles) > 0 {
		k.lastOwned = time.Now()
	}
	var owners []metav1.OwnerReference
	for _, role := range identity.DeletedWithService(ownerRoles, serviceOwners) {
		if !role.Deleting {
			// blockOwnerDeletion would need the right to update the role's finalizers.
			owners = append(owners, metav1.OwnerReference{
				APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole", Name: role.Name, UID: role.UID,
			})
		}
	}
	if len(owners) == 0 && time.Since(k.lastOwned) < uninstallGrace {
		return nil, cmp.Or(err, errBeingRemoved)
	}
	return owners, err
}

func (k *webhookKeeper) remove(ctx context.Context, stored *webhookConfiguration, reason string) error {
	k.repairs = identity.RepairLimit{}
	k.keyring.learn(keysOn(stored))
	if stored == nil {
		return nil
	}
	err := k.live.Delete(ctx, stored, client.Preconditions{UID: &stored.UID})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the MutatingWebhookConfiguration %s: %w", stored.Name, err)
	}
	ctrl.LoggerFrom(ctx).Info("Deleted the webhook configuration", "reason", reason)
	return nil
}

// readConfiguration returns nil if there is none.
func readConfiguration(ctx context.Context, live client.Reader) (*webhookConfiguration, error) {
	var configuration webhookConfiguration
	err := live.Get(ctx, client.ObjectKey{Name: identity.ConfigurationName}, &configuration)
	switch {
	case err == nil:
		return &configuration, nil
	case apierrors.IsNotFound(err):
		return nil, nil
	default:
		return nil, fmt.Errorf("reading the MutatingWebhookConfiguration %s: %w", identity.ConfigurationName, err)
	}
}
