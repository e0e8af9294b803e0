package handshake

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/internal/tlsprofile"
)

// shortList is how many suites every server reads. Some read only 64 or 128, and a hello adds one for renegotiation.
const shortList = 63

// survey finds what a server accepts from clients that give one name, or none. It works by elimination: it offers
// everything, takes the server's choice off the offer, and asks again until the server refuses.
type survey struct {
	address, serverName string
	// patience is how long to wait for the answer to a long list, before a shorter one is tried.
	patience time.Duration

	// reads is how far into a list of suites the server is known to read, by the furthest that it chose.
	reads int
	// mayChoke is true once a list longer than that got no acceptance. No such list is sent again.
	mayChoke bool
	// keyCurves are the groups of its ECDSA keys, with zero for one that is not known.
	keyCurves []uint16
	// unseenKeys are the signature schemes of the keys that it has not shown at TLS 1.3.
	unseenKeys [][]uint16
	server     tlsprofile.Server
}

func newSurvey(address, serverName string, timeout time.Duration) *survey {
	return &survey{
		address: address, serverName: serverName, patience: timeout / 4,
		reads: shortList, unseenKeys: slices.Clone(schemesByKey),
	}
}

// run goes on to the other versions after an unclear answer, since they may show that the server differs.
func (s *survey) run(ctx context.Context) (tlsprofile.Server, []error) {
	var failures []error
	for _, version := range slices.Backward(tlsprofile.KnownVersions) {
		err := s.askFor(ctx, version)
		if isUnreachable(err) {
			failures = append(failures, err)
			break
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("handshake at %s: %w", tls.VersionName(version), err))
		}
	}
	s.server.Time = time.Now()
	return s.server, failures
}

func (s *survey) askFor(ctx context.Context, version uint16) error {
	if version == tls.VersionTLS13 {
		return s.askForTLS13(ctx)
	}
	if err := s.findSuites(ctx, version, likeliestLast(tlsprofile.KnownSuites(version))); err != nil {
		return err
	}
	return s.findCurves(ctx, version)
}

// likeliestLast moves the two suites that nearly every server has to the end. By choosing one, a server shows that it
// reads the whole list.
func likeliestLast(suites []uint16) []uint16 {
	likeliest := []uint16{tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256}
	return append(without(suites, likeliest...), likeliest...)
}

// ask sends one hello, and records what the server chose, unless it then took that back.
func (s *survey) ask(ctx context.Context, h hello) (reply, error) {
	h.serverName = s.serverName
	var patience time.Duration
	if len(h.suites) > s.reads {
		patience = s.patience
	}
	got, err := exchange(ctx, s.address, h, patience)
	if !got.chose || refusesOffer(err) || cannotSign(h.version, err) {
		return got, err
	}
	s.server.AddSuite(h.version, got.suite)
	if got.group != nil {
		s.server.AddGroup(*got.group)
	}
	if got.certificate != nil {
		s.server.AddCertificate(got.certificate.Certificate)
		curve := got.certificate.curve
		if got.certificate.Key == tlsprofile.KeyECDSA && !slices.Contains(s.keyCurves, curve) {
			s.keyCurves = append(s.keyCurves, curve)
		}
	}
	s.unseenKeys = slices.DeleteFunc(s.unseenKeys, func(schemes []uint16) bool {
		return slices.Contains(schemes, got.scheme)
	})
	return got, err
}

// findSuites asks for some suites at a version before TLS 1.3.
func (s *survey) findSuites(ctx context.Context, version uint16, left []uint16) error {
	for len(left) > 0 {
		offer := left
		if s.mayChoke {
			offer = left[:min(len(left), s.reads)]
		}
		got, err := s.ask(ctx, hello{version: version, suites: offer, groups: allGroups})
		switch {
		case err == nil, got.chose && (refusesOffer(err) || cannotSign(version, err)):
			s.reads = max(s.reads, slices.Index(offer, got.suite)+1)
			left = without(left, got.suite)
		case isUnreachable(err):
			return err
		case refusesVersion(err) && len(s.server.Suites[version]) == 0:
			return nil
		case len(offer) > s.reads:
			// It may have failed on the length, or have refused a list of which it read only the beginning.
			s.mayChoke = true
		case refusesOffer(err):
			left = left[len(offer):]
		case cannotSign(version, err):
			if err := s.findSuitesByKey(ctx, version, offer); err != nil {
				return err
			}
			left = left[len(offer):]
		default:
			return err
		}
	}
	return nil
}

