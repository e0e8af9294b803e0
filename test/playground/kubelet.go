package playground

import (
	"crypto/tls"
	"crypto/x509"
	"sync/atomic"

	"github.com/openshift/library-go/pkg/crypto"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/tlsserver"
)

// Kubelet stands in for a kubelet's TLS listener. It serves what the kubelet.conf on its pool's machines says.
type Kubelet struct {
	// Weak adds a CBC suite, as an edit on the node itself might.
	Weak atomic.Bool
}

// start returns the address on loopback.
func (k *Kubelet) start(scope tlsserver.T, cluster client.Reader, pool string) string {
	config := &tls.Config{}
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		kubeletConf, err := mco.OnMachines(hello.Context(), cluster, pool)
		if err != nil {
			return nil, err
		}
		now := config.Clone()
		err = configure(now, kubeletConf)
		if k.Weak.Load() {
			now.CipherSuites = append(now.CipherSuites, tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA)
		}
		return now, err
	}
	return tlsserver.Start(scope, x509.ECDSA, config)
}

func configure(config *tls.Config, kubeletConf string) (err error) {
	var settings struct {
		MinVersion string   `json:"tlsMinVersion"`
		Suites     []string `json:"tlsCipherSuites"`
	}
	if err := yaml.Unmarshal([]byte(kubeletConf), &settings); err != nil {
		return err
	}
	for _, name := range settings.Suites {
		suite, err := crypto.CipherSuite(name)
		if err != nil {
			return err
		}
		config.CipherSuites = append(config.CipherSuites, suite)
	}
	config.MinVersion, err = crypto.TLSVersion(settings.MinVersion)
	return err
}
