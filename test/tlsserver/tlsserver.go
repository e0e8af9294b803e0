// Package tlsserver starts servers on loopback that stand in for a kubelet's TLS listener, which is crypto/tls too.
package tlsserver

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"net"
)

// T is what it needs of *testing.T or GinkgoT().
type T interface {
	Cleanup(func())
	Fatal(...any)
}

// Serve hands each connection to a function and then closes it, until the test ends. It returns the address.
func Serve(t T, handle func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer connection.Close()
				handle(connection)
			}()
		}
	}()
	return listener.Addr().String()
}

// Start serves handshakes with a new self-signed certificate, whose key is RSA or else ECDSA.
func Start(t T, algorithm x509.PublicKeyAlgorithm, config *tls.Config) string {
	var (
		key crypto.Signer
		err error
	)
	if algorithm == x509.RSA {
		key, err = rsa.GenerateKey(rand.Reader, 2048)
	} else {
		key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	if err != nil {
		t.Fatal(err)
	}
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	config.Certificates = []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}
	return Serve(t, func(connection net.Conn) { _ = tls.Server(connection, config).Handshake() })
}
