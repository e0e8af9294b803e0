// Package assess puts together what the commands show of a namespace, from the plan that the operator would make.
package assess

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/internal/words"
)

// Preview overrules the policies. Its zero value overrules nothing.
type Preview struct {
	Level podsecurity.Level
	// Version may be newer than the server's.
	Version string
}

// Sync says whether posture keeps a namespace's labels, and why.
type Sync struct {
	Synced bool `json:"synced"`
	// Policy is the one that acts, or failing that a dry run that selects the namespace.
	Policy string `json:"policy,omitempty"`
	// Reason is Selected, NoPolicy, NotSelected, DryRun, Paused, HandedBack, Payload, Terminating, OptedOut, NotOptedIn
	// or Unknown.
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// SyncUnknown is the reason where the user may not read the policies.
const SyncUnknown = "Unknown"

// Assessment is what the decisions say of one namespace.
type Assessment struct {
	Name string `json:"name"`
	Sync Sync   `json:"sync"`
	// Present is the enforce label, or empty.
	Present podsecurity.Level `json:"present"`
	// Needed is the strictest level that its SCCs or workloads allow, or empty if that cannot be told.
	Needed  podsecurity.Level    `json:"needed"`
	Source  v1alpha1.LevelSource `json:"source"`
	Version string               `json:"version"`
	Cause   string               `json:"cause"`
	// Target is the previewed level. With none, it is the strictest of Present, Needed and the policy's cap.
	Target podsecurity.Level `json:"target"`
	// Blockers are the workloads that fail Target, and the templates that no SCC admits.
	Blockers []podsecurity.Blocker `json:"blockers"`

	// Labels are its Pod Security labels and its sync label.
	Labels []Label `json:"labels,omitempty"`
	// Changed is absent unless posture gave the enforce label its present level.
	Changed *plan.LastChange `json:"changed,omitempty"`
	// Exception is its policy's exception for it, ended or not. While it is active, Target is no stricter than its level.
	Exception *plan.Exception `json:"exception,omitempty"`
	// WorkloadExceptions are its policy's for it. Needed and Blockers leave out what the active ones excuse.
	WorkloadExceptions []plan.WorkloadException `json:"workloadExceptions,omitempty"`
	// Refusals are the controllers whose pods are being refused.
	Refusals []plan.Refusal `json:"refusals,omitempty"`
	// RefusesOwnWork says that the enforce label does not admit one of the namespace's pods or templates.
	RefusesOwnWork bool `json:"refusesOwnWork,omitempty"`
	// Unread names what the answer depends on and could not be read. With any, nothing is known to pass.
	Unread []string `json:"unread,omitempty"`

	// policy is nil if none applies. That of the situation is never nil: it holds the source and version in use.
	policy    *plan.Policy
	situation plan.Situation
	// unadmitted has the templates that no SCC admits.
	unadmitted map[templateKey][]scc.Refusal
	// recordedLevel is set only where the policies could not be read.
	recordedLevel podsecurity.Level
	beyondTeam    []string
}

// Assess judges one of the inventory's namespaces.
func (i *Inventory) Assess(namespace *plan.Namespace, preview Preview, now time.Time) Assessment {
	policy, sync := i.syncOf(*namespace)
	facts := i.Facts(namespace.Name)
	var record recorded
	if sync.Reason == SyncUnknown {
		record = recordedOn(*namespace, now)
	}
	inUse := plan.WithoutPolicy(cmp.Or(namespace.EnforceVersion(), record.version))
	if policy != nil {
		inUse = *policy
	}
	inUse.Source, inUse.Version = i.sourceOf(policy, namespace.Name, facts), cmp.Or(preview.Version, inUse.Version)
	server := i.Server
	if preview.Version != "" && preview.Version != podsecurity.Latest {
		server = podsecurity.Server{} // An upgrade is previewed on the server that it starts from.
	}
	s := plan.NewSituation(&inUse, server, *namespace, facts, now)
	a := Assessment{
		Name: namespace.Name, Sync: sync, Present: namespace.Level(v1alpha1.ModeEnforce), Needed: s.Verdict.Level,
		Source: inUse.Source, Version: inUse.Judge(server).Version(), Cause: causeOf(s.Verdict, s.HeldGrants()),
		Labels: labelsOf(*namespace), Exception: cmp.Or(s.Exception, record.exception), Refusals: s.Refusals,
		WorkloadExceptions: s.WorkloadExceptions,
		Unread:             slices.Concat(i.Unread, s.Unread),
		RefusesOwnWork:     len(s.Refusals) > 0 || len(s.FailingPresent()) > 0,
		policy:             policy, situation: s,
	}
	a.recordedLevel, a.beyondTeam = record.level, i.BeyondTeam
	a.unadmitted = unadmitted(s.Unadmitted)
	changed, written := s.Record.Changed, podsecurity.Level(s.Record.Labels[string(v1alpha1.ModeEnforce)])
	if changed != nil && written != "" && changed.To == a.Present && written == a.Present {
		a.Changed = changed
	}
	a.Target = a.withException(cmp.Or(preview.Level, podsecurity.Strictest(a.Present, cmp.Or(record.level, a.Capped()))))
	a.Blockers = a.blockers(a.Target)
	return a
}

// Capped is the needed level within the policy's cap.
func (a Assessment) Capped() podsecurity.Level { return a.situation.Policy.Cap(a.Needed) }

// Exceptions words the namespace's exception, and each of its workload exceptions.
func (a Assessment) Exceptions() []string {
	var lines []string
	if a.Exception != nil {
		lines = append(lines, a.Exception.String())
	}
	for _, e := range a.WorkloadExceptions {
		switch {
		case !e.Active:
			lines = append(lines, "ended: "+e.String())
		case e.Unused:
			lines = append(lines, "unused: "+e.String())
		default:
			lines = append(lines, e.String())
		}
	}
	return lines
}

// withException loosens a level to that of an active exception.
func (a Assessment) withException(level podsecurity.Level) podsecurity.Level {
	if level != "" && a.Exception.Allows(level) {
		return a.Exception.Level
	}
	return level
}

// NeedsAtLeast reports whether the namespace needs a level or a looser one, beyond what an exception allows it.
func (a Assessment) NeedsAtLeast(level podsecurity.Level) bool {
	return a.Needed != "" && !podsecurity.Looser(level, a.Needed) && !a.Exception.Allows(a.Needed)
}

// Drifts reports whether the enforce label is not the one that the operator would want there.
func (a Assessment) Drifts() bool {
	// The gate asks about enforce even where the policy does not keep that label yet.
	wanted := a.situation.WantedEnforce()
	return wanted != "" && wanted != a.Present
}

// HasOutsideTarget reports whether anything but the workloads themselves sets a level for them to pass.
func (a Assessment) HasOutsideTarget() bool {
	return a.Present != "" || a.policy != nil || a.recordedLevel != "" || a.Source == v1alpha1.SourceSCC
}

// blockers is never nil, so that JSON shows an empty list.
func (a Assessment) blockers(level podsecurity.Level) []podsecurity.Blocker {
	if level == "" {
		return []podsecurity.Blocker{}
	}
	return append([]podsecurity.Blocker{}, a.withUnadmitted(level, a.judge().Blockers(level, a.situation.Workloads))...)
}

func (a Assessment) judge() podsecurity.Judge { return a.situation.Policy.Judge(a.situation.Server) }

// syncOf also returns the policy that acts on the namespace, or previews it.
func (i *Inventory) syncOf(namespace plan.Namespace) (*plan.Policy, Sync) {
	acting := i.Policies.Acting(namespace)
	optsIn := acting != nil && !acting.HandBack && acting.OptInOperatorNamespaces
	if optsIn && namespace.MayOptIn() && i.HoldsOperator[namespace.Name] {
		message := "it holds an operator, and PodSecurityPolicySync " + acting.Name + " has not opted it in yet"
		return acting, Sync{false, acting.Name, string(plan.ExemptNotOptedIn), message}
	}
	if exemption := namespace.Exemption(); exemption != "" {
		return nil, Sync{Reason: string(exemption), Message: map[plan.Exemption]string{
			plan.ExemptPayload:     "it is one of the platform's own",
			plan.ExemptTerminating: "it is being deleted",
			plan.ExemptOptedOut:    fmt.Sprintf(`its label %s is "false"`, v1alpha1.SyncLabel),
			plan.ExemptNotOptedIn:  "its name starts with openshift-, and its label " + v1alpha1.SyncLabel + ` is not "true"`,
		}[exemption]}
	}
	if acting != nil {
		return syncUnder(acting)
	}
	for _, policy := range i.Policies {
		if policy.Selects(namespace) {
			message := "PodSecurityPolicySync " + policy.Name + " selects it, but is a dry run"
			return policy, Sync{false, policy.Name, v1alpha1.ReasonDryRun, message}
		}
	}
	if i.PoliciesUnread {
		return nil, Sync{Reason: SyncUnknown, Message: "the policies could not be read"}
	}
	if len(i.Policies) == 0 {
		return nil, Sync{Reason: "NoPolicy", Message: "there is no PodSecurityPolicySync"}
	}
	return nil, Sync{Reason: "NotSelected", Message: "no PodSecurityPolicySync selects it"}
}

// syncUnder returns no policy for one that has handed its labels back, since its cap and exceptions no longer count.
func syncUnder(acting *plan.Policy) (*plan.Policy, Sync) {
	selects := "PodSecurityPolicySync " + acting.Name + " selects it"
	switch {
	case acting.Paused:
		return acting, Sync{false, acting.Name, "Paused", selects + ", but is paused"}
	case acting.HandBack:
		return nil, Sync{false, acting.Name, v1alpha1.ReasonHandedBack, selects + ", but hands its labels back"}
	default:
		return acting, Sync{true, acting.Name, "Selected", selects}
	}
}

// sourceOf goes by the workloads where no SCC reaches the namespace: another namespace's SCC says nothing of this one.
func (i *Inventory) sourceOf(policy *plan.Policy, namespace string, facts plan.Facts) v1alpha1.LevelSource {
	switch {
	case i.Source != "":
		return i.Source
	case policy != nil:
		return policy.Source
	case facts.Access != nil && facts.Access.Reaches(namespace, facts.Local):
		return v1alpha1.SourceSCC
	default:
		return v1alpha1.SourceWorkloads
	}
}

// HasNoWorkloads reports whether it has no level because no workload was found in it.
func (a Assessment) HasNoWorkloads() bool {
	return a.Needed == "" && a.situation.Verdict.Waiting == v1alpha1.ReasonNoWorkloads
}

// causeOf says in a line why the level is no stricter.
func causeOf(verdict podsecurity.Verdict, granted scc.Verdict) string {
	switch {
	case verdict.Level == "":
		return cmp.Or(map[string]string{
			v1alpha1.ReasonNoWorkloads: "no workloads",
			v1alpha1.ReasonNoSCCs:      "its policy judges by SCCs, and there are none",
			v1alpha1.ReasonNoUIDRange:  "it is new, and has no UID range yet",
		}[verdict.Waiting], verdict.Waiting)
	case verdict.Level == podsecurity.Restricted || len(verdict.Blockers)+len(granted.Grants) == 0:
		return ""
	case len(verdict.Blockers) > 0:
		groups := podsecurity.GroupBlockers(verdict.Blockers)
		return groups[0].Name + ": " + strings.Join(groups[0].Checks(), ", ") + words.AndMore("; and ", len(groups)-1)
	default:
		grant := granted.Grants[0]
		others := len(granted.GrantsAbove(podsecurity.Stricter(verdict.Level))) - 1
		return fmt.Sprintf("%s may use SCC %s (%s)", accountOf(grant), grant.SCC, grant.Need.Causes[0]) +
			words.AndMore("; and ", others)
	}
}

func accountOf(grant scc.Grant) string {
	if grant.Account == "" {
		return "every account"
	}
	return "account " + grant.Account
}
