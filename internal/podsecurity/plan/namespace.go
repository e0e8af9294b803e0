package plan

import (
	"hash/maphash"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/guard"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

// LabelPrefix starts each Pod Security label.
const LabelPrefix = "pod-security.kubernetes.io/"

const (
	enforceKey        = LabelPrefix + "enforce"
	enforceVersionKey = enforceKey + "-version"
)

// Modes lists the modes in the order in which they are shown.
func Modes() []v1alpha1.PodSecurityMode {
	return []v1alpha1.PodSecurityMode{v1alpha1.ModeEnforce, v1alpha1.ModeAudit, v1alpha1.ModeWarn}
}

// LabelKeys returns a mode's two labels.
func LabelKeys(mode v1alpha1.PodSecurityMode) (level, version string) {
	return LabelPrefix + string(mode), LabelPrefix + string(mode) + "-version"
}

// Namespace is what the decisions need of a namespace.
type Namespace struct {
	Name            string
	UID             types.UID
	ResourceVersion string
	Created         time.Time
	Labels          map[string]string
	Terminating     bool
	Ranges          scc.Ranges
	// Guard is nil unless its labels state one.
	Guard *guard.Guard
	// Fingerprint stands for the labels and annotations that a dry run depends on, a guard's too. The Pod Security labels
	// and posture's record of them are left out.
	Fingerprint uint64

	// record is the annotation, or empty if it cannot be believed.
	record string
	// recordAltered says that the annotation is not the one that goes with the receipt.
	recordAltered bool
	// otherAnnotations is the size of all the others.
	otherAnnotations int
	// forgetUntil is the time in the annotation that users set.
	forgetUntil time.Time
	// hasGuardLabels is set for stray ones too. guardedAt is the level that the record says a guard holds.
	hasGuardLabels bool
	guardedAt      podsecurity.Level
	ownership
}

var fingerprintSeed = maphash.MakeSeed()

// NewNamespace takes what is needed of a namespace's metadata.
func NewNamespace(object metav1.Object) Namespace {
	namespace := Namespace{
		Name: podsecurity.Intern(object.GetName()), UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(),
		Created:     object.GetCreationTimestamp().Time,
		Labels:      make(map[string]string, len(object.GetLabels())),
		Terminating: object.GetDeletionTimestamp() != nil,
		Ranges:      scc.RangesOf(object.GetAnnotations()),
	}
	for key, value := range object.GetLabels() {
		namespace.Labels[podsecurity.Intern(key)] = podsecurity.Intern(value)
		namespace.hasGuardLabels = namespace.hasGuardLabels || guard.IsLabel(key)
		if !strings.HasPrefix(key, LabelPrefix) && key != v1alpha1.ReceiptLabel {
			namespace.Fingerprint += maphash.Comparable(fingerprintSeed, [3]string{"label", key, value})
		}
	}
	for key, value := range object.GetAnnotations() {
		if key != v1alpha1.RecordAnnotation {
			namespace.otherAnnotations += len(key) + len(value)
			namespace.Fingerprint += maphash.Comparable(fingerprintSeed, [3]string{"annotation", key, value})
		}
	}
	namespace.Guard = guard.Of(namespace.Labels)
	// A value that is no time forgets nothing, and status goes on naming the work.
	namespace.forgetUntil, _ = time.Parse(time.RFC3339, object.GetAnnotations()[v1alpha1.ForgetAnnotation])
	namespace.readOwners(object.GetManagedFields())
	record := object.GetAnnotations()[v1alpha1.RecordAnnotation]
	if receipt, found := namespace.receipt(); found {
		namespace.goByReceipt(receipt, record)
	} else {
		namespace.goByManagedFields(record)
	}
	return namespace
}

// ForSCCs is what SCC admission needs to know of the namespace.
func (n Namespace) ForSCCs() scc.Namespace {
	// One from a file has no UID. Its name may be "default" only because the file gives none.
	return scc.Namespace{
		Name: n.Name, Ranges: n.Ranges, Created: n.Created,
		SkipsAdmission: scc.SkipsAdmission(n.Name, n.Labels) && (n.UID != "" || n.Name != metav1.NamespaceDefault),
	}
}

// Level is the value of a mode's label, or empty. For enforce it is the guard's level, where that is stricter.
func (n Namespace) Level(mode v1alpha1.PodSecurityMode) podsecurity.Level {
	if mode == v1alpha1.ModeEnforce {
		return n.enforced()
	}
	key, _ := LabelKeys(mode)
	return podsecurity.Level(n.Labels[key])
}

// enforced is the level that is held, by the enforce label or by a guard.
func (n Namespace) enforced() podsecurity.Level {
	switch {
	case n.Guard != nil:
		return podsecurity.Strictest(n.label(), n.guardedAt, n.Guard.Level)
	case n.guardedAt != "":
		return podsecurity.Strictest(n.label(), n.guardedAt)
	default:
		return n.label()
	}
}

// Enforces reports whether the enforce label itself is at a level or a stricter one.
func (n Namespace) Enforces(level podsecurity.Level) bool {
	return n.label() != "" && !podsecurity.Looser(n.label(), level)
}

// EnforceVersion is the enforce-version label, or empty.
func (n Namespace) EnforceVersion() string { return n.Labels[enforceVersionKey] }

// Judging stands for the labels by which the API server refuses a pod or warns of it. It is never empty.
func (n Namespace) Judging() string {
	return n.Labels[enforceKey] + ":" + n.EnforceVersion() + " " + string(n.Level(v1alpha1.ModeWarn))
}

// Exemption is why no policy syncs a namespace. It is empty if one may.
type Exemption string

// The exemptions.
const (
	ExemptPayload     Exemption = "Payload"
	ExemptTerminating Exemption = "Terminating"
	ExemptOptedOut    Exemption = "OptedOut"
	ExemptNotOptedIn  Exemption = "NotOptedIn"
)

// Exemption says whether the namespace may be synced.
func (n Namespace) Exemption() Exemption {
	switch sync := n.Labels[v1alpha1.SyncLabel]; {
	case isPayload(n.Name):
		return ExemptPayload
	case n.Terminating:
		return ExemptTerminating
	case sync == "false":
		return ExemptOptedOut
	case sync != "true" && strings.HasPrefix(n.Name, "openshift-"):
		return ExemptNotOptedIn
	default:
		return ""
	}
}

// MayOptIn reports whether only the absence of the sync label keeps the namespace from being synced.
func (n Namespace) MayOptIn() bool {
	_, labelled := n.Labels[v1alpha1.SyncLabel]
	return !labelled && n.Exemption() == ExemptNotOptedIn
}
