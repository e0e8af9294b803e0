package handshake

import (
	"crypto/tls"
	"encoding/asn1"
	"time"

	"golang.org/x/crypto/cryptobyte"
	tags "golang.org/x/crypto/cryptobyte/asn1"

	"github.com/posture-operator/posture/internal/tlsprofile"
)

// keysByOID are the algorithms of public keys.
var keysByOID = map[string]tlsprofile.Key{
	"1.2.840.113549.1.1.1":  tlsprofile.KeyRSA,
	"1.2.840.113549.1.1.10": tlsprofile.KeyRSAPSS,
	"1.2.840.10045.2.1":     tlsprofile.KeyECDSA,
	"1.3.101.112":           tlsprofile.KeyEdDSA,
	"1.3.101.113":           tlsprofile.KeyEdDSA,
}

// curvesByOID are the groups' numbers of the curves that certificates use.
var curvesByOID = map[string]uint16{
	"1.3.132.0.33":          21, // secp224r1
	"1.3.132.0.10":          22, // secp256k1
	"1.2.840.10045.3.1.7":   23, // secp256r1
	"1.3.132.0.34":          24, // secp384r1
	"1.3.132.0.35":          25, // secp521r1
	"1.3.36.3.3.2.8.1.1.7":  26, // brainpoolP256r1
	"1.3.36.3.3.2.8.1.1.11": 27, // brainpoolP384r1
	"1.3.36.3.3.2.8.1.1.13": 28, // brainpoolP512r1
}

type certificate struct {
	tlsprofile.Certificate

	// curve is the group of an ECDSA key, or zero.
	curve uint16
}

// parseCertificateMessage returns the server's own certificate, which comes first.
func parseCertificateMessage(body cryptobyte.String, version uint16) (*certificate, error) {
	var context, chain, first cryptobyte.String
	ok := (version < tls.VersionTLS13 || body.ReadUint8LengthPrefixed(&context)) &&
		body.ReadUint24LengthPrefixed(&chain) &&
		chain.ReadUint24LengthPrefixed(&first)
	if !ok {
		return nil, malformed("certificate")
	}
	return parseCertificate(first)
}

// parseCertificate reads only the dates and the type of key. crypto/x509 refuses a whole certificate for a negative
// serial number or a curve that it lacks, which other clients accept.
func parseCertificate(der cryptobyte.String) (*certificate, error) {
	var (
		parsed                                     certificate
		whole, signed, validity, key, keyAlgorithm cryptobyte.String
		keyOID, curveOID                           asn1.ObjectIdentifier
	)
	ok := der.ReadASN1(&whole, tags.SEQUENCE) &&
		whole.ReadASN1(&signed, tags.SEQUENCE) &&
		signed.SkipOptionalASN1(tags.Tag(0).Constructed().ContextSpecific()) && // The version.
		signed.SkipASN1(tags.INTEGER) && // The serial number.
		signed.SkipASN1(tags.SEQUENCE) && // The signature's algorithm.
		signed.SkipASN1(tags.SEQUENCE) && // The issuer.
		signed.ReadASN1(&validity, tags.SEQUENCE) &&
		readTime(&validity, &parsed.NotBefore) &&
		readTime(&validity, &parsed.NotAfter) &&
		signed.SkipASN1(tags.SEQUENCE) && // The subject.
		signed.ReadASN1(&key, tags.SEQUENCE) &&
		key.ReadASN1(&keyAlgorithm, tags.SEQUENCE) &&
		keyAlgorithm.ReadASN1ObjectIdentifier(&keyOID)
	if !ok {
		return nil, malformed("certificate")
	}
	parsed.Key = keysByOID[keyOID.String()]
	if keyAlgorithm.ReadASN1ObjectIdentifier(&curveOID) {
		parsed.curve = curvesByOID[curveOID.String()]
	}
	return &parsed, nil
}

func readTime(from *cryptobyte.String, into *time.Time) bool {
	read := from.ReadASN1GeneralizedTime
	if from.PeekASN1Tag(tags.UTCTime) {
		read = from.ReadASN1UTCTime
	}
	ok := read(into)
	*into = into.UTC()
	return ok
}
