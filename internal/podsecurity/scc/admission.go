package scc

import (
	"math"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Admission is what OpenShift's SCC admission makes of a new pod.
type Admission struct {
	// SCC is the one that admits the pod. It is empty if none does, or if the pod is Skipped.
	SCC string
	// Skipped says that the pod is let in as it is: a Windows pod, or any pod of a namespace that skips admission.
	Skipped bool
	// Pod is a copy of the pod as filled in. It is nil if the pod is refused.
	Pod *corev1.PodTemplateSpec
	// Refusals are those of the SCCs that were tried before one admitted the pod, or of all, in that order. A pod
	// whose account may use no SCC is refused without any.
	Refusals []Refusal
}

// Admitted reports whether the pod is let in.
func (a Admission) Admitted() bool { return a.Pod != nil }

// Refusal is why one SCC does not admit a pod.
type Refusal struct {
	SCC    string  `json:"scc"`
	Faults []Fault `json:"faults"`
}

func (r Refusal) String() string {
	faults := make([]string, len(r.Faults))
	for i, fault := range r.Faults {
		faults[i] = fault.String()
	}
	return r.SCC + ": " + strings.Join(faults, ", ")
}

// Distance is the number of faults. A refusal for the lack of a user namespace is the farthest: restricted-v3 has that
// against nearly every pod, and it says nothing of what the pod needs.
func (r Refusal) Distance() int {
	if slices.ContainsFunc(r.Faults, func(fault Fault) bool { return fault.Rule == "userNamespaceLevel" }) {
		return math.MaxInt
	}
	return len(r.Faults)
}

// Fault is one thing that keeps an SCC from admitting a pod. It holds nothing of the namespace's ranges.
type Fault struct {
	Kind FaultKind `json:"kind"`
	// Field starts at the pod, as in spec.hostPID. It is empty for a BrokenSCC. See In.
	Field fieldpath.Path `json:"field,omitempty"`
	Value string         `json:"value,omitempty"`
	// Rule is the SCC's field that decides, such as allowHostPID.
	Rule string `json:"rule,omitempty"`
}

// FaultKind says what is wrong.
type FaultKind string

// The kinds of fault.
const (
	// NotAllowed is a value that the SCC's rule forbids.
	NotAllowed FaultKind = "NotAllowed"
	// NotUsable is an openshift.io/required-scc that names an SCC which the account may not use.
	NotUsable FaultKind = "NotUsable"
	// BrokenSCC is a rule that admission cannot apply. It then tries no SCC at all.
	BrokenSCC FaultKind = "BrokenSCC"
	// InvalidPod is a value that the API server refuses once the SCC has admitted the pod. No other SCC is tried.
	InvalidPod FaultKind = "InvalidPod"
)

func (f Fault) String() string {
	stated := f.Field.String() + " is " + f.Value
	switch f.Kind {
	case NotUsable:
		return stated + ", which the account may not use"
	case BrokenSCC:
		return "its " + f.Rule + " is incomplete, which stops admission"
	case InvalidPod:
		return stated + " after admission, which the API server refuses in this pod"
	default:
		return stated + ", which its " + f.Rule + " does not allow"
	}
}

// In gives the field's path in an object that has its pod spec at specPath.
func (f Fault) In(specPath fieldpath.Path) fieldpath.Path {
	inSpec, found := strings.CutPrefix(string(f.Field), string(specField()))
	if found {
		return specPath + fieldpath.Path(inSpec)
	}
	return specPath.Parent() + f.Field
}

func specField() fieldpath.Path { return fieldpath.New("spec") }

func annotationField(key string) fieldpath.Path { return fieldpath.New("metadata", "annotations", key) }

// Admit does what OpenShift does with a new pod whose account may use some SCCs. It tries them by priority, then the
// strictest first, then by name, and the first that admits the pod fills it in. It changes none of its arguments.
//
// What other plugins add, such as the token's volume or a sidecar, is not known here. Nor are the SCCs of whoever
// creates the pod, which count as well: pass them with the account's.
func Admit(usable []*SCC, namespace Namespace, pod *corev1.PodTemplateSpec) Admission {
	constraints := make([]*constraint, len(usable))
	for i, scc := range usable {
		constraints[i] = newConstraint(scc)
	}
	slices.SortFunc(constraints, byAdmissionOrder)
	return admit(constraints, namespace, pod)
}

// admit takes the SCCs in the order of admission.
func admit(usable []*constraint, namespace Namespace, pod *corev1.PodTemplateSpec) Admission {
	if namespace.SkipsAdmission || pod.Spec.OS != nil && pod.Spec.OS.Name == corev1.Windows {
		return Admission{Skipped: true, Pod: pod.DeepCopy()}
	}
	tried, refusals := toTry(usable, pod)
	for _, c := range tried {
		filled := c.fillIn(pod, namespace.Ranges)
		faults := c.check(filled, namespace.Ranges)
		if len(faults) > 0 {
			refusals = append(refusals, Refusal{c.Name, faults})
			continue
		}
		faults = invalidFields(filled)
		if len(faults) > 0 {
			return Admission{Refusals: append(refusals, Refusal{c.Name, faults})}
		}
		return Admission{SCC: c.Name, Pod: filled, Refusals: refusals}
	}
	return Admission{Refusals: refusals}
}

// toTry returns the SCCs that are tried for a pod, or why none is.
func toTry(usable []*constraint, pod *corev1.PodTemplateSpec) ([]*constraint, []Refusal) {
	required := pod.Annotations[securityv1.RequiredSCCAnnotation]
	if required != "" {
		at := slices.IndexFunc(usable, func(c *constraint) bool { return c.Name == required })
		if at < 0 {
			fault := Fault{Kind: NotUsable, Field: annotationField(securityv1.RequiredSCCAnnotation), Value: required}
			return nil, []Refusal{{required, []Fault{fault}}}
		}
		usable = usable[at : at+1]
	}
	for _, c := range usable {
		if c.brokenRule != "" {
			return nil, []Refusal{{c.Name, []Fault{{Kind: BrokenSCC, Rule: c.brokenRule}}}}
		}
	}
	return usable, nil
}

// ContainerUser is the user that one container runs as.
type ContainerUser struct {
	Container string
	// UID is nil if the image decides.
	UID *int64
	// NonRoot says that a kubelet starts it only as a user, by number, other than root.
	NonRoot bool
}

// Users returns who each container of an admitted pod runs as, init containers first.
func (a Admission) Users() []ContainerUser {
	if !a.Admitted() {
		return nil
	}
	var users []ContainerUser
	for _, c := range containersOf(a.Pod) {
		nonRoot := c.runAsNonRoot().value
		users = append(users, ContainerUser{c.Name, c.runAsUser().value, nonRoot != nil && *nonRoot})
	}
	return users
}
