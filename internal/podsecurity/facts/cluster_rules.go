package facts

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// policyFeeds share one watch. Before each first label the policies are listed again, and a few hundred whole ones
// would make that slow. So their versions have a feed of their own, which lists only metadata.
type policyFeeds struct {
	objects  *feed.Feed[*v1alpha1.PodSecurityPolicySync]
	versions *feed.Feed[policyVersion]
}

type policyVersion struct {
	uid        types.UID
	generation int64
}

func versionOf(policy client.Object) (policyVersion, bool) {
	return policyVersion{policy.GetUID(), policy.GetGeneration()}, true
}

func newPolicyFeeds(live client.WithWatch) *policyFeeds {
	metadata := Policies(live)
	metadata.List = feed.MetadataList(v1alpha1.GroupVersion.Group, v1alpha1.GroupVersion.Version, "PodSecurityPolicySync")
	whole := func(policy *v1alpha1.PodSecurityPolicySync) (*v1alpha1.PodSecurityPolicySync, bool) {
		return policy, true
	}
	return &policyFeeds{objects: feed.New(Policies(live), whole), versions: feed.New(metadata, versionOf)}
}

func (p *policyFeeds) group() feed.Group { return feed.Group{p.objects, p.versions} }

// isMissing reports whether their CRD has gone, so that there is no policy.
func (p *policyFeeds) isMissing() bool { return errors.Is(p.versions.Err(), kube.ErrAPIMissing) }

// have reports whether the policies are known to be at exactly some versions.
func (p *policyFeeds) have(versions map[policyVersion]bool) bool {
	if p.isMissing() {
		return len(versions) == 0
	}
	count := 0
	for version := range p.versions.Each("") {
		if !versions[version] {
			return false
		}
		count++
	}
	return count == len(versions) && p.versions.Err() == nil
}

// rulesInForce have the version of every stored policy, valid or not.
type rulesInForce struct {
	*plan.Rules

	versions map[policyVersion]bool
}

// Policies is the feed of the stored policies.
func (c *Cluster) Policies() *feed.Feed[*v1alpha1.PodSecurityPolicySync] { return c.policies.objects }

// Rules returns those in force, or nil before the first Refresh.
func (c *Cluster) Rules() *plan.Rules {
	if rules := c.rules.Load(); rules != nil {
		return rules.Rules
	}
	return nil
}

// RulesAreCurrent reports whether the rules in force are those of the stored policies.
func (c *Cluster) RulesAreCurrent() bool {
	rules := c.rules.Load()
	return rules != nil && c.policies.have(rules.versions)
}

// Refresh puts the stored policies in force, and runs only the feeds that they need. It also asks for the server's
// version and kinds, so it must be called at intervals: an upgrade changes what latest means, and a new CRD may hold
// pod templates. Only one goroutine may call it.
func (c *Cluster) Refresh(ctx context.Context, objects []*v1alpha1.PodSecurityPolicySync) error {
	defer c.wakeSkipped()
	old := c.rules.Load()
	rules := newRules(objects, old)
	changed := old == nil || !maps.Equal(rules.versions, old.versions) || !slices.Equal(rules.Policies, old.Policies)
	if changed {
		// Before any list starts, so that the lists which fill the feeds confirm the first sync.
		c.changes.record("")
	}
	err := c.followKinds(ctx, rules.Policies, changed)
	if err == nil && len(rules.Policies) > 0 {
		var server podsecurity.Server
		server, err = ReadServer(c.api.Discovery())
		if err == nil && server != rules.Server {
			rules.Server, changed = server, true
		}
	}
	// Nothing can be judged without the server's version and kinds. Later, the last ones known will do.
	if !changed || err != nil && rules.Server.Minor == 0 {
		return err
	}
	// With no policy the namespaces are still followed, for labels that are owed to OpenShift's syncer.
	c.namespaces.Enable(true)
	c.access.Feeds().Enable(rules.Any((*plan.Policy).ReadsSCCs))
	c.refusals.Enable(rules.Any((*plan.Policy).ReadsWorkloads))
	c.guardGroup().Enable(rules.Any(func(p *plan.Policy) bool { return p.Keeps(v1alpha1.ModeEnforce) }))
	c.operators.Enable(rules.Any(func(p *plan.Policy) bool { return p.OptInOperatorNamespaces }))
	c.rules.Store(rules)
	c.skipped.Store(false)
	c.listener.Namespace("")
	c.listener.Health()
	return err
}

func newRules(objects []*v1alpha1.PodSecurityPolicySync, old *rulesInForce) *rulesInForce {
	rules := &rulesInForce{Rules: &plan.Rules{}, versions: map[policyVersion]bool{}}
	for _, object := range objects {
		version, _ := versionOf(object)
		rules.versions[version] = true
	}
	rules.Policies, rules.Invalid = plan.NewPolicies(values(objects))
	if old == nil {
		return rules
	}
	rules.Server = old.Server
	unchanged := map[policyVersion]*plan.Policy{}
	for _, policy := range old.Policies {
		unchanged[policyVersion{policy.UID, policy.Generation}] = policy
	}
	for i, policy := range rules.Policies {
		// After a restore of etcd, a generation can come again with another spec.
		same := unchanged[policyVersion{policy.UID, policy.Generation}]
		if same != nil && reflect.DeepEqual(same.PodSecurityPolicySyncSpec, policy.PodSecurityPolicySyncSpec) {
			rules.Policies[i] = same
		}
	}
	return rules
}
