package podsecurity

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/posture-operator/posture/internal/words"
)

// AnyImage is the pattern that every image matches.
const AnyImage = "*"

// MaxImages is how many patterns one exception may have.
const MaxImages = 32

var imagePattern = regexp.MustCompile(`^[-A-Za-z0-9._/:@*]{1,512}$`)

// IsImagePattern reports whether a text has only the characters of an image's name, and *.
func IsImagePattern(text string) bool { return imagePattern.MatchString(text) }

// Images are patterns of images. In a pattern, * stands for any characters.
type Images []string

// Match reports whether an image, as a pod states it, matches one of the patterns.
func (i Images) Match(image string) bool {
	return slices.ContainsFunc(i, func(pattern string) bool { return matchesPattern(pattern, image) })
}

func matchesPattern(pattern, image string) bool {
	parts := strings.Split(pattern, "*")
	rest, found := strings.CutPrefix(image, parts[0])
	if !found || len(parts) == 1 {
		return found && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, found = strings.Cut(rest, part); !found {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

// MatchSome reports whether any of a pod's images matches.
func (i Images) MatchSome(images PodImages) bool {
	return len(i) > 0 && slices.ContainsFunc(images.All(), i.Match)
}

// Covers reports whether each of some patterns is among these, or these match every image.
func (i Images) Covers(other Images) bool {
	isNew := func(pattern string) bool { return !slices.Contains(i, pattern) }
	return slices.Contains(i, AnyImage) || !slices.ContainsFunc(other, isNew)
}

// Allowance says which checks the pods of one account may fail, and with which images.
//
// A container may fail a check if its image matches. A field of the pod, such as hostPID or a volume, serves all its
// containers, so it may fail only if all their images match.
type Allowance map[CheckID]Images

// Allowances are those of one namespace, by account.
type Allowances map[string]Allowance

// Add lets an account fail a check with more images.
func (a Allowances) Add(account string, check CheckID, images Images) {
	if a[account] == nil {
		a[account] = Allowance{}
	}
	all := words.SortedSet(slices.Concat(a[account][check], images))
	if slices.Contains(all, AnyImage) {
		all = []string{AnyImage}
	}
	a[account][check] = all
}

// AddAll adds other allowances.
func (a Allowances) AddAll(other Allowances) {
	for account, allowance := range other {
		for check, images := range allowance {
			a.Add(account, check, images)
		}
	}
}

// Label is the strictest enforce label that admits what passes a level but for the allowances.
func (a Allowances) Label(level Level) Level {
	for _, allowance := range a {
		for check := range allowance {
			level = Loosest(level, Levels()[Looseness(LevelOfCheck(check))+1])
		}
	}
	return level
}

// checkLevels has the loosest level that makes each check.
var checkLevels = func() map[CheckID]Level {
	levels := map[CheckID]Level{}
	for _, check := range policy.DefaultChecks() {
		levels[check.ID] = Level(check.Level)
	}
	return levels
}()

// LevelOfCheck is the loosest level that makes a check. It is empty for an ID that Kubernetes does not have.
func LevelOfCheck(check CheckID) Level { return checkLevels[check] }

// An Override says that from some version on, restricted makes a stricter check in the place of one of baseline's.
type Override struct {
	By    CheckID
	Since psa.Version
}

// overrides are by the check of baseline.
var overrides = func() map[CheckID]Override {
	all := map[CheckID]Override{}
	for _, check := range policy.DefaultChecks() {
		for _, version := range slices.Backward(check.Versions) {
			for _, replaced := range version.OverrideCheckIDs {
				all[replaced] = Override{check.ID, version.MinimumVersion}
			}
		}
	}
	return all
}()

// OverrideOf returns false for a check that restricted makes as it is.
func OverrideOf(check CheckID) (Override, bool) {
	override, found := overrides[check]
	return override, found
}

// FailuresBeyond returns the checks of a level that a pod fails and an allowance does not excuse.
//
// Where a check of restricted may fail, the one of baseline that it replaces is made again. Leave to keep the default
// capabilities would otherwise be leave to add SYS_ADMIN.
func (j Judge) FailuresBeyond(allowance Allowance, level Level, shape *Shape, images PodImages) []Failure {
	var beyond []Failure
	if level == Restricted {
		for _, failure := range j.Failures(Baseline, shape) {
			override, replaced := overrides[failure.ID]
			if replaced && allowance[override.By] != nil && !j.version.Older(override.Since) {
				beyond = append(beyond, j.unexcused(failure, allowance[failure.ID], Baseline, shape, images)...)
			}
		}
	}
	for _, failure := range j.Failures(level, shape) {
		beyond = append(beyond, j.unexcused(failure, allowance[failure.ID], level, shape, images)...)
	}
	return beyond
}

// unexcused returns what is left of a failure without the containers whose images may fail its check.
func (j Judge) unexcused(failure Failure, allowed Images, level Level, shape *Shape, images PodImages) []Failure {
	if !allowed.MatchSome(images) {
		return []Failure{failure}
	}
	pod := shape.Template()
	containers := ContainersOf(&pod.Spec)
	pod.Spec.InitContainers, pod.Spec.Containers, pod.Spec.EphemeralContainers = nil, nil, nil
	for _, container := range containers {
		if allowed.Match(images.Of(container.Name)) {
			delete(pod.Annotations, corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix+container.Name)
		} else {
			pod.Spec.Containers = append(pod.Spec.Containers, container)
		}
	}
	if len(pod.Spec.Containers) == 0 {
		return nil
	}
	return slices.DeleteFunc(j.failures(level, pod), func(other Failure) bool { return other.ID != failure.ID })
}

// ContainersOf returns a pod's init containers, then its usual ones, and then the ephemeral ones.
func ContainersOf(spec *corev1.PodSpec) []corev1.Container {
	containers := slices.Concat(spec.InitContainers, spec.Containers)
	for _, ephemeral := range spec.EphemeralContainers {
		containers = append(containers, corev1.Container(ephemeral.EphemeralContainerCommon))
	}
	return containers
}

// PodImages has the image of each container of a pod, by its name. It is one text, so that replicas share it.
type PodImages string

// imageSeparator follows each name and each image, and is in neither.
const imageSeparator = "\x00"

// ImagesOf returns a pod's images.
func ImagesOf(spec *corev1.PodSpec) PodImages {
	var text strings.Builder
	add := func(name, image string) { text.WriteString(name + imageSeparator + image + imageSeparator) }
	for i := range spec.InitContainers {
		add(spec.InitContainers[i].Name, spec.InitContainers[i].Image)
	}
	for i := range spec.Containers {
		add(spec.Containers[i].Name, spec.Containers[i].Image)
	}
	for i := range spec.EphemeralContainers {
		add(spec.EphemeralContainers[i].Name, spec.EphemeralContainers[i].Image)
	}
	return PodImages(Intern(text.String()))
}

// Of returns a container's image, or the empty string for one that is not known.
func (p PodImages) Of(container string) string {
	for pair := range slices.Chunk(strings.Split(string(p), imageSeparator), 2) {
		if len(pair) == 2 && pair[0] == container {
			return pair[1]
		}
	}
	return ""
}

// All returns the images in the order of their containers.
func (p PodImages) All() []string {
	var images []string
	for pair := range slices.Chunk(strings.Split(string(p), imageSeparator), 2) {
		if len(pair) == 2 {
			images = append(images, pair[1])
		}
	}
	return images
}
