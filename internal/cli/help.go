package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/posture-operator/posture/internal/cli/cmdkit"
)

func writeUsage(command *cobra.Command) error {
	var commands strings.Builder
	for _, child := range command.Commands() {
		if child.IsAvailableCommand() {
			fmt.Fprintf(&commands, "  %-*s %s\n", child.NamePadding(), child.Name(), child.Short)
		}
	}
	own, connection := cmdkit.SplitFlags(command)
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
