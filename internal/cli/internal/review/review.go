// Package review is what the access reviews share: their flags, their facts, and what an answer lacks.
package review

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/access"
	accessfacts "github.com/posture-operator/posture/internal/access/facts"
	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/target"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/words"
)

// Source is the flags that say where an access review reads from, and how it answers.
type Source struct {
	Connection *target.Connection

	files         target.Files
	allNamespaces bool
	format        *output.Format
}

// AddFlags adds -o, -n, -A, the flags for files and those for a cluster.
func AddFlags(command *cobra.Command, allUsage string) *Source {
	s := &Source{format: flags.AddFormat(command, output.CSV)}
	s.Connection = target.AddConnectionFlags(command,
		"The namespace to ask about. By default the context's; with -f, the one that the files' RoleBindings are in, or all if they are in several.")
	command.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, allUsage)
	command.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	s.files.AddFlags(command, "Read roles and bindings from manifests, not from a cluster.")
	return s
}

// IsFiles reports whether -f was given.
func (s *Source) IsFiles() bool { return len(s.files.Paths) > 0 }

// Takes checks the number of operands, and takes the other arguments for files.
func (s *Source) Takes(least, most int, wanted string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		for _, arg := range args {
			if s.isFile(arg) {
				s.files.Paths = append(s.files.Paths, arg)
			}
		}
		return flags.Takes(least, most, wanted)(command, s.Operands(args))
	}
}

// Operands leaves out the files that the shell made of -f *.yaml, which would otherwise pass for an object's name.
func (s *Source) Operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), s.isFile)
}

func (s *Source) isFile(arg string) bool {
	if !s.IsFiles() || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(arg)) {
		return false
	}
	_, err := os.Stat(arg)
	return err == nil
}

// An Answer is the answer of an access review.
type Answer interface {
	output.Answer
	// Rows is its CSV.
	Rows() [][]string
}

// Review opens the cluster or the files, runs a query, and writes its answer. If that lacks something which it needs,
// the error has the code exit.Unknown.
func (s *Source) Review(ctx context.Context, streams output.Streams, query func(*Access) (Answer, error)) error {
	access := &Access{AllNamespaces: s.allNamespaces, Omissions: Omissions{NotJudged: []files.NotJudged{}}}
	var (
		answer Answer
		err    error
	)
	if s.IsFiles() {
		if err = s.readFiles(ctx, streams, access); err == nil {
			answer, err = query(access)
		}
	} else {
		answer, err = target.Ask(ctx, streams, s.Connection, func(cluster *target.Cluster, progress *output.Progress) (Answer, error) {
			progress.Set("Reading roles and bindings")
			access.Cluster = cluster
			access.setHome(cluster.Namespace)
			return query(access)
		})
	}
	if err != nil {
		return err
	}
	output.Warn(streams, access.warnings...)
	if *s.format == output.CSV {
		err = output.WriteCSV(streams.Out, answer.Rows())
	} else {
		err = output.Write(streams.Out, *s.format, answer)
	}
	switch {
	case err != nil:
		return err
	case len(access.lacks) > 0:
		return exit.Errorf(exit.Unknown, "unknown: the answer lacks %s", words.Some(words.SortedSet(access.lacks), 5))
	default:
		return exit.IfNotJudged(access.Omissions.NotJudged)
	}
}

func (s *Source) readFiles(ctx context.Context, streams output.Streams, access *Access) error {
	given := s.Connection.NamespaceFlag()
	access.Files = accessfacts.NewFiles(given)
	s.files.Namespace = given
	coverage, err := s.files.Read(ctx, streams, access.Files.Add)
	if err != nil {
		return err
	}
	if access.Files.IsEmpty() && len(coverage.NotJudged) == 0 {
		return errors.New("the files hold no role and no binding")
	}
	access.Omissions.NotJudged = coverage.NotJudged
	switch namespaces := access.Files.Namespaces(); {
	case given != "":
		access.setHome(given)
	case len(namespaces) > 1:
		access.AllNamespaces = true
	default:
		access.setHome(append(namespaces, "default")[0])
	}
	return nil
}

