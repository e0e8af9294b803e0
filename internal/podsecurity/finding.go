package podsecurity

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Finding is one field of one object that fails one check.
type Finding struct {
	Object Object
	// Failure is the check, and the API server's words about this field alone.
	Failure
	// Container is the name of the container that has the field. It is empty for a field of the pod.
	Container string
	// Field leads from the top of the object. The field is absent where its absence is what fails.
	Field fieldpath.Path
}

// Position is where the field is, or would go, in the object's file.
func (f Finding) Position() fieldpath.Position {
	if f.Object.Source == nil {
		return fieldpath.Position{}
	}
	return f.Object.Source.Locate(f.Field)
}

// fieldSearch is all that the failing fields of a workload depend on, beside its shape.
type fieldSearch struct {
	standard standard
	specPath fieldpath.Path
}

// failingField is a Finding without its object, so that workloads of one shape share it.
type failingField struct {
	failure   Failure
	container string
	path      fieldpath.Path
}

// Findings returns the fields that make the workload fail, in the order of its failures.
func (b Blocker) Findings() []Finding {
	if b.remembered != nil {
		return nil // Its fields are gone with it.
	}
	var fields []failingField
	if b.IsExcused() {
		fields = b.failingFields() // They depend on more than the shape.
	} else {
		fields = Once(b.shape, fieldSearch{b.standard, b.SpecPath}, b.failingFields)
	}
	var findings []Finding
	for _, field := range fields {
		if !b.excusesField(field.failure.ID, field.container) {
			findings = append(findings, Finding{b.Object, field.failure, field.container, b.inObject(field.path)})
		}
	}
	return findings
}

// inObject returns where the object has a field of the workload's pod spec.
func (w Workload) inObject(field fieldpath.Path) fieldpath.Path {
	if w.Part == "" {
		return field
	}
	part := w.SpecPath + w.Part
	if !part.Holds(field) {
		return w.SpecPath
	}
	return w.SpecPath + field[len(part):]
}

// failingFields finds the fields by trial, since the checks name none, and no table of the standards is kept here. Each
// field is copied into a pod that passes every level, and the checks say what that pod then fails.
func (b Blocker) failingFields() []failingField {
	pod := b.shape.Template()
	byCheck := map[CheckID][]failingField{}
	for _, field := range checkedFields(pod, b.SpecPath) {
		trial := PassingPod()
		trial.Spec.OS, trial.Spec.HostUsers, trial.Spec.Containers[0].Name = pod.Spec.OS, pod.Spec.HostUsers, field.container
		field.copyTo(trial, &trial.Spec.Containers[0])
		for _, failure := range b.standard.judge.failures(b.standard.level, trial) {
			byCheck[failure.ID] = append(byCheck[failure.ID], failingField{failure, field.container, field.path})
		}
	}
	var fields []failingField
	for _, failure := range b.Failures {
		if len(byCheck[failure.ID]) == 0 {
			// A check that is newer than checkedFields is still reported, at the pod spec.
			fields = append(fields, failingField{failure: failure, path: b.SpecPath})
		}
		fields = append(fields, byCheck[failure.ID]...)
	}
	return fields
}

// DropAll is the capability that stands for all of them.
const DropAll = "ALL"

// PassingPod has one container, and passes restricted.
func PassingPod() *corev1.PodTemplateSpec {
	return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		SecurityContext: &corev1.PodSecurityContext{},
		Containers: []corev1.Container{{SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			RunAsNonRoot:             new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{DropAll}},
			SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		}}},
	}}
}
