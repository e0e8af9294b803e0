package kustomize

import (
	"fmt"
	"slices"
)

// check returns a *Problem if the kustomization must not be built. Otherwise it returns how many bytes a build reads.
func (k *Kustomization) check() (size int, err error) {
	order, problem := k.inBuildOrder()
	if problem == nil {
		problem = checkReplacements(order)
	}
	if problem != nil {
		return 0, problem
	}
	// Many overlays may share a base. Only layers that each take in the next one twice get past this limit.
	limit := 100 + 10*len(order)
	copies := map[*Kustomization]int{k: 1}
	for _, part := range slices.Backward(order) {
		if copies[part] > limit {
			reason := fmt.Sprintf("it seems to expand without end: it is taken in more than %d times", limit)
			return 0, &Problem{File: part.File, Reason: reason}
		}
		for _, used := range part.Uses() {
			copies[used] += copies[part]
		}
		size += copies[part] * part.size
	}
	return size, nil
}

// inBuildOrder lists each kustomization after all that it uses, or returns the first problem on the way.
func (k *Kustomization) inBuildOrder() ([]*Kustomization, *Problem) {
	var order []*Kustomization
	isDone := map[*Kustomization]bool{}
	var visit func(*Kustomization) *Problem
	visit = func(k *Kustomization) *Problem {
		done, isSeen := isDone[k]
		switch {
		case done:
			return nil
		case isSeen:
			return &Problem{File: k.File, Reason: "it builds on itself, in a cycle"}
		case k.problem != nil:
			return k.problem
		}
		isDone[k] = false
		for _, used := range k.Uses() {
			if problem := visit(used); problem != nil {
				return problem
			}
		}
		isDone[k] = true
		order = append(order, k)
		return nil
	}
	problem := visit(k)
	return order, problem
}
