package flags

import (
	"errors"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
)

// Judging is the flags that say how to judge Pod Security.
type Judging struct {
	Scope   podfacts.Scope
	Preview assess.Preview
}

// AddFlags adds --level, --source and --version.
func (j *Judging) AddFlags(command *cobra.Command, levelUsage string) {
	AddChoice(command, &j.Preview.Level, "level", "", levelUsage, podsecurity.Levels()...)
	AddChoice(
		command, &j.Scope.Source, "source", "",
		"What to judge by. By default the policy decides, and with none, SCCs if there are any.", v1alpha1.SourceSCC,
		v1alpha1.SourceWorkloads,
	)
	command.Flags().Var(
		(*standardsVersion)(&j.Preview.Version), "version",
		"The version of the standards, such as v1.34, even if the cluster is older. "+
			"By default the policy's, else the enforce-version label, else latest.",
	)
	Complete(command, "version", cobra.FixedCompletions([]string{podsecurity.Latest}, cobra.ShellCompDirectiveNoFileComp))
}

// standardsVersion is a flag that takes a Kubernetes version as people write it.
type standardsVersion string

func (v *standardsVersion) String() string { return string(*v) }

func (*standardsVersion) Type() string { return "string" }

func (v *standardsVersion) Set(typed string) error {
	match := regexp.MustCompile(`^v?(1\.\d+)(\.\d+.*)?$`).FindStringSubmatch(typed)
	if match != nil {
		typed = "v" + match[1]
	}
	if _, err := (podsecurity.Server{}).Judge(typed); err != nil {
		return errors.New("use latest, or a Kubernetes version such as v1.34")
	}
	*v = standardsVersion(typed)
	return nil
}
