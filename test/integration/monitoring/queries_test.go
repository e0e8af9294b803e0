package monitoring_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metricsql"
	prometheusv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
)

// query is an expression of an alert or a panel.
type query struct {
	// owner is the alert's name or the panel's title.
	owner, expression string
	// wording is the alert's summary or the panel's legend, which may name labels of the result.
	wording string
}

// alertQueries returns the alerts as Prometheus has loaded them.
func alertQueries() (queries []query) {
	for _, group := range Must(server.Rules(ctx, nil)).Groups {
		for _, rule := range group.Rules {
			if alert, ok := rule.(prometheusv1.AlertingRule); ok {
				queries = append(queries, query{alert.Name, alert.Query, string(alert.Annotations["summary"])})
			}
		}
	}
	return queries
}

type panel struct {
	Title   string
	Targets []struct{ Expr, LegendFormat string }
	// Panels are those of the dashboard, or of a collapsed row.
	Panels []panel
}

// grafanaVariables fills in what Grafana would. Prometheus refuses a query with any other variable.
var grafanaVariables = strings.NewReplacer("$__rate_interval", "5m", "$__range", "1h")

func (p panel) queries() (queries []query) {
	for _, target := range p.Targets {
		queries = append(queries, query{p.Title, grafanaVariables.Replace(target.Expr), target.LegendFormat})
	}
	for _, inner := range p.Panels {
		queries = append(queries, inner.queries()...)
	}
	return queries
}

func dashboardQueries() []query {
	var dashboard panel
	if err := json.Unmarshal(Must(os.ReadFile(controlplane.Path("config", "grafana", "dashboard.json"))), &dashboard); err != nil {
		panic(err)
	}
	return dashboard.queries()
}

// shownLabel matches {{level}} in a legend, and {{ $labels.kind }} in a summary.
var shownLabel = regexp.MustCompile(`\{\{\s*(?:\$labels\.)?(\w+)\s*\}\}`)

// faults runs a query, and says what it names that Prometheus has never scraped. Running it is not enough: a query for
// something that does not exist succeeds with no result, just as that of an alert does while all is well.
func (q query) faults() (faults []string) {
	if _, err := server.Ask(ctx, q.expression); err != nil {
		return []string{fmt.Sprintf("%s: %v", q.owner, err)}
	}
	var shown []string
	for _, match := range shownLabel.FindAllStringSubmatch(q.wording, -1) {
		shown = append(shown, match[1])
	}
	require := func(within metricsql.Expr, labels []string) {
		for _, label := range labels {
			if !slices.ContainsFunc(seriesRead(within), func(s model.LabelSet) bool { return s[model.LabelName(label)] != "" }) {
				faults = append(faults, fmt.Sprintf("%s: nothing that it reads has the label %s", q.owner, label))
			}
		}
	}
	whole := Must(metricsql.Parse(q.expression))
	require(whole, shown)
	metricsql.VisitAll(whole, func(part metricsql.Expr) {
		switch part := part.(type) {
		case *metricsql.MetricExpr:
			for _, selector := range selectorsImpliedBy(part) {
				if len(series(selector)) == 0 {
					faults = append(faults, fmt.Sprintf("%s: there is no %s", q.owner, selector))
				}
			}
		case *metricsql.BinaryOpExpr:
			require(part, slices.Concat(part.GroupModifier.Args, part.JoinModifier.Args))
		case *metricsql.AggrFuncExpr:
			require(part, part.Modifier.Args)
			for _, label := range shown {
				if slices.Contains(part.Modifier.Args, label) == (part.Modifier.Op == "without") {
					faults = append(faults, fmt.Sprintf("%s: %s drops the label %s", q.owner, part.Name, label))
				}
			}
		}
	})
	return faults
}

// selectorsImpliedBy returns a selector, and one for each value that it names. A misspelt value after != or | would
// otherwise go unnoticed, since the selector still matches something.
func selectorsImpliedBy(metric *metricsql.MetricExpr) []string {
	selectors := []string{string(metric.AppendString(nil))}
	name, filters := metric.LabelFilterss[0][0].Value, metric.LabelFilterss[0][1:]
	for _, filter := range filters {
		if !filter.IsRegexp {
			selectors = append(selectors, fmt.Sprintf("%s{%s=%q}", name, filter.Label, filter.Value))
			continue
		}
		for choice := range strings.SplitSeq(filter.Value, "|") {
			selectors = append(selectors, fmt.Sprintf("%s{%s=~%q}", name, filter.Label, choice))
		}
	}
	return selectors
}

// series returns all that have ever matched a selector.
func series(selector string) []model.LabelSet {
	found, _, err := server.Series(ctx, []string{selector}, time.Unix(0, 0), time.Now())
	return Must(found, err)
}

func seriesRead(expression metricsql.Expr) (read []model.LabelSet) {
	metricsql.VisitAll(expression, func(part metricsql.Expr) {
		if metric, ok := part.(*metricsql.MetricExpr); ok {
			read = append(read, series(string(metric.AppendString(nil)))...)
		}
	})
	return read
}
