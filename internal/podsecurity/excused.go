package podsecurity

import (
	"maps"
	"slices"
)

// Excuse returns the workloads, each to be judged under its account's allowance and no earlier one.
func (a Allowances) Excuse(workloads []Workload) []Workload {
	excused := slices.Clone(workloads)
	for i, w := range excused {
		excused[i].allowance = nil
		if allowance := a[w.account]; allowance != nil {
			excused[i].allowance = new(allowance)
		}
	}
	return excused
}

// IsExcused reports whether its account has an allowance.
func (w Workload) IsExcused() bool { return w.allowance != nil }

// ExcusedChecks are those that its account may fail, with some image.
func (w Workload) ExcusedChecks() []CheckID {
	if w.allowance == nil {
		return nil
	}
	return slices.Collect(maps.Keys(*w.allowance))
}

// failuresAs returns the checks of a level that a workload fails with some shape, beyond what it is excused.
func (j Judge) failuresAs(level Level, w *Workload, shape *Shape) []Failure {
	if w.allowance == nil {
		return j.Failures(level, shape)
	}
	return j.FailuresBeyond(*w.allowance, level, shape, w.images)
}

// NextFailures returns the checks of a level that the next pod like a workload's would fail and not be excused.
func (j Judge) NextFailures(level Level, w *Workload) []Failure {
	return j.failuresAs(level, w, w.NextShape())
}

// NextLevel is the strictest level at which it has no NextFailures.
func (j Judge) NextLevel(w *Workload) Level {
	return StrictestPassed(func(level Level) bool { return len(j.NextFailures(level, w)) > 0 })
}

// Relies reports whether a workload has a use for leave to fail a check with some images, beside leave for others.
func (j Judge) Relies(w Workload, check CheckID, images, others Images) bool {
	if w.shape == nil || !images.MatchSome(w.images) {
		return false
	}
	level := LevelOfCheck(check)
	return slices.ContainsFunc(j.Failures(level, w.shape), func(failure Failure) bool {
		return failure.ID == check && len(j.unexcused(failure, others, level, w.shape, w.images)) > 0
	})
}

// excusesField reports whether a workload's allowance covers a container's field that fails a check.
func (w Workload) excusesField(check CheckID, container string) bool {
	return w.allowance != nil && container != "" && (*w.allowance)[check].Match(w.images.Of(container))
}
