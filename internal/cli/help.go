package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/posture-operator/posture/internal/cli/internal/target"
)

func writeUsage(command *cobra.Command) error {
	var commands strings.Builder
	for _, child := range command.Commands() {
		if child.IsAvailableCommand() {
			fmt.Fprintf(&commands, "  %-*s %s\n", child.NamePadding(), child.Name(), child.Short)
		}
	}
	own, connection := SplitFlags(command)
	var sections []string
	for _, section := range [][2]string{
		{"Usage", "  " + command.UseLine()},
		{"Examples", strings.ReplaceAll(command.Example, " posture ", " "+command.Root().DisplayName()+" ")},
		{"Commands", commands.String()},
		{"Flags", own.FlagUsagesWrapped(120)},
		{"Connection flags, as in kubectl", connection.FlagUsagesWrapped(120)},
	} {
		if section[1] != "" {
			sections = append(sections, section[0]+":\n"+strings.TrimRight(section[1], "\n")+"\n")
		}
	}
	_, err := io.WriteString(command.OutOrStderr(), strings.Join(sections, "\n"))
	return err
}

// SplitFlags parts a command's own flags from kubectl's connection flags, which would otherwise bury them.
func SplitFlags(command *cobra.Command) (own, connection *pflag.FlagSet) {
	own, connection = pflag.NewFlagSet("", pflag.ContinueOnError), pflag.NewFlagSet("", pflag.ContinueOnError)
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if target.IsConnectionFlag(flag) {
			connection.AddFlag(flag)
		} else {
			own.AddFlag(flag)
		}
	})
	return own, connection
}
