package plan

import (
	"fmt"
	"time"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// ExceptionNotice is how long before its end an exception is listed, and alerted on, as ending.
const ExceptionNotice = 7 * 24 * time.Hour

// Exception is an entry of a policy's spec.exceptions, as it stands at some time.
type Exception struct {
	Level podsecurity.Level `json:"level"`
	// Until is zero if it has no end.
	Until  time.Time `json:"until,omitzero"`
	Reason string    `json:"reason"`
	Policy string    `json:"policy"`
	// Active is false once it has ended.
	Active bool `json:"active"`
}

func (e Exception) String() string {
	if e.Until.IsZero() {
		return fmt.Sprintf("an exception with no end allows %s (%s)", e.Level, e.Reason)
	}
	if e.Active {
		return fmt.Sprintf("an exception allows %s until %s (%s)", e.Level, words.Time(e.Until), e.Reason)
	}
	return fmt.Sprintf("the exception that allowed %s ended at %s (%s)", e.Level, words.Time(e.Until), e.Reason)
}

// Allows reports whether an exception is in force and admits all that a level admits. e may be nil.
func (e *Exception) Allows(level podsecurity.Level) bool {
	return e != nil && e.Active && !podsecurity.Looser(level, e.Level)
}

// indexExceptions also refuses what the API server would, since a policy from a file has not been through one.
func (p *Policy) indexExceptions() error {
	p.exceptions = make(map[string]int, len(p.Exceptions))
	for i, e := range p.Exceptions {
		switch _, repeated := p.exceptions[e.Namespace]; {
		case repeated:
			return fmt.Errorf("spec.exceptions[%d]: namespace %s has an exception already", i, e.Namespace)
		case e.Namespace == "" || podsecurity.Looseness(e.Level) < 0 || e.Reason == "":
			return fmt.Errorf("spec.exceptions[%d] needs a namespace, a level (baseline or privileged) and a reason",
				i)
		}
		if _, err := parseEnd(e.UntilDate); err != nil {
			return fmt.Errorf("spec.exceptions[%d]: %w", i, err)
		}
		p.exceptions[e.Namespace] = i
	}
	return nil
}

// ExceptionFor returns a namespace's exception, ended or not, or nil.
func (p *Policy) ExceptionFor(namespace string, now time.Time) *Exception {
	i, found := p.exceptions[namespace]
	if !found {
		return nil
	}
	e := p.Exceptions[i]
	until, _ := parseEnd(e.UntilDate)
	if until.IsZero() || !e.Until.IsZero() && e.Until.Time.Before(until) {
		until = e.Until.UTC()
	}
	active := until.IsZero() || now.Before(until)
	return &Exception{Level: e.Level, Until: until, Reason: e.Reason, Policy: p.Name, Active: active}
}

// parseEnd returns the zero time for no end. A date ends when the next day begins in UTC.
func parseEnd(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day.AddDate(0, 0, 1), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, fmt.Errorf("%q is neither a date such as 2027-03-31 nor a time such as 2027-03-31T12:00:00Z", text)
	}
	return at.UTC(), nil
}

// endsSoon reports whether an end that may be zero, for none, is within ExceptionNotice.
func endsSoon(until, now time.Time) bool { return !until.IsZero() && until.Sub(now) <= ExceptionNotice }

// GrantCommand is the kubectl command that gives a namespace an exception for a day, in the place of any that it has.
func (p *Policy) GrantCommand(namespace string, level podsecurity.Level, now time.Time) string {
	entry := fmt.Sprintf(`{"namespace":%q,"level":%q,"until":%q,"reason":"pods were refused"}`, namespace, level,
		words.Time(now.Add(24*time.Hour)))
	patch := `{"op":"add","path":"/spec/exceptions/-","value":` + entry + `}`
	if i, found := p.exceptions[namespace]; found {
		patch = fmt.Sprintf(`{"op":"test","path":"/spec/exceptions/%d/namespace","value":%q},`, i, namespace) +
			fmt.Sprintf(`{"op":"replace","path":"/spec/exceptions/%d","value":%s}`, i, entry)
	} else if len(p.Exceptions) == 0 {
		// The test keeps this from replacing a list that someone has added meanwhile.
		patch = fmt.Sprintf(`{"op":"test","path":"/metadata/generation","value":%d},`, p.Generation) +
			`{"op":"add","path":"/spec/exceptions","value":[` + entry + `]}`
	}
	return fmt.Sprintf("kubectl patch podsecuritypolicysync %s --type=json -p '[%s]'", p.Name, patch)
}
