// Package usage is `posture report usage`.
package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/cli/cmdkit"
	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/facts/stamps"
	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/manifest"
	"github.com/posture-operator/posture/internal/words"
)

// New returns the command.
func New(streams cmdkit.Streams) *cobra.Command {
	var (
		by    = identity.ByUser
		files []string
	)
	command := &cobra.Command{
		Use:   "usage",
		Short: "Sum pods and their requests by stamped user or group",
		Long: `Sum the pods that have not finished, and their CPU and memory requests, by the user or group in their stamps.

Requests count as the scheduler counts them, with init containers, sidecars and overhead. A pod counts once in each
of its groups. UNVERIFIED is how many of a row's pods carry a stamp that posture's webhook did not write.`,
		Example: `  posture report usage
  posture report usage --by group -n batch -o csv

  # From a dump
  kubectl get pods -A -o json | posture report usage -f -`,
		Args:              cmdkit.MoreFiles(&files),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format, connection := cmdkit.AddFormatFlag(command, output.CSV), cmdkit.AddConnectionFlags(command, "Only this namespace. By default, all.")
	cmdkit.AddAllNamespacesFlag(command)
	cmdkit.AddChoiceFlag(command, &by, "by", "", "What to sum by.", identity.ByUser, identity.ByGroup)
	cmdkit.AddFilesFlag(command, &files, "Read pods from here, and not from a cluster.")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		var input usageInput
		if len(files) > 0 {
			input, err = usageFromFiles(command.Context(), streams, files, connection.NamespaceFlag())
		} else {
			input, err = cmdkit.Ask(command.Context(), streams, connection, func(cluster *cmdkit.Cluster, progress *output.Progress) (usageInput, error) {
				progress.Set("Reading pods")
				return usageFromCluster(command.Context(), cluster.Client, connection.NamespaceFlag())
			})
		}
		if err != nil {
			return err
		}
		progress := output.StartProgress(streams.ErrOut, "Verifying stamps")
		answer := usageAnswer(identity.SumUsage(input.pods, input.keys, by))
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
	if namespace != "" && cmdkit.LacksNamespace(ctx, c, namespace) {
		return input, fmt.Errorf("there is no namespace %s", namespace)
	}
	input.pods, err = stamps.LoadPodUsage(ctx, c, client.InNamespace(namespace))
	if err == nil && slices.ContainsFunc(input.pods, func(pod identity.PodUsage) bool { return pod.Seal != "" }) {
		input.keys, err = stamps.PublishedSealKeys(ctx, c)
	}
	return input, err
}

func usageFromFiles(ctx context.Context, streams cmdkit.Streams, files []string, namespace string) (usageInput, error) {
	var (
		input   usageInput
		decoder manifest.Decoder
		seen    = map[string]bool{}
	)
	err := cmdkit.ReadFiles(ctx, streams, files, func(object manifest.Object) (err error) {
		switch object.Type() {
		case "pod":
			var pod corev1.Pod
			err = decoder.Decode(object, &pod)
			identity.DefaultRequests(&pod.Spec)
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
	cmdkit.Warn(streams, decoder.Warnings()...)
	return input, nil
}

// usageAnswer is the sums, with the ways to show them.
type usageAnswer identity.Usage

// rows ends with the unattributed pods, if there are any, under an empty name.
func (a usageAnswer) rows() []identity.UsageRow {
	if a.Unattributed.Pods == 0 {
		return a.Rows
	}
	return append(slices.Clone(a.Rows), a.Unattributed)
}

func (a usageAnswer) Describe(text *output.Text) {
	rows := [][]string{{map[string]string{identity.ByUser: "USER", identity.ByGroup: "GROUP"}[a.By], "PODS", "UNVERIFIED", "CPU", "MEMORY"}}
	for _, row := range a.rows() {
		rows = append(rows, []string{
			cmp.Or(row.Name, "<none>"), strconv.Itoa(row.Pods), strconv.Itoa(row.UnverifiedPods), cores(row.CPUMillicores), bytesIn1024s(row.MemoryBytes),
		})
	}
	if len(rows) > 1 {
		text.Table("", rows)
	}
	text.Section("In all: %s, requesting %s CPU and %s of memory.",
		words.Count(a.Total.Pods, "pod"), cores(a.Total.CPUMillicores), bytesIn1024s(a.Total.MemoryBytes))
}

func (a usageAnswer) csv() [][]string {
	rows := [][]string{{a.By, "pods", "unverified_pods", "cpu_millicores", "memory_bytes"}}
	for _, row := range a.rows() {
		rows = append(rows, []string{
			row.Name, strconv.Itoa(row.Pods), strconv.Itoa(row.UnverifiedPods),
			strconv.FormatInt(row.CPUMillicores, 10), strconv.FormatInt(row.MemoryBytes, 10),
		})
	}
	return rows
}

func cores(millicores int64) string {
	return strconv.FormatFloat(float64(millicores)/1000, 'f', -1, 64)
}

// bytesIn1024s rounds to four digits, where a Quantity would fall back to a smaller unit to stay exact.
func bytesIn1024s(bytes int64) string {
	value, units := float64(bytes), []string{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}
	for ; value >= 1024; units = units[1:] {
		value /= 1024
	}
	return fmt.Sprintf("%.4g%s", value, units[0])
}
