package identity

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

// The hashes are from sha256sum.
func TestLabelValuesNeverChange(t *testing.T) {
	for name, want := range map[string]string{
		"alice": "alice", "Alice.B_c-1": "Alice.B_c-1",
		"alice@example.com": "alice-example.com--ff8d9819fc0e12bf0d24",
		"山田":                "x--5f34cd8399195fa23a32",
	} {
		if got := LabelValue(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestEveryNameGetsAValidLabelValueOfItsOwn(t *testing.T) {
	random, owners := rand.New(rand.NewPCG(1, 7)), map[string]string{}
	for range 5000 {
		name := ""
		for range 1 + random.IntN(4) {
			name += oneOf(random, "a", "A", "-", ".", ":", "@", " ", "é", strings.Repeat("b", 40))
		}
		// Someone may be named just as another's value.
		for _, name := range []string{name, LabelValue(name)} {
			value := LabelValue(name)
			if owner, taken := owners[value]; value == "" || len(validation.IsValidLabelValue(value)) > 0 || taken && owner != name {
				t.Fatalf("%q got %q, and so did %q", name, value, owner)
			}
			owners[value] = name
		}
	}
}

func labeling(forgery v1alpha1.ForgeryPolicy) *Policy {
	spec := policyWith(forgery, v1alpha1.LegacyLabelIgnore).Spec
	spec.UserLabel, spec.GroupLabel = "user", &v1alpha1.GroupLabel{Key: "team", Groups: []string{"ml", "ops", "dev"}}
	return NewPolicy("p", spec)
}

func (r Request) withUser(now, before string) Request {
	r.Labels, r.OldLabels = map[string]string{"user": now}, map[string]string{"user": before}
	return r
}

func TestDecideLabels(t *testing.T) {
	var (
		replace, deny = labeling(v1alpha1.ForgeryReplace), labeling(v1alpha1.ForgeryDeny)
		pod           = creates(alice, kinds.Pod, "")
		child         = creates(replicaSets, kinds.Pod, "").under(kinds.ReplicaSet).withUser("ceo", "")
		handover      = changes(gateway, kinds.Pod, aliceStamp, bobStamp).withUser("alice", "alice")
		sealed        = changes(alice, kinds.Pod, bobStamp, bobStamp)
	)
	sealed.Old.Seal, sealed.Object.Seal = "seal", "seal"
	const denied, bobs = "denied", "[{user bob} {team ops}]"
	for _, c := range []struct {
		name                           string
		policy                         *Policy
		request                        Request
		stamp, selector, want, message string
	}{
		{"a pod gets its user and the first listed group", deny, pod, `{"user":"alice","groups":["dev","ops"]}`, "", "[{user alice} {team ops}]", ""},
		{"or no group", deny, pod, ceoStamp, "", "[{user ceo} {team }]", ""},
		{"without a verified stamp it gets neither", deny, child, "", "", "[{user } {team }]", ""},
		{"a forged label is replaced", replace, pod.withUser("ceo", ""), aliceStamp, "", "[{user alice} {team dev}]", `names "ceo"`},
		{"or denied", deny, pod.withUser("ceo", ""), aliceStamp, "", denied, `names "ceo"`},
		{"a template's is just corrected", deny, child, bobStamp, "app=web", bobs, ""},
		{"and a backup's", deny, creates(velero, kinds.Pod, bobStamp).withUser("ceo", ""), bobStamp, "", bobs, ""},
		{"a binding brings none", deny, creates(alice, Binding, ""), "", "", "[{user } {team }]", ""},
		{"an update cannot change or add one", deny, changes(alice, kinds.Pod, bobStamp, bobStamp).withUser("ceo", "bob"), "", "", "[{user bob} {team }]", ""},
		{"labels follow a pod that is handed over", deny, handover, bobStamp, "", bobs, ""},
		{"unless its owner would lose it", deny, handover, bobStamp, "user=alice", denied, "would not match"},

		{"a wrong label can be taken off", deny, sealed.withUser("", "ceo"), "", "", "[{user } {team }]", ""},
		{"a right one cannot", deny, sealed.withUser("", "bob"), "", "", "[{user bob} {team }]", ""},

		{"a pod that its selector needs under another name is refused", replace, child, bobStamp, "user=ceo", denied, "would not match"},
		{"also with no verified stamp", replace, child, "", "user=ceo", denied, "would not match"},
		{"it goes without a label that its selector rules out", replace, child, bobStamp, "!team", "[{user bob} {team }]", "would not match"},
		{"and does not keep its template's instead", replace, child, bobStamp, "user notin (bob)", "[{user } {team ops}]", "would not match"},
		{"a workload cannot be handed to a user whom it does not select", replace, changes(gateway, kinds.Deployment, aliceStamp, bobStamp), bobStamp, "user=alice", denied, "the label user=bob"},
		{"Deny refuses such a pod", deny, child, bobStamp, "user=ceo", denied, "would not match"},
		{"and a ReplicationController's always is", replace, creates(controller("replication-controller"), kinds.Pod, "").under(kinds.ReplicationController), bobStamp, "user=ceo", denied, "would not match"},
		{"a new workload may select its own name", deny, creates(alice, kinds.Deployment, ""), aliceStamp, "user=alice,team in (dev)", "[]", ""},
		{"but no other", replace, creates(alice, kinds.Deployment, ""), aliceStamp, "user=ceo", denied, "the label user=alice"},
		{"nor its own among others", replace, creates(alice, kinds.ReplicaSet, ""), aliceStamp, "user in (alice,ceo)", denied, "allows other values"},
		{"nor all but one", replace, creates(alice, kinds.ReplicaSet, ""), aliceStamp, "user notin (bob)", denied, "allows other values"},
		{"nor any group at all", replace, creates(alice, kinds.ReplicaSet, ""), aliceStamp, "team", denied, "allows other values"},
		{"it may select the lack of a group", deny, creates(alice, kinds.ReplicaSet, ""), ceoStamp, "!team,app in (a,b)", "[]", ""},
		{"a listed controller's workload is checked too", replace, creates(argo, kinds.ReplicaSet, "").under(workflow), bobStamp, "user=ceo", denied, "the label user=bob"},
		{"an older Deployment still rolls", deny, creates(deployments, kinds.ReplicaSet, "").under(kinds.Deployment), bobStamp, "user=ceo", "[]", ""},
		{"and is still restored", deny, creates(velero, kinds.Deployment, bobStamp), bobStamp, "user=ceo", "[]", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			selector, err := labels.ParseToRequirements(c.selector)
			if err != nil {
				t.Fatal(err)
			}
			verdict := c.policy.DecideLabels(c.request, c.stamp, selector)
			got := fmt.Sprint(verdict.Labels)
			if verdict.Denied {
				got = denied
			}
			if got != c.want || !strings.Contains(verdict.Message, c.message) || c.message == "" && verdict.Message != "" {
				t.Errorf("got %s and %q, want %s and %q", got, verdict.Message, c.want, c.message)
			}
		})
	}
}

func TestAnOwnerReferenceBorrowsNoSelector(t *testing.T) {
	for user, want := range map[*Requester]bool{&alice: false, &replicaSets: true} {
		if _, got := labeling("").SelectingOwner(creates(*user, kinds.Pod, "").under(kinds.ReplicaSet), aliceStamp); got != want {
			t.Errorf("%s: got %t", user.User, got)
		}
	}
}

func TestWithoutItsOwnersSelectorAPodPassesOnlyWithRightLabels(t *testing.T) {
	for claim, denied := range map[string]bool{"": false, "bob": false, "ceo": true} {
		request := creates(replicaSets, kinds.Pod, "").under(kinds.ReplicaSet).withUser(claim, "")
		verdict := labeling("").DecideLabelsWithoutSelector(request, bobStamp)
		if verdict.Denied != denied || len(verdict.Labels) > 0 {
			t.Errorf("%q: got %+v", claim, verdict)
		}
	}
}
