// Package manifests reads what posture ships, on each route, as lists of objects.
package manifests

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/posture-operator/posture/test/controlplane"
)

// Objects are of mixed kinds. Get gives one its type.
type Objects []*unstructured.Unstructured

// Parse reads YAML documents.
func Parse(text string) (Objects, error) { return controlplane.Parse(text) }

// Read parses the files of the source tree that match a pattern.
func Read(pattern string) (Objects, error) {
	paths, err := filepath.Glob(controlplane.Path(pattern))
	if err != nil || len(paths) == 0 {
		return nil, errors.Join(err, fmt.Errorf("no file matches %s", pattern))
	}
	var documents []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		documents = append(documents, string(text))
	}
	return Parse(strings.Join(documents, "\n---\n"))
}

// Bundle is the OLM bundle's manifests.
func Bundle() (Objects, error) { return Read("bundle/manifests/*") }

// Kustomized is config/default.
func Kustomized(ctx context.Context) (Objects, error) {
	text, err := Run(ctx, "kubectl", "kustomize", controlplane.Path("config", "default"))
	if err != nil {
		return nil, err
	}
	return Parse(text)
}

// Render runs `helm template` on the chart, as Argo CD does, for the default namespace unless the flags name another.
func Render(ctx context.Context, flags ...string) (string, error) {
	return Run(ctx, "helm", append([]string{
		"template", "posture", controlplane.Path("config", "chart"), "--namespace", controlplane.Namespace,
	}, flags...)...)
}

// Chart parses what Render returns.
func Chart(ctx context.Context, flags ...string) (Objects, error) {
	text, err := Render(ctx, flags...)
	if err != nil {
		return nil, err
	}
	return Parse(text)
}

// Run runs helm or kubectl, which then knows of no cluster but the one that the arguments name.
func Run(ctx context.Context, name string, args ...string) (string, error) {
	program, err := controlplane.Program(name)
	if err != nil {
		return "", err
	}
	var stderr strings.Builder
	command := exec.CommandContext(ctx, program, args...)
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HELM_") })
	command.Env, command.Stderr = append(command.Env, "KUBECONFIG="+os.DevNull), &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w: %s%s", name, strings.Join(args, " "), err, out, &stderr)
	}
	return string(out), nil
}

// OfKind keeps the objects of some kinds.
func (o Objects) OfKind(kinds ...string) Objects {
	return slices.DeleteFunc(slices.Clone(o), func(u *unstructured.Unstructured) bool { return !slices.Contains(kinds, u.GetKind()) })
}

// Without drops the objects of some kinds.
func (o Objects) Without(kinds ...string) Objects {
	return slices.DeleteFunc(slices.Clone(o), func(u *unstructured.Unstructured) bool { return slices.Contains(kinds, u.GetKind()) })
}

// Names gives "Kind/name" for each object.
func (o Objects) Names() []string {
	names := make([]string, len(o))
	for i, object := range o {
		names[i] = object.GetKind() + "/" + object.GetName()
	}
	return names
}

// JSON is input for kubectl.
func (o Objects) JSON() string {
	var text strings.Builder
	for _, object := range o {
		_ = unstructured.UnstructuredJSONScheme.Encode(object, &text) // What was parsed can be encoded.
	}
	return text.String()
}

// Get returns the first object whose "Kind/name" starts with prefix. A field that T lacks is an error.
func Get[T any](objects Objects, prefix string) (*T, error) {
	at := slices.IndexFunc(objects.Names(), func(name string) bool { return strings.HasPrefix(name, prefix) })
	if at < 0 {
		return nil, fmt.Errorf("there is no %s among %v", prefix, objects.Names())
	}
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(objects[at].Object, typed, true)
}

// Must is for a value that a test cannot go on without. Its panic fails the spec.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
