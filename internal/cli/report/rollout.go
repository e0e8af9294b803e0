package report

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
)

// rollout is the flags that follow a rollout over teams and weeks.
type rollout struct {
	groupBy, since string
	earlier        *overview.Earlier
}

func (r *rollout) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&r.groupBy, "group-by", "", "Give each value of this label of namespaces its own part.")
	command.Flags().StringVar(&r.since, "since", "",
		"Show what was fixed, what is new and which levels moved since this earlier answer of -o json.")
}

// prepare checks the flags before anything slow is read.
func (r *rollout) prepare() error {
	if r.groupBy != "" && len(validation.IsQualifiedName(r.groupBy)) > 0 {
		return exit.Errorf(exit.Usage, "--group-by %q: give the key of a label, such as example.com/team", r.groupBy)
	}
	if r.since == "" {
		return nil
	}
	content, err := os.ReadFile(r.since)
	if err != nil {
		return fmt.Errorf("--since: %w", err)
	}
	r.earlier, err = parseEarlier(r.since, content)
	if err != nil {
		return fmt.Errorf("--since %s is no answer of posture report -o json: %w", r.since, err)
	}
	return nil
}

// parseEarlier also takes YAML, and the UTF-16 that PowerShell redirects into.
func parseEarlier(path string, content []byte) (*overview.Earlier, error) {
	text, err := object.ToText(path, content)
	if err != nil {
		return nil, err
	}
	content, err = yaml.ToJSON(text.Text)
	if err != nil {
		return nil, err
	}
	return overview.ParseEarlier(content)
}

// apply adds the teams and the progress, and returns what to warn of.
func (r *rollout) apply(o *overview.Overview, inventories map[string]*assess.Inventory) (warnings []string) {
	if r.groupBy != "" {
		values := map[[2]string]string{}
		for destination, inventory := range inventories {
			for _, namespace := range inventory.Namespaces {
				values[[2]string{destination, namespace.Name}] = namespace.Labels[r.groupBy]
			}
		}
		o.GroupBy(r.groupBy, func(n overview.Namespace) string { return values[[2]string{n.Destination, n.Name}] })
		if !slices.ContainsFunc(o.Teams, func(team overview.Team) bool { return team.Name != "" }) {
			warnings = append(warnings, "no namespace has the label "+r.groupBy)
		}
	}
	if r.earlier == nil {
		return warnings
	}
	o.Compare(r.earlier)
	then, now := r.earlier.About, o.About
	if then.Filter.String() != now.Filter.String() {
		warnings = append(warnings, fmt.Sprintf("%s was made with other flags: %q", r.since, then.Filter))
	}
	if then.Cluster != nil && (now.Cluster == nil || now.Cluster.Server != then.Cluster.Server) {
		warnings = append(warnings, fmt.Sprintf("%s is a report of %s", r.since, then.Cluster.Server))
	}
	return warnings
}

// progressTable is nil if nothing has changed.
func (a answer) progressTable() [][]string {
	rows := [][]string{{"CHANGE", "GROUP", "NAMESPACE", "WHAT", "DETAIL"}}
	for _, row := range a.Since.Rows() {
		rows = append(rows, []string{row.Change, row.Team, row.Namespace, row.Subject, row.Detail})
	}
	if len(rows) == 1 {
		return nil
	}
	return output.WithoutEmptyColumns(rows)
}

func (a answer) describeProgress(text *output.Text) {
	if a.Since == nil {
		return
	}
	text.Section("%s", a.Since.Summary())
	text.Table("  ", a.progressTable())
}
