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
	// Variants has one entry for each platform that was asked for, and that the registry has the image for.
	Variants []ImageVariant
	// Err says why it could not be read.
	Err error
}

// ImageVariant is an image for one platform.
type ImageVariant struct {
	OS, Architecture string
	// User is the image's USER, such as "1000:1000" or "nginx". It is empty if the image sets none.
	User string
	// Ports are those that it exposes, such as "53/udp".
	Ports, Entrypoint, Cmd []string
}

// A user is the conclusion about one container's user.
type user struct {
	state userState
	// why is the evidence, or what is missing.
	why string
	// uid has to be written as runAsUser, if it is not 0. A kubelet might otherwise refuse runAsNonRoot.
	uid int64
	// gid has to be written beside it, if it is not empty. With only a UID, a runtime may choose another group.
	gid string
}

type userState int

const (
	unknownUser userState = iota
	rootUser
	// likelyRoot runs a command that needs root, and only the user's word speaks against that.
	likelyRoot
	// namedUser is not root by name, but a kubelet accepts only a number.
	namedUser
	nonRootUser
)

// windowsAdministrator is the one Windows user that a kubelet takes for root.
const windowsAdministrator = "ContainerAdministrator"

// userOf weighs the evidence. What the manifest sets is what will run, so it comes first. After that, any evidence of
// root outranks all evidence against it.
func (e Evidence) userOf(w Workload, c containerPlan, admitted user) user {
	pod := &w.Template.Spec
	declared := declaredUser(pod, c.container)
	if declared.state != unknownUser {
		return declared
	}
	if admitted.state != unknownUser {
		return admitted
	}
	found := e.weigh(w, c)
	if effective(pod, c.container, RunAsGroup) != "" {
		found.gid = ""
	}
	return found
}

// weigh is for a container whose user its image decides.
func (e Evidence) weigh(w Workload, c containerPlan) user {
	image, running := e.imageUser(w, c.container), e.runningUser(w, c.container)
	nonRoot := effective(&w.Template.Spec, c.container, RunAsNonRoot)
	rootCommand := c.program.rootCommand(c.Holder)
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
	case rootCommand != "" && image.state != namedUser:
		return user{state: likelyRoot, why: "it runs " + rootCommand + ", which usually needs root"}
	case e.RunAsUser != 0 && !isWindows(&w.Template.Spec):
		return user{state: nonRootUser, why: "--run-as-user", uid: e.RunAsUser}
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

// variantsOf returns those of a container's image that the pod can run. An image with none for the usual architectures
// is for a cluster that has others.
func (e Evidence) variantsOf(w Workload, c container) []ImageVariant {
	platforms := platformsOf(&w.Template.Spec)
	var fitting, ofSystem []ImageVariant
	for _, variant := range e.Images[c.image].Variants {
		if platforms.Include(variant.OS, variant.Architecture) {
			fitting = append(fitting, variant)
		} else if platforms.Include(variant.OS, "") {
			ofSystem = append(ofSystem, variant)
		}
	}
	if len(fitting) == 0 && platforms.AreUsual() {
		return ofSystem
	}
	return fitting
}

// imageUser is the worst of the users that the image has on the pod's platforms.
func (e Evidence) imageUser(w Workload, c container) user {
	image, asked := e.Images[c.image]
	switch {
	case !asked:
		return user{}
	case image.Err != nil:
		return user{why: fmt.Sprintf("image %s could not be read: %v", c.image, image.Err)}
	}
	worst := user{why: fmt.Sprintf("its registry has image %s for none of the pod's platforms", c.image)}
	for _, variant := range e.variantsOf(w, c) {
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
