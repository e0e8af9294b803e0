package identity

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

const (
	serviceAccountPrefix = "system:serviceaccount:"
	// sharedControllerUser is every built-in controller when the controller manager gives them no accounts.
	sharedControllerUser = "system:kube-controller-manager"
)

// Requester is who the API server says sent a request.
type Requester struct {
	User   string
	Groups []string
	// PodUID is the pod that the requester's token is bound to, if any.
	PodUID types.UID
}

// Request is the creation or update of an object.
type Request struct {
	Requester Requester
	Object    Object
	// Old is nil for a new object.
	Old *Object
	// Rollback is set when `kubectl rollout undo` brings back the annotations of an earlier revision.
	Rollback bool
	Owners   []metav1.OwnerReference
	// Labels are the object's own, and TemplateLabels those that it will give its pods.
	Labels, TemplateLabels map[string]string
	// OldLabels are those of Old.
	OldLabels map[string]string
	// ServiceAccount is the account that a pod runs as.
	ServiceAccount string
	// BackupTrust is what Keys.CheckBackup says of the object. It is needed only if Restores is true.
	BackupTrust Trust
	// Resealed says that Keys.Check finds the object's seal good. It is needed only if BringsNewSeal is true.
	Resealed bool
}

// Owner is the object that Parent named.
type Owner struct {
	Stamp    string
	Verified bool
}

// Outcome sums up a verdict.
type Outcome string

// The outcomes.
const (
	Stamped        Outcome = "stamped"         // with the requester's name
	Replaced       Outcome = "replaced"        // likewise, over a claim to another name
	Inherited      Outcome = "inherited"       // from a verified owner
	ServiceAccount Outcome = "service_account" // a pod whose owner or backup has no verified stamp
	Unverified     Outcome = "unverified"      // a workload whose owner or backup has no verified stamp
	FromBackup     Outcome = "from_backup"     // kept, since its seal was good
	Delegated      Outcome = "delegated"
	Labeled        Outcome = "legacy_label"
	Restored       Outcome = "restored" // an update's change of the stamp was undone
	Unchanged      Outcome = "unchanged"
	Denied         Outcome = "denied"
)

// Verdict says which stamp and seal an object is to carry.
type Verdict struct {
	Outcome Outcome
	// Message is why the request is Denied, or else a warning.
	Message string
	// Subject, if set, is the user to stamp and the groups known so far. The policy's sources supply the rest.
	Subject *Stamp
	// Stamp is otherwise the exact annotation, or "" for none.
	Stamp string
	// Sign asks for a new seal. Otherwise Seal is the exact annotation, or "" for none.
	Sign bool
	Seal string
}

// Parent returns the owner that the requester acts for. An ownerReference alone proves nothing, since anyone can
// write one: the requester must be the controller of the owner's kind, or hold a token that is bound to the owner.
func (p *Policy) Parent(r Request) (metav1.OwnerReference, bool) {
	var parent metav1.OwnerReference
	found := false
	for _, owner := range r.Owners {
		// A controller marks its own reference. The others may have come from a template.
		if (!found || controls(owner)) && p.actsFor(r, owner) {
			parent, found = owner, true
		}
	}
	return parent, found
}

func controls(owner metav1.OwnerReference) bool { return owner.Controller != nil && *owner.Controller }

func (p *Policy) actsFor(r Request, owner metav1.OwnerReference) bool {
	kind, user := OwnerKind(owner), r.Requester.User
	if kind == kinds.Pod {
		// A pod passes its stamp only to what it creates, or its token could take over any object by adopting it.
		return r.Old == nil && owner.UID != "" && owner.UID == r.Requester.PodUID && !p.claimedByDelegate(r)
	}
	builtIn, found := KindOf(kind)
	isItsController := user == sharedControllerUser || user == accountName(metav1.NamespaceSystem, builtIn.Controller)
	if found && isItsController && builtIn.Child == r.Object.Kind && controls(owner) {
		return true
	}
	return slices.ContainsFunc(p.Spec.Controllers, func(c v1alpha1.OwnerController) bool {
		account := accountName(c.ServiceAccount.Namespace, c.ServiceAccount.Name)
		return c.Group == kind.Group && c.Kind == kind.Kind && user == account
	})
}

