package tlsprofile

import (
	"errors"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Origin is the object, or the named profile, that an expectation comes from.
type Origin struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Expectation is what a server should accept, and who says so.
type Expectation struct {
	From Origin `json:"from"`
	Settings

	// AtLeast makes the settings a floor, so that a stricter server passes.
	AtLeast bool `json:"atLeast,omitempty"`
	// FIPS means that the server is known to run in FIPS mode, and may refuse what that forbids.
	FIPS bool `json:"fips,omitempty"`
	// Adjustments are the ways in which the clamp made the settings differ from what the origin says.
	Adjustments []v1alpha1.TLSAdjustment `json:"adjustments,omitempty"`
}

// Expect returns the expectation that a kubelet has just this clamped profile.
func (r Result) Expect(from Origin) *Expectation {
	changesNothing := []string{
		v1alpha1.ReasonProfileDefaulted, v1alpha1.ReasonCiphersRespelled,
		v1alpha1.ReasonCiphersRepeated, v1alpha1.ReasonCiphersDropped,
	}
	return &Expectation{From: from, Settings: r.Kubelet, Adjustments: slices.DeleteFunc(slices.Clone(r.Adjustments),
		func(a v1alpha1.TLSAdjustment) bool { return slices.Contains(changesNothing, a.Reason) })}
}

// Floor returns the expectation that a server is at least as strict as a profile, which is not clamped. It has
// the groups of a Custom profile, but not those of a named one, which no kubelet is ever given.
func Floor(from Origin, profile *configv1.TLSSecurityProfile) (*Expectation, error) {
	var r Result
	err := r.readRequested(profile)
	if err == nil {
		err = checkVersion(r.Requested.MinTLSVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("in the profile of %s %s, %w", from.Kind, from.Name, err)
	}
	settings := Settings{MinVersion: r.Requested.MinTLSVersion}
	for _, name := range r.Requested.Ciphers {
		// The platform drops any other spelling. A suite that Go lacks stays, since not every server is written in Go.
		suite, found := LookUpSuite(name)
		if found && suite.OpenSSL == name {
			settings.CipherSuites = append(settings.CipherSuites, suite.IANA)
		}
	}
	for _, name := range r.Groups {
		if group, found := LookUpGroup(string(name)); found {
			settings.CurvePreferences = append(settings.CurvePreferences, group.Number)
		}
	}
	return &Expectation{From: from, Settings: settings, AtLeast: true}, nil
}

// Floor is the cluster's own profile, or nil if it has no APIServer.
func (c *Cluster) Floor() (*Expectation, error) {
	if c.APIServer == nil {
		return nil, nil
	}
	return Floor(Origin{"APIServer", c.APIServer.Name}, c.APIServer.Spec.TLSSecurityProfile)
}

// ExpectationOf is what a policy's kubelets should have. That needs no pools, so it is known on plain Kubernetes too.
func (c *Cluster) ExpectationOf(policy *v1alpha1.TLSProfilePolicy) (*Expectation, error) {
	var plan Plan
	plan.resolveProfile(c, policy)
	if plan.Refusal != nil {
		plan.Err = errors.New(plan.Refusal.Message)
	}
	if plan.Err != nil {
		return nil, fmt.Errorf("TLSProfilePolicy %s has no profile to compare with: %w", policy.Name, plan.Err)
	}
	return plan.Profile.Expect(Origin{policyKind, policy.Name}), nil
}

// On returns the expectation for the nodes of a pool, which need not exist.
func (c *Cluster) On(pool string, expected Expectation) *Expectation {
	found := c.pool(pool)
	expected.FIPS = found != nil && found.FIPS
	return &expected
}

// PolicyFor returns the policy that acts on a pool or, failing that, on the pool whose kubelet.conf it inherits. It is
// nil if there is none, if it hands the pool back, or if there is no such pool.
func (c *Cluster) PolicyFor(name string) *v1alpha1.TLSProfilePolicy {
	pool := c.pool(name)
	if pool == nil {
		return nil
	}
	policy := c.ActingPolicy(pool)
	for i := range c.Pools {
		if policy == nil && pool.inheritsFrom(&c.Pools[i]) {
			policy = c.ActingPolicy(&c.Pools[i])
		}
	}
	if policy != nil && policy.Spec.HandBack {
		return nil
	}
	return policy
}
