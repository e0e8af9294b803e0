package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	kubeversion "k8s.io/apimachinery/pkg/util/version"
	componentversion "k8s.io/component-base/version"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	"github.com/posture-operator/posture/internal/tlsprofile"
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

func gates() []gate {
	return []gate{gateBlockers, gateDrift, gateBaseline, gatePrivileged, gateUnenforced, gateTLS}
}

// gatekeeper holds an answer against gates. A gate passes only if it had something to check, and could check all of it.
type gatekeeper struct {
	answer
	// inventories holds that of each destination.
	inventories map[string]*assess.Inventory
	now         time.Time

	// failed, unknown and warnings are sentences.
	failed, unknown, warnings []string
}

// check returns what the gates found as an error, and what to warn of.
func (a answer) check(
	gates []gate, inventories map[string]*assess.Inventory, now time.Time,
) (warnings []string, err error) {
	if len(gates) == 0 {
		return nil, nil
	}
	k := gatekeeper{answer: a, inventories: inventories, now: now}
	namespaces := a.Where(func(n overview.Namespace) bool { return !n.IsPlatform })
	for _, g := range gates {
		switch g {
		case gateTLS:
			k.checkPools()
		case gateUnenforced:
			k.checkEnforced(namespaces)
		default:
			k.checkNamespaces(g, namespaces)
		}
	}
	if slices.ContainsFunc(gates, func(g gate) bool { return g != gateTLS }) {
		k.nameExceptions(namespaces)
		k.checkVersion()
		unread := k.unreadFor(gates)
		if len(unread) > 0 {
			k.unknown = append(k.unknown, "not everything could be read: "+words.Some(unread, 5))
		}
	}
	switch {
	case len(k.failed) > 0:
		err = exit.Errorf(exit.Findings, "failed: %s", strings.Join(k.failed, "; "))
	case len(a.NotJudged) > 0:
		err = exit.IfNotJudged(a.NotJudged)
	case len(k.unknown) > 0:
		err = exit.Errorf(exit.Unknown, "unknown: %s", strings.Join(slices.Compact(k.unknown), "; "))
	}
	return k.warnings, err
}

// checkVersion keeps a gate from vouching for standards that are newer than this build.
func (k *gatekeeper) checkVersion() {
	newest := kubeversion.MustParse(componentversion.DefaultKubeBinaryVersion)
	asked, err := kubeversion.ParseGeneric(k.About.Filter.Version)
	if err == nil && asked.GreaterThan(newest) {
		const message = "this posture knows the standards up to v%s, and not those of %s: use a newer one"
		k.unknown = append(k.unknown, fmt.Sprintf(message, newest, k.About.Filter.Version))
	}
}

func (k *gatekeeper) fail(g gate, names []string) {
	if len(names) > 0 {
		k.failed = append(k.failed, fmt.Sprintf("%s in %s", g, words.Some(names, 5)))
	}
}

func (k *gatekeeper) nothingToCheck(g gate, why string) {
	k.unknown = append(k.unknown, fmt.Sprintf("--fail-on %s had nothing to check: %s", g, why))
}

func (k *gatekeeper) checkPools() {
	var behind []string
	for _, pool := range k.Pools {
		if pool.Fails {
			behind = append(behind, "pool "+pool.Name)
		}
	}
	for _, object := range k.LeftBehind {
		if object.State == tlsprofile.LeftStale {
			behind = append(behind, "KubeletConfig "+object.Name)
		}
	}
	k.fail(gateTLS, behind)
	hasProfile := func(pool poolReport) bool { return pool.Policy != "" && pool.State != v1alpha1.ReasonHandedBack }
	if len(k.Pools) == 0 {
		k.nothingToCheck(gateTLS, "the cluster has no MachineConfigPool")
	} else if !slices.ContainsFunc(k.Pools, hasProfile) {
		k.nothingToCheck(gateTLS, "no TLSProfilePolicy selects a pool")
	}
}

