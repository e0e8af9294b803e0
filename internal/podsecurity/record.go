package podsecurity

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/words"
)

// Record is what posture must still know of a namespace after a restart, or after a restore from a backup. It is stored
// as JSON in an annotation of the namespace.
type Record struct {
	// Policy is the one that last wrote, and Modes are that policy's. Only it may remove the labels of those modes.
	Policy types.UID                  `json:"policy,omitempty"`
	Modes  []v1alpha1.PodSecurityMode `json:"modes,omitempty"`
	// Labels are posture's own, without their prefix.
	Labels map[string]string `json:"labels,omitempty"`
	// RestoredBy are the field managers that have copies of those labels from a restore.
	RestoredBy []string `json:"restoredBy,omitempty"`
	// Syncer says that OpenShift's syncer was at work here, and is to get audit and warn back.
	Syncer  bool        `json:"syncer,omitempty"`
	Changed *LastChange `json:"changed,omitempty"`
	// BeforeException is the level that was in force before an exception, or "unset" if that was a default which could not
	// be told. It stays until that level is back.
	BeforeException Level        `json:"beforeException,omitempty"`
	Recent          []RecentWork `json:"recentWork,omitempty"`
}

// wasUnset stands in a record for an enforce label that was absent.
const wasUnset Level = "unset"

// LastChange says when and why posture last changed the enforce label.
type LastChange struct {
	At time.Time `json:"at"`
	// From is empty for a first label.
	From   Level  `json:"from,omitempty"`
	To     Level  `json:"to"`
	Policy string `json:"policy"`
	Why    string `json:"why"`
}

// maxWhy keeps the record small: every namespace has one, and every watcher of namespaces holds them all.
const maxWhy = 240

// Record returns the namespace's record, without the labels that have since been changed or removed. One that cannot be
// read is empty, and is written anew.
func (n Namespace) Record() Record {
	var record Record
	if n.record == "" || json.Unmarshal([]byte(n.record), &record) != nil {
		return Record{}
	}
	maps.DeleteFunc(record.Labels, func(short, value string) bool { return n.Labels[LabelPrefix+short] != value || value == "" })
	return record
}

// HasRecord reports whether the annotation is there, whatever it holds.
func (n Namespace) HasRecord() bool { return n.record != "" }

// encode returns the annotation's value, which is empty if there is nothing to remember.
func (r Record) encode() string {
	if len(r.Labels) == 0 && len(r.Recent) == 0 {
		return ""
	}
	encoded, err := json.Marshal(r)
	if err != nil {
		panic(err) // A record holds only strings, and times that were read from JSON or a clock.
	}
	return string(encoded)
}

// writeRecord ends a plan with the record that goes with its labels.
func (p *planner) writeRecord() {
	if p.recordContested() {
		p.plan.Conflicts = append(p.plan.Conflicts,
			Conflict{Key: v1alpha1.RecordAnnotation, Manager: p.recordRival(), Reason: v1alpha1.ReasonContested})
		return
	}
	record := Record{
		Policy: p.Policy.UID, Modes: slices.Sorted(slices.Values(p.Policy.Modes)), Labels: map[string]string{},
		RestoredBy: p.Namespace.restorers, Syncer: p.Record.Syncer || p.Namespace.syncerSeen,
		Changed: p.Record.Changed, BeforeException: p.beforeException(), Recent: p.recentToStore(),
	}
	for key, value := range p.plan.Labels {
		record.Labels[shortKey(key)] = value
	}
	// A new time at each try would make a write that admission keeps undoing change the namespace for ever.
	change, found := p.plan.EnforceChange()
	if last := p.Record.Changed; found && (!p.Retrying || last == nil || last.From != Level(change.Old) || last.To != Level(change.New)) {
		record.Changed = &LastChange{
			At: p.Now.UTC().Truncate(time.Second), From: Level(change.Old), To: Level(change.New),
			Policy: p.Policy.Name, Why: words.Shorten(p.plan.Why, maxWhy),
		}
	}
	p.plan.Record = record.encode()
	// That the syncer has been seen is not worth a write while managedFields still show it.
	stored := p.Record
	stored.Syncer, stored.RestoredBy = record.Syncer, record.RestoredBy
	p.plan.RecordChanges = p.plan.Record != stored.encode()
	p.plan.retakesRecord = p.recordRival() != "" || p.Removed.Has(v1alpha1.RecordAnnotation) && !p.Namespace.HasRecord()
}

// recordRival is another manager that has written the record, as a restore or a GitOps tool with a copy of it does.
func (p *planner) recordRival() string { return p.Namespace.rival(v1alpha1.RecordAnnotation) }

func (p *planner) recordContested() bool {
	return p.GivenUp && (p.recordRival() != "" || !p.Namespace.HasRecord() && p.Removed.Has(v1alpha1.RecordAnnotation))
}

func shortKey(key string) string { return strings.TrimPrefix(key, LabelPrefix) }
