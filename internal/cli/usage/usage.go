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
		files           []string
		yuniKornAccount string
	)
	command := &cobra.Command{
		Use:   "usage",
		Short: "Sum pods and their requests by stamped user or group",
		Long: `Sum the pods that have not finished, and all that they request, GPUs included, by the user or group in their stamps.

Requests count as the scheduler counts them, with init containers, sidecars and overhead. A pod counts once in each
of its groups. UNVERIFIED is how many of a row's pods carry a stamp that posture's webhook did not write. Pods
that have no node yet are also shown apart, and so are YuniKorn applications that hold the pods of several users.`,
		Example: `  posture report usage
  posture report usage --by group -n batch -o csv

  # From a dump
  kubectl get pods -A -o json | posture report usage -f -`,
		Args:              flags.MoreFiles(&files),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format, connection := flags.AddFormat(command, output.CSV), target.AddConnectionFlags(command, "Only this namespace. By default, all.")
	flags.AddAllNamespaces(command)
	flags.AddChoice(command, &by, "by", "", "What to sum by.", identity.ByUser, identity.ByGroup)
	flags.AddFiles(command, &files, "Read pods from here, and not from a cluster.")
	command.Flags().StringVar(&yuniKornAccount, "yunikorn-account", identity.DefaultYuniKornAccount,
		"The user of YuniKorn's scheduler. The placeholders that it makes count for the user of their gang.")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		var input usageInput
		if len(files) > 0 {
			input, err = usageFromFiles(command.Context(), streams, files, connection.NamespaceFlag())
		} else {
			input, err = target.Ask(command.Context(), streams, connection, func(cluster *target.Cluster, progress *output.Progress) (usageInput, error) {
				progress.Set("Reading pods")
				return usageFromCluster(command.Context(), cluster.Client, connection.NamespaceFlag())
			})
		}
		if err != nil {
			return err
		}
		progress := output.StartProgress(streams.ErrOut, "Verifying stamps")
		answer := usageAnswer(identity.SumUsage(input.pods, input.keys, by, yuniKornAccount))
		progress.Stop()
		if *format == output.CSV {
			return output.WriteCSV(streams.Out, answer.csv())
		}
		return output.Write(streams.Out, *format, answer)
	}
	return command
}

type usageInput struct {
	pods []identity.PodUsage
	keys identity.Keys
}

func usageFromCluster(ctx context.Context, c client.WithWatch, namespace string) (input usageInput, err error) {
	if namespace != "" && target.LacksNamespace(ctx, c, namespace) {
		return input, fmt.Errorf("there is no namespace %s", namespace)
	}
	input.pods, err = identityfacts.LoadPodUsage(ctx, c, client.InNamespace(namespace))
	if err == nil && slices.ContainsFunc(input.pods, func(pod identity.PodUsage) bool { return pod.Seal != "" }) {
		input.keys, err = identityfacts.PublishedSealKeys(ctx, c)
	}
	return input, err
}

func usageFromFiles(ctx context.Context, streams output.Streams, paths []string, namespace string) (usageInput, error) {
	var (
		input   usageInput
		decoder files.Decoder
		seen    = map[string]bool{}
	)
	err := target.ReadFiles(ctx, streams, paths, func(object files.Object) (err error) {
		switch object.Type() {
		case "pod":
			var pod corev1.Pod
			if err := decoder.Decode(object, &pod); err != nil {
				return err
			}
			identity.DefaultRequests(&pod.Spec)
			if name, found := identity.NegativeRequest(&pod.Spec); found {
				return object.Errorf("spec", "a request for %s is negative", name)
			}
			// Dumps may overlap. Pods with a generateName and no name are all different.
			key := pod.Namespace + "/" + pod.Name
			isRepeat := seen[key] && pod.Name != ""
			seen[key] = true
			if usage, isLive := identity.NewPodUsage(&pod); isLive && !isRepeat && (namespace == "" || cmp.Or(pod.Namespace, namespace) == namespace) {
				input.pods = append(input.pods, usage)
			}
		case "mutatingwebhookconfiguration.admissionregistration.k8s.io":
			var configuration metav1.PartialObjectMetadata
			if _, err = object.Decode(&configuration); object.Name == identity.ConfigurationName {
				input.keys = identity.ParseKeys(configuration.Annotations[identity.KeysKey])
			}
		}
		return err
	})
	if err != nil {
		return usageInput{}, err
	}
	if len(seen) == 0 {
		return usageInput{}, errors.New("the files hold no pod")
	}
	output.Warn(streams, decoder.Warnings()...)
	return input, nil
}