func (k *gatekeeper) checkNamespaces(g gate, namespaces []overview.Namespace) {
	var failing, undecided, untargeted []string
	checked := 0
	for _, n := range namespaces {
		switch {
		case k.fails(g, n):
			failing = append(failing, n.Title())
		case n.Needed == "" && n.Source == v1alpha1.SourceSCC && (g != gateBlockers || n.Target == ""):
			undecided = append(undecided, n.Title())
		case g == gateBlockers && k.About.Filter.Level == "" && !n.HasOutsideTarget():
			if n.Needed != "" && k.hasAnythingFor(g, n) {
				untargeted = append(untargeted, n.Title())
			}
		case k.hasAnythingFor(g, n):
			checked++
		}
	}
	k.fail(g, failing)
	switch {
	case len(undecided) > 0:
		k.unknown = append(k.unknown, "no level can be told yet for "+words.Some(undecided, 5))
	case len(untargeted) > 0 && k.Files != nil:
		// Another namespace's level must not let these pass. A cluster always has some that nobody has given one.
		k.nothingToCheck(
			g, fmt.Sprintf("no label or policy sets a level in %s, so give one with --level", words.Some(untargeted, 5)),
		)
	case checked+len(failing) > 0:
		if len(untargeted) > 0 {
			k.warnings = append(k.warnings, fmt.Sprintf(
				"--fail-on blockers cannot fail in %s, where no label or policy sets a level: give one with --level",
				words.Some(untargeted, 5),
			))
		}
	default:
		k.nothingToCheck(g, k.whyNoneWasChecked(namespaces))
	}
}

func (k *gatekeeper) whyNoneWasChecked(namespaces []overview.Namespace) string {
	switch {
	case k.Files != nil:
		return "no workload was found"
	case len(namespaces) > 0:
		return "no label or policy sets a level, so give one with --level"
	default:
		return "every namespace is the platform's own"
	}
}

// hasAnythingFor is false for a namespace of which files hold too little. In a cluster, an empty one is known to be
// empty.
func (k *gatekeeper) hasAnythingFor(g gate, n overview.Namespace) bool {
	inventory := k.inventories[n.Destination]
	return k.Files == nil || len(inventory.Facts(n.Name).Workloads) > 0 || g != gateBlockers && n.Needed != ""
}

func (k *gatekeeper) fails(g gate, n overview.Namespace) bool {
	switch g {
	case gateBlockers:
		return len(n.Blockers) > 0
	case gateDrift:
		return n.Drifts()
	default:
		needs := n.NeedsAtLeast(podsecurity.Level(g)) || hasUnadmitted(n) || k.workloadsNeed(podsecurity.Level(g), n)
		return needs && !k.acceptedAt[levelGate{g, n.Destination, n.Name}]
	}
}

// workloadsNeed looks past the SCCs among files. They may be only some of the cluster's, and so must not vouch for a
// workload that they would not admit.
func (k *gatekeeper) workloadsNeed(level podsecurity.Level, n overview.Namespace) bool {
	if k.Files == nil || n.Source != v1alpha1.SourceSCC || k.About.Filter.Source != "" {
		return false
	}
	return len(assessBelow(level, k.inventories[n.Destination], n.Name, k.About.Filter.Version, k.now).Blockers) > 0
}

// nameExceptions leaves a trace in a job's log of what the gates let through.
func (k *gatekeeper) nameExceptions(namespaces []overview.Namespace) {
	count := 0
	for _, n := range namespaces {
		if !n.Exception.Allows(podsecurity.Restricted) && len(n.WorkloadExceptions) == 0 {
			continue
		}
		count++
		if count <= linesShown {
			k.warnings = append(k.warnings, fmt.Sprintf("in %s, %s", n.Title(), words.Some(n.Exceptions(), 3)))
		}
	}
	if count > linesShown {
		k.warnings = append(
			k.warnings, fmt.Sprintf("%d more namespaces have an exception; -o json lists them all", count-linesShown),
		)
	}
}
