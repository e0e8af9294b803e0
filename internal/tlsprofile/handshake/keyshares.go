package handshake

import (
	"crypto/elliptic"
	"crypto/mlkem"
	"crypto/tls"
	"slices"
	"sync"
)

// keyShare is the client's half of a key exchange in TLS 1.3, which is needed only to read the server's certificate.
//
// None of these keys is secret, since nothing is ever sent under them. For Diffie-Hellman, on a curve or not, the
// private key is 1. The public key is then the group's generator, and the shared secret is the server's own public key.
// That takes no arithmetic, and so serves groups that Go lacks.
type keyShare struct {
	public []byte
	// serverLength is that of the server's share.
	serverLength int
	secret       func(serverShare []byte) ([]byte, error)
}

// keyShares are by the group's number.
var keyShares = sync.OnceValue(func() map[uint16]keyShare {
	// Only a seed of another length is an error.
	key768, _ := mlkem.NewDecapsulationKey768(make([]byte, mlkem.SeedSize))
	key1024, _ := mlkem.NewDecapsulationKey1024(make([]byte, mlkem.SeedSize))
	mlkem768 := keyShare{key768.EncapsulationKey().Bytes(), mlkem.CiphertextSize768, key768.Decapsulate}
	mlkem1024 := keyShare{key1024.EncapsulationKey().Bytes(), mlkem.CiphertextSize1024, key1024.Decapsulate}
	x25519 := montgomeryShare(9, 32)
	p256 := nistShare(elliptic.P256())
	p384 := nistShare(elliptic.P384())
	return map[uint16]keyShare{
		uint16(tls.X25519):             x25519,
		uint16(tls.CurveP256):          p256,
		uint16(tls.CurveP384):          p384,
		uint16(tls.CurveP521):          nistShare(elliptic.P521()),
		uint16(tls.X25519MLKEM768):     hybridShare(mlkem768, x25519),
		uint16(tls.SecP256r1MLKEM768):  hybridShare(p256, mlkem768),
		uint16(tls.SecP384r1MLKEM1024): hybridShare(p384, mlkem1024),

		30:  montgomeryShare(5, 56), // X448
		256: ffdheShare(2048),
		257: ffdheShare(3072),
		258: ffdheShare(4096),
		259: ffdheShare(6144),
		260: ffdheShare(8192),
		513: mlkem768,
		514: mlkem1024,
	}
})

func canExchangeKeys(group uint16) bool {
	_, found := keyShares()[group]
	return found
}

func wholeShare(serverShare []byte) ([]byte, error) { return serverShare, nil }

func montgomeryShare(generator byte, length int) keyShare {
	public := make([]byte, length)
	public[0] = generator
	return keyShare{public, length, wholeShare}
}

func ffdheShare(bits int) keyShare {
	const generator = 2
	public := make([]byte, bits/8)
	public[len(public)-1] = generator
	return keyShare{public, len(public), wholeShare}
}

// nistShare is an uncompressed point: the byte 4, then X and Y. The secret is X.
func nistShare(curve elliptic.Curve) keyShare {
	length := (curve.Params().BitSize + 7) / 8
	x := curve.Params().Gx.FillBytes(make([]byte, length))
	y := curve.Params().Gy.FillBytes(make([]byte, length))
	public := slices.Concat([]byte{4}, x, y)
	return keyShare{public, len(public), func(point []byte) ([]byte, error) { return point[1 : 1+length], nil }}
}

func hybridShare(first, second keyShare) keyShare {
	secret := func(serverShare []byte) ([]byte, error) {
		firstSecret, err := first.secret(serverShare[:first.serverLength])
		if err != nil {
			return nil, err
		}
		secondSecret, err := second.secret(serverShare[first.serverLength:])
		return slices.Concat(firstSecret, secondSecret), err
	}
	return keyShare{slices.Concat(first.public, second.public), first.serverLength + second.serverLength, secret}
}
