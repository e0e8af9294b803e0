package scc

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// A job is a pod that an account must still be able to run after a change.
type job struct {
	workload podsecurity.Workload
	pod      *corev1.PodTemplateSpec
	tenant   *Tenant
	// now is what admission makes of it before the change.
	now   Admission
	tried map[*constraint]Admission
}

// jobsOf takes pods as well as templates, since only a pod shows what was injected into it.
func (r *reviewer) jobsOf(workloads []podsecurity.Workload, usable []*constraint) []*job {
	type likeness struct {
		top   podsecurity.Ref
		shape *podsecurity.Shape
		scc   string
	}
	var jobs []*job
	add := func(workload podsecurity.Workload, pod *corev1.PodTemplateSpec, now Admission) {
		if !now.Skipped {
			jobs = append(jobs, &job{workload, pod, &r.Tenant, now, map[*constraint]Admission{}})
		}
	}
	seen, hasTemplate := map[likeness]bool{}, map[podsecurity.Ref]bool{}
	for _, workload := range workloads {
		hasTemplate[workload.Top()] = hasTemplate[workload.Top()] || workload.Kind != podsecurity.KindPod
	}
	for _, workload := range workloads {
		key := likeness{workload.Top(), workload.Shape(), r.admittedBy(workload)}
		if seen[key] {
			continue
		}
		seen[key] = true
		pod, admitter := key.shape.Template(), named(usable, key.scc)
		if admitter == nil {
			add(workload, pod, admit(usable, r.Namespace, pod))
			continue
		}
		add(workload, pod, Admission{SCC: key.scc, Pod: pod})
		if !hasTemplate[key.top] && admitter.brokenRule == "" {
			stated := admitter.withoutDefaults(pod, r.Namespace.Ranges)
			again := admit(usable, r.Namespace, stated)
			if again.SCC == key.scc {
				add(workload, stated, again)
			}
		}
	}
	return jobs
}

// withoutDefaults is a running pod as its creator may have written it, without the user and the profile that the SCC
// fills in. An SCC that refuses the pod as it runs may well admit that one, and give it another user.
func (c *constraint) withoutDefaults(running *corev1.PodTemplateSpec, ranges Ranges) *corev1.PodTemplateSpec {
	pod := running.DeepCopy()
	if podProfile(pod).name == c.defaultProfile() {
		delete(pod.Annotations, corev1.SeccompPodAnnotationKey)
		podContext(pod).SeccompProfile = nil
	}
	uids := c.uids(ranges)
	for _, container := range containersOf(pod) {
		context := container.context()
		if uids != nil && ptr.Equal(context.RunAsUser, &uids.Min) {
			context.RunAsUser, context.RunAsNonRoot = nil, nil
		}
	}
	return pod
}

// under is what one SCC makes of the job.
func (j *job) under(c *constraint) Admission {
	admission, known := j.tried[c]
	if !known {
		admission = admit([]*constraint{c}, j.tenant.Namespace, j.pod)
		j.tried[c] = admission
	}
	return admission
}

// endsAt reports whether admission tries no SCC after this one.
func (j *job) endsAt(c *constraint) bool {
	admission := j.under(c)
	return admission.Admitted() || admission.Refusals[0].Faults[0].Kind == InvalidPod
}

// first is the SCC of a set at which admission ends, or nil.
func (j *job) first(set []*constraint) *constraint {
	at := slices.IndexFunc(set, j.endsAt)
	if at < 0 {
		return nil
	}
	return set[at]
}

// An outlook says what is taken to hold for an image that has not been seen.
type outlook bool

const (
	onlyKnown    outlook = false
	assumeAnyUID outlook = true
)

// runsUnder reports whether an SCC admits the job, and leaves it what it has now.
func (j *job) runsUnder(c *constraint, view outlook) bool {
	after := j.under(c)
	if !after.Admitted() || !j.now.Admitted() {
		return after.Admitted()
	}
	return len(j.otherUsers(after, view)) == 0 && keepsFilledIn(j.now.Pod, after.Pod)
}

// keepsFilledIn is false if a container loses a capability that its SCC adds, or can no longer write to its files.
func keepsFilledIn(before, after *corev1.PodTemplateSpec) bool {
	return slices.EqualFunc(containersOf(before), containersOf(after), func(before, after podContainer) bool {
		lost := func(added corev1.Capability) bool { return !slices.Contains(after.addedCapabilities(), added) }
		return !slices.ContainsFunc(before.addedCapabilities(), lost) &&
			(isTrue(before.context().ReadOnlyRootFilesystem) || !isTrue(after.context().ReadOnlyRootFilesystem))
	})
}

// otherUsers returns the containers, as they run now, that would run as another user or not start.
func (j *job) otherUsers(after Admission, view outlook) []ContainerUser {
	var changed []ContainerUser
	users := after.Users()
	for i, before := range j.now.Users() {
		image, seen := j.image(before.Container)
		hoped := !seen && view == assumeAnyUID && before.UID == nil && users[i].UID != nil
		if !hoped && !sameUser(before, users[i], image) {
			changed = append(changed, before)
		}
	}
	return changed
}

func sameUser(before, after ContainerUser, image Image) bool {
	switch {
	case before.UID != nil:
		return ptr.Equal(before.UID, after.UID)
	case after.UID != nil:
		return image.AnyUID || ptr.Equal(image.UID, after.UID)
	default:
		return before.NonRoot || !after.NonRoot || ptr.Deref(image.UID, 0) > 0
	}
}

func (j *job) image(container string) (Image, bool) {
	image, seen := j.tenant.Evidence.Images[ContainerRef{j.workload.Ref(), container}]
	if !seen {
		image, seen = j.tenant.Evidence.Images[ContainerRef{j.workload.Top(), container}]
	}
	return image, seen
}

// nearestRefusal is the one at the least Distance among the SCCs of a set.
func (j *job) nearestRefusal(set []*constraint) Refusal {
	var nearest Refusal
	for _, c := range set {
		for _, refusal := range j.under(c).Refusals {
			if nearest.SCC == "" || refusal.Distance() < nearest.Distance() {
				nearest = refusal
			}
		}
	}
	return nearest
}
