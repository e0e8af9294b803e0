package guard

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Annotations of the admission policy and of its binding.
const (
	// DigestAnnotation is that of the spec which an operator wrote. It tells an edit from another release's spec.
	DigestAnnotation = "posture-operator.io/digest"
	// RestoredAnnotation is when the object was last put back while a namespace relied on it.
	RestoredAnnotation = "posture-operator.io/restored-at"
)

// Digest is the value of DigestAnnotation for a spec.
func Digest[Spec any](spec Spec) string {
	encoded, err := json.Marshal(spec)
	if err != nil {
		panic(err) // The API's own types can always be encoded.
	}
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

// Stored is the state of the admission policy, of its binding, or of both. The zero value is for one that is missing.
type Stored struct {
	// Intact says that it is as an operator wrote it.
	Intact bool
	// Lasting says that it has no owner, and so stays when posture is removed.
	Lasting bool
	// RestoredAt is zero if it has never had to be put back.
	RestoredAt time.Time
}

// StoredAs returns the state of the admission policy or of its binding.
func StoredAs[Spec any](object metav1.Object, spec Spec) Stored {
	restoredAt, _ := time.Parse(time.RFC3339, object.GetAnnotations()[RestoredAnnotation])
	return Stored{
		Intact:     object.GetAnnotations()[DigestAnnotation] == Digest(spec),
		Lasting:    len(object.GetOwnerReferences()) == 0 && object.GetDeletionTimestamp() == nil,
		RestoredAt: restoredAt,
	}
}

// And is the state of two objects that work only together.
func (s Stored) And(other Stored) Stored {
	if other.RestoredAt.After(s.RestoredAt) {
		s.RestoredAt = other.RestoredAt
	}
	s.Intact, s.Lasting = s.Intact && other.Intact, s.Lasting && other.Lasting
	return s
}
