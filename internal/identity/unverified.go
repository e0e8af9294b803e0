package identity

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/kube/kinds"
)

// LabeledPod is a stored pod with its values for the labels that policies guard.
type LabeledPod struct {
	Pod    Object
	Labels map[string]string
}

// NewLabeledPod keeps a pod's values for some keys.
func NewLabeledPod(pod metav1.Object, keys []string) LabeledPod {
	labeled := LabeledPod{Pod: ObjectOf(kinds.Pod, pod), Labels: map[string]string{}}
	for _, key := range keys {
		if value := pod.GetLabels()[key]; value != "" {
			labeled.Labels[key] = value
		}
	}
	return labeled
}

// UnverifiedLabel returns a guarded label that the pod's verified stamp does not bear out. The webhook admits no such
// pod, so it is older than the label's guard, or was created while the webhook was not called.
func (p *Policy) UnverifiedLabel(pod LabeledPod, keys Keys) (Entry, bool) {
	if len(pod.Labels) == 0 {
		return Entry{}, false
	}
	var stamp Stamp
	if keys.Check(pod.Pod) == Verified {
		stamp, _ = ParseStamp(pod.Pod.Stamp)
	}
	for _, key := range p.LabelKeys() {
		label := Entry{key, pod.Labels[key]}
		if label.Value != "" && !p.bearsOut(stamp, label) {
			return label, true
		}
	}
	return Entry{}, false
}

// bearsOut reports whether a guarded label names the stamp's user, or one of its groups.
func (p *Policy) bearsOut(stamp Stamp, label Entry) bool {
	names := stamp.Groups
	if label.Key == p.Spec.UserLabel {
		names = []string{stamp.User}
	}
	return slices.ContainsFunc(names, func(name string) bool { return LabelValue(name) == label.Value })
}
