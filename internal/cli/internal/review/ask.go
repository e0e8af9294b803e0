package review

import (
	"context"
	"errors"
	"io"

	accessfacts "github.com/posture-operator/posture/internal/access/facts"
	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/target"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/words"
)

// An Answer is the answer of an access review.
type Answer = output.Sheet

// A Report is the Answer of a command with AddReportFlags.
type Report interface {
	Answer
	// WritePage takes all the answers of the run, which are of its own type.
	WritePage(io.Writer, output.Parts) error
	// Verdict is the error of a gate that failed, or nil.
	Verdict() error
}

// A Query answers the command's question about one world.
type Query func(context.Context, *Access) (Answer, error)

// ErrUnknownResource is a Query's for files in which no rule reaches the resource. Another destination may have one.
var ErrUnknownResource = errors.New("posture knows no resource type")

var errNoRBAC = errors.New("the files hold no role and no binding")

// reviewed is the answer about one world, and what it lacks.
type reviewed struct {
	*Access
	answer Answer
}

// Review runs a query, and writes its answer. If that lacks something which it needs, the error has the code
// exit.Unknown.
func (s *Source) Review(ctx context.Context, query Query) error {
	ask := s.askCluster
	if s.IsFiles() {
		ask = s.askDestinations
	}
	results, err := ask(ctx, query).Without(ErrUnknownResource)
	if err != nil {
		return err
	}
	var (
		parts     output.Parts
		lacks     []string
		notJudged []files.NotJudged
	)
	for _, result := range results {
		world := result.Facts
		parts = append(parts, output.Part{Destination: world.Destination, Answer: world.answer, Warnings: world.warnings})
		lacks, notJudged = append(lacks, world.lacks...), append(notJudged, world.Omissions.NotJudged...)
	}
	output.Warn(s.Streams, parts.Warnings()...)
	if err := s.write(parts); err != nil {
		return err
	}
	if err := verdictOf(parts); err != nil {
		return err
	}
	if len(lacks) > 0 {
		return exit.Errorf(exit.Unknown, "unknown: the answer lacks %s", words.Some(words.SortedSet(lacks), 5))
	}
	return exit.IfNotJudged(notJudged)
}

func (s *Source) askCluster(ctx context.Context, query Query) target.Targets[reviewed] {
	read := func(ctx context.Context, cluster *target.Cluster, progress *output.Progress) (reviewed, error) {
		progress.Set("Reading roles and bindings")
		world := s.newAccess()
		world.Cluster = cluster
		world.setHome(cluster.Namespace)
		answer, err := query(ctx, world)
		return reviewed{world, answer}, err
	}
	return target.ReadClusters(ctx, s.Source, read)
}

// askDestinations puts the same question to each, so it chooses the namespace from them all.
func (s *Source) askDestinations(ctx context.Context, query Query) target.Targets[reviewed] {
	worlds, err := target.ReadDestinations(ctx, s.Source, s.newFileReader).Without(errNoRBAC)
	if err != nil {
		return target.Targets[reviewed]{{Err: err}}
	}
	var namespaces []string
	for _, world := range worlds {
		namespaces = append(namespaces, world.Facts.Files.Namespaces()...)
	}
	namespaces = words.SortedSet(namespaces)
	var all target.Targets[reviewed]
	for _, world := range worlds {
		world.Facts.Destination = world.Name
		world.Facts.chooseHome(s.NamespaceFlag(), namespaces)
		answer, err := query(ctx, world.Facts)
		if errors.Is(err, ErrUnknownResource) && len(world.Facts.Omissions.NotJudged) > 0 {
			// What was not judged may grant it, so this destination cannot be left out.
			err = errors.New(err.Error())
		}
		all = append(all, target.Target[reviewed]{Name: world.Name, Facts: reviewed{world.Facts, answer}, Err: err})
	}
	return all
}

func (s *Source) newFileReader() target.FileReader[*Access] {
	world := s.newAccess()
	world.Files = accessfacts.NewFiles(s.NamespaceFlag())
	finish := func(coverage *files.Coverage) (*Access, error) {
		if world.Files.IsEmpty() && len(coverage.NotJudged) == 0 {
			return nil, errNoRBAC
		}
		world.Omissions.NotJudged = coverage.NotJudged
		return world, nil
	}
	return target.FileReader[*Access]{Add: world.Files.Add, Finish: finish}
}

func (s *Source) newAccess() *Access {
	return &Access{AllNamespaces: s.allNamespaces, Omissions: Omissions{NotJudged: []files.NotJudged{}}}
}

// chooseHome takes the given namespace to ask about, or else that of the files.
func (a *Access) chooseHome(given string, namespaces []string) {
	switch {
	case given != "":
		a.setHome(given)
	case len(namespaces) > 1:
		a.AllNamespaces = true
	case len(namespaces) == 1:
		a.setHome(namespaces[0])
	default:
		a.setHome("default")
	}
}

func (s *Source) write(parts output.Parts) error {
	if report, isReport := parts[0].Answer.(Report); isReport && *s.format == output.HTML {
		return report.WritePage(s.Streams.Out, parts)
	}
	return parts.Write(s.Streams.Out, *s.format)
}

// verdictOf returns the error of the first gate that failed.
func verdictOf(parts output.Parts) error {
	for _, part := range parts {
		report, isReport := part.Answer.(Report)
		if !isReport {
			continue
		}
		err := report.Verdict()
		if err != nil && parts.IsNamed() {
			return exit.Errorf(exit.Findings, "%w (%s)", err, part.Title())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
