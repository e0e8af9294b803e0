package gitops

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gobwas/glob"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/posture-operator/posture/internal/files/gitops/jsonnet"
	"github.com/posture-operator/posture/internal/files/object"
)

type directoryOptions struct {
	Recurse          bool
	Include, Exclude string
	Jsonnet          struct {
		ExtVars, TLAs []jsonnet.Variable
		Libs          []string
	}
}

func (a *application) followDirectory(source argoSource, result *Deployment) error {
	options := cmp.Or(source.Directory, &directoryOptions{})
	names, err := options.files(result.Path)
	if err != nil {
		return err
	}
	for _, name := range names {
		resolved, err := within(result.Tree, result.Path, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		switch {
		case a.passesOver(name, resolved):
		case filepath.Ext(name) != ".jsonnet":
			result.Manifests = append(result.Manifests, resolved)
		default:
			request, err := a.jsonnetRequest(source, options, name, result)
			if err != nil {
				return err
			}
			result.Jsonnet = append(result.Jsonnet, request)
		}
	}
	return nil
}

// files returns the names of those that the options select in a directory.
func (o *directoryOptions) files(dir string) ([]string, error) {
	include, err := glob.Compile(cmp.Or(o.Include, "*"))
	if err != nil {
		return nil, fmt.Errorf("include: %w", err)
	}
	exclude, err := glob.Compile(o.Exclude)
	if err != nil {
		return nil, fmt.Errorf("exclude: %w", err)
	}
	var names []string
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() && (!o.Recurse || entry.Name() == ".git") {
			return fs.SkipDir
		}
		isManifest := !entry.IsDir() && (isManifestName(name) || filepath.Ext(name) == ".jsonnet")
		if isManifest && include.Match(name) && (o.Exclude == "" || !exclude.Match(name)) {
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("its path cannot be read as a directory: %w", err)
	}
	return names, nil
}

// passesOver is true of a link that leads to no file, of a file that asks to be skipped, and of other programs' YAML.
func (a *application) passesOver(name, resolved string) bool {
	info, err := os.Stat(resolved)
	if err != nil || info.IsDir() {
		return err == nil || errors.Is(err, fs.ErrNotExist)
	}
	raw, unreadable := a.ReadFile(resolved)
	text, notText := object.ToText(name, raw)
	if unreadable != nil || notText != nil {
		return false // Whoever reads its objects reports that.
	}
	isYAML := slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name))
	return bytes.Contains(text.Text, []byte("+argocd:skip-file-rendering")) || isYAML && isOtherYAML(text.Text)
}

// isOtherYAML is true of a text that does not start with an object, and lacks a key that manifests have.
func isOtherYAML(text []byte) bool {
	lacks := func(key string) bool { return !bytes.Contains(text, []byte(key)) }
	if !slices.ContainsFunc([]string{"apiVersion:", "kind:", "metadata:"}, lacks) || object.CheckAliases("", text) != nil {
		return false
	}
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096)
	var first *metav1.TypeMeta
	for first == nil {
		if decoder.Decode(&first) != nil {
			// A manifest with a fault may be one that is meant to be deployed.
			return lacks("kind")
		}
	}
	return first.Kind == ""
}

func (a *application) jsonnetRequest(
	source argoSource, options *directoryOptions, name string, result *Deployment,
) (*jsonnet.Request, error) {
	expand := func(variables []jsonnet.Variable) []jsonnet.Variable {
		variables = slices.Clone(variables)
		for i := range variables {
			variables[i].Value = a.expand(source, variables[i].Value)
		}
		return variables
	}
	request := &jsonnet.Request{
		File: filepath.Join(result.Path, name), Tree: result.Tree, Libraries: []string{result.Path},
		ExtVars: expand(options.Jsonnet.ExtVars), TLAs: expand(options.Jsonnet.TLAs),
	}
	for _, library := range options.Jsonnet.Libs {
		dir, err := within(result.Tree, result.Tree, library)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		request.Libraries = append(request.Libraries, dir)
	}
	return request, nil
}