// Decide judges a request. owner is nil unless Parent named one and an object with that UID exists.
//
// The API server may ask again about an object that it has already patched, so a verdict, once applied, must lead to
// the same stamp.
func (p *Policy) Decide(r Request, owner *Owner) Verdict {
	decide := p.decideCreate
	if r.Old != nil {
		decide = p.decideUpdate
	}
	verdict := decide(r, owner)
	if verdict.Sign && r.Object.Kind == kinds.Pod {
		verdict.Stamp = withGroup(verdict.Stamp)
	}
	return verdict
}

// withGroup gives a group to a stamp that a pod takes from an owner, a backup or a delegate. A workload keeps such a
// stamp as it is: no scheduler reads it, and its controller or a GitOps tool would keep undoing the change.
func withGroup(text string) string {
	stamp, err := ParseStamp(text)
	if err != nil || len(stamp.Groups) > 0 {
		return text
	}
	grouped, _ := stamp.WithGroup().Encode() // A name that leaves no room for the group gets no stamp.
	return grouped
}

func (p *Policy) decideCreate(r Request, owner *Owner) Verdict {
	if p.Spec.LegacyLabel.Policy == v1alpha1.LegacyLabelDeny && p.carriesLabel(r) {
		return denial("the label %s no longer names a user here. Remove it from the %s and any pod template: "+
			"the creator is recorded without it", p.Spec.LegacyLabel.Key, r.Object.Kind.Kind)
	}
	_, isChild := p.Parent(r)
	switch {
	case isChild:
		// Whatever a child claims was copied from a template, so it is neither believed nor held against the controller.
		return p.decideChild(r, owner)
	case p.Restores(r):
		return p.decideRestore(r)
	case p.claimedByDelegate(r):
		return delegated(r)
	default:
		return p.judgeClaim(r, p.requesterVerdict(r))
	}
}

func (p *Policy) decideChild(r Request, owner *Owner) Verdict {
	own := p.requesterVerdict(r)
	switch {
	case owner == nil, own.Outcome == Labeled && r.Object.Kind == kinds.Pod:
		return own
	case owner.Verified:
		return Verdict{Outcome: Inherited, Stamp: owner.Stamp, Sign: true}
	case r.Object.Kind == kinds.Pod:
		return accountVerdict(r)
	case r.Object.Kind == kinds.ReplicaSet:
		// Its controller would never stop copying the owner's stamp. With no seal, the copy reaches no pod.
		return Verdict{Outcome: Unverified, Stamp: owner.Stamp}
	default:
		return Verdict{Outcome: Unverified}
	}
}

// accountVerdict is for a pod whose creator cannot be told. It is charged to the account that it runs as.
func accountVerdict(r Request) Verdict {
	subject := AccountStamp(r.Object.Namespace, cmp.Or(r.ServiceAccount, "default"))
	return Verdict{Outcome: ServiceAccount, Sign: true, Subject: &subject}
}

// AccountStamp is a service account as the API server knows it.
func AccountStamp(namespace, name string) Stamp {
	return Stamp{
		User:   accountName(namespace, name),
		Groups: []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + namespace},
	}
}

// Restores reports whether a request creates an object from a backup.
func (p *Policy) Restores(r Request) bool { return r.Old == nil && p.restorers.include(r.Requester) }

// decideRestore never denies a bad stamp, since a restore must not fail because of what a tenant once wrote.
func (p *Policy) decideRestore(r Request) Verdict {
	verdict := Verdict{Outcome: Unverified}
	labeled := p.requesterVerdict(r)
	switch {
	case r.BackupTrust == Verified:
		return Verdict{Outcome: FromBackup, Stamp: r.Object.Stamp, Sign: true}
	case labeled.Outcome == Labeled:
		verdict = labeled
	case r.Object.Kind == kinds.Pod:
		verdict = accountVerdict(r)
	}
	if r.Object.Stamp != "" {
		verdict.Message = fmt.Sprintf("the annotation %s was not restored: %s", StampKey, r.BackupTrust.Problem())
	}
	return verdict
}

// requesterVerdict is the verdict for an object that inherits nothing and claims nothing.
func (p *Policy) requesterVerdict(r Request) Verdict {
	named := r.Labels[p.Spec.LegacyLabel.Key]
	if p.Spec.LegacyLabel.Policy == v1alpha1.LegacyLabelAllow && named != "" && named != r.Requester.User {
		return Verdict{Outcome: Labeled, Sign: true, Subject: &Stamp{User: named}}
	}
	return Verdict{Outcome: Stamped, Sign: true, Subject: &Stamp{User: r.Requester.User, Groups: r.Requester.Groups}}
}

