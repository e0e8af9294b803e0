// Package podspecs finds the pod specs in an object of any kind, and the places where an object makes pods in a way
// that cannot be worked out from the object.
package podspecs

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

// Found is one pod spec.
type Found struct {
	// Path is where the pod spec is.
	Path fieldpath.Path
	// Template holds the fields that Pod Security and SCCs look at, and each container's name and image.
	Template *corev1.PodTemplateSpec
}

// Unknown is a place that leads to pods which cannot be judged.
type Unknown struct {
	Path   fieldpath.Path
	Reason string
	// Invalid means that a pod spec is there, but is malformed.
	Invalid bool
}

// Find returns the pod specs of an object, at any depth. The error means that something looked like a pod spec and
// could not be read. The others are returned with it.
func Find(object *unstructured.Unstructured) ([]Found, error) {
	found, unknown := Search(object)
	var errs []error
	for _, u := range unknown {
		if u.Invalid {
			errs = append(errs, errors.New(u.Reason))
		}
	}
	return found, errors.Join(errs...)
}

// Search is Find, but also returns where the object makes pods without spelling out their spec.
func Search(object *unstructured.Unstructured) ([]Found, []Unknown) {
	var s search
	s.object(object.Object, object.GroupVersionKind().GroupKind())
	if s.sign != "" && len(s.unknown) == 0 {
		s.unknown = append(s.unknown, Unknown{Path: s.sign, Reason: fmt.Sprintf(
			"%s is outside any pod spec, so a controller seems to make pods of it in a way that posture cannot work out", s.sign)})
	}
	return s.found, s.unknown
}

// MayMakePods is false for a kind in which Search would find nothing, whatever the object holds.
func MayMakePods(kind schema.GroupKind) bool { return kinds.Lookup(kind).Pods != kinds.NoPods }

// whyUnknown says why the pods of some kinds cannot be worked out from their objects.
var whyUnknown = map[kinds.Pods]string{
	kinds.InstallsChart:    "it installs a chart, whose pods are not in the files",
	kinds.AppliesManifests: "it applies manifests that its controller fetches and may change",
	kinds.InstallsOperator: "it installs an operator, whose pods are not in the files",
	kinds.Opaque:           "its controller makes pods of it, and decides what their spec is",
}

type search struct {
	found   []Found
	unknown []Unknown
	// sign is the first field outside a pod spec that only something which makes pods would have.
	sign fieldpath.Path
	// steps lead to the value in hand.
	steps []string
}

// maxDepth is far beyond any real object, and bounds the length of paths.
const maxDepth = 100

func (s *search) path() fieldpath.Path { return fieldpath.New(s.steps...) }

// object searches a whole object, which may be inside another.
func (s *search) object(object map[string]any, kind schema.GroupKind) {
	if builtIn, ok := BuiltIn(kind); ok {
		value, _, _ := unstructured.NestedFieldNoCopy(object, builtIn.SpecPath.Parent().Steps()...)
		// Inside another object, a workload with no containers is a patch or a reference.
		if holder, _ := value.(map[string]any); len(s.steps) == 0 || len(containersOf(holder["spec"])) > 0 {
			s.read(holder["spec"], holder["metadata"], s.path()+builtIn.SpecPath)
		}
		return
	}
	switch pods := kinds.Lookup(kind).Pods; pods {
	case kinds.NoPods:
	case kinds.PolicyRules:
		s.policy(object)
	case kinds.Templates, kinds.Unlisted:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if key != "metadata" && key != "status" {
				s.below(key, object[key], object["metadata"])
			}
		}
	default:
		s.unknown = append(s.unknown, Unknown{Path: s.path(), Reason: whyUnknown[pods]})
	}
}

