package plan

// GiveUp makes a situation one in which another writer has stated its own values too often.
func GiveUp(s *Situation) { s.Contest.givenUp = true }

// ReceiptOfOwners is the receipt that agrees with a namespace's managedFields.
func ReceiptOfOwners(n Namespace) string {
	record := Record{Labels: map[string]string{}}
	for _, key := range modeKeys {
		if n.Ours().Has(key) {
			record.Labels[shortKey(key)] = n.Labels[key]
		}
	}
	return n.newReceipt(record, "")
}
