package webhook

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/lru"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/identity"
	identityfacts "github.com/posture-operator/posture/internal/identity/facts"
	"github.com/posture-operator/posture/internal/identity/ldap"
)

// The outcomes of a request that identity was not able to decide.
const (
	// A request for which something could not be read is failed under failurePolicy Fail, and degraded under Ignore.
	failed    identity.Outcome = "failed"
	degraded  identity.Outcome = "degraded"
	malformed identity.Outcome = "malformed"
	probed    identity.Outcome = "probed"
	// unknownCaller is for a request without the secret that the API server sends.
	unknownCaller identity.Outcome = "unknown_caller"
)

// Keyring holds the keys of seals.
type Keyring interface {
	// SealKeys returns the key to sign with, and all that are trusted.
	SealKeys() (ed25519.PrivateKey, identity.Keys, error)
	// Reload looks for a key that another replica has only just made.
	Reload(ctx context.Context) error
}

// Callers tells the API server from anyone else who reaches the port.
type Callers interface {
	// Accepts reports whether the secret in a request's path is one that the API server sends.
	Accepts(ctx context.Context, secret string) bool
}

// Stamper gathers the facts of a request, asks identity, and carries out the verdict.
type Stamper struct {
	facts       *identityfacts.Facts
	directories *ldap.Directories
	keyring     Keyring
	callers     Callers
	// verified holds the owners whose seal was last found good, since their children come in bursts.
	verified *lru.Cache
}

// NewStamper returns a Stamper, which is an http.Handler.
func NewStamper(known *identityfacts.Facts, directories *ldap.Directories, keyring Keyring, callers Callers) *Stamper {
	return &Stamper{facts: known, directories: directories, keyring: keyring, callers: callers, verified: lru.New(256)}
}

// reply is what the API server is told about a request.
type reply struct {
	outcome identity.Outcome
	// refusal is the reason to give with the HTTP status code. If it is empty, the request is allowed.
	refusal  string
	code     int32
	warnings []string
	patch    []operation
}

func denial(message string) reply {
	return reply{outcome: identity.Denied, code: http.StatusForbidden, refusal: message}
}

func (r *reply) warn(warning string) {
	if warning != "" {
		r.warnings = append(r.warnings, warning)
	}
}

// tolerate applies the failure policy to a fact that could not be read, and reports whether to go on without it.
// A critical pod always goes on, since what could not be read may be waiting for that very pod.
func (r *reply) tolerate(policy *identity.Policy, a *admission, err error, consequence string) bool {
	if !policy.FailsClosed() || a.createsCriticalPod() {
		r.outcome = degraded
		r.warn(fmt.Sprintf("%s: %v", consequence, err))
		return true
	}
	*r = reply{outcome: failed, code: http.StatusServiceUnavailable, refusal: fmt.Sprintf(
		"the creator cannot be recorded: %v. Try again, or see `kubectl describe usergroupresolution %s`", err, policy.Name)}
	return false
}

// answer decides a request that came through the webhook of the named policy. After an error the API server applies
// that webhook's failure policy.
func (s *Stamper) answer(ctx context.Context, name string, a *admission) (reply, error) {
	policies, err := s.facts.Policies(ctx, name)
	if err != nil {
		return reply{}, err
	}
	if a.isProbe() {
		return reply{outcome: probed, patch: probeAnswer}, nil
	}
	policy := policies.Named(name)
	if policy == nil {
		return reply{outcome: identity.Unchanged}, nil // It was deleted, and its webhook is about to be.
	}
	acting, err := s.facts.Acting(ctx, policies, policy, a.Namespace)
	if err != nil {
		return reply{}, err
	}
	// In a namespace that no policy covers, a seal could be planted on an object. So none is made for one.
	covered := acting != nil
	if covered {
		policy = acting
	}
	return s.stamp(ctx, policy, a, covered)
}

// stamp works out the annotations and labels that an object must have, and the patch that gives it them.
func (s *Stamper) stamp(ctx context.Context, policy *identity.Policy, a *admission, maySeal bool) (reply, error) {
	r := a.request()
	verdict, err := s.decide(ctx, policy, a, &r)
	result := reply{outcome: verdict.Outcome}
	if err != nil && !result.tolerate(policy, a, err, "no stamp was inherited") {
		return result, nil
	}
	if verdict.Outcome == identity.Denied {
		return denial(verdict.Message), nil
	}
	result.warn(verdict.Message)
	object := r.Object
	object.Stamp, object.Seal = verdict.Stamp, verdict.Seal
	if verdict.Subject != nil {
		object.Stamp, err = s.resolve(ctx, policy, *verdict.Subject)
		if err != nil && !result.tolerate(policy, a, err, "the stamp lacks groups") {
			return result, nil
		}
		result.warn(verdict.Subject.Warning())
	}
	if verdict.Sign && maySeal {
		if object.Seal, err = s.seal(object, r.Old != nil); err != nil {
			return reply{}, err
		}
	}

	var verifiedStamp string
	if verdict.Sign {
		verifiedStamp = object.Stamp
	}
	labeling, err := s.decideLabels(ctx, policy, a, r, verifiedStamp)
	if err != nil && !result.tolerate(policy, a, err, "the labels were not set") {
		return result, nil
	}
	if labeling.Denied {
		return denial(labeling.Message), nil
	}
	result.warn(labeling.Message)
	meta := a.Object.Metadata
	result.patch = patchMetadata("annotations", meta.Annotations, object.Annotations())
	result.patch = append(result.patch, patchMetadata("labels", meta.Labels, labeling.Labels)...)
	return result, nil
}

