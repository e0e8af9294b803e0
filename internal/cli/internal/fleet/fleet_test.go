package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
)

// A body is what a command does in one context. None here connects to anything.
type body func(command *cobra.Command, name string, streams output.Streams) error

// ask runs a command line, with a kubeconfig that has the contexts, and with "input" on standard input.
func ask(t *testing.T, contexts []string, line string, do body) (out string, code int, err error) {
	kubeconfig := clientcmdapi.NewConfig()
	kubeconfig.Clusters["any"] = &clientcmdapi.Cluster{Server: "https://cluster.invalid"}
	for _, name := range contexts {
		kubeconfig.Contexts[name] = &clientcmdapi.Context{Cluster: "any"}
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	NewWithT(t).Expect(clientcmd.WriteToFile(*kubeconfig, path)).To(Succeed())
	build := func(streams output.Streams) *cobra.Command {
		command := &cobra.Command{Use: "ask", SilenceErrors: true, SilenceUsage: true}
		flags.AddFormat(command, output.CSV, output.HTML, "markdown", "sarif")
		flags.AddFiles(command, new([]string), "")
		for _, name := range []string{"kubeconfig", "context", "token", "since"} {
			command.Flags().String(name, "", "")
		}
		command.RunE = func(*cobra.Command, []string) error { return do(command, valueOf(command, "context"), streams) }
		return command
	}
	var written strings.Builder
	streams := output.Streams{In: strings.NewReader("input"), Out: &written, ErrOut: io.Discard}
	command := AdoptUnless(streams, build, func(*cobra.Command, []string) string { return "" })
	command.SetArgs(append(strings.Fields(line), "--kubeconfig", path))
	err = command.ExecuteContext(context.Background())
	return written.String(), newAnswer("", err).code, err
}

func TestOnlySoManyClustersAreReadAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int32
		release := make(chan struct{})
		g := NewWithT(t)
		go func() {
			synctest.Wait()
			defer close(release)
			g.Expect(started.Load()).To(BeEquivalentTo(2))
		}()
		_, code, _ := ask(t, strings.Fields("a b c d e"), "--all-contexts --parallel-clusters 2",
			func(*cobra.Command, string, output.Streams) error {
				started.Add(1)
				<-release
				return nil
			})
		g.Expect(code).To(BeZero())
		g.Expect(started.Load()).To(BeEquivalentTo(5))
	})
}

func TestAClusterThatCannotBeInterruptedTakesNoTimeFromTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan struct{})
		defer close(stuck)
		out, code, _ := ask(t, []string{"a", "b"}, "--all-contexts --parallel-clusters 1",
			func(_ *cobra.Command, name string, _ output.Streams) error {
				if name == "a" {
					<-stuck
				} else {
					time.Sleep(4 * time.Minute)
				}
				return nil
			})
		g := NewWithT(t)
		g.Expect(code).To(Equal(exit.Unknown))
		g.Expect(out).To(MatchRegexp(`(?s)took more than 5m0s.*a +no answer\nb +answered`))
	})
}

func TestExitCodes(t *testing.T) {
	outcomes := map[string]error{
		"fine": nil, "down": errors.New("down"), "partial": exit.Errorf(exit.Unknown, "unknown: x"),
		"failing": exit.Errorf(exit.Findings, "failed: y"), "misused": exit.Errorf(exit.Usage, "z"),
	}
	for line, want := range map[string]int{
		"--contexts fine,fine":                 exit.OK,
		"--contexts fine,down":                 exit.Unknown,
		"--contexts down":                      exit.Unknown,
		"--contexts partial,fine":              exit.Unknown,
		"--contexts down,failing,partial":      exit.Findings,
		"--contexts fine,misused":              exit.Usage,
		"--contexts fine,mistyped":             exit.Usage,
		"--contexts=":                          exit.Usage,
		"--contexts fine --all-contexts":       exit.Usage,
		"--all-contexts --context fine":        exit.Usage,
		"--contexts fine --token secret":       exit.Usage,
		"--contexts fine -o sarif":             exit.Usage,
		"--contexts fine --cluster-timeout 0s": exit.Usage,
		"--parallel-clusters 2":                exit.Usage,
	} {
		_, code, err := ask(t, strings.Fields("fine down partial failing misused"), line,
			func(_ *cobra.Command, name string, _ output.Streams) error { return outcomes[name] })
		NewWithT(t).Expect(code).To(Equal(want), "%s: %v", line, err)
	}
}

func TestRowsAreJoinedByTheNamesOfTheirColumns(t *testing.T) {
	tables := map[string][][]string{"=a": {{"name", "gpus"}, {"=x", "1"}}, "b": {{"name", "cpu"}, {"y", "2"}}}
	out, _, _ := ask(t, []string{"=a", "b", "c"}, "--all-contexts -o csv",
		func(_ *cobra.Command, name string, streams output.Streams) error {
			if name == "c" {
				return errors.New("down")
			}
			return output.WriteCSV(streams.Out, tables[name])
		})
	NewWithT(t).Expect(out).To(Equal("context,name,gpus,cpu,error\n'=a,'=x,1,,\nb,y,,2,\nc,,,,down\n"))
}

func TestNamesAndErrorsStayText(t *testing.T) {
	const hostile = "<b>`x`\x1b"
	for format, want := range map[string]string{
		"table": "<b>`x`\\x1b", "html": "&lt;b&gt;`x`\\x1b", "markdown": "`` <b>`x`\\x1b ``",
	} {
		out, _, _ := ask(t, []string{hostile}, "--all-contexts -o "+format,
			func(*cobra.Command, string, output.Streams) error { return errors.New(hostile) })
		g := NewWithT(t)
		g.Expect(strings.Count(out, want)).To(BeNumerically(">=", 2), out)
		g.Expect(out).NotTo(ContainSubstring("\x1b"))
	}
}

func TestEachClusterGetsAllOfStandardInput(t *testing.T) {
	out, _, _ := ask(t, []string{"a", "b"}, "--all-contexts -f -",
		func(_ *cobra.Command, _ string, streams output.Streams) error {
			_, err := io.Copy(streams.Out, streams.In)
			return err
		})
	NewWithT(t).Expect(out).To(HavePrefix("=== a ===\ninput\n=== b ===\ninput\n"))
}

func TestEachClusterIsComparedWithItsOwnPast(t *testing.T) {
	g := NewWithT(t)
	path := filepath.Join(t.TempDir(), "last.json")
	show := func(command *cobra.Command, _ string, streams output.Streams) error {
		part, err := os.ReadFile(valueOf(command, "since"))
		_, _ = fmt.Fprintf(streams.Out, "%s\n", part)
		return err
	}
	const saved = "\uFEFF" + `{"clusters":[{"context":"b","n":2},{"context":"c","error":"down"},{"context":"a","n":1}]}`
	g.Expect(os.WriteFile(path, []byte(saved), 0o600)).To(Succeed())
	out, code, _ := ask(t, []string{"a", "b", "c"}, "--all-contexts --since "+path, show)
	g.Expect(code).To(Equal(exit.Unknown))
	g.Expect(out).To(MatchRegexp(`= a =+\n.*"n":1}\n\n=+ b =+\n.*"n":2}\n\n=+ c =+\n.*no answer from this context`))

	g.Expect(os.WriteFile(path, []byte(`{"subjects":[]}`), 0o600)).To(Succeed())
	_, _, err := ask(t, []string{"a"}, "--all-contexts --since "+path, show)
	g.Expect(err).To(MatchError(ContainSubstring("it has no clusters")))
}
