package scc

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// fillIn asks a shape what it becomes under a restricted SCC.
type fillIn struct{}

// AsAdmitted returns the workloads with each template as its pods would be after SCC admission. Pods have been through
// that already.
func (v Verdict) AsAdmitted(workloads []podsecurity.Workload) []podsecurity.Workload {
	admitted := slices.Clone(workloads)
	for i, workload := range admitted {
		if workload.Kind != podsecurity.KindPod && v.fillsInFor(workload.Account()) {
			shape := workload.Shape()
			admitted[i] = workload.WithShape(podsecurity.Once(shape, fillIn{}, func() *podsecurity.Shape { return podsecurity.ShapeOf(filledIn(shape.Template())) }))
		}
	}
	return admitted
}

// fillsInFor reports whether an account's pods are first tried against an SCC that needs only restricted, which fills in
// all that restricted asks for. Admission tries the highest priority first, and among equals the strictest. So anyuid,
// which has a priority and fills in none of it, wins over restricted-v2, and privileged does not.
func (v Verdict) fillsInFor(account string) bool {
	var first *Grant
	for i, grant := range v.Grants {
		if grant.Account != "" && grant.Account != account {
			continue
		}
		if first == nil || grant.priority > first.priority || grant.priority == first.priority && grant.Need.Level == podsecurity.Restricted {
			first = &v.Grants[i]
		}
	}
	return first != nil && first.Need.Level == podsecurity.Restricted
}

// filledIn sets what restricted requires wherever a template leaves it open. What it states stays.
func filledIn(pod *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	passing := podsecurity.PassingPod().Spec.Containers[0].SecurityContext
	pod.Spec.SecurityContext = cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	own := pod.Spec.SecurityContext
	own.RunAsNonRoot, own.SeccompProfile = cmp.Or(own.RunAsNonRoot, passing.RunAsNonRoot), cmp.Or(own.SeccompProfile, passing.SeccompProfile)
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			context := cmp.Or(containers[i].SecurityContext, &corev1.SecurityContext{})
			context.AllowPrivilegeEscalation = cmp.Or(context.AllowPrivilegeEscalation, passing.AllowPrivilegeEscalation)
			context.Capabilities = cmp.Or(context.Capabilities, &corev1.Capabilities{})
			context.Capabilities.Drop = append(context.Capabilities.Drop, podsecurity.DropAll)
			containers[i].SecurityContext = context
		}
	}
	return pod
}
