package manual_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// These show that the checks of the manual can fail.
var _ = Describe("Reading a page", func() {
	DescribeTable("finds a command that would not be run", func(page string) {
		Expect(notRun("```sh\nkubectl get pods -A\n```\n\nAs with `kubectl get pods` and `--all`.\n")).To(BeEmpty())
		Expect(notRun(page)).To(HaveLen(1))
	},
		Entry("in a block of another language", "```bash\nkubectl get pods\n```\n"),
		Entry("in a block of none", "~~~\nkubectl get pods\n~~~\n"),
		Entry("in an indented block", "Run:\n\n    kubectl get pods\n"),
		Entry("in a sentence", "```sh\nkubectl get pods\n```\nThen run `kubectl delete\npods`."),
		Entry("in a sentence, and otherwise only in some output", "```console\n$ true\nkubectl get pods\n```\nRun `kubectl get pods`."),
		Entry("in a query that promtool is not given", "```promql\nsum(up)\n```\n"),
	)

	It("takes commands, their output and their exit codes from a console block", func() {
		blocks, _ := split("# Title\n\n```console\n$ false\n$ echo $?\n1\n$ echo a\na\n```\n\n```console\necho b\n```\n")
		Expect(blocks[0].examples()).To(Equal([]example{{line: 4, command: "false", exitCode: 1}, {line: 7, command: "echo a", output: "a\n"}}))
		Expect(blocks[1].examples()).Error().To(MatchError(ContainSubstring("line 11")))
	})

	DescribeTable("compares output", func(page, printed string, same bool) {
		Expect(shows(page, printed)).To(Equal(same))
	},
		Entry("whatever the columns' widths, the pod's name and its age", "web-745c9bfb94-2229w  5s\n", "web-b5ccdbcbc-wq8pm     2m10s", true),
		Entry("with lines and text left out", "a\n...\nd ... f\n", "a\nb\nc\nd e f\n", true),
		Entry("and sees another number", "3 pods\n", "2 pods\n", false),
		Entry("and sees another indentation", "a:\n  b\n", "a:\nb\n", false),
		Entry("and sees a line more", "a\n", "a\nb\n", false),
		Entry("and sees a line less", "a\n...\nb\n", "a\n", false),
		Entry("and sees output where the page has none", "", "a\n", false),
	)
})
