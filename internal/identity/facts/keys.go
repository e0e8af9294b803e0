package facts

import (
	"context"
	"errors"
	"fmt"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
)

// PublishedSealKeys reads the keys that seals are checked with. There are none while no UserGroupResolution exists.
//
// The webhook configuration has them first, but also holds the secret of the webhook's path. So the policies' status
// repeats them for everyone who must not read that.
func PublishedSealKeys(ctx context.Context, reader client.Reader) (identity.Keys, error) {
	var configuration admissionregistrationv1.MutatingWebhookConfiguration
	err := reader.Get(ctx, client.ObjectKey{Name: identity.ConfigurationName}, &configuration)
	published := configuration.Annotations[identity.KeysKey]
	if apierrors.IsForbidden(err) {
		published, err = keysInStatus(ctx, reader)
	}
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the keys that verify stamps: %w", err)
	}
	return identity.ParseKeys(published), nil
}

func keysInStatus(ctx context.Context, reader client.Reader) (string, error) {
	var policies v1alpha1.UserGroupResolutionList
	if err := reader.List(ctx, &policies); err != nil || len(policies.Items) == 0 {
		return "", err
	}
	for _, policy := range policies.Items {
		if policy.Status.PublicSealKeys != "" {
			return policy.Status.PublicSealKeys, nil
		}
	}
	return "", errors.New("no UserGroupResolution has them in its status yet")
}
