package explain

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/target"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// shownInTree bounds each list in an explanation. JSON and YAML hold everything.
const shownInTree = 20

func newExplainNamespace(streams output.Streams) *cobra.Command {
	var j flags.Judging
	command := &cobra.Command{
		Use:     "namespace [NAME]",
		Aliases: []string{"ns", "namespaces", "project"},
		Short:   "Say why a namespace has its Pod Security level",
		Long: `Say whether posture syncs a namespace and why, which Pod Security level it needs and why, who owns each
label, which workloads block a stricter level, and the smallest change that would allow one. If pods are being
refused, that comes first, with the command that admits them for a day.

With no policy, the level comes from the SCCs if the cluster has any, and else from the workloads.`,
		Example: `  posture explain namespace shop

  # What stands between it and restricted after the next upgrade?
  posture explain namespace shop --level restricted --version v1.35`,
		Args: flags.Takes(0, 1, "the name of one namespace"),
	}
	format := flags.AddFormat(command)
	source := target.NewSource(command, streams, "The namespace, if no NAME is given. By default, the context's.")
	j.AddFlags(command, "The level to aim for. By default, the next stricter one.")
	command.ValidArgsFunction = flags.FirstArgument(source.CompleteNames("Namespace"))
	command.RunE = func(command *cobra.Command, args []string) error {
		read := func(ctx context.Context, cluster *target.Cluster, progress *output.Progress) (*assess.Inventory, error) {
			scope := j.Scope
			scope.Namespace = cluster.Namespace
			if len(args) > 0 {
				scope.Namespace = path.Base(args[0]) // kubectl get -o name prints namespace/NAME.
			}
			progress.Set("Reading namespace %s", scope.Namespace)
			return readNamespace(ctx, cluster, scope)
		}
		inventory, err := target.ReadClusters(command.Context(), source, read).Only()
		if err != nil {
			return err
		}
		output.Warn(streams, inventory.Warnings...)
		explanation := inventory.Explain(inventory.Namespaces[0], j.Preview, time.Now())
		return output.Write(streams.Out, *format, namespaceAnswer{explanation})
	}
	return command
}

// readNamespace also reads what running pods show, on which the advice about SCCs rests.
func readNamespace(ctx context.Context, cluster *target.Cluster, scope podfacts.Scope) (*assess.Inventory, error) {
	inventory, err := cluster.Inventory(ctx, scope)
	if err != nil || len(inventory.Unread) > 0 || inventory.Facts(scope.Namespace).Access == nil {
		return inventory, err
	}
	sightings := podfacts.Sightings{}
	inventory.Evidence.Sightings = sightings
	return inventory, sightings.ReadCluster(ctx, cluster.Client, scope.Namespace)
}

type namespaceAnswer struct{ assess.Explanation }

func (a namespaceAnswer) Describe(text *output.Text) {
	a.describeRefusals(text)
	switch {
	case a.Sync.Synced:
		text.Section("Namespace %s is synced: %s.", a.Name, a.Sync.Message)
	case a.Sync.Reason == assess.SyncUnknown:
		text.Section("Whether namespace %s is synced cannot be told: %s.", a.Name, a.Sync.Message)
	default:
		text.Section("Namespace %s is not synced: %s.", a.Name, a.Sync.Message)
	}
	if len(a.Unread) > 0 {
		text.Section("This answer is partial, since not everything could be read:")
	}
	for _, unread := range a.Unread {
		text.Line("  - %s", unread)
	}
	a.describeLevel(text)
	a.describeLabels(text)
	if len(a.Blockers) > 0 && (a.Stricter == nil || a.Stricter.Level != a.Target) {
		describeBlockers(text, a.Target, a.Blockers)
	}
	if len(a.Refusals) == 0 && a.Remedy != nil {
		text.Section("enforce is %s, which the namespace's own work does not pass.", a.Present)
		a.describeRemedy(text)
	}
	blockers := a.Blockers
	if a.Stricter != nil {
		a.describeStricter(text)
		blockers = slices.Concat(blockers, a.Stricter.Blockers)
	}
	if fix.MayHelp(blockers) {
		text.Section("To add the missing fields that are safe to add, run posture fix on the manifests.")
	}
}

func (a namespaceAnswer) describeStricter(text *output.Text) {
	step := a.Stricter
	describeBlockers(text, step.Level, step.Blockers)
	if len(step.Changes) == 0 && len(a.Unread) > 0 {
		text.Section("Nothing that could be read stands in the way of %s.", step.Level)
		return
	}
	if len(step.Changes) == 0 {
		text.Section("Nothing stands in the way of %s.", step.Level)
		return
	}
	text.Section("The smallest change that allows %s:", step.Level)
	for i, change := range step.Changes {
		text.Line("  %d. %s", i+1, change)
	}
}

