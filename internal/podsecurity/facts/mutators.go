package facts

import (
	"errors"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/podsecurity/dryrun"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
)

// mutatorFeeds have the webhooks and the policies that may change a new pod.
type mutatorFeeds struct {
	live     client.WithWatch
	webhooks *feed.Feed[[]dryrun.Mutator]
	// policies and bindings are nil unless the cluster serves them, at version.
	version  string
	policies *feed.Feed[dryrun.Mutator]
	bindings *feed.Feed[*registration.MutatingAdmissionPolicyBinding]
}

func newMutatorFeeds(live client.WithWatch) *mutatorFeeds {
	return &mutatorFeeds{live: live, webhooks: feed.New(feed.Source{
		Client:   live,
		Resource: "mutatingwebhookconfigurations." + registration.GroupName,
		List:     &registration.MutatingWebhookConfigurationList{},
	}, dryrun.WebhooksOf)}
}

// with returns the same feeds, or others if the version at which mutating policies are served has changed.
func (m *mutatorFeeds) with(served Served) *mutatorFeeds {
	version := served.MutatingPolicies
	if version == m.version {
		return m
	}
	next := &mutatorFeeds{live: m.live, webhooks: m.webhooks, version: version}
	if version == "" {
		return next
	}
	// The versions of this API have the same fields, so each is read as v1.
	source := func(kind, resource string) feed.Source {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(schema.FromAPIVersionAndKind(registration.GroupName+"/"+version, kind+"List"))
		return feed.Source{Client: m.live, Resource: resource + "." + registration.GroupName, List: list}
	}
	next.policies = feed.New(source("MutatingAdmissionPolicy", "mutatingadmissionpolicies"),
		func(object *unstructured.Unstructured) (dryrun.Mutator, bool) {
			return dryrun.PolicyOf(convert[registration.MutatingAdmissionPolicy](object))
		})
	next.bindings = feed.New(source("MutatingAdmissionPolicyBinding", "mutatingadmissionpolicybindings"),
		func(object *unstructured.Unstructured) (*registration.MutatingAdmissionPolicyBinding, bool) {
			binding := convert[registration.MutatingAdmissionPolicyBinding](object)
			binding.ManagedFields, binding.ResourceVersion = nil, ""
			return binding, true
		})
	return next
}

func convert[T any](object *unstructured.Unstructured) *T {
	var typed T
	// The API server has validated it. What could not be converted would select everything, which is safe.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed)
	return &typed
}

func (m *mutatorFeeds) policyFeeds() feed.Group {
	if m.version == "" {
		return nil
	}
	return feed.Group{m.policies, m.bindings}
}

func (m *mutatorFeeds) group() feed.Group { return append(m.policyFeeds(), m.webhooks) }

// in returns those that apply in a namespace. Any that could not be listed may, so one with no name stands for them.
func (m *mutatorFeeds) in(namespace *plan.Namespace) []dryrun.Mutator {
	all := slices.Concat(m.webhooks.In("")...)
	if m.version != "" {
		for _, binding := range m.bindings.In("") {
			policy, found := m.policies.Get("", binding.Spec.PolicyName)
			if bound, applies := policy.Bind(binding); found && applies {
				all = append(all, bound)
			}
		}
	}
	all = slices.DeleteFunc(all, func(mutator dryrun.Mutator) bool { return !mutator.AppliesIn(namespace.Labels) })
	if err := m.group().Err(); err != nil && !errors.Is(err, kube.ErrAPIMissing) {
		all = append(all, dryrun.Mutator{})
	}
	return all
}
