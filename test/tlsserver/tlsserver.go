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
	"fmt"
	"net"
	"sync"
	"time"
)

// T is what it needs of *testing.T or GinkgoT().
type T interface {
	Cleanup(func())
	Fatal(...any)
}

// Scope is a T for a program that is no test. It panics on a failure.
type Scope struct {
	mu       sync.Mutex
	cleanups []func()
}

// Cleanup adds a function for Close to call.
func (s *Scope) Cleanup(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

// Fatal panics.
func (*Scope) Fatal(args ...any) { panic(fmt.Sprint(args...)) }

// Close stops the servers. Call it once no more are being started.
func (s *Scope) Close() {
	for _, cleanup := range s.cleanups {
		cleanup()
	}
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

// Expires is when the certificates do.
var Expires = time.Date(2099, time.March, 4, 5, 6, 7, 0, time.UTC)

// Intermediate is what a kubelet with an ECDSA key makes of that profile.
func Intermediate() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, CipherSuites: []uint16{
		tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
	}}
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
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{NotAfter: Expires}, &x509.Certificate{}, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	config.Certificates = []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}
	return Serve(t, func(connection net.Conn) { _ = tls.Server(connection, config).Handshake() })
}
