package fix

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/posture-operator/posture/internal/kube/kinds"
)

// RunningPod is what a pod in a cluster says of its containers' users.
type RunningPod struct {
	name                 string
	labels               labels.Set
	ownerKind, ownerName string
	containers           map[string]runningContainer
}

type runningContainer struct {
	image string
	uid   int64
	// gid is empty if it is not known.
	gid string
	// assigned says that an SCC chose the UID, and will choose again for the next pod.
	assigned bool
}

// NewRunningPod keeps the containers whose UID is known: from the runtime, or else from a runAsUser that admission
// may have added. Only newer runtimes, such as containerd 2, report one.
func NewRunningPod(pod *corev1.Pod) RunningPod {
	running := RunningPod{name: pod.Name, labels: pod.Labels, containers: map[string]runningContainer{}}
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner != nil {
		running.ownerKind, running.ownerName = owner.Kind, owner.Name
	}
	_, hasSCC := pod.Annotations[securityv1.ValidatedSCCAnnotation]
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	for _, c := range containersOf(&pod.Spec) {
		declared, notDeclared := strconv.ParseInt(effective(&pod.Spec, c, RunAsUser), 10, 64)
		at := slices.IndexFunc(statuses, func(status corev1.ContainerStatus) bool { return status.Name == c.Name })
		switch {
		case at < 0:
		case statuses[at].User != nil && statuses[at].User.Linux != nil:
			reported := statuses[at].User.Linux
			gid := strconv.FormatInt(reported.GID, 10)
			running.containers[c.Name] = runningContainer{c.image, reported.UID, gid, hasSCC && notDeclared == nil}
		case notDeclared == nil && hasWorked(statuses[at].State):
			running.containers[c.Name] = runningContainer{c.image, declared, effective(&pod.Spec, c, RunAsGroup), hasSCC}
		}
	}
	return running
}

func hasWorked(state corev1.ContainerState) bool {
	return state.Running != nil || state.Terminated != nil && state.Terminated.ExitCode == 0
}

// belongsTo goes by the owner's name for Kubernetes's own kinds, and otherwise by the template's labels.
func (p RunningPod) belongsTo(w Workload) bool {
	if w.Kind == kinds.Pod.Kind {
		return p.name == w.Name
	}
	at := slices.IndexFunc(kinds.BuiltIn, func(kind kinds.Kind) bool { return kind.Kind == w.Kind })
	if at < 0 || p.ownerKind == "" {
		return len(w.Template.Labels) > 0 && labels.SelectorFromValidatedSet(w.Template.Labels).Matches(p.labels)
	}
	child := kinds.BuiltIn[at].Child
	if child != kinds.Pod {
		// A Deployment's ReplicaSets and a CronJob's Jobs have its name and one more word.
		suffix, found := strings.CutPrefix(p.ownerName, w.Name+"-")
		return p.ownerKind == child.Kind && found && !strings.Contains(suffix, "-")
	}
	return p.ownerKind == w.Kind && p.ownerName == w.Name
}

// runningUser takes one pod at root for evidence whatever its image. Evidence against root has to be about the image
// that the manifest names.
func (e Evidence) runningUser(w Workload, c container) user {
	if e.Pods == nil {
		return user{}
	}
	found := user{why: "no pod of it in the cluster reports a UID for this image"}
	differ := false
	for _, pod := range e.Pods[w.Namespace] {
		running, reported := pod.containers[c.Name]
		if !reported || !pod.belongsTo(w) {
			continue
		}
		if running.uid == 0 {
			return user{state: rootUser, why: "pod " + pod.name + " runs it as root"}
		}
		if running.image != c.image {
			continue
		}
		// The image may name its user, which a kubelet refuses under runAsNonRoot, so the UID is written down.
		seen := user{state: nonRootUser, why: fmt.Sprintf("pod %s runs it as UID %d", pod.name, running.uid)}
		if !running.assigned {
			seen.uid = running.uid
			seen.gid = running.gid
		}
		if found.state == unknownUser {
			found = seen
		}
		differ = differ || seen.uid != found.uid || seen.gid != found.gid
	}
	if differ {
		return user{why: "its pods in the cluster run it as different users or groups"}
	}
	return found
}
