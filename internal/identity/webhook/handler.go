// Package webhook serves the admission webhook: it decodes a request, asks identity, and encodes the patch.
package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"regexp"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/posture-operator/posture/internal/identity"
)

const (
	// TimeoutSeconds is how long the API server is told to wait.
	TimeoutSeconds = identity.TimeoutSeconds
	// answerWithin is a little shorter, so that a slow request is refused with its cause and not with a bare timeout.
	answerWithin = (TimeoutSeconds - 1) * time.Second
	// MaxRequestBytes holds two objects of the API server's own limit, 3 MiB.
	MaxRequestBytes = 8 << 20
	// maxEncodedBytes holds them even if JSON spells every byte as an escape of six.
	maxEncodedBytes = 40 << 20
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
	alerted := []identity.Outcome{failed, degraded, malformed, unknownCaller, identity.Replaced, identity.Denied}
	for _, outcome := range alerted {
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
	ctx, cancel := context.WithTimeout(request.Context(), answerWithin)
	defer cancel()
	secret, policy, found := identity.ParsePath(request.URL.Path)
	if !found || !s.callers.Accepts(ctx, secret) {
		http.Error(w, "the path is not the one in the webhook configuration", http.StatusNotFound)
		return unknownCaller
	}
	a, code, err := read(w, request)
	var result reply
	switch {
	case errors.Is(err, errTooLarge) && a != nil:
		// A webhook that fails open would let the object in unchecked after an error, but not after a refusal.
		result, err = reply{outcome: malformed, code: http.StatusRequestEntityTooLarge, refusal: err.Error()}, nil
	case err != nil:
		http.Error(w, err.Error(), code)
		return malformed
	default:
		result, err = s.answer(ctx, policy, a)
	}
	var body []byte
	if err == nil {
		body, err = encode(a, result)
	}
	if err != nil {
		// The API server passes on the text of a 500, but not that of a 503.
		http.Error(w, "the creator cannot be recorded: "+err.Error(), http.StatusInternalServerError)
		return failed
	}
	if result.outcome == identity.Replaced || result.refusal != "" && a.Object != nil {
		// The requester has been told, and a log line for each try would let anyone fill the log.
		logr.FromContextOrDiscard(ctx).V(1).Info("Replaced a claimed name, or refused a request",
			"outcome", result.outcome, "user", a.UserInfo.Username,
			"kind", a.Kind.Kind, "namespace", a.Namespace, "name", a.Object.Metadata.Name)
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) //nolint:gosec // It is JSON, for no browser. It fails only if the caller has gone.
	return result.outcome
}

var errTooLarge = fmt.Errorf("the request is larger than %d MiB", MaxRequestBytes>>20)

// requestUID finds the UID of a request, which the API server sends ahead of the objects.
var requestUID = regexp.MustCompile(`"request":\{"uid":"([-0-9a-f]+)"`)

// read returns the request, or an error with its HTTP status code. Of one that is too large it returns the UID alone.
func read(w http.ResponseWriter, request *http.Request) (*admission, int, error) {
	mediaType, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type"))
	switch {
	case request.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		return nil, http.StatusMethodNotAllowed, errors.New("the method must be POST")
	case mediaType != "application/json":
		return nil, http.StatusUnsupportedMediaType, errors.New("the Content-Type must be application/json")
	}
	// Room is made for an ordinary request at once, but not for whatever length a caller states.
	body := bytes.NewBuffer(make([]byte, 0, min(max(request.ContentLength, 0), 64<<10)+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(request.Body, MaxRequestBytes+1)); err != nil {
		return nil, http.StatusBadRequest, fmt.Errorf("reading the request: %w", err)
	}
	if body.Len() > MaxRequestBytes {
		uid := requestUID.FindSubmatch(body.Bytes()[:1024])
		if uid == nil {
			return nil, http.StatusRequestEntityTooLarge, errTooLarge
		}
		// The API server would take an answer that cuts its upload short for a failure.
		_, _ = io.CopyN(io.Discard, request.Body, maxEncodedBytes)
		return &admission{UID: types.UID(uid[1])}, http.StatusRequestEntityTooLarge, errTooLarge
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
