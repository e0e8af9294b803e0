package podsecurity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/words"
)

// NeededExceptions returns the entries of spec.workloadExceptions that would admit some blockers, one for each account,
// sorted. Work whose failing checks are not known, such as remembered work, is left out.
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
		entries = append(entries, exceptionFor(byAccount[key]))
	}
	return entries
}

// exceptionFor takes the blockers of one account.
func exceptionFor(blockers []Blocker) v1alpha1.WorkloadException {
	var checks, images, workloads []string
	for _, blocker := range blockers {
		// At restricted, a check of baseline may hide behind the one that replaces it.
		hidden := blocker.standard.judge.failuresAs(Baseline, &blocker.Workload, blocker.shape)
		for _, failure := range slices.Concat(blocker.Failures, hidden) {
			checks = append(checks, string(failure.ID))
		}
		for _, container := range ContainersOf(&blocker.shape.Template().Spec) {
			images = append(images, patternsFor(blocker.images.Of(container.Name))...)
		}
		workloads = append(workloads, blocker.Top().String())
	}
	entry := v1alpha1.WorkloadException{
		Namespace: blockers[0].Namespace, ServiceAccount: blockers[0].account,
		Reason: words.Shorten("needed by "+words.Some(words.SortedSet(workloads), 3), 200),
	}
	for _, check := range words.SortedSet(checks) {
		entry.Checks = append(entry.Checks, v1alpha1.PodSecurityCheck(check))
	}
	if images = words.SortedSet(images); !slices.Contains(images, AnyImage) && len(images) <= MaxImages {
		entry.Images = images
	}
	return entry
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
