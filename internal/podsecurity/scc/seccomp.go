package scc

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// An SCC names seccomp profiles as the old annotations do.
const (
	anyProfile     = "*"
	runtimeDefault = "runtime/default"
	dockerDefault  = "docker/default"
	unconfined     = "unconfined"
	localhost      = "localhost/"
)

// profileField is nil for a name that no field can hold, such as "localhost/" alone.
func profileField(name string) *corev1.SeccompProfile {
	file, local := strings.CutPrefix(name, localhost)
	switch {
	case name == unconfined:
		return &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeUnconfined}
	case isRuntimeDefault(name):
		return &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	case local && file != "":
		return &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeLocalhost, LocalhostProfile: &file}
	default:
		return nil
	}
}

func profileName(field *corev1.SeccompProfile) string {
	switch {
	case field == nil:
		return ""
	case field.Type == corev1.SeccompProfileTypeUnconfined:
		return unconfined
	case field.Type == corev1.SeccompProfileTypeRuntimeDefault:
		return runtimeDefault
	case field.Type == corev1.SeccompProfileTypeLocalhost && field.LocalhostProfile != nil:
		return localhost + *field.LocalhostProfile
	default:
		return ""
	}
}

func isRuntimeDefault(name string) bool { return name == runtimeDefault || name == dockerDefault }

// isValidProfile reports whether the API server takes a name in an annotation.
func isValidProfile(name string) bool {
	file, local := strings.CutPrefix(name, localhost)
	if local {
		return !strings.HasPrefix(file, "/") && !slices.Contains(strings.Split(file, "/"), "..")
	}
	return name == unconfined || isRuntimeDefault(name)
}

// A statedProfile is a profile's name, or none, and where it is stated.
type statedProfile struct {
	name  string
	field fieldpath.Path
}

func podProfile(pod *corev1.PodTemplateSpec) statedProfile {
	annotated := pod.Annotations[corev1.SeccompPodAnnotationKey]
	if annotated == "" {
		annotated = profileName(podContext(pod).SeccompProfile)
	}
	return statedProfile{annotated, podField("seccompProfile")}
}

// ownProfile returns false for a container that has its pod's.
func (c podContainer) ownProfile() (statedProfile, bool) {
	field := c.context().SeccompProfile
	if field != nil {
		return statedProfile{profileName(field), c.field("seccompProfile")}, true
	}
	key := corev1.SeccompContainerAnnotationKeyPrefix + c.Name
	name, annotated := c.pod.Annotations[key]
	return statedProfile{name, annotationField(key)}, annotated
}

// defaultProfile is the first that it names, or empty.
func (c *constraint) defaultProfile() string {
	for _, name := range c.SeccompProfiles {
		if name != anyProfile {
			return name
		}
	}
	return ""
}

// allowsProfile takes "" for no profile. An SCC that lists none admits only that, and "localhost/*" is no pattern.
func (c *constraint) allowsProfile(name string) bool {
	if len(c.SeccompProfiles) == 0 {
		return name == ""
	}
	return slices.ContainsFunc(c.SeccompProfiles, func(allowed string) bool {
		return allowed == anyProfile || allowed == name || isRuntimeDefault(allowed) && isRuntimeDefault(name)
	})
}
