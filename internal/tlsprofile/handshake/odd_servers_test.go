package handshake_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/tlsprofile"
	"github.com/posture-operator/posture/internal/tlsprofile/handshake"
	"github.com/posture-operator/posture/test/tlsserver"
)

// clientHello is the record that holds one.
type clientHello []byte

const suitesAt = 5 + 4 + 2 + 32 + 1 + 2

func (h clientHello) version() uint16 { return binary.BigEndian.Uint16(h[9:]) }

func (h clientHello) suites() (suites []uint16) {
	length := int(binary.BigEndian.Uint16(h[suitesAt-2:]))
	for pair := range slices.Chunk(h[suitesAt:suitesAt+length], 2) {
		suites = append(suites, binary.BigEndian.Uint16(pair))
	}
	return suites
}

func (h clientHello) hasName() bool { return bytes.Contains(h, []byte(serverName)) }

const serverName = "shop.example.com"

// standIn answers each hello with some bytes, and hangs up. It stands in for the servers that cannot run here.
func standIn(t *testing.T, answer func(clientHello) []byte) string {
	return tlsserver.Serve(t, func(connection net.Conn) {
		header := make([]byte, 5)
		_, noHeader := io.ReadFull(connection, header)
		body := make([]byte, binary.BigEndian.Uint16(header[3:]))
		_, noBody := io.ReadFull(connection, body)
		if errors.Join(noHeader, noBody) == nil {
			_, _ = connection.Write(answer(slices.Concat(header, body)))
		}
	})
}

// forward returns all that a real server says to a hello.
func forward(address string, hello clientHello) []byte {
	to, _ := net.ResolveTCPAddr("tcp", address)
	connection, err := net.DialTCP("tcp", nil, to)
	if err != nil {
		return nil
	}
	defer connection.Close()
	_, _ = connection.Write(hello)
	_ = connection.CloseWrite()
	answer, _ := io.ReadAll(connection)
	return answer
}

func fatalAlert(reason byte) []byte { return []byte{21, 3, 1, 0, 2, 2, reason} }

const handshakeFailure, decodeError, protocolVersion, internalError, unrecognizedName = 40, 50, 70, 80, 112

// chooses is a ServerHello and a ServerHelloDone, which is a whole answer for a suite with a pre-shared key.
func chooses(version, suite uint16) []byte {
	record := binary.BigEndian.AppendUint16([]byte{22, 3, 0, 0, 46, 2, 0, 0, 38}, version)
	record = binary.BigEndian.AppendUint16(append(record, make([]byte, 33)...), suite)
	return append(record, 0, 14, 0, 0, 0)
}

const pskRC4, pskChaCha = 0x008A, 0xCCAB

// dheRSACamellia is close enough to pskRC4 to be in the same short list.
const dheRSACamellia = 0x0088

func TestSSLv3IsSeen(t *testing.T) {
	good := tlsserver.Start(t, x509.ECDSA, tlsserver.Intermediate())
	server := probeAddress(t, standIn(t, func(hello clientHello) []byte {
		switch {
		case hello.version() != tlsprofile.VersionSSL30:
			return forward(good, hello)
		case slices.Contains(hello.suites(), pskRC4):
			return chooses(tlsprofile.VersionSSL30, pskRC4)
		default:
			return fatalAlert(handshakeFailure)
		}
	}))
	NewWithT(t).Expect(server.Differences(intermediate(t))).To(ConsistOf("accepts SSLv3, below the minimum of TLS 1.2"))
}

// OpenSSL 3.0 answers so at its default security level. Later ones refuse the version.
func TestASuiteIsFoundBehindOneThatTheServerCannotSignFor(t *testing.T) {
	server := probeAddress(t, standIn(t, func(hello clientHello) []byte {
		switch {
		case hello.version() != tls.VersionTLS10:
			return fatalAlert(protocolVersion)
		case slices.Contains(hello.suites(), dheRSACamellia):
			return fatalAlert(internalError)
		case slices.Contains(hello.suites(), pskRC4):
			return chooses(tls.VersionTLS10, pskRC4)
		default:
			return fatalAlert(handshakeFailure)
		}
	}))
	NewWithT(t).Expect(server.Suites).To(Equal(map[uint16][]uint16{tls.VersionTLS10: {pskRC4}}))
}

