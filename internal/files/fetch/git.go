package fetch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	commitID   = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	rangeSigns = regexp.MustCompile(`[*^~<>= |]|\.[xX]$`)
)

// Git returns the directory of a repository's files at a branch, a tag, a commit or a range of tags. With no revision,
// they are those of its default branch.
func (c *Cache) Git(ctx context.Context, address, revision string) (string, error) {
	revision = cmp.Or(revision, "HEAD")
	return c.get(ctx, request{
		source: address, wanted: revision, isFixed: commitID.MatchString(revision), name: "files", otherWay: orCheckout,
		download: func(ctx context.Context, path string) (string, error) {
			return checkOut(ctx, address, revision, path)
		},
	})
}

func checkOut(ctx context.Context, address, revision, dir string) (string, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	defer os.RemoveAll(filepath.Join(dir, ".git"))
	if _, err := git(ctx, dir, "init", "--quiet", "--template="); err != nil {
		return "", err
	}
	tag := ""
	if rangeSigns.MatchString(revision) {
		var err error
		tag, err = newestTag(ctx, dir, address, revision)
		if err != nil {
			return "", err
		}
		revision = "refs/tags/" + tag
	}
	// With a colon, a revision would be a refspec.
	if strings.Contains(revision, ":") {
		return "", fmt.Errorf("%s is no revision", revision)
	}
	if _, err := git(ctx, dir, "fetch", "--quiet", "--depth=1", "--", address, revision); err != nil {
		return "", err
	}
	if _, err := git(ctx, dir, "checkout", "--quiet", "FETCH_HEAD"); err != nil {
		return "", err
	}
	commit, err := git(ctx, dir, "rev-parse", "HEAD")
	return strings.TrimSpace(tag + " " + commit), err
}

func newestTag(ctx context.Context, dir, address, wanted string) (string, error) {
	listed, err := git(ctx, dir, "ls-remote", "--tags", "--refs", "--", address)
	if err != nil {
		return "", err
	}
	var tags []string
	for line := range strings.Lines(listed) {
		_, tag, _ := strings.Cut(strings.TrimSpace(line), "refs/tags/")
		tags = append(tags, tag)
	}
	return newest(tags, wanted)
}

// git runs the user's own program, which has their logins. It runs no hook and no filter that a repository names, and
// takes no URL that would run a program or read a local path.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	settings := []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false"}
	command := exec.CommandContext(ctx, "git", append(settings, args...)...) //nolint:gosec // URLs come after "--".
	command.Dir = dir
	command.WaitDelay = time.Second
	// In a Git hook, these name the user's own repository.
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{
			"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
		}, name)
	})
	const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
	command.Env = append(command.Env,
		"GIT_ALLOW_PROTOCOL=https:http:ssh:git", "GIT_TERMINAL_PROMPT=0", "GIT_LFS_SKIP_SMUDGE=1",
		"GIT_ATTR_SOURCE="+emptyTree)
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		first, _, _ := strings.Cut(strings.TrimSpace(complaints.String()), "\n")
		return "", fmt.Errorf("git %s: %s", args[0], cmp.Or(first, err.Error()))
	}
	return strings.TrimSpace(string(output)), nil
}
