// Package podspecs finds the pod specs in an object of any kind, and the places where an object makes pods in a way
// that cannot be worked out from the object.
package podspecs

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/internal/fieldpath"
	"github.com/posture-operator/posture/internal/kinds"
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
	s.object(object.Object, object.GroupVersionKind().GroupKind(), "")
	if s.sign != "" && len(s.unknown) == 0 {
		s.unknown = append(s.unknown, Unknown{Path: s.sign, Reason: fmt.Sprintf(
			"%s is outside any pod spec, so a controller seems to make pods of it in a way that posture cannot work out", s.sign)})
	}
	return s.found, s.unknown
}

type search struct {
	found   []Found
	unknown []Unknown
	// sign is the first field outside a pod spec that only something which makes pods would have.
	sign fieldpath.Path
}

// object searches a whole object, which may be inside another.
func (s *search) object(object map[string]any, kind schema.GroupKind, at fieldpath.Path) {
	if i := slices.IndexFunc(kinds.All, func(k kinds.Kind) bool { return k.Group == kind.Group && strings.EqualFold(k.Kind, kind.Kind) }); i >= 0 {
		s.builtIn(object, kinds.All[i].SpecPath, at)
		return
	}
	if reason := whyOpaque(kind); reason != "" {
		s.unknown = append(s.unknown, Unknown{Path: at, Reason: reason})
		return
	}
	if makesNoPods(kind) {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if key != "metadata" && key != "status" {
			s.field(object, key, at)
		}
	}
}

// builtIn reads the pod spec of one of Kubernetes's own kinds, which has to be there.
func (s *search) builtIn(object map[string]any, specPath, at fieldpath.Path) {
	value, _, _ := unstructured.NestedFieldNoCopy(object, specPath.Parent().Steps()...)
	holder, _ := value.(map[string]any)
	// Inside another object, a kind and a name with no containers are a reference to a workload.
	if at == "" || len(containersOf(holder["spec"])) > 0 {
		s.read(holder["spec"], holder["metadata"], at+specPath)
	}
}

// field searches one field of a map that is at a path.
func (s *search) field(holder map[string]any, key string, at fieldpath.Path) {
	value, path := holder[key], at.Child(key)
	if isPodSpec(value, path) {
		s.read(value, holder["metadata"], path)
		return
	}
	if s.sign == "" && isSignOfPods(key, value) {
		s.sign = path
	}
	s.value(value, path)
}

func (s *search) value(value any, at fieldpath.Path) {
	switch v := value.(type) {
	case []any:
		for i, element := range v {
			if isPodSpec(element, at.Index(i)) {
				s.read(element, nil, at.Index(i))
			} else {
				s.value(element, at.Index(i))
			}
		}
	case map[string]any:
		if inner := (unstructured.Unstructured{Object: v}); inner.GetAPIVersion() != "" && inner.GetKind() != "" && v["spec"] != nil {
			s.object(v, inner.GroupVersionKind().GroupKind(), at)
			return
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			s.field(v, key, at)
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
func isPodSpec(value any, at fieldpath.Path) bool {
	containers := containersOf(value)
	if len(containers) == 0 {
		return false
	}
	// A DeploymentConfig may leave its images to a trigger.
	return strings.HasSuffix(string(at), "/template/spec") || slices.ContainsFunc(containers, func(container any) bool {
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
		return len(v) > 0 && (key == "initContainers" || key == "sidecars")
	case map[string]any:
		key = strings.ToLower(key)
		return len(v) > 0 && (strings.HasSuffix(key, "securitycontext") || key == "podtemplate" || key == "podspec" || key == "containers" ||
			key == "image" && v["repository"] != nil)
	default:
		return false
	}
}
