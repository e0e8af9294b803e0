package assess

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

// Explanation is an assessment with all of its reasons.
type Explanation struct {
	Assessment

	// Grants are all the ways in which the namespace's accounts may use an SCC, the loosest first.
	Grants []GrantChain `json:"grants"`
	// Accounts are those that may use more SCCs than everyone, each with the least that it needs.
	Accounts []AccountReview `json:"accounts,omitempty"`
	// Labels are the assessment's, but are always there.
	Labels []Label `json:"labels"`
	// Remedy is there if the namespace refuses its own work.
	Remedy *Remedy `json:"remedy,omitempty"`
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

	scc.Need `json:",inline"`
}

// Remedy is the command with which an admin lets refused work in.
type Remedy struct {
	Level   podsecurity.Level `json:"level"`
	Command string            `json:"command"`
	// ForADay says that it grants an exception. Otherwise no policy can move the label, and it sets that by hand.
	ForADay bool `json:"forADay"`
}

// Label is a Pod Security label or the sync label.
type Label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Owners are its field managers.
	Owners []string `json:"owners"`
}

// Explain is Assess with the reasons. A previewed level takes the place of the next stricter one.
func (i *Inventory) Explain(namespace *plan.Namespace, preview Preview, now time.Time) Explanation {
	e := Explanation{Assessment: i.Assess(namespace, Preview{Version: preview.Version}, now), Notes: []string{}}
	e.Grants, e.Labels = chainsOf(e.situation.Granted.Grants), labelsOf(*namespace)
	if len(e.Grants) > 0 {
		e.Accounts = i.ReviewSCCs([]*plan.Namespace{namespace}, now)[0].Accounts
	}
	// The plan of a policy means nothing beside a verdict that the policy would not have reached.
	if e.policy != nil && preview.Version == "" && e.Source == e.policy.Source {
		e.Notes = append(e.Notes, e.notes()...)
	}
	if e.RefusesOwnWork {
		e.Remedy = e.remedy()
	}
	if e.Needed != "" {
		step := e.stepTo(cmp.Or(preview.Level, podsecurity.Stricter(e.Needed)), i.Facts(namespace.Name).Workloads)
		if len(step.Changes) > 0 || preview.Level != "" {
			e.Stricter = &step
		}
	}
	return e
}

func labelsOf(namespace plan.Namespace) []Label {
	var keys []string
	for _, mode := range plan.Modes() {
		level, version := plan.LabelKeys(mode)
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

// notes are those of the policy's status, and then what the operator has not written yet.
func (a Assessment) notes() []string {
	s := a.situation
	s.Unread = nil // What this user may not read, the operator may.
	// Only the operator knows that it has given up, was refused, or cannot read something. Its status tells.
	var stuck []string
	for _, list := range plan.Lists(&a.policy.Status) {
		for _, finding := range cmp.Or(*list, &v1alpha1.NamespaceFindings{}).Items {
			if finding.Namespace == a.Name && slices.Contains(reasonsOnlyOperatorKnows, finding.Reason) {
				stuck = append(stuck, finding.Message)
			}
		}
	}
	planned := plan.New(s)
	var notes []string
	for _, note := range s.Notes(planned) {
		// An explanation has sections of its own for these.
		if note.List != plan.ListRefusing && note.List != plan.ListAtRisk && note.List != plan.ListWaiting {
			notes = append(notes, note.Message)
		}
	}
	changes := slices.DeleteFunc(planned.Changes, func(c plan.Change) bool { return c.Old == c.New })
	if len(stuck) == 0 && len(changes) > 0 && s.Policy.Writes() {
		notes = append(notes, "The operator has yet to set "+plan.DescribeChanges(changes)+".")
	}
	return append(notes, stuck...)
}

var reasonsOnlyOperatorKnows = []string{
	v1alpha1.ReasonContested, v1alpha1.ReasonRefused, v1alpha1.ReasonRetrying, v1alpha1.ReasonUnreadable,
	v1alpha1.ReasonTakingOver, v1alpha1.ReasonOftenRemoved,
}

// remedy says how to admit the work that the enforce label refuses.
func (a Assessment) remedy() *Remedy {
	s := a.situation
	key, _ := plan.LabelKeys(v1alpha1.ModeEnforce)
	remedy := &Remedy{Level: podsecurity.Baseline}
	failBaseline := s.Server.JudgeOrLatest(s.Namespace.EnforceVersion()).Blockers(podsecurity.Baseline, s.Workloads)
	mayNeedMore := func(r plan.Refusal) bool { return r.Level == podsecurity.Baseline || len(s.FailingPresent()) == 0 }
	if a.Present == podsecurity.Baseline || len(failBaseline) > 0 || slices.ContainsFunc(s.Refusals, mayNeedMore) {
		remedy.Level = podsecurity.Privileged
	}
	if a.Sync.Synced && s.ExceptionWouldWork() {
		remedy.ForADay, remedy.Command = true, a.policy.GrantCommand(a.Name, remedy.Level, s.Now)
	} else {
		remedy.Command = fmt.Sprintf("kubectl label --overwrite namespace %s %s=%s", a.Name, key, remedy.Level)
	}
	return remedy
}
