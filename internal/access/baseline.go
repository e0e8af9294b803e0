package access

// Baseline is the exposures of one review, to hold another against. It knows no bindings, so a binding that is renamed
// or narrowed adds nothing.
type Baseline struct{ limits map[baselineKey][]Limit }

type baselineKey struct {
	subject       Subject
	risk          Risk
	on, namespace string
}

// NewBaseline indexes them.
func NewBaseline(exposures []Exposure) Baseline {
	b := Baseline{make(map[baselineKey][]Limit, len(exposures))}
	for _, e := range exposures {
		key := baselineKey{e.Subject, e.Risk, e.On, e.Limit.Namespace}
		b.limits[key] = append(b.limits[key], e.Limit)
	}
	return b
}

// Covers reports whether the baseline has all of an exposure, or something for whose sake a review leaves it out.
func (b Baseline) Covers(e Exposure) bool {
	if b.lists(e.Subject, e) {
		return true
	}
	if e.Risk.IsAboutBinding() {
		return false
	}
	if b.lists(e.Subject, Exposure{Risk: ClusterAdmin}) {
		return true
	}
	if !e.IsIndirect {
		return false
	}
	holders := []Subject{e.Subject}
	for _, group := range (Snapshot{}).impliedGroups(e.Subject) {
		holders = append(holders, Subject{group, true})
	}
	for _, holder := range holders {
		isAdmin := b.lists(holder, Exposure{Risk: ClusterAdmin}) || b.lists(holder, Exposure{Risk: BecomesClusterAdmin})
		if isAdmin || b.lists(holder, e) {
			return true
		}
	}
	return false
}

func (b Baseline) lists(subject Subject, e Exposure) bool {
	everywhere := b.limits[baselineKey{subject, e.Risk, e.On, ""}]
	local := b.limits[baselineKey{subject, e.Risk, e.On, e.Limit.Namespace}]
	return anyHasNames(everywhere, e.Limit.Names) || anyHasNames(local, e.Limit.Names)
}
