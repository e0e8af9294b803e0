package suite

import (
	"crypto/tls"
	"io"
	"net/http"
	"time"
)

// Scrape asks an operator for its metrics, with a bearer token unless that is empty.
func Scrape(address, token string) (status int, body string, err error) {
	request, err := http.NewRequest(http.MethodGet, "https://"+address+"/metrics", nil)
	if err != nil {
		return 0, "", err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	selfSigned := &tls.Config{InsecureSkipVerify: true}
	transport := &http.Transport{TLSClientConfig: selfSigned, DisableKeepAlives: true}
	response, err := (&http.Client{Transport: transport, Timeout: 30 * time.Second}).Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}
