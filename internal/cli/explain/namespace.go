package explain

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/cmdkit"
	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// shownInTree bounds each list in an explanation. JSON and YAML hold everything.
const shownInTree = 20

func newExplainNamespace(streams cmdkit.Streams) *cobra.Command {
	var j cmdkit.Judging
	command := &cobra.Command{
		Use:     "namespace [NAME]",
		Aliases: []string{"ns", "namespaces", "project"},
		Short:   "Say why a namespace has its Pod Security level",
		Long: `Say whether posture syncs a namespace and why, which Pod Security level it needs and why, who owns each
label, which pods block a stricter level, and the smallest change that would allow one.

With no policy, the level comes from the SCCs if the cluster has any, and else from the workloads.`,
		Example: `  posture explain namespace shop

  # What stands between it and restricted after the next upgrade?
  posture explain namespace shop --level restricted --version v1.35`,
		Args: cmdkit.Takes(0, 1, "the name of one namespace"),
	}
	format, connection := cmdkit.AddFormatFlag(command), cmdkit.AddConnectionFlags(command, "The namespace, if no NAME is given. By default, the context's.")
	j.AddFlags(command, "The level to aim for. By default, the next stricter one.")
	command.ValidArgsFunction = cmdkit.FirstArgument(connection.CompleteNames("Namespace"))
	command.RunE = func(command *cobra.Command, args []string) error {
		inventory, err := cmdkit.Ask(command.Context(), streams, connection, func(cluster *cmdkit.Cluster, progress *output.Progress) (*podsecurity.Inventory, error) {
			if j.Scope.Namespace = cluster.Namespace; len(args) > 0 {
				j.Scope.Namespace = path.Base(args[0]) // kubectl get -o name prints namespace/NAME.
			}
			progress.Set("Reading namespace %s", j.Scope.Namespace)
			return j.Inventory(command.Context(), cluster)
		})
		if err != nil {
			return err
		}
		cmdkit.Warn(streams, inventory.Warnings...)
		return output.Write(streams.Out, *format, namespaceAnswer{inventory.Explain(inventory.Namespaces[0], j.Preview, time.Now())})
	}
	return command
}

type namespaceAnswer struct{ podsecurity.Explanation }

func (a namespaceAnswer) Describe(text *output.Text) {
	if a.Sync.Synced {
		text.Line("Namespace %s is synced: %s.", a.Name, a.Sync.Message)
	} else {
		text.Line("Namespace %s is not synced: %s.", a.Name, a.Sync.Message)
	}
	a.describeLevel(text)
	a.describeLabels(text)
	if len(a.Blockers) > 0 && (a.Stricter == nil || a.Stricter.Level != a.Target) {
		describeBlockers(text, a.Target, a.Blockers)
	}
	step := a.Stricter
	if step == nil {
		return
	}
	describeBlockers(text, step.Level, step.Blockers)
	if len(step.Changes) == 0 {
		text.Section("Nothing stands in the way of %s.", step.Level)
		return
	}
	text.Section("The smallest change that allows %s:", step.Level)
	for i, change := range step.Changes {
		text.Line("  %d. %s", i+1, change)
	}
}

func (a namespaceAnswer) describeLevel(text *output.Text) {
	switch {
	case a.Needed == "":
		text.Section("Its level cannot be told yet: %s.", a.Cause)
	case a.Source == v1alpha1.SourceWorkloads:
		text.Section("It needs %s, by its pods and workload templates (standards %s).", a.Needed, a.Version)
	case len(a.Grants) == 0:
		text.Section("It needs %s: its accounts may use no SCC.", a.Needed)
	default:
		text.Section("It needs %s, by the SCCs that its accounts may use (standards %s):", a.Needed, a.Version)
	}
	var tree output.Tree
	spelledOut := map[string]bool{}
	// Every account may use some restricted SCC, which is news only where there is no other.
	grants := slices.DeleteFunc(slices.Clone(a.Grants), func(grant podsecurity.GrantChain) bool {
		return grant.Level == podsecurity.Restricted && a.Needed != podsecurity.Restricted
	})
	for _, grant := range grants[:min(len(grants), shownInTree)] {
		account, how := "account "+grant.Account, "named in the SCC itself"
		if grant.Group != "" {
			account = "every account (group " + grant.Group + ")"
		}
		if grant.Binding != "" {
			how = output.DescribeBinding(grant.Binding, grant.Role)
		}
		scc := fmt.Sprintf("SCC %s needs %s", grant.SCC, grant.Level)
		tree.Add(account, how, scc)
		for _, cause := range grant.Causes {
			// The fields that need a stricter level than the SCC's do not decide it.
			if cause.Level == grant.Level && !spelledOut[grant.SCC] {
				tree.Add(account, how, scc, cause.String())
			}
		}
		spelledOut[grant.SCC] = true
	}
	addRest(&tree, len(grants))
	text.Branches("", &tree)
}

func addRest(tree *output.Tree, all int) {
	if all > shownInTree {
		tree.Add(fmt.Sprintf("and %d more; -o json lists them all", all-shownInTree))
	}
}

// labelRows puts a mode's version beside its level, and then modes that are alike in one row.
func labelRows(labels []podsecurity.Label) [][]string {
	var modes, rows [][]string
	for _, label := range labels {
		key, owners := strings.TrimPrefix(label.Key, podsecurity.LabelPrefix), strings.Join(label.Owners, ", ")
		if last := len(modes) - 1; last >= 0 && key == modes[last][0]+"-version" && owners == modes[last][2] {
			modes[last][1] += " (" + label.Value + ")"
		} else {
			modes = append(modes, []string{key, label.Value, owners})
		}
	}
	for _, mode := range modes {
		if last := len(rows) - 1; last >= 0 && slices.Equal(mode[1:], rows[last][1:]) {
			rows[last][0] += ", " + mode[0]
		} else {
			rows = append(rows, mode)
		}
	}
	return rows
}

func (a namespaceAnswer) describeLabels(text *output.Text) {
	if len(a.Labels) == 0 {
		text.Section("It has no Pod Security labels.")
	} else {
		text.Gap()
		text.Table("", append([][]string{{"LABEL", "VALUE", "OWNER"}}, labelRows(a.Labels)...))
	}
	if len(a.Notes) > 0 {
		text.Gap()
	}
	for _, note := range a.Notes {
		text.Line("%s", note)
	}
}

func describeBlockers(text *output.Text, level podsecurity.Level, blockers []podsecurity.Blocker) {
	if len(blockers) == 0 {
		return
	}
	text.Section("These would fail %s:", level)
	var tree output.Tree
	groups := podsecurity.GroupBlockers(blockers)
	for _, group := range groups[:min(len(groups), shownInTree)] {
		for _, failure := range group.Failures {
			tree.Add(output.DescribeGroup(group), failure.String())
		}
	}
	addRest(&tree, len(groups))
	text.Branches("", &tree)
}
