package fix

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// Cause is the kind of thing that keeps a finding from being fixed.
type Cause string

// The causes.
const (
	// Decision is a value that someone wrote, and whose removal takes something away from the workload.
	Decision Cause = "Decision"
	// RunsAsRoot, NamedUser and NoEvidence are about the container's user.
	RunsAsRoot Cause = "RunsAsRoot"
	NamedUser  Cause = "NamedUser"
	NoEvidence Cause = "NoEvidence"
	// Windows is a field that only a Linux pod may have.
	Windows Cause = "Windows"
	// NoValue is a field that no value of its chart reaches safely.
	NoValue Cause = "NoValue"
	// NotEditable is a safe edit that could not be made in the files, or did not pass the check afterwards.
	NotEditable Cause = "NotEditable"
)

// Reason says why a finding is left, and what a person can do about it.
type Reason struct {
	Cause  Cause  `json:"cause"`
	Reason string `json:"reason"`
	Remedy string `json:"remedy"`
}

var (
	besidePrivileged = Reason{Decision, "the container is privileged, so it is left as it is",
		"Decide on its privileges first, and run fix again."}
	besideCapabilities = Reason{Decision,
		"forbidding escalation could keep the container from using the capabilities that it adds",
		"Decide on those capabilities first, and run fix again."}
	besideSeccompAnnotation = Reason{Decision,
		"a deprecated seccomp annotation chooses another profile, and the two must agree",
		"Replace the annotation with a seccompProfile of type RuntimeDefault or Localhost."}
	refusedBySCCs = Reason{Decision, "the SCC that it relies on admits no seccomp profile",
		"Let the account use an SCC such as restricted-v2 or nonroot-v2 in its place, and run fix again."}
)

func linuxOnly(pod *corev1.PodSpec) Reason {
	remedy := "Judge by v1.25 or later, which does not ask this of Windows pods."
	if pod.OS == nil {
		remedy = "Set os.name: windows in the pod spec, so that Pod Security does not ask this of it."
	}
	return Reason{Windows, "the pod is for Windows, and the field is for Linux", remedy}
}

func (u user) reason(windows bool) Reason {
	switch {
	case windows:
		cause := NoEvidence
		if u.state == rootUser {
			cause = RunsAsRoot
		}
		return Reason{
			cause, u.why, "Set windowsOptions.runAsUserName to a user such as ContainerUser, and run fix again.",
		}
	case u.state == rootUser:
		return Reason{
			RunsAsRoot, u.why,
			"Use an image that runs as another user, or set a runAsUser that this one works with, and run fix again.",
		}
	case u.state == namedUser:
		return Reason{
			NamedUser, u.why, "Give that user's number as runAsUser, with --run-as-user, or as USER in the image.",
		}
	default:
		return Reason{
			NoEvidence, u.why,
			"Pass --inspect-images or --inspect-cluster; or, if you know the user, " +
				"--assume-non-root or --run-as-user UID.",
		}
	}
}

// WhyLeft explains a finding that the plan does not fix. For one that it does, it returns the setting instead.
func (p *Plan) WhyLeft(finding podsecurity.Finding) (reason Reason, wanted Setting) {
	setting := settingFor[finding.ID]
	for _, c := range p.containers {
		field := p.SpecPath + Edit{Holder: c.Holder, Setting: setting}.Path()
		if setting == "" || c.Name != finding.Container || !finding.Field.Holds(field) {
			continue
		}
		if reason, withheld := c.withheld[setting]; withheld {
			return reason, ""
		}
		if _, isWanted := c.wanted[setting]; isWanted {
			return Reason{}, setting
		}
	}
	return Reason{Decision, finding.String(), podsecurity.HelpFor(finding.ID).Remedy}, ""
}
