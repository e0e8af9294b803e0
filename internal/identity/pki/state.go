package pki

import (
	"crypto/ed25519"
	"crypto/x509"
	"errors"
	"time"
)

// The keys of the Secret that holds a State. A pair is stored as NAME.crt and NAME.key.
const (
	servingName   = "tls"
	caName        = "ca"
	nextName      = "next-ca"
	nextSince     = "next-ca.published"
	previousName  = "previous-ca.crt"
	previousSince = "previous-ca.replaced"
	sealName      = "seal.key"
	replaceName   = "replace-ca"
)

// State is all that the replicas share. Any part may be missing.
type State struct {
	// CA signs Serving.
	CA, Serving *Pair
	// Next will replace CA. Published is when it was first seen in the API server's bundle.
	Next      *Pair
	Published time.Time
	// Previous is the CA before this one, and Replaced is when it stopped signing. It stays in the bundle for a while,
	// since a replica may still serve a certificate that it signed.
	Previous *x509.Certificate
	Replaced time.Time
	// SealKey signs stamps. It does not expire, since a signed object may exist for any length of time.
	SealKey ed25519.PrivateKey

	// replaceCA asks for a turnover whatever the age of the CA. It waits in the Secret while an earlier turnover
	// ends, since the key of the CA which that one brings in was lost too.
	replaceCA bool
}

// Parse reads a Secret's data. A part that is damaged is left out, and Advance makes it anew.
func Parse(data map[string][]byte) State {
	pair := func(name string) *Pair { return parsePair(data[name+".crt"], data[name+".key"]) }
	authority := func(name string) *Pair {
		p := pair(name)
		if p != nil && p.Certificate.IsCA {
			return p
		}
		return nil
	}
	s := State{CA: authority(caName), Serving: pair(servingName), Next: authority(nextName)}
	_, s.replaceCA = data[replaceName]
	s.Published, _ = time.Parse(time.RFC3339Nano, string(data[nextSince]))
	s.Replaced, _ = time.Parse(time.RFC3339Nano, string(data[previousSince]))
	s.Previous, _ = x509.ParseCertificate(derOf(data[previousName]))
	if key, err := x509.ParsePKCS8PrivateKey(derOf(data[sealName])); err == nil {
		s.SealKey, _ = key.(ed25519.PrivateKey)
	}
	return s
}

// Data is the Secret's data for a state that Advance returned.
func (s State) Data() (map[string][]byte, error) {
	sealKey, err := encodeKey(s.SealKey)
	data := map[string][]byte{sealName: sealKey}
	for name, pair := range map[string]*Pair{caName: s.CA, servingName: s.Serving, nextName: s.Next} {
		if pair != nil {
			key, keyErr := pair.KeyPEM()
			data[name+".crt"], data[name+".key"], err = pair.CertificatePEM(), key, errors.Join(err, keyErr)
		}
	}
	if !s.Published.IsZero() {
		data[nextSince] = []byte(s.Published.UTC().Format(time.RFC3339Nano))
	}
	if s.replaceCA {
		data[replaceName] = []byte("true")
	}
	if s.Previous != nil {
		data[previousName] = encodeCertificate(s.Previous)
		data[previousSince] = []byte(s.Replaced.UTC().Format(time.RFC3339Nano))
	}
	return data, err
}

// Bundle is every authority that the API server is to trust, oldest first, so that a promotion does not change it.
func (s State) Bundle() []byte {
	var bundle []byte
	if s.Previous != nil {
		bundle = encodeCertificate(s.Previous)
	}
	for _, pair := range []*Pair{s.CA, s.Next} {
		if pair != nil {
			bundle = append(bundle, pair.CertificatePEM()...)
		}
	}
	return bundle
}

// Salvage restores what a deleted or damaged Secret has lost, from the state that this replica last served. Requests go
// on under the remembered CA. That CA is then replaced in a turnover, since an admin may have deleted the Secret
// because its key leaked.
func (s State) Salvage(remembered State, now time.Time) State {
	if s.SealKey == nil {
		s.SealKey = remembered.SealKey
	}
	if !s.CA.validAt(now) && remembered.CA.validAt(now) {
		remembered.SealKey, remembered.replaceCA = s.SealKey, true
		return remembered
	}
	return s
}
