// Package dryrun asks the API server what no watch can tell, with requests that store nothing: what admission makes of
// a template, how Pod Security is configured, and which hooks a Helm release has.
package dryrun

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// unusedVersion makes the API server check the pods, which it does only if the level or the version changes. It judges
// by its own version then.
const unusedVersion = "v1.999"

// labelAnswer is what the warnings say when an enforce label is tried on a namespace.
type labelAnswer struct {
	// level is the one that pods fail, or that an exempt namespace would have. It is empty if there was no such warning.
	level  podsecurity.Level
	exempt bool
	// silent says that all pods were checked, and none fails.
	silent bool
}

var levelInWarning = regexp.MustCompile(`(?:enforce level "|enforce=)(restricted|baseline):`)

// server sends the dry runs.
type server struct {
	core corev1client.CoreV1Interface
	live client.Client
	// limiter paces the dry runs of templates.
	limiter *rate.Limiter
}

// tryLabel tries an enforce level. With none, the API server's default is what it tries.
func (s server) tryLabel(ctx context.Context, namespace string, level podsecurity.Level) labelAnswer {
	levelKey, versionKey := plan.LabelKeys(v1alpha1.ModeEnforce)
	value := "null"
	if level != "" {
		value = strconv.Quote(string(level))
	}
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s,%q:%q}}}`, levelKey, value, versionKey, unusedVersion)
	result := s.core.RESTClient().Patch(types.MergePatchType).Resource("namespaces").Name(namespace).
		Param("dryRun", metav1.DryRunAll).Body(patch).Do(ctx)
	if err := result.Error(); err != nil {
		logr.FromContextOrDiscard(ctx).V(1).Info("A dry run of a label told nothing", "cause", err.Error())
		return labelAnswer{}
	}
	answer := labelAnswer{silent: len(result.Warnings()) == 0}
	for _, warning := range result.Warnings() {
		if match := levelInWarning.FindStringSubmatch(warning.Text); match != nil {
			answer.level = podsecurity.Level(match[1])
		}
		answer.exempt = answer.exempt || strings.Contains(warning.Text, "is exempt from Pod Security")
	}
	return answer
}

// exemptions finds out whether a namespace is exempt, or else which of some runtime classes are.
func (s server) exemptions(ctx context.Context, namespace string, q *plan.Exemptions) (whole bool, classes []string) {
	for _, level := range []podsecurity.Level{podsecurity.Restricted, podsecurity.Baseline} {
		if level == podsecurity.Baseline && len(q.Failing[level]) == 0 {
			break
		}
		answer := s.tryLabel(ctx, namespace, level)
		if answer.exempt {
			return true, nil
		}
		for class, pod := range q.Failing[level] {
			// A pod that has gone since it was read would leave the server silent too.
			if answer.silent && s.stillThere(ctx, pod) {
				classes = append(classes, class)
			}
		}
	}
	return false, classes
}

func (s server) stillThere(ctx context.Context, pod podsecurity.Object) bool {
	stored, err := s.core.Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	return err == nil && stored.UID == pod.UID
}

// defaultLevel returns the level that is enforced where there is no label, or else the strictest that it may be. It is
// given a namespace that has no label.
func (s server) defaultLevel(ctx context.Context, namespace string) (level podsecurity.Level, known bool) {
	level = podsecurity.Restricted
	// The default shows in a namespace that is exempt, or that has a pod which fails it.
	for _, witness := range []string{namespace, metav1.NamespaceSystem} {
		byDefault := s.tryLabel(ctx, witness, "")
		switch {
		case byDefault.level != "":
			return byDefault.level, true
		case !byDefault.silent && !byDefault.exempt:
		case s.tryLabel(ctx, witness, podsecurity.Baseline).level != "":
			return podsecurity.Privileged, true // The default admits what baseline does not.
		case s.tryLabel(ctx, witness, podsecurity.Restricted).level != "":
			level = podsecurity.Baseline
		}
	}
	if byCanary := s.defaultByCanary(ctx, namespace); byCanary != "" {
		return byCanary, true
	}
	return level, false
}

// defaultByCanary tries a pod that only privileged admits. It returns no level if that tells nothing.
func (s server) defaultByCanary(ctx context.Context, namespace string) podsecurity.Level {
	answer := s.tryPod(ctx, canary(namespace))
	level := answer.refusedAt
	if answer.passedLabel && (answer.pod == nil || failsBaseline(answer.pod)) {
		level = podsecurity.Privileged
	}
	// The answer is the default's only if the namespace still has no label.
	stored, err := s.core.Namespaces().Get(ctx, namespace, metav1.GetOptions{})
	if key, _ := plan.LabelKeys(v1alpha1.ModeEnforce); err != nil || stored.Labels[key] != "" {
		return ""
	}
	return level
}

func failsBaseline(pod *corev1.Pod) bool {
	shape := podsecurity.ShapeOf(&corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec})
	return latest.LevelOf(shape) == podsecurity.Privileged
}

// canary fails baseline by a field that no SCC governs, so that it reaches Pod Security on OpenShift too. It is a
// mirror pod, since that needs no service account.
func canary(namespace string) *corev1.Pod {
	pod := &corev1.Pod{Spec: podsecurity.PassingPod().Spec}
	pod.Namespace, pod.GenerateName = namespace, "posture-canary-"
	pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "canary"}
	pod.Spec.NodeName = "posture-canary"
	pod.Spec.SecurityContext.AppArmorProfile = &corev1.AppArmorProfile{Type: corev1.AppArmorProfileTypeUnconfined}
	pod.Spec.Containers[0].Name, pod.Spec.Containers[0].Image = "canary", "registry.k8s.io/pause:3.10"
	return pod
}
