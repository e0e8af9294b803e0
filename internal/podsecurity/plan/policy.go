package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

const byWorkloads = v1alpha1.SourceWorkloads

// Policy is a PodSecurityPolicySync with its defaults filled in and its selector compiled.
type Policy struct {
	v1alpha1.PodSecurityPolicySyncSpec

	Name       string
	UID        types.UID
	Generation int64

	selector, enforceSelector labels.Selector
	// pinsLatest is false for what stands in for a policy in a namespace that has none.
	pinsLatest bool
	kinds      []schema.GroupKind
	// exceptions are indexes into Exceptions, by namespace.
	exceptions         map[string]int
	workloadExceptions map[string][]WorkloadException
	// Status is the stored one. The commands learn from it what only the operator can know.
	Status v1alpha1.PodSecurityPolicySyncStatus
}

// NewPolicy fills in the defaults itself, since a policy read from a file has not been through an API server.
func NewPolicy(object *v1alpha1.PodSecurityPolicySync) (*Policy, error) {
	p := &Policy{
		PodSecurityPolicySyncSpec: *object.Spec.DeepCopy(),
		Name:                      object.Name,
		UID:                       object.UID,
		Generation:                object.Generation,
	}
	p.Source = cmp.Or(p.Source, v1alpha1.SourceSCC)
	if p.Source == v1alpha1.SourceWorkloads && p.Loosest == "" {
		return nil, errors.New("spec.loosest is required when spec.source is Workloads")
	}
	p.Loosest = cmp.Or(p.Loosest, podsecurity.Privileged)
	p.Version = cmp.Or(p.Version, podsecurity.Latest)
	p.Tighten = cmp.Or(p.Tighten, v1alpha1.TightenWhenPodsPass)
	p.Conflicts = cmp.Or(p.Conflicts, v1alpha1.ConflictsYield)
	p.SettleTime = cmp.Or(p.SettleTime, &metav1.Duration{Duration: 10 * time.Minute})
	p.Lookback = cmp.Or(p.Lookback, &metav1.Duration{Duration: 192 * time.Hour})
	p.RollbackWindow = cmp.Or(p.RollbackWindow, &metav1.Duration{Duration: 24 * time.Hour})
	p.pinsLatest = true
	if podsecurity.Looser(p.Strictest, p.Loosest) {
		return nil, fmt.Errorf("spec.strictest is %s, which is looser than spec.loosest", p.Strictest)
	}
	if len(p.Modes) == 0 {
		p.Modes = []v1alpha1.PodSecurityMode{v1alpha1.ModeAudit, v1alpha1.ModeWarn}
	}
	if _, err := (podsecurity.Server{}).Judge(p.Version); err != nil {
		return nil, fmt.Errorf("spec.version: %w", err)
	}
	var err error
	if p.selector, err = metav1.LabelSelectorAsSelector(&p.NamespaceSelector); err != nil {
		return nil, fmt.Errorf("spec.namespaceSelector: %w", err)
	}
	if p.enforceSelector, err = metav1.LabelSelectorAsSelector(
		cmp.Or(p.EnforceSelector, &metav1.LabelSelector{}),
	); err != nil {
		return nil, fmt.Errorf("spec.enforceSelector: %w", err)
	}
	p.Status, p.kinds = object.Status, Policies{p}.Kinds()
	return p, cmp.Or(p.indexExceptions(), p.indexWorkloadExceptions())
}

// WithoutPolicy is how the commands judge a namespace that no policy selects. Nothing is remembered for it, so only
// what is there counts.
func WithoutPolicy(version string) Policy {
	policy := Policy{enforceSelector: labels.Everything()}
	policy.Loosest, policy.Version, policy.Lookback = podsecurity.Privileged, version, &metav1.Duration{}
	policy.RollbackWindow = &metav1.Duration{}
	return policy
}

// Keeps reports whether a mode is among the policy's.
func (p *Policy) Keeps(mode v1alpha1.PodSecurityMode) bool { return slices.Contains(p.Modes, mode) }

