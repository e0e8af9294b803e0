package ldap

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-ldap/ldap/v3"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// server opens a connection for each lookup. Lookups are rare behind the cache, and so no connection can go stale or
// outlive its credentials.
type server struct {
	spec        v1alpha1.LDAPDirectory
	credentials ReadCredentials
	account     *account
	address     string
	startTLS    bool
	tls         *tls.Config
}

func newServer(spec v1alpha1.LDAPDirectory, credentials ReadCredentials, account *account) (*server, error) {
	address, err := url.Parse(spec.URL)
	if err != nil {
		return nil, invalid("url", err)
	}
	s := &server{
		spec: spec, credentials: credentials, account: account, startTLS: address.Scheme == "ldap",
		tls: &tls.Config{ServerName: address.Hostname(), MinVersion: tls.VersionTLS12},
	}
	port := ldap.DefaultLdapsPort
	if s.startTLS {
		port = ldap.DefaultLdapPort
	}
	port = cmp.Or(address.Port(), port)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, invalid("url", fmt.Errorf("there is no port %s", port))
	}
	s.address = net.JoinHostPort(address.Hostname(), port)
	if spec.CA != "" {
		s.tls.RootCAs = x509.NewCertPool()
		if !s.tls.RootCAs.AppendCertsFromPEM([]byte(spec.CA)) {
			return nil, invalid("ca", errors.New("it holds no certificate that can be read"))
		}
	}
	err = checkSearch("userSearch", spec.UserSearch.BaseDN, spec.UserSearch.Filter)
	if search := spec.GroupSearch; err == nil && search != nil {
		err = checkSearch("groupSearch", search.BaseDN, search.Filter)
	}
	return s, err
}

func checkSearch(field, baseDN string, filter v1alpha1.LDAPFilter) error {
	if _, err := ldap.ParseDN(baseDN); err != nil {
		return invalid(field+".baseDN", err)
	}
	if filter != "" {
		if _, err := ldap.CompileFilter(string(filter)); err != nil {
			return invalid(field+".filter", err)
		}
	}
	return nil
}

func invalid(field string, err error) error { return fmt.Errorf("spec.groups.ldap.%s: %w", field, err) }

// withConnection calls use with a connection that is encrypted and bound.
func (s *server) withConnection(ctx context.Context, use func(*ldap.Conn) error) error {
	binding := "binding with the Secret " + s.spec.BindSecretName
	var credentials Credentials
	if s.spec.BindSecretName != "" {
		var err error
		if credentials, err = s.credentials(ctx, s.spec.BindSecretName); err != nil {
			return err
		}
		_, refusal := s.account.state(credentials)
		if refusal != nil {
			return withoutLocalPort(binding, refusal)
		}
	}
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return withoutLocalPort("connecting", err)
	}
	defer socket.Close()
	// go-ldap takes no context. Closing the socket ends whatever it is waiting for.
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()

	conn, err := s.encrypt(ctx, socket)
	if err != nil {
		return withoutLocalPort("starting TLS", err)
	}
	defer conn.Close()
	if credentials.DN != "" {
		bind := func() error { return conn.Bind(credentials.DN, credentials.Password) }
		if err := s.account.bind(ctx, credentials, bind); err != nil {
			return withoutLocalPort(binding, err)
		}
	}
	return use(conn)
}

func (s *server) encrypt(ctx context.Context, socket net.Conn) (*ldap.Conn, error) {
	if !s.startTLS {
		encrypted := tls.Client(socket, s.tls)
		if err := encrypted.HandshakeContext(ctx); err != nil {
			return nil, err
		}
		socket = encrypted
	}
	conn := ldap.NewConn(socket, !s.startTLS)
	conn.Start()
	if s.startTLS {
		if err := conn.StartTLS(s.tls); err != nil {
			_ = conn.Close() // The first error is the one to report.
			return nil, err
		}
	}
	return conn, nil
}

// withoutLocalPort words an error without the local port, which would make the same failure news each time.
func withoutLocalPort(doing string, err error) error {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("%s: %w", doing, network.Err)
	}
	if result, ok := errors.AsType[*ldap.Error](err); ok {
		return fmt.Errorf("%s: %s", doing, describe(result))
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// describe drops the colon that go-ldap ends with when the server gave only a code.
func describe(err error) string { return strings.TrimSuffix(err.Error(), ": ") }

// probe checks that the subtrees exist, and that a search for a user is answered.
func (s *server) probe(ctx context.Context) error {
	bases := []string{s.spec.UserSearch.BaseDN}
	if s.spec.GroupSearch != nil {
		bases = append(bases, s.spec.GroupSearch.BaseDN)
	}
	return s.withConnection(ctx, func(conn *ldap.Conn) error {
		for _, base := range bases {
			if _, err := conn.Search(entryRequest(base, "objectClass")); err != nil {
				return withoutLocalPort("reading "+base, err)
			}
		}
		_, _, err := (search{conn, &s.spec}).findUser("posture-probe")
		if !errors.As(err, new(entryError)) {
			return err
		}
		return nil
	})
}
