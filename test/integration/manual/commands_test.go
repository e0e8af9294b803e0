package manual_test

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/playground"
	"github.com/posture-operator/posture/test/suite"
)

// A glob fails only on a malformed pattern.
var guides, _ = fs.Glob(sourceTree, "docs/guides/*.md")

// pagesWithExamples have their console blocks run. Their other blocks are for a reader's own cluster and names.
var pagesWithExamples = []string{"docs/commands.md", "docs/tlsprofilepolicy.md"}

// onlyReads matches a command that may be run again until the cluster has got to where the page says.
var onlyReads = regexp.MustCompile(`^kubectl get |^kubectl .* --dry-run=server$|^posture (explain|report|tls|who-can|can) `)

// reader follows pages on a cluster.
type reader struct {
	cluster  *controlplane.ControlPlane
	operator *controlplane.Operator
}

func (r *reader) startOperator() {
	r.operator = suite.StartOperator(r.cluster, controlplane.OperatorOptions{})
}

// follow runs a page's blocks for a platform: the console blocks, and with scripts also the sh blocks.
func (r *reader) follow(ctx context.Context, page, platform string, scripts bool) {
	blocks, _ := split(contents(page))
	terminal, commands := newShell(r.cluster.Kubeconfig), 0
	for _, b := range blocks {
		switch b.before {
		case "<!-- The test stops the operator. -->":
			r.operator.Kill()
		case "<!-- The test starts the operator. -->":
			r.startOperator()
		}
		switch {
		case !b.isFor(platform):
		case b.language == "sh" && scripts:
			By(fmt.Sprintf("%s:%d", page, b.line))
			printed, code := terminal.run(ctx, "set -x\n"+b.text)
			Expect(code).To(BeZero(), "%s:%d printed:\n%s", page, b.line, printed)
			commands++
		case b.language == "console":
			examples, err := b.examples()
			Expect(err).NotTo(HaveOccurred(), page)
			for _, e := range examples {
				check(ctx, terminal, page, e)
				commands++
			}
		}
	}
	Expect(commands).NotTo(BeZero(), "%s has nothing to run", page)
}

func check(ctx context.Context, terminal *shell, page string, e example) {
	By(fmt.Sprintf("%s:%d: %s", page, e.line, e.command))
	try := func() error {
		if printed, code := terminal.run(ctx, e.command); code != e.exitCode || !shows(e.output, printed) {
			return fmt.Errorf("%s:%d: %s\nThe page has exit code %d and:\n%s\nIt exited with %d and printed:\n%s",
				page, e.line, e.command, e.exitCode, e.output, code, printed)
		}
		return nil
	}
	if onlyReads.MatchString(e.command) {
		Eventually(try).WithTimeout(2 * time.Minute).WithPolling(500 * time.Millisecond).Should(Succeed())
	} else {
		Expect(try()).To(Succeed())
	}
}

var _ = Describe("A guide shows no command that the test does not run:", func() {
	for _, guide := range guides {
		It(guide, func() { Expect(notRun(contents(guide))).To(BeEmpty()) })
	}
})

// All pages share one control plane, which is plain Kubernetes at first, and then becomes the playground.
var _ = Describe("The manual works as it is written", Ordered, ContinueOnFailure, func() {
	var r reader
	BeforeAll(func() {
		Expect(guides).NotTo(BeEmpty())
		r.cluster = suite.StartControlPlane(controlplane.Options{
			Controllers:    append([]string{"deployment", "replicaset"}, controlplane.BasicControllers...),
			APIServerFlags: controlplane.MutatingPolicies,
		})
	})
	JustBeforeEach(func() { r.startOperator() })

	for _, guide := range guides {
		if strings.Contains(contents(guide), "\n"+plainKubernetes) {
			It("on plain Kubernetes: "+guide, func(ctx context.Context) { r.follow(ctx, guide, plainKubernetes, true) })
		}
	}

	Context("in the playground:", func() {
		BeforeAll(func(ctx context.Context) {
			standIns, err := playground.AddOpenShift(ctx, r.cluster, mco.Options{})
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(standIns.Stop)
		})
		for _, guide := range guides {
			It(guide, func(ctx context.Context) { r.follow(ctx, guide, openShift, true) })
		}
		for _, page := range pagesWithExamples {
			It(page, func(ctx context.Context) { r.follow(ctx, page, openShift, false) })
		}
	})
})
