// Package fix decides which fields may be added to a workload so that it meets a Pod Security level, and why the
// other findings are left to a person.
//
// It only adds. A value that someone wrote stays, and what could stop a process that runs as root needs evidence that
// the process does not. Any edit restarts a workload and may stop it, so one that would gain no level gets none.
package fix

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

// Workload is one pod template, and the checks that it fails.
type Workload struct {
	podsecurity.Object

	// SpecPath is where the pod spec is in the object.
	SpecPath fieldpath.Path
	Template *corev1.PodTemplateSpec
	// Written is the pod spec as it was parsed, with the commands and ports that Template leaves out.
	Written  any
	Judge    podsecurity.Judge
	Failures []podsecurity.Failure
	// Settled are the checks that it may go on failing. A level is gained once it fails no other.
	Settled []podsecurity.CheckID
	API     API
	SCCs    SCCs
}

// Plan is what may be done to one workload.
type Plan struct {
	Workload

	containers []containerPlan
	// admission is that of the template as it is.
	admission scc.Admission
}

type containerPlan struct {
	container

	program program
	user    user
	// wanted has the value, as JSON, that each setting should come to have.
	wanted map[Setting]string
	// withheld has the settings that the level needs and that are not to be added.
	withheld map[Setting]Reason
}

const (
	dropAll        = "ALL"
	bindService    = "NET_BIND_SERVICE"
	runtimeDefault = `"` + string(corev1.SeccompProfileTypeRuntimeDefault) + `"`
)

// NewPlan decides on each setting that a container lacks.
func NewPlan(w Workload, evidence Evidence) *Plan {
	p := &Plan{Workload: w, admission: w.SCCs.admit(w.Template)}
	p.Written = nil // It is many times larger than the plan.
	for i, c := range containersOf(&w.Template.Spec) {
		plan := containerPlan{container: c, wanted: map[Setting]string{}, withheld: map[Setting]Reason{}}
		plan.program = programOf(c.Path().In(w.Written), evidence.variantsOf(w, c))
		plan.user = evidence.userOf(w, plan, w.admittedUser(p.admission, i))
		for _, setting := range w.missingSettings(c) {
			if reason, unsafe := p.objection(plan, setting); unsafe {
				plan.withheld[setting] = reason
				continue
			}
			for _, part := range append(plan.reliesOn(setting), setting) {
				plan.wanted[part] = plan.valueOf(part)
			}
		}
		p.containers = append(p.containers, plan)
	}
	p.keepAdmitted()
	if p.Gains(p.Edits(nil)) {
		return p
	}
	p.Withdraw(nil, func(Edit) Reason { return gainsNothing })
	if !w.mayGain() {
		p.askForNoEvidence()
	}
	return p
}

// Gains reports whether some edits bring the workload to a stricter level, as it is written or as an SCC admits it.
func (p *Plan) Gains(edits []Edit) bool {
	if len(edits) == 0 {
		return false
	}
	edited := p.With(edits)
	if p.isStricter(edited, p.Template) {
		return true
	}
	after := p.SCCs.admit(edited)
	return p.admission.Admitted() && after.Admitted() && p.isStricter(after.Pod, p.admission.Pod)
}

func (w Workload) isStricter(pod, than *corev1.PodTemplateSpec) bool {
	return podsecurity.Looser(w.levelOf(than), w.levelOf(pod))
}

// levelOf is the strictest level at which a pod fails only what is settled.
func (w Workload) levelOf(pod *corev1.PodTemplateSpec) podsecurity.Level {
	isOpen := func(failure podsecurity.Failure) bool {
		override, _ := podsecurity.OverrideOf(failure.ID)
		return !slices.Contains(w.Settled, failure.ID) && !slices.Contains(w.Settled, override.By)
	}
	shape := podsecurity.ShapeOf(pod)
	return podsecurity.StrictestPassed(func(level podsecurity.Level) bool {
		return slices.ContainsFunc(w.Judge.Failures(level, shape), isOpen)
	})
}

