package cli_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestABadFlagOfRunIsABadCommandLine(t *testing.T) {
	for _, flag := range []string{
		"--cert-validity 1s", "--ca-validity 1s", "--webhook-url http://example.com", "--webhook-bind-address 9443", "--no-such-flag",
		"--metrics-bind-address 8443", "--health-probe-bind-address 8081", "--pprof-bind-address localhost",
	} {
		g, r := NewWithT(t), run(t, "", "posture run "+flag)
		g.Expect(r.code).To(Equal(2), flag)
		g.Expect(r.err).To(ContainSubstring(strings.Fields(flag)[0]))
	}
}
