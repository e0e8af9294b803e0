//go:build e2e

package release_test

import (
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The pre-commit hook", func() {
	var repository place
	add := func(name, content string) { write(filepath.Join(repository.dir, name), content) }
	use := func(hook string) {
		add(".pre-commit-config.yaml", fmt.Sprintf("repos: [{repo: 'file://%s', rev: v%s, hooks: [%s]}]\n", source, version, hook))
	}
	commit := func() (string, int) {
		repository.must("git", "add", "--all")
		return repository.run("git", "commit", "--message", "A change")
	}
	passes := func() {
		GinkgoHelper()
		out, code := commit()
		Expect(code).To(BeZero(), out)
		Expect(out).To(MatchRegexp(`posture\.+Passed`))
	}
	fails := func(message string) {
		GinkgoHelper()
		out, code := commit()
		Expect(code).NotTo(BeZero())
		Expect(out).To(And(MatchRegexp(`posture\.+Failed`), ContainSubstring(message)))
	}

	BeforeEach(func() {
		repository = in(GinkgoT().TempDir(), "PATH="+filepath.Dir(tool("pre-commit"))+":"+os.Getenv("PATH"))
		repository.must("git", "init")
		repository.must(tool("pre-commit"), "install")
	})

	It("builds posture from its git URL, and refuses a commit until the blocker is fixed", func() {
		use("{id: posture}")
		add("deploy/web.yaml", baselinePod)
		fails("at deploy/web.yaml:")

		repository.must(published.binary, "fix", "-f", ".", "--level", "restricted", "--write")
		passes()
	})

	Context("with the posture on PATH", func() {
		BeforeEach(func() { repository.variables[0] += ":" + filepath.Dir(published.binary) })

		It("takes a level and patterns as args", func() {
			use("{id: posture-system, args: [--level, baseline, --exclude, examples]}")
			add("deploy/web.yaml", baselinePod)
			add("examples/agent.yaml", baselinePod+"  hostPID: true\n")
			passes()

			add("deploy/web.yaml", baselinePod+"  hostPID: true\n")
			fails("at deploy/web.yaml:")
		})

		It("refuses a commit that only deletes what a kustomization needs", func() {
			use("{id: posture-system}")
			add("base/kustomization.yaml", "resources: [web.yaml]\n")
			add("base/web.yaml", restrictedPod)
			passes()

			repository.must("git", "rm", "base/web.yaml")
			fails("Not judged")
		})
	})
})
