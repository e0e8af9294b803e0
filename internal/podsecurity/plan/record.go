package plan

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// Record is what posture must still know of a namespace after a restart, or after a restore from a backup. It is stored
// as JSON in an annotation of the namespace. A tenant may be able to write that, so it counts only if the receipt has
// its digest.
type Record struct {
	// Policy is the one that last wrote, and Modes are that policy's. Only it may remove the labels of those modes.
	Policy types.UID                  `json:"policy,omitempty"`
	Modes  []v1alpha1.PodSecurityMode `json:"modes,omitempty"`
	// Labels are posture's own, without their prefix.
	Labels map[string]string `json:"labels,omitempty"`
	// RestoredBy are the field managers that have copies of those labels from a restore. Only release 0.2.0 wrote it.
	RestoredBy []string `json:"restoredBy,omitempty"`
	// Syncer says that OpenShift's syncer was at work here, and is to get audit and warn back.
	Syncer  bool        `json:"syncer,omitempty"`
	Changed *LastChange `json:"changed,omitempty"`
	// BeforeException is the level that was in force before an exception, or "unset" if that was a default which could not
	// be told. It stays until that level is back.
	BeforeException podsecurity.Level `json:"beforeException,omitempty"`
	// Guarded is the level that a guard holds while workload exceptions loosen enforce.
	Guarded podsecurity.Level        `json:"guarded,omitempty"`
	Recent  []podsecurity.RecentWork `json:"recentWork,omitempty"`
	// Seen has the level that the pods of an object needed, where its controller decides them. It is by the start of
	// the object's UID.
	Seen map[string]podsecurity.Level `json:"seen,omitempty"`
	// Exception is the one in force. No plan reads it: it is for the team, which may not read the policy.
	Exception *Exception `json:"exception,omitempty"`
}

// wasUnset stands in a record for an enforce label that was absent.
const wasUnset podsecurity.Level = "unset"

// LastChange says when and why posture last changed the enforce label.
type LastChange struct {
	At time.Time `json:"at"`
	// From is empty for a first label.
	From   podsecurity.Level `json:"from,omitempty"`
	To     podsecurity.Level `json:"to"`
	Policy string            `json:"policy"`
	Why    string            `json:"why"`
}

// maxWhy keeps the record small: every namespace has one, and every watcher of namespaces holds them all.
const maxWhy = 240

// maxRecord is several times the longest record that posture writes.
const maxRecord = 16 << 10

// Record returns what can be believed of the namespace's record.
func (n Namespace) Record() Record {
	record, readable := parseRecord(n.record)
	if receipt, found := n.receipt(); found {
		if !readable {
			return receipt.record()
		}
		return record
	}
	// Nothing vouches for this one, so it grants no exception, and says nothing of a label that is not posture's.
	record.Exception = nil
	if key, _ := LabelKeys(v1alpha1.ModeEnforce); !n.Ours().Has(key) {
		record.Changed, record.BeforeException = nil, ""
	}
	return record
}

// parseRecord returns an empty record and false for a text that posture cannot have written.
func parseRecord(text string) (Record, bool) {
	var record Record
	if text == "" || len(text) > maxRecord || json.Unmarshal([]byte(text), &record) != nil || !record.valid() {
		return Record{}, false
	}
	return record, true
}

func (r Record) valid() bool {
	isLevelOrNone := func(level podsecurity.Level) bool { return level == "" || podsecurity.Looseness(level) >= 0 }
	// Go reads some times that it refuses to write, such as one that ends in +24:00. posture writes only UTC.
	isUTC := func(at time.Time) bool { return at.Location() == time.UTC }
	if c := r.Changed; c != nil && (!isUTC(c.At) || !isLevelOrNone(c.From) || !isLevelOrNone(c.To)) {
		return false
	}
	if slices.ContainsFunc(r.Recent, func(work podsecurity.RecentWork) bool {
		return !isUTC(work.Seen) || podsecurity.Looseness(work.Level) < 0
	}) {
		return false
	}
	if e := r.Exception; e != nil && (!isUTC(e.Until) || !isLevelOrNone(e.Level)) {
		return false
	}
	for _, level := range r.Seen {
		if podsecurity.Looseness(level) < 0 {
			return false
		}
	}
	return (r.BeforeException == wasUnset || isLevelOrNone(r.BeforeException)) && isLevelOrNone(r.Guarded)
}

