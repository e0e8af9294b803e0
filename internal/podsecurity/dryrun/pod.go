package dryrun

import (
	"context"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// podAnswer is what the API server says to a pod that is created in a dry run.
type podAnswer struct {
	// pod is as it would be stored. It is nil if err is set.
	pod *corev1.Pod
	err error
	// refusedAt is the level that Pod Security refused it at, and failures are the checks in the server's words.
	refusedAt podsecurity.Level
	failures  string
	// passedLabel says that Pod Security admitted it, even if something that comes later did not.
	passedLabel bool
	warnings    []string
}

var (
	refusedByPodSecurity = regexp.MustCompile(`violates PodSecurity "(restricted|baseline):[a-z0-9.]+": (.*)`)
	// Quotas and validating policies come after Pod Security. A webhook's refusal does not say which kind it is.
	refusedAfterwards = regexp.MustCompile(`is forbidden: (exceeded quota|failed quota|ValidatingAdmissionPolicy ')`)
)

// tryPodAgain is for a template's further dry runs, which count against the limit like its first.
func (s server) tryPodAgain(ctx context.Context, pod *corev1.Pod) podAnswer {
	if err := s.limiter.Wait(ctx); err != nil {
		return podAnswer{err: err}
	}
	return s.tryPod(ctx, pod)
}

func (s server) tryPod(ctx context.Context, pod *corev1.Pod) podAnswer {
	options := &metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	result := s.core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").
		VersionedParams(options, scheme.ParameterCodec).Body(pod).Do(ctx)
	answer := podAnswer{pod: &corev1.Pod{}}
	for _, warning := range result.Warnings() {
		answer.warnings = append(answer.warnings, warning.Text)
	}
	if answer.err = result.Into(answer.pod); answer.err == nil {
		answer.passedLabel = true
		return answer
	}
	answer.pod = nil
	answer.passedLabel = refusedAfterwards.MatchString(answer.err.Error())
	if match := refusedByPodSecurity.FindStringSubmatch(answer.err.Error()); match != nil {
		answer.refusedAt, answer.failures = podsecurity.Level(match[1]), match[2]
	}
	return answer
}
