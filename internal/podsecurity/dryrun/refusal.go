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

var (
	listedCheck       = regexp.MustCompile(`([^ ,()][^,()]*?)(?: \(((?:"[^"]*"|[^")])*)\))?(?:, |$)`)
	addedCapabilities = regexp.MustCompile(`[^;]* must not include "(.*)" in securityContext\.capabilities\.add`)
)

// parseRefusal reads what Pod Security or the guard holds against a pod at some level, which is all that a refused dry
// run shows of it.
func parseRefusal(level podsecurity.Level, text string) *podsecurity.Refusal {
	listed, _, _ := strings.Cut(text, guard.Uncovered)
	named, hidden := guard.NamedChecks(text)
	refusal := &podsecurity.Refusal{}
	for _, failure := range parseChecks(level, listed, named) {
		replaced, fails := atBaseline(failure)
		if len(named) > 0 && replaced.ID != failure.ID {
			fails = slices.Contains(hidden, replaced.ID) // The guard knows whether that one is excepted.
		}
		failure.Detail, replaced.Detail = words.Shorten(failure.Detail, maxQuoted), words.Shorten(replaced.Detail, maxQuoted)
		refusal.Failures = append(refusal.Failures, failure)
		if fails {
			refusal.AtBaseline = append(refusal.AtBaseline, replaced)
		}
	}
	// The end of the guard's refusal says what to except.
	refusal.Failures[len(refusal.Failures)-1].Detail += text[len(listed):]
	return refusal
}

// parseChecks takes a list in which each check may have its detail in brackets, and the IDs if the guard has named
// them. It returns at least one failure, so that a refusal in words that it does not know never passes.
func parseChecks(level podsecurity.Level, listed string, named []podsecurity.CheckID) []podsecurity.Failure {
	matches := listedCheck.FindAllStringSubmatch(listed, -1)
	var failures []podsecurity.Failure
	for i, id := range named {
		failures = append(failures, podsecurity.Failure{ID: id, Check: guard.NameOf(id)})
		if len(matches) == len(named) { // A long detail is cut anywhere, which can garble the list.
			failures[i].Detail = matches[i][2]
		}
	}
	if len(named) > 0 {
		return failures
	}
	for _, match := range matches {
		name := words.Shorten(match[1], maxQuoted)
		failures = append(failures, podsecurity.Failure{ID: guard.CheckNamed(name, level), Check: name, Detail: match[2]})
	}
	if len(failures) == 0 {
		return []podsecurity.Failure{{Check: "refused by Pod Security", Detail: listed}}
	}
	return failures
}

// atBaseline says what baseline would make of a failure, since a label of restricted lets no dry run find that out.
// Four checks of restricted take the place of one of baseline, and their details tell whether that one fails too.
func atBaseline(failure podsecurity.Failure) (replaced podsecurity.Failure, fails bool) {
	as := func(id podsecurity.CheckID) podsecurity.Failure {
		return podsecurity.Failure{ID: id, Check: guard.NameOf(id), Detail: failure.Detail}
	}
	switch failure.ID {
	case "restrictedVolumes":
		_, types, _ := strings.Cut(failure.Detail, " restricted volume type")
		return as("hostPathVolumes"), strings.Contains(types, `"hostPath"`)
	case "seccompProfile_restricted":
		return as("seccompProfile_baseline"), strings.Contains(failure.Detail, " must not set ")
	case "procMount_restricted":
		return as("procMount"), true
	case "capabilities_restricted":
		replaced = as("capabilities_baseline")
		match := addedCapabilities.FindStringSubmatch(failure.Detail)
		if match == nil {
			return replaced, false
		}
		replaced.Detail = strings.TrimSpace(match[0])
		return replaced, !baselineAllows(strings.Split(match[1], `", "`))
	default:
		// A check that is newer than this release counts for the worse.
		return failure, failure.ID == "" || podsecurity.LevelOfCheck(failure.ID) == podsecurity.Baseline
	}
}

func baselineAllows(capabilities []string) bool {
	added := &corev1.Capabilities{}
	for _, name := range capabilities {
		added.Add = append(added.Add, corev1.Capability(name))
	}
	container := corev1.Container{SecurityContext: &corev1.SecurityContext{Capabilities: added}}
	return !failsBaseline(&corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}})
}
