// Package overview is the Pod Security part of a report, as every format shows it.
package overview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/words"
)

// Overview is what was found, and what was not looked at.
type Overview struct {
	About      About       `json:"about"`
	Namespaces []Namespace `json:"namespaces"`
	Counts     Counts      `json:"counts"`
	// Causes are ranked by how many namespaces each holds back.
	Causes []Cause `json:"causes"`
	// NeededExceptions are the entries of spec.workloadExceptions that would admit the blockers.
	NeededExceptions []WorkloadException `json:"neededExceptions,omitempty"`
	// NotJudged and Files are absent for a cluster.
	NotJudged []files.NotJudged `json:"notJudged,omitzero"`
	Files     *files.FileCounts `json:"files,omitempty"`
	// Judged is the number of pod specs in the files.
	Judged int `json:"judged,omitempty"`
	// Resolved says which versions the ranges and branches of fetched sources came to.
	Resolved []files.Resolved `json:"resolved,omitempty"`
	// TeamLabel and Teams come with --group-by, and Since with --since.
	TeamLabel string    `json:"groupBy,omitempty"`
	Teams     []Team    `json:"groups,omitempty"`
	Since     *Progress `json:"since,omitempty"`

	Acceptance
}

// About says how a report was made.
type About struct {
	Time time.Time `json:"time"`
	// PostureVersion is that of the program.
	PostureVersion string `json:"postureVersion"`
	// Either Cluster or Paths is set.
	Cluster *Cluster `json:"cluster,omitempty"`
	Paths   []string `json:"paths,omitempty"`
	Filter  Filter   `json:"filter"`
}

// Cluster names the one that was asked.
type Cluster struct {
	Server  string `json:"server"`
	Version string `json:"version"`
}

// Filter holds the flags that narrow a report or change its judgment.
type Filter struct {
	Namespace string               `json:"namespace,omitempty"`
	Selector  string               `json:"selector,omitempty"`
	Level     podsecurity.Level    `json:"level,omitempty"`
	Version   string               `json:"version,omitempty"`
	Source    v1alpha1.LevelSource `json:"source,omitempty"`
	Values    []string             `json:"values,omitempty"`
	Exclude   []string             `json:"exclude,omitempty"`

	Destination string   `json:"destination,omitempty"`
	KubeVersion string   `json:"kubeVersion,omitempty"`
	APIVersions []string `json:"apiVersions,omitempty"`
}

// String returns the flags as they would be typed.
func (f Filter) String() string {
	var flags []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				flags = append(flags, flag+" "+value)
			}
		}
	}
	add("--namespace", f.Namespace)
	add("--selector", f.Selector)
	add("--level", string(f.Level))
	add("--version", f.Version)
	add("--source", string(f.Source))
	add("--values", f.Values...)
	add("--exclude", f.Exclude...)
	add("--destination", f.Destination)
	add("--kube-version", f.KubeVersion)
	add("--api-versions", f.APIVersions...)
	return strings.Join(flags, " ")
}

// Subject is the cluster or the files.
func (a About) Subject() string {
	if a.Cluster != nil {
		return fmt.Sprintf("%s, Kubernetes %s", a.Cluster.Server, a.Cluster.Version)
	}
	return words.Some(a.Paths, 3)
}

// Namespace is an assessment whose blockers know their places.
type Namespace struct {
	assess.Assessment

	// Destination is the cluster that Flux or Argo CD deploys to, if that is not the one that the files are applied to.
	Destination string    `json:"destination,omitempty"`
	Blockers    []Blocker `json:"blockers"`
	// IsPlatform marks the namespaces of Kubernetes and OpenShift themselves, in a report on all of a cluster. Their
	// pods are privileged and nobody here can fix that, so they fail no gate and count for no cause.
	IsPlatform bool `json:"platform,omitempty"`
	// Team is its value of the label of --group-by.
	Team string `json:"group,omitempty"`
}

// Title is its name, with its destination if it has one.
func (n Namespace) Title() string { return Title(n.Name, n.Destination) }

// Title adds a destination to a name, if there is one.
func Title(name, destination string) string {
	if destination == "" {
		return name
	}
	return fmt.Sprintf("%s (%s)", name, destination)
}

// Counts holds the number of namespaces at each level.
type Counts struct {
	// Present goes by the enforce label, and Needed by the strictest level that a namespace passes.
	Present LevelCounts `json:"present"`
	Needed  LevelCounts `json:"needed"`
}

// LevelCounts has None for the namespaces with no level.
type LevelCounts struct {
	Restricted int `json:"restricted"`
	Baseline   int `json:"baseline"`
	Privileged int `json:"privileged"`
	None       int `json:"none"`
}

// Of returns the count of a level.
func (c *LevelCounts) Of(level podsecurity.Level) *int {
	switch level {
	case podsecurity.Restricted:
		return &c.Restricted
	case podsecurity.Baseline:
		return &c.Baseline
	case podsecurity.Privileged:
		return &c.Privileged
	default:
		return &c.None
	}
}

func (c LevelCounts) describe(none string) string {
	var parts []string
	for _, level := range append(podsecurity.Levels(), "") {
		count := *c.Of(level)
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, cmp.Or(string(level), none)))
		}
	}
	return strings.Join(parts, ", ")
}

// Cause is a check or an SCC, with the namespaces that it keeps from their target or else from the next stricter level.
type Cause struct {
	assess.Obstacle

	Title      string   `json:"title"`
	Count      int      `json:"count"`
	Namespaces []string `json:"namespaces"`
}

