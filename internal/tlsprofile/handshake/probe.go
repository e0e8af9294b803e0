// Package handshake finds out which TLS versions, cipher suites and key exchange groups a server accepts, by asking it.
//
// It writes its own ClientHellos, since crypto/tls can ask only for what it implements, which leaves out most of what
// is weak. It reads the server's first answer and hangs up, so no handshake is finished and no data is sent.
package handshake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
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

// name is what a client would ask for. It is empty for an IP address, which TLS does not allow as a name.
func (t Target) name() string {
	host, _, _ := net.SplitHostPort(t.Address) // Dialing reports a bad address.
	name := cmp.Or(t.ServerName, host)
	if _, err := netip.ParseAddr(name); err == nil {
		return ""
	}
	return strings.TrimSuffix(name, ".")
}

// Probe shakes hands with a server until it has seen all that it accepts, with its name and without. Anything but an
// acceptance or an outright refusal is an error: a dropped connection says nothing about a suite. With an error, the
// result holds what was seen all the same.
func Probe(ctx context.Context, target Target, timeout time.Duration) (tlsprofile.Server, error) {
	if target.Address == "" {
		return tlsprofile.Server{}, errors.New("it reports no address")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s", timeout))
	defer cancel()

	// Without the name comes first, so that a server which goes down halfway is not taken to demand its name.
	server, failures := newSurvey(target.Address, "", timeout).run(ctx)
	if target.name() != "" && !slices.ContainsFunc(failures, isUnreachable) {
		withoutName := server
		failuresWithoutName := failures
		server, failures = newSurvey(target.Address, target.name(), timeout).run(ctx)
		server.WithoutName = &withoutName
		if !demandsName(withoutName, failuresWithoutName) {
			for _, failure := range failuresWithoutName {
				failures = append(failures, fmt.Errorf("with no server name, %w", failure))
			}
		}
	}
	switch {
	case len(failures) > 0:
		return server, failures[0]
	case len(server.Suites) == 0:
		return server, errors.New("it refused every version and suite")
	default:
		return server, nil
	}
}

// demandsName reports whether a server turned away every hello that had no name, before it chose anything. A front end
// that routes by name does so with any alert, or without a word.
func demandsName(withoutName tlsprofile.Server, failures []error) bool {
	for _, failure := range failures {
		_, isAlert := errors.AsType[alert](failure)
		if !isAlert && !errors.Is(failure, errHungUp) {
			return false
		}
	}
	return len(withoutName.Suites) == 0
}

// unreachableError is a failure after which no other hello is worth sending.
type unreachableError struct{ error }

func (e unreachableError) Unwrap() error { return e.error }

func isUnreachable(err error) bool {
	_, is := errors.AsType[unreachableError](err)
	return is
}

// exchange sends a hello on a new connection. With an error, the reply holds what came before it. A patience of zero
// waits as long as the context does.
func exchange(ctx context.Context, address string, h hello, patience time.Duration) (reply, error) {
	message, err := h.marshal()
	if err != nil {
		return reply{}, err
	}
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return reply{}, unreachableError{dialFailure(ctx, err)}
	}
	defer connection.Close()
	stop := context.AfterFunc(ctx, func() { _ = connection.Close() })
	defer stop()
	if patience > 0 {
		_ = connection.SetDeadline(time.Now().Add(patience)) // It fails only once the connection is closed.
	}

	// If the server has hung up already, reading says so, or finds its alert.
	_, _ = connection.Write(h.record(message))
	got, err := readReply(newMessageReader(connection), h, message)
	if err != nil && ctx.Err() != nil {
		err = unreachableError{context.Cause(ctx)}
	}
	return got, err
}

// dialFailure leaves out the address, so that servers which fail alike can be listed together.
func dialFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Err
	}
	return err
}
