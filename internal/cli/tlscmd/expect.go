package tlscmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/tlsprofile"
)

// floor is a value of --at-least.
type floor string

const (
	// floorCluster is the APIServer's profile.
	floorCluster floor = "cluster"
	// floorPolicy is whatever the server would be compared with anyway.
	floorPolicy floor = "policy"
)

var floors = []floor{
	floor(configv1.TLSProfileOldType),
	floor(configv1.TLSProfileIntermediateType),
	floor(configv1.TLSProfileModernType),
	floorCluster,
	floorPolicy,
}

// expectedWithoutCluster returns what -f or a named floor expects of all servers, or nil.
func (v *verify) expectedWithoutCluster(ctx context.Context) (*tlsprofile.Expectation, error) {
	switch {
	case len(v.profile.files) > 0:
		return v.profile.expectation(ctx, v.streams)
	case v.atLeast == "" || v.atLeast == floorCluster || v.atLeast == floorPolicy:
		return nil, nil
	}
	return tlsprofile.Floor(
		tlsprofile.Origin{Kind: "Profile", Name: string(v.atLeast)},
		&configv1.TLSSecurityProfile{Type: configv1.TLSProfileType(v.atLeast)},
	)
}

// expectedByCluster returns what the cluster expects of the nodes of a pool, or with no pool, of any other server. It
// is nil where there is neither a policy nor a profile of the cluster's own.
func (v *verify) expectedByCluster(state *tlsprofile.Cluster, pool string) (*tlsprofile.Expectation, error) {
	if v.policy != "" {
		at := slices.IndexFunc(state.Policies, func(policy v1alpha1.TLSProfilePolicy) bool { return policy.Name == v.policy })
		if at < 0 {
			return nil, fmt.Errorf("there is no TLSProfilePolicy %s", v.policy)
		}
		return state.ExpectationOf(&state.Policies[at])
	}
	policy := state.PolicyFor(pool)
	if policy != nil && v.atLeast != floorCluster {
		return state.ExpectationOf(policy)
	}
	err := state.APIServerErr
	switch {
	case err != nil && !errors.Is(err, kube.ErrAPIMissing):
		return nil, err
	case state.APIServer == nil && v.atLeast == floorCluster:
		return nil, errors.New(
			"the cluster has no TLS profile, which OpenShift keeps in APIServer cluster: " +
				"name one, as in --at-least Intermediate",
		)
	}
	return state.Floor()
}

// expect gives each target the expectation for all, if there is one, and else the cluster's for its pool.
func (v *verify) expect(state *tlsprofile.Cluster, targets []endpoint, ofAll *tlsprofile.Expectation) (err error) {
	byPool := map[string]*tlsprofile.Expectation{}
	for i, t := range targets {
		expected, known := byPool[t.Pool]
		if !known {
			expected = ofAll
			if expected == nil {
				if expected, err = v.expectedByCluster(state, t.Pool); err != nil {
					return err
				}
			}
			if expected != nil {
				expected = state.On(t.Pool, *expected)
				expected.AtLeast = expected.AtLeast || v.atLeast != ""
			}
			byPool[t.Pool] = expected
		}
		targets[i].Expected = expected
	}
	return nil
}
