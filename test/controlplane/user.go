package controlplane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/posture-operator/posture/internal/kube"
)

// User is someone with a client certificate.
type User struct {
	Config     *rest.Config
	Client     client.WithWatch
	Kubeconfig string
}

// AddUser signs a certificate for a name and groups. It grants nothing.
func (c *ControlPlane) AddUser(name string, groups ...string) (User, error) {
	added, err := c.Env.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: -1})
	if err != nil {
		return User{}, fmt.Errorf("adding user %s: %w", name, err)
	}
	user := User{Config: added.Config()}
	user.Config.WarningHandler = rest.NoWarnings{}
	if user.Client, err = kube.NewClient(user.Config); err != nil {
		return User{}, err
	}
	if err := apiextensionsv1.AddToScheme(user.Client.Scheme()); err != nil {
		return User{}, err
	}
	kubeconfig, err := added.KubeConfig()
	if err != nil {
		return User{}, err
	}
	dir, err := os.MkdirTemp(c.Dir, "user-")
	if err != nil {
		return User{}, err
	}
	user.Kubeconfig = filepath.Join(dir, "kubeconfig")
	return user, os.WriteFile(user.Kubeconfig, kubeconfig, 0o600)
}

// Kubectl runs kubectl as the user, and returns its standard output. An error holds its standard error.
func (u User) Kubectl(ctx context.Context, args ...string) (string, error) {
	stdout, _, err := u.KubectlWithInput(ctx, "", args...)
	return stdout, err
}

// KubectlWithInput is Kubectl with standard input. It also returns standard error, where warnings go.
func (u User) KubectlWithInput(ctx context.Context, input string, args ...string) (stdout, stderr string, err error) {
	program, err := Program("kubectl")
	if err != nil {
		return "", "", err
	}
	var out, errOut strings.Builder
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+u.Kubeconfig,
		"KUBECACHEDIR="+filepath.Join(filepath.Dir(u.Kubeconfig), "cache"))
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &out, &errOut
	if err = command.Run(); err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, strings.TrimSpace(errOut.String()))
	}
	return out.String(), errOut.String(), err
}

// Apply does what `kubectl apply --server-side --force-conflicts` does with a manifest, and starts no program.
func (u User) Apply(ctx context.Context, manifest string) error {
	objects, err := Parse(manifest)
	if err != nil {
		return err
	}
	for _, object := range objects {
		err := u.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object),
			client.FieldOwner("kubectl"), client.ForceOwnership)
		if err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// ApplyFiles is Apply for the manifests in some files.
func (u User) ApplyFiles(ctx context.Context, paths ...string) error {
	for _, path := range paths {
		manifest, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := u.Apply(ctx, string(manifest)); err != nil {
			return err
		}
	}
	return nil
}

// Parse reads YAML documents.
func Parse(text string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096)
	for {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(object.Object) > 0 {
			objects = append(objects, object)
		}
	}
}
