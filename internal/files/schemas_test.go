package files_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/files"
)

const widgets = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  versions:
  - schema:
      openAPIV3Schema:
        description: bulk
# A comment.

        items: {type: object}
    name: v1
`

func TestAnOverlayIsBuiltWithoutTheSchemasThatItDoesNotNeed(t *testing.T) {
	const note = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: note}\ndata:\n  a: |\n    openAPIV3Schema:\n      kept\n"
	for name, c := range map[string]struct{ more, crd, last string }{
		"nothing needs it": {"", `{"name":"v1","schema":{"openAPIV3Schema":{}}}`, `kept`},
		"a patch changes it": {
			"patches: [{target: {kind: CustomResourceDefinition}, " +
				"patch: '- {op: replace, path: /spec/versions/0/schema/openAPIV3Schema/items/type, value: string}'}]",
			`{"description":"bulk","items":{"type":"string"}}`, `kept`,
		},
		"a generator takes its file": {"configMapGenerator: [{name: copy, files: [all.yaml]}]", `"bulk"`, `description: bulk`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			objects, coverage := tree{
				"kustomization.yaml": "resources: [all.yaml]\n" + c.more,
				"all.yaml":           "\ufeff" + pod("p") + "---\n" + widgets + "---\n" + note,
			}.read(t, files.Input{})
			g.Expect(coverage.NotJudged).To(BeEmpty())
			g.Expect(objects[0].Name).To(Equal("p"))
			g.Expect(string(objects[1].JSON())).To(ContainSubstring(c.crd))
			g.Expect(string(objects[len(objects)-1].JSON())).To(ContainSubstring(c.last))
		})
	}
}
