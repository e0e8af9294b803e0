package access

import (
	"cmp"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Aggregation is the rules of one aggregated ClusterRole.
type Aggregation struct {
	Rules []rbacv1.PolicyRule
	// Incomplete says that a selector, of this role or of one that it gathers, leads to rules that are not known.
	Incomplete bool
	// ReplacesOwn says that the role was written with rules which the controller will remove.
	ReplacesOwn bool
}

// Aggregate works out what the controller manager would write into each ClusterRole that has an aggregationRule, in
// its order. Where admin, edit or view is not among the roles, the result has what the others add to it.
func Aggregate(given []rbacv1.ClusterRole) (map[string]Aggregation, error) {
	all := slices.Clone(given)
	absent := map[string]bool{}
	for name, gatheredBy := range map[string]string{"admin": "", "edit": "admin", "view": "edit"} {
		if !slices.ContainsFunc(given, func(role rbacv1.ClusterRole) bool { return role.Name == name }) {
			all = append(all, defaultAggregate(name, gatheredBy))
			absent[name] = true
		}
	}
	slices.SortFunc(all, func(a, b rbacv1.ClusterRole) int { return cmp.Compare(a.Name, b.Name) })
	a := aggregator{sources: map[string][]*rbacv1.ClusterRole{}, incomplete: absent}
	for _, role := range all {
		if err := a.selectSources(role, all); err != nil {
			return nil, fmt.Errorf("ClusterRole %s: aggregationRule: %w", role.Name, err)
		}
	}
	result := map[string]Aggregation{}
	for i, role := range all {
		if role.AggregationRule == nil {
			continue
		}
		g := gathering{visited: map[string]bool{}, has: map[string]bool{}}
		a.gather(&all[i], &g)
		g.ReplacesOwn = slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return !g.has[ruleKey(rule)] })
		result[role.Name] = g.Aggregation
	}
	return result, nil
}

// defaultAggregate is one of Kubernetes's three default roles, without the rules that every cluster has in it.
func defaultAggregate(name, gatheredBy string) rbacv1.ClusterRole {
	const prefix = "rbac.authorization.k8s.io/aggregate-to-"
	role := rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, AggregationRule: &rbacv1.AggregationRule{
		ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: map[string]string{prefix + name: "true"}}},
	}}
	if gatheredBy != "" {
		role.Labels = map[string]string{prefix + gatheredBy: "true"}
	}
	return role
}

type aggregator struct {
	// sources has the roles that each aggregated role selects.
	sources    map[string][]*rbacv1.ClusterRole
	incomplete map[string]bool
}

func (a aggregator) selectSources(role rbacv1.ClusterRole, all []rbacv1.ClusterRole) error {
	if role.AggregationRule == nil {
		return nil
	}
	for _, written := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		if err != nil {
			return err
		}
		before := len(a.sources[role.Name])
		for i, other := range all {
			if other.Name != role.Name && selector.Matches(labels.Set(other.Labels)) {
				a.sources[role.Name] = append(a.sources[role.Name], &all[i])
			}
		}
		if len(a.sources[role.Name]) == before && !isFromCluster(role) {
			a.incomplete[role.Name] = true
		}
	}
	return nil
}

// isFromCluster reports whether a role was exported, so that it holds the rules that the controller gathered there.
func isFromCluster(role rbacv1.ClusterRole) bool { return role.ResourceVersion != "" }

type gathering struct {
	Aggregation

	// visited ends the walk where roles select each other.
	visited, has map[string]bool
}

func (a aggregator) gather(role *rbacv1.ClusterRole, g *gathering) {
	if g.visited[role.Name] {
		return
	}
	g.visited[role.Name] = true
	g.Incomplete = g.Incomplete || a.incomplete[role.Name]
	for _, source := range a.sources[role.Name] {
		a.gather(source, g)
	}
	// With nothing to gather, the controller leaves a role's own rules in place.
	if !isFromCluster(*role) && a.gathersAny(role.Name, map[string]bool{role.Name: true}) {
		return
	}
	for _, rule := range role.Rules {
		key := ruleKey(rule)
		if !g.has[key] {
			g.has[key] = true
			g.Rules = append(g.Rules, rule)
		}
	}
}

func (a aggregator) gathersAny(name string, visited map[string]bool) bool {
	return slices.ContainsFunc(a.sources[name], func(source *rbacv1.ClusterRole) bool {
		isNew := !visited[source.Name]
		visited[source.Name] = true
		return isNew && (len(source.Rules) > 0 || a.gathersAny(source.Name, visited))
	})
}

func ruleKey(rule rbacv1.PolicyRule) string {
	return fmt.Sprintf(
		"%q", [][]string{rule.Verbs, rule.APIGroups, rule.Resources, rule.ResourceNames, rule.NonResourceURLs},
	)
}
