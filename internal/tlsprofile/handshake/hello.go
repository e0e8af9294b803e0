package handshake

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"slices"

	"golang.org/x/crypto/cryptobyte"

	"github.com/posture-operator/posture/internal/tlsprofile"
)

// The types of extensions.
const (
	extensionServerName           = 0
	extensionSupportedGroups      = 10
	extensionPointFormats         = 11
	extensionSignatureAlgorithms  = 13
	extensionPadding              = 21
	extensionExtendedMasterSecret = 23
	extensionSupportedVersions    = 43
	extensionKeyShare             = 51
)

// secureRenegotiation stands among the suites. Some servers refuse a client that does not send it.
const secureRenegotiation = 0x00FF

// schemesByKey are the signature schemes, with those that use the same kind of key together.
var schemesByKey = [][]uint16{
	{0x0403}, {0x0503}, {0x0603}, // ECDSA on P-256, P-384 and P-521
	{0x0807}, {0x0808}, // Ed25519 and Ed448
	{0x0804, 0x0805, 0x0806, 0x0401, 0x0501, 0x0601}, // RSA
	{0x0809, 0x080A, 0x080B},                         // RSA-PSS
	{0x081A}, {0x081B}, {0x081C},                     // ECDSA on the Brainpool curves
	{0x0904}, {0x0905}, {0x0906}, // ML-DSA
	{0x0708}, // SM2
	{0x0709, 0x070A, 0x070B, 0x070C, 0x070D, 0x070E, 0x070F}, // GOST
}

// schemesBeforeTLS13 are those of DSA and the older GOST, and those with SHA-224, SHA-1 or MD5.
var schemesBeforeTLS13 = []uint16{
	0x0402, 0x0502, 0x0602, 0x0840, 0x0841, 0xEDED, 0xEEEE, 0xEFEF,
	0x0303, 0x0301, 0x0302, 0x0203, 0x0201, 0x0202, 0x0101,
}

var allGroups = numbersOf(tlsprofile.KnownGroups)

func numbersOf(groups []tlsprofile.Group) []uint16 {
	numbers := make([]uint16, len(groups))
	for i, group := range groups {
		numbers[i] = uint16(group.CurveID())
	}
	return numbers
}

// hello is a ClientHello.
type hello struct {
	version        uint16
	serverName     string
	suites, groups []uint16
	// schemes are the signature schemes. With none, all are offered.
	schemes []uint16
}

// record wraps the marshaled hello. Old servers expect no version above TLS 1.0 there.
func (h hello) record(message []byte) []byte {
	record := binary.BigEndian.AppendUint16([]byte{recordHandshake}, min(h.version, tls.VersionTLS10))
	record = binary.BigEndian.AppendUint16(record, uint16(len(message))) //nolint:gosec // A hello has a few kilobytes.
	return append(record, message...)
}

// marshal pads a hello of 256 to 511 bytes, on which some load balancers hang (RFC 7685).
func (h hello) marshal() ([]byte, error) {
	message, err := h.marshalWithPadding(0)
	if len(message) >= 256 && len(message) < 512 && h.version != tlsprofile.VersionSSL30 {
		return h.marshalWithPadding(512 - len(message))
	}
	return message, err
}

func (h hello) marshalWithPadding(padding int) ([]byte, error) {
	random := make([]byte, 32)
	_, _ = rand.Read(random) // It never fails.
	var b cryptobyte.Builder
	b.AddUint8(messageClientHello)
	b.AddUint24LengthPrefixed(func(b *cryptobyte.Builder) {
		b.AddUint16(min(h.version, tls.VersionTLS12))
		b.AddBytes(random)
		b.AddUint8(0) // There is no session to resume.
		addList(b, append([]uint16{secureRenegotiation}, h.suites...))
		b.AddBytes([]byte{1, 0}) // The one compression method is none.
		if h.version == tlsprofile.VersionSSL30 && h.serverName == "" {
			return // SSLv3 is older than extensions, and some of its servers refuse them.
		}
		b.AddUint16LengthPrefixed(func(b *cryptobyte.Builder) {
			if padding > 0 {
				addExtension(b, extensionPadding, func(b *cryptobyte.Builder) { b.AddBytes(make([]byte, padding)) })
			}
			h.addExtensions(b)
		})
	})
	return b.Bytes()
}

func (h hello) addExtensions(b *cryptobyte.Builder) {
	if h.serverName != "" {
		addExtension(b, extensionServerName, func(b *cryptobyte.Builder) {
			b.AddUint16LengthPrefixed(func(b *cryptobyte.Builder) {
				b.AddUint8(0) // It is a host's name.
				addBytes(b, []byte(h.serverName))
			})
		})
	}
	if h.version == tlsprofile.VersionSSL30 {
		return
	}
	addExtension(b, extensionExtendedMasterSecret, func(*cryptobyte.Builder) {})
	addExtension(b, extensionPointFormats, func(b *cryptobyte.Builder) { b.AddBytes([]byte{3, 0, 1, 2}) }) // All three.
	addExtension(b, extensionSupportedGroups, func(b *cryptobyte.Builder) { addList(b, h.groups) })
	if h.version >= tls.VersionTLS12 {
		schemes := h.schemes
		if len(schemes) == 0 {
			schemes = append(slices.Concat(schemesByKey...), schemesBeforeTLS13...)
		}
		addExtension(b, extensionSignatureAlgorithms, func(b *cryptobyte.Builder) { addList(b, schemes) })
	}
	if h.version == tls.VersionTLS13 {
		addExtension(b, extensionSupportedVersions, func(b *cryptobyte.Builder) {
			b.AddUint8LengthPrefixed(func(b *cryptobyte.Builder) { b.AddUint16(h.version) })
		})
		addExtension(b, extensionKeyShare, func(b *cryptobyte.Builder) { b.AddUint16LengthPrefixed(h.addKeyShares) })
	}
}

// addKeyShares sends a key for the two usual groups, or for the only one. A server that chooses another group asks for
// its key, which says enough.
func (h hello) addKeyShares(b *cryptobyte.Builder) {
	for _, group := range h.groups {
		isUsual := group == uint16(tls.X25519) || group == uint16(tls.CurveP256)
		if isUsual || len(h.groups) == 1 && canExchangeKeys(group) {
			b.AddUint16(group)
			addBytes(b, keyShares()[group].public)
		}
	}
}

func addExtension(b *cryptobyte.Builder, kind uint16, content cryptobyte.BuilderContinuation) {
	b.AddUint16(kind)
	b.AddUint16LengthPrefixed(content)
}

func addList(b *cryptobyte.Builder, numbers []uint16) {
	b.AddUint16LengthPrefixed(func(b *cryptobyte.Builder) {
		for _, number := range numbers {
			b.AddUint16(number)
		}
	})
}

func addBytes(b *cryptobyte.Builder, bytes []byte) {
	b.AddUint16LengthPrefixed(func(b *cryptobyte.Builder) { b.AddBytes(bytes) })
}