func TestAServerThatChokesOnLongListsHidesNoSuite(t *testing.T) {
	choose := func(hello clientHello) []byte {
		if hello.version() != tls.VersionTLS12 {
			return fatalAlert(protocolVersion)
		}
		suites := hello.suites()
		for _, suite := range suites[:min(len(suites), 64)] {
			if suite == pskRC4 || suite == pskChaCha {
				return chooses(tls.VersionTLS12, suite)
			}
		}
		return fatalAlert(handshakeFailure)
	}
	for name, choke := range map[string]func(clientHello) []byte{
		"it reads only the beginning": choose,
		"it hangs up":                 func(clientHello) []byte { return nil },
		"it says that it cannot read": func(clientHello) []byte { return fatalAlert(decodeError) },
		"it seems to refuse":          func(clientHello) []byte { return fatalAlert(handshakeFailure) },
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			server := probeAddress(t, standIn(t, func(hello clientHello) []byte {
				length := len(hello) - 5
				if length >= 256 && length < 512 && hello.version() > tlsprofile.VersionSSL30 {
					t.Errorf("some load balancers hang on a hello of %d bytes", length)
				}
				if len(hello.suites()) > 64 {
					return choke(hello)
				}
				return choose(hello)
			}))
			g.Expect(server.Suites).To(Equal(map[uint16][]uint16{tls.VersionTLS12: {pskRC4, pskChaCha}}))
		})
	}
}

func TestAnUnclearAnswerIsAnError(t *testing.T) {
	good := tlsserver.Start(t, x509.ECDSA, tlsserver.Intermediate())
	for name, c := range map[string]struct {
		version uint16
		answer  []byte
		want    string
	}{
		"no answer to SSLv3": {tlsprofile.VersionSSL30, nil, "handshake at SSLv3: it hung up without an answer"},
		"another protocol":   {tls.VersionTLS10, []byte("HTTP/1.1 400 Bad Request"), "its answer is not TLS"},
		"another alert": {
			tls.VersionTLS11, fatalAlert(decodeError), "remote error: tls: error decoding message",
		},
		"a suite not offered": {
			tls.VersionTLS10, chooses(tls.VersionTLS10, 0xABCD), "the suite 0xABCD, which was not offered",
		},
		"a version not offered": {
			tls.VersionTLS10, chooses(tls.VersionTLS12, pskRC4), "TLS 1.2, which was not offered",
		},
		"no certificate": {tls.VersionTLS10, chooses(tls.VersionTLS10, 0x0001), "it showed no certificate"},
		"endless warnings": {
			tls.VersionTLS10, bytes.Repeat([]byte{21, 3, 1, 0, 2, 1, 112}, 40_000), "is longer than",
		},
	} {
		t.Run(name, func(t *testing.T) {
			address := standIn(t, func(hello clientHello) []byte {
				if hello.version() == c.version {
					return c.answer
				}
				return forward(good, hello)
			})
			_, err := handshake.Probe(t.Context(), handshake.Target{Address: address}, time.Minute)
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c.want)))
		})
	}
}

func TestAnAnswerThatIsCutShortAnywhereIsAnError(t *testing.T) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		config := &tls.Config{MinVersion: version, MaxVersion: version, SessionTicketsDisabled: true}
		good := tlsserver.Start(t, x509.ECDSA, config)
		for length := 1; length < 400; length += 13 {
			address := standIn(t, func(hello clientHello) []byte {
				answer := forward(good, hello)
				return answer[:min(len(answer), length)]
			})
			_, err := handshake.Probe(t.Context(), handshake.Target{Address: address}, time.Minute)
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring("cut short")), "after %d bytes", length)
		}
	}
}

func TestAFrontEndIsAskedWithItsNameAndWithout(t *testing.T) {
	start := func(config *tls.Config) func(clientHello) []byte {
		address := tlsserver.Start(t, x509.ECDSA, config)
		return func(hello clientHello) []byte { return forward(address, hello) }
	}
	says := func(answer []byte) func(clientHello) []byte { return func(clientHello) []byte { return answer } }
	good := start(tlsserver.Intermediate())
	old := start(&tls.Config{MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS10})
	const tooOld = "accepts TLS 1.0, below the minimum of TLS 1.2"
	for name, c := range map[string]struct {
		with, without func(clientHello) []byte
		differences   []string
		failure       string
	}{
		"TLS 1.0 only without": {
			with: good, without: old, differences: []string{tooOld + ", if the client gives no server name"},
		},
		"TLS 1.0 only with":        {with: old, without: good, differences: []string{tooOld}},
		"TLS 1.0 either way":       {with: old, without: old, differences: []string{tooOld}},
		"it demands a name":        {with: good, without: says(fatalAlert(unrecognizedName))},
		"it has no default":        {with: good, without: says(fatalAlert(internalError))},
		"it hangs up on all those": {with: good, without: says(nil)},
		"it breaks off for those": {
			with: good, without: says([]byte{22, 3}), failure: "with no server name, handshake at TLS 1.3",
		},
		"it hangs up on its name": {with: says(nil), without: good, failure: "it hung up"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			address := standIn(t, func(hello clientHello) []byte {
				if hello.hasName() {
					return c.with(hello)
				}
				return c.without(hello)
			})
			target := handshake.Target{Address: address, ServerName: serverName}
			server, err := handshake.Probe(t.Context(), target, time.Minute)
			if c.failure != "" {
				g.Expect(err).To(MatchError(ContainSubstring(c.failure)))
				return
			}
			g.Expect(server.Differences(intermediate(t)), err).To(Equal(c.differences))
		})
	}
}
