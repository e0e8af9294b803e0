// Package handshake finds out which TLS versions, cipher suites and key exchange groups a server accepts, by asking it.
package handshake

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/internal/tlsprofile"
)

// Target is a server.
type Target struct {
	// Address is HOST:PORT.
	Address string
	// ServerName is the name to ask for, if that is not the address's host.
	ServerName string
}

// Probe shakes hands with a server until it has seen all that it accepts of the suites and groups that Go implements.
// Anything but an acceptance or an outright refusal is an error: a dropped connection says nothing about a suite.
func Probe(ctx context.Context, target Target, timeout time.Duration) (tlsprofile.Server, error) {
	if target.Address == "" {
		return tlsprofile.Server{}, errors.New("it reports no address")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s", timeout))
	defer cancel()
	server := tlsprofile.Server{Suites: map[uint16][]uint16{}}
	var latest uint16
	for version := uint16(tls.VersionTLS10); version <= tls.VersionTLS13; version++ {
		if err := target.findSuites(ctx, version, &server); err != nil {
			return tlsprofile.Server{}, err
		}
		if len(server.Suites[version]) > 0 {
			latest = version
		}
	}
	if latest == 0 {
		return tlsprofile.Server{}, errors.New("it refused every version and suite")
	}
	if err := target.findGroups(ctx, latest, &server); err != nil {
		return tlsprofile.Server{}, err
	}
	return server, nil
}

// findSuites takes the server's choice off the offer in each round, so n suites cost n+1 handshakes.
func (t Target) findSuites(ctx context.Context, version uint16, server *tlsprofile.Server) error {
	for offer := tlsprofile.GoSuites(version); len(offer) > 0; {
		state, err := t.shake(ctx, version, offer, nil)
		if state == nil {
			return err
		}
		server.Suites[version] = append(server.Suites[version], state.CipherSuite)
		slices.Sort(server.Suites[version])
		certificate := state.PeerCertificates[0]
		if !slices.Contains(server.Keys, certificate.PublicKeyAlgorithm) {
			server.Keys = append(server.Keys, certificate.PublicKeyAlgorithm)
		}
		if server.Expires.IsZero() || certificate.NotAfter.Before(server.Expires) {
			server.Expires = certificate.NotAfter
		}
		if version == tls.VersionTLS13 {
			break
		}
		offer = slices.DeleteFunc(offer, func(id uint16) bool { return id == state.CipherSuite })
	}
	return nil
}

// findGroups offers each group alone. Below TLS 1.3, only the ECDHE suites use one.
func (t Target) findGroups(ctx context.Context, version uint16, server *tlsprofile.Server) error {
	offer := slices.DeleteFunc(slices.Clone(server.Suites[version]), func(id uint16) bool {
		return strings.HasPrefix(tls.CipherSuiteName(id), "TLS_RSA_")
	})
	for _, group := range tlsprofile.Groups {
		if len(offer) == 0 || group.PostQuantum() && version < tls.VersionTLS13 {
			continue
		}
		state, err := t.shake(ctx, version, offer, []tls.CurveID{group.CurveID()})
		if err != nil {
			return err
		}
		if state != nil {
			server.Groups = append(server.Groups, group)
		}
	}
	return nil
}

// shake returns what the server agreed to, or nil if it refused.
func (t Target) shake(ctx context.Context, version uint16, suites []uint16, groups []tls.CurveID) (*tls.ConnectionState, error) {
	var agreed *tls.ConnectionState
	dialer := tls.Dialer{Config: &tls.Config{
		MinVersion: version, MaxVersion: version, CipherSuites: suites, CurvePreferences: groups, ServerName: t.ServerName,
		InsecureSkipVerify: true, //nolint:gosec // Nothing is sent, and many kubelets sign their own certificates.
		// The server has chosen by now, even if it goes on to demand a client certificate.
		VerifyConnection: func(state tls.ConnectionState) error {
			agreed = &state
			return nil
		},
	}}
	connection, err := dialer.DialContext(ctx, "tcp", t.Address)
	if err == nil {
		_ = connection.Close()
	}
	switch {
	case agreed != nil, isRefusal(version, err):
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
func isRefusal(version uint16, err error) bool {
	refusals := []string{
		"remote error: tls: handshake failure", "remote error: tls: protocol version not supported",
		"remote error: tls: insufficient security level", "tls: server selected unsupported protocol version",
	}
	if version < tls.VersionTLS12 {
		// OpenSSL 3 answers so by default, since it will not sign with the SHA-1 that these versions need.
		refusals = append(refusals, "remote error: tls: internal error")
	}
	return slices.ContainsFunc(refusals, func(refusal string) bool { return err != nil && strings.HasPrefix(err.Error(), refusal) })
}
