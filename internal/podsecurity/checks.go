package podsecurity

import (
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
)

// CheckID is the name that Kubernetes gives one check of the standards, such as runAsNonRoot or hostPorts. It stays
// the same from one version to the next.
type CheckID = policy.CheckID

// Failure is one check that a pod fails, in the API server's words.
type Failure struct {
	ID CheckID `json:"-"`
	// Check is the API server's short reason, such as "host namespaces".
	Check  string `json:"check"`
	Detail string `json:"detail,omitempty"`
}

func (f Failure) String() string {
	if f.Detail == "" {
		return f.Check
	}
	return f.Check + ": " + f.Detail
}

// idSeparator stands between a check's ID and its reason. No ID holds one.
const idSeparator = " "

// evaluator runs the API server's own checks. Its results do not say which check they come from, so each check is
// wrapped to put its ID before its reason.
var evaluator = sync.OnceValue(func() policy.Evaluator {
	checks := policy.DefaultChecks()
	for _, check := range checks {
		for i, version := range check.Versions {
			check.Versions[i].CheckPod = func(metadata *metav1.ObjectMeta, spec *corev1.PodSpec) policy.CheckResult {
				result := version.CheckPod(metadata, spec)
				if !result.Allowed {
					result.ForbiddenReason = string(check.ID) + idSeparator + result.ForbiddenReason
				}
				return result
			}
		}
	}
	evaluator, err := policy.NewEvaluator(checks, nil)
	if err != nil {
		panic(err) // The library refuses its own checks.
	}
	return evaluator
})

func (j Judge) failures(level Level, pod *corev1.PodTemplateSpec) []Failure {
	var failures []Failure
	wanted := psa.LevelVersion{Level: psa.Level(level), Version: j.version}
	for _, result := range evaluator().EvaluatePod(wanted, &pod.ObjectMeta, &pod.Spec) {
		if !result.Allowed {
			id, reason, _ := strings.Cut(result.ForbiddenReason, idSeparator)
			failures = append(failures, Failure{CheckID(id), reason, result.ForbiddenDetail})
		}
	}
	return failures
}

// A standard is a level at the version of a judge.
type standard struct {
	judge Judge
	level Level
}

// Failures returns the checks of a level that a shape fails.
func (j Judge) Failures(level Level, shape *Shape) []Failure {
	return Once(shape, standard{j, level}, func() []Failure { return j.failures(level, shape.Template()) })
}