// World is what was found of a cluster, or of one destination of the files.
type World struct {
	Destination string
	Assessments []assess.Assessment
	// Coverage is nil for a cluster.
	Coverage *files.Coverage
}

// New sums up the assessments of one world.
func New(about About, assessments []assess.Assessment, coverage *files.Coverage) Overview {
	return OfWorlds(about, []World{{Assessments: assessments, Coverage: coverage}})
}

// OfWorlds sums up some worlds.
func OfWorlds(about About, worlds []World) Overview {
	o := Overview{About: about, Namespaces: []Namespace{}, Causes: []Cause{}}
	o.addCoverage(worlds)
	heldBack := map[assess.Obstacle][]string{}
	for _, world := range worlds {
		for _, a := range world.Assessments {
			namespace := Namespace{Assessment: a, Destination: world.Destination, Blockers: newBlockers(a.Blockers)}
			namespace.IsPlatform = about.Cluster != nil && about.Filter.Namespace == "" && isPlatform(a)
			if a.HasNoWorkloads() && len(o.NotJudged) > 0 {
				namespace.Cause += " in what was judged"
			}
			o.Namespaces = append(o.Namespaces, namespace)
			*o.Counts.Present.Of(a.Present)++
			*o.Counts.Needed.Of(a.Needed)++
			if namespace.IsPlatform {
				continue
			}
			for _, obstacle := range a.Obstacles(about.Filter.Level == "") {
				heldBack[obstacle] = append(heldBack[obstacle], namespace.Title())
			}
		}
	}
	for obstacle := range maps.Keys(heldBack) {
		o.Causes = append(o.Causes, Cause{obstacle, obstacle.String(), len(heldBack[obstacle]), heldBack[obstacle]})
	}
	slices.SortFunc(
		o.Causes, func(a, b Cause) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Title, b.Title)) },
	)
	return o
}

func (o *Overview) addCoverage(worlds []World) {
	if worlds[0].Coverage == nil {
		return
	}
	all := worlds[0].Coverage
	for _, world := range worlds[1:] {
		for _, n := range world.Coverage.NotJudged {
			all.Add(n)
		}
	}
	all.Sort()
	o.NotJudged, o.Files, o.Resolved = all.NotJudged, &all.Files, all.Resolved
}

// isPlatform takes in every namespace with OpenShift's reserved prefix, unless someone has opted it in to being synced:
// the list of the payload's namespaces leaves out some, such as openshift-ovn-kubernetes.
func isPlatform(a assess.Assessment) bool {
	if a.Sync.Reason == string(plan.ExemptPayload) {
		return a.Name != metav1.NamespaceDefault
	}
	isOptedIn := slices.ContainsFunc(
		a.Labels, func(label assess.Label) bool { return label.Key == v1alpha1.SyncLabel && label.Value == "true" },
	)
	return strings.HasPrefix(a.Name, "openshift-") && !isOptedIn
}

// Where returns the namespaces of which something is true.
func (o Overview) Where(isTrue func(Namespace) bool) []Namespace {
	var found []Namespace
	for _, namespace := range o.Namespaces {
		if isTrue(namespace) {
			found = append(found, namespace)
		}
	}
	return found
}

// Names returns those of some namespaces.
func Names(namespaces []Namespace) []string {
	names := make([]string, len(namespaces))
	for i, namespace := range namespaces {
		names[i] = namespace.Title()
	}
	return names
}

// Blocked returns the namespaces with a blocker.
func (o Overview) Blocked() []Namespace {
	return o.Where(func(n Namespace) bool { return len(n.Blockers) > 0 })
}

// Refusing returns the namespaces whose enforce label refuses their own work.
func (o Overview) Refusing() []Namespace {
	return o.Where(func(n Namespace) bool { return n.RefusesOwnWork })
}

// Excepted returns the namespaces with an exception, ended or not.
func (o Overview) Excepted() []Namespace {
	return o.Where(func(n Namespace) bool { return n.Exception != nil })
}

// Unread returns what could not be read of a cluster.
func (o Overview) Unread() []string {
	var unread []string
	for _, namespace := range o.Namespaces {
		unread = append(unread, namespace.Unread...)
	}
	return words.SortedSet(unread)
}

// Summary returns a few sentences.
func (o Overview) Summary() []string {
	var lines []string
	if o.Files != nil {
		line := fmt.Sprintf("%s read, %d skipped as no manifest", words.Count(o.Files.Read, "file"), o.Files.Skipped)
		if o.Files.Excluded > 0 {
			line += fmt.Sprintf(", %d excluded", o.Files.Excluded)
		}
		judged, notJudged := words.Count(o.Judged, "pod spec"), len(o.NotJudged)+len(o.AcceptedNotJudged)
		lines = append(lines, fmt.Sprintf("%s. %s judged, %d not judged.", line, judged, notJudged))
		lines = append(lines, o.AcceptedSummary()...)
	}
	if len(o.Namespaces) == 0 {
		return append(lines, "No namespace and no workload was judged.")
	}
	blockers := "No blockers."
	blocked := len(o.Blocked())
	if blocked > 0 {
		blockers = fmt.Sprintf("Blockers in %s.", words.Count(blocked, "namespace"))
	} else if len(o.NotJudged)+len(o.AcceptedNotJudged)+len(o.Unread()) > 0 {
		blockers = "No blockers in what was judged."
	}
	return append(lines, fmt.Sprintf(
		"%s. Enforced: %s. Passes: %s. %s",
		words.Count(len(o.Namespaces), "namespace"),
		o.Counts.Present.describe("with no label"),
		o.Counts.Needed.describe("undecided"),
		blockers,
	))
}
