// Package fix is `posture fix`.
package fix

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/settings"
	"github.com/posture-operator/posture/internal/cli/internal/target"
	"github.com/posture-operator/posture/internal/cli/report/accept"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/worker"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
	"github.com/posture-operator/posture/internal/podsecurity/fix/apply"
	"github.com/posture-operator/posture/internal/podsecurity/fix/inspect"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/words"
)

// run is one run of the command.
type run struct {
	flags.Judging

	streams  output.Streams
	source   *target.Source
	selector string
	evidence fix.Evidence
	settings *settings.File

	willWrite, inspectImages, inspectCluster bool
}

const description = "" +
	`Print a diff that adds the fields which workloads lack for a Pod Security level, and a summary on standard error.
It reads what "report -f" reads. It edits a kustomization in its sources or by a patch, and a chart by its values.
Where a HelmRelease's chart has no value for a field, it adds a patch to the release's postRenderers.
Each edit is first tried in memory, and is made only if nothing else changes and the workload gains a level.

runAsNonRoot, dropped capabilities and allowPrivilegeEscalation: false can stop a process that runs as root. They are
added only with evidence of another user: a runAsUser or an SCC in the files, or one of the flags below. Evidence of
root outranks your word. Privileges, host access and other values that someone wrote are listed, and never changed.

The exit code is 0 if everything meets the level with the edits, 3 if something is left, and else 4 if ` +
	`something was not judged.`

// New returns the command.
func New(streams output.Streams) *cobra.Command {
	r := run{streams: streams}
	command := &cobra.Command{
		Use:   "fix -f PATH",
		Short: "Add the security fields that manifests, kustomizations and charts lack for a level",
		Long:  description,
		Example: `  # Ask the images' registries which users they run as
  posture fix -f deploy --level restricted --inspect-images | git apply

  # A chart whose images are known not to run as root
  posture fix -f charts/shop --values prod.yaml --level restricted --assume-non-root --write`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := flags.AddFormat(command, formatSARIF)
	r.source = target.NewSource(
		command, streams, "Only this namespace, which is also that of objects which name none. By default, all.",
	)
	command.Args = flags.MoreFiles(&r.source.Files.Paths)
	flags.AddAllNamespaces(command)
	r.AddFlags(
		command,
		"The level to meet. By default the one that report would judge by, or restricted where nothing sets one.",
	)
	r.source.Files.AddFlags(command, "Fix these manifests.")
	cobra.CheckErr(command.MarkFlagRequired("filename"))
	settingsFlags := settings.AddFlags(command)
	set := command.Flags()
	set.Lookup("output").Usage = "The format. " +
		"One of table (the diff and its summary), json, yaml, sarif (what is left)."
	set.StringVarP(&r.selector, "selector", "l", "", "Only the namespaces with these labels, such as team=shop.")
	set.BoolVar(&r.willWrite, "write", false, "Edit the files in place, and print no diff.")
	set.BoolVar(
		&r.evidence.AssumeNonRoot, "assume-non-root", false,
		"Take every image to have a numeric user other than root, unless there is evidence against it.",
	)
	set.Int64Var(
		&r.evidence.RunAsUser, "run-as-user", 0,
		"Set this `UID` as runAsUser where nothing else tells a container's user.",
	)
	set.BoolVar(
		&r.inspectImages, "inspect-images", false,
		"Read each image's user from its registry, with the credentials of docker or podman.",
	)
	set.BoolVar(
		&r.inspectCluster, "inspect-cluster", false, "Read the UIDs that the workloads' pods report in the cluster.",
	)
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		uid := r.evidence.RunAsUser
		if set.Changed("run-as-user") && (uid < 1 || uid > math.MaxInt32) {
			return exit.Errorf(
				exit.Usage, "--run-as-user %d: give a UID from 1 to %d, since 0 is root", uid, math.MaxInt32,
			)
		}
		if r.willWrite && slices.Contains(r.source.Files.Paths, "-") {
			return exit.Errorf(exit.Usage, "--write cannot edit standard input: give the file's name")
		}
		r.settings, err = settingsFlags.Load(&r.source.Files.Input, nil)
		if err != nil {
			return err
		}
		r.Scope.Namespace = r.source.NamespaceFlag()
		return r.run(command.Context(), *format)
	}
	return command
}

