package pki

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"slices"
	"time"
)

// The shortest validities. Below them a turnover's steps come faster than an API server can be relied on to follow.
const (
	MinCertValidity = 20 * time.Second
	MinCAValidity   = time.Minute
)

// Settings are what the certificates are to be like. Every wait scales with the validities.
type Settings struct {
	CertValidity, CAValidity time.Duration
	// Host is the name or address at which the API server reaches this replica.
	Host string
}

func (c Settings) scale() time.Duration { return min(c.CertValidity, c.CAValidity/3) }

// Settle is how long every API server is given to load a bundle before a certificate relies on it.
func (c Settings) Settle() time.Duration { return min(c.scale()/8, time.Minute) }

// Linger is how long every replica is given to load a certificate before the authority of the one before is dropped.
func (c Settings) Linger() time.Duration { return min(c.scale()/2, time.Hour) }

// Poll is how often a replica must call Advance.
func (c Settings) Poll() time.Duration { return min(c.Settle()/4, 5*time.Second) }

// Step is something that Advance did.
type Step string

// The steps. A turnover is PreparedCA, PublishedCA, PromotedCA and DroppedCA.
const (
	CreatedSealKey Step = "created the seal key"
	CreatedCA      Step = "created a CA"
	PreparedCA     Step = "prepared the next CA"
	PublishedCA    Step = "saw the next CA published"
	PromotedCA     Step = "switched to the next CA"
	DroppedCA      Step = "dropped the previous CA"
	Issued         Step = "issued a serving certificate"
)

// Advance takes every step that is due, and returns a state that can be served. trusted reports whether the API
// server has been given an authority's certificate.
func (s State) Advance(now time.Time, settings Settings, trusted func(certificatePEM []byte) bool) (State, []Step, error) {
	r := rotation{State: s, now: now, settings: settings, trusted: trusted}
	for _, stage := range []func() error{r.ensureSealKey, r.turnOver, r.ensureCA, r.prepareNext, r.ensureServing} {
		if err := stage(); err != nil {
			return State{}, nil, err
		}
	}
	r.distrusted = false
	return r.State, r.steps, nil
}

// Holds returns the argument for Advance that says what is in every one of some bundles.
func Holds(bundles ...[]byte) func([]byte) bool {
	return func(certificate []byte) bool {
		return !slices.ContainsFunc(bundles, func(bundle []byte) bool { return !bytes.Contains(bundle, certificate) })
	}
}

type rotation struct {
	State

	now      time.Time
	settings Settings
	trusted  func([]byte) bool
	steps    []Step
}

func (r *rotation) took(step Step) { r.steps = append(r.steps, step) }

func (r *rotation) ensureSealKey() (err error) {
	if r.SealKey != nil {
		return nil
	}
	if _, r.SealKey, err = ed25519.GenerateKey(nil); err != nil {
		return fmt.Errorf("making the seal key: %w", err)
	}
	r.took(CreatedSealKey)
	return nil
}

// turnOver moves a turnover on. Each wait is counted from a time in the state, so a crash can only lengthen it.
func (r *rotation) turnOver() error {
	if r.Previous != nil && r.now.Sub(r.Replaced) >= r.settings.Linger() {
		r.Previous, r.Replaced = nil, time.Time{}
		r.took(DroppedCA)
	}
	switch {
	case !r.Next.validAt(r.now):
		r.Next, r.Published = nil, time.Time{}
	case !r.CA.validAt(r.now):
		r.promote() // Waiting protects nothing now.
	case !r.trusted(r.Next.CertificatePEM()):
		r.Published = time.Time{}
	case r.Published.IsZero():
		r.Published = r.now
		r.took(PublishedCA)
	case r.Previous == nil && r.now.Sub(r.Published) >= r.settings.Settle():
		r.Previous, r.Replaced = r.CA.Certificate, r.now
		r.promote()
	}
	return nil
}

func (r *rotation) promote() {
	r.CA, r.Next, r.Published = r.Next, nil, time.Time{}
	r.took(PromotedCA)
}

func (r *rotation) ensureCA() (err error) {
	if !r.CA.validAt(r.now) {
		r.CA, err = NewCA(r.now, r.settings.CAValidity)
		r.took(CreatedCA)
	}
	return err
}

func (r *rotation) prepareNext() (err error) {
	if r.Next == nil && (r.distrusted || r.CA.halfSpent(r.now, r.settings.CAValidity)) {
		r.Next, err = NewCA(r.now, r.settings.CAValidity)
		r.took(PreparedCA)
	}
	return err
}

func (r *rotation) ensureServing() (err error) {
	if r.servingWillDo() {
		return nil
	}
	// The names of other replicas stay, or two that are reached at different hosts would reissue in turn.
	hosts := append(r.Serving.hosts(), r.settings.Host)
	slices.Sort(hosts)
	r.Serving, err = r.CA.Issue(r.now, r.settings.CertValidity, slices.Compact(hosts))
	r.took(Issued)
	return err
}

func (r *rotation) servingWillDo() bool {
	if !r.Serving.validAt(r.now) {
		return false
	}
	serving, ca := r.Serving.Certificate, r.CA.Certificate
	if serving.VerifyHostname(r.settings.Host) != nil || serving.CheckSignatureFrom(ca) != nil {
		return false
	}
	// Near the end of the CA, a new certificate would end with it just as this one does.
	pointless := serving.NotAfter.Equal(ca.NotAfter) && ca.NotAfter.Sub(r.now) <= r.settings.CertValidity
	return pointless || !r.Serving.halfSpent(r.now, r.settings.CertValidity)
}
