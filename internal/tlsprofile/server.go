package tlsprofile

import (
	"crypto/tls"
	"slices"
	"strings"
	"time"

	"github.com/posture-operator/posture/internal/words"
)

// Server is what one server accepts.
type Server struct {
	// Time is when it answered.
	Time time.Time
	// Suites holds each accepted version's suites, in order of their numbers.
	Suites map[uint16][]uint16
	// Groups are the key exchange groups that it accepts at any version, in the order of KnownGroups.
	Groups []Group
	// Certificates are its own, without those of their issuers.
	Certificates []Certificate
	// WithoutName is what it accepts from a client that gives no server name. It is nil for a server that has no name,
	// since the other fields then say that.
	WithoutName *Server
}

// Certificate is what matters here of one.
type Certificate struct {
	Key                 Key
	NotBefore, NotAfter time.Time
}

// Key is the type of a certificate's key. It is empty for one that serves no suite that a kubelet can have.
type Key string

// The types of keys.
const (
	KeyRSA    Key = "RSA"
	KeyRSAPSS Key = "RSA-PSS"
	KeyECDSA  Key = "ECDSA"
	KeyEdDSA  Key = "EdDSA"
)

// serves reports whether the key can be used with one of Go's suites, below TLS 1.3.
func (k Key) serves(version uint16, suite string) bool {
	switch k {
	case KeyRSA:
		return strings.Contains(suite, "_RSA_")
	case KeyRSAPSS:
		return strings.Contains(suite, "_ECDHE_RSA_") && version >= tls.VersionTLS12
	case KeyECDSA:
		return strings.Contains(suite, "_ECDSA_")
	case KeyEdDSA:
		return strings.Contains(suite, "_ECDSA_") && version >= tls.VersionTLS12
	default:
		return false
	}
}

// AddSuite records a suite that the server accepts.
func (s *Server) AddSuite(version, suite uint16) {
	if s.Suites == nil {
		s.Suites = map[uint16][]uint16{}
	}
	s.Suites[version] = words.AppendNew(s.Suites[version], suite)
	slices.Sort(s.Suites[version])
}

// AddGroup records one of KnownGroups that the server accepts.
func (s *Server) AddGroup(group Group) {
	s.Groups = words.AppendNew(s.Groups, group)
	slices.SortFunc(s.Groups, func(a, b Group) int {
		return slices.Index(KnownGroups, a) - slices.Index(KnownGroups, b)
	})
}

// AddCertificate records a certificate that the server showed.
func (s *Server) AddCertificate(certificate Certificate) {
	s.Certificates = words.AppendNew(s.Certificates, certificate)
}

// FromAnyClient is what the server accepts with its name or without.
func (s Server) FromAnyClient() Server {
	if s.WithoutName == nil {
		return s
	}
	all := Server{Time: s.Time}
	for _, part := range []Server{s, *s.WithoutName} {
		for version, suites := range part.Suites {
			for _, suite := range suites {
				all.AddSuite(version, suite)
			}
		}
		for _, group := range part.Groups {
			all.AddGroup(group)
		}
		for _, certificate := range part.Certificates {
			all.AddCertificate(certificate)
		}
	}
	return all
}

// Expires is when the first of its certificates does, or zero if it showed none.
func (s Server) Expires() (first time.Time) {
	for _, certificate := range s.FromAnyClient().Certificates {
		if first.IsZero() || certificate.NotAfter.Before(first) {
			first = certificate.NotAfter
		}
	}
	return first
}

// PostQuantum reports whether the server accepts a key exchange with ML-KEM.
func (s Server) PostQuantum() bool { return slices.ContainsFunc(s.Groups, Group.PostQuantum) }
