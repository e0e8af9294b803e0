package handshake

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/cryptobyte"

	"github.com/posture-operator/posture/internal/tlsprofile"
)

// The types of handshake messages.
const (
	messageClientHello       = 1
	messageServerHello       = 2
	messageCertificate       = 11
	messageServerKeyExchange = 12
	messageServerHelloDone   = 14
	messageCertificateVerify = 15
	messageFinished          = 20
)

// retryRandom marks the ServerHello that asks for the key of another group.
var retryRandom = sha256.Sum256([]byte("HelloRetryRequest"))

// reply is what a server made of a hello.
type reply struct {
	// chose means that it answered at the hello's version, with suite.
	chose bool
	suite uint16
	// group and certificate are nil if the suite uses none, or if the answer did not get that far.
	group       *tlsprofile.Group
	certificate *certificate
	// scheme is the signature scheme, at TLS 1.3 only.
	scheme uint16
}

// readReply reads all that a server sends before it needs to hear from the client again.
func readReply(r *messageReader, h hello, sent []byte) (reply, error) {
	first, err := r.next()
	if err != nil {
		return reply{}, err
	}
	answer, ok := parseServerHello(first)
	switch {
	case !ok:
		return reply{}, malformed("ServerHello")
	case answer.version < h.version && answer.version >= tlsprofile.VersionSSL30:
		return reply{}, errOlder
	case answer.version != h.version:
		return reply{}, fmt.Errorf("it chose the version %s, which was not offered", tls.VersionName(answer.version))
	case !slices.Contains(h.suites, answer.suite):
		return reply{}, fmt.Errorf("it chose the suite 0x%04X, which was not offered", answer.suite)
	}
	got := reply{chose: true, suite: answer.suite}
	if h.version < tls.VersionTLS13 {
		err = got.readUntil(messageServerHelloDone, r, h)
		return got, err
	}

	if answer.group == 0 {
		return got, errors.New("it named no key exchange group")
	}
	if err := got.setGroup(answer.group); err != nil {
		return got, err
	}
	if answer.isRetry || !canDecrypt(answer.suite) || !canExchangeKeys(answer.group) {
		return got, nil
	}
	r.decrypter, err = newDecrypter(answer, slices.Concat(sent, first.whole))
	if err == nil {
		err = got.readUntil(messageFinished, r, h)
	}
	return got, err
}

func (got *reply) readUntil(last uint8, r *messageReader, h hello) error {
	for {
		m, err := r.next()
		if err != nil {
			return err
		}
		switch m.kind {
		case messageCertificate:
			got.certificate, err = parseCertificateMessage(m.body, h.version)
		case messageServerKeyExchange:
			err = got.parseKeyExchange(m.body)
		case messageCertificateVerify:
			if !m.body.ReadUint16(&got.scheme) {
				err = malformed("CertificateVerify")
			}
		case last:
			return got.checkWhole()
		}
		if err != nil {
			return err
		}
	}
}

// checkWhole refuses an answer that leaves out what its suite needs, since that part would go unjudged.
func (got *reply) checkWhole() error {
	name := tlsprofile.SuiteName(got.suite)
	needsNoCertificate := slices.ContainsFunc(
		[]string{"_anon_", "TLS_PSK_", "DHE_PSK_", "SRP_SHA_WITH_", "_KRB5_", "_ECCPWD_", "TLS_NULL_"},
		func(mark string) bool { return strings.Contains(name, mark) })
	switch {
	case got.certificate == nil && !needsNoCertificate:
		return errors.New("it showed no certificate")
	case got.group == nil && usesCurve(got.suite):
		return errors.New("it named no key exchange group")
	default:
		return nil
	}
}

// usesCurve reports whether a suite from before TLS 1.3 has a curve in its ServerKeyExchange.
func usesCurve(suite uint16) bool {
	name := tlsprofile.SuiteName(suite)
	return strings.HasPrefix(name, "TLS_ECDHE_") || strings.HasPrefix(name, "TLS_ECDH_anon_")
}

func (got *reply) parseKeyExchange(body cryptobyte.String) error {
	const explicitPrime, explicitChar2, named = 1, 2, 3
	if !usesCurve(got.suite) {
		return nil
	}
	var (
		hint  cryptobyte.String
		form  uint8
		group uint16
	)
	hasHint := strings.Contains(tlsprofile.SuiteName(got.suite), "_PSK_")
	if hasHint && !body.ReadUint16LengthPrefixed(&hint) || !body.ReadUint8(&form) || !body.ReadUint16(&group) {
		return malformed("ServerKeyExchange")
	}
	switch form {
	case named:
		return got.setGroup(group)
	case explicitPrime, explicitChar2:
		return got.setGroup(0xFF00 + uint16(form)) // IANA gives each of these forms a group's number.
	default:
		return malformed("ServerKeyExchange")
	}
}

func (got *reply) setGroup(number uint16) error {
	at := slices.Index(allGroups, number)
	if at < 0 {
		return fmt.Errorf("it chose the group %d, which was not offered", number)
	}
	got.group = &tlsprofile.KnownGroups[at]
	return nil
}

type serverHello struct {
	version, suite uint16
	// The rest is of TLS 1.3. A retry has a group, but no share.
	isRetry bool
	group   uint16
	share   cryptobyte.String
}

func parseServerHello(m message) (answer serverHello, ok bool) {
	var (
		random              []byte
		session, extensions cryptobyte.String
	)
	ok = m.kind == messageServerHello &&
		m.body.ReadUint16(&answer.version) &&
		m.body.ReadBytes(&random, 32) &&
		m.body.ReadUint8LengthPrefixed(&session) &&
		m.body.ReadUint16(&answer.suite) &&
		m.body.Skip(1) && // The compression method.
		(m.body.Empty() || m.body.ReadUint16LengthPrefixed(&extensions))
	answer.isRetry = bytes.Equal(random, retryRandom[:])
	for ok && !extensions.Empty() {
		var (
			kind    uint16
			content cryptobyte.String
		)
		ok = extensions.ReadUint16(&kind) && extensions.ReadUint16LengthPrefixed(&content)
		switch kind {
		case extensionSupportedVersions:
			ok = content.ReadUint16(&answer.version)
		case extensionKeyShare:
			ok = content.ReadUint16(&answer.group) &&
				(answer.isRetry || content.ReadUint16LengthPrefixed(&answer.share))
		}
	}
	return answer, ok
}
