package access

import (
	"cmp"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
)

// The reasons of other ways: acting as someone else.
const (
	Impersonate        Reason = "Impersonate"
	RequestToken       Reason = "RequestToken"
	RunAsAccount       Reason = "RunAsAccount"
	TokenSecret        Reason = "TokenSecret"
	ClientCertificate  Reason = "ClientCertificate"
	JoinGroup          Reason = "JoinGroup"
	AdmissionWebhook   Reason = "AdmissionWebhook"
	ExecAsAccount      Reason = "ExecAsAccount"
	DebugAsAccount     Reason = "DebugAsAccount"
	ImageAsAccount     Reason = "ImageAsAccount"
	NodeProxyAsAccount Reason = "NodeProxyAsAccount"
)

// A technique is one way to act as someone else.
type technique struct {
	reason Reason
	// kind is that of the identities that it reaches.
	kind string
	// checks are the requests of which any one will do.
	checks []Question
	// also has further checks. One of each list must pass.
	also [][]Question
	// namesIdentity says that a rule's resourceNames are those of the identities, and not of pods or Secrets.
	namesIdentity bool
	// needsPod says that it works only on an account that a pod runs as.
	needsPod bool
}

// techniques has the surest first, since of two equal paths the first is shown.
func (x *index) techniques() []technique {
	const account, user, group = rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind
	all := Question{AllNamespaces: true}
	asUser, asAccount := all.each(users, "", "impersonate"), all.each(accounts, "", "impersonate")
	// The token controller fills in a Secret that names an account. Each of these verbs returns it.
	readSecret := all.each(secrets, "", "list", "watch", "get", "patch", "deletecollection")
	approve := all.about("approve", signers, "")
	approval := all.each(csrs, "approval", "update", "patch")
	forCertificate := [][]Question{
		{approve.named("kubernetes.io/kube-apiserver-client"), approve.named("kubernetes.io/*")},
		all.each(csrs, "", "create"),
	}
	return []technique{
		{reason: Impersonate, kind: user, checks: asUser, namesIdentity: true},
		{reason: Impersonate, kind: account, checks: asAccount, namesIdentity: true},
		{
			reason: Impersonate, kind: group, checks: all.each(groups, "", "impersonate"), namesIdentity: true,
			also: [][]Question{slices.Concat(asUser, asAccount)}, // A group is impersonated only along with a user.
		},
		{reason: JoinGroup, kind: group, checks: all.each(groupObjects, "", "update", "patch"), namesIdentity: true},
		{reason: RequestToken, kind: account, checks: all.each(accounts, "token", "create"), namesIdentity: true},
		{reason: RunAsAccount, kind: account, checks: all.each(pods, "", "create")},
		{reason: RunAsAccount, kind: account, checks: x.workloadWrites(all)},
		{reason: TokenSecret, kind: account, checks: all.each(secrets, "", "create"), also: [][]Question{readSecret}},
		{reason: ClientCertificate, kind: user, checks: approval, also: forCertificate},
		{reason: ClientCertificate, kind: group, checks: approval, also: forCertificate},
		{reason: ClientCertificate, kind: account, checks: approval, also: forCertificate},
		{reason: AdmissionWebhook, kind: account, checks: all.each(mutatingWebhooks, "", "create", "update", "patch")},
		{reason: ExecAsAccount, kind: account, checks: all.each(pods, "exec", "create"), needsPod: true},
		{reason: DebugAsAccount, kind: account, checks: all.debugging(), needsPod: true},
		{reason: ImageAsAccount, kind: account, checks: all.each(pods, "", "update", "patch"), needsPod: true},
		{reason: NodeProxyAsAccount, kind: account, checks: all.each(nodes, "proxy", "get", "create"), needsPod: true},
	}
}

// A takeover is a technique in the hands of one subject.
type takeover struct {
	*technique

	// grant is for that one subject. Its limit says which identities it reaches.
	grant *Grant
	// preparation is the step by which the subject first gives itself the grant, or nil if it has it.
	preparation *Path
}

func (t takeover) subject() Subject { return t.grant.Binding.Subjects[0] }

// reaches returns the identity that the takeover gives, if it is among those that the target stands for.
func (x *index) reaches(t takeover, target Ref) (Ref, bool) {
	reach := t.grant.Limit
	_, isGroupObject := x.Members[target.Name]
	switch {
	case target.Name != "" && !reach.hasName(target.Name),
		t.reason == JoinGroup && !isGroupObject,
		t.reason == ClientCertificate && target.Name == Masters, // Admission refuses to ask for that one.
		t.needsPod && x.controllers[target]:
		return Ref{}, false
	}
	target.Namespace = cmp.Or(target.Namespace, reach.Namespace)
	if target.Name == "" && reach.Names != nil {
		target.Name = reach.Names[0]
	}
	return target, true
}

