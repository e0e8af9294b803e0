package ldap

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
)

const (
	ttl, negativeTTL, maxStale = 5 * time.Minute, time.Minute, time.Hour
	timeout                    = 3 * time.Second
)

func settings() v1alpha1.LDAPDirectory {
	duration := func(d time.Duration) *metav1.Duration { return &metav1.Duration{Duration: d} }
	return v1alpha1.LDAPDirectory{
		URL: "ldaps://127.0.0.1", UserSearch: v1alpha1.LDAPUserSearch{BaseDN: "dc=example"}, Timeout: duration(timeout),
		Cache: v1alpha1.LDAPCache{TTL: duration(ttl), NegativeTTL: duration(negativeTTL), MaxStale: duration(maxStale)},
	}
}

// standIn takes the server's place, so that hours can pass. test/e2e/ldap has the real one.
type standIn struct {
	*Directory

	t     *testing.T
	asked atomic.Int32
	// delay and err apply to each answer. Users whose names start with "no" have no entry.
	delay time.Duration
	err   error
}

// withStandIn runs a test on a clock that moves only when everything waits.
func withStandIn(t *testing.T, test func(*standIn)) {
	synctest.Test(t, func(t *testing.T) {
		s := &standIn{t: t}
		s.Directory = newDirectory(settings(), s.search, s.answer)
		test(s)
	})
}

