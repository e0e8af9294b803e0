package podsecurity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/words"
)

// NeededExceptions returns the entries of spec.workloadExceptions that would admit some blockers, sorted by account.
// Work whose failing checks are not known, such as remembered work, is left out.
func NeededExceptions(blockers []Blocker) []v1alpha1.WorkloadException {
	type account struct{ namespace, name string }
	byAccount := map[account][]Blocker{}
	for _, blocker := range blockers {
		// An exception is from Pod Security's checks, and makes no SCC admit a pod.
		blocker.Failures = slices.DeleteFunc(slices.Clone(blocker.Failures), func(f Failure) bool {
			return f.ID == NoSCCAdmits
		})
		if len(blocker.Failures) > 0 && blocker.Failures[0].ID != "" {
			key := account{blocker.Namespace, blocker.account}
			byAccount[key] = append(byAccount[key], blocker)
		}
	}
	var entries []v1alpha1.WorkloadException
	for _, key := range slices.SortedFunc(maps.Keys(byAccount), func(a, b account) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	}) {
		entries = append(entries, exceptionsFor(byAccount[key])...)
	}
	return entries
}

// exceptionsFor takes the blockers of one account. A check is excepted only for the images that fail it, so that
// the application gets nothing that only an injected container needs. Checks with the same images share an entry.
func exceptionsFor(blockers []Blocker) []v1alpha1.WorkloadException {
	needed, neededBy := Allowances{}, map[CheckID][]Blocker{}
	for _, b := range blockers {
		judge := b.standard.judge
		// At restricted, a check of baseline may hide behind the one that replaces it.
		for _, failure := range slices.Concat(b.Failures, judge.failuresOf(Baseline, &b.Workload)) {
			containers := judge.containersFailing(b.shape)[failure.ID]
			for _, container := range containers {
				needed.Add(b.account, failure.ID, patternsFor(b.images.Of(container)))
			}
			if len(containers) == 0 && b.IsRefusedUnseen() && failure.ID != "" {
				needed.Add(b.account, failure.ID, []string{AnyImage}) // A refusal names no image.
			}
			neededBy[failure.ID] = append(neededBy[failure.ID], b)
		}
	}
	var entries []v1alpha1.WorkloadException
	account := blockers[0].account
	for _, check := range slices.Sorted(maps.Keys(needed[account])) {
		images := needed[account][check]
		if slices.Contains(images, AnyImage) || len(images) > MaxImages {
			images = nil
		}
		at := slices.IndexFunc(entries, func(e v1alpha1.WorkloadException) bool { return slices.Equal(e.Images, images) })
		if at < 0 {
			at = len(entries)
			entries = append(entries, v1alpha1.WorkloadException{
				Namespace: blockers[0].Namespace, ServiceAccount: account, Images: images,
			})
		}
		entries[at].Checks = append(entries[at].Checks, v1alpha1.PodSecurityCheck(check))
	}
	for i := range entries {
		entries[i].Reason = reasonFor(entries[i], neededBy)
	}
	return entries
}

func reasonFor(entry v1alpha1.WorkloadException, neededBy map[CheckID][]Blocker) string {
	var workloads []string
	advice := ""
	for _, check := range entry.Checks {
		for _, b := range neededBy[CheckID(check)] {
			workloads = append(workloads, b.Top().String())
			if entry.Images == nil && b.IsRefusedUnseen() {
				advice = "; narrow it with the injected images"
			}
		}
	}
	return words.Shorten("needed by "+words.Some(words.SortedSet(workloads), 3), 200) + advice
}

// eachContainerAlone asks a shape which of its containers fail each check.
type eachContainerAlone struct{ judge Judge }

// containersFailing judges a pod with one container at a time. A field of the pod makes all of them fail.
func (j Judge) containersFailing(shape *Shape) map[CheckID][]string {
	return Once(shape, eachContainerAlone{j}, func() map[CheckID][]string {
		failing := map[CheckID][]string{}
		pod := shape.Template()
		containers := ContainersOf(&pod.Spec)
		pod.Spec.InitContainers, pod.Spec.EphemeralContainers = nil, nil
		for _, container := range containers {
			pod.Spec.Containers = []corev1.Container{container}
			for _, failure := range slices.Concat(j.failures(Baseline, pod), j.failures(Restricted, pod)) {
				failing[failure.ID] = words.AppendNew(failing[failure.ID], container.Name)
			}
		}
		return failing
	})
}

// patternsFor matches the other tags or digests of an image too, so that an upgrade needs no new exception. An image
// that is filled in later can be any.
func patternsFor(image string) []string {
	if !IsImagePattern(image) {
		return []string{AnyImage}
	}
	name, _, hasDigest := strings.Cut(image, "@")
	switch tag := strings.LastIndex(name, ":"); {
	case tag > strings.LastIndex(name, "/"):
		return []string{name[:tag] + ":*"}
	case hasDigest:
		return []string{name + "@*"}
	default:
		return []string{name, name + ":*"}
	}
}

// AsListItem returns an entry as one line of a YAML list.
func AsListItem(e v1alpha1.WorkloadException) string {
	checks := make([]string, len(e.Checks))
	for i, check := range e.Checks {
		checks[i] = string(check)
	}
	optional := ""
	if len(e.Images) > 0 {
		optional = ` images: ["` + strings.Join(e.Images, `", "`) + `"],`
	}
	if e.Until != "" {
		optional += fmt.Sprintf(" until: %q,", e.Until)
	}
	return fmt.Sprintf("- {namespace: %q, serviceAccount: %q, checks: [%s],%s reason: %q}",
		e.Namespace, e.ServiceAccount, strings.Join(checks, ", "), optional, e.Reason)
}
