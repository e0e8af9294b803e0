package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/tlsserver"
)

// fleet is servers on loopback that stand in for kubelets.
type fleet struct {
	tlsserver.Scope

	mu         sync.Mutex
	handshakes int
	// firstAsked is when each server had its first handshake, in order.
	firstAsked []time.Time
}

// node starts a server, and returns a Node of an ordinary size for it.
func (f *fleet) node(i int, weak bool) *corev1.Node {
	config, asked := tlsserver.Intermediate(), false
	if weak {
		config.CipherSuites = append(config.CipherSuites, tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA)
	}
	config.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.handshakes++; !asked {
			asked, f.firstAsked = true, append(f.firstAsked, time.Now())
		}
		return nil, nil
	}
	node := mco.Node(fmt.Sprintf("node-%05d", i), tlsserver.Start(f, x509.ECDSA, config), "worker")
	for n := range 20 {
		node.Labels[fmt.Sprint("topology.example.com/label-", n)] = "a-value-of-some-length"
	}
	for n := range 50 {
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("registry.example.com/team/image@sha256:%064d", n)}})
	}
	return node
}

// managedPool makes a pool under the stand-in for the Machine Config Operator, and returns a policy for it.
func (b *bench) managedPool() (policy *v1alpha1.TLSProfilePolicy, stop func()) {
	check(b.cluster.InstallCRDs(controlplane.KubeletConfigs, controlplane.MachineConfigPools, controlplane.MachineConfigs))
	_, stop = mco.Start(b.cluster.Client, mco.Options{})
	managed := map[string]string{"tls": "managed"}
	check(b.create(mco.WithNodes(mco.Pool("worker", managed))))
	return &v1alpha1.TLSProfilePolicy{ObjectMeta: metav1.ObjectMeta{Name: "workers"}, Spec: v1alpha1.TLSProfilePolicySpec{
		MachineConfigPoolSelector: metav1.LabelSelector{MatchLabels: managed}, TLSSecurityProfile: &v1alpha1.TLSSecurityProfile{Type: "Intermediate"},
	}}, stop
}

func (b *bench) kubelets(size int) {
	const weakEvery, window = 100, 10 * time.Second
	fmt.Printf("\nspec.verify on %d nodes, each with a TLS server on loopback, of which one in %d is too weak\n", size, weakEvery)
	policy, stop := b.managedPool()
	defer stop()
	servers := &fleet{}
	defer servers.Close()
	b.each(4, 0, size, func(i int) error { return b.create(servers.node(i, i%weakEvery == 0)) })
	check(b.create(policy))
	operator := b.startOperator()
	b.awaitReady(policy)
	report("floor: peak memory without spec.verify", peakMiB(operator), "MiB", noTarget)

	cpuBefore := cpuSeconds(operator)
	took := timed(func() {
		must(b.cluster.Kubectl(b.ctx, "patch", "tlspolicy", policy.Name, "--type=merge", "-p", `{"spec":{"verify":{}}}`))
		b.await("every kubelet to be asked", time.Second, func() bool {
			check(b.cluster.Client.Get(b.ctx, client.ObjectKeyFromObject(policy), policy))
			v := policy.Status.Verification
			return v != nil && int(v.Matching+v.Differing+v.Unreachable) == size
		})
	})
	if v := policy.Status.Verification; int(v.Differing) != (size+weakEvery-1)/weakEvery || v.Unreachable != 0 {
		panic(fmt.Errorf("%d kubelets are said to differ, and %d to be unreachable", v.Differing, v.Unreachable))
	}
	b.awaitIdle(operator)

	servers.mu.Lock()
	defer servers.mu.Unlock()
	busiest := 0
	for first, start := range servers.firstAsked {
		after, _ := slices.BinarySearchFunc(servers.firstAsked, start.Add(window), time.Time.Compare)
		busiest = max(busiest, after-first)
	}
	report("one round", took.Seconds(), "s", noTarget)
	// The limit is 20 a second, after 16 at once.
	report("kubelets asked in a second, over the busiest ten", float64(busiest)/window.Seconds(), "", 22)
	report("handshakes for each kubelet", float64(servers.handshakes)/float64(size), "", noTarget)
	report("the operator's CPU for each kubelet", 1000*(cpuSeconds(operator)-cpuBefore)/float64(size), "ms", noTarget)
	report("peak memory", peakMiB(operator), "MiB", 128)
}
