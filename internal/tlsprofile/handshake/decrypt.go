package handshake

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"hash"

	"golang.org/x/crypto/chacha20poly1305"
	"golang.org/x/crypto/cryptobyte"
)

const nonceLength = 12

// ciphers are the suites of TLS 1.3 in which a server's answer can be read.
var ciphers = map[uint16]struct {
	newHash   func() hash.Hash
	keyLength int
	newAEAD   func(key []byte) (cipher.AEAD, error)
}{
	tls.TLS_AES_128_GCM_SHA256:       {sha256.New, 16, newAESGCM},
	tls.TLS_AES_256_GCM_SHA384:       {sha512.New384, 32, newAESGCM},
	tls.TLS_CHACHA20_POLY1305_SHA256: {sha256.New, 32, chacha20poly1305.New},
}

func canDecrypt(suite uint16) bool {
	_, found := ciphers[suite]
	return found
}

func newAESGCM(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCM(block)
}

// decrypter opens the records that follow the ServerHello of TLS 1.3.
type decrypter struct {
	aead   cipher.AEAD
	iv     []byte
	opened uint64
}

// newDecrypter derives the server's handshake key from the two hellos, as in section 7.1 of RFC 8446.
func newDecrypter(answer serverHello, hellos []byte) (*decrypter, error) {
	share, suite := keyShares()[answer.group], ciphers[answer.suite]
	if len(answer.share) != share.serverLength {
		return nil, malformed("key share")
	}
	shared, err := share.secret(answer.share)
	if err != nil {
		return nil, err
	}
	k := keySchedule{newHash: suite.newHash}
	size := suite.newHash().Size()
	early := k.extract(make([]byte, size), nil)
	handshake := k.extract(shared, k.expand(early, "derived", k.sum(nil), size))
	traffic := k.expand(handshake, "s hs traffic", k.sum(hellos), size)
	key := k.expand(traffic, "key", nil, suite.keyLength)
	iv := k.expand(traffic, "iv", nil, nonceLength)
	if k.err != nil {
		return nil, k.err
	}
	aead, err := suite.newAEAD(key)
	return &decrypter{aead: aead, iv: iv}, err
}

// open returns a record's true type and its content.
func (d *decrypter) open(header, sealed []byte) (kind uint8, content []byte, err error) {
	nonce := binary.BigEndian.AppendUint64(make([]byte, nonceLength-8), d.opened)
	subtle.XORBytes(nonce, nonce, d.iv)
	d.opened++
	padded, err := d.aead.Open(nil, nonce, sealed, header)
	content = bytes.TrimRight(padded, "\x00")
	if err != nil || len(content) == 0 {
		return 0, nil, errors.New("its answer cannot be decrypted")
	}
	return content[len(content)-1], content[:len(content)-1], nil
}

// keySchedule derives keys, and gathers the errors of doing so.
type keySchedule struct {
	newHash func() hash.Hash
	err     error
}

func (k *keySchedule) sum(data []byte) []byte {
	h := k.newHash()
	h.Write(data)
	return h.Sum(nil)
}

func (k *keySchedule) extract(secret, salt []byte) []byte {
	key, err := hkdf.Extract(k.newHash, secret, salt)
	k.err = errors.Join(k.err, err)
	return key
}

func (k *keySchedule) expand(secret []byte, label string, context []byte, length int) []byte {
	var info cryptobyte.Builder
	info.AddUint16(uint16(length)) //nolint:gosec // It is that of a key or a hash.
	info.AddUint8LengthPrefixed(func(b *cryptobyte.Builder) { b.AddBytes([]byte("tls13 " + label)) })
	info.AddUint8LengthPrefixed(func(b *cryptobyte.Builder) { b.AddBytes(context) })
	key, err := hkdf.Expand(k.newHash, secret, string(info.BytesOrPanic()), length)
	k.err = errors.Join(k.err, err)
	return key
}
