package identity

import (
	"crypto/ed25519"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The annotations that hold a KeyList. It is kept on both the webhook configuration and the operator's Secret, so that
// it survives the loss of either.
const (
	// KeysKey lists the public keys whose seals are trusted.
	KeysKey = "posture-operator.io/seal-keys"
	// RevokedKeysKey lists the IDs of the keys that are never trusted again. An admin adds to it.
	RevokedKeysKey = "posture-operator.io/revoked-seal-keys"
)

const (
	maxKeys  = 16
	idLength = 8
)

// Key is a public key that seals are checked with.
type Key [ed25519.PublicKeySize]byte

// KeyOf returns the public half of a key.
func KeyOf(private ed25519.PrivateKey) Key { return Key(private[ed25519.SeedSize:]) }

// ID is how a seal names its key: the first eight characters of the key as KeysKey lists it.
func (k Key) ID() string { return encoding.EncodeToString(k[:6]) }

// Keys are the public keys that are trusted, the newest first.
type Keys []Key

// ParseKeys reads the annotation KeysKey, and skips whatever is not a key.
func ParseKeys(text string) Keys {
	var keys Keys
	for _, field := range splitList(text) {
		raw, err := encoding.DecodeString(field)
		if err == nil && len(raw) == len(Key{}) {
			keys = append(keys, Key(raw))
		}
	}
	return keys
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// String is the value of the annotation KeysKey.
func (k Keys) String() string {
	fields := make([]string, len(k))
	for i, key := range k {
		fields[i] = encoding.EncodeToString(key[:])
	}
	return strings.Join(fields, ",")
}

// IDs returns each key's ID.
func (k Keys) IDs() []string {
	var ids []string
	for _, key := range k {
		ids = append(ids, key.ID())
	}
	return ids
}

// KeyList says which keys are trusted, and which must never be again.
type KeyList struct {
	Trusted Keys
	// Revoked are IDs.
	Revoked []string
}

// ParseKeyList reads an object's annotations. A key may be revoked by its ID or in full.
func ParseKeyList(annotations map[string]string) KeyList {
	revoked := annotations[RevokedKeysKey]
	ids := slices.DeleteFunc(splitList(revoked), func(field string) bool { return len(field) != idLength })
	return MergeKeyLists(KeyList{ParseKeys(annotations[KeysKey]), append(ids, ParseKeys(revoked).IDs()...)})
}

// MergeKeyLists trusts what any list trusts and none revokes. Keys keep their order, and past 16 the last are dropped.
func MergeKeyLists(lists ...KeyList) KeyList {
	var merged KeyList
	for _, list := range lists {
		merged.Revoked = append(merged.Revoked, list.Revoked...)
	}
	slices.Sort(merged.Revoked)
	merged.Revoked = slices.Compact(merged.Revoked)
	for _, list := range lists {
		for _, key := range list.Trusted {
			if len(merged.Trusted) < maxKeys && !merged.Revokes(key) && !slices.Contains(merged.Trusted, key) {
				merged.Trusted = append(merged.Trusted, key)
			}
		}
	}
	return merged
}

// Revokes reports whether a key is revoked.
func (l KeyList) Revokes(key Key) bool { return slices.Contains(l.Revoked, key.ID()) }

// WithSigner returns the list with the key that signs new seals in front. The key may be nil.
func (l KeyList) WithSigner(private ed25519.PrivateKey) KeyList {
	if private == nil {
		return l
	}
	return MergeKeyLists(KeyList{Trusted: Keys{KeyOf(private)}}, l)
}

// Annotate writes the list on an object.
func (l KeyList) Annotate(meta *metav1.ObjectMeta) {
	metav1.SetMetaDataAnnotation(meta, KeysKey, l.Trusted.String())
	if len(l.Revoked) > 0 {
		metav1.SetMetaDataAnnotation(meta, RevokedKeysKey, strings.Join(l.Revoked, ","))
	}
}
