package dryrun

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/guard"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// proofLifetime is how long a canary that the guard has refused lets a label loosen.
const proofLifetime = 5 * time.Second

// guardAnswers are those about one namespace's guard.
type guardAnswers struct {
	canary        plan.Canary
	canaryExpires time.Time
	exempt        *plan.ExemptClasses
	exemptAskedAt time.Time
}

func (g guardAnswers) addTo(admission *plan.Admission) {
	admission.Guard.Canary = g.canary
	admission.Guard.Canary.Recent = time.Now().Before(g.canaryExpires)
	if g.exempt != nil {
		exempt := *g.exempt
		exempt.Outdated = time.Since(g.exemptAskedAt) > answerLifetime
		admission.Guard.Exempt = &exempt
		admission.ExemptClasses = append(admission.ExemptClasses, exempt.Exempt...)
	}
}

// AskAboutGuard answers a question about a namespace's guard. The witnesses are namespaces in which Pod Security
// refuses or warns of a privileged pod, and so shows which runtime classes it exempts.
func (a *Answers) AskAboutGuard(ctx context.Context, namespace string, q plan.GuardQuestion, witnesses []string) {
	if q.Exemptions {
		whole := a.server.tryLabel(ctx, namespace, podsecurity.Restricted).exempt
		classes := a.server.exemptClasses(ctx, q.Classes, witnesses)
		a.update(namespace, func(own *namespaceAnswers) {
			own.exempt, own.guard.exempt, own.guard.exemptAskedAt = whole, classes, time.Now()
		})
	}
	if q.Canary != nil {
		askedAt := time.Now()
		canary, lifetime := a.server.tryGuard(ctx, namespace, q), proofLifetime
		if canary.Shown == "" {
			askedAt, lifetime = time.Now(), plan.CanaryPause/2
		}
		a.update(namespace, func(own *namespaceAnswers) {
			own.guard.canary, own.guard.canaryExpires = canary, askedAt.Add(lifetime)
		})
	}
}

// tryGuard tries a pod that passes restricted, and that the guard refuses for its annotation.
func (s server) tryGuard(ctx context.Context, namespace string, q plan.GuardQuestion) plan.Canary {
	pod := canary(namespace)
	pod.Spec.SecurityContext.AppArmorProfile = nil
	pod.Annotations[guard.CanaryAnnotation] = "true"
	// The label that is yet to be loosened would refuse a mesh's init container before the guard is reached.
	pod.Labels = map[string]string{"sidecar.istio.io/inject": "false", "kuma.io/sidecar-injection": "disabled"}
	pod.Annotations["linkerd.io/inject"] = "disabled"
	pod.Annotations["consul.hashicorp.com/connect-inject"] = "false"
	plain := s.tryCanary(ctx, pod, q.Canary)
	if plain.Shown != "" || q.Model == nil {
		return plain
	}
	model, err := s.fetchTemplate(ctx, *q.Model)
	if err != nil {
		return plain
	}
	return s.tryCanary(ctx, dressedAs(pod, model), q.Canary)
}

// dressedAs gives a canary the labels, images and resources of a template. A LimitRange, or a policy that allows only
// some registries, would refuse a plain one before the guard does.
func dressedAs(canary *corev1.Pod, model *corev1.PodTemplateSpec) *corev1.Pod {
	pod := canary.DeepCopy()
	pod.Labels = labels.Merge(model.Labels, canary.Labels)
	pod.Spec.Resources, pod.Spec.Containers = model.Spec.Resources, nil
	for _, c := range model.Spec.Containers {
		dressed := canary.Spec.Containers[0]
		dressed.Name, dressed.Image = c.Name, c.Image
		dressed.Resources.Limits, dressed.Resources.Requests = c.Resources.Limits, c.Resources.Requests
		pod.Spec.Containers = append(pod.Spec.Containers, dressed)
	}
	return pod
}

func (s server) tryCanary(ctx context.Context, pod *corev1.Pod, wanted *guard.Guard) plan.Canary {
	switch err := s.tryPod(ctx, pod).err; {
	case err == nil:
		return plan.Canary{Fault: "it admitted the canary"}
	case strings.Contains(err.Error(), wanted.CanaryRefusal()):
		return plan.Canary{Shown: wanted.String()}
	default:
		return plan.Canary{Fault: "something else refused the canary: " + err.Error()}
	}
}

// exemptClasses tries a pod that fails baseline under each runtime class, in the first namespace where Pod Security
// objects to that pod under none.
func (s server) exemptClasses(ctx context.Context, classes, witnesses []string) *plan.ExemptClasses {
	result := &plan.ExemptClasses{Asked: classes}
	if len(classes) == 0 {
		return result
	}
	at := slices.IndexFunc(witnesses, func(witness string) bool { return s.tryPod(ctx, canary(witness)).objects() })
	if at < 0 {
		result.Untold = classes
		return result
	}
	for _, class := range classes {
		pod := canary(witnesses[at])
		pod.Spec.RuntimeClassName = &class
		switch answer := s.tryPod(ctx, pod); {
		case answer.objects():
		case answer.passedLabel && s.tryPod(ctx, canary(witnesses[at])).objects():
			// The second look is for a witness whose labels have changed meanwhile.
			result.Exempt = append(result.Exempt, class)
		default:
			result.Untold = append(result.Untold, class)
		}
	}
	return result
}

// objects reports whether Pod Security itself, and not the guard, refused the pod or warned of it.
func (a podAnswer) objects() bool {
	warned := slices.ContainsFunc(a.warnings, func(text string) bool {
		return strings.HasPrefix(text, "would violate PodSecurity")
	})
	return warned || a.refusedAt != "" && !a.passedLabel
}
