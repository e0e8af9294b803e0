package dryrun

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/words"
)

// maxQuoted bounds what a message quotes of another's refusal.
const maxQuoted = 400

const mayNotCreate = "it needs the right to create pods"

var (
	missingAccount      = regexp.MustCompile(`serviceaccount "[^"]*" not found`)
	warnedByPodSecurity = regexp.MustCompile(`would violate PodSecurity "(restricted|baseline):[a-z0-9.]+": (.*)`)
)

// tryTemplate learns what it can of the pod that a template would make.
func (s server) tryTemplate(
	ctx context.Context, namespace *plan.Namespace, name string, template *corev1.PodTemplateSpec, mutators []Mutator,
) plan.Trial {
	pod := podOf(namespace.Name, name, template)
	// One mutator may add the label that another selects, so a pod is left untried only if none selects it.
	passesOver := func(m Mutator) bool { return !allMatch(m.objects, pod.Labels) }
	selecting := slices.DeleteFunc(slices.Clone(mutators), passesOver)
	if len(selecting) == 0 {
		return plan.Trial{}
	}
	answer := s.tryPod(ctx, pod)
	if answer.err != nil && missingAccount.MatchString(answer.err.Error()) {
		// The account may come with the next release. What is injected hardly depends on it.
		pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = "", ""
		answer = s.tryPodAgain(ctx, pod)
	}
	if namespace.Guard != nil {
		answer = s.tryAsExcepted(ctx, pod, namespace.Guard, answer)
	}
	return trialOf(answer, namespace, template, byWhom(selecting))
}

func trialOf(answer podAnswer, namespace *plan.Namespace, template *corev1.PodTemplateSpec, by string) plan.Trial {
	written := podsecurity.ShapeOf(template)
	var trial plan.Trial
	trial.Written = latest.LevelOf(written)
	changed := "the pod is changed at admission" + by
	if answer.pod != nil {
		admitted := &corev1.PodTemplateSpec{ObjectMeta: answer.pod.ObjectMeta, Spec: answer.pod.Spec}
		trial.Shape, trial.Images = podsecurity.ShapeOf(admitted), podsecurity.ImagesOf(&admitted.Spec)
		trial.SkipsSCCs = admitted.Annotations[securityv1.ValidatedSCCAnnotation] == ""
		trial.Remark = describeAdded(&template.Spec, &admitted.Spec, by)
		if trial.Remark == "" && podsecurity.Looser(latest.LevelOf(trial.Shape), trial.Written) {
			trial.Remark = changed
		}
		return trial
	}
	// A refusal returns no pod, but Pod Security may have had its say: by refusing it, or by a warning or by none.
	trial.Labels = namespace.Judging()
	level, failures := answer.refusedAt, answer.failures
	for _, warning := range answer.warnings {
		if match := warnedByPodSecurity.FindStringSubmatch(warning); match != nil && level == "" {
			level, failures = podsecurity.Level(match[1]), match[2]
		}
	}
	if level != "" {
		trial.Refusal = parseRefusal(level, failures)
		level = trial.Refusal.Level()
		if len(latest.Failures(level, written)) == 0 {
			trial.Remark = changed
		}
	}
	passedBaseline := answer.passedLabel && namespace.Enforces(podsecurity.Baseline)
	switch {
	case answer.refusedAt != "", level == podsecurity.Baseline, level != "" && passedBaseline:
	case level == "" && answer.passedLabel && namespace.Level(v1alpha1.ModeWarn) == podsecurity.Restricted:
		trial.Shape = podsecurity.ShapeOf(podsecurity.PassingPod())
	case apierrors.IsForbidden(answer.err) && strings.Contains(answer.err.Error(), "cannot create resource"):
		trial.Unknown = mayNotCreate
	default:
		trial.Unknown = "it was refused: " + words.Shorten(answer.err.Error(), maxQuoted)
		trial.Passing = !apierrors.IsForbidden(answer.err) && !apierrors.IsInvalid(answer.err) &&
			!apierrors.IsBadRequest(answer.err)
	}
	return trial
}

var latest = podsecurity.Server{}.JudgeOrLatest(podsecurity.Latest)

// byWhom names the mutator, if only one can have been at work.
func byWhom(mutators []Mutator) string {
	if len(mutators) != 1 || mutators[0].Name == "" {
		return ""
	}
	return " by " + mutators[0].Name
}

// describeAdded is empty if admission has added no container.
func describeAdded(template, admitted *corev1.PodSpec, by string) string {
	written := slices.Concat(template.InitContainers, template.Containers)
	var added []string
	for _, container := range slices.Concat(admitted.InitContainers, admitted.Containers) {
		isIt := func(c corev1.Container) bool { return c.Name == container.Name }
		if !slices.ContainsFunc(written, isIt) && !strings.HasPrefix(container.Name, unnamed) {
			added = append(added, container.Name)
		}
	}
	switch {
	case len(added) == 1:
		return fmt.Sprintf("container %s is added at admission%s", added[0], by)
	case len(added) > 1:
		return fmt.Sprintf("containers %s are added at admission%s", strings.Join(added, " and "), by)
	default:
		return ""
	}
}

// unnamed starts the name of a container that its template leaves to the controller to name.
const unnamed = "unnamed-"

// podOf makes a template's pod, and fills in what its controller would so that the pod is valid.
func podOf(namespace, name string, template *corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{Spec: *template.Spec.DeepCopy()}
	pod.Namespace, pod.GenerateName = namespace, strings.TrimRight(name[:min(len(name), 50)], ".-")+"-"
	pod.Labels, pod.Annotations = maps.Clone(template.Labels), maps.Clone(template.Annotations)
	// A stamp names whoever made the workload, and posture's webhook would refuse it from anyone else.
	maps.DeleteFunc(pod.Annotations, func(key, _ string) bool {
		return key == "yunikorn.apache.org/user.info" || strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/")
	})
	for kind, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			c := &containers[i]
			c.Name = cmp.Or(c.Name, fmt.Sprint(unnamed, kind, "-", i))
			c.Image = cmp.Or(strings.TrimSpace(c.Image), "unknown")
			for _, mount := range c.VolumeMounts {
				addClaim(pod, mount.Name)
			}
			for _, device := range c.VolumeDevices {
				addClaim(pod, device.Name)
			}
		}
	}
	return pod
}

// addClaim stands for one of a StatefulSet's volumeClaimTemplates.
func addClaim(pod *corev1.Pod, name string) {
	if !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name }) {
		claim := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: claim})
	}
}
