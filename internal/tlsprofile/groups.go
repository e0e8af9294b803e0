package tlsprofile

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/words"
)

// Group is a key exchange group.
type Group struct {
	// Name is a profile's, and IANA's but for the letter case of x25519.
	Name configv1.TLSGroup
	// Number is IANA's.
	Number int32
}

var p256 = Group{configv1.TLSGroupSecP256r1, int32(tls.CurveP256)}

// Groups are those that Go implements, in the order in which it prefers them. A test holds them to the platform's
// table.
var Groups = []Group{
	{configv1.TLSGroupX25519MLKEM768, int32(tls.X25519MLKEM768)},
	{configv1.TLSGroupSecP256r1MLKEM768, int32(tls.SecP256r1MLKEM768)},
	{configv1.TLSGroupSecP384r1MLKEM1024, int32(tls.SecP384r1MLKEM1024)},
	{configv1.TLSGroupX25519, int32(tls.X25519)},
	p256,
	{configv1.TLSGroupSecP384r1, int32(tls.CurveP384)},
	{configv1.TLSGroupSecP521r1, int32(tls.CurveP521)},
}

// CurveID is the group as crypto/tls names it.
func (g Group) CurveID() tls.CurveID { return tls.CurveID(g.Number) } //nolint:gosec // It came from one.

// PostQuantum reports whether the group uses ML-KEM. Those exist only in TLS 1.3.
func (g Group) PostQuantum() bool { return strings.Contains(string(g.Name), "MLKEM") }

// inFIPS reports whether every server in FIPS mode can offer the group.
func (g Group) inFIPS() bool { return g == p256 || g.Name == configv1.TLSGroupSecP384r1 }

// LookUpGroup finds a group by its name in any letter case, or by its number.
func LookUpGroup(name string) (Group, bool) {
	for _, group := range Groups {
		if strings.EqualFold(string(group.Name), name) || fmt.Sprint(group.Number) == name {
			return group, true
		}
	}
	return Group{}, false
}

// GroupNames returns the names of groups. It is never nil, so that JSON shows an empty list.
func GroupNames(groups []Group) []string {
	names := make([]string, len(groups))
	for i, group := range groups {
		names[i] = string(group.Name)
	}
	return names
}

// hasGroup reports whether the settings list a group of some sort.
func (s Settings) hasGroup(match func(Group) bool) bool {
	return slices.ContainsFunc(Groups, func(g Group) bool {
		return match(g) && slices.Contains(s.CurvePreferences, g.Number)
	})
}

// groupsSince is the first Kubernetes whose kubelet has tlsCurvePreferences.
var groupsSince = version.MajorMinor(1, 36)

// TakesGroups reports whether a kubelet of some version can be given groups.
func TakesGroups(kubeletVersion string) bool {
	parsed, err := version.ParseGeneric(kubeletVersion)
	return err == nil && parsed.AtLeast(groupsSince)
}

// PassOnGroups gives the kubelet the requested groups, instead of dropping them. Those of a named profile are never
// passed on: that would reboot every pool that has one, only to take groups away that Go offers by default.
func (r *Result) PassOnGroups() {
	if len(r.Groups) == 0 || len(r.Kubelet.CurvePreferences) > 0 {
		return
	}
	r.dropAdjustment(v1alpha1.ReasonGroupsDropped)
	var unknown []string
	for _, name := range r.Groups {
		if group, found := LookUpGroup(string(name)); found {
			r.Kubelet.CurvePreferences = words.AppendNew(r.Kubelet.CurvePreferences, group.Number)
		} else {
			unknown = append(unknown, string(name))
		}
	}
	if len(unknown) > 0 {
		r.adjust(v1alpha1.ReasonGroupsDropped, "Dropped the groups that Go lacks: %s.", strings.Join(unknown, ", "))
	}
	classical := r.Kubelet.hasGroup(func(g Group) bool { return !g.PostQuantum() })
	if len(r.Kubelet.CurvePreferences) > 0 && !classical && r.Kubelet.MinVersion < configv1.VersionTLS13 {
		r.Kubelet.CurvePreferences = append(r.Kubelet.CurvePreferences, p256.Number)
		r.adjust(v1alpha1.ReasonGroupAdded, "Added %s: below TLS 1.3, a kubelet can use no group with ML-KEM.", p256.Name)
	}
}

