package stamping

import (
	"context"
	"io"
	"net"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// Relay is a stand-in for the network in front of a server on loopback. It passes nothing on until it is opened.
type Relay struct {
	// Address is where it listens.
	Address string

	mu sync.Mutex
	// pass is nil while the relay is cut.
	pass func(net.Conn)
	cut  context.CancelFunc
}

// StartRelay returns a relay that lasts as long as the calling node's scope.
func StartRelay() *Relay {
	GinkgoHelper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	r := &Relay{Address: listener.Addr().String(), cut: func() {}}
	DeferCleanup(listener.Close)
	DeferCleanup(r.Cut)
	go func() {
		for front, err := listener.Accept(); err == nil; front, err = listener.Accept() {
			r.mu.Lock()
			pass := r.pass
			r.mu.Unlock()
			go func() {
				defer front.Close()
				if pass != nil {
					pass(front)
				}
			}()
		}
	}()
	return r
}

// Open passes each new connection on to an address, after a delay.
func (r *Relay) Open(address string, delay time.Duration) {
	r.Cut()
	open, cut := context.WithCancel(context.Background())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cut, r.pass = cut, func(front net.Conn) {
		defer context.AfterFunc(open, func() { front.Close() })()
		time.Sleep(delay)
		back, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer back.Close()
		go func() {
			_, _ = io.Copy(front, back) // Either end may close first.
			front.Close()
		}()
		_, _ = io.Copy(back, front)
	}
}

// Cut ends every connection, and each new one.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cut()
	r.pass = nil
}
