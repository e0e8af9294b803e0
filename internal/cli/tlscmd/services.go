package tlscmd

import (
	"context"
	"fmt"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/words"
)

// backends is a Service and what is behind it.
type backends struct {
	// service has no name if it does not exist.
	service corev1.Service
	slices  []discoveryv1.EndpointSlice
}

func readService(ctx context.Context, c client.Reader, namespace, name string) (backends, error) {
	var b backends
	serviceKey := client.ObjectKey{Namespace: namespace, Name: name}
	if err := client.IgnoreNotFound(c.Get(ctx, serviceKey, &b.service)); err != nil {
		return b, fmt.Errorf("reading Service %s/%s: %w", namespace, name, err)
	}
	var list discoveryv1.EndpointSliceList
	err := c.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels{discoveryv1.LabelServiceName: name})
	b.slices = list.Items
	return b, kube.ListError("endpointslices.discovery.k8s.io", err)
}

// addresses returns where one of the Service's ports leads, or else what is wrong with the Service. Each pod is an
// address of its own, since replicas may differ and the Service would spread the handshakes among them.
func (b backends) addresses(port int32) (addresses []string, problem string) {
	endpoints, spec := b.endpoints(port), b.service.Spec
	switch {
	case b.service.Name == "":
		return nil, "does not exist"
	case spec.Type == corev1.ServiceTypeExternalName:
		return []string{net.JoinHostPort(spec.ExternalName, fmt.Sprint(port))}, ""
	case len(endpoints) > 0:
		return endpoints, ""
	case len(b.slices) == 0 && len(spec.Selector) == 0 && net.ParseIP(spec.ClusterIP) != nil:
		// Something other than endpoints may route it.
		return []string{net.JoinHostPort(spec.ClusterIP, fmt.Sprint(port))}, ""
	default:
		return nil, fmt.Sprintf("has no ready endpoint for port %d", port)
	}
}

// endpoints returns the ready ones of a port, in the Service's first family of addresses.
func (b backends) endpoints(port int32) []string {
	spec := b.service.Spec
	at := slices.IndexFunc(
		spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port && p.Protocol == corev1.ProtocolTCP },
	)
	var addresses []string
	for _, slice := range b.slices {
		target := slices.IndexFunc(slice.Ports, func(p discoveryv1.EndpointPort) bool {
			return at >= 0 && p.Port != nil && ptr.Deref(p.Name, "") == spec.Ports[at].Name
		})
		if target < 0 || len(spec.IPFamilies) > 1 && string(slice.AddressType) != string(spec.IPFamilies[0]) {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) && len(endpoint.Addresses) > 0 {
				addresses = append(addresses, net.JoinHostPort(endpoint.Addresses[0], fmt.Sprint(*slice.Ports[target].Port)))
			}
		}
	}
	return words.SortedSet(addresses)
}
