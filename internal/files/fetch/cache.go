// Package fetch brings charts, Git repositories and files into a cache. It holds the only code under files that uses
// the network, and does so only if it is asked to.
package fetch

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/files/realpath"
)

const (
	// timeout bounds the fetching of one source.
	timeout = 3 * time.Minute
	// maxBytes bounds one download, and what one archive unpacks to.
	maxBytes = 256 << 20

	notInCache = "not in the files or the cache: run with --fetch"
	orCheckout = ", or name a checkout with --repo"
)

// Cache is a directory of what has been fetched. It is safe for concurrent use, by several processes too.
type Cache struct {
	// Dir has no links in it. It is empty if the user has no place for caches.
	Dir      string
	mayFetch bool

	lock     sync.Mutex
	asked    map[string]func() (string, error)
	resolved map[string]Resolved
	// indexes holds a function for each Helm repository, which reads its index once.
	indexes sync.Map
}

// Resolved says which version a range, a branch or a tag came to.
type Resolved struct {
	Source  string `json:"source"`
	Wanted  string `json:"wanted"`
	Version string `json:"version"`
}

// New returns the user's cache. Unless it may fetch, it answers only with what it holds.
func New(mayFetch bool) *Cache {
	c := &Cache{mayFetch: mayFetch, asked: map[string]func() (string, error){}, resolved: map[string]Resolved{}}
	base := os.Getenv("XDG_CACHE_HOME")
	if base == "" {
		base, _ = os.UserCacheDir()
	}
	if base == "" {
		return c
	}
	c.Dir = filepath.Join(base, "posture")
	if mayFetch {
		_ = os.MkdirAll(c.Dir, 0o700) //nolint:gosec // The user chooses it. The first fetch reports a failure.
	}
	c.Dir, _ = realpath.Of(c.Dir)
	return c
}

// Holds reports whether a real path is in the cache.
func (c *Cache) Holds(path string) bool {
	return c.Dir != "" && strings.HasPrefix(path, c.Dir+string(filepath.Separator))
}

// Resolved returns what the versions that were asked for came to, where that is not the same.
func (c *Cache) Resolved() []Resolved {
	c.lock.Lock()
	defer c.lock.Unlock()
	var all []Resolved
	for _, key := range slices.Sorted(maps.Keys(c.resolved)) {
		all = append(all, c.resolved[key])
	}
	return all
}

// request is one thing to fetch.
type request struct {
	source, wanted string
	// isFixed means that what is wanted never changes, so that a copy need not be fetched again.
	isFixed bool
	// name is that of the file or the directory in the cache.
	name string
	// otherWay ends the advice to fetch it, for a source that a directory can stand in for.
	otherWay string
	// download creates the file or the directory at a path, and returns its version.
	download func(ctx context.Context, path string) (version string, err error)
}

// get returns the path of the copy. One run asks for each thing once.
func (c *Cache) get(ctx context.Context, r request) (string, error) {
	key := r.source + " " + r.wanted + " " + r.name
	c.lock.Lock()
	if c.asked[key] == nil {
		c.asked[key] = sync.OnceValues(func() (string, error) { return c.load(ctx, key, r) })
	}
	once := c.asked[key]
	c.lock.Unlock()
	return once()
}

// record is the file that says which copy answers a request.
type record struct {
	Version string `json:"version"`
}

func (c *Cache) load(ctx context.Context, key string, r request) (string, error) {
	what := strings.TrimSpace(withoutLogin(r.source) + " " + r.wanted)
	var found record
	raw, err := os.ReadFile(c.recordPath(key))
	isCached := c.Dir != "" && err == nil && json.Unmarshal(raw, &found) == nil && exists(c.copyPath(r, found.Version))
	if !isCached && !c.mayFetch {
		return "", &object.Gap{What: what, Cause: notInCache + r.otherWay, NeedsFetch: true}
	}
	if c.mayFetch && (!isCached || !r.isFixed) {
		found.Version, err = c.store(ctx, key, r)
		if err != nil {
			reason := strings.ReplaceAll(err.Error(), r.source, withoutLogin(r.source))
			return "", &object.Gap{What: what + " (" + reason + ")", Cause: "it could not be fetched"}
		}
	}
	if !r.isFixed {
		c.lock.Lock()
		c.resolved[key] = Resolved{Source: withoutLogin(r.source), Wanted: r.wanted, Version: found.Version}
		c.lock.Unlock()
	}
	return c.copyPath(r, found.Version), nil
}

// store downloads beside the cache's entries and then renames, so that no reader sees half of one.
func (c *Cache) store(ctx context.Context, key string, r request) (string, error) {
	if c.Dir == "" {
		return "", fmt.Errorf("there is no directory for caches: set XDG_CACHE_HOME")
	}
	scratch, err := os.MkdirTemp(c.Dir, "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	downloaded := filepath.Join(scratch, "copy")
	if err := os.Mkdir(downloaded, 0o700); err != nil {
		return "", err
	}
	version, err := r.download(ctx, filepath.Join(downloaded, r.name))
	if err != nil {
		return "", err
	}
	final := c.copyPath(r, version)
	if err := os.Rename(downloaded, filepath.Dir(final)); err != nil && !exists(final) {
		return "", err
	}
	text, _ := json.Marshal(record{version})
	written := filepath.Join(scratch, "record")
	if err := os.WriteFile(written, text, 0o600); err != nil {
		return "", err
	}
	return version, os.Rename(written, c.recordPath(key))
}

func (c *Cache) recordPath(key string) string { return filepath.Join(c.Dir, hash([]byte(key))+".json") }

func (c *Cache) copyPath(r request, version string) string {
	return filepath.Join(c.Dir, hash([]byte(r.source+" "+version+" "+r.name)), r.name)
}

func hash(text []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(text)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// withoutLogin keeps a token that stands in a URL out of answers.
func withoutLogin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil || parsed.Scheme == "ssh" {
		return address
	}
	parsed.User = nil
	return parsed.String()
}

// isExact reports whether a version is one, and no range.
func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}

// newest returns the very version that is wanted if that is offered, and else the newest in its range.
func newest(offered []string, wanted string) (string, error) {
	if slices.Contains(offered, wanted) {
		return wanted, nil
	}
	if wanted == "" {
		wanted = "*"
	}
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return "", err
	}
	var best *semver.Version
	for _, text := range offered {
		version, err := semver.NewVersion(text)
		if err == nil && constraint.Check(version) && (best == nil || version.GreaterThan(best)) {
			best = version
		}
	}
	if best == nil {
		return "", fmt.Errorf("no version matches %s", wanted)
	}
	return best.Original(), nil
}
