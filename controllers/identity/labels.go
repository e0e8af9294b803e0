package identity

import (
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube/feed"
)

// The pods whose user or group label is not verified:
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch

// labelAudit finds the pods that have a guarded label which the webhook did not write. It keeps only those in memory.
type labelAudit struct {
	env     controllers.Env
	keyring *Keyring
	wake    func()

	// guarded says which labels pods was made for. pods is nil if there are none.
	guarded []guardedLabels
	pods    *feed.Feed[identity.LabeledPod]
}

type guardedLabels struct{ user, group string }

// follow has the pods listed anew whenever the policies guard other labels.
func (a *labelAudit) follow(policies identity.Policies) {
	policies = slices.DeleteFunc(slices.Clone(policies), func(p *identity.Policy) bool { return len(p.LabelKeys()) == 0 })
	var (
		guarded []guardedLabels
		keys    []string
	)
	for _, policy := range policies {
		labels := guardedLabels{user: policy.Spec.UserLabel}
		if policy.Spec.GroupLabel != nil {
			labels.group = policy.Spec.GroupLabel.Key
		}
		guarded = append(guarded, labels)
		keys = append(keys, policy.LabelKeys()...)
	}
	if slices.Equal(guarded, a.guarded) {
		return
	}
	if a.pods != nil {
		a.pods.Enable(false)
	}
	a.guarded, a.pods = guarded, nil
	if len(guarded) == 0 {
		return
	}
	source := feed.Source{Client: a.env.Live, Resource: "pods", List: feed.MetadataList("", "v1", "Pod"), Large: true}
	a.pods = feed.New(source, func(object client.Object) (identity.LabeledPod, bool) {
		pod := identity.NewLabeledPod(object, keys)
		return pod, slices.ContainsFunc(policies, func(policy *identity.Policy) bool {
			_, found := a.unverifiedLabel(policy, pod)
			return found
		})
	})
	a.pods.OnChange(func(feed.Change[identity.LabeledPod]) { a.wake() })
	a.pods.OnRefresh(a.wake)
	a.pods.Enable(true)
	a.env.Feeds.Add(a.pods)
}

func (a *labelAudit) unverifiedLabel(policy *identity.Policy, pod identity.LabeledPod) (identity.Entry, bool) {
	_, keys, _ := a.keyring.SealKeys() // With no keys nothing is verified, and describe asks again.
	return policy.UnverifiedLabel(pod, keys)
}

// describe names one such pod in each of a policy's namespaces that has any.
func (a *labelAudit) describe(
	policy *identity.Policy,
	namespaces []string,
	report *v1alpha1.UserGroupResolutionStatus,
) error {
	if len(policy.LabelKeys()) == 0 {
		report.UnverifiedLabels = nil
		return nil
	}
	if err := a.pods.Err(); err != nil {
		return err
	}
	var found []v1alpha1.NamespaceFinding
	for _, namespace := range namespaces {
		for _, pod := range a.pods.In(namespace) {
			label, isUnverified := a.unverifiedLabel(policy, pod)
			if !isUnverified {
				continue
			}
			found = append(found, v1alpha1.NamespaceFinding{
				Namespace: namespace, Reason: v1alpha1.ReasonUnverifiedLabels,
				Message: fmt.Sprintf("Pod %s/%s has the label %s=%s, which no verified stamp bears out. Delete the pod or remove "+
					"the label. If its workload selects that label, its next pods are refused: create it again without.",
					namespace, pod.Pod.Name, label.Key, label.Value),
			})
			break
		}
	}
	report.UnverifiedLabels = findings(found, func(finding v1alpha1.NamespaceFinding) v1alpha1.NamespaceFinding {
		return finding
	})
	return nil
}