// Enforces reports whether the policy keeps the enforce label of a namespace that it syncs.
func (p *Policy) Enforces(namespace Namespace) bool {
	return p.Keeps(v1alpha1.ModeEnforce) && p.enforceSelector.Matches(labels.Set(namespace.Labels))
}

// ReadsWorkloads reports whether anything that the policy does or says depends on pods and templates.
func (p *Policy) ReadsWorkloads() bool {
	return !p.HandBack &&
		(p.Source == v1alpha1.SourceWorkloads || p.Keeps(v1alpha1.ModeEnforce) || p.OptInOperatorNamespaces || p.Reports)
}

// ReadsSCCs reports whether anything that the policy does depends on who may use which SCC.
func (p *Policy) ReadsSCCs() bool {
	return !p.HandBack && (p.Source == v1alpha1.SourceSCC || p.OptInOperatorNamespaces)
}

// Writes is false for a policy that only reports in its status.
func (p *Policy) Writes() bool { return !p.DryRun && !p.Paused }

// RemembersWork reports whether work that has ended counts for the policy.
func (p *Policy) RemembersWork() bool { return p.Source == v1alpha1.SourceWorkloads }

// Kinds returns the custom kinds whose pod templates count for the policy. The caller must not change them.
func (p *Policy) Kinds() []schema.GroupKind { return p.kinds }

// AddedKinds returns those of its kinds that are not well known.
func (p *Policy) AddedKinds() []schema.GroupKind { return p.kinds[len(wellKnownKinds):] }

var wellKnownKinds = func() (names []schema.GroupKind) {
	for _, kind := range kinds.Watched {
		names = append(names, kind.GroupKind)
	}
	return slices.Clip(names)
}()

// Kinds returns the well-known kinds, and those that any of the policies adds.
func (ps Policies) Kinds() []schema.GroupKind {
	all := wellKnownKinds
	for _, p := range ps {
		for _, added := range p.WorkloadKinds {
			if kind := (schema.GroupKind{Group: added.Group, Kind: added.Kind}); !kinds.Lookup(kind).IsBuiltIn() {
				all = words.AppendNew(all, kind)
			}
		}
	}
	return all
}

// Selects reports whether the policy's selector matches a namespace, exempt or not.
func (p *Policy) Selects(namespace Namespace) bool {
	return p.selector.Matches(labels.Set(namespace.Labels))
}

// Judge is the judge for the policy's version.
func (p *Policy) Judge(server podsecurity.Server) podsecurity.Judge {
	return server.JudgeOrLatest(p.Version)
}

// Cap returns the level, or the loosest that the policy allows.
func (p *Policy) Cap(level podsecurity.Level) podsecurity.Level {
	if podsecurity.Looser(level, p.Loosest) {
		return p.Loosest
	}
	return level
}

// Policies are in the order in which they act.
type Policies []*Policy

// NewPolicies compiles and sorts policies. Those that are invalid select nothing, and are returned by name.
// Those that are being deleted are left out.
func NewPolicies(objects []v1alpha1.PodSecurityPolicySync) (valid Policies, invalid map[string]error) {
	sorted := make([]*v1alpha1.PodSecurityPolicySync, len(objects))
	for i := range objects {
		sorted[i] = &objects[i]
	}
	slices.SortFunc(sorted, v1alpha1.ComparePrecedence)
	invalid = map[string]error{}
	for _, object := range sorted {
		if object.DeletionTimestamp != nil {
			continue
		}
		if policy, err := NewPolicy(object); err != nil {
			invalid[object.Name] = err
		} else {
			valid = append(valid, policy)
		}
	}
	return valid, invalid
}

// Acting returns the one policy that may write to a namespace, or nil: the first that selects it and is no dry run.
func (ps Policies) Acting(namespace Namespace) *Policy {
	for _, p := range ps {
		if !p.DryRun && p.Selects(namespace) {
			return p
		}
	}
	return nil
}
