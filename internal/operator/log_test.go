package operator

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/leaderelection"
	leasestandin "sigs.k8s.io/controller-runtime/pkg/leaderelection/fake"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func errorLog(to *gbytes.Buffer) logr.Logger {
	return logr.New(managerLog{logr.FromSlogHandler(slog.NewTextHandler(to, &slog.HandlerOptions{Level: slog.LevelError})).GetSink()})
}

// The false alarm depends on a race, which a whole process seldom loses. So a manager with nothing to run, and which
// therefore connects to nothing, is stopped many times.
func TestAnOrderlyStopLogsNoError(t *testing.T) {
	g := NewWithT(t)
	logged := gbytes.NewBuffer()
	for range 200 {
		lease, err := leasestandin.NewResourceLock(nil, nil, leaderelection.Options{})
		g.Expect(err).NotTo(HaveOccurred())
		manager, err := ctrl.NewManager(&rest.Config{Transport: noNetwork{t}}, ctrl.Options{
			Logger: errorLog(logged), Metrics: metricsserver.Options{BindAddress: "0"},
			LeaderElection: true, LeaderElectionResourceLockInterface: lease, LeaderElectionReleaseOnCancel: true,
		})
		g.Expect(err).NotTo(HaveOccurred())
		ctx, stop := context.WithCancel(t.Context())
		go func() {
			<-manager.Elected()
			stop()
		}()
		g.Expect(manager.Start(ctx)).To(Succeed())
	}
	g.Expect(string(logged.Contents())).To(BeEmpty())
}

func TestOtherErrorsDuringAStopAreLogged(t *testing.T) {
	logged := gbytes.NewBuffer()
	errorLog(logged).Error(errors.New("the listener broke"), "error received after stop sequence was engaged")
	NewWithT(t).Expect(logged).To(gbytes.Say("the listener broke"))
}

type noNetwork struct{ t *testing.T }

func (n noNetwork) RoundTrip(request *http.Request) (*http.Response, error) {
	n.t.Errorf("unexpected request for %s", request.URL)
	return nil, errors.ErrUnsupported
}
