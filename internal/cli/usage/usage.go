// Package usage is `posture report usage`.
package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/target"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/identity"
	identityfacts "github.com/posture-operator/posture/internal/identity/facts"
)

// New returns the command.
func New(streams output.Streams) *cobra.Command {
	var (
		by              = identity.ByUser
		yuniKornAccount string
	)
	command := &cobra.Command{
		Use:   "usage",
		Short: "Sum pods and their requests by user, group, namespace or label",
		Long: `Sum the pods that have not finished, and all that they request, GPUs included.

  --by user       the user in a pod's stamp
  --by group      the one group that its policy's groupLabel chooses. With no groupLabel, a pod counts in each of its
                  groups, and only then do the rows not add up
  --by namespace  its namespace
  --by KEY        the groupLabel of that key, or else that label of its namespace

Requests count as the scheduler counts them, with init containers, sidecars and overhead. UNVERIFIED is how many of a
row's pods carry a stamp that posture's webhook did not write. Pods that have no node yet are also shown apart, and so
are YuniKorn applications that hold the pods of several users.`,
		Example: `  posture report usage
  posture report usage --by group -n batch -o csv
  posture report usage --by example.com/cost-center

  # From a dump
  kubectl get pods -A -o json | posture report usage -f -`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := flags.AddFormat(command, output.CSV)
	source := target.NewSource(command, streams, "Only this namespace. By default, all.")
	command.Args = flags.MoreFiles(&source.Files.Paths)
	flags.AddAllNamespaces(command)
	command.Flags().StringVar(&by, "by", by, "What to sum by: user, group, namespace, or the key of a label.")
	flags.Complete(command, "by", cobra.FixedCompletions(ownWords(), cobra.ShellCompDirectiveNoFileComp))
	flags.AddFiles(command, &source.Files.Paths, "Read pods from here, and not from a cluster.")
	command.Flags().StringVar(&yuniKornAccount, "yunikorn-account", identity.DefaultYuniKornAccount,
		"The user of YuniKorn's scheduler. The placeholders that it makes count for the user of their gang.")
	command.RunE = func(command *cobra.Command, _ []string) error {
		by, err := parseBy(by)
		if err != nil {
			return err
		}
		r := reader{streams: streams, namespace: source.NamespaceFlag(), by: by}
		input, err := target.Read(command.Context(), source, r.readCluster, r.newFileReader).Only()
		if err != nil {
			return err
		}
		accounts, err := r.accounts(input)
		if err != nil {
			return err
		}
		progress := output.StartProgress(streams.ErrOut, "Verifying stamps")
		answer := usageAnswer(identity.SumUsage(input.pods, input.keys, accounts, yuniKornAccount))
		progress.Stop()
		if *format == output.CSV {
			return output.WriteCSV(streams.Out, answer.csv())
		}
		return output.Write(streams.Out, *format, answer)
	}
	return command
}

type usageInput struct {
	pods   []identity.PodUsage
	keys   identity.Keys
	owners owners
}

// reader reads the pods of one namespace, or with none of all.
type reader struct {
	streams   output.Streams
	namespace string
	by        string
}

func (r reader) readCluster(
	ctx context.Context, cluster *target.Cluster, progress *output.Progress,
) (usageInput, error) {
	progress.Set("Reading pods")
	if r.namespace != "" && target.LacksNamespace(ctx, cluster.Client, r.namespace) {
		return usageInput{}, fmt.Errorf("there is no namespace %s", r.namespace)
	}
	pods, err := identityfacts.LoadPodUsage(ctx, cluster.Client, client.InNamespace(r.namespace))
	input := usageInput{pods: pods}
	isSealed := func(pod identity.PodUsage) bool { return pod.Seal != "" }
	if err == nil && slices.ContainsFunc(pods, isSealed) {
		input.keys, err = identityfacts.PublishedSealKeys(ctx, cluster.Client)
	}
	if err == nil {
		input.owners, err = r.readOwners(ctx, cluster.Client)
	}
	return input, err
}

func (r reader) newFileReader() target.FileReader[usageInput] {
	d := &dump{reader: r, seen: map[string]bool{}}
	return target.FileReader[usageInput]{Add: d.add, Finish: d.finish}
}

// dump gathers pods and the keys of their seals from files.
type dump struct {
	reader
	input   usageInput
	decoder files.Decoder
	seen    map[string]bool
}

func (d *dump) add(object files.Object) error {
	switch object.Type() {
	case "pod":
		return d.addPod(object)
	case "mutatingwebhookconfiguration.admissionregistration.k8s.io":
		var configuration metav1.PartialObjectMetadata
		_, err := object.Decode(&configuration)
		if object.Name == identity.ConfigurationName {
			d.input.keys = identity.ParseKeys(configuration.Annotations[identity.KeysKey])
		}
		return err
	}
	if !d.needsOwners() {
		return nil
	}
	return d.input.owners.add(object)
}

func (d *dump) addPod(object files.Object) error {
	var pod corev1.Pod
	if err := d.decoder.Decode(object, &pod); err != nil {
		return err
	}
	identity.DefaultRequests(&pod.Spec)
	if name, found := identity.NegativeRequest(&pod.Spec); found {
		return object.Errorf("spec", "a request for %s is negative", name)
	}
	// Dumps may overlap. Pods with a generateName and no name are all different.
	key := pod.Namespace + "/" + pod.Name
	isRepeat := d.seen[key] && pod.Name != ""
	d.seen[key] = true
	usage, isLive := identity.NewPodUsage(&pod)
	inScope := d.namespace == "" || cmp.Or(pod.Namespace, d.namespace) == d.namespace
	if isLive && inScope && !isRepeat {
		d.input.pods = append(d.input.pods, usage)
	}
	return nil
}

// finish refuses files that were read only in part, since a sum cannot show what it lacks.
func (d *dump) finish(coverage *files.Coverage) (usageInput, error) {
	if len(coverage.NotJudged) > 0 {
		return usageInput{}, coverage.NotJudged[0]
	}
	if len(d.seen) == 0 {
		return usageInput{}, errors.New("the files hold no pod")
	}
	output.Warn(d.streams, d.decoder.Warnings()...)
	return d.input, nil
}
