package tlsprofile

import (
	"cmp"
	"net"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// KubeletPort is where a kubelet listens, unless its Node says otherwise.
const KubeletPort = 10250

// Node is what it takes to reach a kubelet and find its pool.
type Node struct {
	Name string
	// Address is HOST:PORT, or empty if the node reports none.
	Address string
	Labels  labels.Set
	// BootID changes with each reboot.
	BootID, KubeletVersion string
}

// NewNode takes what is needed of a Node. It keeps every one, and so can be the trim of a feed.
func NewNode(object *corev1.Node) (Node, bool) {
	info := object.Status.NodeInfo
	n := Node{Name: object.Name, Labels: object.Labels, BootID: info.BootID, KubeletVersion: info.KubeletVersion}
	port := cmp.Or(int(object.Status.DaemonEndpoints.KubeletEndpoint.Port), KubeletPort)
	for _, kind := range []corev1.NodeAddressType{
		corev1.NodeInternalIP, corev1.NodeExternalIP, corev1.NodeInternalDNS, corev1.NodeExternalDNS, corev1.NodeHostName,
	} {
		for _, address := range object.Status.Addresses {
			if n.Address == "" && address.Type == kind && address.Address != "" {
				n.Address = net.JoinHostPort(address.Address, strconv.Itoa(port))
			}
		}
	}
	return n, true
}

// PoolOfNode names a node's pool, or is empty. Where several select the node, the Machine Config Operator takes master,
// then a custom one, then worker. It leaves Windows nodes alone, whatever their role.
func (c *Cluster) PoolOfNode(n Node) string {
	var names []string
	for i := range c.Pools {
		if matches(c.Pools[i].Spec.NodeSelector, n.Labels) {
			names = append(names, c.Pools[i].Name)
		}
	}
	if len(names) == 0 || n.Labels[corev1.LabelOSStable] == "windows" {
		return ""
	}
	rank := map[string]int{"master": -1, workerPool: 1}
	return slices.MinFunc(names, func(a, b string) int { return cmp.Compare(rank[a], rank[b]) })
}
