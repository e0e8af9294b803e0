// Package review is what the access reviews share: their flags, their facts, and what an answer lacks.
package review

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/access"
	accessfacts "github.com/posture-operator/posture/internal/access/facts"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/target"
	"github.com/posture-operator/posture/internal/files"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
)

// Source is the flags that say where an access review reads from, and how it answers.
type Source struct {
	*target.Source

	allNamespaces bool
	format        *output.Format
}

// AddFlags adds -o, -n, -A, the flags for files and those for a cluster.
func AddFlags(command *cobra.Command, streams output.Streams, allUsage string) *Source {
	s := &Source{format: flags.AddFormat(command, output.CSV)}
	s.Source = target.NewSource(command, streams, "The namespace to ask about. By default the context's; "+
		"with -f, the one that the files' RoleBindings are in, or all if they are in several.")
	command.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, allUsage)
	command.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	s.Files.AddFlags(command, "Read roles and bindings from manifests, not from a cluster.")
	s.Files.AddDestinationFlag(command)
	return s
}

// AddReportFlags is AddFlags for a review that covers all namespaces by default, and can be a page.
func AddReportFlags(command *cobra.Command, streams output.Streams) *Source {
	s := &Source{format: flags.AddFormat(command, output.CSV, output.HTML)}
	s.Source = target.NewSource(command, streams,
		"Only the risks that reach this namespace. With -f, also that of objects which name none. By default, all.")
	flags.AddAllNamespaces(command)
	s.Files.AddFlags(command, "Read roles and bindings from manifests, not from a cluster.")
	s.Files.AddDestinationFlag(command)
	return s
}

// Takes checks the number of operands, and takes the other arguments for files.
func (s *Source) Takes(least, most int, wanted string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		for _, arg := range args {
			if s.isFile(arg) {
				s.Files.Paths = append(s.Files.Paths, arg)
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

// Access is the cluster or the files that an access review reads, and what it has found to be missing from them.
type Access struct {
	// One of these is nil.
	Cluster *target.Cluster
	Files   *accessfacts.Files
	// Destination is the one that the files go to. It is empty for the cluster that they are applied to.
	Destination string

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
	a.Home = namespace
	if !a.AllNamespaces {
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

// ServerMinor is 35 for a cluster of Kubernetes 1.35.
func (a *Access) ServerMinor() (int, error) {
	server, err := podfacts.ReadServer(a.Cluster)
	return server.Minor, err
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
		lacking := a.Files.LackingRole(binding)
		a.Omissions.NotJudged = append(a.Omissions.NotJudged, lacking)
		a.lacks = append(a.lacks, lacking.Subject())
	}
}

// LacksSCC warns if files do not hold the SCC that is asked about, or with no name any.
func (a *Access) LacksSCC(name string) {
	_, held := a.snapshot.SCCs[name]
	if a.Files != nil && !held && (name != "" || len(a.snapshot.SCCs) == 0) {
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
