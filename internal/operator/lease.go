package operator

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller"
)

const (
	leaseName = "posture-operator"
	// leaseDuration is how long another replica waits before it takes a lease that is not being renewed.
	leaseDuration = 15 * time.Second
	// renewDeadline is how long after its last renewal a replica may still write. The rest of leaseDuration is for a
	// request that is on its way.
	renewDeadline = 10 * time.Second
)

var errLeaseLapsed = errors.New("the operator's lease may have lapsed, so the write is not sent")

// leaseGuard stops the writes of the leader's loops once another replica may be the leader.
//
// Leader election alone does not. A process that was paused, as on a frozen node, wakes with its queues full, and goes
// on for ten more seconds before it gives up on the lease. So the guard sits on the connection, sees each renewal
// there, and checks its age just before a write is sent.
type leaseGuard struct {
	// renewed is when the last renewal that succeeded was sent.
	renewed atomic.Pointer[time.Time]
}

type guardedTransport struct {
	guard *leaseGuard
	next  http.RoundTripper
}

func (g *leaseGuard) wrap(next http.RoundTripper) http.RoundTripper { return guardedTransport{g, next} }

// holds also goes by the wall clock, since the monotonic one stands still while a virtual machine is suspended.
func (g *leaseGuard) holds(now time.Time) bool {
	renewed := g.renewed.Load()
	return renewed != nil && now.Sub(*renewed) < renewDeadline && now.Round(0).Sub(*renewed) < renewDeadline
}

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	now, writes := time.Now(), request.Method != http.MethodGet
	// Only the leader runs controllers. What every replica does, such as renewing certificates, has no reconcile's ID.
	if writes && controller.ReconcileIDFromContext(request.Context()) != "" && !t.guard.holds(now) {
		if request.Body != nil {
			_ = request.Body.Close() // A RoundTripper must, and nothing was read.
		}
		return nil, errLeaseLapsed
	}
	response, err := t.next.RoundTrip(request)
	succeeded := err == nil && response.StatusCode < http.StatusMultipleChoices
	if writes && succeeded && strings.Contains(request.URL.Path, "/apis/coordination.k8s.io/") {
		t.guard.renewed.Store(&now)
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the connections beneath.
func (t guardedTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
