package tlscmd

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An API server refuses endpoints on loopback, so the integration suite cannot shake hands with any.
func TestAServiceLeadsToEachReadyPodOnce(t *testing.T) {
	g := NewWithT(t)
	ports := []discoveryv1.EndpointPort{{Name: new("metrics"), Port: new(int32(8443))}, {Name: new("https"), Port: new(int32(9443))}}
	b := backends{
		service: corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "hook"}, Spec: corev1.ServiceSpec{
			ClusterIP: "192.0.2.100", IPFamilies: []corev1.IPFamily{corev1.IPv4Protocol, corev1.IPv6Protocol},
			Ports: []corev1.ServicePort{{Name: "https", Port: 443, Protocol: corev1.ProtocolTCP}},
		}},
		slices: []discoveryv1.EndpointSlice{
			{AddressType: discoveryv1.AddressTypeIPv6, Ports: ports, Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"2001:db8::1"}}}},
			{AddressType: discoveryv1.AddressTypeIPv4, Ports: ports, Endpoints: []discoveryv1.Endpoint{
				{Addresses: []string{"192.0.2.2"}}, {Addresses: []string{"192.0.2.1"}},
				{Addresses: []string{"192.0.2.3"}, Conditions: discoveryv1.EndpointConditions{Ready: new(false)}},
			}},
		},
	}
	g.Expect(b.addresses(443)).To(Equal([]string{"192.0.2.1:9443", "192.0.2.2:9443"}))
	_, problem := b.addresses(444)
	g.Expect(problem).To(Equal("has no ready endpoint for port 444"))
	b.slices = nil
	g.Expect(b.addresses(443)).To(Equal([]string{"192.0.2.100:443"}))
}

func TestEachAPIServerBehindALoadBalancerIsATarget(t *testing.T) {
	g := NewWithT(t)
	g.Expect(apiServerTargets(urlAddress("https://api.example.com/k8s"), []string{"192.0.2.1:6443"})).To(HaveExactElements(
		HaveField("Address", "api.example.com:443"), HaveField("Address", "192.0.2.1:6443")))
	g.Expect(apiServerTargets(urlAddress("192.0.2.1:6443"), []string{"192.0.2.1:6443", "192.0.2.2:6443"})).To(HaveLen(2))
	g.Expect(apiServerTargets("127.0.0.1:6443", []string{"192.0.2.1:6443"})).To(HaveLen(1))
}
