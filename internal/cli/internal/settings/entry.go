package settings

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// Entry accepts some checks on one workload, one thing that is not judged, or a kind that makes no pod.
type Entry struct {
	// NotJudged is the file of a thing that is not judged.
	NotJudged string `yaml:"notJudged,omitempty"`
	Kind      string `yaml:"kind,omitempty"`
	Namespace string `yaml:"namespace,omitempty"`
	Name      string `yaml:"name,omitempty"`
	// Destination is empty for every cluster.
	Destination string                `yaml:"destination,omitempty"`
	Checks      []podsecurity.CheckID `yaml:"checks,omitempty"`
	MakesNoPods bool                  `yaml:"makesNoPods,omitempty"`
	Reason      string                `yaml:"reason"`
	Until       string                `yaml:"until,omitempty"`

	// End is Until as a time, or zero.
	End  time.Time `yaml:"-"`
	Line int       `yaml:"-"`
}

// HasEnded reports whether it no longer accepts anything.
func (e Entry) HasEnded(now time.Time) bool { return !e.End.IsZero() && !now.Before(e.End) }

// Subject names what it is about.
func (e Entry) Subject() string {
	subject := e.Kind + " " + e.Namespace + "/" + e.Name
	switch {
	case e.MakesNoPods:
		subject = "the kind " + e.Kind
	case e.NotJudged != "" && e.Kind == "":
		subject = e.NotJudged
	case e.NotJudged != "":
		subject = strings.TrimSpace(e.Kind+" "+e.Name) + " in " + e.NotJudged
	}
	if e.Destination != "" {
		subject += " (" + e.Destination + ")"
	}
	return subject
}

// check holds an entry to one of its three forms.
func (e Entry) check() error {
	isAboutWorkload := e.Namespace != "" || len(e.Checks) > 0
	switch {
	case e.Reason == "":
		return errors.New("the entry has no reason: say why it is accepted")
	case e.MakesNoPods && (e.Kind == "" || e.Name+e.NotJudged != "" || isAboutWorkload):
		return errors.New("an entry with makesNoPods needs a kind, and takes no namespace, name, checks or notJudged")
	case e.MakesNoPods:
		return nil
	case e.NotJudged != "" && isAboutWorkload:
		return errors.New("an entry with notJudged takes no namespace and no checks")
	case e.NotJudged != "":
		return nil
	case e.Kind == "" || e.Namespace == "" || len(e.Checks) == 0:
		return errors.New("an entry for a workload needs its kind, namespace, name and checks")
	case e.Name == "":
		return errors.New("the entry has no name: each workload is accepted on its own")
	default:
		return nil
	}
}

// parseEnd takes a date to hold through its last moment in UTC.
func parseEnd(text string) (time.Time, error) {
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day.AddDate(0, 0, 1), nil
	}
	end, err := time.Parse(time.RFC3339, text)
	if err != nil || end.IsZero() {
		return time.Time{}, fmt.Errorf("until is %q: give a date such as 2027-06-30, or 2027-06-30T12:00:00Z", text)
	}
	return end, nil
}

// checkIDs are those that a finding may have.
func checkIDs() []string {
	var ids []string
	for _, help := range podsecurity.AllCheckHelp() {
		ids = append(ids, string(help.ID))
	}
	return append(ids, string(podsecurity.NoSCCAdmits))
}
