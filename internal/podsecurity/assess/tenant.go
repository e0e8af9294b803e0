package assess

import (
	"cmp"
	"slices"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// recorded is what the operator has left on a namespace of its policy's decision. It stands in for the policy where the
// user may not read that.
type recorded struct {
	// level is the strictest that posture has labelled the namespace with, in any mode.
	level     podsecurity.Level
	version   string
	exception *plan.Exception
}

func recordedOn(namespace plan.Namespace, now time.Time) recorded {
	var r recorded
	record := namespace.Record()
	for _, mode := range []v1alpha1.PodSecurityMode{v1alpha1.ModeEnforce, v1alpha1.ModeWarn, v1alpha1.ModeAudit} {
		r.level = podsecurity.Strictest(r.level, podsecurity.Level(record.Labels[string(mode)]))
		r.version = cmp.Or(r.version, record.Labels[string(mode)+"-version"])
	}
	if record.Exception != nil {
		r.exception = record.Exception
		r.exception.Active = r.exception.Until.IsZero() || now.Before(r.exception.Until)
	}
	return r
}

// UnreadWork is Unread, but for what the admin of one namespace is never allowed to read.
func (a Assessment) UnreadWork() []string {
	return slices.DeleteFunc(slices.Clone(a.Unread), func(what string) bool { return slices.Contains(a.beyondTeam, what) })
}

// IsUnenforced reports whether the enforce label is missing, or looser than a level and than an exception allows. With
// no level, any label will do.
func (a Assessment) IsUnenforced(level podsecurity.Level) bool {
	if podsecurity.Looseness(a.Present) < 0 {
		return !a.Exception.Allows(podsecurity.Privileged)
	}
	return level != "" && podsecurity.Looser(a.Present, a.withException(level))
}