// judgeClaim compares the stamp that a new object came with to the one that it should get.
func (p *Policy) judgeClaim(r Request, rightful Verdict) Verdict {
	if r.Object.Stamp == "" {
		return rightful
	}
	// Read as loosely as YuniKorn reads it, since the question is whom it would be charged to.
	var claim struct {
		User string `json:"user"`
	}
	what := "is malformed"
	if json.Unmarshal([]byte(r.Object.Stamp), &claim) == nil && claim.User != "" {
		if claim.User == r.Requester.User || claim.User == rightful.Subject.User {
			return rightful
		}
		what = fmt.Sprintf("names %.64q", claim.User)
	}
	if p.Spec.OnForgery == v1alpha1.ForgeryDeny {
		return denial(
			"the annotation %s %s, but the request is from %.128q. Remove the annotation, or ask to be added to spec.delegates",
			StampKey, what, r.Requester.User)
	}
	rightful.Outcome = Replaced
	rightful.Message = fmt.Sprintf("the annotation %s %s; it was replaced with %.128q",
		StampKey, what, rightful.Subject.User)
	return rightful
}

func (p *Policy) decideUpdate(r Request, owner *Owner) Verdict {
	stamp, changed := r.Object.Stamp, r.Object.Stamp != r.Old.Stamp
	matchesOwner := owner != nil && stamp != "" && stamp == owner.Stamp
	switch {
	case matchesOwner && owner.Verified:
		return Verdict{Outcome: Inherited, Stamp: stamp, Sign: true}
	case matchesOwner && changed && r.Object.Kind != kinds.Pod:
		// The controller would otherwise never stop trying. With no seal, the copy reaches no pod.
		return Verdict{Outcome: Unverified, Stamp: stamp}
	case p.isHandover(r):
		return delegated(r)
	case changed, r.Object.Seal != r.Old.Seal:
		return Verdict{Outcome: Restored, Stamp: r.Old.Stamp, Seal: r.Old.Seal}
	default:
		return Verdict{Outcome: Unchanged, Stamp: r.Old.Stamp, Seal: r.Old.Seal}
	}
}

// isHandover reports whether an update is a delegate's, and changes or confirms the stamp.
func (p *Policy) isHandover(r Request) bool {
	_, isChild := p.Parent(r)
	return (r.Object.Stamp != r.Old.Stamp || r.confirms()) && !isChild && !r.Rollback && p.claimedByDelegate(r)
}

// confirms reports whether an update asks for the stamp to be sealed as it is. The word must be new, since a tenant may
// have left it on an object that the webhook never saw. When the API server asks again, a good seal has replaced the
// word.
func (r Request) confirms() bool {
	return r.Resealed || r.Object.Seal == Confirm && r.Old.Seal != Confirm
}

// BringsNewSeal reports whether a delegate's update changes the seal and not the stamp.
func (p *Policy) BringsNewSeal(r Request) bool {
	return r.Old != nil && r.Object.Seal != r.Old.Seal && r.Object.Stamp == r.Old.Stamp && p.claimedByDelegate(r)
}

// delegated takes a delegate's word, for the groups and their order too.
func delegated(r Request) Verdict {
	stamp, err := ParseStamp(r.Object.Stamp)
	text := ""
	if err == nil {
		text, err = stamp.Encode()
	}
	if err != nil {
		return denial("the annotation %s cannot be used: %v", StampKey, err)
	}
	return Verdict{Outcome: Delegated, Stamp: text, Sign: true, Message: stamp.Warning()}
}

// claimedByDelegate reports whether a delegate has put a stamp on the object.
func (p *Policy) claimedByDelegate(r Request) bool {
	return r.Object.Stamp != "" && p.delegates.include(r.Requester) && !p.restorers.include(r.Requester)
}

func (p *Policy) carriesLabel(r Request) bool {
	_, own := r.Labels[p.Spec.LegacyLabel.Key]
	_, template := r.TemplateLabels[p.Spec.LegacyLabel.Key]
	return own || template
}

func denial(format string, args ...any) Verdict {
	return Verdict{Outcome: Denied, Message: fmt.Sprintf(format, args...)}
}

func accountName(namespace, name string) string { return serviceAccountPrefix + namespace + ":" + name }
