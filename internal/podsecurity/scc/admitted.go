package scc

import (
	"hash/maphash"
	"slices"
	"sync"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// Usable returns the SCCs that an account may use, in the order in which they are tried. Admit takes them.
func (v Verdict) Usable(account string) []*SCC {
	var usable []*SCC
	for _, c := range v.usableSets().of(account).constraints {
		usable = append(usable, c.SCC)
	}
	return usable
}

// AsAdmitted returns the workloads with each template as its pods would be after SCC admission. Pods have been through
// that already. A template that no SCC admits is filled in by the first that is tried, so that it fails Pod Security
// only for what it states; Refused returns those.
//
// The IDs that come from the namespace are usual ones, which Pod Security judges alike, so that namespaces share the
// shapes. Admit gives the real ones.
func (v Verdict) AsAdmitted(workloads []podsecurity.Workload) []podsecurity.Workload {
	admitted := slices.Clone(workloads)
	v.admitEach(workloads, func(i int, result outcome) { admitted[i] = workloads[i].WithShape(result.shape) })
	return admitted
}

// Refused is a template that no SCC of its account admits, so that it can make no pod.
type Refused struct {
	podsecurity.Workload `json:",inline"`

	// Refusals are in the order in which the SCCs are tried, and must not be changed. There are none if the account
	// may use no SCC.
	Refusals []Refusal `json:"refusals"`
}

// Refused returns the templates that no SCC admits. It takes the workloads as they were read, not from AsAdmitted.
func (v Verdict) Refused(workloads []podsecurity.Workload) []Refused {
	var refused []Refused
	v.admitEach(workloads, func(i int, result outcome) {
		if result.refused {
			refused = append(refused, Refused{workloads[i], result.refusals})
		}
	})
	return refused
}

func (v Verdict) admitEach(workloads []podsecurity.Workload, yield func(i int, result outcome)) {
	if v.access == nil || v.namespace.SkipsAdmission || len(workloads) == 0 {
		return
	}
	usable := v.usableSets()
	for i := range workloads {
		shape := workloads[i].Shape()
		if workloads[i].Kind != podsecurity.KindPod && shape != nil && !workloads[i].SkipsSCCs() {
			yield(i, outcomeOf(shape, usable.of(workloads[i].Account()), v.namespace.Ranges))
		}
	}
}

// A usableSet is the SCCs of one account, in the order of admission.
type usableSet struct {
	constraints []*constraint
	// digest is the same for sets with the same rules, whichever index they come from.
	digest uint64
}

func (s usableSet) with(c *constraint, digest uint64) usableSet {
	at, found := slices.BinarySearchFunc(s.constraints, c, byAdmissionOrder)
	if found {
		return s
	}
	return usableSet{slices.Insert(slices.Clip(s.constraints), at, c), s.digest + digest}
}

// usableSets are by account, with the set of an account that has no grant of its own under "".
type usableSets map[string]usableSet

func (s usableSets) of(account string) usableSet {
	own, found := s[account]
	if !found {
		return s[""]
	}
	return own
}

func (v Verdict) usableSets() usableSets {
	sets := usableSets{}
	if v.access == nil {
		return sets
	}
	for _, forAll := range []bool{true, false} {
		for i := range v.Grants {
			grant := &v.Grants[i]
			if forAll == (grant.Account == "") {
				indexed := v.access.byName[grant.SCC]
				sets[grant.Account] = sets.of(grant.Account).with(indexed.constraint, indexed.digest)
			}
		}
	}
	return sets
}

var digestSeed = maphash.MakeSeed()

// digestOf covers an SCC's name and rules, and not who may use it.
func digestOf(scc *SCC) uint64 {
	rules := *scc
	rules.ObjectMeta = metav1.ObjectMeta{Name: scc.Name}
	rules.Users, rules.Groups = nil, nil
	if rules.Volumes == nil { // The encoding does not tell it from an empty list.
		rules.Volumes = []securityv1.FSType{securityv1.FSTypeAll}
	}
	encoded, err := rules.Marshal()
	if err != nil {
		panic(err) // The generated encoder has no failing path for these fields.
	}
	return maphash.Bytes(digestSeed, encoded)
}

// An outcome is what admission makes of a shape.
type outcome struct {
	shape    *podsecurity.Shape
	refused  bool
	refusals []Refusal
}

// maxOutcomes bounds what one shape keeps, since each edit of an SCC leaves outcomes that nobody asks for again.
const maxOutcomes = 256

// outcomes are kept with a shape, which thousands of namespaces may share. So they are not by a namespace's ranges,
// but by all that admission can learn from those: whether they hold root, and which of the shape's IDs.
type outcomes struct {
	stated statedIDs

	mu    sync.Mutex
	known map[circumstances]outcome
}

type circumstances struct {
	sccs        uint64
	rootInRange bool
	fit         string
}

// outcomesQuestion asks a shape for its outcomes.
type outcomesQuestion struct{}

func outcomeOf(shape *podsecurity.Shape, usable usableSet, ranges Ranges) outcome {
	kept := podsecurity.Once(shape, outcomesQuestion{}, func() *outcomes {
		return &outcomes{stated: statedIDsOf(shape.Template()), known: map[circumstances]outcome{}}
	})
	key := circumstances{usable.digest, ranges.UIDRange == RangeWithRoot, kept.stated.fit(ranges)}
	kept.mu.Lock()
	defer kept.mu.Unlock()
	result, known := kept.known[key]
	if known {
		return result
	}
	if len(kept.known) >= maxOutcomes {
		clear(kept.known)
	}
	result = newOutcome(shape.Template(), usable.constraints, ranges)
	kept.known[key] = result
	return result
}

func newOutcome(pod *corev1.PodTemplateSpec, usable []*constraint, ranges Ranges) outcome {
	admission := admit(usable, Namespace{Ranges: ranges}, pod)
	fillers, _ := toTry(usable, pod)
	result := outcome{refused: !admission.Admitted()}
	if result.refused {
		result.refusals = admission.Refusals
	} else {
		fillers = slices.DeleteFunc(slices.Clone(fillers), func(c *constraint) bool { return c.Name != admission.SCC })
	}
	if len(fillers) > 0 {
		usual := Ranges{}
		if ranges.UIDRange == RangeWithRoot {
			usual.UIDRange = RangeWithRoot
		}
		pod = fillers[0].fillIn(pod, usual)
	}
	result.shape = podsecurity.ShapeOf(pod)
	return result
}

// statedIDs are the values of a pod that admission may hold against a namespace's ranges.
type statedIDs struct {
	uids, groups []int64
	fsGroup      *int64
	levels       []string
}

func statedIDsOf(pod *corev1.PodTemplateSpec) statedIDs {
	context := podContext(pod)
	stated := statedIDs{groups: context.SupplementalGroups, fsGroup: context.FSGroup}
	if context.SELinuxOptions != nil {
		stated.levels = append(stated.levels, context.SELinuxOptions.Level)
	}
	for _, container := range containersOf(pod) {
		uid := container.runAsUser().value
		if uid != nil {
			stated.uids = append(stated.uids, *uid)
		}
		label := container.context().SELinuxOptions
		if label != nil {
			stated.levels = append(stated.levels, label.Level)
		}
	}
	return stated
}

// fit has a letter for each value, which says whether the ranges hold it.
func (s statedIDs) fit(ranges Ranges) string {
	letters := make([]byte, 0, 16)
	note := func(held bool) {
		letter := byte('n')
		if held {
			letter = 'y'
		}
		letters = append(letters, letter)
	}
	for _, uid := range s.uids {
		note(inRanges(uid, ranges.UIDs()))
	}
	for _, group := range s.groups {
		note(inRanges(group, ranges.supplementalGroups()...))
	}
	if s.fsGroup != nil {
		note(inRanges(*s.fsGroup, ranges.fsGroups()...))
	}
	for _, level := range s.levels {
		note(sameLevel(level, ranges.seLinuxLevel()))
	}
	return string(letters)
}
