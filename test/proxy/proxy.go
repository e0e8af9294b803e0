// Package proxy stands between the operator and a real API server, on loopback. It records requests and injects faults.
package proxy

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/posture-operator/posture/test/controlplane"
)

// A Fault may delay a request, or answer it and return true.
type Fault func(http.ResponseWriter, *http.Request) (answered bool)

// Proxy forwards requests as the operator's account.
type Proxy struct {
	// Kubeconfig leads here.
	Kubeconfig string

	server *httptest.Server

	mu       sync.Mutex
	fault    Fault
	requests []string
	watches  []context.CancelFunc
	open     map[*http.Request]string
	gates    sync.Map
}

// Start returns a proxy that the caller must Close.
func Start(cluster *controlplane.ControlPlane) (*Proxy, error) {
	account, err := cluster.OperatorAccount()
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(account.Config)
	if err != nil {
		return nil, err
	}
	target, err := url.Parse(account.Config.Host)
	if err != nil {
		return nil, err
	}
	forward := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	}
	p := &Proxy{Kubeconfig: filepath.Join(filepath.Dir(account.Kubeconfig), "proxied"), open: map[*http.Request]string{}}
	forward.ModifyResponse = func(response *http.Response) error {
		if IsWatch(response.Request) {
			response.Body = laggingBody{response.Body, p.gate(path.Base(response.Request.URL.Path))}
		}
		return nil
	}
	p.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		if IsWatch(r) {
			defer p.opened(r)()
		}
		if fault := p.record(r, cancel); fault == nil || !fault(w, r) {
			forward.ServeHTTP(w, r.WithContext(ctx))
		}
	}))
	return p, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: p.server.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}},
		CurrentContext: "proxy",
	}, p.Kubeconfig)
}

// IsWatch reports whether a request opens a watch.
func IsWatch(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }

func (p *Proxy) record(r *http.Request, cancel context.CancelFunc) Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	method := r.Method
	if IsWatch(r) {
		method = "WATCH"
		p.watches = append(p.watches, cancel)
	}
	if r.URL.Query().Has("dryRun") {
		method = "DRYRUN"
	}
	p.requests = append(p.requests, method+" "+r.URL.Path)
	return p.fault
}

// Inject applies a fault to the requests that follow. nil ends it.
func (p *Proxy) Inject(fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = fault
}

// CutWatches ends every open watch.
func (p *Proxy) CutWatches() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, cancel := range p.watches {
		cancel()
	}
	p.watches = nil
}

// OpenWatches returns the path and the selectors of each watch that is open now.
func (p *Proxy) OpenWatches() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Values(p.open))
}

func (p *Proxy) opened(r *http.Request) (closed func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[r] = strings.TrimSpace(r.URL.Path + " " + r.URL.Query().Get("labelSelector") + r.URL.Query().Get("fieldSelector"))
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.open, r)
	}
}

// HoldBack keeps the events of a resource, such as "rolebindings", from its watchers until release is called.
func (p *Proxy) HoldBack(resource string) (release func()) {
	gate := p.gate(resource)
	gate.Lock()
	return sync.OnceFunc(gate.Unlock)
}

func (p *Proxy) gate(resource string) *sync.RWMutex {
	gate, _ := p.gates.LoadOrStore(resource, &sync.RWMutex{})
	return gate.(*sync.RWMutex)
}

type laggingBody struct {
	io.ReadCloser

	gate *sync.RWMutex
}

func (b laggingBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.gate.RLock()
	defer b.gate.RUnlock()
	return n, err
}

// Count is how many requests so far match a pattern, each written as "PATCH /api/v1/namespaces/shop". A watch
// has the method WATCH, and a dry run, which writes nothing, DRYRUN.
func (p *Proxy) Count(pattern string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	count, matches := 0, regexp.MustCompile(pattern)
	for _, request := range p.requests {
		if matches.MatchString(request) {
			count++
		}
	}
	return count
}

// Close stops the proxy.
func (p *Proxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}

// Refuse answers as the API server does with a failure.
func Refuse(w http.ResponseWriter, code int32, reason metav1.StatusReason) bool {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(code))
	_ = json.NewEncoder(w).Encode(metav1.Status{ // The client may have gone.
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: code, Reason: reason, Message: "injected: " + string(reason),
	})
	return true
}
