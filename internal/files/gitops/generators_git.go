package gitops

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/files/gitops/gotemplate"
	"github.com/posture-operator/posture/internal/files/object"
)

type gitGenerator struct {
	RepoURL, Revision, PathParamPrefix string
	Directories, Files                 []pathRule
	Values                             fields
}

type pathRule struct {
	Path    string
	Exclude bool
}

// selects is true if a rule includes a path, and none excludes it.
func selects(rules []pathRule, matches func(pattern string) bool) bool {
	isIncluded := false
	for _, rule := range rules {
		if matches(rule.Path) {
			if rule.Exclude {
				return false
			}
			isIncluded = true
		}
	}
	return isIncluded
}

// paths returns the directories or the files that the generator selects, from the top of the tree on.
func (g *gitGenerator) paths(tree string) ([]string, error) {
	var found []string
	wantsDirectories := len(g.Directories) > 0
	err := fs.WalkDir(os.DirFS(tree), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() && (entry.Name() == ".git" || wantsDirectories && strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		isDirectory := func(pattern string) bool {
			matches, _ := path.Match(pattern, name)
			return matches && entry.IsDir()
		}
		isFile := func(pattern string) bool { return !wantsDirectories && !entry.IsDir() && matchesFile(pattern, name) }
		if selects(g.Directories, isDirectory) || selects(g.Files, isFile) {
			found = append(found, name)
		}
		return nil
	})
	return found, err
}

// matchesFile matches as `git ls-files` does, which Argo CD asks by default: there a star crosses slashes, and a
// directory stands for all that is below it.
func matchesFile(pattern, name string) bool {
	const notSlash = "\x00"
	pattern = path.Clean(pattern)
	if pattern == "." || strings.HasPrefix(name, pattern+"/") {
		return true
	}
	flat := strings.NewReplacer("/", notSlash, "**", "*")
	matches, _ := doublestar.Match(flat.Replace(pattern), flat.Replace(name))
	return matches
}

func (s applicationSet) fromGit(ctx context.Context, g *gitGenerator) ([]fields, error) {
	tree, err := s.Sources.Git(ctx, g.RepoURL, g.Revision)
	if err != nil {
		return nil, err
	}
	names, err := g.paths(tree)
	if err != nil {
		return nil, err
	}
	var sets []fields
	for _, name := range names {
		contents, about := []fields{{}}, s.pathParameters(g.PathParamPrefix, name, "")
		if len(g.Directories) == 0 {
			about = s.pathParameters(g.PathParamPrefix, path.Dir(name), path.Base(name))
			contents, err = s.readParameters(tree, name)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		for _, content := range contents {
			set := fields{}
			maps.Copy(set, s.inStyle(content))
			maps.Copy(set, about)
			set, err = s.withValues(ctx, set, g.Values)
			if err != nil {
				return nil, err
			}
			sets = append(sets, set)
		}
	}
	return sets, nil
}

// readParameters reads a file that holds one map, or a list of them.
func (s applicationSet) readParameters(tree, name string) ([]fields, error) {
	resolved, err := within(tree, tree, filepath.FromSlash(name))
	if err != nil {
		return nil, err
	}
	text, err := s.ReadFile(resolved)
	if err != nil {
		return nil, err
	}
	if err := object.CheckAliases(name, text); err != nil {
		return nil, err
	}
	var one fields
	if yaml.Unmarshal(text, &one) == nil {
		return []fields{one}, nil
	}
	var several []fields
	err = yaml.Unmarshal(text, &several)
	return several, err
}

func (s applicationSet) pathParameters(prefix, dir, file string) fields {
	about := fields{"basename": path.Base(dir), "basenameNormalized": gotemplate.Normalize(path.Base(dir))}
	if file != "" {
		about["filename"], about["filenameNormalized"] = file, gotemplate.Normalize(file)
	}
	segments := strings.Split(dir, "/")
	if s.GoTemplate {
		about["path"], about["segments"] = dir, segments
		if prefix != "" {
			return fields{prefix: fields{"path": about}}
		}
		return fields{"path": about}
	}
	key := strings.TrimPrefix(prefix+".path", ".")
	flat := flatten(fields{key: about})
	flat[key] = dir
	for i, segment := range segments {
		flat[fmt.Sprintf("%s[%d]", key, i)] = segment
	}
	return flat
}
