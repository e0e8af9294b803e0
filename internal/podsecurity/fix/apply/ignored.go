package apply

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"helm.sh/helm/v4/pkg/ignore"
)

// refuseIfIgnored keeps edits out of what a chart ignores, such as the fixtures of its tests.
func (s *fileSet) refuseIfIgnored(file *File) {
	if file.refusal != nil || file.path == "" {
		return
	}
	chart := s.chartThatIgnores(file.path)
	if chart != "" {
		rules := s.withoutLinks("", filepath.Join(chart, ignore.HelmIgnore))
		file.refusal = fmt.Errorf("%s is ignored by %s, so it is edited only if you name it with -f", file.Name, rules)
	}
}

// chartThatIgnores returns the directory of a chart whose .helmignore lists a file, or nothing. To give the file, or a
// directory inside the chart, is to ask for it all the same.
func (s *fileSet) chartThatIgnores(path string) string {
	for dir := path; dir != filepath.Dir(dir); {
		if _, isGiven := slices.BinarySearch(s.roots, dir); isGiven {
			break
		}
		dir = filepath.Dir(dir)
		rules := s.ignoreRulesIn(dir)
		for part := path; rules != nil && part != dir; part = filepath.Dir(part) {
			name, _ := filepath.Rel(dir, part) // Both are absolute.
			info, err := os.Stat(part)
			if err == nil && rules.Ignore(filepath.ToSlash(name), info) {
				return dir
			}
		}
	}
	return ""
}

// ignoreRulesIn is nil unless the directory is a chart's, and has a .helmignore.
func (s *fileSet) ignoreRulesIn(dir string) *ignore.Rules {
	rules, known := s.ignoreRules[dir]
	if known {
		return rules
	}
	text, noRules := readIfRegular(filepath.Join(dir, ignore.HelmIgnore))
	_, noChart := os.Stat(filepath.Join(dir, "Chart.yaml"))
	if noRules == nil && noChart == nil {
		rules, _ = ignore.Parse(bytes.NewReader(text)) // The reader has listed the chart as not judged.
	}
	s.ignoreRules[dir] = rules
	return rules
}
