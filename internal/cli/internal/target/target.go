// Package target is how a command gets what it judges: the cluster of a kubeconfig context, or files.
//
// A command says how to read one world, and this package says which worlds there are.
package target

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/files"
)

// Target is one world to judge, with what a command has read of it.
type Target[T any] struct {
	// Name is the kubeconfig context, or the destination.
	Name  string
	Facts T
	// Err says why the world could not be read. Facts then means nothing.
	Err error
}

// Targets are all the worlds of one run.
type Targets[T any] []Target[T]

// Only returns the facts for a command whose answer is about one world.
func (all Targets[T]) Only() (T, error) {
	if len(all) == 1 {
		return all[0].Facts, all[0].Err
	}
	var names []string
	for _, one := range all {
		names = append(names, one.Name)
	}
	var none T
	return none, fmt.Errorf("this command judges one target: choose one of %s", strings.Join(names, "; "))
}

// Without leaves out the worlds whose error says that they hold nothing for the command. It returns any other error,
// and that one too if no world is left.
func (all Targets[T]) Without(nothing error) (Targets[T], error) {
	var others Targets[T]
	for _, one := range all {
		switch {
		case one.Err == nil:
			others = append(others, one)
		case !errors.Is(one.Err, nothing):
			return nil, one.Err
		}
	}
	if len(others) == 0 {
		return nil, all[0].Err
	}
	return others, nil
}

// A ClusterReader reads one cluster. It may say on the progress line what it is doing.
type ClusterReader[T any] func(context.Context, *Cluster, *output.Progress) (T, error)

// A FileReader reads the objects of one target. Each target gets a new one.
type FileReader[T any] struct {
	// Add takes in an object. Its errors are those of the visitor of files.Read.
	Add func(files.Object) error
	// Finish is called after the last object.
	Finish func(*files.Coverage) (T, error)
}

// Source is the flags that choose a command's targets.
type Source struct {
	*Connection

	Files   Files
	Streams output.Streams
}

// NewSource adds the flags for a cluster. With a namespaceUsage, -n counts among the command's own flags. A command
// that also judges files binds its flags to Files.
func NewSource(command *cobra.Command, streams output.Streams, namespaceUsage string) *Source {
	return &Source{Connection: addConnectionFlags(command, namespaceUsage), Streams: streams}
}

// IsFiles reports whether -f was given.
func (s *Source) IsFiles() bool { return len(s.Files.Paths) > 0 }

// Input is what to read of files. Objects that name no namespace go in that of -n.
func (s *Source) Input() files.Input {
	input := s.Files.Input
	input.Namespace = s.NamespaceFlag()
	return input
}

// Read reads each destination of the files if there are any, and else the cluster.
func Read[T any](ctx context.Context, s *Source, cluster ClusterReader[T], newReader func() FileReader[T]) Targets[T] {
	if s.IsFiles() {
		return ReadDestinations(ctx, s, newReader)
	}
	all := ReadClusters(ctx, s, cluster)
	all[0].Name = "" // It is no destination.
	return all
}

// ReadClusters reads the cluster of the chosen context, with progress on a terminal meanwhile.
func ReadClusters[T any](ctx context.Context, s *Source, read ClusterReader[T]) Targets[T] {
	progress := output.StartProgress(s.Streams.ErrOut, "Connecting")
	defer progress.Stop()
	return Targets[T]{readCluster(ctx, s.Connection, progress, read)}
}

func readCluster[T any](
	ctx context.Context, c *Connection, progress *output.Progress, read ClusterReader[T],
) Target[T] {
	name := c.contextName()
	cluster, err := c.connect(ctx)
	if err != nil {
		return Target[T]{Name: name, Err: err}
	}
	facts, err := read(ctx, cluster, progress)
	return Target[T]{Name: name, Facts: facts, Err: err}
}
