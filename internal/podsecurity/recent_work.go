package podsecurity

import "time"

// RecentWork is a pod or Job that leaves no stored template behind, such as a Helm hook or a pipeline's step. It is
// likely to run again, so it counts for the policy's lookback. A record holds only the latest for each level.
type RecentWork struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Level is the strictest that it passed, and Checks are what it failed of the next stricter one.
	Level  Level     `json:"level"`
	Checks string    `json:"checks"`
	Seen   time.Time `json:"seen"`

	// Running says that it is still there, and so counts as itself.
	Running bool `json:"-"`
}

func (r RecentWork) failures(level Level) []Failure {
	if !Looser(r.Level, level) {
		return nil
	}
	return []Failure{{Check: r.Checks}}
}

// AsWorkload returns work that has ended as a workload that blocks what it failed.
func (r *RecentWork) AsWorkload(namespace string) Workload {
	return Workload{Object: Object{Kind: r.Kind, Namespace: namespace, Name: r.Name}, remembered: r}
}
