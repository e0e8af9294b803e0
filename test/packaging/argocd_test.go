package packaging_test

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/api/v1alpha1"
	. "github.com/posture-operator/posture/test/manifests"
)

// health runs a check as Argo CD does: in gopher-lua, with the object as `obj`, and with no string library.
func health(script string, policy v1alpha1.PodSecurityPolicySync) (status, message string) {
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	lua.OpenTable(state)
	var object any
	Expect(json.Unmarshal(Must(json.Marshal(policy)), &object)).To(Succeed())
	state.SetGlobal("obj", toLua(state, object))
	Expect(state.DoString(script)).To(Succeed())
	result := state.CheckTable(-1)
	return lua.LVAsString(result.RawGetString("status")), lua.LVAsString(result.RawGetString("message"))
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case float64:
		return lua.LNumber(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	default:
		return lua.LNil
	}
	return table
}

func reported(generation int64, isTrue, reason string) v1alpha1.PolicyStatus {
	status := v1alpha1.PolicyStatus{ObservedGeneration: generation}
	for _, kind := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
		condition := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason}
		if kind == isTrue {
			condition.Status, condition.Message = metav1.ConditionTrue, "What "+kind+" says"
		}
		status.Conditions = append(status.Conditions, condition)
	}
	return status
}

var _ = Describe("Argo CD", func() {
	const waiting = "Waiting for the posture operator to read this spec"

	DescribeTable("learns the health of each kind", func(status v1alpha1.PolicyStatus, wanted, says string) {
		var configMap corev1.ConfigMap
		Expect(yaml.UnmarshalStrict([]byte(contents("config/argocd/health.configmap-patch.yaml")), &configMap)).To(Succeed())
		// The checks read only what the kinds have in common.
		policy := v1alpha1.PodSecurityPolicySync{ObjectMeta: metav1.ObjectMeta{Generation: 2}}
		policy.Status.PolicyStatus = status
		crds := Must(Read("config/crd/bases/*.yaml"))
		for _, name := range crds.Names() {
			spec := Must(Get[apiextensionsv1.CustomResourceDefinition](crds, name)).Spec
			key := "resource.customizations.health." + spec.Group + "_" + spec.Names.Kind
			Expect(configMap.Data).To(HaveKey(key))
			got, message := health(configMap.Data[key], policy)
			Expect([]string{got, message}).To(Equal([]string{wanted, says}))
		}
	},
		Entry("with no status", v1alpha1.PolicyStatus{}, "Progressing", waiting),
		Entry("just created", v1alpha1.PolicyStatus{ObservedGeneration: -1}, "Progressing", waiting),
		Entry("with no conditions", v1alpha1.PolicyStatus{ObservedGeneration: 2}, "Progressing", waiting),
		Entry("ready for an older spec", reported(1, "Ready", v1alpha1.ReasonSynced), "Progressing", waiting),
		Entry("stalled on an older spec", reported(1, "Stalled", v1alpha1.ReasonInvalidSpec), "Progressing", waiting),
		Entry("ready", reported(2, "Ready", v1alpha1.ReasonSynced), "Healthy", "What Ready says"),
		Entry("reconciling", reported(2, "Reconciling", v1alpha1.ReasonRetrying), "Progressing", "What Reconciling says"),
		Entry("stalled", reported(2, "Stalled", v1alpha1.ReasonAPIMissing), "Degraded", "What Stalled says"),
		Entry("in a dry run that found changes", reported(2, "Stalled", v1alpha1.ReasonDryRun), "Healthy", "What Stalled says"),
	)

	It("has an Application for this chart that heals and prunes, and ignores no difference", func() {
		application := Must(Read("config/argocd/application.yaml"))[0]
		repository := Must(Get[corev1.Secret](Must(Read("config/argocd/repository.yaml")), "Secret/"))
		var chart struct{ Name, Version string }
		Expect(yaml.Unmarshal([]byte(contents("config/chart/Chart.yaml")), &chart)).To(Succeed())

		Expect(field(application, "spec", "source")).To(Equal(map[string]any{
			"repoURL": repository.StringData["url"], "chart": chart.Name, "targetRevision": chart.Version,
		}))
		Expect(repository.StringData).To(And(HaveKeyWithValue("enableOCI", "true"), HaveKeyWithValue("url", Not(ContainSubstring("://")))))
		Expect(repository.Namespace).To(Equal(application.GetNamespace()))
		Expect(field(application, "spec", "syncPolicy", "automated")).To(Equal(map[string]any{"prune": true, "selfHeal": true}))
		Expect(field(application, "spec")).NotTo(HaveKey("ignoreDifferences"))
	})
})
