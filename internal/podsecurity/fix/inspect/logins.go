package inspect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
)

// loginsFor returns docker's login for a repository and then podman's, or else only the anonymous one. The error is
// about those that could not be read.
func loginsFor(ctx context.Context, repository name.Repository) ([]authn.Authenticator, error) {
	var logins []authn.Authenticator
	// This reads podman's file only where docker has none.
	docker, unreadable := authn.Resolve(ctx, authn.DefaultKeychain, repository)
	if unreadable == nil && docker != authn.Anonymous {
		logins = append(logins, docker)
	}
	for _, file := range podmanFiles() {
		login, err := podmanLogin(file, repository)
		if err != nil {
			unreadable = cmp.Or(unreadable, fmt.Errorf("%s: %w", file, err))
		} else if login != (authn.AuthConfig{}) {
			return append(logins, authn.FromConfig(login)), unreadable
		}
	}
	if len(logins) == 0 {
		logins = append(logins, authn.Anonymous)
	}
	return logins, unreadable
}

// podmanFiles are in the order in which podman reads them.
func podmanFiles() []string {
	if named := os.Getenv("REGISTRY_AUTH_FILE"); named != "" {
		return []string{named}
	}
	const file = "containers/auth.json"
	session := filepath.Join("/run/containers", strconv.Itoa(os.Getuid()), "auth.json")
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		session = filepath.Join(dir, file)
	}
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return []string{session, filepath.Join(dir, file)}
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return []string{session}
	}
	return []string{session, filepath.Join(home, ".config", file)}
}

// podmanLogin takes the entry that names most of the repository, such as quay.io/team before quay.io.
func podmanLogin(file string, repository name.Repository) (authn.AuthConfig, error) {
	text, err := os.ReadFile(file) //nolint:gosec // It is the user's own file of logins.
	if errors.Is(err, fs.ErrNotExist) {
		return authn.AuthConfig{}, nil
	} else if err != nil {
		return authn.AuthConfig{}, err
	}
	logins, err := config.LoadFromReader(bytes.NewReader(text))
	if err != nil {
		return authn.AuthConfig{}, err
	}
	host := repository.RegistryStr()
	if host == name.DefaultRegistry {
		host = "docker.io"
	}
	for key := path.Join(host, repository.RepositoryStr()); key != "."; key = path.Dir(key) {
		login, found := logins.AuthConfigs[key]
		if logins.CredentialHelpers[key] != "" {
			login, err = logins.GetAuthConfig(key)
			found = true
		}
		if found {
			return authn.AuthConfig{
				Username: login.Username, Password: login.Password, IdentityToken: login.IdentityToken,
			}, err
		}
	}
	return authn.AuthConfig{}, nil
}
