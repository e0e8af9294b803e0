// Package pki issues the webhook's certificates, and plans the steps that replace them with no failed request.
//
// The API server trusts the CAs in a bundle, which is part of the webhook configuration. Replacing the CA is called a
// turnover: a new CA is added to the bundle, later it signs the serving certificate, and last the old CA is removed.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"time"
)

// clockSkew is how long before its issue a certificate becomes valid, for an API server whose clock is behind ours.
const clockSkew = time.Hour

// Pair is a certificate and its key.
type Pair struct {
	Certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// NewCA returns a self-signed authority.
func NewCA(now time.Time, validity time.Duration) (*Pair, error) {
	return issue(&x509.Certificate{
		Subject:   pkix.Name{CommonName: "posture webhook CA " + now.UTC().Format(time.RFC3339Nano)},
		NotBefore: now.Add(-clockSkew), NotAfter: now.Add(validity),
		KeyUsage: x509.KeyUsageCertSign, IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true,
	}, nil)
}

// Issue returns a serving certificate for DNS names and IP addresses. It never outlives the authority.
func (p *Pair) Issue(now time.Time, validity time.Duration, hosts []string) (*Pair, error) {
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "posture webhook"},
		NotBefore: now.Add(-clockSkew), NotAfter: now.Add(min(validity, p.Certificate.NotAfter.Sub(now))),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return issue(template, p)
}

func issue(template *x509.Certificate, issuer *Pair) (*Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("making a key: %w", err)
	}
	if issuer == nil {
		issuer = &Pair{template, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Certificate, key.Public(), issuer.key)
	if err != nil {
		return nil, fmt.Errorf("signing a certificate: %w", err)
	}
	certificate, err := x509.ParseCertificate(der)
	return &Pair{certificate, key}, err
}

// TLS is the pair as a server presents it.
func (p *Pair) TLS() *tls.Certificate {
	return &tls.Certificate{Certificate: [][]byte{p.Certificate.Raw}, PrivateKey: p.key, Leaf: p.Certificate}
}

// CertificatePEM is the public half of the pair.
func (p *Pair) CertificatePEM() []byte { return encodeCertificate(p.Certificate) }

// KeyPEM is the private half.
func (p *Pair) KeyPEM() ([]byte, error) { return encodeKey(p.key) }

// validAt is false for a nil pair.
func (p *Pair) validAt(now time.Time) bool {
	return p != nil && !now.Before(p.Certificate.NotBefore) && now.Before(p.Certificate.NotAfter)
}

// pastHalfItsLife takes the shorter of the certificate's own lifetime and the configured one, so that lowering the
// setting also affects certificates that are already issued.
func (p *Pair) pastHalfItsLife(now time.Time, validity time.Duration) bool {
	issued := p.Certificate.NotBefore.Add(clockSkew)
	return now.Sub(issued) >= min(validity, p.Certificate.NotAfter.Sub(issued))/2
}

// hosts are the names and addresses that the certificate is for. A nil pair has none.
func (p *Pair) hosts() []string {
	if p == nil {
		return nil
	}
	hosts := slices.Clone(p.Certificate.DNSNames)
	for _, ip := range p.Certificate.IPAddresses {
		hosts = append(hosts, ip.String())
	}
	return hosts
}

// parsePair returns nil unless the key is the certificate's own.
func parsePair(certificate, key []byte) *Pair {
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil
	}
	if private, ok := pair.PrivateKey.(*ecdsa.PrivateKey); ok {
		return &Pair{pair.Leaf, private}
	}
	return nil
}

func encodeCertificate(certificate *x509.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})
}

func encodeKey[K *ecdsa.PrivateKey | ~[]byte](key K) ([]byte, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, fmt.Errorf("encoding a key: %w", err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), nil
}

// derOf returns the content of the first PEM block, or nil.
func derOf(text []byte) []byte {
	block, _ := pem.Decode(text)
	if block != nil {
		return block.Bytes
	}
	return nil
}
