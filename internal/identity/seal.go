package identity

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// SealPrefix and a kind's name make the annotation that holds the seal. Each kind has its own, because
	// controllers copy an owner's annotations to its children and insist that the copies stay equal.
	SealPrefix = "seal.posture-operator.io/"

	// ConfigurationName is the MutatingWebhookConfiguration whose annotation KeysKey lists the public keys of seals.
	ConfigurationName = "posture"
	// KeysKey is that annotation.
	KeysKey = "posture-operator.io/seal-keys"

	// sealWindow is how far apart the operator's clock at admission and the object's creationTimestamp may be.
	sealWindow = 10 * time.Minute
	maxKeys    = 16
)

// A seal reads "1.KEY.BINDING.SIGNATURE". Its binding keeps it from being copied to another object.
const (
	sealVersion = "1"
	// A new object has no UID yet, so its seal is bound to its name, or to the prefix of the name that it will get,
	// and to the time that follows the letter.
	byName         = "n"
	byGenerateName = "g"
	byUID          = "u"
)

var encoding = base64.RawURLEncoding

// SealKey is the annotation that holds the seal on objects of a kind.
func SealKey(kind schema.GroupKind) string { return SealPrefix + kind.Kind }

// Key is a public key that seals are checked with.
type Key [ed25519.PublicKeySize]byte

// KeyOf returns the public half of a key.
func KeyOf(private ed25519.PrivateKey) Key { return Key(private[ed25519.SeedSize:]) }

func (k Key) id() string { return encoding.EncodeToString(k[:6]) }

// SealNew signs the stamp of an object that is being created.
func SealNew(key ed25519.PrivateKey, object Object, now time.Time) string {
	binding := byName
	if object.Name == "" {
		binding = byGenerateName
	}
	return seal(key, object, binding+strconv.FormatInt(now.Unix(), 10))
}

// SealExisting signs the stamp of an object that has a UID. The same stamp always gets the same seal.
func SealExisting(key ed25519.PrivateKey, object Object) string { return seal(key, object, byUID) }

func seal(key ed25519.PrivateKey, object Object, binding string) string {
	signature := ed25519.Sign(key, digest(object, binding))
	return strings.Join([]string{sealVersion, KeyOf(key).id(), binding, encoding.EncodeToString(signature)}, ".")
}

func digest(object Object, binding string) []byte {
	identifier := string(object.UID)
	switch binding[:1] {
	case byName:
		identifier = object.Name
	case byGenerateName:
		identifier = namePrefix(object)
	}
	message := make([]byte, 0, 256+len(object.Stamp))
	for _, field := range []string{
		SealPrefix, sealVersion, object.Kind.Group, object.Kind.Kind, object.Namespace, binding, identifier, object.Stamp,
	} {
		message = append(binary.AppendUvarint(message, uint64(len(field))), field...)
	}
	sum := sha256.Sum256(message)
	return sum[:]
}

// namePrefix is what the API server keeps of generateName. For a stored object it is read from the name, because
// generateName can be edited, and `kubectl replace` drops it.
func namePrefix(object Object) string {
	const randomLength, maxPrefixLength = 5, 58
	if object.Name == "" {
		return object.GenerateName[:min(len(object.GenerateName), maxPrefixLength)]
	}
	return object.Name[:max(len(object.Name)-randomLength, 0)]
}

// Trust is what a stamp is worth. Only a Verified one is inherited.
type Trust string

// The degrees of trust.
const (
	// Verified means that the webhook wrote this stamp on this object.
	Verified Trust = "Verified"
	// Unstamped means that there is no stamp.
	Unstamped Trust = "Unstamped"
	// Unsealed means that the stamp was written while the webhook was not looking.
	Unsealed Trust = "Unsealed"
	// UnknownKey means that the seal was made with none of the keys.
	UnknownKey Trust = "UnknownKey"
	// BrokenSeal means that the stamp was changed since, or that the seal is another object's.
	BrokenSeal Trust = "BrokenSeal"
)

// Keys are the public keys that are trusted, the newest first.
type Keys []Key

// ParseKeys reads the annotation KeysKey, and skips whatever is not a key.
func ParseKeys(text string) Keys {
	var keys Keys
	for field := range strings.SplitSeq(text, ",") {
		if raw, err := encoding.DecodeString(field); err == nil && len(raw) == len(Key{}) {
			keys = append(keys, Key(raw))
		}
	}
	return keys
}

// String is the value of the annotation KeysKey.
func (k Keys) String() string {
	fields := make([]string, len(k))
	for i, key := range k {
		fields[i] = encoding.EncodeToString(key[:])
	}
	return strings.Join(fields, ",")
}

// With returns the keys with one more in front, and without the oldest if there are too many.
func (k Keys) With(key Key) Keys {
	if slices.Contains(k, key) {
		return k
	}
	return append(Keys{key}, k[:min(len(k), maxKeys-1)]...)
}

// Full reports whether one more key would push another out.
func (k Keys) Full() bool { return len(k) >= maxKeys }

// Check says what the stamp of a stored object is worth.
func (k Keys) Check(object Object) Trust {
	switch {
	case object.Stamp == "":
		return Unstamped
	case object.Seal == "":
		return Unsealed
	}
	parts := strings.SplitN(object.Seal, ".", 5)
	if len(parts) != 4 || parts[0] != sealVersion || !bindingMatches(parts[2], object) {
		return BrokenSeal
	}
	i := slices.IndexFunc(k, func(key Key) bool { return key.id() == parts[1] })
	if i < 0 {
		return UnknownKey
	}
	signature, err := encoding.DecodeString(parts[3])
	if err != nil || !ed25519.Verify(k[i][:], digest(object, parts[2]), signature) {
		return BrokenSeal
	}
	return Verified
}

// bindingMatches reports whether a binding is well-formed and, if it has a time, was made when the object was created.
func bindingMatches(binding string, object Object) bool {
	if binding == byUID {
		return true
	}
	if !strings.HasPrefix(binding, byName) && !strings.HasPrefix(binding, byGenerateName) {
		return false
	}
	issued, err := strconv.ParseInt(binding[1:], 10, 64)
	return err == nil && time.Unix(issued, 0).Sub(time.Unix(object.Created, 0)).Abs() <= sealWindow
}
