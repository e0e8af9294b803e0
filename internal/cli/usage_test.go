package cli_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/golden"
)

func TestUsageShowsGPUsPendingPodsAndMixedApplications(t *testing.T) {
	const line = "posture report usage -f testdata/usage-gpus.yaml"
	NewWithT(t).Expect(golden.Compare("usage-gpus", run(t, "", line).out+"\n"+run(t, "", line+" -o csv").out)).To(Succeed())
}

func podOf(user, requests string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {generateName: p-, annotations: {yunikorn.apache.org/user.info: '{"user":"%s"}'}},
  spec: {nodeName: node, containers: [{name: c, resources: {requests: {%s}}}]}}`+"\n---\n", user, requests)
}

func TestUsageHoldsHugeAmounts(t *testing.T) {
	for pods, want := range map[int]string{2: "14Ei of memory", 200: "1400Ei of memory"} {
		r := run(t, strings.Repeat(podOf("alice", "memory: 7Ei"), pods), "posture report usage -f -")
		NewWithT(t).Expect(r.out).To(ContainSubstring(want), r.err)
	}
}

func TestUsageRefusesANegativeRequest(t *testing.T) {
	r := run(t, podOf("alice", "nvidia.com/gpu: -8"), "posture report usage -f -")
	NewWithT(t).Expect(r.err).To(MatchRegexp(`standard input:\d+: .*request for nvidia.com/gpu is negative`))
}

func TestOneLongNameDoesNotWidenTheUsageTable(t *testing.T) {
	g, long := NewWithT(t), strings.Repeat("a", 5000)
	input := podOf(long, "cpu: 1") + podOf("bob", "cpu: 1")
	g.Expect(run(t, input, "posture report usage -f -").out).To(And(ContainSubstring("aaa...  1"), Not(MatchRegexp(".{120}"))))
	g.Expect(run(t, input, "posture report usage -f - -o csv").out).To(ContainSubstring(long + ",1,"))
}