func (s *standIn) answer(ctx context.Context) error {
	// They are read before the count, so that a test which has seen the count may change them.
	delay, err := s.delay, s.err
	s.asked.Add(1)
	select {
	case <-time.After(delay):
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *standIn) search(ctx context.Context, user string) ([]string, error) {
	if err := s.answer(ctx); err != nil {
		return nil, err
	}
	if strings.HasPrefix(user, "no") {
		return nil, errNoEntry
	}
	return []string{"dev"}, nil
}

// expect takes the groups or the end of an error, and how often the server has been asked in all.
func (s *standIn) expect(user, want string, asked int32) {
	s.t.Helper()
	groups, err := s.Groups(s.t.Context(), user)
	got := fmt.Sprint(groups)
	if err != nil {
		got = err.Error()
	}
	if !strings.HasSuffix(got, want) || s.asked.Load() != asked {
		s.t.Errorf("%s: got %s after %d questions, want %s after %d", user, got, s.asked.Load(), want, asked)
	}
}

func TestHitsAndMissesAreKeptForTheirOwnTimes(t *testing.T) {
	withStandIn(t, func(s *standIn) {
		s.expect("system:admin", "[]", 0)
		s.expect("alice", "[dev]", 1)
		s.expect("nobody", "[]", 2)
		s.expect("nobody", "[]", 2)
		time.Sleep(negativeTTL)
		s.expect("alice", "[dev]", 2)
		s.expect("nobody", "[]", 3)
		time.Sleep(ttl - negativeTTL)
		s.expect("alice", "[dev]", 4)
	})
}

func TestAnOutageIsBridgedUpToMaxStale(t *testing.T) {
	withStandIn(t, func(s *standIn) {
		s.expect("alice", "[dev]", 1)
		s.delay = time.Hour
		time.Sleep(ttl)
		began := time.Now()
		s.expect("alice", "[dev]", 2)
		s.expect("alice", "[dev]", 2)
		if waited := time.Since(began); waited != timeout {
			t.Errorf("waited %s", waited)
		}
		s.expect("bob", "the directory ldaps://127.0.0.1: no answer within 3s", 3)
		time.Sleep(maxStale - ttl)
		s.expect("alice", "no answer within 3s", 4)
		s.delay = 0
		s.expect("alice", "[dev]", 5)
	})
}

func TestAHungServerCostsOnlyTheFirstRequestItsTimeout(t *testing.T) {
	withStandIn(t, func(s *standIn) {
		s.delay = time.Hour
		s.expect("first", "no answer within 3s", 1)
		for i := range 600 {
			began := time.Now()
			if _, err := s.Groups(s.t.Context(), fmt.Sprint("user", i)); err == nil || time.Since(began) > hungWait {
				t.Fatalf("request %d took %s, and got %v", i, time.Since(began), err)
			}
			time.Sleep(time.Second)
		}
		time.Sleep(timeout)
		asked := s.asked.Load()
		s.delay = 0
		s.expect("alice", "[dev]", asked+1)
	})
}

func TestOneSlowUserAmongOthersIsNoHang(t *testing.T) {
	withStandIn(t, func(s *standIn) {
		s.delay = time.Second
		s.Directory.search = func(ctx context.Context, user string) ([]string, error) {
			if user == "slow" {
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return s.search(ctx, user)
		}
		var callers sync.WaitGroup
		callers.Go(func() { s.expect("slow", "no answer within 3s", 1) })
		s.expect("alice", "[dev]", 1)
		callers.Wait()
		s.expect("bob", "[dev]", 2)
	})
}

func TestABurstOfNewUsersWaitsItsTurnOnASlowServer(t *testing.T) {
	withStandIn(t, func(s *standIn) {
		s.delay = time.Second
		var callers sync.WaitGroup
		for i := range 300 {
			callers.Go(func() {
				if _, err := s.Groups(s.t.Context(), fmt.Sprint("user", i)); err != nil {
					t.Error(err)
				}
			})
		}
		callers.Wait()
	})
}

func TestTheDirectorysOwnAnswerEndsAStaleOne(t *testing.T) {
	for want, answer := range map[string]error{"[]": errNoEntry, "ambiguous": entryError{errors.New("ambiguous")}} {
		withStandIn(t, func(s *standIn) {
			s.expect("alice", "[dev]", 1)
			time.Sleep(ttl)
			s.err = answer
			s.expect("alice", want, 2)
			if err := s.Check(s.t.Context()); err != nil {
				t.Errorf("it counts as an outage: %v", err)
			}
			s.err = errors.New("down")
			if groups, _ := s.Groups(s.t.Context(), "alice"); len(groups) > 0 {
				t.Errorf("%q came back", groups)
			}
		})
	}
}

func TestConcurrentLookupsAreSharedAndOutliveTheFirstCaller(t *testing.T) {
	withStandIn(t, func(s *standIn) {
		s.delay = time.Second
		hasty, cancel := context.WithTimeout(s.t.Context(), time.Millisecond)
		defer cancel()
		if _, err := s.Groups(hasty, "alice"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() { s.expect("alice", "[dev]", 1) })
		}
		callers.Wait()
	})
}

func TestABurstOpensFewConnectionsAndEndsInTime(t *testing.T) {
	withStandIn(t, func(s *standIn) {
		s.delay = time.Hour
		began := time.Now()
		var callers sync.WaitGroup
		for i := range 100 {
			callers.Go(func() { _, _ = s.Groups(s.t.Context(), fmt.Sprint("user", i)) })
		}
		synctest.Wait()
		open := s.asked.Load()
		callers.Wait()
		if open != maxConnections || time.Since(began) != timeout {
			t.Errorf("%d connections, and the last caller waited %s", open, time.Since(began))
		}
	})
}

func TestUnknownNamesCannotPushOutUsers(t *testing.T) {
	withStandIn(t, func(s *standIn) {
		s.expect("alice", "[dev]", 1)
		name := func(i int32) string { return fmt.Sprint("no", strings.Repeat("o", 64<<10), i) }
		const enoughForBoth = (maxHitBytes + maxMissBytes) >> 16
		for i := range int32(enoughForBoth) {
			s.expect(name(i), "[]", i+2)
		}
		s.expect("alice", "[dev]", enoughForBoth+1)
		s.expect(name(0), "[]", enoughForBoth+2)
	})
}

func TestCheckAsksOnlyNowAndThen(t *testing.T) {
	withStandIn(t, func(s *standIn) {
		down := errors.New("down")
		for i, step := range []struct {
			after        time.Duration
			server, want error
		}{{0, nil, nil}, {retryAfter, down, nil}, {recheckAfter, down, down}, {0, nil, down}, {retryAfter, nil, nil}} {
			time.Sleep(step.after)
			s.err = step.server
			if err := s.Check(s.t.Context()); !errors.Is(err, step.want) {
				t.Errorf("step %d: got %v, want %v", i, err, step.want)
			}
		}
	})
}

func TestCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	c := newCache(2 * answer{user: "a"}.size())
	for _, user := range []string{"a", "a", "b"} {
		c.put(answer{user: user})
	}
	c.get("a")
	c.put(answer{user: "c"})
	kept := slices.DeleteFunc([]string{"a", "b", "c"}, func(user string) bool { _, found := c.get(user); return !found })
	if !slices.Equal(kept, []string{"a", "c"}) {
		t.Errorf("kept %q", kept)
	}
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	for field, change := range map[string]func(*v1alpha1.LDAPDirectory){
		"ca":                 func(d *v1alpha1.LDAPDirectory) { d.CA = "-----BEGIN CERTIFICATE-----" },
		"url":                func(d *v1alpha1.LDAPDirectory) { d.URL = "ldap://127.0.0.1:99999" },
		"userSearch.baseDN":  func(d *v1alpha1.LDAPDirectory) { d.UserSearch.BaseDN = "example.com" },
		"userSearch.filter":  func(d *v1alpha1.LDAPDirectory) { d.UserSearch.Filter = "(a=b)(c=d)" },
		"groupSearch.baseDN": func(d *v1alpha1.LDAPDirectory) { d.GroupSearch = &v1alpha1.LDAPGroupSearch{BaseDN: "groups"} },
	} {
		spec := settings()
		change(&spec)
		if _, err := NewDirectories(nil).For("policy", &spec); !strings.HasPrefix(fmt.Sprint(err), "spec.groups.ldap."+field+":") {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

func TestAnswersLastUntilASettingChangesThatTheyDependOn(t *testing.T) {
	directories, spec := NewDirectories(nil), settings()
	cacheAfter := func(change func()) *answers {
		change()
		directory, err := directories.For("policy", spec.DeepCopy())
		if err != nil {
			t.Fatal(err)
		}
		return directory.answers
	}
	first := cacheAfter(func() {})
	if cacheAfter(func() { spec.Cache.MaxStale.Duration, spec.Timeout.Duration = 24*time.Hour, time.Second }) != first {
		t.Error("a longer maxStale has emptied the cache")
	}
	nested := cacheAfter(func() { spec.NestingDepth = 1 })
	if nested == first || cacheAfter(func() { directories.Retain(func(string) bool { return false }) }) == nested {
		t.Error("answers must go when the search changes or the policy goes")
	}
}
