package scc

import (
	"maps"
	"slices"
	"time"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// Tenant is a namespace with all that its review needs.
type Tenant struct {
	Namespace Namespace
	Local     LocalAccess
	// Workloads are the templates and pods as they were read, not from AsAdmitted and not folded.
	Workloads []podsecurity.Workload
	Evidence  Evidence
}

// Evidence is what is known beyond the workloads' fields. The zero value knows nothing.
type Evidence struct {
	// Incomplete says that some workloads could not be read. No grant is then called needless.
	Incomplete bool
	// AdmittedBy holds the annotation openshift.io/scc of the pods, by their names.
	AdmittedBy map[string]string
	// Images has no entry for a container whose image has not been seen.
	Images map[ContainerRef]Image
	// Elsewhere is the ByCreator of other namespaces' reviews.
	Elsewhere map[string]podsecurity.Workload
}

// ContainerRef names a container of a workload. What holds for the topmost owner holds for all that it owns.
type ContainerRef struct {
	Workload  podsecurity.Ref
	Container string
}

// Image is what is known of the user of a container's image.
type Image struct {
	// UID is the image's own user, and 0 if it sets none. It is nil if the user is a name.
	UID *int64
	// AnyUID says that it is known to work under a UID that an SCC assigns.
	AnyUID bool
}

// Review is the advice for one namespace.
type Review struct {
	// Accounts are those that may use more SCCs than every account of the cluster may, by name.
	Accounts []Advice
	// Level is what the namespace's SCCs need now, and LevelAfter once every account's Change is made.
	Level, LevelAfter podsecurity.Level
	// Everyone is what every account of the cluster may use.
	Everyone []Grant
	// ByCreator has a pod for each SCC that admitted one whose own account may not use it.
	ByCreator map[string]podsecurity.Workload
}

// Use says how much of what an account is granted it needs.
type Use string

// The verdicts on an account.
const (
	// Unused means that nothing runs as it, or that its work needs no grant.
	Unused Use = "Unused"
	// Narrow means that stricter SCCs, or fewer, serve.
	Narrow Use = "Narrow"
	// Needed means that nothing less serves.
	Needed Use = "Needed"
	// Unknown means that it turns on something that has not been seen.
	Unknown Use = "Unknown"
)

// Advice is what one account is granted and what it needs, both beyond what everyone has.
type Advice struct {
	Account string
	Verdict Use
	// Grants are the ways in which it has the SCCs that Granted names.
	Grants  []Grant
	Granted []string
	// Needed are the least SCCs that are known to admit all its workloads with the users that they have now.
	Needed []string
	// After is those and what everyone has, for Admit.
	After []*SCC
	// NeededIfAnyUID is what would serve if the images of the UnseenImage reasons run under an assigned UID. It is
	// nil if there is no such reason.
	NeededIfAnyUID []string
	// Reasons say what needs each SCC of Needed, and what has not been seen.
	Reasons []Reason
	// Change leads from Granted to Needed. It is empty unless the verdict is Unused or Narrow.
	Change Change
	// Custom is nil, or a Change to make in the place of that one. It trades an SCC that allows privileged containers
	// for a new one that allows only what the workloads state.
	Custom *Change
}

// Reason is why an account keeps an SCC.
type Reason struct {
	Kind ReasonKind
	// Workload is the zero value for UnreadWorkloads.
	Workload podsecurity.Workload
	// SCC is the one that is needed. For UnseenImage, it is the one that would serve.
	SCC string
	// Faults are for StatedFields and NotAdmitted.
	Faults []Fault
	// Container is for ImageUser and UnseenImage, and UID for ImageUser if the user is a number.
	Container string
	UID       *int64
}

// ReasonKind says what a Reason is about.
type ReasonKind string

// The first three kinds show a need. The others say what has not been seen.
const (
	// StatedFields are fields of the workload that the SCCs which everyone has refuse.
	StatedFields ReasonKind = "StatedFields"
	// ImageUser is a container that runs as its image's user, which it would not without the SCC. If that is not root,
	// to state it as runAsUser lets a stricter SCC serve.
	ImageUser ReasonKind = "ImageUser"
	// FilledIn is a workload that relies on something else that the SCC fills in, such as a fixed UID.
	FilledIn ReasonKind = "FilledIn"
	// UnseenImage is settled by the image's user, or by a pod that runs it under an assigned UID.
	UnseenImage ReasonKind = "UnseenImage"
	// NotAdmitted is a workload that no granted SCC admits, nor any stricter one. Faults are those of the nearest.
	NotAdmitted ReasonKind = "NotAdmitted"
	// CreatorsSCC is a pod that runs under an SCC which its own account may not use and this account may. It is
	// settled by who creates the pod.
	CreatorsSCC ReasonKind = "CreatorsSCC"
	// UnreadWorkloads is settled by reading them.
	UnreadWorkloads ReasonKind = "UnreadWorkloads"
)

// A reviewer holds what the accounts of one namespace share.
type reviewer struct {
	Tenant

	access *Access
	judge  podsecurity.Judge
	// everyone is what every account of the cluster may use, in the order of admission.
	everyone []*constraint
	accounts []*account
	// byCreator has a pod for each SCC that admitted one whose account may not use it.
	byCreator map[string]podsecurity.Workload
}

// An account is one under review.
type account struct {
	name   string
	grants []Grant
	// granted and needed leave out what everyone has.
	granted, needed []*constraint
	jobs            []*job
}

// Review tells each account of a namespace the least SCCs that it needs. No change that it advises gets a workload
// refused or makes it run as another user, but for an image that is known to run under any.
//
// An account that a grant names counts even if it does not exist, since whoever makes it gets the SCC. A namespace
// that skips admission gets no advice: its accounts hold their SCCs for the pods that they create elsewhere.
func (a *Access) Review(judge podsecurity.Judge, tenant Tenant) Review {
	settled := tenant.Namespace.Created.Add(UIDRangeGrace + time.Second)
	level := a.Verdict(judge, tenant.Namespace, tenant.Local, settled).Level
	review := Review{Level: level, LevelAfter: level}
	if level == "" || tenant.Namespace.SkipsAdmission {
		return review
	}
	r := &reviewer{Tenant: tenant, access: a, judge: judge, byCreator: map[string]podsecurity.Workload{}}
	r.findAccounts()
	review.LevelAfter, review.ByCreator = r.levelOf(r.everyone), r.byCreator
	for _, grant := range a.grants[""] {
		grant.Need = r.needOf(r.constraintOf(grant))
		review.Everyone = append(review.Everyone, grant)
	}
	for _, account := range r.accounts {
		review.Accounts = append(review.Accounts, r.advise(account))
		review.LevelAfter = podsecurity.Loosest(review.LevelAfter, r.levelOf(account.needed))
	}
	changes := newChanges(r)
	for i, account := range r.accounts {
		advice := &review.Accounts[i]
		if advice.Verdict == Unused || advice.Verdict == Narrow {
			advice.Change = changes.to(account, account.needed)
		}
		advice.Custom = r.customChange(changes, account)
	}
	return review
}

func (r *reviewer) findAccounts() {
	for _, grant := range r.access.grants[""] {
		r.everyone = union(r.everyone, r.constraintOf(grant))
	}
	local := r.Local
	local.AnyAccount = true
	grants := map[string][]Grant{}
	for _, grant := range r.access.Grants(r.Namespace.Name, local) {
		c := r.constraintOf(grant)
		if !slices.Contains(r.everyone, c) {
			grant.Need = r.needOf(c)
			grants[grant.Account] = append(grants[grant.Account], grant)
		}
	}
	workloads := map[string][]podsecurity.Workload{}
	for _, workload := range podsecurity.WithTopOwners(r.Workloads) {
		if workload.Shape() != nil {
			workloads[workload.Account()] = append(workloads[workload.Account()], workload)
		}
	}
	names := slices.Concat(local.Accounts, []string{podsecurity.DefaultAccount})
	names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(grants)), maps.Keys(workloads))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name != "" {
			r.addAccount(&account{name: name, grants: slices.Concat(grants[name], grants[""])}, workloads[name])
		}
	}
}

