// Package handshake finds out which TLS versions and cipher suites a server accepts, by asking it.
package handshake

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/tlsprofile"
)

// Probe shakes hands with a server until it has seen all that it accepts of the suites that Go implements. Anything
// but an acceptance or an outright refusal is an error: a dropped connection says nothing about a suite.
func Probe(ctx context.Context, address string) (tlsprofile.Server, error) {
	server := tlsprofile.Server{Suites: map[uint16][]uint16{}}
	for version := uint16(tls.VersionTLS10); version <= tls.VersionTLS13; version++ {
		// Each round takes the server's choice off the offer, so n suites cost n+1 handshakes.
		for offer := tlsprofile.GoSuites(version); len(offer) > 0; {
			state, err := shake(ctx, address, version, offer)
			if err != nil {
				return tlsprofile.Server{}, err
			}
			if state == nil {
				break
			}
			server.Suites[version] = append(server.Suites[version], state.CipherSuite)
			if key := state.PeerCertificates[0].PublicKeyAlgorithm; !slices.Contains(server.Keys, key) {
				server.Keys = append(server.Keys, key)
			}
			if version == tls.VersionTLS13 {
				break
			}
			offer = slices.DeleteFunc(offer, func(id uint16) bool { return id == state.CipherSuite })
		}
		slices.Sort(server.Suites[version])
	}
	if len(server.Suites) == 0 {
		return tlsprofile.Server{}, errors.New("it refused every version and suite")
	}
	return server, nil
}

// shake returns what the server agreed to, or nil if it refused.
func shake(ctx context.Context, address string, version uint16, offer []uint16) (*tls.ConnectionState, error) {
	var agreed *tls.ConnectionState
	dialer := tls.Dialer{Config: &tls.Config{
		MinVersion: version, MaxVersion: version, CipherSuites: offer,
		InsecureSkipVerify: true, //nolint:gosec // Nothing is sent, and many kubelets sign their own certificates.
		// The server has chosen by now, even if it goes on to demand a client certificate.
		VerifyConnection: func(state tls.ConnectionState) error {
			agreed = &state
			return nil
		},
	}}
	connection, err := dialer.DialContext(ctx, "tcp", address)
	if err == nil {
		_ = connection.Close()
	}
	switch {
	case agreed != nil, isRefusal(err):
		return agreed, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return nil, failure.Err
	}
	return nil, fmt.Errorf("handshake at %s: %w", tls.VersionName(version), err)
}

// isRefusal knows the alerts that turn an offer down, and the answer of a server that wants an older version.
// crypto/tls exports no type for either.
func isRefusal(err error) bool {
	return slices.ContainsFunc([]string{
		"remote error: tls: handshake failure", "remote error: tls: protocol version not supported",
		"remote error: tls: insufficient security level", "tls: server selected unsupported protocol version",
	}, func(refusal string) bool { return err != nil && strings.HasPrefix(err.Error(), refusal) })
}