// Access is the cluster or the files that an access review reads, and what it has found to be missing from them.
type Access struct {
	// One of these is nil.
	Cluster *target.Cluster
	Files   *accessfacts.Files

	// Namespace is the one to ask about. It is empty with AllNamespaces.
	Namespace     string
	AllNamespaces bool
	// Home is the current namespace even then. Files with several have none.
	Home      string
	Omissions Omissions

	snapshot access.Snapshot
	// lacks names what the answer is not whole without.
	lacks    []string
	warnings []string
}

func (a *Access) setHome(namespace string) {
	if a.Home = namespace; !a.AllNamespaces {
		a.Namespace = namespace
	}
}

// Load reads what is wanted of a cluster, or all of the files.
func (a *Access) Load(ctx context.Context, wanted accessfacts.Wanted) (accessfacts.Facts, error) {
	if a.Files != nil {
		snapshot, warnings, err := a.Files.Snapshot()
		a.snapshot = snapshot
		a.Warn(warnings...)
		return accessfacts.Facts{Snapshot: snapshot}, err
	}
	facts, err := accessfacts.Load(ctx, a.Cluster.Client, wanted)
	if err == nil && wanted.Namespace != "" && target.LacksNamespace(ctx, a.Cluster.Client, wanted.Namespace) {
		a.Warn(fmt.Sprintf("there is no namespace %s, so only cluster-wide grants count", wanted.Namespace))
	}
	return facts, err
}

// Warn keeps lines for standard error until the answer is ready.
func (a *Access) Warn(warnings ...string) { a.warnings = append(a.warnings, warnings...) }

// Importance says whether the grants in an answer depend on something.
type Importance bool

// Without what is Needed, the command exits with exit.Unknown. Without what is Extra, it warns.
const (
	Needed Importance = true
	Extra  Importance = false
)

// NotRead records that a kind could not be listed, if err is not nil.
func (a *Access) NotRead(kind, effect string, err error, importance Importance) {
	if err == nil {
		return
	}
	a.Omissions.NotRead = append(a.Omissions.NotRead, NotRead{kind, fmt.Sprintf("%s: %v", effect, err)})
	if importance == Needed {
		a.lacks = append(a.lacks, "the "+kind+" objects")
	} else {
		a.Warn(fmt.Sprintf("%s, since %s objects could not be listed", effect, kind))
	}
}

// LacksRoles records the roles that files bind but do not hold, each at its first binding. In a cluster, a missing role
// is known to grant nothing.
func (a *Access) LacksRoles(bindings []access.Binding) {
	seen := map[access.RoleKey]bool{}
	for _, binding := range bindings {
		role := binding.RoleKey()
		if a.Files == nil || seen[role] {
			continue
		}
		seen[role] = true
		reason := "the files bind it but do not hold it, so not all that it allows is known"
		if a.Files.Has(role) {
			reason = "it gathers rules from ClusterRoles that the files do not hold"
		}
		lacking := a.Files.Source(binding).NotJudged(fieldpath.New("roleRef"), reason)
		lacking.Kind, lacking.Name = binding.Role.Kind, role.Name
		a.Omissions.NotJudged, a.lacks = append(a.Omissions.NotJudged, lacking), append(a.lacks, lacking.Subject())
	}
}

// LacksSCC warns if files do not hold the SCC that is asked about, or with no name any.
func (a *Access) LacksSCC(name string) {
	if _, held := a.snapshot.SCCs[name]; a.Files != nil && !held && (name != "" || len(a.snapshot.SCCs) == 0) {
		a.Warn("the files do not hold the SCC, so the users and groups that it lists itself are not known")
	}
}

// Omissions is what an answer does not cover: of files, or of a cluster.
type Omissions struct {
	NotJudged []files.NotJudged `json:"notJudged"`
	NotRead   []NotRead         `json:"notRead,omitempty"`
}

// NotRead is a kind that could not be listed.
type NotRead struct {
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
}

// DescribeOmissions adds a section that lists them, if there are any.
func (o Omissions) DescribeOmissions(text *output.Text) {
	output.DescribeNotJudged(text, o.NotJudged)
	if len(o.NotRead) > 0 {
		text.Section("Not read:")
	}
	for _, unread := range o.NotRead {
		text.Line("  %s: %s", unread.Kind, unread.Reason)
	}
}
