package pki

import (
	"bytes"
	"crypto/x509"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
)

var (
	start    = time.Unix(1_800_000_000, 0)
	shortest = Settings{CertValidity: MinCertValidity, CAValidity: MinCAValidity, Host: "127.0.0.1"}
)

// advance takes a state through its Secret, as every pass does.
func advance(t *testing.T, s State, now time.Time, settings Settings, published []byte) (State, []Step) {
	t.Helper()
	s, steps, err := s.Advance(now, settings, Holds(published))
	if err != nil {
		t.Fatal(err)
	}
	return Parse(dataOf(t, s)), steps
}

func dataOf(t *testing.T, s State) map[string][]byte {
	t.Helper()
	data, err := s.Data()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// handshake checks what a replica serves as an API server would.
func handshake(served State, bundle []byte, host string, now time.Time) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	_, err := served.Serving.Certificate.Verify(x509.VerifyOptions{Roots: roots, DNSName: host, CurrentTime: now})
	return err
}

// An API server may be up to BundleLoadTime behind with the bundle, and a replica some polls behind with the certificate.
func TestNoHandshakeFailsThroughTurnovers(t *testing.T) {
	const day = 24 * time.Hour
	for name, settings := range map[string]Settings{
		"the shortest validities":          shortest,
		"a certificate longer than its CA": {CertValidity: time.Hour, CAValidity: time.Minute, Host: "posture-webhook.a.svc"},
		"long validities":                  {CertValidity: 90 * day, CAValidity: 365 * day, Host: "::1"},
	} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(5, 8))
			state, _ := advance(t, State{}, start, settings, nil)
			recent := []State{state, state, state, state} // At the last polls, which together span BundleLoadTime at most.
			taken := map[Step]int{}
			for now := start; now.Before(start.Add(3 * settings.CAValidity)); now = now.Add(settings.Poll()) {
				if state.Next == nil && settings.CAValidity > day && !slices.ContainsFunc(recent, func(s State) bool { return s.Next != nil }) {
					now = now.Add(5 * day) // Nothing is under way.
				}
				var steps []Step
				state, steps = advance(t, state, now, settings, state.Bundle())
				for _, step := range steps {
					taken[step]++
				}
				recent = append(recent[1:], state)
				served, trusted := recent[random.IntN(len(recent))], recent[random.IntN(len(recent))]
				if err := handshake(served, trusted.Bundle(), settings.Host, now); err != nil {
					t.Fatalf("after %s: %v", now.Sub(start), err)
				}
			}
			if taken[PromotedCA] < 4 || taken[DroppedCA] < 4 || taken[Issued] > 30 || taken[CreatedCA]+taken[CreatedSealKey] > 0 {
				t.Errorf("the steps were %v", taken)
			}
		})
	}
}

func TestACAIsNotUsedUntilItIsPublished(t *testing.T) {
	state, _ := advance(t, State{}, start, shortest, nil)
	stuck := state.Bundle()
	for now := start; now.Before(start.Add(shortest.CAValidity)); now = now.Add(time.Second) {
		state, _ = advance(t, state, now, shortest, stuck)
		if err := handshake(state, stuck, shortest.Host, now); err != nil {
			t.Fatalf("after %s: %v", now.Sub(start), err)
		}
	}
	if state.Next == nil {
		t.Error("no CA is waiting")
	}
}

func TestAnyDamageHealsInOnePass(t *testing.T) {
	state, now := State{}, start
	for ; state.Previous == nil; now = now.Add(time.Second) {
		state, _ = advance(t, state, now, shortest, state.Bundle())
	}
	var err error
	if state.Next, err = NewCA(now, time.Minute); err != nil {
		t.Fatal(err)
	}
	whole := dataOf(t, state)
	for key := range whole {
		for _, damage := range [][]byte{nil, []byte("junk"), whole[key][:len(whole[key])/2], whole["tls.crt"], whole["tls.key"]} {
			for _, at := range []time.Time{now, now.Add(time.Hour)} {
				data := maps.Clone(whole)
				data[key] = damage
				healed, _ := advance(t, Parse(data), at, shortest, nil)
				if err := handshake(healed, healed.Bundle(), shortest.Host, at); err != nil || healed.SealKey == nil {
					t.Errorf("with %s as %.30q: %v", key, damage, err)
				}
				if again, steps := advance(t, healed, at, shortest, nil); !reflect.DeepEqual(dataOf(t, again), dataOf(t, healed)) {
					t.Errorf("with %s as %.30q, a second pass %s", key, damage, steps)
				}
			}
		}
	}
}

func TestALostSecretIsServedFromMemoryAndThenReplaced(t *testing.T) {
	lost, _ := advance(t, State{}, start, shortest, nil)
	state, steps := advance(t, Parse(nil).Salvage(lost, start), start, shortest, lost.Bundle())
	if err := handshake(state, lost.Bundle(), shortest.Host, start); err != nil || !slices.Equal(steps, []Step{PreparedCA}) {
		t.Fatalf("got %s, %v", steps, err)
	}
	for now := start; now.Before(start.Add(20 * time.Second)); now = now.Add(time.Second) {
		state, _ = advance(t, state, now, shortest, state.Bundle())
	}
	if bytes.Contains(state.Bundle(), lost.CA.CertificatePEM()) {
		t.Error("the lost CA is still trusted")
	}
	if !state.SealKey.Equal(lost.SealKey) {
		t.Error("the seal key has changed")
	}
}

func TestASecretThatIsLostInATurnoverTakesTheNextCAAlong(t *testing.T) {
	halfway := start.Add(MinCAValidity / 2)
	lost, _ := advance(t, State{}, start, shortest, nil)
	lost, _ = advance(t, lost, halfway, shortest, nil)
	state, _ := advance(t, Parse(nil).Salvage(lost, halfway), halfway, shortest, lost.Bundle())
	// The next CA would not be due for half its own life.
	for now := halfway; now.Before(halfway.Add(MinCAValidity/2 - time.Second)); now = now.Add(time.Second / 2) {
		state, _ = advance(t, state, now, shortest, state.Bundle())
	}
	if bytes.Contains(state.Bundle(), lost.Next.CertificatePEM()) {
		t.Error("the lost Secret's next CA is still trusted")
	}
}

func TestReplicasAtDifferentHostsShareOneCertificate(t *testing.T) {
	other := shortest
	other.Host = "posture-webhook.a.svc"
	state, _ := advance(t, State{}, start, shortest, nil)
	state, _ = advance(t, state, start, other, nil)
	for _, settings := range []Settings{shortest, other} {
		if _, steps := advance(t, state, start, settings, nil); len(steps) > 0 {
			t.Errorf("the replica at %s %s", settings.Host, steps)
		}
	}
}

func TestAShorterValidityAppliesToWhatIsIssued(t *testing.T) {
	state, _ := advance(t, State{}, start, Settings{CertValidity: time.Hour, CAValidity: 10 * time.Hour, Host: shortest.Host}, nil)
	if _, steps := advance(t, state, start.Add(time.Minute), shortest, nil); !slices.Equal(steps, []Step{PreparedCA, Issued}) {
		t.Errorf("got %s", steps)
	}
}
