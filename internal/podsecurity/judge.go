// Package podsecurity decides which Pod Security level a namespace needs and what to do about its labels.
//
// A Verdict comes from a namespace's SCCs (Access.Verdict) or its workloads (Judge.Verdict). NewPlan turns a verdict
// into label changes. Every judgement of a pod is made by the API server's own checks.
package podsecurity

import (
	"fmt"
	"slices"

	psa "k8s.io/pod-security-admission/api"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Level is one of the Pod Security Standards.
type Level = v1alpha1.PodSecurityLevel

// The levels.
const (
	Restricted = v1alpha1.LevelRestricted
	Baseline   = v1alpha1.LevelBaseline
	Privileged = v1alpha1.LevelPrivileged
)

// Levels lists the levels, strictest first.
func Levels() []Level { return []Level{Restricted, Baseline, Privileged} }

// Looseness orders levels: the higher admits more. What is no level has -1.
func Looseness(level Level) int { return slices.Index(Levels(), level) }

// Looser reports whether a admits more than b.
func Looser(a, b Level) bool { return Looseness(a) > Looseness(b) }

func loosest(a, b Level) Level {
	if Looser(b, a) {
		return b
	}
	return a
}

// Latest is the version label that follows the server.
const Latest = psa.VersionLatest

// Server is the version of the API server that enforces the labels. The zero value sets no limit.
type Server struct{ Minor int }

// A Judge applies the standards at one version.
type Judge struct{ version psa.Version }

// Judge returns the judge for a version label. As on the server, latest and any later version mean the server's own.
func (s Server) Judge(label string) (Judge, error) {
	version, err := psa.ParseVersion(label)
	if err != nil {
		return Judge{}, fmt.Errorf("version %q %w", label, err)
	}
	if own := psa.MajorMinorVersion(1, s.Minor); s.Minor > 0 && own.Older(version) {
		version = own
	}
	return Judge{version}, nil
}

// judge is Judge for a label on a namespace, which the server reads as latest if it is not a version.
func (s Server) judge(label string) Judge {
	judge, err := s.Judge(label)
	if err != nil {
		return s.judge(Latest)
	}
	return judge
}

// Version is the version that it judges by, such as v1.34.
func (j Judge) Version() string { return j.version.String() }

// level is the strictest level that a pod passes.
func (j Judge) level(pod shape) Level {
	// Baseline goes first: a Windows pod can pass restricted and still fail it.
	switch {
	case len(j.shapeFailures(Baseline, pod)) > 0:
		return Privileged
	case len(j.shapeFailures(Restricted, pod)) > 0:
		return Baseline
	default:
		return Restricted
	}
}

// Verdict is the strictest level that a namespace can have, and why no stricter.
type Verdict struct {
	// Level is empty if it cannot be told yet. Waiting then gives the reason.
	Level   Level
	Waiting string
	// Grants are all the ways in which the namespace's accounts may use an SCC, the loosest first.
	Grants []Grant
	// Blockers are the workloads that fail the next stricter level. Only a verdict on workloads has them.
	Blockers []Blocker

	// access and rootInRange are what a verdict on SCCs was made from.
	access      *Access
	rootInRange bool
}

// grantedAt is the level that the grants need at some version, leaving the namespace's UID range aside. A verdict on
// workloads has only its own.
func (v Verdict) grantedAt(judge Judge) Level {
	if v.access == nil {
		return v.Level
	}
	level := Restricted
	for _, grant := range v.Grants {
		level = loosest(level, v.access.need(needKey{judge, grant.SCC, false}).Level)
	}
	return level
}

// GrantsAbove returns the grants that need a looser level than the one given. To revoke them, or to change the SCC
// fields that they name, is the smallest change that allows it.
func (v Verdict) GrantsAbove(level Level) []Grant {
	return slices.DeleteFunc(slices.Clone(v.Grants), func(grant Grant) bool { return !Looser(grant.Need.Level, level) })
}
