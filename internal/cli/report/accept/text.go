package accept

import (
	"fmt"
	"strings"

	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/report/overview"
)

// shown bounds each list in a table. The other formats hold all of it.
const shown = 20

// Describe adds the section of a table that lists what is accepted.
func Describe(text *output.Text, a overview.Acceptance) {
	if len(a.Accepted)+len(a.AcceptedNotJudged) > 0 {
		text.Section("Accepted by %s:", a.Settings)
	}
	for _, one := range a.Accepted[:min(len(a.Accepted), shown)] {
		text.Line("  %s %s in %s: %s", one.Workload.Kind, one.Workload.Name, one.In().Title(), one.Entry)
		text.Line("    %s", strings.Join(one.Workload.CheckIDs(), ", "))
	}
	describeRest(text, "  ", len(a.Accepted))
	for _, one := range a.AcceptedNotJudged[:min(len(a.AcceptedNotJudged), shown)] {
		subject := strings.TrimSpace(fmt.Sprintf("%s:%d %s", one.File, one.Line, one.Subject()))
		text.Line("  %s, not judged: %s", subject, one.Entry)
	}
	describeRest(text, "  ", len(a.AcceptedNotJudged))
}

// DescribeExceptions adds what the accepted workloads need in each cluster, to be pasted into a policy.
func DescribeExceptions(text *output.Text, a overview.Acceptance) {
	all := a.WorkloadExceptions
	for i, e := range all[:min(len(all), shown)] {
		if i == 0 || e.Destination != all[i-1].Destination {
			cluster := strings.TrimSpace("The cluster " + e.Destination)
			text.Section("%s does not read %s. To admit these, add to its PodSecurityPolicySync:", cluster, a.Settings)
			text.Line("  workloadExceptions:")
		}
		until := ""
		if e.Until != "" {
			until = fmt.Sprintf(", until: %q", e.Until)
		}
		text.Line("  - {namespace: %q, serviceAccount: %q, reason: %q%s,", e.Namespace, e.ServiceAccount, e.Reason, until)
		text.Line("     checks: [%s]}", strings.Join(e.Checks, ", "))
	}
	describeRest(text, "  # ", len(all))
}

func describeRest(text *output.Text, indent string, count int) {
	if count > shown {
		text.Line("%sand %d more; -o json lists them all", indent, count-shown)
	}
}
