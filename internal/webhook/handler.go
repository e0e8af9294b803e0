// Package webhook serves the admission webhook: it decodes a request, asks identity, and encodes the patch.
package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/posture-operator/posture/internal/identity"
)

const (
	// PathPrefix and a policy's name make the path of that policy's webhook.
	PathPrefix = identity.PathPrefix
	// TimeoutSeconds is how long the API server is told to wait.
	TimeoutSeconds = identity.TimeoutSeconds
	// answerWithin is a little shorter, so that a slow request is refused with its cause and not with a bare timeout.
	answerWithin = (TimeoutSeconds - 1) * time.Second
	// MaxRequestBytes holds two objects of the API server's own limit, 3 MiB.
	MaxRequestBytes = 8 << 20
)

var (
	admissions = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "posture_admissions_total",
		Help: "Requests to the webhook, by outcome.",
	}, []string{"outcome"})

	admissionSeconds = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
		Name:    "posture_admission_duration_seconds",
		Help:    "Time that the webhook took to answer.",
		Buckets: []float64{.00025, .001, .005, .025, .1, .5, 2, 8},
	})
)

// A series that first appears at 1 has no increase, so an alert would miss the first failure.
func init() {
	for _, outcome := range []identity.Outcome{failed, degraded, malformed, identity.Replaced, identity.Denied} {
		admissions.WithLabelValues(string(outcome))
	}
}

// ServeHTTP answers an AdmissionReview.
func (s *Stamper) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	start := time.Now()
	outcome := s.serve(w, request)
	if outcome == probed {
		return // Counted, they would hide the share of failures among users' requests.
	}
	admissions.WithLabelValues(string(outcome)).Inc()
	admissionSeconds.Observe(time.Since(start).Seconds())
}

func (s *Stamper) serve(w http.ResponseWriter, request *http.Request) identity.Outcome {
	a, code, err := read(w, request)
	if err != nil {
		http.Error(w, err.Error(), code)
		return malformed
	}
	ctx, cancel := context.WithTimeout(request.Context(), answerWithin)
	defer cancel()
	result, err := s.answer(ctx, path.Base(request.URL.Path), a)
	var body []byte
	if err == nil {
		body, err = encode(a, result)
	}
	if err != nil {
		// The API server passes on the text of a 500, but not that of a 503.
		http.Error(w, "the creator cannot be recorded: "+err.Error(), http.StatusInternalServerError)
		return failed
	}
	if result.outcome == identity.Replaced || result.refusal != "" {
		// The requester has been told, and a log line for each try would let anyone fill the log.
		logr.FromContextOrDiscard(ctx).V(1).Info("Replaced a claimed name, or refused a request", "outcome", result.outcome, "user", a.UserInfo.Username,
			"kind", a.Kind.Kind, "namespace", a.Namespace, "name", a.Object.Metadata.Name)
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) //nolint:gosec // It is JSON, for no browser. It fails only if the caller has gone.
	return result.outcome
}

var errTooLarge = fmt.Errorf("the request is larger than %d MiB", MaxRequestBytes>>20)

// read returns the request, or an error with its HTTP status code.
func read(w http.ResponseWriter, request *http.Request) (*admission, int, error) {
	mediaType, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type"))
	// --webhook-url may put a path of its own in front.
	directory, name := path.Split(request.URL.Path)
	switch {
	case !strings.HasSuffix(directory, PathPrefix) || name == "":
		return nil, http.StatusNotFound, errors.New("the path must be " + PathPrefix + " and the name of a UserGroupResolution")
	case request.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		return nil, http.StatusMethodNotAllowed, errors.New("the method must be POST")
	case mediaType != "application/json":
		return nil, http.StatusUnsupportedMediaType, errors.New("the Content-Type must be application/json")
	case request.ContentLength > MaxRequestBytes:
		return nil, http.StatusRequestEntityTooLarge, errTooLarge
	}
	// Room is made for an ordinary request at once, but not for whatever length a caller states.
	body := bytes.NewBuffer(make([]byte, 0, min(max(request.ContentLength, 0), 64<<10)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(w, request.Body, MaxRequestBytes)); err != nil {
		if errors.As(err, new(*http.MaxBytesError)) {
			return nil, http.StatusRequestEntityTooLarge, errTooLarge
		}
		return nil, http.StatusBadRequest, fmt.Errorf("reading the request: %w", err)
	}
	a, err := decode(body.Bytes())
	if err != nil {
		return nil, http.StatusBadRequest, fmt.Errorf("the request is not an AdmissionReview of admission.k8s.io/v1: %w", err)
	}
	return a, http.StatusOK, nil
}

func encode(a *admission, result reply) ([]byte, error) {
	response := &admissionv1.AdmissionResponse{
		UID: a.UID, Allowed: result.refusal == "", Warnings: result.warnings,
		AuditAnnotations: map[string]string{"outcome": string(result.outcome)},
	}
	if !response.Allowed {
		response.Result = &metav1.Status{Status: metav1.StatusFailure, Code: result.code, Message: result.refusal}
	}
	if len(result.patch) > 0 {
		patch, err := json.Marshal(result.patch)
		if err != nil {
			return nil, err
		}
		response.Patch, response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
	}
	return json.Marshal(admissionv1.AdmissionReview{TypeMeta: reviewType, Response: response})
}
