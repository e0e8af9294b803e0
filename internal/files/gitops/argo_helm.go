package gitops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/files/fetch"
	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/object"
)

type helmOptions struct {
	ReleaseName, Namespace, KubeVersion string
	APIVersions, ValueFiles             []string
	Values                              string
	ValuesObject                        json.RawMessage
	Parameters                          []struct {
		Name, Value string
		ForceString bool
	}
	FileParameters []struct{ Name, Path string }

	IgnoreMissingValueFiles, SkipSchemaValidation, SkipTests bool
}

func ociVersion(revision string) fetch.OCIVersion {
	switch {
	case strings.HasPrefix(revision, "sha256:"):
		return fetch.OCIVersion{Digest: revision}
	case strings.ContainsAny(revision, "*^~<>= "):
		return fetch.OCIVersion{Range: revision}
	default:
		return fetch.OCIVersion{Tag: revision}
	}
}

// followChart gives the values in Argo CD's order: the files, then valuesObject or else values, then the parameters.
func (a *application) followChart(ctx context.Context, source argoSource, result *Deployment) error {
	options, field := cmp.Or(source.Helm, &helmOptions{}), source.field.Child("helm")
	release := &Release{
		Release: helm.Release{
			Name:      cmp.Or(options.ReleaseName, a.Name),
			Namespace: cmp.Or(options.Namespace, result.Namespace, "default"),
		},
		Capabilities: helm.Capabilities{KubeVersion: options.KubeVersion, APIVersions: options.APIVersions},
		SkipsSchema:  options.SkipSchemaValidation,
		SkipsTests:   options.SkipTests,
	}
	result.Chart = release
	for _, name := range options.ValueFiles {
		layer, err := a.valuesFile(ctx, source, name, result)
		if errors.Is(err, fs.ErrNotExist) && options.IgnoreMissingValueFiles {
			continue
		}
		if err != nil {
			return err
		}
		release.Values = append(release.Values, layer)
	}
	release.HasNoValues = source.Chart == "" && len(release.Values)+len(options.ValuesObject)+len(options.Values) == 0
	switch {
	case len(options.ValuesObject) == 0 && options.Values != "":
		release.Values = append(release.Values, a.textValues(a.deployer.find(field.Child("values")), options.Values))
	case len(options.ValuesObject) > 0 || len(release.Values) == 0:
		release.Values = append(release.Values, a.inlineValues(field.Child("valuesObject"), options.ValuesObject))
	}
	last := release.Values[len(release.Values)-1]
	if last.Find != nil {
		result.Place = func() object.Place { return last.Find(nil) }
	}
	parameters, err := a.parameters(ctx, source, result)
	release.Values = append(release.Values, parameters...)
	return err
}

var bareComma = regexp.MustCompile(`([^\\]),`)

// parameters returns them in the order in which Helm applies its flags.
func (a *application) parameters(
	ctx context.Context, source argoSource, result *Deployment,
) ([]helm.ValuesLayer, error) {
	if source.Helm == nil {
		return nil, nil
	}
	var layers []helm.ValuesLayer
	field := source.field.Child("helm")
	for i, parameter := range source.Helm.Parameters {
		value := a.expand(source, parameter.Value)
		if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
			value = bareComma.ReplaceAllString(value, `$1\,`)
		}
		syntax := helm.Set
		if parameter.ForceString {
			syntax = helm.SetString
		}
		at := a.deployer.find(field.Child("parameters").Index(i))
		layers = append(layers, setValue(at, syntax, parameter.Name, value))
	}
	for i, parameter := range source.Helm.FileParameters {
		file, err := a.valuesFile(ctx, source, parameter.Path, result)
		if err != nil {
			return nil, err
		}
		at := a.deployer.find(field.Child("fileParameters").Index(i))
		layers = append(layers, setValue(at, helm.SetLiteral, parameter.Name, string(file.Text)))
	}
	slices.SortStableFunc(layers, func(a, b helm.ValuesLayer) int { return cmp.Compare(a.Syntax, b.Syntax) })
	return layers, nil
}

// valuesFile reads a file of the chart's repository, of the source that a $ref names, or at a URL.
func (a *application) valuesFile(
	ctx context.Context, source argoSource, name string, result *Deployment,
) (helm.ValuesLayer, error) {
	first, rest, _ := strings.Cut(name, "/")
	for _, other := range a.sources {
		if other.Ref != "" && first == "$"+other.Ref {
			tree, err := a.treeOf(ctx, other)
			if err != nil {
				return helm.ValuesLayer{}, err
			}
			return a.fileValues(tree, tree, a.expand(source, rest))
		}
	}
	if strings.HasPrefix(first, "$") && !strings.Contains(first, "ARGOCD_") {
		return helm.ValuesLayer{}, fmt.Errorf("no source has the ref of %s", name)
	}
	name = a.expand(source, name)
	switch {
	case first == "https:" || first == "http:":
		copied, err := a.Sources.Cache.File(ctx, name)
		if err != nil {
			return helm.ValuesLayer{}, err
		}
		return a.fileValues(copied, copied, "")
	case strings.HasSuffix(first, ":"):
		return helm.ValuesLayer{}, &object.Gap{What: name, Cause: "only a plugin of Helm's can read it"}
	case source.Chart != "":
		return a.archivedValues(result.Path, name)
	case first == "":
		return a.fileValues(result.Tree, result.Tree, name)
	default:
		return a.fileValues(result.Tree, result.Path, name)
	}
}

// expand fills in the variables of Argo CD's build environment.
func (a *application) expand(source argoSource, text string) string {
	variables := map[string]string{
		"$":                                 "$",
		"ARGOCD_APP_NAME":                   a.Name,
		"ARGOCD_APP_NAMESPACE":              a.spec.Destination.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           a.spec.Project,
		"ARGOCD_APP_SOURCE_PATH":            source.Path,
		"ARGOCD_APP_SOURCE_REPO_URL":        source.RepoURL,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": source.TargetRevision,
	}
	return os.Expand(text, func(name string) string {
		// The commit is not known, and a chart may need it to be some text.
		if strings.HasPrefix(name, "ARGOCD_APP_REVISION") {
			return "unknown"
		}
		return variables[name]
	})
}
