package cmdkit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/cli/output"
	"github.com/posture-operator/posture/internal/facts/roles"
	"github.com/posture-operator/posture/internal/rbac"
	"github.com/posture-operator/posture/internal/words"
)

// AccessSource is the flags that say where an access review reads from, and how it answers.
type AccessSource struct {
	Connection *Connection

	files         []string
	allNamespaces bool
	format        *output.Format
}

// AddAccessFlags adds -o, -n, -A, the flags for files and those for a cluster.
func AddAccessFlags(command *cobra.Command, allUsage string) *AccessSource {
	s := &AccessSource{format: AddFormatFlag(command, output.CSV)}
	s.Connection = AddConnectionFlags(command,
		"The namespace to ask about. By default the context's; with -f, the one that the files' RoleBindings are in, or all if they are in several.")
	command.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, allUsage)
	command.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	AddFilesFlag(command, &s.files, "Read roles and bindings from manifests, not from a cluster.")
	return s
}

// IsFiles reports whether -f was given.
func (s *AccessSource) IsFiles() bool { return len(s.files) > 0 }

// Takes checks the number of operands, and takes the other arguments for files.
func (s *AccessSource) Takes(least, most int, wanted string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		for _, arg := range args {
			if s.isFile(arg) {
				s.files = append(s.files, arg)
			}
		}
		return Takes(least, most, wanted)(command, s.Operands(args))
	}
}

// Operands leaves out the files that the shell made of -f *.yaml, which would otherwise pass for an object's name.
func (s *AccessSource) Operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), s.isFile)
}

func (s *AccessSource) isFile(arg string) bool {
	if !s.IsFiles() || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(arg)) {
		return false
	}
	_, err := os.Stat(arg)
	return err == nil
}

// An AccessAnswer is the answer of an access review.
type AccessAnswer interface {
	output.Answer
	// Rows is its CSV.
	Rows() [][]string
}

// Review opens the cluster or the files, runs a query, and writes its answer. If that lacks something which it needs,
// the error has the code ExitUnknown.
func (s *AccessSource) Review(ctx context.Context, streams Streams, query func(*Access) (AccessAnswer, error)) error {
	access := &Access{AllNamespaces: s.allNamespaces}
	var (
		answer AccessAnswer
		err    error
	)
	if s.IsFiles() {
		if err = s.readFiles(ctx, streams, access); err == nil {
			answer, err = query(access)
		}
	} else {
		answer, err = Ask(ctx, streams, s.Connection, func(cluster *Cluster, progress *output.Progress) (AccessAnswer, error) {
			progress.Set("Reading roles and bindings")
			access.Cluster = cluster
			access.setHome(cluster.Namespace)
			return query(access)
		})
	}
	if err != nil {
		return err
	}
	Warn(streams, access.warnings...)
	if *s.format == output.CSV {
		err = output.WriteCSV(streams.Out, answer.Rows())
	} else {
		err = output.Write(streams.Out, *s.format, answer)
	}
	if err == nil && len(access.lacks) > 0 {
		return Exitf(ExitUnknown, "unknown: the answer lacks %s", words.Some(words.SortedSet(access.lacks), 5))
	}
	return err
}