// findSuitesByKey asks again for the suites of each kind of key apart. A server that cannot use the key of the suite
// which it prefers may still take a suite that needs another key, or none.
func (s *survey) findSuitesByKey(ctx context.Context, version uint16, offer []uint16) error {
	// A suite belongs to the first of these that its name holds.
	marks := []string{"_ECDSA_", "_DSS_", "DHE_RSA_", "_RSA_", ""}
	byKey := make([][]uint16, len(marks))
	for _, suite := range offer {
		kind := slices.IndexFunc(marks, func(mark string) bool {
			return strings.Contains(tlsprofile.SuiteName(suite), mark)
		})
		byKey[kind] = append(byKey[kind], suite)
	}
	for _, suites := range byKey {
		if len(suites) == len(offer) {
			return nil // They are of one kind, and so this was their refusal.
		}
		if err := s.findSuites(ctx, version, suites); err != nil {
			return err
		}
	}
	return nil
}

// findCurves asks for the groups that no later version has shown. Before TLS 1.3, only some suites use one, and a hello
// of SSLv3 cannot name any.
func (s *survey) findCurves(ctx context.Context, version uint16) error {
	suites := slices.DeleteFunc(slices.Clone(s.server.Suites[version]), func(suite uint16) bool {
		return !usesCurve(suite)
	})
	if len(suites) == 0 || version == tlsprofile.VersionSSL30 {
		return nil
	}
	// OpenSSL uses an ECDSA key only if its curve is offered too.
	if slices.Contains(s.keyCurves, 0) {
		return errors.New("its key is on a curve that posture does not know, so its groups cannot be asked for")
	}
	if len(s.keyCurves) > 0 {
		if err := s.findGroups(ctx, version, suites, s.keyCurves); err != nil {
			return err
		}
	}
	return s.findGroups(ctx, version, suites, nil)
}

// findGroups offers the groups that have not been seen, followed by some that stay on offer, until it sees no new one.
func (s *survey) findGroups(ctx context.Context, version uint16, suites, staying []uint16) error {
	for {
		seen := len(s.server.Groups)
		groups := append(without(s.unseenGroups(), staying...), staying...)
		if len(groups) == 0 {
			return nil
		}
		_, err := s.ask(ctx, hello{version: version, suites: suites, groups: groups})
		if refusesOffer(err) {
			return nil
		}
		if err != nil || len(s.server.Groups) == seen {
			return err
		}
	}
}

func (s *survey) unseenGroups() []uint16 { return without(allGroups, numbersOf(s.server.Groups)...) }

func (s *survey) askForTLS13(ctx context.Context) error {
	if err := s.findSuitesOfTLS13(ctx); err != nil {
		return err
	}
	suites := slices.Clone(s.server.Suites[tls.VersionTLS13])
	if len(suites) == 0 {
		return nil
	}
	if err := s.findGroups(ctx, tls.VersionTLS13, suites, nil); err != nil {
		return err
	}
	return s.findCertificatesOfTLS13(ctx)
}

// findSuitesOfTLS13 saves handshakes: while it expects the server to take another suite, it asks for a new group too.
func (s *survey) findSuitesOfTLS13(ctx context.Context) error {
	const version = tls.VersionTLS13
	left := tlsprofile.KnownSuites(version)
	askForBoth := true
	for len(left) > 0 {
		groups := allGroups
		if askForBoth && slices.ContainsFunc(left, canDecrypt) {
			groups = s.unseenGroups()
		}
		got, err := s.ask(ctx, hello{version: version, suites: left, groups: groups})
		switch {
		case err == nil:
			left = without(left, got.suite)
		case refusesVersion(err) && len(s.server.Suites[version]) == 0:
			return nil
		case !refusesOffer(err):
			return err
		case len(groups) < len(allGroups):
			askForBoth = false // It may have refused only the groups.
		case got.chose:
			left = without(left, got.suite)
		default:
			return nil
		}
	}
	return nil
}

// findCertificatesOfTLS13 asks for each kind of key in turn, since no suite of this version picks one.
func (s *survey) findCertificatesOfTLS13(ctx context.Context) error {
	suites := s.server.Suites[tls.VersionTLS13]
	groups := numbersOf(s.server.Groups)
	suite := slices.IndexFunc(suites, canDecrypt)
	group := slices.IndexFunc(groups, canExchangeKeys)
	if suite < 0 || group < 0 {
		return errors.New("its certificate is encrypted with a suite or group that posture cannot read")
	}
	for len(s.unseenKeys) > 0 {
		unseen := len(s.unseenKeys)
		_, err := s.ask(ctx, hello{
			version: tls.VersionTLS13, suites: []uint16{suites[suite]}, groups: []uint16{groups[group]},
			schemes: slices.Concat(s.unseenKeys...),
		})
		if err != nil && !refusesOffer(err) {
			return err
		}
		if len(s.unseenKeys) == unseen {
			break
		}
	}
	if len(s.unseenKeys) == len(schemesByKey) {
		return errors.New("it showed no certificate")
	}
	return nil
}

// without returns a copy of some numbers that lacks some others.
func without(numbers []uint16, others ...uint16) []uint16 {
	return slices.DeleteFunc(slices.Clone(numbers), func(number uint16) bool { return slices.Contains(others, number) })
}
