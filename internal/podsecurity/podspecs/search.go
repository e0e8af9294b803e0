package podspecs

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

// whyNotHere says why the pods of the kinds that install something cannot be worked out from their objects.
var whyNotHere = map[kinds.Pods]string{
	kinds.InstallsChart:    "it installs a chart, whose pods are not in the files",
	kinds.AppliesManifests: "it applies manifests that its controller fetches and may change",
	kinds.InstallsOperator: "it installs an operator, whose pods are not in the files",
}

// maxDepth is far beyond any real object, and bounds the length of paths.
const maxDepth = 100

// search is one walk through an object.
type search struct {
	found   []Found
	unknown []Unknown
	// unreadPartial are the partial specs that do not have a pod spec's types, which their kinds may well allow.
	unreadPartial []Unknown

	// steps lead to the value in hand.
	steps []string
	scope scope
}

// scope is what the objects around the value in hand say of it.
type scope struct {
	partial   bool
	namespace string
	// hostPorts is the list of ports that get host ports, if there is one.
	hostPorts fieldpath.Path
}

func searchIn(object *unstructured.Unstructured) *search {
	s := &search{}
	s.object(object.Object, object.GroupVersionKind().GroupKind())
	return s
}

func (s *search) path() fieldpath.Path { return fieldpath.New(s.steps...) }

// object searches a whole object, which may be inside another.
func (s *search) object(object map[string]any, name schema.GroupKind) {
	outer := s.scope
	defer func() { s.scope = outer }()
	namespace, _, _ := unstructured.NestedString(object, "metadata", "namespace")
	// A wrapper's placeholder is no namespace.
	if len(s.steps) > 0 && len(validation.IsDNS1123Label(namespace)) == 0 {
		s.scope.namespace = namespace
	}
	if builtIn, ok := BuiltIn(name); ok {
		s.builtIn(object, builtIn)
		return
	}
	kind := kinds.Lookup(name)
	switch kind.Pods {
	case kinds.NoPods:
	case kinds.PolicyRules:
		s.policy(object)
	case kinds.InstallsChart, kinds.AppliesManifests, kinds.InstallsOperator:
		s.unknown = append(s.unknown, Unknown{Path: s.path(), Reason: whyNotHere[kind.Pods]})
	case kinds.Templates:
		s.templates(object, kind)
	case kinds.Opaque:
		s.partly(object, kind, fmt.Sprintf("the controller of %s decides what its pods' spec is", name))
	case kinds.Unlisted:
		s.partly(object, kind, fmt.Sprintf("posture does not know what pods the kind %s makes, if any", name))
	}
}

func (s *search) builtIn(object map[string]any, kind kinds.Kind) {
	holder, _ := kind.SpecPath.Parent().In(object).(map[string]any)
	// Inside another object, a workload with no containers is a patch or a reference.
	if len(s.steps) == 0 || len(containersOf(holder["spec"])) > 0 {
		s.read(holder["spec"], holder["metadata"], s.path()+kind.SpecPath)
	} else if s.scope.partial {
		s.fields(object)
	}
}

// templates searches an object of a kind that passes its templates on.
func (s *search) templates(object map[string]any, kind kinds.Kind) {
	if kind.OpaqueWith != "" && kind.OpaqueWith.In(object) != nil {
		reason := fmt.Sprintf("with %s, the controller of %s adds to its pods", kind.OpaqueWith, kind.GroupKind)
		s.partly(object, kind, reason)
		return
	}
	before := len(s.found) + len(s.unknown)
	s.fields(object)
	if len(s.found)+len(s.unknown) == before && !kind.TemplateOptional && !s.scope.partial {
		s.unknown = append(s.unknown, Unknown{Path: s.path(), Reason: "it holds no pod spec: check the indentation"})
	}
}

// partly searches an object whose controller decides what its pods are. One reason stands for all that it holds.
func (s *search) partly(object map[string]any, kind kinds.Kind, reason string) {
	s.scope.partial = true
	if kind.HostPorts != "" {
		s.scope.hostPorts = s.path() + kind.HostPorts
	}
	before := len(s.unknown)
	s.fields(object)
	s.unknown = append(s.unknown[:before], Unknown{Path: s.path(), Reason: reason, Unseen: true})
}

// fields searches what an object asks for.
func (s *search) fields(object map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if key != "metadata" && key != "status" {
			s.below(key, object[key], object)
		}
	}
}

// below searches the value of a key or an index. The holder is the map that has the key.
func (s *search) below(step string, value any, holder map[string]any) {
	s.steps = append(s.steps, step)
	defer func() { s.steps = s.steps[:len(s.steps)-1] }()
	if len(s.steps) > maxDepth {
		if len(s.unknown) == 0 {
			s.unknown = append(s.unknown, Unknown{Reason: fmt.Sprintf("it is nested more than %d deep", maxDepth)})
		}
		return
	}
	if s.scope.partial && s.part(value, holder) {
		return
	}
	switch v := value.(type) {
	case []any:
		for i, element := range v {
			s.below(strconv.Itoa(i), element, nil)
		}
	case map[string]any:
		s.inMap(v, holder["metadata"])
	}
}

// inMap searches a map. If that is a pod spec, the metadata beside it is its pod's.
func (s *search) inMap(value map[string]any, metadata any) {
	inner := unstructured.Unstructured{Object: value}
	if value["spec"] != nil && inner.GetAPIVersion() != "" && inner.GetKind() != "" {
		s.object(value, inner.GroupVersionKind().GroupKind())
		return
	}
	isRead := isPodSpec(value, s.steps) && s.read(value, metadata, s.path())
	if isRead && !s.scope.partial {
		return
	}
	// Beside the fields of a pod spec, an opaque kind may have others that state more.
	for _, key := range slices.Sorted(maps.Keys(value)) {
		if _, isOfSpec := specFields[key]; !isRead || !isOfSpec {
			s.below(key, value[key], value)
		}
	}
}

// read takes in a pod spec. It returns false for a partial one that cannot be read as a whole.
func (s *search) read(spec, metadata any, at fieldpath.Path) bool {
	template, unknown := readTemplate(spec, metadata, at)
	switch {
	case unknown != nil && s.scope.partial:
		s.unreadPartial = append(s.unreadPartial, *unknown)
		return false
	case unknown != nil:
		s.unknown = append(s.unknown, *unknown)
	case s.scope.partial:
		s.add(Found{Path: at, Template: filled(template), written: template})
	default:
		s.add(Found{Path: at, Template: template})
	}
	return true
}

func (s *search) add(found Found) {
	found.Partial, found.Namespace = s.scope.partial, s.scope.namespace
	s.found = append(s.found, found)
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
	if slices.Equal(steps[max(len(steps)-2, 0):], []string{"template", "spec"}) {
		return true
	}
	return slices.ContainsFunc(containers, func(container any) bool {
		fields, _ := container.(map[string]any)
		return fields["image"] != nil || fields["securityContext"] != nil
	})
}
