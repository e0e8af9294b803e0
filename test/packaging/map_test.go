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
	// Each line of the tree is a folder below the last one that is indented less. A folder with no words is no package.
	var parents []string
	for _, match := range regexp.MustCompile(`(?m)^((?:  )*)([a-z0-9/]+)/( +.*)?$`).FindAllStringSubmatch(contents("docs/architecture.md"), -1) {
		parents = append(parents[:len(match[1])/2], match[2])
		if match[3] != "" {
			mapped = append(mapped, path.Join(parents...))
		}
	}
	Expect(words.SortedSet(mapped)).To(Equal(words.SortedSet(packages)))
})
