package podsecurity

import "k8s.io/utils/lru"

const (
	// memoSize is how many results a memo keeps. A shape is judged at two levels, so that holds a namespace of 2,000
	// different workloads. Past that, results are worked out again.
	memoSize = 4096
	// maxMemoShape is the most bytes that a shape in a memo may have; an ordinary one has a few hundred. A result outlives
	// its pod, so without this limit anyone who may create pods could fill the operator's memory with deleted ones.
	maxMemoShape = 2048
)

// A memo keeps the latest results of a function of a shape and of other arguments, A. Every new pod has its whole
// namespace planned again, and the memos spare that plan from running the checks on the workloads that it has seen before.
// Callers share a result, and must not change it.
type memo[A comparable, R any] struct{ results *lru.Cache }

type memoKey[A comparable] struct {
	shape     shape
	arguments A
}

func newMemo[A comparable, R any]() memo[A, R] { return memo[A, R]{lru.New(memoSize)} }

func (m memo[A, R]) get(s shape, arguments A, compute func() R) R {
	if len(s.encoded.Value()) > maxMemoShape {
		return compute()
	}
	key := memoKey[A]{s, arguments}
	stored, _ := m.results.Get(key)
	result, known := stored.(R)
	if !known {
		result = compute()
		m.results.Add(key, result)
	}
	return result
}
