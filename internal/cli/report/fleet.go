package report

import (
	"cmp"
	"context"
	"fmt"

	"github.com/posture-operator/posture/internal/cli/internal/fleet"
	"github.com/posture-operator/posture/internal/cli/report/overview"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// summarize gives a cluster its row among others.
func (a answer) summarize(ctx context.Context) {
	if a.About.Cluster == nil {
		return
	}
	summary := fleet.Summary{
		Version: a.About.Cluster.Version,
		Text:    fmt.Sprintf("%s, %d with blockers", words.Count(len(a.Namespaces), "namespace"), len(a.Blocked())),
		Bars:    []fleet.Bar{levelBar("Enforced", a.Counts.Present), levelBar("Passes", a.Counts.Needed)},
	}
	if len(a.Unread()) > 0 {
		summary.Text += "; not everything could be read"
	}
	for _, cause := range a.Causes {
		summary.Causes = append(summary.Causes, fleet.Cause{Title: cause.Title, Count: cause.Count})
	}
	fleet.Summarize(ctx, summary)
}

func levelBar(title string, counts overview.LevelCounts) fleet.Bar {
	bar := fleet.Bar{Title: title}
	for _, level := range append(podsecurity.Levels(), "") {
		bar.Levels = append(bar.Levels, fleet.LevelCount{Level: cmp.Or(string(level), "none"), Count: *counts.Of(level)})
	}
	return bar
}
