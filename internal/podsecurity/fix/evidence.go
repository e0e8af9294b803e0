package fix

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Evidence is what is known, beyond the manifests, about the users that containers run as.
type Evidence struct {
	// AssumeNonRoot and RunAsUser are the user's word. RunAsUser is 0 if none was given.
	AssumeNonRoot bool
	RunAsUser     int64
	// Images are by the name that the manifests use. The map is nil if no registry was asked.
	Images map[string]Image
	// Pods are by namespace. The map is nil if no cluster was asked.
	Pods map[string][]RunningPod
}

// Image is what a registry says of an image.
type Image struct {
	// Variants has one entry for each platform that the image is built for.
	Variants []ImageVariant
	// Err says why it could not be read.
	Err error
}

// ImageVariant is an image for one platform.
type ImageVariant struct {
	OS string
	// User is the image's USER, such as "1000:1000" or "nginx". It is empty if the image sets none.
	User string
}

// A user is the conclusion about one container's user.
type user struct {
	state userState
	// why is the evidence, or what is missing.
	why string
	// uid has to be written as runAsUser, if it is not 0. A kubelet might otherwise refuse runAsNonRoot.
	uid int64
}

type userState int

const (
	unknownUser userState = iota
	rootUser
	// namedUser is not root by name, but a kubelet accepts only a number.
	namedUser
	nonRootUser
)

// windowsAdministrator is the one Windows user that a kubelet takes for root.
const windowsAdministrator = "ContainerAdministrator"

// userOf weighs the evidence. What the manifest sets is what will run, so it comes first. After that, any evidence of
// root outranks all evidence against it.
func (e Evidence) userOf(w Workload, c container) user {
	declared := declaredUser(&w.Template.Spec, c)
	if declared.state != unknownUser {
		return declared
	}
	if w.SCCs.AssignUser {
		return user{state: nonRootUser, why: "every SCC that its account may use assigns a user other than root"}
	}
	image, running := e.imageUser(w, c), e.runningUser(w, c)
	nonRoot := effective(&w.Template.Spec, c, RunAsNonRoot)
	switch {
	case image.state == rootUser:
		return image
	case running.state == rootUser:
		return running
	case image.state == nonRootUser:
		return image
	case nonRoot == "true":
		return user{state: nonRootUser, why: "it has runAsNonRoot: true"}
	case running.state == nonRootUser:
		return running
	case nonRoot == "false":
		return user{state: rootUser, why: "it has runAsNonRoot: false and no runAsUser"}
	case e.RunAsUser != 0 && !isWindows(&w.Template.Spec):
		return user{nonRootUser, "--run-as-user", e.RunAsUser}
	case image.state == namedUser:
		return image
	case e.AssumeNonRoot:
		return user{state: nonRootUser, why: "--assume-non-root"}
	default:
		missing := slices.DeleteFunc(
			[]string{"nothing shows that it runs as a user other than root", image.why, running.why},
			func(why string) bool { return why == "" })
		return user{why: strings.Join(missing, "; ")}
	}
}

func declaredUser(pod *corev1.PodSpec, c container) user {
	if isWindows(pod) {
		name := windowsUserName(pod, c)
		switch {
		case name == "":
			return user{}
		case strings.EqualFold(name, windowsAdministrator):
			return user{state: rootUser, why: "it has runAsUserName: " + name}
		default:
			return user{state: nonRootUser, why: "it has runAsUserName: " + name}
		}
	}
	uid := effective(pod, c, RunAsUser)
	switch uid {
	case "":
		return user{}
	case "0":
		return user{state: rootUser, why: "it has runAsUser: 0"}
	default:
		return user{state: nonRootUser, why: "it has runAsUser: " + uid}
	}
}

// imageUser is the worst of the users that the image has on the pod's operating system.
func (e Evidence) imageUser(w Workload, c container) user {
	image, asked := e.Images[c.image]
	switch {
	case !asked:
		return user{}
	case image.Err != nil:
		return user{why: fmt.Sprintf("image %s could not be read: %v", c.image, image.Err)}
	}
	system := corev1.Linux
	if isWindows(&w.Template.Spec) {
		system = corev1.Windows
	}
	worst := user{why: fmt.Sprintf("image %s is not built for %s", c.image, system)}
	for _, variant := range image.Variants {
		if variant.OS != string(system) && variant.OS != "" {
			continue
		}
		found := variantUser(c.image, variant)
		if worst.state == unknownUser || found.state < worst.state {
			worst = found
		}
	}
	return worst
}

// variantUser reads an image's USER as a kubelet does.
func variantUser(image string, variant ImageVariant) user {
	name, _, _ := strings.Cut(variant.User, ":")
	uid, notNumber := strconv.ParseInt(name, 10, 64)
	windows := variant.OS == string(corev1.Windows)
	switch {
	case name == "":
		return user{state: rootUser, why: "image " + image + " sets no user, so it runs as root"}
	case name == "root", notNumber == nil && uid == 0, windows && strings.EqualFold(name, windowsAdministrator):
		return user{state: rootUser, why: "image " + image + " runs as root"}
	case windows, notNumber == nil && uid > 0:
		return user{state: nonRootUser, why: "image " + image + " runs as user " + name}
	default:
		const why = "image %s runs as the named user %q, and a kubelet refuses runAsNonRoot without a number"
		return user{state: namedUser, why: fmt.Sprintf(why, image, name)}
	}
}
