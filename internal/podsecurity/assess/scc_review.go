package assess

import (
	"maps"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

// SCCEvidence is what is known of the workloads beyond their fields. The zero value knows nothing.
type SCCEvidence struct {
	// Sightings are by namespace, and Images by name.
	Sightings map[string]scc.Sightings
	Images    map[string]scc.Image
	// Incomplete says that there may be workloads which the inventory lacks.
	Incomplete bool
}

// SCCReview is the advice on the SCCs of one namespace's accounts.
type SCCReview struct {
	Name string `json:"name"`
	// Level is what its SCCs need now, and LevelAfter once every account's change is made.
	Level      podsecurity.Level `json:"level"`
	LevelAfter podsecurity.Level `json:"levelAfter"`

	Accounts []AccountReview `json:"-"`
	// Everyone is what all accounts of the cluster may use. It is not reviewed.
	Everyone []GrantChain `json:"-"`
}

// AccountReview is what an account is granted and what it needs, both beyond what everyone has.
type AccountReview struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Granted   []string `json:"granted"`
	Needed    []string `json:"needed"`
	Verdict   scc.Use  `json:"verdict"`
	// NeededIfAnyUID is what would serve if the images that have not been seen run under an assigned UID.
	NeededIfAnyUID []string     `json:"neededIfAnyUID,omitzero"`
	Grants         []GrantChain `json:"grants"`
	Reasons        []SCCReason  `json:"reasons"`
	// Change leads from Granted to Needed.
	Change *SCCChange `json:"change,omitempty"`
	// Custom goes further: it trades an SCC that allows privileged containers for a new one.
	Custom *SCCChange `json:"custom,omitempty"`

	// after is all that it may use once Change is made.
	after []*scc.SCC
}

// SCCChange is what to create first, and what to revoke afterwards.
type SCCChange struct {
	SCC          *scc.SCC             `json:"scc,omitempty"`
	Roles        []rbacv1.Role        `json:"roles,omitempty"`
	RoleBindings []rbacv1.RoleBinding `json:"roleBindings,omitempty"`
	Revoke       []Revocation         `json:"revoke"`
}

// KindSCC is the Kind of a Holder that is no binding.
const KindSCC = "SecurityContextConstraints"

// Holder is an object that lists who may use an SCC: a binding, or the SCC itself.
type Holder struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Revocation takes one subject out of a holder. Its other subjects stay.
type Revocation struct {
	// User or Group is set.
	User  string   `json:"user,omitempty"`
	Group string   `json:"group,omitempty"`
	From  Holder   `json:"from"`
	SCCs  []string `json:"sccs"`
	// OtherRights names the binding's role if that gives more than the use of SCCs. The subject must first be bound to
	// a role that gives the rest.
	OtherRights string `json:"otherRights,omitempty"`
}

// Subject is whom it takes out.
func (r Revocation) Subject() access.Subject {
	return access.Subject{Name: r.User + r.Group, IsGroup: r.Group != ""}
}

// ReviewSCCs reviews some of the inventory's namespaces. It leaves out those where no SCC is known.
func (i *Inventory) ReviewSCCs(namespaces []*plan.Namespace, now time.Time) []SCCReview {
	reviews, byCreator := i.reviewEach(namespaces, nil, now)
	if len(byCreator) > 0 && len(namespaces) > 1 {
		// An operator may hold its SCC for the pods that it creates in other namespaces.
		reviews, _ = i.reviewEach(namespaces, byCreator, now)
	}
	return reviews
}

func (i *Inventory) reviewEach(
	namespaces []*plan.Namespace, elsewhere map[string]podsecurity.Workload, now time.Time,
) ([]SCCReview, map[string]podsecurity.Workload) {
	var reviews []SCCReview
	byCreator := map[string]podsecurity.Workload{}
	for _, namespace := range namespaces {
		facts := i.Facts(namespace.Name)
		if facts.Access == nil {
			continue
		}
		evidence := i.Evidence.Sightings[namespace.Name].Evidence(namespace.Ranges, i.Evidence.Images)
		evidence.Incomplete = i.Evidence.Incomplete || len(i.Unread)+len(facts.Unread) > 0
		evidence.Elsewhere = elsewhere
		tenant := scc.Tenant{
			Namespace: namespace.ForSCCs(), Local: facts.Local, Workloads: facts.Workloads, Evidence: evidence,
		}
		review := facts.Access.Review(i.Assess(namespace, Preview{}, now).judge(), tenant)
		maps.Copy(byCreator, review.ByCreator)
		reviews = append(reviews, newSCCReview(namespace.Name, review))
	}
	return reviews, byCreator
}

func newSCCReview(namespace string, review scc.Review) SCCReview {
	shown := SCCReview{
		Name: namespace, Level: review.Level, LevelAfter: review.LevelAfter, Everyone: chainsOf(review.Everyone),
	}
	for _, advice := range review.Accounts {
		account := AccountReview{
			Namespace: namespace, Name: advice.Account, Granted: advice.Granted, Needed: advice.Needed,
			Verdict: advice.Verdict, NeededIfAnyUID: advice.NeededIfAnyUID, Grants: chainsOf(advice.Grants),
			Reasons: []SCCReason{}, after: advice.After,
		}
		for _, reason := range advice.Reasons {
			account.Reasons = append(account.Reasons, newSCCReason(reason))
		}
		if len(advice.Change.Revoke) > 0 {
			account.Change = newSCCChange(advice.Change)
		}
		if advice.Custom != nil {
			account.Custom = newSCCChange(*advice.Custom)
		}
		shown.Accounts = append(shown.Accounts, account)
	}
	return shown
}

func newSCCChange(change scc.Change) *SCCChange {
	shown := &SCCChange{SCC: change.SCC, Roles: change.Roles, RoleBindings: change.Bindings}
	for _, r := range change.Revoke {
		revocation := Revocation{User: r.Subject.Name, From: Holder{Kind: KindSCC, Name: r.SCCs[0]}, SCCs: r.SCCs}
		if r.Subject.IsGroup {
			revocation.User, revocation.Group = "", r.Subject.Name
		}
		if r.Binding != nil {
			revocation.From = Holder{r.Binding.Kind(), r.Binding.Namespace, r.Binding.Name}
		}
		if r.OtherRights {
			revocation.OtherRights = r.Binding.Role.Kind + " " + r.Binding.Role.Name
		}
		shown.Revoke = append(shown.Revoke, revocation)
	}
	return shown
}

// chainsOf is never nil.
func chainsOf(grants []scc.Grant) []GrantChain {
	chains := make([]GrantChain, len(grants))
	for i, grant := range grants {
		chains[i] = GrantChain{Account: grant.Account, SCC: grant.SCC, Need: grant.Need}
		if grant.Subject.IsGroup {
			chains[i].Group = grant.Subject.Name
		}
		if b := grant.Binding; b != nil {
			chains[i].Binding, chains[i].Role = b.Kind()+" "+b.Name, b.Role.Kind+" "+b.Role.Name
		}
	}
	return chains
}

// UnseenImages returns the names of the images on whose users some verdict turns.
func (i *Inventory) UnseenImages(reviews []SCCReview) []string {
	unseen := map[string]bool{}
	for _, review := range reviews {
		names := i.Evidence.Sightings[review.Name].ImageNames()
		for _, account := range review.Accounts {
			for _, reason := range account.Reasons {
				name := names[scc.ContainerRef{Workload: reason.Workload, Container: reason.Container}]
				if reason.Kind == scc.UnseenImage && name != "" {
					unseen[name] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(unseen))
}
