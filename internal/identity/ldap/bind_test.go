package ldap

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-ldap/ldap/v3"
)

// bindAtOnce has many callers bind to a server that takes a second to answer, and returns how many binds it got.
func bindAtOnce(t *testing.T, a *account, credentials Credentials, answer error) int32 {
	var (
		sent    atomic.Int32
		callers sync.WaitGroup
	)
	for range 20 {
		callers.Go(func() {
			err := a.bind(t.Context(), credentials, func() error {
				sent.Add(1)
				time.Sleep(time.Second)
				return answer
			})
			if (err == nil) != (answer == nil) {
				t.Errorf("got %v, where the server says %v", err, answer)
			}
		})
	}
	callers.Wait()
	return sent.Load()
}

func TestARefusedPasswordIsTriedOnceAndThenEverMoreRarely(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, stale := newAccount(), Credentials{DN: "cn=reader", Password: "old", Version: "1"}
		refused := ldap.NewError(ldap.LDAPResultInvalidCredentials, errors.New("no"))
		began := time.Now()
		if sent := bindAtOnce(t, a, stale, nil); sent != 20 || time.Since(began) != 2*time.Second {
			t.Errorf("a good password was sent %d times in %s", sent, time.Since(began))
		}
		time.Sleep(acceptedFor)
		for _, pause := range []time.Duration{10 * time.Minute, 20 * time.Minute, 40 * time.Minute, time.Hour, time.Hour} {
			first := bindAtOnce(t, a, stale, refused)
			time.Sleep(pause - time.Second)
			if early := bindAtOnce(t, a, stale, refused); first != 1 || early != 0 {
				t.Errorf("%d binds, and %d more within %s", first, early, pause)
			}
			time.Sleep(time.Second)
		}
		bindAtOnce(t, a, stale, refused)
		stale.Version = "2"
		if sent := bindAtOnce(t, a, stale, nil); sent != 20 {
			t.Errorf("after an edit of the Secret, %d binds", sent)
		}
	})
}

func TestABusyOrLostServerHasRefusedNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, code := range []uint16{ldap.LDAPResultBusy, ldap.LDAPResultUnavailable, ldap.ErrorNetwork} {
			if sent := bindAtOnce(t, newAccount(), Credentials{DN: "cn=reader"}, ldap.NewError(code, errors.New("later"))); sent != 20 {
				t.Errorf("code %d: %d binds", code, sent)
			}
		}
	})
}
