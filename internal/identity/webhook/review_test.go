package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/posture-operator/posture/internal/identity"
)

func review(group, kind, operation, objects string) string {
	return fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","namespace":"shop",
		"kind":{"group":%q,"kind":%q},"operation":%q,"userInfo":{"username":"alice"},%s}}`, group, kind, operation, objects)
}

// endless is a body that never ends.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return len(p), nil
}

// knownSecret accepts the secret "known".
type knownSecret struct{}

func (knownSecret) Accepts(_ context.Context, secret string) bool { return secret == "known" }

const knownPath = "/key-known/stamp/p"

// refusal needs no cluster: a bad request is turned away before any fact is read.
func refusal(method, path, contentType string, body io.Reader, length int64) string {
	request, response := httptest.NewRequest(method, path, body), httptest.NewRecorder()
	request.Header.Set("Content-Type", contentType)
	request.ContentLength = length
	(&Stamper{callers: knownSecret{}}).ServeHTTP(response, request)
	return fmt.Sprint(response.Code, " ", response.Body)
}

func TestAMalformedReviewIsRefusedWithItsCause(t *testing.T) {
	pod := func(operation, object string) string { return review("", "Pod", operation, `"object":`+object) }
	for _, c := range []struct{ body, cause string }{
		{``, "unexpected end"},
		{`[]`, "cannot unmarshal"},
		{`{}`, "apiVersion or kind"},
		{strings.Repeat("[", 100000), "exceeded max depth"},
		{`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview"}`, "no request.uid"},
		{pod("DELETE", `{}`), "neither CREATE nor UPDATE"},
		{review("", "", "CREATE", `"object":{}`), "request.kind"},
		{pod("CREATE", `null`), "no request.object"},
		{pod("CREATE", `{"Metadata":{}}`), "no request.object.metadata"},
		{pod("UPDATE", `{"metadata":{}}`), "no request.oldObject"},
		{pod("CREATE", `{"metadata":{"annotations":{"a":`+strings.Repeat("1", 10000)+`}}}`), "cannot unmarshal"},
	} {
		got := refusal(http.MethodPost, knownPath, "application/json", strings.NewReader(c.body), -1)
		if !strings.HasPrefix(got, "400 ") || !strings.Contains(got, c.cause) || len(got) > 400 {
			t.Errorf("got %.500s, want %s", got, c.cause)
		}
	}
}

func TestOtherRequestsAreRefusedWithoutBeingReadThrough(t *testing.T) {
	for _, c := range []struct {
		method, path, contentType string
		length                    int64
		want                      string
		mayRead                   int
	}{
		{http.MethodPost, "/", "application/json", -1, "404 the path is not", 0},
		{http.MethodPost, "/key-known/stamp/", "application/json", -1, "404 the path is not", 0},
		{http.MethodPost, "/stamp/p", "application/json", -1, "404 the path is not", 0},
		{http.MethodPost, "/key-other/stamp/p", "application/json", -1, "404 the path is not", 0},
		{http.MethodPut, knownPath, "application/json", -1, "405 the method must be POST", 0},
		{http.MethodPost, knownPath, "text/plain", -1, "415 the Content-Type must be", 0},
		{http.MethodPost, "/base" + knownPath, "application/json; charset=utf-8", -1, "413 ", MaxRequestBytes + 1},
	} {
		body := &endless{}
		if got := refusal(c.method, c.path, c.contentType, body, c.length); !strings.HasPrefix(got, c.want) || body.read > c.mayRead {
			t.Errorf("got %s after %d bytes, want %s", got, body.read, c.want)
		}
	}
}

func TestReadSpec(t *testing.T) {
	const template = `{"template":{"metadata":{"labels":{"a":"b"}}}}`
	for _, c := range []struct{ group, kind, spec, want string }{
		{"", "Pod", `{"serviceAccountName":"runner"}`, "runner map[]"},
		{"apps", "Deployment", template, " map[a:b]"},
		{"batch", "CronJob", `{"jobTemplate":{"spec":` + template + `}}`, " map[a:b]"},
		{"batch.volcano.sh", "Job", `"of any shape"`, " map[]"},
	} {
		a, err := decode([]byte(review(c.group, c.kind, "CREATE", `"object":{"metadata":{},"spec":`+c.spec+`}`)))
		if err != nil {
			t.Fatal(err)
		}
		r := a.request()
		err = a.readSpec(&r)
		if got := fmt.Sprintf("%s %v", r.ServiceAccount, r.TemplateLabels); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v", c.kind, got, err)
		}
	}
}

func TestPatch(t *testing.T) {
	wanted := []identity.Entry{{Key: "a/stamp", Value: "alice"}, {Key: "a/seal"}}
	for name, c := range map[string]struct {
		current map[string]string
		want    string
	}{
		"nothing to change": {map[string]string{"a/stamp": "alice", "other": "x"}, "null"},
		"no annotations":    {nil, `[{"op":"add","path":"/metadata/annotations","value":{"a/stamp":"alice"}}]`},
		"another value":     {map[string]string{"a/stamp": "ceo"}, `[{"op":"add","path":"/metadata/annotations/a~1stamp","value":"alice"}]`},
		"an empty value":    {map[string]string{"a/stamp": "alice", "a/seal": ""}, `[{"op":"remove","path":"/metadata/annotations/a~1seal"}]`},
	} {
		if got, err := json.Marshal(patchMetadata("annotations", c.current, wanted)); string(got) != c.want || err != nil {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}
