package podsecurity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Explanation is an assessment with all of its reasons.
type Explanation struct {
	Assessment

	// Grants are all the ways in which the namespace's accounts may use an SCC, the loosest first.
	Grants []GrantChain `json:"grants"`
	Labels []Label      `json:"labels"`
	// Notes say what the policy holds, caps or leaves to others.
	Notes []string `json:"notes"`
	// Stricter is absent if nothing stands in the way of restricted, or no level can be told.
	Stricter *Step `json:"stricter,omitempty"`
}

// GrantChain is one chain from an account to an SCC's fields.
type GrantChain struct {
	// Account is a service account's name. Otherwise Group is a group that all of them are in.
	Account string `json:"account,omitempty"`
	Group   string `json:"group,omitempty"`
	// Binding and Role, such as "RoleBinding anyuid", are absent if the SCC itself names the account or group.
	Binding string `json:"binding,omitempty"`
	Role    string `json:"role,omitempty"`
	SCC     string `json:"scc"`

	Need `json:",inline"`
}

// Label is a Pod Security label or the sync label.
type Label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Owners are its field managers.
	Owners []string `json:"owners"`
}

// Step is what stands between a namespace and a stricter level.
type Step struct {
	Level    Level     `json:"level"`
	Blockers []Blocker `json:"blockers"`
	// Changes are all needed, and together enough.
	Changes []string `json:"changes"`
}

// Explain is Assess with the reasons. A previewed level takes the place of the next stricter one.
func (i *Inventory) Explain(namespace *Namespace, preview Preview, now time.Time) Explanation {
	e := Explanation{Assessment: i.Assess(namespace, Preview{Version: preview.Version}, now), Grants: []GrantChain{}, Labels: labelsOf(*namespace), Notes: []string{}}
	for _, grant := range e.situation.Verdict.Grants {
		shown := GrantChain{Account: grant.Account, SCC: grant.SCC, Need: grant.Need}
		if grant.Subject.IsGroup {
			shown.Group = grant.Subject.Name
		}
		if b := grant.Binding; b != nil {
			shown.Binding, shown.Role = b.Kind()+" "+b.Name, b.Role.Kind+" "+b.Role.Name
		}
		e.Grants = append(e.Grants, shown)
	}
	// The plan of a policy means nothing beside a verdict that the policy would not have reached.
	if e.situation.Policy != nil && preview.Version == "" && e.Source == e.situation.Policy.Source {
		e.Notes = append(e.Notes, e.notes(NewPlan(e.situation))...)
	}
	if e.Needed != "" {
		step := e.stepTo(cmp.Or(preview.Level, stricter(e.Needed)))
		if len(step.Changes) > 0 || preview.Level != "" {
			e.Stricter = &step
		}
	}
	return e
}

func labelsOf(namespace Namespace) []Label {
	var keys []string
	for _, mode := range Modes() {
		level, version := LabelKeys(mode)
		keys = append(keys, level, version)
	}
	labels := []Label{}
	for _, key := range append(keys, v1alpha1.SyncLabel) {
		if value, present := namespace.Labels[key]; present {
			labels = append(labels, Label{key, value, append([]string{}, namespace.Owners(key)...)})
		}
	}
	return labels
}

func (a Assessment) notes(plan Plan) []string {
	var notes []string
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	short := func(key string) string { return strings.TrimPrefix(key, LabelPrefix) }
	if plan.Capped {
		note("spec.loosest caps the labels at %s.", plan.Level)
	}
	if plan.KeptStricter != "" {
		note("A label stays at %s: workloads never loosen a namespace.", plan.KeptStricter)
	}
	switch hold := plan.Hold; {
	case hold == nil:
	case hold.Reason == v1alpha1.ReasonSettling:
		note("enforce becomes %s once that level has stood for %s.", hold.Level, a.situation.Policy.SettleTime.Duration)
	default:
		note("enforce is held back from %s (%s) until no workload would fail it.", hold.Level, hold.Version)
	}
	for _, conflict := range plan.Conflicts {
		if conflict.Reason == v1alpha1.ReasonOpenShiftSyncer {
			note("%s is left to OpenShift's own syncer, which would take it back. posture would write %s.", short(conflict.Key), conflict.Wanted)
		} else {
			note("%s is left to %s. With spec.conflicts: Overwrite, posture would write %s.", short(conflict.Key), conflict.Manager, conflict.Wanted)
		}
	}
	var pending []string
	for _, change := range plan.Changes {
		if change.New == "" {
			pending = append(pending, "no "+short(change.Key))
		} else if change.New != change.Old {
			pending = append(pending, short(change.Key)+"="+change.New)
		}
	}
	if len(pending) > 0 && a.Sync.Synced {
		note("The operator has yet to write %s.", strings.Join(pending, ", "))
	} else if len(pending) > 0 {
		note("Without dryRun, the operator would write %s.", strings.Join(pending, ", "))
	}
	return notes
}

// stepTo takes away grants rather than edit SCCs, which other namespaces share.
func (a Assessment) stepTo(level Level) Step {
	step := Step{Level: level, Blockers: a.blockers(level), Changes: []string{}}
	var places []string
	subjects := map[string][]string{}
	for _, grant := range a.situation.Verdict.GrantsAbove(level) {
		place, subject := placeOf(grant), accountOf(grant)
		if grant.Subject.IsGroup {
			subject = "group " + grant.Subject.Name
		}
		if subjects[place] == nil {
			places = append(places, place)
		}
		if !slices.Contains(subjects[place], subject) {
			subjects[place] = append(subjects[place], subject)
		}
	}
	for _, place := range places {
		step.Changes = append(step.Changes, fmt.Sprintf("remove %s from %s", strings.Join(subjects[place], " and "), place))
	}
	for _, group := range GroupBlockers(step.Blockers) {
		step.Changes = append(step.Changes, fmt.Sprintf("fix %s (%s)", group.Name, strings.Join(group.Checks(), ", ")))
	}
	return step
}

// placeOf names where a grant is written down, with a warning if taking it away reaches beyond the namespace.
func placeOf(grant Grant) string {
	place := "the users of SCC " + grant.SCC
	if grant.Binding != nil {
		place = grant.Binding.Kind() + " " + grant.Binding.Name
	} else if grant.Subject.IsGroup {
		place = "the groups of SCC " + grant.SCC
	}
	if accounts, _ := grant.Subject.Accounts(); accounts.Namespace == "" && (grant.Binding == nil || grant.Binding.Namespace == "") {
		place += ", which affects every namespace"
	}
	return place
}
