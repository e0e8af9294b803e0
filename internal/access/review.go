package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/words"
)

// Exposure is a risk that a subject poses, and how far it reaches.
type Exposure struct {
	Subject Subject
	Risk    Risk
	// On is the resource that the risk is about, or for a risk in a binding the role. It is empty for a cluster admin.
	On    string
	Limit Limit
	// IsIndirect says that it takes another request than the harmful one, or several.
	IsIndirect bool
}

// Finding is an exposure and its cause. The binding to change is that of the path's first step.
type Finding struct {
	Exposure

	Path *Path
}

// Existing is the namespaces and service accounts that a cluster has.
type Existing struct {
	Namespaces map[string]bool
	Accounts   map[Accounts]bool
}

// lacks reports whether a subject is a service account, or the accounts of a namespace, that is not there.
func (e *Existing) lacks(subject Subject) bool {
	account, isAccount := subject.Accounts()
	switch {
	case e == nil, !isAccount, account.Namespace == "":
		return false
	case account.Name == "":
		return !e.Namespaces[account.Namespace]
	default:
		return !e.Accounts[account]
	}
}

// Review returns every risk of every subject. Those of one subject are together, and the worst come first.
//
// A direct grant, and a way to become cluster admin, is listed for each binding that gives it. Any other indirect risk
// is listed once, by a shortest path. A cluster admin has no lesser risk, and whoever can become one has only direct
// ones.
func (s Snapshot) Review() []Finding {
	x := newIndex(s)
	findings, admins := x.clusterAdmins()
	isAdmin := map[Subject]bool{}
	for _, h := range admins {
		isAdmin[h.subject] = isAdmin[h.subject] || h.isGrant
	}
	for _, power := range x.powers() {
		search := x.newSearch()
		for _, h := range admins {
			search.record(h)
		}
		for _, finding := range search.holdersOf(power) {
			if !isAdmin[finding.Subject] {
				findings = append(findings, finding)
			}
		}
	}
	return sortWorstFirst(append(findings, x.unsafeBindings()...))
}

// clusterAdmins finds who is one or can become one.
func (x *index) clusterAdmins() (findings []Finding, holders []holding) {
	anything := Question{Request: Request{Verb: "*", Group: "*", Resource: "*"}, ClusterScoped: true}
	grants := slices.DeleteFunc(x.matching(anything), func(grant Grant) bool { return !grant.Limit.IsZero() })
	direct := oneForEachBinding(grants)
	indirect := slices.DeleteFunc(x.selfGranted(anything), func(h holding) bool { return !h.limit.IsZero() })
	holders = x.newSearch().run(direct, indirect)
	for _, h := range slices.Concat(holders, x.throughOtherBindings(holders, indirect)) {
		if h.isDetour {
			continue
		}
		risk := BecomesClusterAdmin
		if h.isGrant {
			risk = ClusterAdmin
		}
		findings = append(findings, h.finding(risk, ""))
	}
	return findings, holders
}

// throughOtherBindings returns a path for each further binding by which one of the holders gets there. Changing the
// binding of the shortest path alone would leave those open.
func (x *index) throughOtherBindings(holders, selfGranted []holding) []holding {
	isIndirect, seen := map[Subject]bool{}, map[permitKey]bool{}
	for _, h := range holders {
		if !h.isDetour {
			seen[h.path.bindingKey()] = true
			isIndirect[h.subject] = !h.isGrant // A subject with a grant has no other holding.
		}
	}
	var found []holding
	add := func(h holding) {
		key := h.path.bindingKey()
		if isIndirect[h.subject] && !seen[key] {
			seen[key] = true
			found = append(found, h)
		}
	}
	for _, h := range selfGranted {
		add(h)
	}
	all := x.takeovers()
	for _, holder := range append([]holding{{subject: masters}}, holders...) {
		for _, set := range []takeoverSet{all.sure, all.throughPod, all.prepared} {
			x.eachTakeoverOf(holder, set, func(t takeover, identity Ref) {
				if isIndirect[t.subject()] && !holder.path.passes(t.subject()) {
					add(t.gain(identity, holder))
				}
			})
		}
	}
	return found
}

// bindingKey names the binding of a path's first step, and its subject.
func (p *Path) bindingKey() permitKey {
	key := p.keyFor(p.Binding.Subjects[0])
	key.index = 0
	return key
}

