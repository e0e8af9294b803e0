package argocd

import (
	"context"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
)

// Repository is a Git work tree that is served on loopback, and has that address as its remote.
type Repository struct {
	*httptest.Server

	Dir string
}

// ServeRepository makes one in a directory. The caller must Close it.
func ServeRepository(ctx context.Context, dir string) (*Repository, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	r := &Repository{Dir: dir, Server: httptest.NewServer(&cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Root: repositoryPath,
		Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"},
	})}
	err = r.git(ctx, "init", "--initial-branch=main")
	if err == nil {
		err = r.git(ctx, "remote", "add", "origin", r.Remote())
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

const repositoryPath = "/repository.git"

// Remote is the repository's URL.
func (r *Repository) Remote() string { return r.URL + repositoryPath }

// Commit commits every file.
func (r *Repository) Commit(ctx context.Context) error {
	if err := r.git(ctx, "add", "--all", "--force"); err != nil {
		return err
	}
	return r.git(ctx, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=Add the files")
}

func (r *Repository) git(ctx context.Context, args ...string) error {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = r.Dir
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	_, err := output(command)
	return err
}
