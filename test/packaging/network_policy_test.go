package packaging_test

import (
	"context"
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/posture-operator/posture/internal/tlsprofile"
	. "github.com/posture-operator/posture/test/manifests"
)

func policyWith(ctx context.Context, values string) networkingv1.NetworkPolicySpec {
	return Must(Get[networkingv1.NetworkPolicy](Must(Chart(ctx, "--values", valuesFile("networkPolicy: "+values))), "NetworkPolicy/")).Spec
}

// openPorts returns "TCP/443" for each port of a rule that has no peers, and so holds for every address.
func openPorts(peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) (open []string) {
	if len(peers) > 0 {
		return nil
	}
	if len(ports) == 0 {
		return []string{"all"}
	}
	for _, port := range ports {
		open = append(open, fmt.Sprintf("%s/%s", *port.Protocol, port.Port))
	}
	return open
}

func openFromAnywhere(policy networkingv1.NetworkPolicySpec) (open []string) {
	for _, rule := range policy.Ingress {
		open = append(open, openPorts(rule.From, rule.Ports)...)
	}
	return open
}

func openToAnywhere(policy networkingv1.NetworkPolicySpec) (open []string) {
	for _, rule := range policy.Egress {
		open = append(open, openPorts(rule.To, rule.Ports)...)
	}
	return open
}

var _ = Describe("The chart's NetworkPolicy", func() {
	// listening holds the container's ports by name.
	listening := map[string]string{}
	var deployment *appsv1.Deployment
	BeforeEach(func() {
		deployment = Must(Get[appsv1.Deployment](Must(Read("config/manager/deployment.yaml")), "Deployment/"))
		for _, port := range deployment.Spec.Template.Spec.Containers[0].Ports {
			listening[port.Name] = fmt.Sprintf("%s/%d", port.Protocol, port.ContainerPort)
		}
	})

	It("closes the ports that the operator does not declare, and cuts nothing else off", func(ctx context.Context) {
		policy := policyWith(ctx, `{enabled: true}`)
		Expect(policy.PodSelector).To(Equal(*deployment.Spec.Selector))
		Expect(policy.PolicyTypes).To(ConsistOf(networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress))
		Expect(openFromAnywhere(policy)).To(ConsistOf(listening["webhook"], listening["probes"], listening["metrics"]))
		Expect(openToAnywhere(policy)).To(ConsistOf("all"))
	})

	It("limits who scrapes, and still lets the API server and the kubelet in", func(ctx context.Context) {
		policy := policyWith(ctx, `{enabled: true, metricsFrom: [{podSelector: {matchLabels: {app: prometheus}}}]}`)
		Expect(openFromAnywhere(policy)).To(ConsistOf(listening["webhook"], listening["probes"]))
		limited := policy.Ingress[slices.IndexFunc(policy.Ingress, func(r networkingv1.NetworkPolicyIngressRule) bool { return r.From != nil })]
		Expect(limited.From).To(ConsistOf(HaveField("PodSelector.MatchLabels", HaveKeyWithValue("app", "prometheus"))))
		Expect(openPorts(nil, limited.Ports)).To(ConsistOf(listening["metrics"]))
	})

	It("limits egress, and still lets the operator reach the API server, DNS, LDAP and kubelets", func(ctx context.Context) {
		policy := policyWith(ctx, `{enabled: true, limitEgress: true, apiServerPort: 16443, extraEgress: [{ports: [{protocol: TCP, port: 1636}]}]}`)
		Expect(openToAnywhere(policy)).To(And(Not(ContainElement("all")), ContainElements(
			"TCP/16443", "TCP/443", "UDP/53", "TCP/53", "UDP/5353", "TCP/389", "TCP/636", "TCP/1636", fmt.Sprint("TCP/", tlsprofile.KubeletPort))))
	})

	It("does not guess the API server's port", func(ctx context.Context) {
		Expect(Render(ctx, "--set=networkPolicy.enabled=true,networkPolicy.limitEgress=true")).Error().
			To(MatchError(ContainSubstring("limitEgress needs networkPolicy.apiServerPort")))
	})
})
