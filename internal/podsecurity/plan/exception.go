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
	Level  podsecurity.Level `json:"level"`
	Until  time.Time         `json:"until"`
	Reason string            `json:"reason"`
	Policy string            `json:"policy"`
	// Active is false once it has ended.
	Active bool `json:"active"`
}

func (e Exception) String() string {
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
			return fmt.Errorf("spec.exceptions[%d] needs a namespace, a level (baseline or privileged), an until and a reason",
				i)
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
	return &Exception{
		Level:  e.Level,
		Until:  e.Until.UTC(),
		Reason: e.Reason,
		Policy: p.Name,
		Active: now.Before(e.Until.Time),
	}
}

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
