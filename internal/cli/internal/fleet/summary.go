package fleet

import (
	"cmp"
	"context"
	"slices"
)

// Summary is a cluster's row in the table of clusters.
type Summary struct {
	// Version is that of Kubernetes.
	Version string
	// Text is the answer in a few words.
	Text   string
	Bars   []Bar
	Causes []Cause
}

// Bar counts namespaces by level. Every cluster has the same bars, with the same levels.
type Bar struct {
	Title  string
	Levels []LevelCount
}

// LevelCount is a part of a Bar.
type LevelCount struct {
	Level string
	Count int
}

// Cause is something that holds back a number of namespaces.
type Cause struct {
	Title string
	Count int
}

type summaryKey struct{}

// Summarize gives the cluster that a command is asking its row. It does nothing without --contexts or --all-contexts.
func Summarize(ctx context.Context, summary Summary) {
	if row, isInFleet := ctx.Value(summaryKey{}).(*Summary); isInFleet {
		*row = summary
	}
}

// rankedCause is a cause over all clusters.
type rankedCause struct {
	Cause

	// Clusters has the one with the most namespaces first.
	Clusters []clusterCount
}

type clusterCount struct {
	Context string
	Count   int
}

// Causes ranks them by how many namespaces each holds back in all.
func (all answers) Causes() []rankedCause {
	var ranked []rankedCause
	for _, a := range all {
		for _, cause := range a.Summary.Causes {
			at := slices.IndexFunc(ranked, func(r rankedCause) bool { return r.Title == cause.Title })
			if at < 0 {
				at = len(ranked)
				ranked = append(ranked, rankedCause{Cause: Cause{Title: cause.Title}})
			}
			ranked[at].Count += cause.Count
			ranked[at].Clusters = append(ranked[at].Clusters, clusterCount{a.Context, cause.Count})
		}
	}
	for _, cause := range ranked {
		slices.SortStableFunc(cause.Clusters, func(a, b clusterCount) int { return b.Count - a.Count })
	}
	slices.SortFunc(ranked, func(a, b rankedCause) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Title, b.Title)) })
	return ranked
}

// Totals adds up the bars of the clusters that have any.
func (all answers) Totals() []Bar {
	var totals []Bar
	for _, a := range all {
		for i, bar := range a.Summary.Bars {
			if i == len(totals) {
				totals = append(totals, Bar{bar.Title, slices.Clone(bar.Levels)})
				continue
			}
			for j, level := range bar.Levels {
				totals[i].Levels[j].Count += level.Count
			}
		}
	}
	return totals
}
