package stamping

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// Review is the body of a request in which alice creates an object.
func Review(namespace, object string) string {
	return fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1",
		"kind":{"kind":"Pod"},"namespace":%q,"operation":"CREATE","userInfo":{"username":"alice"},"object":%s}}`,
		namespace, object)
}

// Post calls a webhook as any pod could, and returns the status code and the answer, with a space between them.
func Post(url, body string) (string, error) {
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	// Like curl, the caller asks before it sends the body, so a refusal cannot cut its upload short.
	request.Header.Set("Expect", "100-continue")
	transport := &http.Transport{
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ExpectContinueTimeout: time.Minute, DisableKeepAlives: true,
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(text)), err
}
