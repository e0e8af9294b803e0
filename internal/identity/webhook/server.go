package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
)

// Server serves a handler over TLS, and can stop without failing a request.
type Server struct {
	http     *http.Server
	listener net.Listener
	draining atomic.Bool
}

// Listen opens the address. certificate is asked at each handshake, so a renewal needs no restart. configure sets the
// versions, suites and groups.
func Listen(
	address string,
	handler http.Handler,
	certificate func() (*tls.Certificate, error),
	log logr.Logger,
	configure ...func(*tls.Config),
) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serving the webhook (see --webhook-bind-address): %w", err)
	}
	s := &Server{listener: listener}
	// Over HTTP/2 an API server would send everything to one replica.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	s.http = &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if s.draining.Load() {
				// A connection that is closed while idle may just be taking a request. One that ends with an answer is not.
				w.Header().Set("Connection", "close")
			}
			handler.ServeHTTP(w, request)
		}),
		Protocols: &protocols,
		TLSConfig: &tls.Config{
			MinVersion:     tls.VersionTLS12,
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate() },
			// A resumed session would rest on a certificate that has since been replaced.
			SessionTicketsDisabled: true,
		},
		ReadTimeout:  3 * TimeoutSeconds * time.Second,
		WriteTimeout: 3 * TimeoutSeconds * time.Second,
		// Longer than the API server's 90 seconds, so that it is the one to close.
		IdleTimeout:    3 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		BaseContext:    func(net.Listener) context.Context { return logr.NewContext(context.Background(), log) },
		ErrorLog:       slog.NewLogLogger(logr.ToSlogHandler(log), slog.LevelInfo),
	}
	for _, apply := range configure {
		apply(s.http.TLSConfig)
	}
	return s, nil
}

// NeedLeaderElection is false: every replica serves.
func (s *Server) NeedLeaderElection() bool { return false }

// Start serves until ctx ends. It makes a Server a manager.Runnable.
func (s *Server) Start(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { _ = s.http.Close() })()
	if err := s.http.ServeTLS(s.listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving the webhook: %w", err)
	}
	return nil
}

// Draining reports whether Drain has been called.
func (s *Server) Draining() bool { return s.draining.Load() }

// Drain goes on serving for as long as it takes callers to turn to another replica, and then stops once the requests
// in flight are answered.
func (s *Server) Drain(delay time.Duration) error {
	s.draining.Store(true)
	time.Sleep(delay)
	ctx, cancel := context.WithTimeout(context.Background(), TimeoutSeconds*time.Second)
	defer cancel()
	return s.http.Shutdown(ctx)
}
