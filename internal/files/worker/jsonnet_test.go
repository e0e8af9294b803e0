package worker

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/files/gitops/jsonnet"
)

func TestRunawayJsonnetFailsAloneAndWithItsCause(t *testing.T) {
	for says, c := range map[string]struct {
		code   string
		limits Limits
	}{
		"rendering takes more than 1 s": {
			"local f(n) = if n == 0 then 0 else f(n - 1) + f(n - 1); f(60)", Limits{Time: time.Second, Memory: roomy.Memory},
		},
		"rendering takes more than 64 MiB of memory": {"std.range(1, 10000000)", Limits{Time: roomy.Time, Memory: 64 * mebibyte}},
		"it prints more than 1 MiB":                  {"std.foldl(function(s, _) s + s, std.range(1, 21), 'x')", roomy},
	} {
		t.Run(says, func(t *testing.T) {
			g := NewWithT(t)
			dir, _ := filepath.EvalSymlinks(t.TempDir())
			request := &jsonnet.Request{File: filepath.Join(dir, "main.jsonnet"), Tree: dir}
			g.Expect(os.WriteFile(request.File, []byte(c.code), 0o600)).To(Succeed())
			pool := newPool(t)
			_, err := pool.EvaluateJsonnet(t.Context(), request, c.limits)
			g.Expect(err).To(MatchError(HaveSuffix(says)))
			g.Expect(err).To(HaveField("IsRunaway", true))
			g.Expect(render(t, pool, "next")).To(Equal("next"))
		})
	}
}
