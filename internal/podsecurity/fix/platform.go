package fix

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Platforms are those of the nodes that a pod can run on.
type Platforms struct {
	OS            string
	Architectures []string
}

// usualArchitectures are those that Kubernetes and OpenShift release nodes for. Any other counts where a pod names it.
var usualArchitectures = []string{"amd64", "arm64", "ppc64le", "s390x"}

// UsualPlatforms are those of a pod that does not choose its nodes.
func UsualPlatforms() Platforms { return Platforms{string(corev1.Linux), usualArchitectures} }

// AreUsual is true if the pod does not choose an architecture.
func (p Platforms) AreUsual() bool { return slices.Equal(p.Architectures, usualArchitectures) }

// Include reports whether an image's platform is among them. What the image does not state may be anything.
func (p Platforms) Include(system, architecture string) bool {
	return (system == "" || system == p.OS) && (architecture == "" || slices.Contains(p.Architectures, architecture))
}

var architectureLabels = []string{corev1.LabelArchStable, "beta.kubernetes.io/arch"}

func platformsOf(pod *corev1.PodSpec) Platforms {
	platforms := UsualPlatforms()
	if isWindows(pod) {
		platforms.OS = string(corev1.Windows)
	}
	for _, label := range architectureLabels {
		if selected := pod.NodeSelector[label]; selected != "" {
			platforms.Architectures = []string{selected}
			return platforms
		}
	}
	terms := requiredNodeTerms(pod)
	if len(terms) > 0 {
		platforms.Architectures = nil
	}
	for _, term := range terms {
		platforms.Architectures = append(platforms.Architectures, architecturesOf(term)...)
	}
	return platforms
}

func architecturesOf(term corev1.NodeSelectorTerm) []string {
	allowed := usualArchitectures
	var refused []string
	for _, requirement := range term.MatchExpressions {
		switch {
		case !slices.Contains(architectureLabels, requirement.Key):
		case requirement.Operator == corev1.NodeSelectorOpIn:
			allowed = requirement.Values
		case requirement.Operator == corev1.NodeSelectorOpNotIn:
			refused = append(refused, requirement.Values...)
		}
	}
	return slices.DeleteFunc(slices.Clone(allowed), func(name string) bool { return slices.Contains(refused, name) })
}

// requiredNodeTerms are those of which a pod's node meets one.
func requiredNodeTerms(pod *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if pod.Affinity == nil || pod.Affinity.NodeAffinity == nil {
		return nil
	}
	required := pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil {
		return nil
	}
	return required.NodeSelectorTerms
}

// isWindows also takes in a pod that only asks for a Windows node, as pods did before spec.os existed.
func isWindows(pod *corev1.PodSpec) bool {
	const windows = string(corev1.Windows)
	if pod.OS != nil {
		return pod.OS.Name == corev1.Windows
	}
	if pod.NodeSelector[corev1.LabelOSStable] == windows || pod.NodeSelector["beta.kubernetes.io/os"] == windows {
		return true
	}
	allowsOthers := func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return r.Key == corev1.LabelOSStable && r.Operator == corev1.NodeSelectorOpIn &&
				slices.Equal(r.Values, []string{windows})
		})
	}
	terms := requiredNodeTerms(pod)
	return len(terms) > 0 && !slices.ContainsFunc(terms, allowsOthers)
}
