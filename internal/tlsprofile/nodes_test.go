package tlsprofile

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func selectRole(pool *Pool) {
	pool.Spec.NodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"role/" + pool.Name: ""}}
}

func nodeWith(name, roles string) Node {
	n := Node{Name: name, Address: name + ":10250", Labels: map[string]string{}}
	for _, role := range strings.Fields(roles) {
		n.Labels["role/"+role] = ""
	}
	return n
}

func TestANodeBelongsToMasterThenACustomPoolThenWorker(t *testing.T) {
	s := newScene()
	selectRole(s.worker())
	selectRole(s.addPool("master", nil))
	selectRole(s.addPool("infra", nil))
	s.addPool("selects-nothing", nil).Spec.NodeSelector = &metav1.LabelSelector{}
	for roles, want := range map[string]string{"worker": "worker", "worker infra": "infra", "worker infra master": "master", "edge": ""} {
		if got := s.PoolOfNode(nodeWith("n", roles)); got != want {
			t.Errorf("a node with the roles %q is in %q, want %q", roles, got, want)
		}
	}
	windows := nodeWith("n", "worker")
	windows.Labels[corev1.LabelOSStable] = "windows"
	if got := s.PoolOfNode(windows); got != "" {
		t.Errorf("a Windows node is in %q", got)
	}
}

func TestANodeIsReachedAtItsInternalAddress(t *testing.T) {
	n, _ := NewNode(&corev1.Node{Status: corev1.NodeStatus{Addresses: []corev1.NodeAddress{
		{Type: corev1.NodeHostName, Address: "name"}, {Type: corev1.NodeInternalIP, Address: "2001:db8::1"},
	}}})
	if n.Address != "[2001:db8::1]:10250" {
		t.Errorf("got %q", n.Address)
	}
}
