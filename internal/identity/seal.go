package identity

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// SealPrefix and a kind's name make the annotation that holds the seal. Each kind has its own, because
	// controllers copy an owner's annotations to its children and insist that the copies stay equal.
	SealPrefix = "seal.posture-operator.io/"
	// Confirm is what a delegate writes in place of a seal, to have the stamp beside it sealed as it is.
	Confirm = "confirm"

	// sealWindow is how far apart the operator's clock at admission and the object's creationTimestamp may be.
	sealWindow = 10 * time.Minute
)

// A seal reads "1.KEY.BINDING.SIGNATURE". Its binding keeps it from being copied to another object.
const (
	sealVersion = "1"
	// A new object has no UID yet, so its seal is bound to its name, or to the prefix of the name that it will get,
	// and to the time that follows the letter.
	byName         = "n"
	byGenerateName = "g"
	// A stored object's seal is bound to its name and to the UID that follows the letter.
	byNameAndUID = "s"
	// byUID is only read. Its UID is not in the seal, so it cannot be checked in a backup, which has none.
	byUID = "u"
)

var encoding = base64.RawURLEncoding

// SealKey is the annotation that holds the seal on objects of a kind.
func SealKey(kind schema.GroupKind) string { return SealPrefix + kind.Kind }

// SealNew signs the stamp of an object that is being created.
func SealNew(key ed25519.PrivateKey, object Object, now time.Time) string {
	binding := byName
	if object.Name == "" {
		binding = byGenerateName
	}
	return seal(key, object, binding+strconv.FormatInt(now.Unix(), 10))
}

// SealExisting signs the stamp of an object that has a UID. The same stamp always gets the same seal.
func SealExisting(key ed25519.PrivateKey, object Object) string {
	return seal(key, object, byNameAndUID+string(object.UID))
}

func seal(key ed25519.PrivateKey, object Object, binding string) string {
	signature := ed25519.Sign(key, digest(object, binding))
	return strings.Join([]string{sealVersion, KeyOf(key).ID(), binding, encoding.EncodeToString(signature)}, ".")
}

func digest(object Object, binding string) []byte {
	identifier := string(object.UID)
	switch binding[:1] {
	case byName, byNameAndUID:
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

// Problem says why a stamp is not verified.
func (t Trust) Problem() string {
	return map[Trust]string{
		Unsealed:   "posture's webhook did not write it",
		UnknownKey: "it was sealed with a key that the webhook does not publish",
		BrokenSeal: "it was changed, or copied from another object",
	}[t]
}

// Check says what the stamp of a stored object is worth.
func (k Keys) Check(object Object) Trust { return k.check(object, bindingMatches) }

// CheckBackup says what the stamp of an object was worth when it was backed up. A backup keeps the kind, namespace and
// name that a seal is bound to. It loses the UID and the time of creation, so those are not compared.
func (k Keys) CheckBackup(object Object) Trust {
	return k.check(object, func(binding string, _ Object) bool { return binding != "" })
}

func (k Keys) check(object Object, matches func(binding string, object Object) bool) Trust {
	switch {
	case object.Stamp == "":
		return Unstamped
	case object.Seal == "":
		return Unsealed
	}
	parts := strings.SplitN(object.Seal, ".", 5)
	if len(parts) != 4 || parts[0] != sealVersion || !matches(parts[2], object) {
		return BrokenSeal
	}
	key, found := k.SignerOf(object.Seal)
	if !found {
		return UnknownKey
	}
	signature, err := encoding.DecodeString(parts[3])
	if err != nil || !ed25519.Verify(key[:], digest(object, parts[2]), signature) {
		return BrokenSeal
	}
	return Verified
}

// SignerOf returns the key that a seal names, if it is one of these. It does not check the seal.
func (k Keys) SignerOf(seal string) (Key, bool) {
	for _, key := range k {
		if strings.HasPrefix(seal, sealVersion+"."+key.ID()+".") {
			return key, true
		}
	}
	return Key{}, false
}

// bindingMatches reports whether a binding is well-formed, and has the object's UID or the time of its creation.
func bindingMatches(binding string, object Object) bool {
	if binding == byUID || binding == byNameAndUID+string(object.UID) {
		return true
	}
	if !strings.HasPrefix(binding, byName) && !strings.HasPrefix(binding, byGenerateName) {
		return false
	}
	issued, err := strconv.ParseInt(binding[1:], 10, 64)
	return err == nil && time.Unix(issued, 0).Sub(time.Unix(object.Created, 0)).Abs() <= sealWindow
}