// WrittenBy reports whether a policy was the last to write. A receipt has only the start of its UID.
func (r Record) WrittenBy(policy *Policy) bool { return shortUID(r.Policy) == shortUID(policy.UID) }

// encode returns the annotation's value, which is empty if there is nothing to remember.
func (r Record) encode() string {
	if len(r.Labels) == 0 && len(r.Recent) == 0 && len(r.Seen) == 0 {
		return ""
	}
	encoded, err := json.Marshal(r)
	if err != nil {
		return "" // A workload has a time that JSON cannot hold. The receipt keeps all that can move a label.
	}
	return string(encoded)
}

// ifItFits returns a record, or nothing if the other annotations leave no room for it. The API server would refuse the
// labels along with it.
func (n Namespace) ifItFits(record string) string {
	if n.otherAnnotations+len(v1alpha1.RecordAnnotation)+len(record) > validation.TotalAnnotationSizeLimitB {
		return ""
	}
	return record
}

// writeRecord ends a plan with the record and the receipt that go with its labels.
func (p *planner) writeRecord() {
	if rival := p.contestedReceipt(); rival != "" && len(p.plan.Changes) == 0 {
		conflict := Conflict{Key: v1alpha1.ReceiptLabel, Manager: rival, Reason: v1alpha1.ReasonContested}
		p.plan.Conflicts = append(p.plan.Conflicts, conflict)
		return
	}
	record := Record{
		Policy: p.Policy.UID, Modes: slices.Sorted(slices.Values(p.Policy.Modes)), Labels: map[string]string{},
		Syncer: p.Record.Syncer, Changed: p.lastChange(), BeforeException: p.beforeException(), Recent: p.recentToStore(),
		Guarded: p.guardedAt(),
	}
	if p.Exception.Allows(podsecurity.Restricted) {
		record.Exception = new(*p.Exception)
		record.Exception.Reason = words.Shorten(p.Exception.Reason, maxWhy)
	}
	record.Seen = p.seen
	if !p.WorkloadsRead {
		record.Seen = p.Record.Seen
	}
	for key, value := range p.plan.Labels {
		record.Labels[shortKey(key)] = value
	}
	// What OpenShift's syncer has done is not worth a write of its own, since managedFields show it.
	p.store(p.beforeSyncer(record))
	if p.plan.Writes() {
		record.Syncer = record.Syncer || p.Namespace.syncerSeen
		p.store(record)
	}
}

// beforeSyncer returns a record that still has the labels which the syncer has taken from posture.
func (p *planner) beforeSyncer(record Record) Record {
	record.Labels = maps.Clone(record.Labels)
	for short, value := range p.Record.Labels {
		if slices.Equal(p.Namespace.Owners(LabelPrefix+short), []string{Syncer}) {
			record.Labels[short] = value
		}
	}
	return record
}

func (p *planner) store(record Record) {
	n := p.Namespace
	p.plan.Record = n.ifItFits(record.encode())
	p.plan.Receipt = n.newReceipt(record, p.plan.Record)
	p.plan.RecordChanges = p.plan.Receipt != n.Labels[v1alpha1.ReceiptLabel] || n.recordAltered
}

func (p *planner) lastChange() *LastChange {
	last := p.Record.Changed
	change, found := p.plan.EnforceChange()
	from, to := podsecurity.Level(change.Old), podsecurity.Level(change.New)
	// A new time at each try would make a write that admission keeps undoing change the namespace for ever.
	if !found || p.Retrying && last != nil && last.From == from && last.To == to {
		return last
	}
	return &LastChange{
		At: p.Now.UTC().Truncate(time.Second), From: from, To: to,
		Policy: p.Policy.Name, Why: words.Shorten(p.plan.Why, maxWhy),
	}
}

// contestedReceipt returns the manager that keeps putting its own copy of the receipt back, once posture has given up.
func (p *planner) contestedReceipt() string {
	if !p.Contest.givenUp {
		return ""
	}
	return p.Namespace.rival(v1alpha1.ReceiptLabel)
}

func shortKey(key string) string { return strings.TrimPrefix(key, LabelPrefix) }
