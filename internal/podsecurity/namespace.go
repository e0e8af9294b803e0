package podsecurity

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	securityv1 "github.com/openshift/api/security/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Field managers.
const (
	// Manager owns the labels that posture wrote.
	Manager = "posture"
	// Syncer is OpenShift's own label syncer.
	Syncer = "pod-security-admission-label-synchronization-controller"
	// formerSyncer is the name that it had at first, and still claims labels from.
	formerSyncer = "cluster-policy-controller"
	// unknownManager stands for whoever has an entry in managedFields that cannot be read.
	unknownManager = "unknown"
)

// LabelPrefix starts each Pod Security label.
const LabelPrefix = "pod-security.kubernetes.io/"

// Modes lists the modes in the order in which they are shown.
func Modes() []v1alpha1.PodSecurityMode {
	return []v1alpha1.PodSecurityMode{v1alpha1.ModeEnforce, v1alpha1.ModeAudit, v1alpha1.ModeWarn}
}

// LabelKeys returns a mode's two labels.
func LabelKeys(mode v1alpha1.PodSecurityMode) (level, version string) {
	return LabelPrefix + string(mode), LabelPrefix + string(mode) + "-version"
}

// tracked are the labels whose owners matter.
var tracked = [...]string{
	LabelPrefix + "enforce", LabelPrefix + "enforce-version", LabelPrefix + "audit", LabelPrefix + "audit-version",
	LabelPrefix + "warn", LabelPrefix + "warn-version", v1alpha1.SyncLabel,
}

// LabelSet is a set of the labels that posture may write.
type LabelSet uint8

func labelSet(key string) LabelSet {
	if i := slices.Index(tracked[:], key); i >= 0 {
		return 1 << i
	}
	return 0
}

// Has reports whether the set holds a label.
func (s LabelSet) Has(key string) bool { return s&labelSet(key) != 0 }

// UIDRange is what a namespace's range of UIDs means for an SCC that takes it.
type UIDRange uint8

// The ranges.
const (
	RangeUnknown UIDRange = iota
	RangeWithRoot
	RangeWithoutRoot
)

// Namespace is what the decisions need of a namespace.
type Namespace struct {
	Name            string
	UID             types.UID
	ResourceVersion string
	Created         time.Time
	Labels          map[string]string
	Terminating     bool
	UIDRange        UIDRange

	owners []owner
}

type owner struct {
	manager string
	labels  LabelSet
}

// NewNamespace takes what is needed of a namespace's metadata.
func NewNamespace(object metav1.Object) Namespace {
	namespace := Namespace{
		Name: intern(object.GetName()), UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(),
		Created:     object.GetCreationTimestamp().Time,
		Labels:      make(map[string]string, len(object.GetLabels())),
		Terminating: object.GetDeletionTimestamp() != nil,
		UIDRange:    parseUIDRange(object.GetAnnotations()[securityv1.UIDRangeAnnotation]),
	}
	for key, value := range object.GetLabels() {
		namespace.Labels[intern(key)] = intern(value)
	}
	for _, entry := range object.GetManagedFields() {
		if o := ownerOf(entry); o.labels != 0 {
			namespace.owners = append(namespace.owners, o)
		}
	}
	return namespace
}

// parseUIDRange reads "start/size" and "start-end".
func parseUIDRange(annotation string) UIDRange {
	end := strings.IndexAny(annotation, "/-")
	switch start, err := strconv.ParseUint(annotation[:max(end, 0)], 10, 64); {
	case err != nil:
		return RangeUnknown
	case start == 0:
		return RangeWithRoot
	default:
		return RangeWithoutRoot
	}
}

func ownerOf(entry metav1.ManagedFieldsEntry) owner {
	if entry.FieldsV1 == nil {
		return owner{}
	}
	raw := entry.FieldsV1.GetRawBytes()
	if !bytes.Contains(raw, []byte("security.")) {
		return owner{}
	}
	var fields struct {
		Metadata struct {
			Labels map[string]struct{} `json:"f:labels"`
		} `json:"f:metadata"`
	}
	if err := json.Unmarshal(raw, &fields); err != nil {
		return owner{unknownManager, ^LabelSet(0)}
	}
	o := owner{manager: intern(entry.Manager)}
	if o.manager == formerSyncer {
		o.manager = Syncer
	}
	for key := range fields.Metadata.Labels {
		o.labels |= labelSet(strings.TrimPrefix(key, "f:"))
	}
	return o
}

// Owners returns the field managers of a Pod Security label or the sync label, sorted.
func (n Namespace) Owners(key string) []string {
	var managers []string
	for _, o := range n.owners {
		if o.labels.Has(key) {
			managers = append(managers, o.manager)
		}
	}
	slices.Sort(managers)
	return slices.Compact(managers)
}

// Ours returns the labels that posture owns, alone or with others.
func (n Namespace) Ours() LabelSet {
	var ours LabelSet
	for _, o := range n.owners {
		if o.manager == Manager {
			ours |= o.labels
		}
	}
	return ours
}

// Level is the value of a mode's label, or empty.
func (n Namespace) Level(mode v1alpha1.PodSecurityMode) Level {
	key, _ := LabelKeys(mode)
	return Level(n.Labels[key])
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