func (s search) holdersOf(p power) []Finding {
	var indirect []holding
	for _, grant := range p.indirect {
		indirect = append(indirect, grant.holdings(Ref{})...)
	}
	indirect = append(indirect, s.selfGranted(p.checks[0])...)
	var findings []Finding
	for _, h := range s.run(oneForEachBinding(s.allowed(p.checks)), indirect) {
		if h.isDetour {
			continue
		}
		finding := h.finding(p.risk, p.checks[0].GroupResource().String())
		if p.risk != ChangesPodSecurity || h.limit.Names == nil {
			findings = append(findings, finding)
			continue
		}
		for _, namespace := range h.limit.Names { // The objects are namespaces.
			finding.Limit = Limit{Namespace: namespace}
			findings = append(findings, finding)
		}
	}
	return findings
}

func (h holding) finding(risk Risk, on string) Finding {
	return Finding{Exposure{h.subject, risk, on, h.limit, !h.isGrant}, h.path}
}

// oneForEachBinding joins the rules by which one binding gives one subject the same power.
func oneForEachBinding(grants []Grant) []holding {
	var joined []holding
	places := map[permitKey]int{}
	for _, grant := range grants {
		for _, h := range grant.holdings(Ref{}) {
			h.isGrant = true
			key := h.path.bindingKey()
			at, found := places[key]
			switch {
			case !found:
				places[key] = len(joined)
				joined = append(joined, h)
			case joined[at].limit.Names == nil:
			case h.limit.Names == nil:
				joined[at] = h
			default:
				joined[at].limit.Names = words.SortedSet(slices.Concat(joined[at].limit.Names, h.limit.Names))
			}
		}
	}
	return joined
}

// unsafeBindings finds the risks that lie in a binding itself.
func (x *index) unsafeBindings() []Finding {
	var findings []Finding
	for _, binding := range x.Bindings {
		isUsual := binding.Role.IsCluster() && slices.Contains(rolesForEveryone, binding.Role.Name)
		for _, subject := range binding.Subjects {
			add := func(risk Risk) {
				role := binding.Role.Kind + " " + binding.Role.Name
				exposure := Exposure{Subject: subject, Risk: risk, On: role, Limit: Limit{Namespace: binding.Namespace}}
				permit := Permit{Binding: binding, Role: binding.RoleKey()}.to(subject)
				findings = append(findings, Finding{exposure, &Path{Permit: permit}})
			}
			if subject.IsEveryone() && !isUsual {
				add(Everyone)
			}
			if x.Existing.lacks(subject) {
				add(DoesNotExist)
			}
			if x.IsFromFiles && x.LacksRoleOf(binding) && !binding.Role.IsAssumed() {
				add(UnknownRole)
			}
		}
	}
	return findings
}

// severity is lowest for the worst. A harm in one place is less than any harm everywhere, unless everyone can do it.
func (e Exposure) severity() int {
	tier := 0
	if e.Risk.IsAboutBinding() {
		tier = 2
	} else if !e.Limit.IsZero() && !e.Subject.IsEveryone() {
		tier = 1
	}
	severity := 2 * (tier*len(Risks) + slices.Index(Risks, e.Risk))
	if !e.Subject.IsEveryone() {
		severity++
	}
	return severity
}

func sortWorstFirst(findings []Finding) []Finding {
	bySubject := map[Subject][]Finding{}
	var subjects []Subject
	for _, finding := range findings {
		if bySubject[finding.Subject] == nil {
			subjects = append(subjects, finding.Subject)
		}
		bySubject[finding.Subject] = append(bySubject[finding.Subject], finding)
	}
	worst := make(map[Subject]int, len(subjects))
	for subject, own := range bySubject {
		slices.SortStableFunc(own, func(a, b Finding) int {
			return cmp.Or(
				a.severity()-b.severity(), strings.Compare(a.On, b.On), strings.Compare(a.Limit.Namespace, b.Limit.Namespace),
				a.Path.length()-b.Path.length(), comparePermits(&a.Path.Permit, &b.Path.Permit),
			)
		})
		worst[subject] = own[0].severity()
	}
	slices.SortFunc(subjects, func(a, b Subject) int { return cmp.Or(worst[a]-worst[b], compareSubjects(a, b)) })
	sorted := make([]Finding, 0, len(findings))
	for _, subject := range subjects {
		sorted = append(sorted, bySubject[subject]...)
	}
	return sorted
}
