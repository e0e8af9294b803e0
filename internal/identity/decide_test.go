package identity

import (
	"math/rand/v2"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

const (
	aliceStamp   = `{"user":"alice","groups":["dev"]}`
	bobStamp     = `{"user":"bob","groups":["ops"]}`
	ceoStamp     = `{"user":"ceo","groups":["board"]}`
	accountStamp = `{"user":"system:serviceaccount:shop:default","groups":["nogroup"]}`
	label        = "yunikorn.apache.org/username"
)

var (
	alice         = Requester{User: "alice", Groups: []string{"dev"}}
	gateway       = Requester{User: "gateway", PodUID: "owner"}
	driver        = Requester{User: "system:serviceaccount:shop:default", PodUID: "owner"}
	velero        = Requester{User: "velero", Groups: []string{"system:trusted"}} // A delegate too, through that group.
	argo          = Requester{User: "system:serviceaccount:argo:controller"}
	replicaSets   = controller("replicaset-controller")
	deployments   = controller("deployment-controller")
	workflow      = schema.GroupKind{Group: "argoproj.io", Kind: "Workflow"}
	bobs, planted = &Owner{bobStamp, true}, &Owner{ceoStamp, false}
)

// controller is in a group of delegates, as a careless pattern would have it.
func controller(name string) Requester {
	return Requester{User: accountName("kube-system", name), Groups: []string{"system:trusted"}}
}

func policyWith(forgery v1alpha1.ForgeryPolicy, legacy v1alpha1.LegacyLabelPolicy) *Policy {
	return NewPolicy("p", v1alpha1.UserGroupResolutionSpec{
		OnForgery: forgery, LegacyLabel: v1alpha1.LegacyLabel{Key: label, Policy: legacy},
		Delegates: v1alpha1.Delegates{Users: []v1alpha1.NamePattern{"gateway"}, Groups: []v1alpha1.NamePattern{"system:trusted"}},
		Restorers: v1alpha1.Restorers{Users: []v1alpha1.NamePattern{"velero"}},
		Groups:    v1alpha1.GroupResolution{Exclude: []v1alpha1.NamePattern{"system:.*"}},
		Controllers: []v1alpha1.OwnerController{{
			Group: workflow.Group, Kind: workflow.Kind, ServiceAccount: v1alpha1.ServiceAccountReference{Namespace: "argo", Name: "controller"},
		}},
	})
}

func creates(who Requester, kind schema.GroupKind, claim string) Request {
	return Request{Requester: who, Object: Object{Kind: kind, Namespace: "shop", Stamp: claim}}
}

func changes(who Requester, kind schema.GroupKind, from, to string) Request {
	r := creates(who, kind, to)
	r.Old = &Object{Kind: kind, Namespace: "shop", Stamp: from}
	return r
}

func (r Request) under(kind schema.GroupKind) Request {
	r.Owners = []metav1.OwnerReference{{APIVersion: kind.WithVersion("v1").GroupVersion().String(), Kind: kind.Kind, UID: "owner", Controller: new(true)}}
	return r
}

func (r Request) backedUp(trust Trust) Request {
	r.BackupTrust = trust
	return r
}

func (r Request) confirming() Request {
	r.Object.Seal = Confirm
	return r
}

func (r Request) labeled(user string) Request {
	r.Labels = map[string]string{label: user}
	return r
}

// carryOut does what the webhook does, and returns the verdict with its stamp filled in.
func carryOut(t *testing.T, policy *Policy, r Request, owner *Owner) Verdict {
	t.Helper()
	if _, found := policy.Parent(r); !found {
		owner = nil
	}
	verdict := policy.Decide(r, owner)
	if subject := verdict.Subject; subject != nil {
		var err error
		if verdict.Stamp, err = policy.StampFor(subject.User, subject.Groups).Encode(); err != nil {
			t.Fatal(err)
		}
	}
	return verdict
}

func TestDecide(t *testing.T) {
	var (
		replace = policyWith(v1alpha1.ForgeryReplace, v1alpha1.LegacyLabelIgnore)
		deny    = policyWith(v1alpha1.ForgeryDeny, v1alpha1.LegacyLabelIgnore)
		allow   = policyWith(v1alpha1.ForgeryDeny, v1alpha1.LegacyLabelAllow)
		refuse  = policyWith(v1alpha1.ForgeryReplace, v1alpha1.LegacyLabelDeny)
	)
	rollback := changes(gateway, kinds.Deployment, bobStamp, aliceStamp)
	rollback.Rollback = true
	leftBehind := changes(gateway, kinds.Pod, ceoStamp, ceoStamp).confirming()
	leftBehind.Old.Seal = Confirm
	for _, c := range []struct {
		name    string
		policy  *Policy
		request Request
		owner   *Owner
		outcome Outcome
		stamp   string
		message string
	}{
		{"a new pod gets its creator", deny, creates(alice, kinds.Pod, ""), nil, Stamped, aliceStamp, ""},
		{"one's own name with other groups is corrected", deny, creates(alice, kinds.Pod, `{"user":"alice","groups":["board"]}`), nil, Stamped, aliceStamp, ""},
		{"another's name is replaced", replace, creates(alice, kinds.Pod, ceoStamp), nil, Replaced, aliceStamp, `names "ceo"`},
		{"or denied", deny, creates(alice, kinds.Job, ceoStamp), nil, Denied, "", `the request is from "alice"`},
		{"a claim is read as YuniKorn reads it", deny, creates(alice, kinds.Pod, `{"user":"alice","USER":"ceo"}`), nil, Denied, "", `names "ceo"`},
		{"a malformed claim is replaced", replace, creates(alice, kinds.Pod, "{"), nil, Replaced, aliceStamp, "is malformed"},

		{"a delegate states a name", deny, creates(gateway, kinds.Pod, ` {"groups":["board"], "user":"ceo"}`), nil, Delegated, ceoStamp, ""},
		{"also on a pod that its own pod owns", deny, creates(gateway, kinds.Pod, ceoStamp).under(kinds.Pod), bobs, Delegated, ceoStamp, ""},
		{"but not an ambiguous one", replace, creates(gateway, kinds.Pod, `{"user":"a","user":"b"}`), nil, Denied, "", "cannot be used"},
		{"and hears of one that YuniKorn rejects", deny, creates(gateway, kinds.Pod, `{"user":"1"}`), nil, Delegated, `{"user":"1","groups":["nogroup"]}`, "YuniKorn rejects"},

		{"a restorer keeps a stamp whose seal was good", deny, creates(velero, kinds.Job, bobStamp).backedUp(Verified), nil, FromBackup, bobStamp, ""},
		{"and drops any other", deny, creates(velero, kinds.Job, ceoStamp).backedUp(BrokenSeal), nil, Unverified, "", "was not restored"},
		{"such a pod gets its account", deny, creates(velero, kinds.Pod, ceoStamp).backedUp(Unsealed), nil, ServiceAccount, accountStamp, "did not write it"},
		{"what had no stamp does not become the restorer's", deny, creates(velero, kinds.Job, "").backedUp(Unstamped), nil, Unverified, "", ""},
		{"a restorer hands nothing over", deny, changes(velero, kinds.Job, aliceStamp, ceoStamp), nil, Restored, aliceStamp, ""},
		{"a good seal is of no use to anyone else", replace, creates(alice, kinds.Job, bobStamp).backedUp(Verified), nil, Replaced, aliceStamp, `names "bob"`},
		{"a delegate has a stamp sealed as it is", deny, changes(gateway, kinds.Job, bobStamp, bobStamp).confirming(), nil, Delegated, bobStamp, ""},
		{"but not by leaving a word that was there", deny, leftBehind, nil, Unchanged, ceoStamp, ""},
		{"and nobody else does", deny, changes(alice, kinds.Job, ceoStamp, ceoStamp).confirming(), nil, Restored, ceoStamp, ""},

		{"a child inherits, whatever its template claims", deny, creates(replicaSets, kinds.Pod, ceoStamp).under(kinds.ReplicaSet), bobs, Inherited, bobStamp, ""},
		{"an executor inherits from its driver", deny, creates(driver, kinds.Pod, "").under(kinds.Pod), bobs, Inherited, bobStamp, ""},
		{"a listed controller's child inherits", deny, creates(argo, kinds.Job, "").under(workflow), bobs, Inherited, bobStamp, ""},
		{"an ownerReference alone proves nothing", deny, creates(alice, kinds.Job, "").under(kinds.CronJob), bobs, Stamped, aliceStamp, ""},
		{"nor does another kind's controller", deny, creates(argo, kinds.Pod, "").under(kinds.ReplicaSet), bobs, Stamped, `{"user":"` + argo.User + `","groups":["nogroup"]}`, ""},
		{"an unverified owner's pod gets its account", deny, creates(replicaSets, kinds.Pod, ceoStamp).under(kinds.ReplicaSet), planted, ServiceAccount, accountStamp, ""},
		{"its ReplicaSet gets an unsealed copy", deny, creates(deployments, kinds.ReplicaSet, ceoStamp).under(kinds.Deployment), planted, Unverified, ceoStamp, ""},
		{"its Job gets nothing", deny, creates(controller("cronjob-controller"), kinds.Job, ceoStamp).under(kinds.CronJob), planted, Unverified, "", ""},

		{"the old label is ignored", deny, creates(alice, kinds.Pod, "").labeled("carol"), nil, Stamped, aliceStamp, ""},
		{"or names the user, without the requester's groups", allow, creates(alice, kinds.Pod, "").labeled("carol"), nil, Labeled, `{"user":"carol","groups":["nogroup"]}`, ""},
		{"from a template too", allow, creates(replicaSets, kinds.Pod, "").under(kinds.ReplicaSet).labeled("carol"), bobs, Labeled, `{"user":"carol","groups":["nogroup"]}`, ""},
		{"or is refused", refuse, creates(alice, kinds.Pod, "").labeled(""), nil, Denied, "", "no longer names a user"},
		{"but not on what exists", refuse, changes(alice, kinds.Pod, bobStamp, bobStamp).labeled("carol"), nil, Unchanged, bobStamp, ""},

		{"a changed stamp is restored", deny, changes(alice, kinds.Pod, bobStamp, aliceStamp), nil, Restored, bobStamp, ""},
		{"a dropped one too, even a delegate's", deny, changes(gateway, kinds.Pod, bobStamp, ""), nil, Restored, bobStamp, ""},
		{"an added one is stripped", deny, changes(alice, kinds.Deployment, "", aliceStamp), nil, Restored, "", ""},
		{"a delegate hands a workload over", deny, changes(gateway, kinds.Deployment, aliceStamp, bobStamp), nil, Delegated, bobStamp, ""},
		{"and does not take that back by a rollback", deny, rollback, nil, Restored, bobStamp, ""},
		{"the controller follows a handover", deny, changes(deployments, kinds.ReplicaSet, aliceStamp, bobStamp).under(kinds.Deployment), bobs, Inherited, bobStamp, ""},
		{"but writes no third name", deny, changes(deployments, kinds.ReplicaSet, aliceStamp, ceoStamp).under(kinds.Deployment), bobs, Restored, aliceStamp, ""},
		{"it may copy an unverified stamp to a workload", deny, changes(argo, kinds.Job, "", ceoStamp).under(workflow), planted, Unverified, ceoStamp, ""},
		{"but never to a pod", deny, changes(argo, kinds.Pod, accountStamp, ceoStamp).under(workflow), planted, Restored, accountStamp, ""},
		{"a pod's token cannot take a pod over by adopting it", deny, changes(driver, kinds.Pod, aliceStamp, bobStamp).under(kinds.Pod), bobs, Restored, aliceStamp, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := carryOut(t, c.policy, c.request, c.owner)
			if got.Outcome != c.outcome || got.Stamp != c.stamp {
				t.Errorf("got %s %s, want %s %s", got.Outcome, got.Stamp, c.outcome, c.stamp)
			}
			if !strings.Contains(got.Message, c.message) || c.message == "" && got.Message != "" {
				t.Errorf("got the message %q, want %q", got.Message, c.message)
			}
			unsigned := c.outcome == Denied || c.outcome == Unverified || c.outcome == Restored || c.outcome == Unchanged
			if got.Sign == unsigned {
				t.Errorf("Sign is %t", got.Sign)
			}
		})
	}
}

