package identity

import (
	"net/url"
	"testing"
	"time"
)

func TestASecretGoesIntoThePathAndComesOutAgain(t *testing.T) {
	base, _ := url.Parse("https://127.0.0.1:9443/stamp/base")
	for _, endpoint := range []Endpoint{{Namespace: "own"}, {URL: base}} {
		webhook := endpoint.Register(selecting("a.b", nil), nil).Webhook
		if got := PathSecretOf(webhook); got != "" {
			t.Errorf("a new webhook has the secret %q", got)
		}
		for range 2 {
			secret := NewPathSecret()
			SetPathSecret(&webhook, secret)
			address := *addressOf(&webhook)
			if got, policy, _ := ParsePath(address); got != secret || policy != "a.b" {
				t.Errorf("%s has %q and %q", address, got, policy)
			}
			if hidden := HidePathSecret(address); hidden == address || len(hidden) > len(base.String()+"/.../stamp/a.b") {
				t.Errorf("%s is shown as %s", address, hidden)
			}
		}
	}
}

func TestAReplacedSecretIsAcceptedOnlyWhileAPIServersMayStillSendIt(t *testing.T) {
	start := time.Unix(1e9, 0)
	secrets := PathSecrets{LoadTime: time.Minute}
	if secrets.Accepts("", start) {
		t.Error("no secret is accepted before one is known")
	}
	secrets.Record("first", start)
	secrets.Record("second", start.Add(time.Hour))
	secrets.Record("second", start.Add(time.Hour+time.Minute))
	for _, c := range []struct {
		secret string
		after  time.Duration
		want   bool
	}{
		{"first", time.Minute, true}, {"first", time.Minute + time.Second, false},
		{"second", 24 * time.Hour, true}, {"", 0, false}, {"secon", 0, false},
	} {
		if got := secrets.Accepts(c.secret, start.Add(time.Hour+c.after)); got != c.want {
			t.Errorf("%q after %s: got %t", c.secret, c.after, got)
		}
	}
}
