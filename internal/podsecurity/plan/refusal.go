package plan

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// refusalLifetime is longer than the longest pause, about 17 minutes, that a controller makes between two tries.
const refusalLifetime = 20 * time.Minute

// Refusal is a controller's report, in an Event, that Pod Security did not admit its pod.
type Refusal struct {
	// Object is the controller's, such as "ReplicaSet web-7d9".
	Object podsecurity.Ref `json:"object"`
	// Workload is the topmost owner of that, which is what someone would edit.
	Workload podsecurity.Ref   `json:"workload"`
	Level    podsecurity.Level `json:"level"`
	Version  string            `json:"version"`
	At       time.Time         `json:"at"`
	// Detail is the failed checks, in the API server's words.
	Detail string `json:"detail"`
}

// "would violate" is only a warning.
var refusalPattern = regexp.MustCompile(`violates PodSecurity "(restricted|baseline):([a-z0-9.]+)": (.*)`)

// NewRefusal returns false for an Event that tells of anything else.
func NewRefusal(event *corev1.Event) (Refusal, bool) {
	match := refusalPattern.FindStringSubmatch(event.Message)
	if match == nil {
		return Refusal{}, false
	}
	at := cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
	if event.Series != nil {
		at = event.Series.LastObservedTime.Time
	}
	about := event.InvolvedObject
	return Refusal{
		Object: podsecurity.NewRef(about.APIVersion, about.Kind, about.Name), At: at.UTC(),
		Level: podsecurity.Level(match[1]), Version: match[2], Detail: words.Shorten(match[3], maxQuoted),
	}, true
}

// stillRefused returns the latest refusal of each workload that has been neither fixed, deleted nor admitted since. An
// Event outlives its cause by an hour.
func (s *Situation) stillRefused(refusals []Refusal) []Refusal {
	var current []Refusal
	latestFirst := func(a, b Refusal) int { return b.At.Compare(a.At) }
	for _, refusal := range slices.SortedFunc(slices.Values(refusals), latestFirst) {
		refusal.Workload = refusal.Object
		own := slices.DeleteFunc(slices.Clone(s.Workloads),
			func(w podsecurity.Workload) bool { return w.Ref() != refusal.Object })
		if len(own) > 0 {
			refusal.Workload = cmp.Or(own[0].Owner, refusal.Object)
		}
		if s.goesOn(refusal, own) &&
			!slices.ContainsFunc(current, func(r Refusal) bool { return r.Workload == refusal.Workload }) {
			current = append(current, refusal)
		}
	}
	slices.SortFunc(current, func(a, b Refusal) int { return cmp.Compare(a.Workload.String(), b.Workload.String()) })
	return current
}

// goesOn is given the templates of the refused object.
func (s *Situation) goesOn(refusal Refusal, templates []podsecurity.Workload) bool {
	enforced := s.Namespace.Level(v1alpha1.ModeEnforce)
	switch {
	case podsecurity.Looser(enforced, refusal.Level):
		return false
	case len(templates) == 0 && kinds.Lookup(refusal.Object.GroupKind).IsBuiltIn():
		return false
	case len(s.refused(templates)) > 0:
		return true
	}
	// The template passes or cannot be seen: it has been fixed, or something is injected into its pods. Only a newer pod
	// tells which.
	admitted := slices.ContainsFunc(s.stored, func(pod podsecurity.Workload) bool {
		return isRunningPod(pod) && pod.Owner == refusal.Object && pod.Created() >= refusal.At.Unix()
	})
	return !admitted && s.Now.Sub(refusal.At) < refusalLifetime
}

// FailingPresent returns the workloads that the enforce label, or the guard, does not admit.
func (s *Situation) FailingPresent() []podsecurity.Blocker {
	if s.Admission.ExemptNamespace {
		return nil
	}
	return s.refused(s.Workloads)
}

// atRisk returns what has been running, or would have, and that the enforce label would not admit again: pods, and the
// templates that admission changes.
func (s *Situation) atRisk() []podsecurity.Blocker {
	return slices.DeleteFunc(s.FailingPresent(), func(b podsecurity.Blocker) bool {
		return b.Kind != podsecurity.KindPod && !b.IsAltered() || b.Remembered() != nil
	})
}
