package identity

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

// A name that cannot be a label's value becomes a readable part, "--" and the first 20 hex digits of its SHA-256.
const (
	hashDigits     = 20
	readableLength = validation.LabelValueMaxLength - len("--") - hashDigits
)

var (
	endsInHash    = regexp.MustCompile(fmt.Sprintf(`--[0-9a-f]{%d}$`, hashDigits))
	notLabelValue = regexp.MustCompile(`[^-A-Za-z0-9_.]+`)
)

// LabelValue is the value that stands for a user or group in a label. No two names share one. It must never change,
// since people keep it in selectors and in their accounts.
func LabelValue(name string) string {
	// A name that looks like another's value is hashed too, or its owner could be charged as that other.
	if len(validation.IsValidLabelValue(name)) == 0 && !endsInHash.MatchString(name) {
		return name
	}
	readable := strings.TrimLeft(notLabelValue.ReplaceAllString(name, "-"), "-_.")
	readable = strings.TrimRight(readable[:min(len(readable), readableLength)], "-_.")
	if readable == "" {
		readable = "x"
	}
	sum := sha256.Sum256([]byte(name))
	return readable + "--" + hex.EncodeToString(sum[:])[:hashDigits]
}

func checkLabelKey(key string) error {
	problems := validation.IsQualifiedName(key)
	if key != "" && len(problems) > 0 {
		return errors.New(problems[0])
	}
	return nil
}

// LabelKeys are the keys of the labels that the policy keeps on pods.
func (p *Policy) LabelKeys() []string {
	var keys []string
	for _, label := range p.labelsFor("") {
		keys = append(keys, label.Key)
	}
	return keys
}

// labelsFor returns the labels that go with a stamp. With no stamp they have no values.
func (p *Policy) labelsFor(stampText string) []Entry {
	if p.Spec.UserLabel == "" && p.Spec.GroupLabel == nil {
		return nil
	}
	stamp, _ := ParseStamp(stampText)
	var entries []Entry
	if key := p.Spec.UserLabel; key != "" {
		entries = append(entries, Entry{key, LabelValue(stamp.User)})
	}
	if label := p.Spec.GroupLabel; label != nil {
		entry := Entry{Key: label.Key}
		i := slices.IndexFunc(label.Groups, func(group string) bool { return slices.Contains(stamp.Groups, group) })
		if i >= 0 {
			entry.Value = LabelValue(label.Groups[i])
		}
		entries = append(entries, entry)
	}
	return entries
}

// LabelVerdict says which labels a pod is to carry.
type LabelVerdict struct {
	Labels []Entry
	// Message is why the request is Denied, or else a warning.
	Message string
	Denied  bool
}

// SelectingOwner returns the workload whose selector a pod must go on matching, if a verdict may change the pod's
// labels. stamp is as for DecideLabels.
func (p *Policy) SelectingOwner(r Request, stamp string) (metav1.OwnerReference, bool) {
	if r.Object.Kind != kinds.Pod || len(p.LabelKeys()) == 0 || r.Old != nil && !handsOver(r, stamp) {
		return metav1.OwnerReference{}, false
	}
	i := slices.IndexFunc(r.Owners, func(owner metav1.OwnerReference) bool {
		kind, builtIn := KindOf(OwnerKind(owner))
		// Anyone can write an ownerReference on a new pod, to borrow the selector of someone else's workload.
		return builtIn && kind.Child == kinds.Pod && controls(owner) && (r.Old != nil || p.actsFor(r, owner))
	})
	if i < 0 {
		return metav1.OwnerReference{}, false
	}
	return r.Owners[i], true
}

func handsOver(r Request, stamp string) bool {
	return stamp != "" && (stamp != r.Old.Stamp || r.confirms())
}

// DecideLabels judges the labels of a request. stamp is the one that is being sealed, or "". selector is that of the
// SelectingOwner for a pod, and a new workload's own.
//
// A pod that stopped matching its owner's selector would be replaced, again and again. So a new workload whose selector
// contradicts its pods' labels is refused, and so is a handover that would make it so. The pods of an older workload go
// without the label if its selector allows that, and are otherwise refused: no pod gets a value that is not verified.
func (p *Policy) DecideLabels(r Request, stamp string, selector labels.Requirements) LabelVerdict {
	switch {
	case r.Object.Kind == Binding:
		return LabelVerdict{Labels: p.labelsFor("")} // The API server copies a binding's labels to the pod.
	case r.Object.Kind == kinds.Pod && r.Old != nil:
		return p.labelUpdate(r, stamp, selector)
	case r.Object.Kind == kinds.Pod:
		return p.labelNewPod(r, stamp, selector)
	case !p.ChecksSelector(r):
		return LabelVerdict{}
	}
	for _, label := range p.labelsFor(stamp) {
		_, fits := fitTo(selector, label)
		if r.Old != nil && fits {
			continue
		}
		if contradicts(selector, label) {
			return LabelVerdict{Denied: true, Message: fmt.Sprintf(
				"the selector of this %s would not match its pods, which get %s. Take that label out of spec.selector",
				r.Object.Kind.Kind, describeLabel(label))}
		}
		if allowsOtherValues(selector, label.Key) {
			return LabelVerdict{Denied: true, Message: fmt.Sprintf(
				"the selector of this %s allows other values than the verified one for %s. "+
					"Its pods get %s: select just that, or take the label out of spec.selector",
				r.Object.Kind.Kind, label.Key, describeLabel(label))}
		}
	}
	return LabelVerdict{}
}

