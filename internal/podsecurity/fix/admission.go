package fix

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/internal/words"
)

// SCCs are those that a workload's account may use. The zero value is for a cluster that has none.
type SCCs struct {
	Usable    []*scc.SCC
	Namespace scc.Namespace
}

// admit returns an admission that names no SCC where none applies.
func (s SCCs) admit(pod *corev1.PodTemplateSpec) scc.Admission {
	if len(s.Usable) == 0 {
		return scc.Admission{}
	}
	return scc.Admit(s.Usable, s.Namespace, pod)
}

// admittedUser is what the SCC that admits a pod says of the user of its container at an index.
func (w Workload) admittedUser(admission scc.Admission, index int) user {
	if admission.SCC == "" {
		return user{}
	}
	runs := admission.Users()[index]
	pod := &w.Template.Spec
	declaresNonRoot := effective(pod, containersOf(pod)[index], RunAsNonRoot) != ""
	switch {
	case runs.UID != nil && *runs.UID == 0:
		return user{state: rootUser, why: "SCC " + admission.SCC + " runs it as root"}
	case runs.UID != nil:
		return user{state: nonRootUser, why: "SCC " + admission.SCC + " assigns it a user other than root"}
	case runs.NonRoot && !declaresNonRoot:
		return user{state: nonRootUser, why: "SCC " + admission.SCC + " starts it only as a user other than root"}
	default:
		return user{}
	}
}

// keepAdmitted withholds each setting that admission objects to, beside those before it.
func (p *Plan) keepAdmitted() {
	if p.checkAdmission(p.Edits(nil)) == nil {
		return
	}
	var accepted []Edit
	for _, setting := range levelSettings() {
		for _, c := range p.containers {
			if c.wanted[setting] == "" {
				continue
			}
			with := slices.Clone(accepted)
			for _, part := range append(c.reliesOn(setting), setting) {
				with = append(with, Edit{c.Holder, part, c.wanted[part]})
			}
			if err := p.checkAdmission(with); err != nil {
				c.withhold(setting, refusedBySCCs(err))
				continue
			}
			accepted = with
		}
	}
}

// errNotAdmitted is no reason to edit at will: if the pod runs, it does so under an SCC that the files do not show.
var errNotAdmitted = errors.New("no SCC that the files show admits the pod, so the effect of an edit is not known")

// checkAdmission says what harm some edits would do by way of SCC admission.
func (p *Plan) checkAdmission(edits []Edit) error {
	before := p.admission
	if len(p.SCCs.Usable) == 0 || before.Skipped || len(edits) == 0 {
		return nil
	}
	if !before.Admitted() {
		return errNotAdmitted
	}
	after := p.SCCs.admit(p.With(edits))
	if !after.Admitted() {
		return refusalOf(before.SCC, after.Refusals)
	}
	if err := p.compareAdmissions(before, after); err != nil {
		return fmt.Errorf("SCC %s would admit the pod in the place of %s, and %w", after.SCC, before.SCC, err)
	}
	return nil
}

// refusalOf gives the reason of the SCC that admits the pod today.
func refusalOf(present string, refusals []scc.Refusal) error {
	at := slices.IndexFunc(refusals, func(r scc.Refusal) bool { return r.SCC == present })
	if at < 0 {
		at = len(refusals) - 1
	}
	return fmt.Errorf("no SCC of its account would admit the pod (%s)", words.Shorten(refusals[at].String(), 300))
}

func (p *Plan) compareAdmissions(before, after scc.Admission) error {
	usersBefore, usersAfter := before.Users(), after.Users()
	filledBefore, filledAfter := containersOf(&before.Pod.Spec), containersOf(&after.Pod.Spec)
	for i, c := range p.containers {
		was, now := usersBefore[i], usersAfter[i]
		isPinned := c.user.uid != 0 && ptr.Deref(now.UID, 0) == c.user.uid
		if !ptr.Equal(was.UID, now.UID) && !isPinned {
			return fmt.Errorf("container %q would run as another user", c.Name)
		}
		mayBeRefused := now.UID == nil && (c.user.state != nonRootUser || c.user.uid != 0)
		if now.NonRoot && !was.NonRoot && mayBeRefused {
			return fmt.Errorf("container %q would not start unless its image has a numeric user other than root", c.Name)
		}
		for _, setting := range []Setting{Escalation, Drop} {
			_, isUnsafe := c.withheld[setting]
			if isUnsafe && after.SCC != before.SCC && filledBefore[i].own(setting) != filledAfter[i].own(setting) {
				return fmt.Errorf("container %q would get %s from it", c.Name, setting.name())
			}
		}
	}
	group := before.Pod.Spec.SecurityContext.FSGroup
	if group != nil && !ptr.Equal(group, after.Pod.Spec.SecurityContext.FSGroup) {
		return errors.New("its volumes would no longer belong to group " + strconv.FormatInt(*group, 10))
	}
	return nil
}