// mayGain reports whether it would gain a level if every missing setting were safe.
func (w Workload) mayGain() bool {
	var edits []Edit
	for _, c := range containersOf(&w.Template.Spec) {
		for _, setting := range w.missingSettings(c) {
			edits = append(edits, Edit{c.Holder, setting, containerPlan{container: c}.valueOf(setting)})
		}
	}
	return w.isStricter(w.With(edits), w.Template)
}

// askForNoEvidence spares a person the search for evidence that would change nothing.
func (p *Plan) askForNoEvidence() {
	for _, c := range p.containers {
		for setting, reason := range c.withheld {
			if reason.Cause == NoEvidence {
				c.withheld[setting] = gainsNothing
			}
		}
	}
}

// Withdraw gives up all that the plan wants, since the edits that are possible gain no level. whyNot explains each of
// the others.
func (p *Plan) Withdraw(possible []Edit, whyNot func(Edit) Reason) {
	for _, c := range p.containers {
		for _, setting := range levelSettings() {
			value, wanted := c.wanted[setting]
			switch {
			case !wanted:
			case p.after(c, setting, possible) == value:
				c.withheld[setting] = gainsNothing
			default:
				c.withheld[setting] = whyNot(Edit{c.Holder, setting, value})
			}
		}
		clear(c.wanted)
	}
}

// withhold also gives up what only that setting relied on.
func (c containerPlan) withhold(setting Setting, reason Reason) {
	c.withheld[setting] = reason
	delete(c.wanted, setting)
	for _, part := range c.reliesOn(setting) {
		needsIt := func(other Setting) bool { return c.wanted[other] != "" && slices.Contains(c.reliesOn(other), part) }
		if !slices.ContainsFunc(levelSettings(), needsIt) {
			delete(c.wanted, part)
		}
	}
}

// reliesOn returns the settings without which another is not safe for the container.
func (c containerPlan) reliesOn(setting Setting) []Setting {
	var parts []Setting
	if c.user.uid != 0 && needsEvidence(c.container, setting) {
		parts = append(parts, RunAsUser)
		if c.user.gid != "" {
			parts = append(parts, RunAsGroup)
		}
	}
	// A program with this file capability cannot even be executed without it, whatever ports the node leaves open.
	if setting == Drop && c.program.hasLowPort && c.wouldLoseBindService() {
		parts = append(parts, Add)
	}
	return parts
}

// wouldLoseBindService reports whether it has that capability only because a runtime gives it by default.
func (c container) wouldLoseBindService() bool {
	takesIt := func(dropped corev1.Capability) bool {
		return meansAll(dropped) || strings.HasSuffix(strings.ToUpper(string(dropped)), bindService)
	}
	own := c.capabilities()
	return !slices.Contains(own.Add, bindService) && !slices.ContainsFunc(own.Drop, takesIt)
}

// settingFor has the checks that a field's absence can fail, and that field.
var settingFor = map[podsecurity.CheckID]Setting{
	"runAsNonRoot":              RunAsNonRoot,
	"seccompProfile_restricted": Seccomp,
	"allowPrivilegeEscalation":  Escalation,
	"capabilities_restricted":   Drop,
}

// MayHelp reports whether some blocker fails a check that an added field can satisfy.
func MayHelp(blockers []podsecurity.Blocker) bool {
	return slices.ContainsFunc(podsecurity.GroupBlockers(blockers), func(group podsecurity.BlockerGroup) bool {
		return !group.OnlyAsAdmitted && slices.ContainsFunc(group.Failures, func(failure podsecurity.Failure) bool {
			return settingFor[failure.ID] != ""
		})
	})
}

// missingSettings are those whose absence from a container makes it fail.
func (w Workload) missingSettings(c container) []Setting {
	var missing []Setting
	for _, failure := range w.Failures {
		setting := settingFor[failure.ID]
		switch {
		case setting == "":
			// ALL joins a list of dropped capabilities, which takes nothing out of it.
		case setting == Drop && !slices.Contains(c.capabilities().Drop, dropAll),
			effective(&w.Template.Spec, c, setting) == "":
			missing = append(missing, setting)
		}
	}
	return missing
}

