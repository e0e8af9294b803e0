package identity

import (
	"crypto/rand"
	"crypto/subtle"
	"maps"
	"regexp"
	"strings"
	"time"
)

// The API server does not say who it is to a webhook. So the webhook's path starts with a secret that only the webhook
// configuration holds: /key-SECRET/stamp/POLICY. The flag --webhook-url may put a path of its own in front.
//
// The secret is in a segment before /stamp/, since replicas of an earlier release answer such a path too. That is what
// lets an upgrade fail no request.
var (
	pathEnd     = regexp.MustCompile(`(?:/key-([a-z2-7]+))?` + pathPrefix + `([^/]+)$`)
	secretInURL = regexp.MustCompile(`/key-[a-z2-7]+` + pathPrefix)
)

const pathPrefix = "/stamp/"

// NewPathSecret returns a secret that nobody has seen. The path of a Service may have no capital letter.
func NewPathSecret() string { return strings.ToLower(rand.Text()) }

// ParsePath returns the secret in a request's path, or "" if it has none, and the policy that the path names.
func ParsePath(path string) (secret, policy string, ok bool) {
	parts := pathEnd.FindStringSubmatch(path)
	if parts == nil {
		return "", "", false
	}
	return parts[1], parts[2], true
}

// PathSecretOf returns the secret that the API server sends to a webhook, or "" if it sends none.
func PathSecretOf(webhook Webhook) string {
	secret, _, _ := ParsePath(*addressOf(&webhook))
	return secret
}

// SetPathSecret makes the API server send a secret to a webhook.
func SetPathSecret(webhook *Webhook, secret string) {
	if secret == "" {
		return
	}
	webhook.ClientConfig = *webhook.ClientConfig.DeepCopy()
	address := addressOf(webhook)
	*address = pathEnd.ReplaceAllString(*address, "/key-"+secret+pathPrefix+"${2}")
}

// addressOf points to the text that ends in a webhook's path.
func addressOf(webhook *Webhook) *string {
	config := webhook.ClientConfig
	switch {
	case config.URL != nil:
		return config.URL
	case config.Service != nil && config.Service.Path != nil:
		return config.Service.Path
	default:
		return new("")
	}
}

// HidePathSecret takes the secret out of an error of the API server's, which quotes the URL that it could not reach.
func HidePathSecret(message string) string {
	return secretInURL.ReplaceAllString(message, "/..."+pathPrefix)
}

// PathSecrets are those that the API server may be sending: the stored one, and the ones before it for as long as an
// API server may take to load a new configuration. The zero value accepts none.
type PathSecrets struct {
	// LoadTime is how long a secret is accepted after it was replaced.
	LoadTime time.Duration

	current  string
	since    time.Time
	replaced map[string]time.Time
}

// Record notes the secret that the configuration holds now.
func (s *PathSecrets) Record(secret string, now time.Time) {
	switch {
	case s.since.IsZero():
		s.replaced = map[string]time.Time{}
	case secret == s.current:
		return
	default:
		s.replaced[s.current] = now
	}
	s.current, s.since = secret, now
	maps.DeleteFunc(s.replaced, func(_ string, at time.Time) bool { return now.Sub(at) > s.LoadTime })
}

// Current returns the secret that was recorded last, and since when it has been the stored one.
func (s *PathSecrets) Current() (secret string, since time.Time) { return s.current, s.since }

// Accepts reports whether a request with this secret may have come from the API server.
func (s *PathSecrets) Accepts(secret string, now time.Time) bool {
	equals := func(known string) bool { return subtle.ConstantTimeCompare([]byte(secret), []byte(known)) == 1 }
	for known, at := range s.replaced {
		if equals(known) && now.Sub(at) <= s.LoadTime {
			return true
		}
	}
	return !s.since.IsZero() && equals(s.current)
}