func (r *reviewer) addAccount(a *account, workloads []podsecurity.Workload) {
	for _, grant := range a.grants {
		a.granted = union(a.granted, r.constraintOf(grant))
	}
	usable := union(r.everyone, a.granted...)
	var own []podsecurity.Workload
	for _, workload := range workloads {
		scc := r.admittedBy(workload)
		if scc != "" && named(usable, scc) == nil {
			r.byCreator[scc] = workload
			continue
		}
		own = append(own, workload)
	}
	if len(a.granted) > 0 {
		a.jobs = r.jobsOf(own, usable)
		r.accounts = append(r.accounts, a)
	}
}

func (r *reviewer) advise(a *account) Advice {
	advice := Advice{Account: a.name, Grants: a.grants, Granted: namesOf(a.granted)}
	candidates := r.candidates(a)
	least, found := r.least(a, candidates, onlyKnown)
	hoped, hopeful := r.least(a, candidates, assumeAnyUID)
	a.needed = least
	if !found {
		a.needed = a.granted
	}
	doubts := r.doubts(a, candidates)
	if len(doubts) > 0 {
		a.needed = a.granted
	}
	if len(doubts) == 0 && hopeful && r.compare(hoped, a.needed) < 0 {
		advice.NeededIfAnyUID = namesOf(hoped)
		doubts = r.unseenImages(a, hoped)
	}
	advice.Needed = namesOf(a.needed)
	for _, c := range union(r.everyone, a.needed...) {
		advice.After = append(advice.After, c.SCC)
	}
	advice.Reasons = append(r.needs(a), doubts...)
	switch {
	case len(a.needed) == 0:
		advice.Verdict = Unused
	case !slices.Equal(a.needed, a.granted):
		advice.Verdict = Narrow
	case len(doubts) > 0, !found:
		advice.Verdict = Unknown
	default:
		advice.Verdict = Needed
	}
	return advice
}

func (r *reviewer) admittedBy(workload podsecurity.Workload) string {
	if workload.Kind != podsecurity.KindPod {
		return ""
	}
	return r.Evidence.AdmittedBy[workload.Name]
}

func (r *reviewer) constraintOf(grant Grant) *constraint {
	return r.access.byName[grant.SCC].constraint
}

func (r *reviewer) needOf(c *constraint) Need {
	return r.access.need(needKey{r.judge, c.Name, r.Namespace.UIDRange == RangeWithRoot})
}

func (r *reviewer) levelOf(sccs []*constraint) podsecurity.Level {
	level := podsecurity.Restricted
	for _, c := range sccs {
		level = podsecurity.Loosest(level, r.needOf(c).Level)
	}
	return level
}

// union returns a new set, in the order of admission.
func union(set []*constraint, more ...*constraint) []*constraint {
	all := slices.Concat(set, more)
	slices.SortFunc(all, byAdmissionOrder)
	return slices.Compact(all)
}

// named is nil if the set has no SCC of that name.
func named(set []*constraint, name string) *constraint {
	for _, c := range set {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// namesOf is sorted, and never nil.
func namesOf(set []*constraint) []string {
	names := make([]string, len(set))
	for i, c := range set {
		names[i] = c.Name
	}
	slices.Sort(names)
	return names
}