func (r *run) run(ctx context.Context, format output.Format) error {
	selector, err := labels.Parse(r.selector)
	if err != nil {
		return exit.Errorf(exit.Usage, "--selector: %w", err)
	}
	r.source.Files.Workers = worker.NewPool()
	defer r.source.Files.Workers.Close()
	var piped bytes.Buffer
	if slices.Contains(r.source.Files.Paths, "-") {
		r.source.Streams.In = io.TeeReader(r.streams.In, &piped)
	}
	f, now := apply.New(r.source.Input(), r.willWrite), time.Now()
	f.Accepted = accept.NewList(r.settings, now).ChecksOf
	coverage, err := r.judge(ctx, f, selector, now)
	if err != nil {
		return err
	}
	f.SetStandardInput(piped.Bytes())
	if err := f.FindBystanders(ctx, coverage); err != nil {
		return err
	}
	if err := r.inspect(ctx, f); err != nil {
		return err
	}
	progress := output.StartProgress(r.streams.ErrOut, "Trying the edits")
	result, err := f.Run(ctx, r.evidence)
	progress.Stop()
	if err != nil {
		return err
	}
	output.Warn(r.streams, result.Warnings...)
	if r.willWrite {
		if err := result.Write(ctx); err != nil {
			return err
		}
	}
	a := newAnswer(result, coverage.NotJudged, r.willWrite, now)
	a.accept(r.settings, now)
	if err := a.write(r.streams, format); err != nil {
		if a.Written {
			return result.Undo(err) // Exit code 1 says that no file was written.
		}
		return err
	}
	return a.check()
}

// judge reads the files, and judges each destination by its own namespaces. It returns the coverage of them all.
func (r *run) judge(
	ctx context.Context, f *apply.Fixer, selector labels.Selector, now time.Time,
) (*files.Coverage, error) {
	isAdded := map[*files.Source]bool{}
	newReader := func() target.FileReader[reading] {
		return r.newFileReader(func(object files.Object) {
			// What nothing deploys may count in several destinations.
			if !isAdded[object.Source] {
				isAdded[object.Source] = true
				f.Add(object)
			}
		})
	}
	worlds, err := target.ReadDestinations(ctx, r.source, newReader).Without(podfacts.ErrNothingToJudge)
	if err != nil {
		return nil, err
	}
	coverage, selected := worlds[0].Facts.coverage, 0
	var warnings []string
	for _, world := range worlds {
		inventory := world.Facts.inventory
		isUnselected := func(n *plan.Namespace) bool { return !selector.Matches(labels.Set(n.Labels)) }
		inventory.Namespaces = slices.DeleteFunc(inventory.Namespaces, isUnselected)
		selected += len(inventory.Namespaces)
		for _, warning := range inventory.Warnings {
			warnings = words.AppendNew(warnings, warning)
		}
		for _, n := range world.Facts.coverage.NotJudged {
			coverage.Add(n)
		}
		if err := f.Judge(world.Name, inventory, r.Preview, now); err != nil {
			return nil, err
		}
	}
	if selected == 0 && !selector.Empty() {
		return nil, fmt.Errorf("no namespace has the labels %s", selector)
	}
	output.Warn(r.streams, warnings...)
	coverage.Sort()
	return coverage, nil
}

// reading is what was read of one destination.
type reading struct {
	inventory *assess.Inventory
	coverage  *files.Coverage
}

func (r *run) newFileReader(see func(files.Object)) target.FileReader[reading] {
	facts := podfacts.NewFiles(r.Scope)
	add := func(object files.Object) error {
		see(object)
		return facts.Add(object)
	}
	finish := func(coverage *files.Coverage) (reading, error) {
		inventory, err := facts.Inventory(coverage)
		if errors.Is(err, podfacts.ErrNothingToJudge) && len(coverage.NotJudged) > 0 {
			err = nil
		}
		return reading{inventory, coverage}, err
	}
	return target.FileReader[reading]{Add: add, Finish: finish}
}

// inspect gathers the evidence that the flags ask for. Nothing else here uses the network.
func (r *run) inspect(ctx context.Context, f *apply.Fixer) error {
	if !r.inspectImages && !r.inspectCluster {
		return nil
	}
	images, namespaces, err := f.ToInspect()
	if err != nil {
		return err
	}
	if r.inspectCluster {
		type runningPods = map[string][]fix.RunningPod
		read := func(ctx context.Context, cluster *target.Cluster, progress *output.Progress) (runningPods, error) {
			progress.Set("Reading the pods")
			return inspect.FromPods(ctx, cluster.Client, namespaces)
		}
		r.evidence.Pods, err = target.ReadClusters(ctx, r.source, read).Only()
	}
	if err != nil || !r.inspectImages {
		return err
	}
	progress := output.StartProgress(r.streams.ErrOut, "Reading the images' users")
	r.evidence.Images = inspect.ForPlatforms(ctx, images)
	progress.Stop()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, image := range slices.Sorted(maps.Keys(images)) {
		if err := r.evidence.Images[image].Err; err != nil {
			output.Warn(r.streams, fmt.Sprintf("image %s could not be read, so its user is not known: %v", image, err))
		}
	}
	return nil
}
