package ldap

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-ldap/ldap/v3"
)

const (
	// A refused password is tried again after firstBindPause, and then after twice as long each time, up to maxBindPause.
	// Active Directory forgets failed binds only once it has seen none for a while, often 30 minutes.
	firstBindPause = 10 * time.Minute
	maxBindPause   = time.Hour
	// acceptedFor is how long after a successful bind others may start without waiting for their turn.
	acceptedFor = time.Second
)

// Credentials are what to bind with.
type Credentials struct {
	DN, Password string
	// Version changes with every edit of the Secret, so that an admin who has unlocked the account can ask for a new try.
	Version string
}

// ReadCredentials reads them from the Secret of a name.
type ReadCredentials func(ctx context.Context, secret string) (Credentials, error)

// account guards the binds with one Secret to one server, so that a stale password does not get the account locked.
type account struct {
	// turn is held by the one bind that finds out whether the password is still good.
	turn chan struct{}

	mu          sync.Mutex
	credentials Credentials
	accepted    time.Time
	// refusal is returned in place of a bind until the time retry. pause is how long that last wait was.
	refusal error
	retry   time.Time
	pause   time.Duration
}

func newAccount() *account { return &account{turn: make(chan struct{}, 1)} }

// state reports whether some credentials were just accepted, or why they must not be tried now.
func (a *account) state(credentials Credentials) (justAccepted bool, refusal error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case credentials != a.credentials:
		return false, nil
	case time.Now().Before(a.retry):
		return false, a.refusal
	default:
		return time.Since(a.accepted) < acceptedFor, nil
	}
}

// bind calls send, unless the credentials were refused a short while ago. Of many binds at once, one goes first.
func (a *account) bind(ctx context.Context, credentials Credentials, send func() error) error {
	select {
	case a.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	endTurn := sync.OnceFunc(func() { <-a.turn })
	defer endTurn()
	justAccepted, refusal := a.state(credentials)
	if refusal != nil {
		return refusal
	}
	if justAccepted {
		endTurn()
	}
	return a.record(credentials, send())
}

func (a *account) record(credentials Credentials, err error) error {
	if err != nil && !isRefusal(err) {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if credentials != a.credentials || err == nil {
		a.credentials, a.accepted, a.refusal, a.retry, a.pause = credentials, time.Time{}, nil, time.Time{}, 0
	}
	now := time.Now()
	switch {
	case err == nil:
		a.accepted = now
	case !now.Before(a.retry):
		a.pause = min(max(2*a.pause, firstBindPause), maxBindPause)
		a.retry = now.Add(a.pause)
		a.refusal = fmt.Errorf("%s. So that the account is not locked, the next try is at %s, or when the Secret changes",
			describe(err), a.retry.UTC().Format("15:04 MST"))
	}
	return a.refusal
}

// isRefusal reports whether the server has answered a bind with no, and is not merely busy.
func isRefusal(err error) bool {
	var result *ldap.Error
	return errors.As(err, &result) && result.ResultCode < ldap.ErrorNetwork &&
		result.ResultCode != ldap.LDAPResultBusy && result.ResultCode != ldap.LDAPResultUnavailable
}