func TestParentIsTheControllingOwner(t *testing.T) {
	r := creates(argo, kinds.Pod, "").under(workflow)
	fromTemplate := r.Owners[0]
	fromTemplate.UID, fromTemplate.Controller = "someone else's", nil
	r.Owners = []metav1.OwnerReference{fromTemplate, r.Owners[0], fromTemplate}
	if parent, _ := policyWith("", "").Parent(r); parent.UID != "owner" {
		t.Errorf("got %s", parent.UID)
	}
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// The CEO never sends a request here, and owns nothing that is verified.
func TestOnlyADelegateGetsAnotherNameSealedAndVerdictsSettle(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 5000 {
		policy := policyWith(oneOf(random, v1alpha1.ForgeryReplace, v1alpha1.ForgeryDeny), oneOf(random, v1alpha1.LegacyLabelIgnore, v1alpha1.LegacyLabelAllow))
		who := oneOf(random, alice, driver, argo, gateway, Requester{User: replicaSets.User}, Requester{User: sharedControllerUser})
		kind, claim := oneOf(random, kinds.Pod, kinds.ReplicaSet, kinds.Job, kinds.Deployment), oneOf(random, "", "{", aliceStamp, bobStamp, ceoStamp)
		r := oneOf(random, creates(who, kind, claim), changes(who, kind, oneOf(random, "", aliceStamp), claim))
		r = r.under(oneOf(random, kinds.Pod, kinds.ReplicaSet, kinds.Deployment, kinds.CronJob, workflow)).labeled(oneOf(random, "", "carol"))
		owner := oneOf(random, nil, bobs, planted, &Owner{})

		first := carryOut(t, policy, r, owner)
		if first.Stamp == ceoStamp && (first.Sign || kind == kinds.Pod) && who.User != gateway.User {
			t.Fatalf("%+v with the owner %v gave %+v", r, owner, first)
		}
		if first.Outcome == Denied {
			continue
		}
		r.Object.Stamp = first.Stamp
		if second := carryOut(t, policy, r, owner); second.Stamp != first.Stamp || second.Outcome == Denied {
			t.Fatalf("asked again about %+v with the owner %v: %+v became %+v", r, owner, first, second)
		}
	}
}
