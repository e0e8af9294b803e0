package podsecurity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Preview overrules the policies. Its zero value overrules nothing.
type Preview struct {
	Level Level
	// Version may be newer than the server's.
	Version string
}

// Sync says whether posture keeps a namespace's labels, and why.
type Sync struct {
	Synced bool `json:"synced"`
	// Policy is the one that acts, or failing that a dry run that selects the namespace.
	Policy string `json:"policy,omitempty"`
	// Reason is Selected, NoPolicy, NotSelected, DryRun, Payload, Terminating, OptedOut or NotOptedIn.
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Assessment is what the decisions say of one namespace.
type Assessment struct {
	Name string `json:"name"`
	Sync Sync   `json:"sync"`
	// Present is the enforce label, or empty.
	Present Level `json:"present"`
	// Needed is the strictest level that its SCCs or workloads allow, or empty if that cannot be told.
	Needed  Level                `json:"needed"`
	Source  v1alpha1.LevelSource `json:"source"`
	Version string               `json:"version"`
	Cause   string               `json:"cause"`
	// Target is the previewed level. With none, it is the strictest of Present, Needed and the policy's cap.
	Target Level `json:"target"`
	// Blockers are the workloads that fail Target.
	Blockers []Blocker `json:"blockers"`

	judge     Judge
	situation Situation
}

// Assess judges one of the inventory's namespaces.
func (i *Inventory) Assess(namespace *Namespace, preview Preview, now time.Time) Assessment {
	policy, sync := i.syncOf(*namespace)
	a := Assessment{
		Name: namespace.Name, Sync: sync, Present: namespace.Level(v1alpha1.ModeEnforce),
		Source: i.sourceOf(policy), judge: i.judgeOf(*namespace, policy, preview.Version),
	}
	workloads := withTopOwners(i.Workloads(namespace.Name))
	var verdict Verdict
	switch {
	case a.Source == v1alpha1.SourceWorkloads:
		verdict = a.judge.Verdict(workloads)
	case i.Access == nil:
		verdict.Waiting = v1alpha1.ReasonNoSCCs
	default:
		verdict = i.Access.Verdict(a.judge, *namespace, i.Local(namespace.Name), now)
		// SCC admission fills in a pod's security context, so a template looks worse than its pods.
		if !i.TemplatesOnly {
			workloads = slices.DeleteFunc(workloads, func(w Workload) bool { return w.Kind != KindPod })
		}
	}
	a.situation = Situation{
		Policy: policy, Server: i.Server, Namespace: *namespace, Verdict: verdict, Workloads: workloads, WorkloadsRead: true,
	}
	a.Needed, a.Version, a.Cause = verdict.Level, a.judge.Version(), causeOf(verdict)
	a.Target = cmp.Or(preview.Level, strictest(a.Present, a.Capped()))
	a.Blockers = a.blockers(a.Target)
	return a
}

// Capped is the needed level within the policy's cap.
func (a Assessment) Capped() Level {
	if policy := a.situation.Policy; policy != nil {
		return policy.Cap(a.Needed)
	}
	return a.Needed
}

// Drifts reports whether the enforce label is not the one that the operator would want there.
func (a Assessment) Drifts() bool {
	wanted := wantedLevel(a.Source, v1alpha1.ModeEnforce, a.Capped(), a.Present)
	return wanted != "" && wanted != a.Present
}

// HasOutsideTarget reports whether anything but the workloads themselves sets a level for them to pass.
func (a Assessment) HasOutsideTarget() bool {
	return a.Present != "" || a.situation.Policy != nil || a.Source == v1alpha1.SourceSCC
}

// blockers is never nil, so that JSON shows an empty list.
func (a Assessment) blockers(level Level) []Blocker {
	if level == "" {
		return []Blocker{}
	}
	return append([]Blocker{}, a.judge.Blockers(level, a.situation.Workloads)...)
}

// strictest passes over what is no level.
func strictest(levels ...Level) Level {
	for _, level := range Levels() {
		if slices.Contains(levels, level) {
			return level
		}
	}
	return ""
}

// syncOf also returns the policy that acts on the namespace, or previews it.
func (i *Inventory) syncOf(namespace Namespace) (*Policy, Sync) {
	if exemption := namespace.Exemption(); exemption != "" {
		return nil, Sync{Reason: string(exemption), Message: map[Exemption]string{
			ExemptPayload:     "it is one of the platform's own",
			ExemptTerminating: "it is being deleted",
			ExemptOptedOut:    fmt.Sprintf(`its label %s is "false"`, v1alpha1.SyncLabel),
			ExemptNotOptedIn:  fmt.Sprintf(`its name starts with openshift-, and its label %s is not "true"`, v1alpha1.SyncLabel),
		}[exemption]}
	}
	if policy := i.Policies.Acting(namespace); policy != nil {
		return policy, Sync{true, policy.Name, "Selected", "PodSecurityPolicySync " + policy.Name + " selects it"}
	}
	for _, policy := range i.Policies {
		if policy.Selects(namespace) {
			return policy, Sync{false, policy.Name, v1alpha1.ReasonDryRun, "PodSecurityPolicySync " + policy.Name + " selects it, but is a dry run"}
		}
	}
	if len(i.Policies) == 0 {
		return nil, Sync{Reason: "NoPolicy", Message: "there is no PodSecurityPolicySync"}
	}
	return nil, Sync{Reason: "NotSelected", Message: "no PodSecurityPolicySync selects it"}
}

func (i *Inventory) sourceOf(policy *Policy) v1alpha1.LevelSource {
	switch {
	case i.Source != "":
		return i.Source
	case policy != nil:
		return policy.Source
	case i.Access != nil:
		return v1alpha1.SourceSCC
	default:
		return v1alpha1.SourceWorkloads
	}
}

func (i *Inventory) judgeOf(namespace Namespace, policy *Policy, previewed string) Judge {
	server := i.Server
	if previewed == "" && policy != nil {
		return policy.Judge(server)
	}
	if previewed != "" && previewed != Latest {
		server = Server{} // An upgrade is previewed on the server that it starts from.
	}
	_, versionKey := LabelKeys(v1alpha1.ModeEnforce)
	judge, err := server.Judge(cmp.Or(previewed, namespace.Labels[versionKey]))
	if err != nil {
		judge, _ = server.Judge(Latest) // That is what the server makes of a label that is no version.
	}
	return judge
}

// causeOf says in a line why the level is no stricter.
func causeOf(verdict Verdict) string {
	switch {
	case verdict.Level == "":
		return cmp.Or(map[string]string{
			v1alpha1.ReasonNoWorkloads: "no workloads",
			v1alpha1.ReasonNoSCCs:      "its policy judges by SCCs, and there are none",
			v1alpha1.ReasonNoUIDRange:  "it is new, and has no UID range yet",
		}[verdict.Waiting], verdict.Waiting)
	case verdict.Level == Restricted:
		return ""
	case len(verdict.Blockers) > 0:
		groups := GroupBlockers(verdict.Blockers)
		return andMore(fmt.Sprintf("%s: %s", groups[0].Name, strings.Join(groups[0].Checks(), ", ")), len(groups))
	default:
		grant := verdict.Grants[0]
		return andMore(fmt.Sprintf("%s may use SCC %s (%s)", accountOf(grant), grant.SCC, grant.Need.Causes[0]),
			len(verdict.GrantsAbove(stricter(verdict.Level))))
	}
}

func andMore(first string, all int) string {
	if all == 1 {
		return first
	}
	return fmt.Sprintf("%s; and %d more", first, all-1)
}

// stricter returns the next stricter level, or restricted.
func stricter(level Level) Level {
	return Levels()[max(Looseness(level)-1, 0)]
}

func accountOf(grant Grant) string {
	if grant.Account == "" {
		return "every account"
	}
	return "account " + grant.Account
}
