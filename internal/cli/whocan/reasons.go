package whocan

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/posture-operator/posture/internal/access"
)

// reasons words why a rule for something else allows a request, or leads to the same.
var reasons = map[access.Reason]string{
	access.WebSocket: "Before Kubernetes 1.35, get is enough: kubectl opens a WebSocket, which is checked as get.",
	access.CreateByName: "A rule with resourceNames allows create only by server-side apply or PUT, " +
		"so it takes patch or update too.",
	access.SignerDomain:    "A rule for DOMAIN/* covers each signer of that domain.",
	access.KubeletFallback: "A kubelet also serves this to whoever has nodes/proxy.",
	access.HTTPMethod:      "The API server checks a URL by its HTTP method: get, post, put, patch or delete.",
	access.ListedInSCC:     "An SCC's own users and groups may use it in every namespace, with no role.",

	access.ListOrWatch:        "They may list or watch, which returns whole objects.",
	access.ReadsStatus:        "They may get the status subresource, which returns the whole object.",
	access.WriteReturns:       "They may patch, or delete a collection. Either returns whole objects, even as a dry run.",
	access.WholeObject:        "They may do that to the whole object, which holds this part.",
	access.UpdateOrPatch:      "Update and patch can make the same change.",
	access.DeleteOtherwise:    "They may delete with another request: one by one, as a collection, or by eviction.",
	access.OtherAPI:           "They may do the same through another resource, which is backed by the same objects.",
	access.OtherProtocol:      "They may open the same stream with a POST, which is checked as create.",
	access.NodeProxy:          "They may call a node's kubelet, which serves this with no further check.",
	access.DebugContainer:     "They may add a container to a running pod, with any command.",
	access.ThroughWorkloads:   "They may write a workload, whose controller then creates the pod.",
	access.MountInPod:         "They may run a pod, or add a container to one, that mounts it or takes it as variables.",
	access.ExecInPod:          "They may run commands in a pod, and so read it if that pod mounts it.",
	access.Impersonate:        "They may impersonate someone who has a grant.",
	access.RequestToken:       "They may request a token of a service account that has a grant.",
	access.RunAsAccount:       "They may run a pod as a service account that has a grant.",
	access.ChangeImage:        "They may change the image of a running pod, which keeps what it mounts.",
	access.TokenSecret:        "They may create a token Secret for a service account that has a grant, and read it.",
	access.ClientCertificate:  "They may request and approve a client certificate of someone who has a grant.",
	access.AdmissionWebhook:   "They may have a webhook rewrite a new pod, to run their code as an account with a grant.",
	access.ExecAsAccount:      "They may run commands in a pod, if one runs as a service account that has a grant.",
	access.DebugAsAccount:     "They may add a container to a pod, if one runs as a service account that has a grant.",
	access.ImageAsAccount:     "They may change the image of a pod, if one runs as a service account that has a grant.",
	access.NodeProxyAsAccount: "They may enter a pod through its kubelet, if one runs as an account that has a grant.",
	access.JoinGroup:          "They may add themselves to a Group that has a grant.",
	access.EditSCC:            "They may add themselves to the SCC's own users.",
	access.Bind:               "They may bind a role that allows it to themselves.",
	access.Escalate:           "They may write any rule into a role that they have, or can bind.",
}

// caveats words the checks that RBAC alone cannot answer.
var caveats = map[access.Caveat]string{
	access.StreamGate: "A WebSocket is taken to need create as well as get, as is the default from Kubernetes 1.35. " +
		"With the feature gate AuthorizePodWebsocketUpgradeCreatePermission off, get alone is enough.",
	access.StreamVersion: "Files name no version, so the answer is that of Kubernetes before 1.35. " +
		"From 1.35, get alone is not enough.",
	access.ExecNeedsSCC:       "OpenShift also requires that the user may use an SCC which admits the pod.",
	access.NeedsFieldSelector: "A rule with resourceNames allows this only with --field-selector metadata.name=NAME.",
	access.NoEscalation:       "They can grant only what they have themselves, unless they may also bind or escalate.",
	access.NeedsWrite:         "This is checked in the course of a write, which they must be allowed too.",
	access.NeedsUser: "This takes effect only along with a user or service account, " +
		"whom they must be allowed to impersonate too.",
	access.NeedsSigner: "Setting a certificate also takes sign on its signer, " +
		"and a trust bundle with a signer takes attest.",
	access.NeedsBuildStrategy: "OpenShift also checks create on the build's strategy, such as builds/docker.",
	access.NeedsCustomHost:    "OpenShift also checks routes/custom-host, if the route sets its host or its certificate.",
	access.OwnProjectsOnly:    "OpenShift shows each user only the projects whose namespace they may get.",
}

func describeGap(gap access.Gap) (message, fix string) {
	written, meant := quoted(gap.Written), quoted(gap.Meant)
	switch gap.Kind {
	case access.JoinedValues:
		return fmt.Sprintf("%s holds the single string %s, which grants nothing", gap.Field, written),
			fmt.Sprintf("write each as an item of its own: %s: [%s]", gap.Field, meant)
	case access.Misspelled:
		return fmt.Sprintf("%s holds %s, which grants nothing: RBAC takes only the exact name", gap.Field, written),
			"write " + meant
	case access.NotAWildcard:
		message = fmt.Sprintf("%s holds %s, but * is no wildcard there", gap.Field, written)
		if len(gap.Meant) == 0 {
			return message, "remove resourceNames to cover every object"
		}
		return message, "write " + meant
	case access.NamedObjects:
		return "the rule covers only the objects named " + written, "ask again with one of those names"
	case access.ParentResource:
		return fmt.Sprintf("a grant on %s is not one on %s", written, meant), fmt.Sprintf("add %s to resources", meant)
	case access.OtherGroup:
		return fmt.Sprintf("apiGroups holds %s, but the resource is in %s", written, meant),
			fmt.Sprintf("add %s to apiGroups", meant)
	case access.ClusterScoped:
		return "the request is checked outside every namespace, where no RoleBinding counts",
			"use a ClusterRole and a ClusterRoleBinding"
	case access.NameNotChecked:
		message = fmt.Sprintf("resourceNames holds %s, but a %s request is checked with no name", written, gap.Meant[0])
		if gap.Meant[0] == "create" {
			return message, "remove resourceNames, or allow patch too and use server-side apply"
		}
		return message, "remove resourceNames, or allow delete instead"
	case access.SecondCheck:
		return "the request is also checked for " + gap.Meant[0] + ", which no rule gives them",
			"allow " + gap.Meant[0] + " too"
	default:
		return "the grant holds only in namespace " + gap.Written[0], "ask again with -n " + gap.Written[0]
	}
}

func quoted(values []string) string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = strconv.Quote(value)
	}
	return strings.Join(all, ", ")
}
