package usage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/words"
)

const (
	// nameWidth is the most of a name that a table shows, since the longest sets the width of every row.
	nameWidth = 64
	// fewInLine is how many resources, users or namespaces one line names.
	fewInLine = 6
)

// usageAnswer is the sums, with the ways to show them.
type usageAnswer identity.Usage

// rows ends with the unattributed pods, if there are any, under an empty name.
func (a usageAnswer) rows() []identity.UsageRow {
	if a.Unattributed.Pods == 0 {
		return a.Rows
	}
	return append(slices.Clone(a.Rows), a.Unattributed)
}

func (a usageAnswer) Describe(text *output.Text) {
	text.Width = output.TerminalWidth
	heading := strings.ToUpper(a.By)
	all := [][]string{{heading, "PODS", "UNVERIFIED", "CPU", "MEMORY", "OTHER"}}
	pending := [][]string{{heading, "PODS", "CPU", "MEMORY", "OTHER"}}
	for _, row := range a.rows() {
		name := shortName(cmp.Or(row.Name, "<none>"))
		all = append(
			all, append([]string{name, strconv.Itoa(row.Pods), strconv.Itoa(row.UnverifiedPods)}, amounts(row.Resources)...),
		)
		if row.Pending.Pods > 0 {
			pending = append(pending, append([]string{name, strconv.Itoa(row.Pending.Pods)}, amounts(row.Pending.Resources)...))
		}
	}
	if len(all) > 1 {
		text.Table("", output.WithoutEmptyColumns(all))
	}
	total := amounts(a.Total.Resources)
	text.Section("In all: %s, requesting %s CPU and %s of memory.", words.Count(a.Total.Pods, "pod"), total[0], total[1])
	if total[2] != "" {
		text.Line("Other requests: %s", total[2])
	}
	if a.Overlaps {
		text.Line("A pod counts in each of its groups. For rows that add up, set a groupLabel or sum by a label.")
	}
	if len(pending) > 1 {
		text.Section("Of these, pending with no node:")
		text.Table("  ", output.WithoutEmptyColumns(pending))
	}
	a.describeApplications(text)
}

func (a usageAnswer) describeApplications(text *output.Text) {
	if len(a.MixedApplications) == 0 {
		return
	}
	text.Section("YuniKorn charges a whole application to its first pod's user, and these mix users:")
	for _, application := range a.MixedApplications {
		var users []string
		for _, user := range application.Users {
			users = append(users, shortName(user))
		}
		text.Line(
			"  %s in %s: %s of %s. The oldest is %s's.", shortName(application.ID),
			words.Some(application.Namespaces, fewInLine), words.Count(application.Pods, "pod"), words.Some(users, fewInLine),
			shortName(application.OldestUser),
		)
	}
	text.Line(
		"Give each workload an application ID of its own, and turn on YuniKorn's generateUniqueAppId for pods with none.",
	)
}

func shortName(name string) string { return words.Shorten(output.Safe(name), nameWidth) }

// amounts returns the cells CPU, MEMORY and OTHER.
func amounts(resources identity.Resources) []string {
	var others []string
	for _, name := range otherNames(resources) {
		others = append(others, string(name)+"="+readable(resources, name))
	}
	return []string{
		readable(resources, corev1.ResourceCPU),
		readable(resources, corev1.ResourceMemory),
		words.Some(others, fewInLine),
	}
}

// otherNames returns the names of all resources but CPU and memory, sorted.
func otherNames(resources identity.Resources) []corev1.ResourceName {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(resources)),
		func(name corev1.ResourceName) bool {
			return name == corev1.ResourceCPU || name == corev1.ResourceMemory
		})
}

// readable rounds bytes to four digits, where a Quantity would fall back to a smaller unit to stay exact.
func readable(resources identity.Resources, name corev1.ResourceName) string {
	if name != corev1.ResourceMemory && name != corev1.ResourceEphemeralStorage &&
		!strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
		return words.Shorten(resources.Decimal(name, 0), nameWidth)
	}
	amount := resources[name]
	value, units := amount.AsApproximateFloat64(), []string{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}
	for ; value >= 1024 && len(units) > 1; units = units[1:] {
		value /= 1024
	}
	return fmt.Sprintf("%.4g%s", value, units[0])
}

// csv has a column for each resource that any pod requests, and then the same columns for the pending pods alone.
func (a usageAnswer) csv() [][]string {
	others := otherNames(a.Total.Resources)
	cells := func(resources identity.Resources) []string {
		cells := []string{resources.Whole(corev1.ResourceCPU, 3).String(), resources.Whole(corev1.ResourceMemory, 0).String()}
		for _, name := range others {
			cells = append(cells, resources.Decimal(name, 0))
		}
		return cells
	}
	columns := []string{"cpu_millicores", "memory_bytes"}
	for _, name := range others {
		columns = append(columns, string(name))
	}
	header := slices.Concat([]string{a.By, "pods", "unverified_pods"}, columns, []string{"pending_pods"})
	for _, column := range columns {
		header = append(header, "pending_"+column)
	}
	rows := [][]string{header}
	for _, row := range a.rows() {
		rows = append(rows, slices.Concat([]string{row.Name, strconv.Itoa(row.Pods), strconv.Itoa(row.UnverifiedPods)},
			cells(row.Resources), []string{strconv.Itoa(row.Pending.Pods)}, cells(row.Pending.Resources)))
	}
	return rows
}
