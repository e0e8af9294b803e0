// Package identity decides whose name a pod or workload carries.
//
// The name is in the stamp, an annotation in YuniKorn's format. Beside it is the seal, the webhook's signature, which
// tells a stamp that the webhook wrote from one that was written while it was not looking.
package identity

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	strictjson "sigs.k8s.io/json"
)

// StampKey is the annotation that holds the stamp.
const StampKey = "yunikorn.apache.org/user.info"

// The limits of a stamp. All of an object's annotations together may have 256 KiB.
const (
	MaxGroups     = 2000
	MaxStampBytes = 192 << 10
)

// Stamp is a user and that user's groups.
type Stamp struct {
	User   string   `json:"user"`
	Groups []string `json:"groups,omitempty"`
}

// NoGroup stands in a stamp that would otherwise have no group. It is YuniKorn's own name for that. Given no group,
// YuniKorn would take those of the user's last pod, or the user's name as a group, and open those groups' queues.
const NoGroup = "nogroup"

// WithGroup returns the stamp with at least one group.
func (s Stamp) WithGroup() Stamp {
	if len(s.Groups) == 0 {
		s.Groups = []string{NoGroup}
	}
	return s
}

// ParseStamp reads a stamp. It refuses whatever two readers could take for different users, such as a key given twice
// or in another case.
func ParseStamp(text string) (Stamp, error) {
	if err := checkSize(text); err != nil {
		return Stamp{}, err
	}
	if !utf8.ValidString(text) {
		return Stamp{}, errors.New("it is not UTF-8")
	}
	var stamp Stamp
	loose, err := strictjson.UnmarshalStrict([]byte(text), &stamp)
	if err == nil && len(loose) > 0 {
		err = loose[0]
	}
	if err != nil {
		return Stamp{}, fmt.Errorf(`it is not JSON of the form {"user":"alice","groups":["dev"]}: %.200s`, err.Error())
	}
	if err := stamp.check(); err != nil {
		return Stamp{}, err
	}
	return stamp, nil
}

// Encode returns the annotation's value, or an error if ParseStamp would refuse it.
func (s Stamp) Encode() (string, error) {
	if err := s.check(); err != nil {
		return "", err
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(s); err != nil {
		return "", err
	}
	text := strings.TrimSuffix(out.String(), "\n")
	if err := checkSize(text); err != nil {
		return "", err
	}
	return text, nil
}

func (s Stamp) check() error {
	switch {
	case s.User == "":
		return errors.New("it names no user")
	case len(s.Groups) > MaxGroups:
		return fmt.Errorf("it has %d groups, and the limit is %d", len(s.Groups), MaxGroups)
	case slices.Contains(s.Groups, ""):
		return errors.New("it has a group with no name")
	}
	return nil
}

func checkSize(text string) error {
	if len(text) > MaxStampBytes {
		return fmt.Errorf("it has %d bytes, and the limit is %d", len(text), MaxStampBytes)
	}
	return nil
}

var yuniKornUser = regexp.MustCompile(`^[_a-zA-Z][a-zA-Z0-9:#/_.@-]*[$]?$`)

// Warning says that YuniKorn would reject the user's name, or is "".
func (s Stamp) Warning() string {
	if yuniKornUser.MatchString(s.User) {
		return ""
	}
	return fmt.Sprintf("YuniKorn rejects the user name %.64q, which does not match %s", s.User, yuniKornUser)
}
