package fix

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/report/accept"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
	"github.com/posture-operator/posture/internal/podsecurity/fix/apply"
	"github.com/posture-operator/posture/internal/words"
)

// Describe is the summary beside the diff.
func (a answer) Describe(text *output.Text) {
	left := a.leftToDecide()
	a.describeChanges(text)
	describeLeft(text, left)
	a.describePatches(text)
	accept.Describe(text, a.Acceptance)
	output.DescribeNotJudged(text, a.NotJudged)
	if len(a.WorkloadExceptions) > 0 {
		text.Section("To accept what needs a decision, add this to the PodSecurityPolicySync, with your own reason:")
		text.Line("  workloadExceptions:")
		for _, entry := range a.WorkloadExceptions {
			text.Line("  %s", podsecurity.AsListItem(entry))
		}
	}
	text.Section("%s", a.totals())
	step := a.nextStep(left)
	if step != "" {
		text.Line("Next: %s.", step)
	}
}

// runs parts a list where a key changes.
func runs[T any](items []T, key func(T) string) [][]T {
	var all [][]T
	for i, item := range items {
		if i == 0 || key(item) != key(items[i-1]) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], item)
	}
	return all
}

func workloadOf(s apply.Subject) string {
	name := s.Kind + " " + s.Namespace + "/" + s.Name
	if s.Destination != "" {
		name += " in " + s.Destination
	}
	if s.Unit != "" {
		name += " (from " + s.Unit + ")"
	}
	return name
}

func (a answer) describeChanges(text *output.Text) {
	if len(a.Changes) > 0 {
		text.Section("Added:")
	}
	fileAndWorkload := func(c apply.Change) string { return c.File + " " + workloadOf(c.Subject) }
	for _, changes := range runs(a.Changes, fileAndWorkload) {
		var fields, evidence, notes []string
		for _, setting := range fix.Settings() {
			for _, change := range changes {
				if change.Setting == setting {
					fields = words.AppendNew(fields, fieldpath.Path(setting).String())
				}
			}
		}
		for _, change := range changes {
			if change.Evidence != "" {
				evidence = words.AppendNew(evidence, change.Evidence)
			}
			for _, note := range change.Notes {
				notes = words.AppendNew(notes, note)
			}
		}
		text.Line("  %s: %s: %s", changes[0].File, workloadOf(changes[0].Subject), strings.Join(fields, ", "))
		if len(evidence) > 0 {
			text.Line("    not root: %s", strings.Join(evidence, "; "))
		}
		for _, note := range notes {
			text.Line("    note: %s", note)
		}
	}
}

// describeLeft gives one entry to the fields of a workload that are left for the same reason.
func describeLeft(text *output.Text, all []apply.Left) {
	if len(all) > 0 {
		text.Section("Left:")
	}
	for _, left := range runs(all, func(l apply.Left) string { return workloadOf(l.Subject) }) {
		text.Line("  %s still fails %s:", workloadOf(left[0].Subject), left[0].Level)
		// What only waits for the rest comes last.
		left = slices.Concat(
			slices.DeleteFunc(slices.Clone(left), onlyWaits),
			slices.DeleteFunc(slices.Clone(left), func(l apply.Left) bool { return !onlyWaits(l) }),
		)
		for len(left) > 0 {
			first := left[0]
			var fields []string
			left = slices.DeleteFunc(slices.Clone(left), func(l apply.Left) bool {
				isAlike := l.Container == first.Container && l.Reason == first.Reason &&
					(l.Cause != fix.Decision || l.Position == first.Position)
				if isAlike {
					fields = words.AppendNew(fields, shortField(l.Field))
				}
				return isAlike
			})
			subject := strings.Join(fields, ", ")
			if first.Container != "" {
				subject = fmt.Sprintf("container %q: %s", first.Container, subject)
			}
			text.Line("    %s:%d: %s", first.File, first.Line, subject)
			text.Line("      why: %s", first.Reason.Reason)
			text.Line("      remedy: %s", first.Remedy)
		}
	}
}

func (a answer) describePatches(text *output.Text) {
	for _, p := range a.Patches {
		text.Section("%s:%d: the patch for %s %s was not written: %s.", p.File, p.Line, p.Kind, p.Name, p.Reason)
		indent := "  "
		if p.Kind == "HelmRelease" {
			text.Line("Add it to its spec:")
			text.Line("  postRenderers:")
			text.Line("  - kustomize:")
			indent = "      "
		} else {
			text.Line("Deploy a kustomization that has the chart under helmCharts, and this:")
		}
		text.Line("%spatches:", indent)
		for _, entry := range p.Patches {
			target, _ := json.Marshal(entry.Target) // Strings always encode.
			text.Line("%s- target: %s", indent, target)
			text.Line("%s  patch: |-", indent)
			for line := range strings.SplitSeq(entry.Patch, "\n") {
				text.Line("%s    %s", indent, line)
			}
		}
	}
}

func onlyWaits(l apply.Left) bool { return l.Cause == fix.NoGain }

// shortField leaves out the way to the pod, the container or its security context.
func shortField(field string) string {
	for _, before := range []string{"securityContext.", "ontainers[", "spec."} {
		at := strings.LastIndex(field, before)
		if at >= 0 {
			field = field[at+len(before):]
			if strings.HasSuffix(before, "[") {
				_, field, _ = strings.Cut(field, "].")
			}
			return field
		}
	}
	return field
}

func (a answer) totals() string {
	r := a.result
	if r.Failing == 0 {
		return fmt.Sprintf("Nothing to fix in %s.", words.Count(r.Workloads, "workload"))
	}
	files := "The diff changes"
	if a.Written {
		files = "Wrote"
	}
	accepted := ""
	if a.acceptedWorkloads > 0 {
		accepted = fmt.Sprintf(" %d accepted,", a.acceptedWorkloads)
	}
	return fmt.Sprintf("%s: %d passed already, %d fixed,%s %d left. %s %s.",
		words.Count(r.Workloads, "workload"), r.Workloads-r.Failing, r.Fixed, accepted,
		a.countLeft(), files, words.Count(len(r.Files), "file"))
}

func (a answer) nextStep(left []apply.Left) string {
	var steps []string
	switch {
	case a.Written:
		steps = append(steps, "review the edits, and try the workloads before you enforce the level")
	case len(a.Changes) > 0:
		where := ""
		if a.result.DiffDir != "" {
			where = " in " + a.result.DiffDir + ","
		}
		steps = append(steps, "review the diff, then pipe it to git apply"+where+" or run again with --write")
	}
	if slices.ContainsFunc(left, func(l apply.Left) bool { return l.Cause == fix.NoEvidence }) {
		steps = append(steps, "give evidence of the containers' users, as with --inspect-images")
	} else if len(left) > 0 {
		steps = append(steps, "decide on what is left")
	}
	return strings.Join(steps, "; ")
}
