package packaging_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/words"
	"github.com/posture-operator/posture/test/controlplane"
)

// treeLine is a folder below the last one that is indented less. With no words it is no package, and with "..." it
// stands for every package inside it.
var treeLine = regexp.MustCompile(`(?m)^((?:  )*)([a-z0-9/]+)/(\.\.\.)?( +.*)?$`)

var _ = It("docs/architecture.md maps every package of the product, and no other", func() {
	var packages, mapped []string
	for _, top := range []string{"api", "controllers", "internal"} {
		Expect(fs.WalkDir(os.DirFS(controlplane.Path()), top, func(name string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(name, ".go") {
				packages = append(packages, path.Dir(name))
			}
			return err
		})).To(Succeed())
	}
	var parents []string
	for _, match := range treeLine.FindAllStringSubmatch(contents("docs/architecture.md"), -1) {
		indent, name, dots, purpose := match[1], match[2], match[3], match[4]
		parents = append(parents[:len(indent)/2], name)
		folder := path.Join(parents...)
		switch {
		case dots != "":
			var inside []string
			Expect(packages).To(ContainElement(Or(Equal(folder), HavePrefix(folder+"/")), &inside))
			mapped = append(mapped, inside...)
		case purpose != "":
			mapped = append(mapped, folder)
		}
	}
	Expect(words.SortedSet(mapped)).To(Equal(words.SortedSet(packages)))
})
