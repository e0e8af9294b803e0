package identity

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// The platforms reserve these names for their own namespaces, whose pods must be able to start while the webhook cannot
// be reached. No policy covers them.
const reservedName = "openshift"

var reservedPrefixes = []string{"kube-", "openshift-"}

// Exempt reports whether a namespace is outside every policy. own is the operator's namespace.
func Exempt(namespace, own string) bool {
	return namespace == own || namespace == reservedName ||
		slices.ContainsFunc(reservedPrefixes, func(prefix string) bool { return strings.HasPrefix(namespace, prefix) })
}

// Policy is a UserGroupResolution, ready to decide.
type Policy struct {
	Name string
	Spec v1alpha1.UserGroupResolutionSpec
	// Invalid is what is wrong with the spec that the API server could not see. Such a policy selects nothing.
	Invalid error

	selector             labels.Selector
	delegates, restorers requesters
	include, exclude     patterns
}

// requesters are patterns for a requester's name and groups.
type requesters struct{ users, groups patterns }

func (r requesters) include(requester Requester) bool {
	return r.users.match(requester.User) || slices.ContainsFunc(requester.Groups, r.groups.match)
}

// Policies are in the order in which they act.
type Policies []*Policy

// NewPolicies compiles policies and sorts them by priority, then by age.
func NewPolicies(objects []v1alpha1.UserGroupResolution) Policies {
	objects = slices.Clone(objects)
	slices.SortFunc(objects, func(a, b v1alpha1.UserGroupResolution) int { return v1alpha1.ComparePrecedence(&a, &b) })
	policies := make(Policies, len(objects))
	for i, object := range objects {
		policies[i] = NewPolicy(object.Name, object.Spec)
	}
	return policies
}

// Named returns the policy of a name, or nil.
func (ps Policies) Named(name string) *Policy {
	return ps.first(func(p *Policy) bool { return p.Name == name })
}

// Acting returns the first policy that selects a namespace with these labels, or nil. It leaves Exempt to the caller.
func (ps Policies) Acting(namespaceLabels map[string]string) *Policy {
	return ps.first(func(p *Policy) bool { return p.Selects(namespaceLabels) })
}

func (ps Policies) first(matches func(*Policy) bool) *Policy {
	i := slices.IndexFunc(ps, matches)
	if i >= 0 {
		return ps[i]
	}
	return nil
}

// NewPolicy compiles a spec.
func NewPolicy(name string, spec v1alpha1.UserGroupResolutionSpec) *Policy {
	p := &Policy{Name: name, Spec: spec}
	note := func(field string, err error) {
		if err != nil {
			p.Invalid = errors.Join(p.Invalid, fmt.Errorf("%s: %w", field, err))
		}
	}
	compile := func(field string, texts []v1alpha1.NamePattern) patterns {
		compiled, err := compilePatterns(texts)
		note(field, err)
		return compiled
	}
	p.delegates = requesters{
		compile("spec.delegates.users", spec.Delegates.Users),
		compile("spec.delegates.groups", spec.Delegates.Groups),
	}
	p.restorers = requesters{
		compile("spec.restorers.users", spec.Restorers.Users),
		compile("spec.restorers.groups", spec.Restorers.Groups),
	}
	// The webhook of an invalid policy stays. If it wrote a label with a bad key, the API server would refuse every pod.
	if err := checkLabelKey(spec.UserLabel); err != nil {
		note("spec.userLabel", err)
		p.Spec.UserLabel = ""
	}
	if label := spec.GroupLabel; label != nil {
		if err := checkLabelKey(label.Key); err != nil {
			note("spec.groupLabel.key", err)
			p.Spec.GroupLabel = nil
		}
	}
	p.include = compile("spec.groups.include", spec.Groups.Include)
	p.exclude = compile("spec.groups.exclude", spec.Groups.Exclude)
	selector, err := metav1.LabelSelectorAsSelector(&spec.NamespaceSelector)
	note("spec.namespaceSelector", err)
	p.selector = selector
	return p
}

// Selects reports whether the policy's selector matches a namespace's labels.
func (p *Policy) Selects(namespaceLabels map[string]string) bool {
	return p.Invalid == nil && p.selector.Matches(labels.Set(namespaceLabels))
}

// Uses reports whether the policy takes groups from a source.
func (p *Policy) Uses(source v1alpha1.GroupSource) bool {
	return slices.Contains(p.Spec.Groups.Sources, source)
}

// StampFor merges, filters and sorts the groups that the sources gave for a user.
func (p *Policy) StampFor(user string, groups ...[]string) Stamp {
	merged := slices.DeleteFunc(slices.Concat(groups...), func(group string) bool {
		return group == "" || len(p.include) > 0 && !p.include.match(group) || p.exclude.match(group)
	})
	slices.Sort(merged)
	return Stamp{User: user, Groups: slices.Compact(merged)}.WithGroup()
}

type patterns []*regexp.Regexp

func compilePatterns(texts []v1alpha1.NamePattern) (patterns, error) {
	compiled := make(patterns, len(texts))
	for i, text := range texts {
		pattern, err := regexp.Compile(string(text))
		if err != nil {
			return nil, err
		}
		// Anchors pasted around the text could be escaped by it. The longest match is the whole name if any is.
		pattern.Longest()
		compiled[i] = pattern
	}
	return compiled, nil
}

func (ps patterns) match(name string) bool {
	return slices.ContainsFunc(ps, func(pattern *regexp.Regexp) bool {
		span := pattern.FindStringIndex(name)
		return span != nil && span[0] == 0 && span[1] == len(name)
	})
}
