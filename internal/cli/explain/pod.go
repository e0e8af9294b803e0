package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/target"
	"github.com/posture-operator/posture/internal/identity"
	identityfacts "github.com/posture-operator/posture/internal/identity/facts"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/words"
)

// maxOwners ends a chain of ownerReferences, which anyone can make as long as they like, or round.
const maxOwners = 16

func newExplainPod(streams output.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:     "pod NAME",
		Aliases: []string{"po", "pods"},
		Short:   "Say whose name a pod carries, and where it came from",
		Long: `Show a pod's stamp, whether posture's webhook wrote it, and the stamp of each owner above the pod.

An ownerReference proves nothing, since anyone can write one. Only a verified stamp can be trusted.`,
		Example: "  posture explain pod web-7d9c6b-x2x4q -n shop",
		Args:    flags.Takes(1, 1, "the name of one pod"),
	}
	format := flags.AddFormat(command)
	source := target.NewSource(command, streams, "The pod's namespace. By default, the context's.")
	command.ValidArgsFunction = flags.FirstArgument(source.CompleteNames("Pod"))
	command.RunE = func(command *cobra.Command, args []string) error {
		name := strings.TrimPrefix(args[0], "pod/") // As kubectl get -o name prints it.
		read := func(ctx context.Context, cluster *target.Cluster, progress *output.Progress) (podAnswer, error) {
			progress.Set("Reading pod %s and its owners", name)
			return explainPod(ctx, cluster.Client, client.ObjectKey{Namespace: cluster.Namespace, Name: name})
		}
		answer, err := target.ReadClusters(command.Context(), source, read).Only()
		if err != nil {
			return err
		}
		return output.Write(streams.Out, *format, answer)
	}
	return command
}

type podAnswer struct {
	stamped

	Namespace      string `json:"namespace"`
	ServiceAccount string `json:"serviceAccount"`
	// Owners start with the pod's controller.
	Owners []stamped `json:"owners"`
}

// stamped is an object with what its stamp says and is worth.
type stamped struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Stamp is absent if there is none that can be read, and Trust if the object is gone.
	Stamp   *identity.Stamp `json:"stamp,omitempty"`
	Trust   identity.Trust  `json:"trust,omitempty"`
	Problem string          `json:"problem,omitempty"`
}

func explainPod(ctx context.Context, c client.Reader, key client.ObjectKey) (podAnswer, error) {
	var pod corev1.Pod
	if err := c.Get(ctx, key, &pod); err != nil {
		return podAnswer{}, fmt.Errorf("reading pod %s: %w", key, err)
	}
	owners, gone, err := ownersOf(ctx, c, &pod)
	if err != nil {
		return podAnswer{}, err
	}
	chain := append([]identity.Object{identity.ObjectOf(kinds.Pod, &pod)}, owners...)
	var keys identity.Keys
	if slices.ContainsFunc(chain, func(object identity.Object) bool { return object.Seal != "" }) {
		if keys, err = identityfacts.PublishedSealKeys(ctx, c); err != nil {
			return podAnswer{}, err
		}
	}
	all := make([]stamped, len(chain))
	for i, object := range chain {
		all[i] = stamped{Kind: object.Kind.Kind, Name: object.Name, Trust: keys.Check(object)}
		if stamp, err := identity.ParseStamp(object.Stamp); err == nil {
			all[i].Stamp = &stamp
		} else if object.Stamp != "" {
			all[i].Problem = "its stamp is malformed: " + err.Error()
		}
	}
	return podAnswer{all[0], pod.Namespace, pod.Spec.ServiceAccountName, append(all[1:], gone...)}, nil
}

// ownersOf follows controllers upwards. gone holds the last, if that could not be followed.
func ownersOf(
	ctx context.Context, c client.Reader, child metav1.Object,
) (owners []identity.Object, gone []stamped, err error) {
	namespace := child.GetNamespace()
	for reference := metav1.GetControllerOf(child); reference != nil; reference = metav1.GetControllerOf(child) {
		end := func(problem string) []stamped {
			return []stamped{{Kind: reference.Kind, Name: reference.Name, Problem: problem}}
		}
		isRepeat := slices.ContainsFunc(owners, func(o identity.Object) bool { return o.UID == reference.UID })
		if isRepeat || len(owners) == maxOwners {
			return owners, end("the owners go round in a circle, or on too long"), nil
		}
		owner := &metav1.PartialObjectMetadata{}
		owner.SetGroupVersionKind(schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind))
		err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: reference.Name}, owner)
		switch {
		case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
			return owners, end("it does not exist"), nil
		case err != nil:
			return nil, nil, fmt.Errorf("reading the owner %s %s: %w", reference.Kind, reference.Name, err)
		case owner.UID != reference.UID:
			return owners, end("another object has its name now"), nil
		}
		owners, child = append(owners, identity.ObjectOf(identity.OwnerKind(*reference), owner)), owner
	}
	return owners, nil, nil
}

func (a podAnswer) Describe(text *output.Text) {
	switch {
	case a.Trust == identity.Unstamped:
		text.Line("Pod %s/%s has no stamp: no UserGroupResolution saw it being created.", a.Namespace, a.Name)
	case a.Stamp == nil:
		text.Line("Pod %s/%s names nobody: %s.", a.Namespace, a.Name, a.Problem)
	case a.Trust == identity.Verified:
		text.Line("Pod %s/%s is stamped as %s, and that is verified.", a.Namespace, a.Name, a.Stamp.User)
	default:
		text.Line(
			"Pod %s/%s claims to be %s's, which is not verified: %s.", a.Namespace, a.Name, a.Stamp.User, a.Trust.Problem(),
		)
	}
	if a.Stamp != nil && len(a.Stamp.Groups) > 0 {
		text.Line("Groups: %s", words.Some(a.Stamp.Groups, shownInTree))
	}
	text.Line("Service account: %s", a.ServiceAccount)
	if len(a.Owners) == 0 {
		text.Section("No controller owns it.")
		return
	}
	var chain []string
	for _, owner := range slices.Backward(a.Owners) {
		chain = append(chain, owner.String())
	}
	var tree output.Tree
	tree.Add(append(chain[1:], a.String())...)
	text.Section("%s", chain[0])
	text.Branches("", &tree)
	owner := a.Owners[0]
	if a.Trust == identity.Verified && owner.Trust != identity.Verified && a.Stamp != nil {
		text.Section(
			"Only a verified stamp is inherited, so the pod's name did not come from %s %s as it is now.", owner.Kind,
			owner.Name,
		)
	}
}

func (s stamped) String() string {
	name := s.Kind + " " + s.Name + ": "
	switch {
	case s.Problem != "":
		return name + s.Problem
	case s.Stamp == nil:
		return name + "no stamp"
	case s.Trust == identity.Verified:
		return name + s.Stamp.User + " (verified)"
	default:
		return name + s.Stamp.User + " (not verified: " + s.Trust.Problem() + ")"
	}
}
