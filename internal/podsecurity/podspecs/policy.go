package podspecs

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// policy searches those rules of a policy that create objects. What they hold may have variables, or be merged with
// what is in the cluster, so it is not judged as it stands.
func (s *search) policy(object map[string]any) {
	spec, _ := object["spec"].(map[string]any)
	if s.generatesWorkloads(spec) || s.enforcesWorkloads(spec) {
		const reason = "one of its rules creates workloads, whose spec the policy engine decides"
		s.unknown = append(s.unknown, Unknown{Path: s.path(), Reason: reason})
	}
}

// generatesWorkloads reads a policy of Kyverno's.
func (s *search) generatesWorkloads(spec map[string]any) bool {
	rules, _ := spec["rules"].([]any)
	return slices.ContainsFunc(rules, func(rule any) bool {
		generate, _ := fieldpath.New("generate").In(rule).(map[string]any)
		kind := schema.FromAPIVersionAndKind(textOf(generate["apiVersion"]), textOf(generate["kind"]))
		if kind.Version != "" && kind.Kind != "" {
			return MayMakePods(kind.GroupKind())
		}
		return s.leadsToPods(generate)
	})
}

// enforcesWorkloads reads a policy of Open Cluster Management's.
func (s *search) enforcesWorkloads(spec map[string]any) bool {
	action := textOf(spec["remediationAction"])
	if strings.EqualFold(action, "enforce") && s.leadsToPods(spec["object-templates"]) {
		return true
	}
	templates, _ := spec["policy-templates"].([]any)
	return slices.ContainsFunc(templates, func(template any) bool {
		own, _ := fieldpath.New("objectDefinition", "spec").In(template).(map[string]any)
		// A policy's own action overrules those of its templates.
		isEnforced := strings.EqualFold(cmp.Or(action, textOf(own["remediationAction"])), "enforce")
		return isEnforced && s.leadsToPods(own["object-templates"])
	})
}

func (s *search) leadsToPods(value any) bool {
	inner := search{steps: slices.Clone(s.steps), scope: scope{partial: true}}
	inner.below("spec", value, nil)
	return len(inner.found)+len(inner.unknown)+len(inner.unreadPartial) > 0
}

func textOf(value any) string {
	text, _ := value.(string)
	return text
}
