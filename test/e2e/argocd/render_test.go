//go:build e2e

package argocd_test

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/test/argocd"
	. "github.com/posture-operator/posture/test/manifests"
)

// refusal is the comment of a case that neither may render: "# Refused: what Argo CD says | what posture says".
var refusal = regexp.MustCompile(`# Refused: (.*) \| (.*)`)

var _ = Describe("posture", func() {
	for _, file := range archivedFiles() {
		name, isCase := caseOf(file)
		reasons := refusal.FindStringSubmatch(string(file.Data))
		switch {
		case !isCase:
		case reasons != nil:
			It("does not judge what Argo CD refuses: "+name, func(ctx context.Context) {
				Expect(byArgoCD[name].Error).To(ContainSubstring(reasons[1]))
				objects, notJudged := byPosture(ctx, name)
				Expect(notJudged).To(ConsistOf(HaveField("Reason", ContainSubstring(reasons[2]))))
				Expect(objects).To(BeEmpty())
			})
		default:
			It("renders as Argo CD does: "+name, func(ctx context.Context) {
				Expect(byArgoCD[name].Error).To(BeEmpty())
				wanted := objectsOf(byArgoCD[name])
				Expect(wanted).NotTo(BeEmpty())
				objects, notJudged := byPosture(ctx, name)
				Expect(notJudged).To(BeEmpty())
				Expect(objects).To(BeComparableTo(wanted))
			})
		}
	}
})

// describe gives an object as YAML, below the names of its Application and its cluster.
func describe(application, cluster string, object []byte) string {
	return "# " + application + " in " + cluster + "\n" + string(Must(yaml.JSONToYAML(object)))
}

func objectsOf(rendering argocd.Rendering) []string {
	var all []string
	for _, application := range rendering.Applications {
		// In clusters.yaml, each server is named after its cluster.
		host := strings.TrimSuffix(strings.TrimPrefix(application.Destination.Server, "https://"), ".invalid")
		cluster := cmp.Or(application.Destination.Name, strings.Replace(host, "kubernetes.default.svc", "in-cluster", 1))
		for _, object := range application.Objects {
			all = append(all, describe(application.Name, cluster, Must(object.MarshalJSON())))
		}
	}
	return slices.Sorted(slices.Values(all))
}

func byPosture(ctx context.Context, name string) ([]string, []files.NotJudged) {
	in := files.Input{
		Paths:            []string{inRepository("cases/" + name + ".yaml"), inRepository("clusters.yaml")},
		FollowsDeployers: true, Fetch: true,
	}
	var all []string
	coverage := Must(files.Read(ctx, in, func(object files.Object) error {
		deployed := object.Source.Deployed()
		if deployed.DeployedBy != nil {
			all = append(all, describe(deployed.DeployedBy.Name, files.Cluster(deployed), object.JSON()))
		}
		return nil
	}))
	return slices.Sorted(slices.Values(all)), coverage.NotJudged
}
