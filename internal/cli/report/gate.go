package report

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/cmdkit"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// gate is a value of --fail-on.
type gate string

const (
	gateBlockers   gate = "blockers"
	gateDrift      gate = "drift"
	gateBaseline   gate = "baseline"
	gatePrivileged gate = "privileged"
	gateTLS        gate = "tls"
)

func gates() []gate { return []gate{gateBlockers, gateDrift, gateBaseline, gatePrivileged, gateTLS} }

func (g gate) stops(namespace podsecurity.Assessment) bool {
	switch g {
	case gateBlockers:
		return len(namespace.Blockers) > 0
	case gateDrift:
		return namespace.Drifts()
	case gateBaseline, gatePrivileged:
		return !podsecurity.Looser(podsecurity.Level(g), namespace.Needed)
	default:
		return false
	}
}

// check returns what the gates found, as an error. The platform's pods are privileged, and nobody here can mend that.
func (a reportAnswer) check(gates []gate, spareThePlatform bool) error {
	var found, unknown []string
	for _, g := range gates {
		var names []string
		for _, namespace := range a.Namespaces {
			switch {
			case g == gateTLS, spareThePlatform && namespace.Sync.Reason == string(podsecurity.ExemptPayload) && namespace.Name != metav1.NamespaceDefault:
			case g.stops(namespace):
				names = append(names, namespace.Name)
			case namespace.Needed == "" && namespace.Source == v1alpha1.SourceSCC && (g != gateBlockers || namespace.Target == ""):
				unknown = append(unknown, namespace.Name)
			}
		}
		for _, pool := range a.Pools {
			if g == gateTLS && pool.Policy != "" && pool.State != string(v1alpha1.PoolDone) {
				names = append(names, "pool "+pool.Name)
			}
		}
		if len(names) > 0 {
			found = append(found, fmt.Sprintf("%s in %s", g, words.Some(names, 5)))
		}
	}
	switch {
	case len(found) > 0:
		return cmdkit.Exitf(cmdkit.ExitFindings, "failed: %s", strings.Join(found, "; "))
	case len(unknown) > 0:
		return cmdkit.Exitf(cmdkit.ExitUnknown, "unknown: no level can be told yet for %s", words.Some(words.SortedSet(unknown), 5))
	case len(gates) > 0:
		return cmdkit.NotJudgedError(a.NotJudged)
	default:
		return nil
	}
}
