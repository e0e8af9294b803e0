package pki

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"slices"
	"time"
)

// The shortest validities that may be set. With shorter ones, the bundle would change faster than an API server loads
// it.
const (
	MinCertValidity = 20 * time.Second
	MinCAValidity   = time.Minute
)

// Settings describe the certificates to issue. Short validities also shorten the waits between the steps of a turnover.
type Settings struct {
	CertValidity, CAValidity time.Duration
	// Host is the name or address at which the API server reaches this replica.
	Host string
}

// shorterValidity is what the waits are fractions of. A third of the CA's validity leaves room for a whole turnover.
func (c Settings) shorterValidity() time.Duration { return min(c.CertValidity, c.CAValidity/3) }

// BundleLoadTime is how long a new CA must have been in the bundle before it signs, so that every API server has it.
func (c Settings) BundleLoadTime() time.Duration { return min(c.shorterValidity()/8, time.Minute) }

// CertificateLoadTime is how long the old CA stays in the bundle, so that every replica has the new CA's certificate.
func (c Settings) CertificateLoadTime() time.Duration { return min(c.shorterValidity()/2, time.Hour) }

// PathLifetime is how long the secret in the webhook's path is used before it is replaced.
func (c Settings) PathLifetime() time.Duration { return min(c.shorterValidity()/2, 10*time.Minute) }

// Poll is how often a replica must call Advance.
func (c Settings) Poll() time.Duration { return min(c.BundleLoadTime()/4, 5*time.Second) }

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
func (s State) Advance(
	now time.Time,
	settings Settings,
	trusted func(certificatePEM []byte) bool,
) (State, []Step, error) {
	r := rotation{State: s, now: now, settings: settings, trusted: trusted}
	for _, stage := range []func() error{r.ensureSealKey, r.advanceTurnover, r.ensureCA, r.prepareNext, r.ensureServing} {
		if err := stage(); err != nil {
			return State{}, nil, err
		}
	}
	return r.State, r.steps, nil
}

// Holds returns a function that reports whether a certificate is in all of the bundles. It is Advance's last argument.
func Holds(bundles ...[]byte) func([]byte) bool {
	return func(certificate []byte) bool {
		return !slices.ContainsFunc(bundles, func(bundle []byte) bool { return !bytes.Contains(bundle, certificate) })
	}
}

// rotation is the working state of one call to Advance.
type rotation struct {
	State

	now      time.Time
	settings Settings
	trusted  func([]byte) bool
	steps    []Step
}

func (r *rotation) record(step Step) { r.steps = append(r.steps, step) }

func (r *rotation) ensureSealKey() (err error) {
	if r.SealKey != nil {
		return nil
	}
	if _, r.SealKey, err = ed25519.GenerateKey(nil); err != nil {
		return fmt.Errorf("making the seal key: %w", err)
	}
	r.record(CreatedSealKey)
	return nil
}

// advanceTurnover takes the next step of a turnover, if it is due. Each wait is counted from a time that is stored in
// the Secret, so a crash can make a wait longer but never shorter.
func (r *rotation) advanceTurnover() error {
	if r.Previous != nil && r.now.Sub(r.Replaced) >= r.settings.CertificateLoadTime() {
		r.Previous, r.Replaced = nil, time.Time{}
		r.record(DroppedCA)
	}
	switch {
	case !r.Next.validAt(r.now):
		r.Next, r.Published = nil, time.Time{}
	case !r.CA.validAt(r.now):
		r.promote() // The present CA is not valid, so requests already fail and there is no reason to wait.
	case !r.trusted(r.Next.CertificatePEM()):
		r.Published = time.Time{}
	case r.Published.IsZero():
		r.Published = r.now
		r.record(PublishedCA)
	case r.Previous == nil && r.now.Sub(r.Published) >= r.settings.BundleLoadTime():
		r.Previous, r.Replaced = r.CA.Certificate, r.now
		r.promote()
	}
	return nil
}

func (r *rotation) promote() {
	r.CA, r.Next, r.Published = r.Next, nil, time.Time{}
	r.record(PromotedCA)
}

func (r *rotation) ensureCA() (err error) {
	if !r.CA.validAt(r.now) {
		r.CA, err = NewCA(r.now, r.settings.CAValidity)
		r.record(CreatedCA)
	}
	return err
}

func (r *rotation) prepareNext() (err error) {
	if r.Next == nil && (r.replaceCA || r.CA.pastHalfItsLife(r.now, r.settings.CAValidity)) {
		r.Next, err = NewCA(r.now, r.settings.CAValidity)
		r.replaceCA = false
		r.record(PreparedCA)
	}
	return err
}

func (r *rotation) ensureServing() (err error) {
	if r.canKeepServing() {
		return nil
	}
	// Keep the hosts that other replicas added. Otherwise two replicas with different hosts would keep replacing each
	// other's certificate.
	hosts := append(r.Serving.hosts(), r.settings.Host)
	slices.Sort(hosts)
	r.Serving, err = r.CA.Issue(r.now, r.settings.CertValidity, slices.Compact(hosts))
	r.record(Issued)
	return err
}

func (r *rotation) canKeepServing() bool {
	if !r.Serving.validAt(r.now) {
		return false
	}
	serving, ca := r.Serving.Certificate, r.CA.Certificate
	if serving.VerifyHostname(r.settings.Host) != nil || serving.CheckSignatureFrom(ca) != nil {
		return false
	}
	// No certificate outlives its CA. When the CA is about to expire, a new one would last no longer than this one.
	cannotBeExtended := serving.NotAfter.Equal(ca.NotAfter) && ca.NotAfter.Sub(r.now) <= r.settings.CertValidity
	return cannotBeExtended || !r.Serving.pastHalfItsLife(r.now, r.settings.CertValidity)
}
