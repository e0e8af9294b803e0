package dryrun

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/guard"
	"github.com/posture-operator/posture/internal/words"
)

// A refusal is what Pod Security or the guard holds against a pod, which is all that a refused dry run shows of it.
type refusal struct {
	failures []podsecurity.Failure
	// advice is the end of the guard's refusal, which says what to except.
	advice string
}

var (
	listedCheck       = regexp.MustCompile(`([^ ,()][^,()]*?)(?: \(((?:"[^"]*"|[^")])*)\))?(?:, |$)`)
	addedCapabilities = regexp.MustCompile(`must not include "(.*)" in securityContext\.capabilities\.add`)
)

// parseRefusal takes the server's list of checks, in which each may have its detail in brackets.
func parseRefusal(text string) refusal {
	listed, _, _ := strings.Cut(text, guard.Uncovered)
	r := refusal{advice: text[len(listed):]}
	for _, match := range listedCheck.FindAllStringSubmatch(listed, -1) {
		r.failures = append(r.failures, podsecurity.Failure{Check: match[1], Detail: match[2]})
	}
	return r
}

// failsBaseline reports whether baseline would refuse the pod too. A label of restricted lets no dry run find that out.
func (r refusal) failsBaseline() bool {
	if r.advice != "" {
		return guard.NamesCheckOfBaseline(r.advice)
	}
	return slices.ContainsFunc(r.failures, isOfBaseline)
}

// isOfBaseline reads the detail of those checks of restricted that take the place of one of baseline.
func isOfBaseline(failure podsecurity.Failure) bool {
	switch failure.Check {
	case "allowPrivilegeEscalation != false", "runAsNonRoot != true", "runAsUser=0":
		return false
	case "restricted volume types":
		_, types, _ := strings.Cut(failure.Detail, " restricted volume type")
		return strings.Contains(types, `"hostPath"`)
	case "seccompProfile":
		return strings.Contains(failure.Detail, " must not set ")
	case "unrestricted capabilities":
		match := addedCapabilities.FindStringSubmatch(failure.Detail)
		return match != nil && !baselineAllows(strings.Split(match[1], `", "`))
	default:
		return true
	}
}

func baselineAllows(capabilities []string) bool {
	added := &corev1.Capabilities{}
	for _, name := range capabilities {
		added.Add = append(added.Add, corev1.Capability(name))
	}
	container := corev1.Container{SecurityContext: &corev1.SecurityContext{Capabilities: added}}
	pod := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
	return len(latest.Failures(podsecurity.Baseline, podsecurity.ShapeOf(pod))) == 0
}

// summary is the whole refusal as one failure.
func (r refusal) summary() podsecurity.Failure {
	var checks, details []string
	for _, failure := range r.failures {
		checks = append(checks, failure.Check)
		if failure.Detail != "" {
			details = append(details, failure.Detail)
		}
	}
	return podsecurity.Failure{
		Check:  words.Shorten(strings.Join(checks, ", "), maxQuoted) + " after admission",
		Detail: strings.TrimPrefix(words.Shorten(strings.Join(details, "; "), maxQuoted)+r.advice, "; "),
	}
}
