package gitops

import (
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/posture-operator/posture/internal/files/fetch"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/files/realpath"
)

// Sources knows where on the disk each repository is. Once nothing more is added, it is safe for concurrent use.
type Sources struct {
	Cache *fetch.Cache
	// trees holds the real paths of checkouts, by the identities of their URLs.
	trees map[string]string
	// isOwn holds those that are work trees of the given paths.
	isOwn map[string]bool
}

// NewSources returns them with no checkout known.
func NewSources(cache *fetch.Cache) *Sources {
	return &Sources{Cache: cache, trees: map[string]string{}, isOwn: map[string]bool{}}
}

// Add says that a repository is checked out in a directory, unless another is known for it.
func (s *Sources) Add(address, dir string) {
	if s.trees[identity(address)] == "" {
		s.trees[identity(address)] = dir
	}
}

// Holds reports whether a real path is in the cache, or in a known checkout.
func (s *Sources) Holds(path string) bool {
	for _, tree := range s.trees {
		if IsWithin(tree, path) {
			return true
		}
	}
	return s.Cache.Holds(path)
}

var (
	remoteSection = regexp.MustCompile(`(?m)^\s*\[remote [^\]]*\]((?:\s*\n\s*[^\[\s].*)*)`)
	remoteURL     = regexp.MustCompile(`(?m)^\s*(?:push)?url\s*=\s*"?([^"\s]+)`)
)

// AddWorkTree takes the top of one, and adds its Git remotes.
func (s *Sources) AddWorkTree(top string) {
	s.isOwn[top] = true
	dir := filepath.Join(top, ".git")
	// A linked work tree and a submodule have a file that leads to the directory.
	dir = followPointer(dir, top, "gitdir:", dir)
	dir = followPointer(filepath.Join(dir, "commondir"), dir, "", dir)
	config := readSmall(filepath.Join(dir, "config"))
	for _, section := range remoteSection.FindAllStringSubmatch(config, -1) {
		for _, match := range remoteURL.FindAllStringSubmatch(section[1], -1) {
			s.Add(match[1], top)
		}
	}
}

func followPointer(file, base, prefix, otherwise string) string {
	path := strings.TrimSpace(strings.TrimPrefix(readSmall(file), prefix))
	switch {
	case path == "":
		return otherwise
	case filepath.IsAbs(path):
		return path
	default:
		return filepath.Join(base, path)
	}
}

// readSmall returns nothing for what is not a small, regular file.
func readSmall(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	raw, _ := os.ReadFile(path) //nolint:gosec // It is in the user's work tree.
	return string(raw)
}

// WorkTreeOf returns the top of the Git work tree that holds a directory, or else the directory itself.
func WorkTreeOf(dir string) (top string, isGit bool) {
	for top := dir; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top, true
		}
	}
	return dir, false
}

var gitURL = regexp.MustCompile(`^(?:[a-z+]+://)?(?:[^/@]*@)?([^/:]*)(?::\d+/|[:/])?(.*?)(?:\.git)?/*$`)

// identity is the same for every spelling of a repository's URL.
func identity(address string) string {
	parts := gitURL.FindStringSubmatch(strings.ToLower(strings.TrimSpace(address)))
	if parts == nil {
		return address
	}
	return strings.TrimPrefix(parts[1], "ssh.") + "/" + strings.TrimPrefix(parts[2], "/")
}

// Git returns the top of a repository. A checkout is taken as it is, whatever the revision.
func (s *Sources) Git(ctx context.Context, address, revision string) (string, error) {
	if dir := s.trees[identity(address)]; dir != "" {
		return dir, nil
	}
	return s.Cache.Git(ctx, address, revision)
}

// repositoryEnd finds where the repository ends and the path begins in a URL of kustomize's.
var repositoryEnd = regexp.MustCompile(`^((?:[a-z]+://)?.+?)(?:\.git(?:/+|$)|//+)(.*)$`)

// hostAndTwoSteps is the repository in a URL that does not mark its end.
var hostAndTwoSteps = regexp.MustCompile(`^([^/:]+(?::\d+)?[/:][^/]+/(?:[^/]+/_git/)?[^/]+)/?(.*)$`)

// Remote returns the copy of what a kustomization names by its URL: a directory of a repository, or a file.
func (s *Sources) Remote(ctx context.Context, entry string) (string, error) {
	address, rawQuery, _ := strings.Cut(strings.TrimPrefix(entry, "git::"), "?")
	query, _ := url.ParseQuery(rawQuery) // What cannot be parsed is left out.
	revision := query.Get("ref") + query.Get("version")
	scheme, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		scheme, rest = "", address
	}
	parts := repositoryEnd.FindStringSubmatch(rest)
	if parts == nil && revision == "" && strings.HasPrefix(scheme, "http") && isManifestName(rest) {
		return s.Cache.File(ctx, entry)
	}
	if parts == nil {
		parts = hostAndTwoSteps.FindStringSubmatch(rest)
	}
	if parts == nil {
		return "", fmt.Errorf("%s names no repository", entry)
	}
	repository, path := parts[1], parts[2]
	if strings.HasPrefix(rest, repository+".git") {
		repository += ".git"
	}
	if hasScheme {
		repository = scheme + "://" + repository
	} else if !strings.Contains(repository, "@") {
		repository = "https://" + repository
	}
	git := s.Git
	// An overlay that names its own repository by URL does so to hold an older base.
	if revision != "" && s.isOwn[s.trees[identity(repository)]] {
		git = s.Cache.Git
	}
	tree, err := git(ctx, repository, revision)
	if err != nil {
		return "", err
	}
	return within(tree, tree, path)
}

func isManifestName(name string) bool {
	extension := filepath.Ext(name)
	return extension == ".yaml" || extension == ".yml" || extension == ".json"
}

// IsWithin reports whether a path is a directory, or below it.
func IsWithin(dir, path string) bool {
	below, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(below)
}

// missingPath is a path that a repository does not have.
type missingPath struct{ *object.Gap }

func (m missingPath) Unwrap() error { return m.Gap }

func (missingPath) Is(target error) bool { return target == fs.ErrNotExist }

// within returns the real path of one that starts at a directory of a tree, and must stay in that tree.
func within(tree, dir, path string) (string, error) {
	resolved, err := realpath.Of(filepath.Join(dir, filepath.FromSlash(path)))
	if !IsWithin(tree, resolved) {
		return "", fmt.Errorf("the path %s leads out of its repository", path)
	}
	if err != nil {
		return "", missingPath{&object.Gap{What: path, Cause: "its repository has no such path"}}
	}
	return resolved, nil
}
