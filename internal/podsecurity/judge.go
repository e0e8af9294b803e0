// Package podsecurity says which Pod Security level a pod needs, and which of its fields keep it from a stricter one.
// Every judgement is made by the API server's own checks.
package podsecurity

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/version"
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

// StrictestPassed returns the strictest level that something passes together with all looser ones. A Windows pod can
// pass restricted and still fail baseline.
func StrictestPassed(fails func(Level) bool) Level {
	switch {
	case fails(Baseline):
		return Privileged
	case fails(Restricted):
		return Baseline
	default:
		return Restricted
	}
}

// Loosest returns the level that admits more.
func Loosest(a, b Level) Level {
	if Looser(b, a) {
		return b
	}
	return a
}

// Strictest passes over what is no level.
func Strictest(levels ...Level) Level {
	for _, level := range Levels() {
		if slices.Contains(levels, level) {
			return level
		}
	}
	return ""
}

// Stricter returns the next stricter level, or restricted.
func Stricter(level Level) Level {
	return Levels()[max(Looseness(level)-1, 0)]
}

// Latest is the version label that follows the server.
const Latest = psa.VersionLatest

// Server is the version of the API server that enforces the labels. The zero value sets no limit.
type Server struct{ Minor int }

// ServerOf goes by the version that a server emulates, if it does.
func ServerOf(info *version.Info) (Server, error) {
	text := cmp.Or(info.EmulationMinor, info.Minor)
	// Managed services add a mark, as in "34+".
	minor, err := strconv.Atoi(strings.TrimRight(text, "+"))
	if err != nil {
		return Server{}, fmt.Errorf("the server's minor version %q is not a number", text)
	}
	return Server{Minor: minor}, nil
}

// KnownMinor is the last version of Kubernetes whose standards this release has.
const KnownMinor = 37

// Pinned is the version label that means what latest does today, as far as that is known.
func (s Server) Pinned() string {
	if s.Minor == 0 {
		return Latest
	}
	return psa.MajorMinorVersion(1, min(s.Minor, KnownMinor)).String()
}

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

// JudgeOrLatest is Judge for a label on a namespace, which the server reads as latest if it is not a version.
func (s Server) JudgeOrLatest(label string) Judge {
	judge, err := s.Judge(label)
	if err != nil {
		return s.JudgeOrLatest(Latest)
	}
	return judge
}

// Version is the version that it judges by, such as v1.34.
func (j Judge) Version() string { return j.version.String() }

// IsKnown is false for a version that may have checks which posture lacks.
func (j Judge) IsKnown() bool { return j.version.Latest() || j.version.Minor() <= KnownMinor }

// LevelOf is the strictest level that a pod passes.
func (j Judge) LevelOf(pod *Shape) Level {
	return StrictestPassed(func(level Level) bool { return len(j.Failures(level, pod)) > 0 })
}

// Verdict is the strictest level that a namespace can have, and why no stricter.
type Verdict struct {
	// Level is empty if it cannot be told yet. Waiting then gives the reason.
	Level   Level
	Waiting string
	// Blockers are the workloads that fail the next stricter level.
	Blockers []Blocker
}
