package tlscmd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/cmdkit"
	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/tlsprofile"
)

// expectation is the settings that a kubelet should have, and who says so.
type expectation struct {
	From output.ObjectRef `json:"from"`
	tlsprofile.Settings
}

// target is a server to shake hands with.
type target struct {
	Node string `json:"node,omitempty"`
	Pool string `json:"pool,omitempty"`
	// Address is empty for a node that reports none.
	Address  string       `json:"address"`
	Expected *expectation `json:"expected,omitempty"`
}

// parseAddress takes HOST, HOST:PORT or an https URL.
func parseAddress(typed string) (target, error) {
	address := strings.TrimSuffix(strings.TrimPrefix(typed, "https://"), "/")
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = strings.Trim(address, "[]"), strconv.Itoa(tlsprofile.KubeletPort)
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 || host == "" || strings.ContainsAny(host, "/, ") || strings.Contains(host, ":") && net.ParseIP(host) == nil {
		return target{}, cmdkit.Exitf(cmdkit.ExitUsage, "%q is no address: give HOST or HOST:PORT", typed)
	}
	return target{Address: net.JoinHostPort(host, port)}, nil
}

// nodeTargets returns the selected nodes, each with its pool.
func nodeTargets(ctx context.Context, c client.WithWatch, selector labels.Selector, cluster *tlsprofile.Cluster) ([]target, error) {
	var nodes []tlsprofile.Node
	source := feed.Source{Client: c, Resource: "nodes", List: &corev1.NodeList{}, Options: []client.ListOption{client.MatchingLabelsSelector{Selector: selector}}}
	if err := feed.ListInto(&nodes, source, tlsprofile.NewNode)(ctx); err != nil {
		return nil, err
	}
	if len(nodes) == 0 {
		return nil, errors.New("found no node to verify")
	}
	targets := make([]target, len(nodes))
	for i, n := range nodes {
		targets[i] = target{Node: n.Name, Address: n.Address, Pool: cluster.PoolOfNode(n)}
	}
	return targets, nil
}

// expectationOf is what a policy's kubelets should have. That needs no pools, so it is known on plain Kubernetes too.
func expectationOf(cluster *tlsprofile.Cluster, policy *v1alpha1.TLSProfilePolicy) (*expectation, error) {
	plan := cluster.Plan(policy, time.Now())
	switch {
	case plan.Profile.Kubelet.MinVersion != "":
		return &expectation{output.ObjectRef{Kind: "TLSProfilePolicy", Name: policy.Name}, plan.Profile.Kubelet}, nil
	case plan.Refusal != nil:
		return nil, fmt.Errorf("TLSProfilePolicy %s has no profile to compare with. %s", policy.Name, plan.Refusal.Message)
	default:
		return nil, fmt.Errorf("finding the profile of TLSProfilePolicy %s: %w", policy.Name, plan.Err)
	}
}

// expectPoolPolicies gives each target the profile of the policy that acts on its pool.
func expectPoolPolicies(cluster *tlsprofile.Cluster, targets []target) error {
	for i := range cluster.Pools {
		pool := &cluster.Pools[i]
		policy := cluster.ActingPolicy(pool)
		if policy == nil || !slices.ContainsFunc(targets, func(t target) bool { return t.Pool == pool.Name }) {
			continue
		}
		expected, err := expectationOf(cluster, policy)
		if err != nil {
			return err
		}
		for j := range targets {
			if targets[j].Pool == pool.Name {
				targets[j].Expected = expected
			}
		}
	}
	return nil
}
