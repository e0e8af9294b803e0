// Package fix decides which fields may be added to a workload so that it meets a Pod Security level, and why the
// other findings are left to a person.
//
// It only adds. A value that someone wrote stays, and what could stop a process that runs as root needs evidence that
// the process does not.
package fix

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/podsecurity"
)

// Workload is one pod template, and the checks that it fails.
type Workload struct {
	podsecurity.Object

	// SpecPath is where the pod spec is in the object.
	SpecPath fieldpath.Path
	Template *corev1.PodTemplateSpec
	Failures []podsecurity.Failure
	SCCs     SCCs
}

// Plan is what may be done to one workload.
type Plan struct {
	Workload

	containers []containerPlan
}

type containerPlan struct {
	container

	user user
	// wanted has the value, as JSON, that each setting should come to have.
	wanted map[Setting]string
	// withheld has the settings that the level needs and that are not safe to add.
	withheld map[Setting]Reason
}

const (
	dropAll        = "ALL"
	runtimeDefault = `"` + string(corev1.SeccompProfileTypeRuntimeDefault) + `"`
)

// NewPlan decides on each setting that a container lacks.
func NewPlan(w Workload, evidence Evidence) *Plan {
	p := &Plan{Workload: w}
	for _, c := range containersOf(&w.Template.Spec) {
		plan := containerPlan{c, evidence.userOf(w, c), map[Setting]string{}, map[Setting]Reason{}}
		for _, setting := range w.missingSettings(c) {
			if reason, unsafe := p.objection(plan, setting); unsafe {
				plan.withheld[setting] = reason
				continue
			}
			plan.wanted[setting] = wantedValue(c, setting)
			if plan.user.uid != 0 && needsEvidence(c, setting) {
				plan.wanted[RunAsUser] = strconv.FormatInt(plan.user.uid, 10)
			}
		}
		p.containers = append(p.containers, plan)
	}
	return p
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
	return slices.ContainsFunc(blockers, func(blocker podsecurity.Blocker) bool {
		return slices.ContainsFunc(blocker.Failures, func(failure podsecurity.Failure) bool {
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

func wantedValue(c container, setting Setting) string {
	switch setting {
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
func isBeyondRestricted(added corev1.Capability) bool { return added != "NET_BIND_SERVICE" }

// needsEvidence reports whether a setting could stop a process that runs as root.
func needsEvidence(c container, setting Setting) bool {
	return setting != Seccomp && (setting != Drop || !slices.ContainsFunc(c.capabilities().Drop, meansAll))
}

// objection says why a setting that a container lacks must not be added.
func (p *Plan) objection(c containerPlan, setting Setting) (reason Reason, unsafe bool) {
	pod := &p.Template.Spec
	switch {
	case isPrivileged(pod, c.container):
		return besidePrivileged, true
	case isWindows(pod) && setting != RunAsNonRoot:
		return linuxOnly(pod), true
	case c.user.state == rootUser, c.user.state != nonRootUser && needsEvidence(c.container, setting):
		return c.user.reason(isWindows(pod)), true
	case setting == Escalation && slices.ContainsFunc(c.capabilities().Add, isBeyondRestricted):
		return besideCapabilities, true
	case setting == Seccomp:
		return p.objectionToSeccomp(c)
	default:
		return Reason{}, false
	}
}

func (p *Plan) objectionToSeccomp(c containerPlan) (reason Reason, unsafe bool) {
	reliesOnItsUser := c.user.state != nonRootUser || c.user.uid != 0 ||
		effective(&p.Template.Spec, c.container, RunAsUser) != ""
	switch {
	case p.SCCs.RefuseSeccomp, p.SCCs.SeccompChangesUser && reliesOnItsUser:
		return refusedBySCCs, true
	case p.annotatesSeccomp(c.Name):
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

// Edits returns the fewest edits that are still wanted after some have been made. A setting goes on the pod if every
// container that would inherit it wants the same value.
func (p *Plan) Edits(made []Edit) []Edit {
	var edits []Edit
	for _, setting := range Settings() {
		own := p.Wanted(setting, made)
		if len(own) > 0 && setting.Inherited() && !p.refusesPodContext() {
			shared := Edit{Setting: setting, Value: own[0].Value}
			if p.servesAll(shared, made, own) {
				own = []Edit{shared}
			}
		}
		edits = append(edits, own...)
	}
	return edits
}

// refusesPodContext reports whether the workload's kind lets only its containers be edited.
func (w Workload) refusesPodContext() bool {
	return kinds.Lookup(w.Ref().GroupKind).Writable == kinds.Containers
}

// Wanted returns an edit for each container that still lacks a setting after some edits have been made.
func (p *Plan) Wanted(setting Setting, made []Edit) []Edit {
	var edits []Edit
	for _, c := range p.containers {
		value, wanted := c.wanted[setting]
		if wanted && p.after(c, setting, made) != value {
			edits = append(edits, Edit{c.Holder, setting, value})
		}
	}
	return edits
}

func (p *Plan) servesAll(shared Edit, made, own []Edit) bool {
	with := append(slices.Clone(made), shared)
	for _, c := range p.containers {
		before, after := p.after(c, shared.Setting, made), p.after(c, shared.Setting, with)
		if before != after && !slices.Contains(own, Edit{c.Holder, shared.Setting, after}) {
			return false
		}
	}
	return true
}

// after is the value that a container runs with once some edits are made.
func (p *Plan) after(c containerPlan, setting Setting, edits []Edit) string {
	for _, holder := range []container{c.container, podAsContainer(&p.Template.Spec)} {
		for _, edit := range edits {
			if edit.Holder == holder.Holder && edit.Setting == setting {
				return edit.Value
			}
		}
		own := holder.own(setting)
		if own != "" {
			return own
		}
	}
	return ""
}

// EvidenceFor says why the containers that an edit reaches are taken not to run as root. It is empty for an edit that
// needs no evidence.
func (p *Plan) EvidenceFor(edit Edit) string {
	var all []string
	for _, c := range p.containers {
		_, wanted := c.wanted[edit.Setting]
		reached := edit.Holder.IsPod() || edit.Holder == c.Holder
		if wanted && reached && needsEvidence(c.container, edit.Setting) && !slices.Contains(all, c.user.why) {
			all = append(all, c.user.why)
		}
	}
	return strings.Join(all, "; ")
}

// ImagesToInspect returns the images whose users could change the plan for a workload.
func (w Workload) ImagesToInspect() []string {
	var images []string
	for _, c := range containersOf(&w.Template.Spec) {
		mayGetEdits := len(w.missingSettings(c)) > 0 && !isPrivileged(&w.Template.Spec, c)
		imageDecides := !w.SCCs.AssignUser && declaredUser(&w.Template.Spec, c).state == unknownUser
		if mayGetEdits && imageDecides && c.image != "" {
			images = append(images, c.image)
		}
	}
	return images
}
