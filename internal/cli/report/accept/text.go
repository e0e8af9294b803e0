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
	describeRest(text, len(a.Accepted))
	for _, one := range a.AcceptedNotJudged[:min(len(a.AcceptedNotJudged), shown)] {
		subject := strings.TrimSpace(fmt.Sprintf("%s:%d %s", one.File, one.Line, one.Subject()))
		text.Line("  %s, not judged: %s", overview.Title(subject, one.Destination), one.Entry)
	}
	describeRest(text, len(a.AcceptedNotJudged))
}

func describeRest(text *output.Text, count int) {
	if count > shown {
		text.Line("  and %d more; -o json lists them all", count-shown)
	}
}
