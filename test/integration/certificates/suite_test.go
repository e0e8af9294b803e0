// Package certificates_test covers the webhook's certificates, at the shortest validities.
package certificates_test

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/stamping"
	"github.com/posture-operator/posture/test/suite"
)

const aliceStamp = stamping.AliceStamp

var (
	ctx     = context.Background()
	cluster *controlplane.ControlPlane
)

func TestCertificates(t *testing.T) { suite.Run(t, "Certificates") }

var _ = BeforeSuite(func() { cluster = suite.StartControlPlane(controlplane.Options{}) })

// service is a stand-in for a Service: it passes each connection to the next of its endpoints.
type service struct {
	listener net.Listener

	mu        sync.Mutex
	endpoints []string
	turn      int
}

func startService() *service {
	GinkgoHelper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(listener.Close)
	s := &service{listener: listener}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.pass(conn)
		}
	}()
	return s
}

func (s *service) pass(front net.Conn) {
	defer front.Close()
	s.mu.Lock()
	endpoints := s.endpoints
	s.turn++
	turn := s.turn
	s.mu.Unlock()
	if len(endpoints) == 0 {
		return
	}
	back, err := net.Dial("tcp", endpoints[turn%len(endpoints)])
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(back, front)
		back.Close()
	}()
	_, _ = io.Copy(front, back)
}

// sendTo waits until the replicas are ready, and makes them the endpoints.
func (s *service) sendTo(replicas ...*controlplane.Operator) {
	GinkgoHelper()
	var endpoints []string
	for _, replica := range replicas {
		Expect(replica.WaitUntilReady(ctx)).To(Succeed())
		endpoints = append(endpoints, replica.WebhookAddress)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endpoints = endpoints
}

// startReplica does not wait until the replica is ready.
func (s *service) startReplica(args ...string) *controlplane.Operator {
	GinkgoHelper()
	return suite.StartOperator(cluster, controlplane.OperatorOptions{NoWait: true, Args: append([]string{
		"--webhook-url", "https://" + s.listener.Addr().String(), "--cert-validity=20s", "--ca-validity=60s",
	}, args...)})
}

// traffic creates pods without pause. The API server keeps its connections open and so seldom looks at a certificate;
// traffic therefore also shakes hands with the replicas, as an API server that has just started would.
type traffic struct {
	stop func()

	mu       sync.Mutex
	created  int
	failures []string
	// certificates and authorities are those that were served, by serial number and by name.
	certificates, authorities map[string]bool
}

// startTraffic returns once it has seen the first certificate, against which changes are counted.
func startTraffic(scene *stamping.Scene, s *service) *traffic {
	GinkgoHelper()
	t := &traffic{certificates: map[string]bool{}, authorities: map[string]bool{}}
	running, cancel := context.WithCancel(ctx)
	alice := scene.As("alice", "dev")
	var done sync.WaitGroup
	done.Go(func() {
		for running.Err() == nil {
			t.createPod(alice)
			t.shakeHands(scene, s)
			time.Sleep(50 * time.Millisecond)
		}
	})
	t.stop = func() {
		cancel()
		done.Wait()
	}
	DeferCleanup(t.stop)
	Eventually(t.authoritiesSeen).ShouldNot(BeZero())
	return t
}

func (t *traffic) createPod(alice *stamping.Person) {
	stamp, err := alice.TryPod(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case err != nil:
		t.failures = append(t.failures, err.Error())
	case stamp != aliceStamp:
		t.failures = append(t.failures, "wrong stamp: "+stamp)
	default:
		t.created++
	}
}

func (t *traffic) shakeHands(scene *stamping.Scene, s *service) {
	config, err := scene.Trust(ctx)
	var conn *tls.Conn
	if err == nil {
		conn, err = tls.Dial("tcp", s.listener.Addr().String(), config)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		t.failures = append(t.failures, err.Error())
		return
	}
	defer conn.Close()
	served := conn.ConnectionState().PeerCertificates[0]
	t.certificates[served.SerialNumber.String()], t.authorities[served.Issuer.CommonName] = true, true
}

func (t *traffic) authoritiesSeen() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.authorities)
}

// renewalsSeen counts the certificates that came with no change of CA.
func (t *traffic) renewalsSeen() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.certificates) - len(t.authorities)
}
