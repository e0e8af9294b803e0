package handshake

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/tlsprofile"
	"github.com/posture-operator/posture/test/tlsserver"
)

func FuzzReadReply(f *testing.F) {
	helloFor := func(tls13 bool) hello {
		version := uint16(tls.VersionTLS12)
		if tls13 {
			version = tls.VersionTLS13
		}
		return hello{version: version, suites: tlsprofile.KnownSuites(version), groups: []uint16{uint16(tls.X25519)}}
	}
	g, address := NewWithT(f), tlsserver.Start(f, x509.ECDSA, tlsserver.Intermediate())
	for _, tls13 := range []bool{false, true} {
		h := helloFor(tls13)
		sent, err := h.marshal()
		g.Expect(err).NotTo(HaveOccurred())
		connection, err := net.Dial("tcp", address)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(connection.Write(h.record(sent))).NotTo(BeZero())
		var answer bytes.Buffer
		g.Expect(readReply(newMessageReader(io.TeeReader(connection, &answer)), h, sent)).NotTo(BeZero())
		g.Expect(connection.Close()).To(Succeed())
		f.Add(tls13, sent, answer.Bytes())
	}
	f.Fuzz(func(t *testing.T, tls13 bool, sent, answer []byte) {
		h := helloFor(tls13)
		got, err := readReply(newMessageReader(bytes.NewReader(answer)), h, sent)
		if err == nil && (!got.chose || !slices.Contains(h.suites, got.suite)) {
			t.Errorf("an answer that chose nothing on offer was read as %+v", got)
		}
	})
}