// identities returns what one may become in order to count as a subject. A group of service accounts is both a group
// and its accounts.
func (s Subject) identities() []Ref {
	var refs []Ref
	account, isAccount := s.Accounts()
	if isAccount {
		refs = append(refs, Ref{rbacv1.ServiceAccountKind, account.Namespace, account.Name})
	}
	if s.IsGroup {
		return append(refs, Ref{Kind: rbacv1.GroupKind, Name: s.Name})
	}
	if !isAccount {
		refs = append(refs, Ref{Kind: rbacv1.UserKind, Name: s.Name})
	}
	return refs
}

// takeoverSet finds takeovers by the identity that they reach.
type takeoverSet struct {
	// everywhere is by kind, and local by the namespace of service accounts.
	everywhere, local map[string][]takeover
}

func newTakeoverSet() takeoverSet {
	return takeoverSet{map[string][]takeover{}, map[string][]takeover{}}
}

func (s takeoverSet) add(t takeover) {
	if !t.namesIdentity {
		t.grant.Limit.Names = nil
	}
	if t.kind != rbacv1.ServiceAccountKind {
		t.grant.Limit.Namespace = ""
	}
	namespace := t.grant.Limit.Namespace
	if namespace == "" {
		s.everywhere[t.kind] = append(s.everywhere[t.kind], t)
	} else {
		s.local[namespace] = append(s.local[namespace], t)
	}
}

// without leaves out the cluster-wide takeovers that can gain nothing more. Otherwise each would be tried on the
// accounts of every namespace.
func (s takeoverSet) without(isDone func(takeover) bool) takeoverSet {
	needed := takeoverSet{map[string][]takeover{}, s.local}
	for kind, all := range s.everywhere {
		needed.everywhere[kind] = slices.DeleteFunc(slices.Clone(all), isDone)
	}
	return needed
}

// eachTakeoverOf visits the takeovers that lead to a holding, each with the identity that it gives.
func (x *index) eachTakeoverOf(holder holding, set takeoverSet, visit func(takeover, Ref)) {
	needsCredentials := holder.impersonates()
	for _, target := range holder.subject.identities() {
		lists := [][]takeover{set.local[target.Namespace], set.everywhere[target.Kind]}
		if target.Kind == rbacv1.ServiceAccountKind && target.Namespace == "" {
			for _, namespace := range slices.Sorted(maps.Keys(set.local)) {
				lists = append(lists, set.local[namespace])
			}
		}
		for _, list := range lists {
			for _, t := range list {
				identity, reached := x.reaches(t, target)
				if reached && (t.reason != Impersonate || !needsCredentials) {
					visit(t, identity)
				}
			}
		}
	}
}

// takeovers is all that a snapshot allows.
type takeovers struct {
	// sure ones work on any account, throughPod ones on that of a running pod, and prepared ones after a first step.
	sure, throughPod, prepared takeoverSet
}

func (x *index) findTakeovers() takeovers {
	found := takeovers{newTakeoverSet(), newTakeoverSet(), newTakeoverSet()}
	for _, technique := range x.techniques() {
		if len(technique.checks) == 0 {
			continue
		}
		set := found.sure
		if technique.needsPod {
			set = found.throughPod
		}
		grants := x.allowed(technique.checks)
		for i, grant := range grants {
			if technique.also == nil && len(grant.Binding.Subjects) == 1 { // The usual case needs no copy.
				set.add(takeover{technique: &technique, grant: &grants[i]})
				continue
			}
			x.eachHolder(grant.Permit, func(subject Subject) bool {
				passed := x.passAll(grant, subject, technique.also)
				for i := range passed {
					set.add(takeover{technique: &technique, grant: &passed[i]})
				}
				return len(passed) > 0
			})
		}
		// One role need not pass the further checks too, but a role for impersonation does as a rule.
		if technique.also != nil && technique.reason != Impersonate {
			continue
		}
		for _, own := range x.selfGranted(technique.checks[0]) {
			permit := Permit{Check: technique.checks[0].Request}.to(own.subject)
			found.prepared.add(takeover{&technique, &Grant{Permit: permit, Limit: own.limit}, own.path})
		}
	}
	return found
}

// passAll returns what is left of a grant to one subject after further checks, which are about other objects.
func (x *index) passAll(grant Grant, subject Subject, also [][]Question) []Grant {
	grant.Permit = grant.to(subject)
	if len(also) == 0 {
		return []Grant{grant}
	}
	var passed []Grant
	for _, check := range also[0] {
		for _, held := range x.heldBy(subject, check.in(grant.Limit.Namespace)) {
			narrowed := grant
			narrowed.Limit.Namespace = cmp.Or(grant.Limit.Namespace, held.Limit.Namespace)
			narrowed.Also = append(slices.Clip(grant.Also), held.Permit)
			rest := x.passAll(narrowed, subject, also[1:])
			if narrowed.Limit.Namespace == grant.Limit.Namespace {
				return rest // No other rule can reach further.
			}
			passed = append(passed, rest...)
		}
	}
	return passed
}
