package stamping

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/controllers/internal/loop"
	"github.com/posture-operator/posture/internal/facts/stamps"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/pki"
)

// The one webhook configuration. It is created by an apply (patch), for which RBAC can limit create by name:
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations,resourceNames=posture,verbs=get;list;watch;create;patch;update;delete
// Finding the ClusterRoles that are to own it, so that it goes when the operator is removed:
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterroles;clusterrolebindings,verbs=list;watch

// uninstallGrace is how long after its ClusterRoles have gone the operator takes it that it is being removed. An API
// server may honor them for a moment longer, and a configuration created then would be left behind for good.
const uninstallGrace = 10 * time.Second

var errBeingRemoved = errors.New("the operator's ClusterRole is being deleted, so the webhook configuration is not created")

type (
	webhookConfiguration = admissionregistrationv1.MutatingWebhookConfiguration
	webhookEntry         = identity.Webhook
)

// webhookKeeper keeps the keys and the webhook configuration in step. Only the leader decides which webhooks there are.
// The CA bundle, the seal keys and the owners cannot wait for an election, so every replica keeps those.
type webhookKeeper struct {
	live       client.Client
	keyring    *Keyring
	ownerRoles *stamps.OwnerRoles
	wake       chan struct{}

	mu sync.Mutex
	// lastOwned is when the operator last had a ClusterRole to own the configuration.
	lastOwned time.Time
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
		switch err := k.sync(ctx, nil); {
		case err == nil || ctx.Err() != nil:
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

// sync makes one pass. choose, if not nil, is given the present webhooks and returns those that there should be.
func (k *webhookKeeper) sync(ctx context.Context, choose func([]webhookEntry) []webhookEntry) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()

	// The configuration is read before the Secret. Its write then fails if a newer bundle has been published since.
	stored, readErr := readConfiguration(ctx, k.live)
	var webhooks []webhookEntry
	if stored != nil {
		webhooks = stored.DeepCopy().Webhooks
	}
	published := bundlesOf(webhooks)
	if readErr != nil {
		published = [][]byte{nil}
	}
	if choose != nil {
		webhooks = choose(webhooks)
		if len(webhooks) == 0 && readErr == nil {
			return k.remove(ctx, stored)
		}
	}
	state, err := k.keyring.renew(ctx, pki.Holds(published...))
	if err != nil {
		return err
	}
	keys := k.keyring.trust(stored, state.SealKey)
	defer k.keyring.serve(state)
	if readErr != nil || len(webhooks) == 0 {
		return readErr
	}
	for i := range webhooks {
		webhooks[i].ClientConfig.CABundle = state.Bundle()
	}
	return k.write(ctx, stored, webhooks, keys)
}

func bundlesOf(webhooks []webhookEntry) [][]byte {
	bundles := make([][]byte, len(webhooks))
	for i, webhook := range webhooks {
		bundles[i] = webhook.ClientConfig.CABundle
	}
	return bundles
}

func (k *webhookKeeper) write(ctx context.Context, stored *webhookConfiguration, webhooks []webhookEntry, keys identity.Keys) error {
	updated := &webhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: identity.ConfigurationName, Labels: runtimeLabels()}}
	if stored != nil {
		updated = stored.DeepCopy()
	}
	updated.Webhooks = webhooks
	metav1.SetMetaDataAnnotation(&updated.ObjectMeta, identity.KeysKey, keys.String())
	// Never remove the last owner: the garbage collector deletes the configuration only if it names one that is gone.
	owners, ownersErr := k.owners(ctx)
	if len(owners) > 0 {
		updated.OwnerReferences = owners
	}
	var err error
	switch {
	case stored == nil && ownersErr != nil:
		return ownersErr
	case stored == nil:
		err = createByName(ctx, k.live, updated)
	case equality.Semantic.DeepEqual(stored, updated):
		return nil
	default:
		err = k.live.Update(ctx, updated)
	}
	if err != nil {
		return fmt.Errorf("writing the MutatingWebhookConfiguration %s: %w", updated.Name, err)
	}
	ctrl.LoggerFrom(ctx).Info("Wrote the webhook configuration", "webhooks", len(webhooks), "owners", len(updated.OwnerReferences))
	return nil
}

// owners returns none, and no error, for an operator that runs with an admin's rights.
func (k *webhookKeeper) owners(ctx context.Context) ([]metav1.OwnerReference, error) {
	ownerRoles, err := k.ownerRoles.List(ctx)
	if len(ownerRoles) > 0 {
		k.lastOwned = time.Now()
	}
	var owners []metav1.OwnerReference
	for _, role := range ownerRoles {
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

func (k *webhookKeeper) remove(ctx context.Context, stored *webhookConfiguration) error {
	if stored == nil {
		return nil
	}
	if err := k.live.Delete(ctx, stored, client.Preconditions{UID: &stored.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the MutatingWebhookConfiguration %s: %w", stored.Name, err)
	}
	ctrl.LoggerFrom(ctx).Info("Deleted the webhook configuration, since no policy needs it")
	return nil
}

// readConfiguration returns nil if there is none.
func readConfiguration(ctx context.Context, live client.Reader) (*webhookConfiguration, error) {
	var configuration webhookConfiguration
	switch err := live.Get(ctx, client.ObjectKey{Name: identity.ConfigurationName}, &configuration); {
	case err == nil:
		return &configuration, nil
	case apierrors.IsNotFound(err):
		return nil, nil
	default:
		return nil, fmt.Errorf("reading the MutatingWebhookConfiguration %s: %w", identity.ConfigurationName, err)
	}
}

// runtimeLabels must not include app.kubernetes.io/instance, by which Argo CD would take an object for its own to prune.
func runtimeLabels() map[string]string {
	return map[string]string{"app.kubernetes.io/managed-by": loop.FieldManager}
}

// createByName creates an object with an apply. Unlike a POST it has the name in its URL, where RBAC can see it.
func createByName(ctx context.Context, live client.Client, object client.Object) error {
	kind, err := live.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	object.GetObjectKind().SetGroupVersionKind(kind)
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return live.Patch(ctx, object, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner(loop.FieldManager))
}