func (s *AccessSource) readFiles(ctx context.Context, streams Streams, access *Access) error {
	given := s.Connection.NamespaceFlag()
	access.Files = roles.NewFiles(given)
	if err := ReadFiles(ctx, streams, s.files, access.Files.Add); err != nil {
		return err
	}
	if access.Files.IsEmpty() {
		return errors.New("the files hold no role and no binding")
	}
	for _, left := range access.Files.LeftOut() {
		at := left.Object.Locator().Locate("")
		access.lack(AccessGap{at.File, at.Line, left.Object.Kind, left.Object.Name, left.Reason})
	}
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
	Cluster *Cluster
	Files   *roles.Files

	// Namespace is the one to ask about. It is empty with AllNamespaces.
	Namespace     string
	AllNamespaces bool
	// Home is the current namespace even then. Files with several have none.
	Home string

	snapshot  rbac.Snapshot
	notJudged AccessGaps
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
func (a *Access) Load(ctx context.Context, wanted roles.Wanted) (roles.Facts, error) {
	if a.Files != nil {
		snapshot, warnings, err := a.Files.Snapshot()
		a.snapshot = snapshot
		a.Warn(warnings...)
		return roles.Facts{Snapshot: snapshot}, err
	}
	facts, err := roles.Load(ctx, a.Cluster.Client, wanted)
	if err == nil && wanted.Namespace != "" && LacksNamespace(ctx, a.Cluster.Client, wanted.Namespace) {
		a.Warn(fmt.Sprintf("there is no namespace %s, so only cluster-wide grants count", wanted.Namespace))
	}
	return facts, err
}

// Warn keeps lines for standard error until the answer is ready.
func (a *Access) Warn(warnings ...string) { a.warnings = append(a.warnings, warnings...) }

// Importance says whether the grants in an answer depend on something.
type Importance bool

// Without what is Needed, the command exits with ExitUnknown. Without what is Extra, it warns.
const (
	Needed Importance = true
	Extra  Importance = false
)

// NotRead records that a kind could not be listed, if err is not nil.
func (a *Access) NotRead(kind, effect string, err error, importance Importance) {
	if err == nil {
		return
	}
	a.notJudged = append(a.notJudged, AccessGap{Kind: kind, Reason: fmt.Sprintf("%s: %v", effect, err)})
	if importance == Needed {
		a.lacks = append(a.lacks, "the "+kind+" objects")
	} else {
		a.Warn(fmt.Sprintf("%s, since %s objects could not be listed", effect, kind))
	}
}

// LacksRoles records the roles that files bind but do not hold, each at its first binding. In a cluster, a missing role
// is known to grant nothing.
func (a *Access) LacksRoles(bindings []rbac.Binding) {
	seen := map[rbac.RoleKey]bool{}
	for _, binding := range bindings {
		role := binding.RoleKey()
		if a.Files == nil || seen[role] {
			continue
		}
		seen[role] = true
		reason := "the files bind it but do not hold it, so what it allows is not known"
		if a.Files.Has(role) {
			reason = "it gathers rules from ClusterRoles that the files do not hold"
		}
		at := a.Files.Source(binding).Locator().Locate("/roleRef")
		a.lack(AccessGap{at.File, at.Line, binding.Role.Kind, role.Name, reason})
	}
}

// LacksSCC warns if files do not hold the SCC that is asked about, or with no name any.
func (a *Access) LacksSCC(name string) {
	if _, held := a.snapshot.SCCs[name]; a.Files != nil && !held && (name != "" || len(a.snapshot.SCCs) == 0) {
		a.Warn("the files do not hold the SCC, so the users and groups that it lists itself are not known")
	}
}

func (a *Access) lack(gap AccessGap) {
	a.notJudged, a.lacks = append(a.notJudged, gap), append(a.lacks, gap.Kind+" "+gap.Name)
}

// NotJudged returns all that was recorded.
func (a *Access) NotJudged() AccessGaps { return a.notJudged }

// AccessGap is something that an answer does not cover.
type AccessGap struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Kind   string `json:"kind"`
	Name   string `json:"name,omitempty"`
	Reason string `json:"reason"`
}

// AccessGaps are all of them.
type AccessGaps []AccessGap

// Describe adds a section that lists them, if there are any.
func (gaps AccessGaps) Describe(text *output.Text) {
	if len(gaps) > 0 {
		text.Section("Not judged:")
	}
	for _, gap := range gaps {
		if gap.File == "" {
			text.Line("  %s: %s", gap.Kind, gap.Reason)
		} else {
			text.Line("  %s:%d: %s %s: %s", gap.File, gap.Line, gap.Kind, gap.Name, gap.Reason)
		}
	}
}