// describeRefusals comes first, since whoever reads it has probably been paged.
func (a namespaceAnswer) describeRefusals(text *output.Text) {
	if len(a.Refusals) == 0 {
		return
	}
	text.Line("Pod Security is refusing pods in namespace %s:", a.Name)
	var tree output.Tree
	for _, refusal := range a.Refusals[:min(len(a.Refusals), shownInTree)] {
		tree.Add(fmt.Sprintf("%s fails %s", refusal.Workload, refusal.Level), refusal.Detail)
	}
	addRest(&tree, len(a.Refusals))
	text.Branches("", &tree)
	text.Section("%s", a.lastChange())
	a.describeRemedy(text)
}

func (a namespaceAnswer) lastChange() string {
	c := a.Changed
	switch {
	case c != nil:
		return fmt.Sprintf("enforce last changed at %s, from %s to %s, by PodSecurityPolicySync %s: %s.",
			c.At.UTC().Format(time.RFC3339), cmp.Or(c.From, "unset"), c.To, c.Policy, strings.TrimSuffix(c.Why, "."))
	case a.Present == "":
		return "It has no enforce label, so the API server's default applies."
	case a.Present != podsecurity.Level(a.Labels[0].Value):
		return fmt.Sprintf("The guard of its workload exceptions holds all that they do not admit to %s.", a.Present)
	default:
		return fmt.Sprintf(
			"enforce is %s. posture has no record of setting that; its owner is %s.", a.Present,
			cmp.Or(strings.Join(a.Labels[0].Owners, ", "), "unknown"),
		)
	}
}

func (a namespaceAnswer) describeRemedy(text *output.Text) {
	switch {
	case a.Sync.Reason == assess.SyncUnknown:
		text.Line("Fix the workload, or ask an admin for an exception at %s.", a.Remedy.Level)
		return
	case a.Remedy.ForADay:
		text.Line("To admit it, grant a day's exception:")
	default:
		text.Line("No policy would move the label now. To admit it, set the label yourself:")
	}
	text.Line("  %s", a.Remedy.Command)
	if a.Remedy.ForADay {
		text.Line("That loosens the whole namespace. For an exception of one account, see: posture report -n %s", a.Name)
	}
}

func (a namespaceAnswer) describeLevel(text *output.Text) {
	switch {
	case a.Needed == "":
		text.Section("Its level cannot be told yet: %s.", a.Cause)
	case a.Source == v1alpha1.SourceWorkloads && a.Needed == podsecurity.Restricted:
		text.Section("Its pods and workload templates already pass restricted (standards %s).", a.Version)
	case a.Source == v1alpha1.SourceWorkloads:
		text.Section("It needs %s, by its pods and workload templates (standards %s).", a.Needed, a.Version)
	case len(a.Grants) == 0:
		text.Section("Its grants already fit restricted: its accounts may use no SCC.")
	case a.Needed == podsecurity.Restricted:
		text.Section("Its grants already fit restricted, by the SCCs that its accounts may use (standards %s):", a.Version)
	default:
		text.Section("It needs %s, by the SCCs that its accounts may use (standards %s):", a.Needed, a.Version)
	}
	var tree output.Tree
	spelledOut := map[string]bool{}
	// Every account may use some restricted SCC, which is news only where there is no other.
	grants := slices.DeleteFunc(slices.Clone(a.Grants), func(grant assess.GrantChain) bool {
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
		if grant.Level == podsecurity.Restricted {
			scc = "SCC " + grant.SCC + " fits restricted"
		}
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
func labelRows(labels []assess.Label) [][]string {
	var modes, rows [][]string
	for _, label := range labels {
		key, owners := strings.TrimPrefix(label.Key, plan.LabelPrefix), strings.Join(label.Owners, ", ")
		last := len(modes) - 1
		if last >= 0 && key == modes[last][0]+"-version" && owners == modes[last][2] {
			modes[last][1] += " (" + label.Value + ")"
		} else {
			modes = append(modes, []string{key, label.Value, owners})
		}
	}
	for _, mode := range modes {
		last := len(rows) - 1
		if last >= 0 && slices.Equal(mode[1:], rows[last][1:]) {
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
	if a.Changed != nil && len(a.Refusals) == 0 {
		text.Section("%s", a.lastChange())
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
		if group.Admission != "" {
			tree.Add(output.DescribeGroup(group), group.Admission)
		}
	}
	addRest(&tree, len(groups))
	text.Branches("", &tree)
}