// ChecksSelector reports whether a request creates or hands over a workload whose selector must agree with the labels.
// A Deployment's ReplicaSet and a restored workload only carry on a selector that was there before.
func (p *Policy) ChecksSelector(r Request) bool {
	if r.Object.Kind == kinds.Pod || len(p.LabelKeys()) == 0 || p.Restores(r) {
		return false
	}
	if r.Old != nil {
		return p.isHandover(r)
	}
	parent, isChild := p.Parent(r)
	return !isChild || OwnerKind(parent) != kinds.Deployment
}

// DecideLabelsWithoutSelector is for a pod whose SelectingOwner could not be read. Any change of its labels might take
// it out of that selector, so it passes only if they are right as they are.
func (p *Policy) DecideLabelsWithoutSelector(r Request, stamp string) LabelVerdict {
	for _, label := range p.labelsFor(stamp) {
		if claim := r.Labels[label.Key]; claim != "" && claim != label.Value {
			return LabelVerdict{Denied: true, Message: fmt.Sprintf(
				"the label %s=%s is not verified, and cannot be corrected until the pod's owner can be read", label.Key, claim)}
		}
	}
	return LabelVerdict{}
}

func (p *Policy) labelUpdate(r Request, stamp string, selector labels.Requirements) LabelVerdict {
	var verdict LabelVerdict
	for _, label := range p.labelsFor(stamp) {
		fitted, fits := fitTo(selector, label)
		switch {
		case !handsOver(r, stamp):
			fitted.Value = p.keptValue(r, label.Key)
		case !fits:
			return LabelVerdict{Denied: true, Message: fmt.Sprintf(
				"the pod would get %s, which the selector of its owner would not match", describeLabel(label))}
		}
		verdict.Labels = append(verdict.Labels, fitted)
	}
	return verdict
}

// keptValue is the value that a label has after an update which is no handover. Only a wrong one can be removed.
func (p *Policy) keptValue(r Request, key string) string {
	old := Entry{key, r.OldLabels[key]}
	stamp, _ := ParseStamp(r.Old.Stamp)
	if r.Labels[key] == "" && (r.Old.Seal == "" || !p.bearsOut(stamp, old)) {
		return ""
	}
	return old.Value
}

func (p *Policy) labelNewPod(r Request, stamp string, selector labels.Requirements) LabelVerdict {
	var verdict LabelVerdict
	parent, isChild := p.Parent(r)
	deny := p.Spec.OnForgery == v1alpha1.ForgeryDeny
	for _, label := range p.labelsFor(stamp) {
		claim := r.Labels[label.Key]
		switch {
		case contradicts(selector, label):
			verdict.Message = fmt.Sprintf("the pod should get %s, which the selector of %s %s would not match. "+
				"Create the workload again without that label in its selector", describeLabel(label), parent.Kind, parent.Name)
			fitted, fits := fitTo(selector, label)
			if deny || !fits {
				return LabelVerdict{Denied: true, Message: verdict.Message}
			}
			label = fitted
		case label.Key != p.Spec.UserLabel, claim == "", claim == label.Value, claim == LabelValue(r.Requester.User):
		case isChild, p.Restores(r), p.claimedByDelegate(r):
			// The label came from a template or a backup, and is not the requester's claim.
		case deny:
			return LabelVerdict{
				Denied: true,
				Message: fmt.Sprintf("the label %s names %.64q, but the request is from %.128q. Remove the label",
					label.Key, claim, r.Requester.User),
			}
		default:
			verdict.Message = fmt.Sprintf("the label %s names %.64q; it was replaced with %q", label.Key, claim, label.Value)
		}
		verdict.Labels = append(verdict.Labels, label)
	}
	return verdict
}

// fitTo returns the label if a selector allows it, and else the lack of it. It reports false if it allows neither.
func fitTo(selector labels.Requirements, label Entry) (Entry, bool) {
	if contradicts(selector, label) {
		label.Value = ""
	}
	return label, !contradicts(selector, label)
}

// contradicts reports whether a selector rules out the pods that have a label as given.
func contradicts(selector labels.Requirements, label Entry) bool {
	set := labels.Set{}
	if label.Value != "" {
		set[label.Key] = label.Value
	}
	return slices.ContainsFunc(selector, func(term labels.Requirement) bool {
		return term.Key() == label.Key && !term.Matches(set)
	})
}

// allowsOtherValues reports whether a selector has a term for a label that more than one value meets. Once the workload
// changed hands, as a ReplicaSet does when a Deployment adopts it, its pods could keep any of those from their
// template.
func allowsOtherValues(selector labels.Requirements, key string) bool {
	return slices.ContainsFunc(selector, func(term labels.Requirement) bool {
		isOpen := slices.Contains([]selection.Operator{selection.Exists, selection.NotIn}, term.Operator())
		return term.Key() == key && (isOpen || term.Values().Len() > 1)
	})
}

func describeLabel(label Entry) string {
	if label.Value == "" {
		return "no label " + label.Key
	}
	return "the label " + label.Key + "=" + label.Value
}

// Terms returns the terms of a workload's selector. One that is not valid has none, since the API server refuses it.
func Terms(selector *metav1.LabelSelector) labels.Requirements {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil
	}
	terms, _ := parsed.Requirements()
	return terms
}
