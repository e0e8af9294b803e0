// Package handshake finds out which TLS versions and cipher suites a server accepts, by asking it.
package handshake

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
)

// Versions are those that are tried, oldest first.
func Versions() []uint16 {
	return []uint16{tls.VersionTLS10, tls.VersionTLS11, tls.VersionTLS12, tls.VersionTLS13}
}

// Server is what one server accepts.
type Server struct {
	// Suites holds each accepted version's suites, in order of their numbers. For TLS 1.3 it holds only the one that
	// the server chose: Go, and so a kubelet, lets nobody narrow that version's.
	Suites map[uint16][]uint16
	// Keys are the algorithms of the certificates that it showed.
	Keys []x509.PublicKeyAlgorithm
}

// Probe shakes hands with a server until it has seen all that it accepts of the suites that Go implements. Anything
// but an acceptance or an outright refusal is an error: a dropped connection says nothing about a suite.
func Probe(ctx context.Context, address string) (Server, error) {
	server := Server{Suites: map[uint16][]uint16{}}
	for _, version := range Versions() {
		// Each round takes the server's choice off the offer, so n suites cost n+1 handshakes.
		for offer := suitesOf(version); len(offer) > 0; {
			state, err := shake(ctx, address, version, offer)
			if err != nil {
				return Server{}, err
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
		return Server{}, errors.New("it refused every version and suite")
	}
	return server, nil
}

func suitesOf(version uint16) []uint16 {
	var ids []uint16
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		if slices.Contains(suite.SupportedVersions, version) {
			ids = append(ids, suite.ID)
		}
	}
	return ids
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