func (c containerPlan) valueOf(setting Setting) string {
	switch setting {
	case RunAsUser:
		return strconv.FormatInt(c.user.uid, 10)
	case RunAsGroup:
		return c.user.gid
	case Add:
		return asJSON(append(slices.Clone(c.capabilities().Add), bindService))
	case Seccomp:
		return runtimeDefault
	case Escalation:
		return "false"
	case Drop:
		dropped := slices.Clone(c.capabilities().Drop)
		at := slices.IndexFunc(dropped, meansAll)
		if at >= 0 {
			dropped[at] = dropAll
			return asJSON(dropped)
		}
		return asJSON(append(dropped, dropAll))
	default:
		return "true"
	}
}

// meansAll is as lenient as the container runtimes are. Pod Security accepts only capitals.
func meansAll(capability corev1.Capability) bool {
	return strings.EqualFold(string(capability), dropAll)
}

// isBeyondRestricted is false for the one capability that a restricted pod may add.
func isBeyondRestricted(added corev1.Capability) bool { return added != bindService }

// needsEvidence reports whether a setting could stop a process that runs as root.
func needsEvidence(c container, setting Setting) bool {
	onlyRespells := setting == Drop && slices.ContainsFunc(c.capabilities().Drop, meansAll)
	return setting != Seccomp && setting != Add && !onlyRespells
}

// objection says why a setting that a container lacks must not be added.
func (p *Plan) objection(c containerPlan, setting Setting) (reason Reason, unsafe bool) {
	pod := &p.Template.Spec
	setuid := c.program.firstOf(setuidCommands)
	stopsSetuid := setting == Escalation || setting == Drop && needsEvidence(c.container, Drop)
	switch {
	case p.API.Writable == kinds.Nowhere:
		return notWritable, true
	case isPrivileged(pod, c.container):
		return besidePrivileged, true
	case isWindows(pod) && setting != RunAsNonRoot:
		return linuxOnly(pod), true
	case setuid != "" && stopsSetuid && c.user.state != rootUser:
		return needsSetuid(setuid), true
	case c.user.state == rootUser, c.user.state != nonRootUser && needsEvidence(c.container, setting):
		return c.user.reason(isWindows(pod)), true
	case setting == Escalation && slices.ContainsFunc(c.capabilities().Add, isBeyondRestricted):
		return besideCapabilities, true
	case p.API.RefusesAdded && slices.Contains(c.reliesOn(setting), Add):
		return cannotKeepBindService, true
	case setting == Seccomp && p.annotatesSeccomp(c.Name):
		return besideSeccompAnnotation, true
	default:
		return Reason{}, false
	}
}

// annotatesSeccomp reports whether the deprecated annotations choose another profile than the runtime's default. The
// API server refuses a pod whose field disagrees with them.
func (p *Plan) annotatesSeccomp(container string) bool {
	keys := []string{
		"seccomp.security.alpha.kubernetes.io/pod", "container.seccomp.security.alpha.kubernetes.io/" + container,
	}
	return slices.ContainsFunc(keys, func(key string) bool {
		return !slices.Contains([]string{"", "runtime/default", "docker/default"}, p.Template.Annotations[key])
	})
}

// ImagesToInspect returns the images whose users could change the plan for a workload, and the platforms that count.
func (w Workload) ImagesToInspect() ([]string, Platforms) {
	var images []string
	pod, admission := &w.Template.Spec, w.SCCs.admit(w.Template)
	for i, c := range containersOf(pod) {
		imageDecides := declaredUser(pod, c).state == unknownUser && w.admittedUser(admission, i).state == unknownUser
		if len(w.missingSettings(c)) > 0 && imageDecides && c.image != "" {
			images = append(images, c.image)
		}
	}
	if !w.mayGain() {
		images = nil
	}
	return images, platformsOf(pod)
}
