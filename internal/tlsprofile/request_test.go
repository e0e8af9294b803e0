package tlsprofile

import (
	"fmt"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
)

func TestInheritance(t *testing.T) {
	modern := &configv1.APIServer{Spec: configv1.APIServerSpec{TLSSecurityProfile: ofType("Modern")}}
	for _, test := range []struct {
		name, want string
		request    Request
		apiServer  *configv1.APIServer
	}{
		{"with nothing to go by, the profile is Intermediate", "Default VersionTLS12 9", Request{}, nil},
		{"the APIServer's is inherited, and not lowered", "APIServer VersionTLS13 3", Request{}, modern},
		{"but it is raised", "APIServer VersionTLS13 9", Request{Bounds: between(tls13, tls13)}, &configv1.APIServer{}},
		{"a profile of its own overrules the APIServer's, and is lowered", "Spec VersionTLS12 9", Request{Profile: ofType("Modern")}, modern},
		{"a raw version overrules both", "Spec VersionTLS11 9", Request{Raw: Settings{MinVersion: tls10}}, modern},
		{"raw suites leave an inherited version alone", "APIServer VersionTLS13 1", Request{Raw: Settings{CipherSuites: []string{http2Suite.IANA}}}, modern},
	} {
		t.Run(test.name, func(t *testing.T) {
			result, source, err := test.request.Resolve(test.apiServer)
			if got := fmt.Sprint(source, " ", result.Kubelet.MinVersion, " ", len(result.Kubelet.CipherSuites)); got != test.want || err != nil {
				t.Errorf("got %q and %v, want %q", got, err, test.want)
			}
		})
	}
}