// policy searches those rules of a policy that create objects. What they hold may have variables, or be merged with
// what is in the cluster, so it is not judged as it stands.
func (s *search) policy(object map[string]any) {
	inner := search{steps: slices.Clone(s.steps)}
	spec, _ := object["spec"].(map[string]any)
	rules, _ := spec["rules"].([]any)
	for _, rule := range rules {
		fields, _ := rule.(map[string]any)
		inner.below("spec", fields["generate"], nil)
	}
	if strings.EqualFold(textOf(spec["remediationAction"]), "enforce") {
		inner.below("spec", spec["object-templates"], nil)
	}
	templates, _ := spec["policy-templates"].([]any)
	for _, template := range templates {
		fields, _ := template.(map[string]any)
		definition, _ := fields["objectDefinition"].(map[string]any)
		own, _ := definition["spec"].(map[string]any)
		// A policy's own action overrules those of its templates.
		inner.policy(map[string]any{"spec": map[string]any{
			"remediationAction": cmp.Or(textOf(spec["remediationAction"]), textOf(own["remediationAction"])), "object-templates": own["object-templates"],
		}})
	}
	if len(inner.found)+len(inner.unknown) > 0 {
		s.unknown = append(s.unknown, Unknown{Path: s.path(), Reason: "one of its rules creates workloads, whose spec the policy engine decides"})
	}
}

func textOf(value any) string {
	text, _ := value.(string)
	return text
}

// BuiltIn finds one of Kubernetes's own kinds of workload, in any letter case.
func BuiltIn(kind schema.GroupKind) (kinds.Kind, bool) {
	for _, k := range kinds.BuiltIn {
		if k.Group == kind.Group && strings.EqualFold(k.Kind, kind.Kind) {
			return k, true
		}
	}
	return kinds.Kind{}, false
}

// below searches the value of a key or an index. If that is a pod spec, the metadata beside it is its pod's.
func (s *search) below(step string, value, metadata any) {
	s.steps = append(s.steps, step)
	defer func() { s.steps = s.steps[:len(s.steps)-1] }()
	if len(s.steps) > maxDepth {
		if len(s.unknown) == 0 {
			s.unknown = append(s.unknown, Unknown{Reason: fmt.Sprintf("it is nested more than %d deep", maxDepth)})
		}
		return
	}
	if isPodSpec(value, s.steps) {
		s.read(value, metadata, s.path())
		return
	}
	if s.sign == "" && isSignOfPods(step, value) {
		s.sign = s.path()
	}
	switch v := value.(type) {
	case []any:
		for i, element := range v {
			s.below(strconv.Itoa(i), element, nil)
		}
	case map[string]any:
		if inner := (unstructured.Unstructured{Object: v}); v["spec"] != nil && inner.GetAPIVersion() != "" && inner.GetKind() != "" {
			s.object(v, inner.GroupVersionKind().GroupKind())
			return
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			s.below(key, v[key], v["metadata"])
		}
	}
}

func (s *search) read(spec, metadata any, at fieldpath.Path) {
	template, unknown := readTemplate(spec, metadata, at)
	if unknown != nil {
		s.unknown = append(s.unknown, *unknown)
	} else {
		s.found = append(s.found, Found{at, template})
	}
}

func containersOf(spec any) []any {
	fields, _ := spec.(map[string]any)
	containers, _ := fields["containers"].([]any)
	return containers
}

// isPodSpec tells a pod spec from other things that list containers, such as their metrics or their limits.
func isPodSpec(value any, steps []string) bool {
	containers := containersOf(value)
	if len(containers) == 0 {
		return false
	}
	// A DeploymentConfig may leave its images to a trigger.
	return slices.Equal(steps[max(len(steps)-2, 0):], []string{"template", "spec"}) || slices.ContainsFunc(containers, func(container any) bool {
		fields, _ := container.(map[string]any)
		return fields["image"] != nil || fields["securityContext"] != nil
	})
}

// isSignOfPods reports whether a field configures a pod or a container.
func isSignOfPods(key string, value any) bool {
	switch v := value.(type) {
	case string:
		return v != "" && (key == "image" || key == "imageName" || key == "containerImage")
	case bool:
		return v && slices.Contains([]string{"privileged", "hostNetwork", "hostPID", "hostIPC"}, key)
	case []any:
		return len(v) > 0 && (key == "initContainers" || key == "sidecars") || slices.ContainsFunc(v, func(element any) bool {
			fields, _ := element.(map[string]any)
			return fields["hostPath"] != nil && strings.HasSuffix(strings.ToLower(key), "volumes")
		})
	case map[string]any:
		key = strings.ToLower(key)
		return len(v) > 0 && (strings.HasSuffix(key, "securitycontext") || key == "podtemplate" || key == "podspec" || key == "containers" ||
			key == "image" && v["repository"] != nil)
	default:
		return false
	}
}
