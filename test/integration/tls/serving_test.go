package tls_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"

	"github.com/posture-operator/posture/internal/tlsprofile"
	"github.com/posture-operator/posture/internal/tlsprofile/handshake"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/suite"
)

// accepted sums up a server as its oldest version, how many suites it takes at TLS 1.2 and how many of those are CBC,
// and its groups.
func accepted(address string) (string, error) {
	server, err := handshake.Probe(ctx, handshake.Target{Address: address}, time.Minute)
	if err != nil {
		return "", err
	}
	suites := tlsprofile.SuiteNames(server.Suites[tls.VersionTLS12])
	return fmt.Sprintf("%s, %d suites, %d CBC, %v", tls.VersionName(slices.Min(slices.Collect(maps.Keys(server.Suites)))),
		len(suites), strings.Count(strings.Join(suites, " "), "_CBC_"), tlsprofile.GroupNames(server.Groups)), nil
}

// keepAsking sends requests over new connections until stop is called, which fails if any request did.
func keepAsking(addresses ...string) (stop func()) {
	running, cancel := context.WithCancel(ctx)
	DeferCleanup(cancel)
	failure := make(chan error, 1)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	go func() {
		defer close(failure)
		for i := 0; running.Err() == nil; i++ {
			response, err := client.Get("https://" + addresses[i%len(addresses)] + "/metrics")
			if err != nil {
				failure <- err
				return
			}
			_ = response.Body.Close()
		}
	}()
	return func() {
		GinkgoHelper()
		cancel()
		Expect(<-failure).To(Succeed())
	}
}

var _ = Describe("The operator's own servers", func() {
	const groups = "[X25519MLKEM768 X25519 secp256r1 secp384r1]"
	const intermediate = "TLS 1.2, 3 suites, 0 CBC, " + groups
	bothAccept := func(want string) {
		GinkgoHelper()
		for _, address := range []string{operator.WebhookAddress, metricsAddress} {
			Eventually(accepted).WithArguments(address).Should(Equal(want))
		}
	}
	setAPIServer := func(spec string) {
		GinkgoHelper()
		patch(named[configv1.APIServer]("cluster"), "spec: {"+spec+"}")
	}

	It("serve Intermediate, and follow the cluster's profile while tlsAdherence asks, with no failed request", func() {
		bothAccept(intermediate)
		stop := keepAsking(operator.WebhookAddress, metricsAddress)
		addAPIServer(modern + ", tlsAdherence: StrictAllComponents")
		bothAccept("TLS 1.3, 0 suites, 0 CBC, " + groups)
		setAPIServer(custom("VersionTLS11", "ECDHE-ECDSA-AES128-SHA, ECDHE-RSA-AES128-SHA, DHE-RSA-AES128-SHA"))
		bothAccept("TLS 1.1, 1 suites, 1 CBC, " + fmt.Sprint(tlsprofile.GroupNames(tlsprofile.Groups)))
		setAPIServer("tlsAdherence: LegacyAdheringComponentsOnly")
		bothAccept(intermediate)
		stop()
	})

	It("have the cluster's profile as soon as they are ready, and let each flag overrule it", func() {
		addAPIServer(old + ", tlsAdherence: StrictAllComponents")
		second := suite.StartOperator(cluster, controlplane.OperatorOptions{Args: []string{
			"--tls-cipher-suites", "ECDHE-ECDSA-AES128-SHA,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384", "--tls-curve-preferences", "4588,secp384r1",
		}})
		Expect(accepted(second.WebhookAddress)).To(Equal("TLS 1.0, 2 suites, 1 CBC, [X25519MLKEM768 secp384r1]"))
	})
})
