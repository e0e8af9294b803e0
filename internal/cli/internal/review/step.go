package review

import (
	"cmp"
	"strings"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/cli/internal/output"
)

// Step is one line of a path.
type Step struct {
	Subject output.ObjectRef `json:"subject"`
	// Reason is empty where the step is the request itself.
	Reason access.Reason `json:"reason,omitempty"`
	Permission
	// Also has the other rules that the step takes.
	Also []Permission `json:"also,omitempty"`
	// Via is the identity or the role that the step gives.
	Via output.ObjectRef `json:"via,omitzero"`
}

// Permission is a request and what allows it. It has no role where the step before gave it.
type Permission struct {
	May     string           `json:"may"`
	Binding output.ObjectRef `json:"binding,omitzero"`
	Role    output.ObjectRef `json:"role,omitzero"`
}

// NewSteps lists a path from its start.
func NewSteps(path *access.Path) []Step {
	var steps []Step
	for ; path != nil; path = path.Next {
		step := Step{
			Subject: SubjectRef(path.Binding.Subjects[0]), Reason: path.Reason, Permission: newPermission(path.Permit),
			Via: output.ObjectRef(path.Via),
		}
		for _, permit := range path.Also {
			step.Also = append(step.Also, newPermission(permit))
		}
		steps = append(steps, step)
	}
	return steps
}

// SubjectRef names a user, a group or a service account.
func SubjectRef(subject access.Subject) output.ObjectRef {
	if subject.IsGroup {
		return output.ObjectRef{Kind: "Group", Name: subject.Name}
	}
	return output.UserRef(subject.Name)
}

func newPermission(permit access.Permit) Permission {
	check := permit.Check
	var p Permission
	switch {
	case check.Verb == "*" && check.Resource == "*":
		p.May = "do anything"
	case check.Resource == "":
		p.May = strings.TrimSpace(check.Verb + " " + strings.Join(permit.Rule.NonResourceURLs, " "))
	default:
		// The groups of Kubernetes and OpenShift are long, and their resources are known without them.
		if strings.HasSuffix(check.Group, ".k8s.io") || strings.HasSuffix(check.Group, ".openshift.io") {
			check.Group = ""
		}
		p.May = strings.TrimSpace(check.Verb + " " + check.Target() + " " + check.Name)
	}
	if permit.Role.Name != "" || permit.SCC != "" {
		bound := output.NewBoundRole(permit)
		p.Binding, p.Role = bound.Binding, bound.Role
	}
	return p
}

// effects words what a step achieves. VIA stands for the identity or the role that it gives.
var effects = map[access.Reason]string{
	access.Impersonate:        "act as VIA",
	access.RequestToken:       "get a token of VIA",
	access.RunAsAccount:       "run a pod as VIA",
	access.TokenSecret:        "make and read a token Secret of VIA",
	access.ClientCertificate:  "get a client certificate of VIA",
	access.JoinGroup:          "join VIA",
	access.AdmissionWebhook:   "make a new pod run their code as VIA",
	access.ExecAsAccount:      "take the token from a pod of VIA",
	access.DebugAsAccount:     "add a container to a pod of VIA",
	access.ImageAsAccount:     "change the image in a pod of VIA",
	access.NodeProxyAsAccount: "enter a pod of VIA through its kubelet",
	access.Bind:               "give themselves VIA",
	access.Escalate:           "write any rule into VIA",
	access.ListOrWatch:        "get whole objects",
	access.ReadsStatus:        "get the whole object",
	access.WriteReturns:       "get whole objects back",
	access.MountInPod:         "mount them in a pod",
	access.ExecInPod:          "read what a pod mounts",
	access.ChangeImage:        "run their own image in a pod",
	access.DebugContainer:     "add a container to a pod",
	access.NodeProxy:          "reach a pod through its kubelet",
	access.ThroughWorkloads:   "have a controller create the pod",
	access.EditSCC:            "list themselves in it",
}

// String is the step as a sentence, with the bindings that allow it.
func (s Step) String() string {
	line := s.Subject.String() + " may " + s.May
	if s.May == "" {
		line = s.Subject.String() + " is bound"
	}
	routes := []string{s.route()}
	for _, also := range s.Also {
		line += " and " + also.May
		if also.route() != routes[0] && also.route() != routes[len(routes)-1] {
			routes = append(routes, also.route())
		}
	}
	if effect, found := effects[s.Reason]; found {
		line += ", to " + strings.Replace(effect, "VIA", cmp.Or(DescribeVia(s.Via), "a new role"), 1)
	}
	return line + " (" + strings.Join(routes, "; ") + ")"
}

func (p Permission) route() string {
	if p.Role.Name == "" {
		return "by that role"
	}
	return output.BoundRole{Binding: p.Binding, Role: p.Role}.Route()
}

// DescribeVia words a role or an identity, which may stand for any service account. It is empty for none.
func DescribeVia(via output.ObjectRef) string {
	switch {
	case via.Kind == "":
		return ""
	case via.Name != "":
		return via.String()
	case via.Namespace != "":
		return "any " + via.Kind + " in " + via.Namespace
	default:
		return "any " + via.Kind
	}
}

// Lines returns each step as a sentence.
func Lines(steps []Step) []string {
	lines := make([]string, len(steps))
	for i, step := range steps {
		lines[i] = step.String()
	}
	return lines
}
