package podsecurity

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Policy is a PodSecurityPolicySync with its defaults filled in and its selector compiled.
type Policy struct {
	v1alpha1.PodSecurityPolicySyncSpec

	Name       string
	UID        types.UID
	Generation int64

	selector labels.Selector
}

// NewPolicy fills in the defaults itself, since a policy read from a file has not been through an API server.
func NewPolicy(object *v1alpha1.PodSecurityPolicySync) (*Policy, error) {
	p := &Policy{PodSecurityPolicySyncSpec: *object.Spec.DeepCopy(), Name: object.Name, UID: object.UID, Generation: object.Generation}
	p.Source = cmp.Or(p.Source, v1alpha1.SourceSCC)
	if p.Source == v1alpha1.SourceWorkloads && p.Loosest == "" {
		return nil, errors.New("spec.loosest is required when spec.source is Workloads")
	}
	p.Loosest = cmp.Or(p.Loosest, Privileged)
	p.Version = cmp.Or(p.Version, Latest)
	p.Tighten = cmp.Or(p.Tighten, v1alpha1.TightenWhenPodsPass)
	p.Conflicts = cmp.Or(p.Conflicts, v1alpha1.ConflictsYield)
	p.SettleTime = cmp.Or(p.SettleTime, &metav1.Duration{Duration: 10 * time.Minute})
	if len(p.Modes) == 0 {
		p.Modes = []v1alpha1.PodSecurityMode{v1alpha1.ModeAudit, v1alpha1.ModeWarn}
	}
	if _, err := (Server{}).Judge(p.Version); err != nil {
		return nil, fmt.Errorf("spec.version: %w", err)
	}
	var err error
	if p.selector, err = metav1.LabelSelectorAsSelector(&p.NamespaceSelector); err != nil {
		return nil, fmt.Errorf("spec.namespaceSelector: %w", err)
	}
	return p, nil
}

// Selects reports whether the policy's selector matches a namespace, exempt or not.
func (p *Policy) Selects(namespace Namespace) bool {
	return p.selector.Matches(labels.Set(namespace.Labels))
}

// Judge is the judge for the policy's version.
func (p *Policy) Judge(server Server) Judge { return server.judge(p.Version) }

// Cap returns the level, or the loosest that the policy allows.
func (p *Policy) Cap(level Level) Level {
	if Looser(level, p.Loosest) {
		return p.Loosest
	}
	return level
}

// Policies are sorted by seniority.
type Policies []*Policy

// NewPolicies compiles and sorts policies. Those that are invalid select nothing, and are returned by name.
func NewPolicies(objects []v1alpha1.PodSecurityPolicySync) (valid Policies, invalid map[string]error) {
	sorted := make([]*v1alpha1.PodSecurityPolicySync, len(objects))
	for i := range objects {
		sorted[i] = &objects[i]
	}
	slices.SortFunc(sorted, v1alpha1.CompareSeniority)
	invalid = map[string]error{}
	for _, object := range sorted {
		if policy, err := NewPolicy(object); err != nil {
			invalid[object.Name] = err
		} else {
			valid = append(valid, policy)
		}
	}
	return valid, invalid
}

// Acting returns the one policy that may write to a namespace, or nil: the oldest that selects it and is no dry run.
func (ps Policies) Acting(namespace Namespace) *Policy {
	for _, p := range ps {
		if !p.DryRun && p.Selects(namespace) {
			return p
		}
	}
	return nil
}
