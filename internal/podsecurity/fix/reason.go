package fix

import (
	"errors"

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
	// Command is a command that the field would stop, such as sudo.
	Command Cause = "Command"
	// SCC is a field with which OpenShift would refuse the pod, or run it as another user.
	SCC Cause = "SCC"
	// NoGain is a field that would be safe to add, in a workload that would still fail the level for another.
	NoGain Cause = "NoGain"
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
	gainsNothing = Reason{NoGain, "the workload would gain no level by this, so it is not put at risk",
		"Settle what else it fails, and run fix again."}
	notWritable = Reason{NotEditable, "its kind is not known to take a security context there",
		"Add the field by hand, where the kind's API has a place for it."}
	cannotKeepBindService = Reason{Decision,
		"it has a port below 1024, and by default Knative refuses to add NET_BIND_SERVICE",
		"Move it to a port from 1024 on, and run fix again."}
)

func refusedBySCCs(harm error) Reason {
	if errors.Is(harm, errNotAdmitted) {
		return Reason{SCC, harm.Error(), "Add the binding to its SCC to the files, and run fix again."}
	}
	return Reason{SCC, "with this field, " + harm.Error(),
		"Run posture report scc for an SCC that can take its place, such as nonroot-v2. Then run fix again."}
}

func needsSetuid(command string) Reason {
	return Reason{Command, "it runs " + command + ", which this field would stop",
		"Have it do without " + command + ", and run fix again."}
}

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
	case u.state == likelyRoot:
		return Reason{
			Command, u.why,
			"If it works as another user, set that runAsUser and run fix again. fsGroup can take the place of chown.",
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
