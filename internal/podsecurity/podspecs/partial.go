package podspecs

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// firstDynamicPort stands for a host port that a controller picks. Agones's default range starts there.
const firstDynamicPort = 7000

// part takes in the value in hand if it is a part of a pod that Pod Security reads, and reports whether it was.
func (s *search) part(value any, holder map[string]any) bool {
	field, spec := s.specWith(value, holder)
	if spec == nil {
		return false
	}
	if spec["containers"] == nil {
		spec["containers"] = []any{map[string]any{}}
	}
	template, unknown := readTemplate(spec, nil, s.path())
	if unknown != nil {
		// The kind gives the name another meaning, or allows a placeholder there.
		return false
	}
	s.add(Found{Path: s.path(), Template: filled(template), Part: field})
	return true
}

// specWith returns a pod spec that has only the value in hand, and the field that it is in. The spec is nil if the
// value is no part of a pod.
func (s *search) specWith(value any, holder map[string]any) (fieldpath.Path, map[string]any) {
	key, above := s.steps[len(s.steps)-1], s.steps[max(len(s.steps)-2, 0)]
	entry, isMap := value.(map[string]any)
	isElement := isMap && holder == nil
	switch {
	case holder["enabled"] == false, entry["enabled"] == false:
		return "", nil
	case value == true && slices.Contains([]string{"hostNetwork", "hostPID", "hostIPC"}, key):
		return fieldpath.New(key), map[string]any{key: true}
	case isMap && endsWith(key, "securitycontext"):
		if !isOfContainer(key, entry, holder) {
			return "/securityContext", map[string]any{"securityContext": entry}
		}
		name := cmp.Or(textOf(holder["name"]), above)
		return "/containers/0/securityContext", withContainer(name, "securityContext", entry)
	case isElement && endsWith(above, "volumes") && entry["name"] != nil:
		return "/volumes/0", map[string]any{"volumes": []any{entry}}
	case isElement && endsWith(above, "ports"):
		return "/containers/0/ports/0", s.specWithPort(entry)
	default:
		return "", nil
	}
}

func (s *search) specWithPort(port map[string]any) map[string]any {
	hostPort := port["hostPort"]
	if s.path().Parent() == s.scope.hostPorts {
		if port["portPolicy"] == "None" {
			return nil
		}
		if hostPort == nil {
			hostPort = firstDynamicPort
		}
	}
	if hostPort == nil {
		return nil
	}
	name := cmp.Or(textOf(port["container"]), textOf(port["name"]))
	return withContainer(name, "ports", []any{map[string]any{"hostPort": hostPort}})
}

func withContainer(name, key string, value any) map[string]any {
	return map[string]any{"containers": []any{map[string]any{"name": name, key: value}}}
}

func endsWith(key, lowerCase string) bool { return strings.HasSuffix(strings.ToLower(key), lowerCase) }

// isOfContainer tells a container's security context from a pod's.
func isOfContainer(key string, context, holder map[string]any) bool {
	if holder["image"] != nil && context["sysctls"] == nil && !endsWith(key, "podsecuritycontext") {
		return true
	}
	onlyOfContainers := []string{"privileged", "capabilities", "allowPrivilegeEscalation", "procMount"}
	return slices.ContainsFunc(onlyOfContainers, func(field string) bool { return context[field] != nil })
}

// filled returns a copy in which nothing fails by its absence, since the controller may supply it.
func filled(written *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	template := written.DeepCopy()
	spec := &template.Spec
	pod := cmp.Or(spec.SecurityContext, &corev1.PodSecurityContext{})
	for i := range spec.InitContainers {
		spec.InitContainers[i].SecurityContext = filledContext(spec.InitContainers[i].SecurityContext, pod)
	}
	for i := range spec.Containers {
		spec.Containers[i].SecurityContext = filledContext(spec.Containers[i].SecurityContext, pod)
	}
	for i := range spec.EphemeralContainers {
		spec.EphemeralContainers[i].SecurityContext = filledContext(spec.EphemeralContainers[i].SecurityContext, pod)
	}
	return template
}

func filledContext(context *corev1.SecurityContext, pod *corev1.PodSecurityContext) *corev1.SecurityContext {
	context = cmp.Or(context, &corev1.SecurityContext{})
	context.AllowPrivilegeEscalation = cmp.Or(context.AllowPrivilegeEscalation, new(false))
	context.Capabilities = cmp.Or(context.Capabilities, &corev1.Capabilities{})
	if !slices.Contains(context.Capabilities.Drop, podsecurity.DropAll) {
		context.Capabilities.Drop = append(context.Capabilities.Drop, podsecurity.DropAll)
	}
	if context.RunAsNonRoot == nil && pod.RunAsNonRoot == nil {
		context.RunAsNonRoot = new(true)
	}
	if context.SeccompProfile == nil && pod.SeccompProfile == nil {
		context.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	}
	return context
}

// provesNothing reports whether it is partial and fails no level.
func (f Found) provesNothing() bool {
	if !f.Partial {
		return false
	}
	judge := podsecurity.Server{}.JudgeOrLatest(podsecurity.Latest)
	return judge.LevelOf(podsecurity.ShapeOf(f.Template)) == podsecurity.Restricted
}
