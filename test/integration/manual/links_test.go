package manual_test

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var (
	markdownLink = regexp.MustCompile(`\]\(([^):\s]+)\)`)
	// pageInSource is how an alert, a message or a comment names a page.
	pageInSource = regexp.MustCompile(`(?:/blob/main/|[ "])(docs/[\w/-]+\.md(?:#[\w-]+)?)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation  = regexp.MustCompile(`[^\w -]`)
)

// anchors are those that GitHub gives a page's headings.
func anchors(page string) []string {
	_, prose := split(contents(page))
	var names []string
	for _, match := range heading.FindAllStringSubmatch(prose, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func exists(link string) bool {
	file, anchor, hasAnchor := strings.Cut(link, "#")
	_, err := fs.Stat(sourceTree, file)
	return err == nil && (!hasAnchor || slices.Contains(anchors(file), anchor))
}

// linksIn returns where a file points to, from the top of the source tree.
func linksIn(file string) []string {
	var links []string
	switch path.Ext(file) {
	case ".md":
		_, prose := split(contents(file))
		for _, match := range markdownLink.FindAllStringSubmatch(prose, -1) {
			target := match[1]
			if strings.HasPrefix(target, "#") {
				target = path.Base(file) + target
			}
			links = append(links, path.Join(path.Dir(file), target))
		}
	case ".go", ".yaml", ".yml", ".json", ".txt", ".sh":
		for _, match := range pageInSource.FindAllStringSubmatch(contents(file), -1) {
			links = append(links, match[1])
		}
	}
	return links
}

var _ = Describe("Links", func() {
	It("lead to a file and a heading, from the pages and from alerts, messages and comments", func() {
		var broken []string
		Expect(fs.WalkDir(sourceTree, ".", func(file string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "testdata"}, entry.Name()) {
				return fs.SkipDir
			}
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			for _, link := range linksIn(file) {
				if !exists(link) {
					broken = append(broken, file+" → "+link)
				}
			}
			return nil
		})).To(Succeed())
		Expect(broken).To(BeEmpty())
	})

	It("lead from the README to every page", func() {
		pages, err := fs.Glob(sourceTree, "docs/*.md")
		Expect(err).NotTo(HaveOccurred())
		Expect(linksIn("README.md")).To(ContainElements(append(pages, guides...)))
	})
})
