package kube

import (
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
)

// overloadBackoff makes a read up to five times within a second.
var overloadBackoff = wait.Backoff{Duration: 20 * time.Millisecond, Factor: 3, Jitter: 0.1, Steps: 4}

// RetryingReads returns a configuration whose reads are tried again while the API server is overloaded. A decision
// needs ten reads or more that all succeed, so to start again at each failure would seldom get through. client-go does
// this by itself only for an answer that has a Retry-After header.
func RetryingReads(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return retryingTransport{next} })
	return config
}

type retryingTransport struct{ next http.RoundTripper }

func (t retryingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	backoff := overloadBackoff
	for {
		response, err := t.next.RoundTrip(request)
		if err != nil || request.Method != http.MethodGet || backoff.Steps == 0 || !isOverloaded(response) {
			return response, err
		}
		_ = response.Body.Close() // Nothing of it is needed.
		select {
		case <-request.Context().Done():
			return nil, request.Context().Err()
		case <-time.After(backoff.Step()):
		}
	}
}

// WrappedRoundTripper lets client-go reach the connections beneath.
func (t retryingTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

func isOverloaded(response *http.Response) bool {
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusServiceUnavailable:
		return response.Header.Get("Retry-After") == ""
	default:
		return false
	}
}
