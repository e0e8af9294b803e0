package plan

import (
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// A receipt is what posture last wrote and saw on a namespace. It is stored in a label, because nothing else there can
// be believed: whoever may annotate a namespace can edit the record, take any field manager's name, and rewrite
// managedFields. Whoever can forge a label needs no help to set the level. A label also comes back from a backup, on
// any cluster, and can be checked by a reader, which a signature could not.
//
// Its parts are joined by underscores, in the order of the fields, and fit in the 63 characters of a label's value:
//
//	0b5c1e7a_ew_pb_platest_or__pr_platest__MFRGGZDFMZTWQ2L
type receipt struct {
	// policy is the start of the UID of the policy that wrote, and modes are the initials of its modes.
	policy, modes string
	// labels has an entry for each of modeKeys. It is empty for one that was absent, or that of OpenShift's syncer.
	labels [len(modeKeys)]string
	// beforeException is the initial of the record's level of that name.
	beforeException string
	// digest is the record's.
	digest string
}

// The first letter of a label's entry in a receipt says whose it is. The start of its value follows.
const (
	byPosture = "p"
	byOthers  = "o"
)

func receiptEntry(whose, key, value string) string {
	if strings.HasSuffix(key, "-version") {
		return whose + prefix(value, len(podsecurity.Latest))
	}
	return whose + prefix(value, 1)
}

func prefix(text string, length int) string { return text[:min(len(text), length)] }

func shortUID(uid types.UID) string { return prefix(string(uid), 8) }

// digestOf takes the 15 characters that are left, which are 75 bits.
func digestOf(record string) string {
	sum := sha256.Sum256([]byte(record))
	return prefix(base32.StdEncoding.EncodeToString(sum[:]), 15)
}

// receipt returns false for a namespace that has none, or one that cannot be read.
func (n Namespace) receipt() (receipt, bool) {
	parts := strings.Split(n.Labels[v1alpha1.ReceiptLabel], "_")
	if len(parts) != len(modeKeys)+4 {
		return receipt{}, false
	}
	r := receipt{policy: parts[0], modes: parts[1], beforeException: parts[len(parts)-2], digest: parts[len(parts)-1]}
	copy(r.labels[:], parts[2:])
	return r, true
}

func (n Namespace) hasReceipt() bool {
	_, found := n.receipt()
	return found
}

// newReceipt returns the label's value for a record, and for the text that it is stored as. It is empty if there is
// nothing to note. Other writers' labels are noted too, so that they cannot be passed off as posture's or the syncer's.
func (n Namespace) newReceipt(record Record, stored string) string {
	var entries []string
	for _, key := range modeKeys {
		entry := ""
		if value := record.Labels[shortKey(key)]; value != "" {
			entry = receiptEntry(byPosture, key, value)
		} else if n.rival(key) != "" {
			entry = receiptEntry(byOthers, key, n.Labels[key])
		}
		entries = append(entries, entry)
	}
	if stored == "" && strings.Join(entries, "") == "" {
		return ""
	}
	modes := ""
	for _, mode := range record.Modes {
		modes += prefix(string(mode), 1)
	}
	first := []string{shortUID(record.Policy), modes}
	last := []string{prefix(string(record.BeforeException), 1), digestOf(stored)}
	return strings.Join(slices.Concat(first, entries, last), "_")
}

// record is what a receipt tells of a record that has been lost or edited. That is all that can move a label.
func (r receipt) record() Record {
	record := Record{Policy: types.UID(r.policy)}
	for _, mode := range Modes() {
		if strings.Contains(r.modes, prefix(string(mode), 1)) {
			record.Modes = append(record.Modes, mode)
		}
	}
	for _, level := range append(podsecurity.Levels(), wasUnset) {
		if r.beforeException == prefix(string(level), 1) {
			record.BeforeException = level
		}
	}
	return record
}
