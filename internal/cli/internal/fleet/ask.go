package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/output"
)

// question is one command line, to be put to each cluster.
type question struct {
	*fleet

	typed      *cobra.Command
	args       []string
	kubeconfig *clientcmdapi.Config
	earlier    *earlier
	// input is standard input, which each cluster's command reads whole.
	input []byte
}

// askAll fails only if it is interrupted, or if the command line is wrong.
func (q *question) askAll(ctx context.Context, names []string) (answers, error) {
	if err := q.readInput(); err != nil {
		return nil, err
	}
	progress := output.StartProgress(q.streams.ErrOut, "Reading the clusters")
	defer progress.Stop()
	all := make(answers, len(names))
	var done atomic.Int32
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(q.parallel)
	for i, name := range names {
		run, err := q.prepare(name)
		if err != nil {
			all[i] = newAnswer(name, err)
			done.Add(1)
			continue
		}
		group.Go(func() error {
			all[i] = q.ask(groupCtx, name, run)
			progress.Set("Reading the clusters: %d of %d done", done.Add(1), len(names))
			if all[i].code == exit.Usage {
				return exit.Errorf(exit.Usage, "%s", all[i].Message)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return all, ctx.Err()
}

func (q *question) readInput() (err error) {
	paths, _ := q.typed.Flags().GetStringArray("filename") // A command with no -f reads no input.
	if slices.Contains(paths, "-") {
		q.input, err = io.ReadAll(q.streams.In)
	}
	return err
}

// prepare builds the command for one context, and returns what runs it.
func (q *question) prepare(name string) (func(context.Context) answer, error) {
	// In a pod, client-go would take the pod's own cluster for such a context.
	cluster := q.kubeconfig.Clusters[q.kubeconfig.Contexts[name].Cluster]
	if cluster == nil || cluster.Server == "" {
		return nil, errors.New("the kubeconfig has no server for this context")
	}
	var out, warnings bytes.Buffer
	command := q.build(output.Streams{In: bytes.NewReader(q.input), Out: &out, ErrOut: &warnings})
	if err := q.setFlags(command.Flags(), name); err != nil {
		return nil, err
	}
	return func(ctx context.Context) answer {
		summary := &Summary{}
		command.SetContext(context.WithValue(ctx, summaryKey{}, summary))
		a := newAnswer(name, execute(command, q.args))
		a.Message = q.earlier.withTypedPath(a.Message, name)
		a.warnings = q.earlier.withTypedPath(warnings.String(), name)
		a.Summary, a.text = *summary, out.Bytes()
		return a
	}, nil
}

func (q *question) setFlags(set *pflag.FlagSet, name string) error {
	var err error
	q.typed.Flags().Visit(func(typed *pflag.Flag) {
		err = errors.Join(err, copyFlag(set, typed))
	})
	if output.Format(valueOf(q.typed, "output")) == output.YAML {
		err = errors.Join(err, set.Set("output", string(output.JSON)))
	}
	return errors.Join(err, set.Set(clientcmd.FlagContext, name), q.earlier.setFlag(set, name))
}

// copyFlag passes over the fleet's own flags, which the set does not have.
func copyFlag(set *pflag.FlagSet, typed *pflag.Flag) error {
	flag := set.Lookup(typed.Name)
	if flag == nil {
		return nil
	}
	list, isList := typed.Value.(pflag.SliceValue)
	copied, takesList := flag.Value.(pflag.SliceValue)
	if isList && takesList {
		flag.Changed = true
		return copied.Replace(slices.Clone(list.GetSlice()))
	}
	return set.Set(typed.Name, typed.Value.String())
}

func execute(command *cobra.Command, args []string) error {
	if command.PreRunE != nil {
		if err := command.PreRunE(command, args); err != nil {
			return err
		}
	}
	return command.RunE(command, args)
}

// ask leaves a command behind when its time is up, since a kubeconfig's credential plugin cannot be interrupted.
func (q *question) ask(ctx context.Context, name string, run func(context.Context) answer) answer {
	if ctx.Err() != nil {
		return newAnswer(name, ctx.Err())
	}
	late := fmt.Errorf("the cluster took more than %s (see --%s)", q.timeout, flagTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, q.timeout, late)
	defer cancel()
	answered := make(chan answer, 1)
	go func() { answered <- run(ctx) }()
	select {
	case a := <-answered:
		if ctx.Err() == nil {
			return a
		}
	case <-ctx.Done():
	}
	return newAnswer(name, context.Cause(ctx))
}