// NeedsNodes reports whether a plan depends on the nodes, as it does for a profile with groups.
func (c *Cluster) NeedsNodes() bool {
	return slices.ContainsFunc(c.Policies, func(policy v1alpha1.TLSProfilePolicy) bool {
		result, _, _ := RequestOf(&policy).Resolve(c.APIServer) // A profile that is refused has no plan.
		return len(result.Groups) > 0 && !policy.Spec.HandBack
	})
}

// groupsLabel says whether one of our objects has the profile's groups, and if not, whether it may get them. An object
// that still has its profile from a release which passed on no groups lacks the label. Such a one needs the admin's
// consent even if only the groups are changed.
const (
	groupsLabel   = "posture-operator.io/groups"
	groupsWritten = "written"
	groupsAllowed = "allowed"
)

// groupsHeld is the label's value for groups that were asked for before the kubelets could take them.
func groupsHeld(profile Result) string {
	return fmt.Sprintf("held-%.4x", sha256.Sum256(fmt.Append(nil, profile.Groups)))
}

// holdsGroups reports whether one of our objects got this very profile without its groups. To add them would reboot the
// pool at a time that nobody chose, such as the end of an upgrade of the cluster or of posture.
func (k config) holdsGroups(profile Result) bool {
	label := k.Labels[groupsLabel]
	sameProfile := equality.Semantic.DeepEqual(k.Spec.TLSSecurityProfile, profile.Profile())
	return sameProfile && (label == "" || label == groupsHeld(profile))
}

// groupsLabelValue is empty for no label.
func (p *poolPlanner) groupsLabelValue() string {
	switch {
	case len(p.profile.Kubelet.CurvePreferences) > 0:
		return groupsWritten
	case p.current != nil && p.current.holdsGroups(p.profile):
		return p.current.Labels[groupsLabel]
	case len(p.profile.Groups) == 0:
		return groupsAllowed
	case p.current != nil && p.current.Labels[groupsLabel] == groupsAllowed && p.profile.groupsAwaitConsent:
		// The admin is labelling the policy's objects, one after the other.
		return groupsAllowed
	default:
		return groupsHeld(p.profile)
	}
}

// hasGroupsOf goes by the content, since another writer may have removed the labels.
func (k config) hasGroupsOf(profile Result) bool {
	groups := groupFields(profile.Kubelet)
	return k.otherSettings().where(groups[0].overlaps).equal(groups)
}

// withGroups passes a profile's groups on if every kubelet of the policy's pools can take them. Pools with no node go
// by the other nodes. Groups that have been passed on stay, so that an older node which joins reboots no pool.
// Groups that an object holds back wait for the admin's consent, or for a change of the profile.
func (c *Cluster) withGroups(policy *v1alpha1.TLSProfilePolicy, dropped Result) (Result, error) {
	passed := dropped
	passed.PassOnGroups()
	if len(passed.Kubelet.CurvePreferences) == 0 {
		return dropped, nil
	}
	pools := slices.DeleteFunc(c.selected(&policy.Spec.MachineConfigPoolSelector), func(pool *Pool) bool {
		acting := c.ActingPolicy(pool)
		return acting != nil && v1alpha1.ComparePrecedence(acting, policy) < 0
	})
	var holding []string
	for _, pool := range pools {
		ours := c.oursOn(pool)
		switch {
		case len(ours) == 0:
		case last(ours).Labels[groupsLabel] == groupsWritten:
			return passed, nil
		case last(ours).holdsGroups(dropped) && !last(ours).hasGroupsOf(passed):
			holding = append(holding, last(ours).Name)
		}
	}
	if c.NodesErr != nil {
		return Result{}, c.NodesErr
	}
	isElsewhere := func(n Node) bool { return !slices.Contains(pools, c.pool(c.PoolOfNode(n))) }
	nodes := slices.DeleteFunc(slices.Clone(c.Nodes), isElsewhere)
	if len(nodes) == 0 {
		nodes = c.Nodes
	}
	if len(nodes) == 0 || slices.ContainsFunc(nodes, func(n Node) bool { return !TakesGroups(n.KubeletVersion) }) {
		return dropped, nil
	}
	if len(holding) == 0 {
		return passed, nil
	}
	dropped.groupsAwaitConsent = true
	dropped.dropAdjustment(v1alpha1.ReasonGroupsDropped)
	dropped.adjust(v1alpha1.ReasonGroupsDropped, "The kubelets can take the groups now, but to add them reboots the "+
		"pools. When that suits you, run: kubectl label --overwrite kubeletconfig %s %s=%s",
		strings.Join(holding, " "), groupsLabel, groupsAllowed)
	return dropped, nil
}