// decide fills in what a request needs to be judged. With an error, it returns the verdict that is safe without what
// could not be read: no stamp, or the one there was.
func (s *Stamper) decide(
	ctx context.Context,
	policy *identity.Policy,
	a *admission,
	r *identity.Request,
) (identity.Verdict, error) {
	if r.Object.Kind == identity.Binding {
		return identity.Verdict{Outcome: identity.Restored}, nil
	}
	owner, err := s.owner(ctx, policy, *r)
	restores := policy.Restores(*r)
	if err == nil && restores {
		r.BackupTrust, err = s.check(ctx, r.Object, identity.Keys.CheckBackup)
	}
	if err == nil && policy.BringsNewSeal(*r) {
		var trust identity.Trust
		trust, err = s.check(ctx, r.Object, identity.Keys.Check)
		r.Resealed = trust == identity.Verified
	}
	needsSpec := restores || owner != nil && !owner.Verified || policy.Spec.LegacyLabel.Policy == v1alpha1.LegacyLabelDeny
	if err == nil && r.Old == nil && needsSpec {
		err = a.readSpec(r)
	}
	if err != nil && r.Old == nil {
		return identity.Verdict{}, err
	}
	return policy.Decide(*r, owner), err
}

func (s *Stamper) decideLabels(
	ctx context.Context,
	policy *identity.Policy,
	a *admission,
	r identity.Request,
	stamp string,
) (identity.LabelVerdict, error) {
	var (
		selector labels.Requirements
		err      error
	)
	if owner, found := policy.SelectingOwner(r, stamp); found {
		selector, err = s.facts.SelectorOf(ctx, r.Object.Namespace, owner)
	} else if policy.ChecksSelector(r) {
		selector, err = a.selector(r.Object.Kind)
	}
	if err != nil {
		return policy.DecideLabelsWithoutSelector(r, stamp), err
	}
	return policy.DecideLabels(r, stamp, selector), nil
}

func (s *Stamper) owner(ctx context.Context, policy *identity.Policy, r identity.Request) (*identity.Owner, error) {
	reference, found := policy.Parent(r)
	if !found {
		return nil, nil
	}
	owner, err := s.facts.Owner(ctx, r.Object.Namespace, reference, r.Old != nil)
	if owner == nil {
		return nil, err
	}
	verified, err := s.verify(ctx, *owner)
	if err != nil {
		return nil, err
	}
	return &identity.Owner{Stamp: owner.Stamp, Verified: verified}, nil
}

func (s *Stamper) verify(ctx context.Context, owner identity.Object) (bool, error) {
	if _, known := s.verified.Get(owner); known {
		// Its key may have been revoked since.
		_, keys, err := s.keyring.SealKeys()
		_, trusted := keys.SignerOf(owner.Seal)
		return trusted, err
	}
	trust, err := s.check(ctx, owner, identity.Keys.Check)
	if trust == identity.Verified {
		s.verified.Add(owner, nil)
	}
	return trust == identity.Verified, err
}

// check checks a seal, and once more with fresh keys if its key is not known.
func (s *Stamper) check(
	ctx context.Context,
	object identity.Object,
	how func(identity.Keys, identity.Object) identity.Trust,
) (identity.Trust, error) {
	_, keys, err := s.keyring.SealKeys()
	trust := how(keys, object)
	if err == nil && trust == identity.UnknownKey {
		if err = s.keyring.Reload(ctx); err == nil {
			_, keys, err = s.keyring.SealKeys()
			trust = how(keys, object)
		}
	}
	return trust, err
}

// resolve returns the stamp of a user. With an error it returns the stamp that could be made without what failed.
func (s *Stamper) resolve(ctx context.Context, policy *identity.Policy, subject identity.Stamp) (string, error) {
	var found [][]string
	var failure error
	for _, source := range policy.Spec.Groups.Sources {
		some, err := s.groupsFrom(ctx, policy, source, subject)
		if err != nil && failure == nil {
			failure = err
		}
		found = append(found, some)
	}
	text, err := policy.StampFor(subject.User, found...).Encode()
	if err != nil {
		failure = fmt.Errorf("the stamp of %.128q is too large (%w): narrow spec.groups.include", subject.User, err)
		text, err = identity.Stamp{User: subject.User}.WithGroup().Encode()
	}
	return text, errors.Join(failure, err)
}

func (s *Stamper) groupsFrom(
	ctx context.Context,
	policy *identity.Policy,
	source v1alpha1.GroupSource,
	subject identity.Stamp,
) ([]string, error) {
	switch source {
	case v1alpha1.GroupsFromOpenShift:
		return s.facts.Groups.Of(ctx, subject.User)
	case v1alpha1.GroupsFromLDAP:
		directory, err := s.directories.For(policy.Name, policy.Spec.Groups.LDAP)
		if err != nil {
			return nil, err
		}
		return directory.Groups(ctx, subject.User)
	default:
		return subject.Groups, nil
	}
}

func (s *Stamper) seal(object identity.Object, stored bool) (string, error) {
	key, _, err := s.keyring.SealKeys()
	switch {
	case err != nil:
		return "", err
	case stored:
		return identity.SealExisting(key, object), nil
	default:
		return identity.SealNew(key, object, time.Now()), nil
	}
}
