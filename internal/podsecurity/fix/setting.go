package fix

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Setting is a field that may be added to a security context. Its value is its path there.
type Setting fieldpath.Path

// The settings. No edit touches any other field.
const (
	RunAsNonRoot Setting = "/runAsNonRoot"
	RunAsUser    Setting = "/runAsUser"
	RunAsGroup   Setting = "/runAsGroup"
	Seccomp      Setting = "/seccompProfile/type"
	Escalation   Setting = "/allowPrivilegeEscalation"
	Drop         Setting = "/capabilities/drop"
	Add          Setting = "/capabilities/add"
)

// Settings lists them in the order in which they are written.
func Settings() []Setting {
	return []Setting{RunAsNonRoot, RunAsUser, RunAsGroup, Seccomp, Escalation, Drop, Add}
}

// levelSettings are those that a level asks for. The others only keep a container working beside these.
func levelSettings() []Setting { return []Setting{RunAsNonRoot, Escalation, Drop, Seccomp} }

// Inherited reports whether a pod has the setting too, for the containers that leave it out.
func (s Setting) Inherited() bool { return s == Seccomp || s.choosesUser() }

func (s Setting) choosesUser() bool { return s == RunAsNonRoot || s == RunAsUser || s == RunAsGroup }

func (s Setting) name() string { return fieldpath.Path(s).String() }

const initContainers = "initContainers"

// Holder is what has a security context: one container, or as the zero value the pod.
type Holder struct {
	// List is containers, initContainers or ephemeralContainers.
	List  string
	Index int
	Name  string
}

// IsPod is false for a container.
func (h Holder) IsPod() bool { return h.List == "" }

// Path leads from the pod spec to the holder.
func (h Holder) Path() fieldpath.Path {
	if h.IsPod() {
		return ""
	}
	return fieldpath.New(h.List).Index(h.Index)
}

// ContextPath leads from the pod spec to the holder's security context.
func (h Holder) ContextPath() fieldpath.Path { return h.Path() + "/securityContext" }

// Edit gives one setting of a pod or a container a value.
type Edit struct {
	Holder  Holder
	Setting Setting
	// Value is JSON.
	Value string
}

// Path leads from the pod spec to the field.
func (e Edit) Path() fieldpath.Path { return e.Holder.ContextPath() + fieldpath.Path(e.Setting) }

// container is what the decisions read of one.
type container struct {
	Holder

	image string
	// context is never nil.
	context *corev1.SecurityContext
}

func containersOf(pod *corev1.PodSpec) []container {
	var all []container
	add := func(list string, index int, name, image string, context *corev1.SecurityContext) {
		all = append(all, container{Holder{list, index, name}, image, cmp.Or(context, &corev1.SecurityContext{})})
	}
	for i := range pod.InitContainers {
		c := &pod.InitContainers[i]
		add(initContainers, i, c.Name, c.Image, c.SecurityContext)
	}
	for i := range pod.Containers {
		add("containers", i, pod.Containers[i].Name, pod.Containers[i].Image, pod.Containers[i].SecurityContext)
	}
	for i := range pod.EphemeralContainers {
		c := &pod.EphemeralContainers[i]
		add("ephemeralContainers", i, c.Name, c.Image, c.SecurityContext)
	}
	return all
}

// Holders lists a pod and then its containers.
func Holders(pod *corev1.PodSpec) []Holder {
	holders := []Holder{{}}
	for _, c := range containersOf(pod) {
		holders = append(holders, c.Holder)
	}
	return holders
}

// podAsContainer holds the settings that a pod passes on to its containers.
func podAsContainer(pod *corev1.PodSpec) container {
	from := cmp.Or(pod.SecurityContext, &corev1.PodSecurityContext{})
	return container{context: &corev1.SecurityContext{
		RunAsNonRoot:   from.RunAsNonRoot,
		RunAsUser:      from.RunAsUser,
		RunAsGroup:     from.RunAsGroup,
		SeccompProfile: from.SeccompProfile,
		WindowsOptions: from.WindowsOptions,
	}}
}

// own is the value that the container itself has, as JSON. It is empty if it has none.
func (c container) own(setting Setting) string {
	has := c.context
	switch {
	case setting == RunAsNonRoot && has.RunAsNonRoot != nil:
		return strconv.FormatBool(*has.RunAsNonRoot)
	case setting == RunAsUser && has.RunAsUser != nil:
		return strconv.FormatInt(*has.RunAsUser, 10)
	case setting == RunAsGroup && has.RunAsGroup != nil:
		return strconv.FormatInt(*has.RunAsGroup, 10)
	case setting == Add && len(c.capabilities().Add) > 0:
		return asJSON(has.Capabilities.Add)
	case setting == Seccomp && has.SeccompProfile != nil:
		return strconv.Quote(string(has.SeccompProfile.Type))
	case setting == Escalation && has.AllowPrivilegeEscalation != nil:
		return strconv.FormatBool(*has.AllowPrivilegeEscalation)
	case setting == Drop && len(c.capabilities().Drop) > 0:
		return asJSON(has.Capabilities.Drop)
	default:
		return ""
	}
}

func (c container) capabilities() *corev1.Capabilities {
	return cmp.Or(c.context.Capabilities, &corev1.Capabilities{})
}

// effective is the value that the container runs with: its own, or else its pod's.
func effective(pod *corev1.PodSpec, c container, setting Setting) string {
	return cmp.Or(c.own(setting), podAsContainer(pod).own(setting))
}

func asJSON(capabilities []corev1.Capability) string {
	encoded, err := json.Marshal(capabilities)
	if err != nil {
		panic(err) // A list of strings always encodes.
	}
	return string(encoded)
}

// With returns a copy of the workload's template with some edits made.
func (w Workload) With(edits []Edit) *corev1.PodTemplateSpec {
	template := w.Template.DeepCopy()
	pod := &template.Spec
	for _, edit := range edits {
		text := edit.Value
		for _, key := range slices.Backward(fieldpath.Path(edit.Setting).Steps()) {
			text = `{"` + key + `":` + text + "}"
		}
		var context any
		switch edit.Holder.List {
		case "":
			context = &pod.SecurityContext
		case initContainers:
			context = &pod.InitContainers[edit.Holder.Index].SecurityContext
		case "containers":
			context = &pod.Containers[edit.Holder.Index].SecurityContext
		default:
			context = &pod.EphemeralContainers[edit.Holder.Index].SecurityContext
		}
		// Decoding keeps the fields that the text leaves out. Review passes no value of the wrong type.
		_ = json.Unmarshal([]byte(text), context)
	}
	return template
}

func windowsUserName(pod *corev1.PodSpec, c container) string {
	for _, holder := range []container{c, podAsContainer(pod)} {
		options := holder.context.WindowsOptions
		if options != nil && options.RunAsUserName != nil {
			return *options.RunAsUserName
		}
	}
	return ""
}

// isPrivileged is true for a privileged container, and for its Windows counterpart.
func isPrivileged(pod *corev1.PodSpec, c container) bool {
	isHostProcess := func(holder container) bool {
		options := holder.context.WindowsOptions
		return options != nil && options.HostProcess != nil && *options.HostProcess
	}
	isSet := c.context.Privileged != nil && *c.context.Privileged
	return isSet || isHostProcess(c) || isHostProcess(podAsContainer(pod))
}
