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
	for _, match := range regexp.MustCompile("`((?:api|controllers|internal)[a-z0-9/]*)`").FindAllStringSubmatch(contents("docs/architecture.md"), -1) {
		if match[1] != "api" {
			mapped = append(mapped, match[1])
		}
	}
	Expect(words.SortedSet(mapped)).To(Equal(words.SortedSet(packages)))
})
