package tlscmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	neturl "net/url"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/cli/internal/target"
	"github.com/posture-operator/posture/internal/kube/feed"
	"github.com/posture-operator/posture/internal/tlsprofile"
	tlsfacts "github.com/posture-operator/posture/internal/tlsprofile/facts"
)

// targetKind is a value of --targets.
type targetKind string

const (
	targetKubelets  targetKind = "kubelets"
	targetAPIServer targetKind = "apiserver"
	targetWebhooks  targetKind = "webhooks"
)

var targetKinds = []targetKind{targetKubelets, targetAPIServer, targetWebhooks}

// endpoint is a server to shake hands with.
type endpoint struct {
	// Kind is kubelet, apiserver or webhook. It is empty for an address that was typed.
	Kind string `json:"kind,omitempty"`
	// Name is that of an API server or a webhook.
	Name string `json:"name,omitempty"`
	Node string `json:"node,omitempty"`
	Pool string `json:"pool,omitempty"`
	// Address is empty for a server that has none, and problem then says why.
	Address    string                  `json:"address"`
	ServerName string                  `json:"serverName,omitempty"`
	Expected   *tlsprofile.Expectation `json:"expected,omitempty"`

	problem string
}

// parseAddress takes HOST, HOST:PORT or an https URL.
func parseAddress(typed string) (endpoint, error) {
	address := strings.TrimSuffix(strings.TrimPrefix(typed, "https://"), "/")
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = strings.Trim(address, "[]"), strconv.Itoa(tlsprofile.KubeletPort)
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 || host == "" || strings.ContainsAny(host, "/, ") ||
		strings.Contains(host, ":") && net.ParseIP(host) == nil {
		return endpoint{}, fmt.Errorf("%q is no address: give HOST or HOST:PORT", typed)
	}
	return endpoint{Address: net.JoinHostPort(host, port)}, nil
}

// find asks the cluster for the servers of one kind.
func (k targetKind) find(
	ctx context.Context, cluster *target.Cluster, state *tlsprofile.Cluster, selector labels.Selector,
) ([]endpoint, error) {
	switch k {
	case targetAPIServer:
		return findAPIServers(ctx, cluster)
	case targetWebhooks:
		return findWebhooks(ctx, cluster.Client)
	default:
		return findKubelets(ctx, cluster.Client, state, selector)
	}
}

// findKubelets returns the selected nodes, each with its pool.
func findKubelets(
	ctx context.Context, c client.WithWatch, state *tlsprofile.Cluster, selector labels.Selector,
) ([]endpoint, error) {
	var nodes []tlsprofile.Node
	selected := tlsfacts.Nodes(c, client.MatchingLabelsSelector{Selector: selector})
	if err := feed.ListInto(&nodes, selected, tlsprofile.NewNode)(ctx); err != nil {
		return nil, err
	}
	if len(nodes) == 0 {
		return nil, errors.New("found no node to verify")
	}
	targets := make([]endpoint, len(nodes))
	for i, n := range nodes {
		targets[i] = endpoint{Kind: "kubelet", Node: n.Name, Address: n.Address, Pool: state.PoolOfNode(n)}
		if n.Address == "" {
			targets[i].problem = "the node reports no address"
		}
	}
	return targets, nil
}

func findAPIServers(ctx context.Context, cluster *target.Cluster) ([]endpoint, error) {
	backends, err := readService(ctx, cluster.Client, metav1.NamespaceDefault, "kubernetes")
	if err != nil {
		return nil, err
	}
	return apiServerTargets(urlAddress(cluster.Host), backends.endpoints(httpsPort)), nil
}

// apiServerTargets returns the kubeconfig's address, which may be a load balancer's, and each API server behind it. A
// single one that is reached over loopback is local or tunnelled, and its own address would lead to the same or
// nowhere.
func apiServerTargets(front string, endpoints []string) []endpoint {
	targets := []endpoint{{Kind: "apiserver", Name: "kubeconfig", Address: front}}
	host, _, _ := net.SplitHostPort(front)
	if len(endpoints) == 1 && (host == "localhost" || net.ParseIP(host).IsLoopback()) {
		return targets
	}
	for _, address := range endpoints {
		if address != front {
			targets = append(targets, endpoint{
				Kind: "apiserver", Name: "default/kubernetes", Address: address, ServerName: "kubernetes.default.svc",
			})
		}
	}
	return targets
}

// findWebhooks returns the servers of all admission webhooks, once each.
func findWebhooks(ctx context.Context, c client.Reader) ([]endpoint, error) {
	var (
		mutating   admissionv1.MutatingWebhookConfigurationList
		validating admissionv1.ValidatingWebhookConfigurationList
	)
	if err := feed.InParallel(ctx,
		feed.ListIfServed(c, "mutatingwebhookconfigurations.admissionregistration.k8s.io", &mutating),
		feed.ListIfServed(c, "validatingwebhookconfigurations.admissionregistration.k8s.io", &validating),
	); err != nil {
		return nil, err
	}
	var webhooks []admissionv1.ValidatingWebhook
	for _, configuration := range mutating.Items {
		for _, webhook := range configuration.Webhooks {
			webhooks = append(webhooks, admissionv1.ValidatingWebhook{Name: webhook.Name, ClientConfig: webhook.ClientConfig})
		}
	}
	for _, configuration := range validating.Items {
		webhooks = append(webhooks, configuration.Webhooks...)
	}

	var targets []endpoint
	seen := map[string]bool{}
	for _, webhook := range webhooks {
		url := ptr.Deref(webhook.ClientConfig.URL, "")
		service := ptr.Deref(webhook.ClientConfig.Service, admissionv1.ServiceReference{})
		port := ptr.Deref(service.Port, httpsPort)
		server := fmt.Sprintln(urlAddress(url), service.Namespace, service.Name, port)
		if seen[server] {
			continue
		}
		seen[server] = true
		if url != "" {
			targets = append(targets, endpoint{Kind: "webhook", Name: webhook.Name, Address: urlAddress(url)})
			continue
		}
		backends, err := readService(ctx, c, service.Namespace, service.Name)
		if err != nil {
			return nil, err
		}
		addresses, problem := backends.addresses(port)
		for _, address := range addresses {
			targets = append(
				targets,
				endpoint{
					Kind:       "webhook",
					Name:       webhook.Name,
					Address:    address,
					ServerName: service.Name + "." + service.Namespace + ".svc",
				},
			)
		}
		if problem != "" {
			targets = append(
				targets,
				endpoint{
					Kind:    "webhook",
					Name:    webhook.Name,
					problem: fmt.Sprintf("Service %s/%s %s", service.Namespace, service.Name, problem),
				},
			)
		}
	}
	return targets, nil
}

const httpsPort = 443

// urlAddress is the HOST:PORT of an https URL, whose scheme a kubeconfig may leave out.
func urlAddress(text string) string {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	parsed, err := neturl.Parse(text)
	if err != nil {
		return ""
	}
	return net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), strconv.Itoa(httpsPort)))
}
