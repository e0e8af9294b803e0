package gitops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/posture-operator/posture/internal/files/fetch"
	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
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

	IgnoreMissingValueFiles, SkipSchemaValidation, SkipTests, SkipCRDs bool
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
	options := cmp.Or(source.Helm, &helmOptions{})
	release := &Release{
		Release: helm.Release{
			Name:      cmp.Or(options.ReleaseName, a.Name),
			Namespace: cmp.Or(options.Namespace, result.Namespace, "default"),
		},
		Capabilities: helm.Capabilities{KubeVersion: plainVersion(options.KubeVersion), APIVersions: options.APIVersions},
		SkipsSchema:  options.SkipSchemaValidation, SkipsTests: options.SkipTests, SkipsCRDs: options.SkipCRDs,
		// Argo CD runs Helm 3's `helm template` for every sync.
		IsNeverUpgraded: true, HasNullsOfHelm3: true,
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
	hasObject := len(options.ValuesObject) > 0 && string(options.ValuesObject) != "null"
	release.HasNoValues = source.Chart == "" && len(release.Values) == 0 && !hasObject && options.Values == ""
	switch {
	case !hasObject && options.Values != "":
		release.Values = append(release.Values, a.textValues(a.findIn(source, "/helm/values"), options.Values))
	case hasObject || len(release.Values) == 0:
		const field fieldpath.Path = "/helm/valuesObject"
		layer := a.inlineValues(source.field+field, options.ValuesObject)
		layer.Find = func(path []string) object.Place { return a.findIn(source, field.Child(path...)) }
		release.Values = append(release.Values, layer)
	}
	last := release.Values[len(release.Values)-1]
	if last.Find != nil {
		result.Place = func() object.Place { return last.Find(nil) }
	}
	parameters, err := a.parameters(ctx, source, result)
	release.Values = append(release.Values, parameters...)
	return err
}

// These make a text one value for Helm's --set. In a parameter, a person may have escaped a comma already.
var (
	escapeCommas = strings.NewReplacer(`\,`, `\,`, `,`, `\,`)
	escapeAll    = strings.NewReplacer(`\`, `\\`, `,`, `\,`, `{`, `\{`)
)

// parameters returns them in the order in which Helm applies its flags.
func (a *application) parameters(
	ctx context.Context, source argoSource, result *Deployment,
) ([]helm.ValuesLayer, error) {
	if source.Helm == nil {
		return nil, nil
	}
	var layers []helm.ValuesLayer
	for i, parameter := range source.Helm.Parameters {
		value := a.expand(source, parameter.Value)
		if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
			value = escapeCommas.Replace(value)
		}
		syntax := helm.Set
		if parameter.ForceString {
			syntax = helm.SetString
		}
		at := a.findIn(source, fieldpath.New("helm", "parameters").Index(i))
		layers = append(layers, setValue(at, syntax, parameter.Name, value))
	}
	for i, parameter := range source.Helm.FileParameters {
		file, err := a.valuesFile(ctx, source, parameter.Path, result)
		if err != nil {
			return nil, err
		}
		at := a.findIn(source, fieldpath.New("helm", "fileParameters").Index(i))
		layers = append(layers, setValue(at, helm.SetString, parameter.Name, escapeAll.Replace(string(file.Text))))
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
	layer, err := a.ownValuesFile(ctx, source, a.expand(source, name), result)
	// Argo CD takes a ref that no source has for a variable that is empty.
	if errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(first, "$") && !strings.Contains(first, "ARGOCD_") {
		err = fmt.Errorf("no source has the ref %s: %w", first, err)
	}
	return layer, err
}

func (a *application) ownValuesFile(
	ctx context.Context, source argoSource, name string, result *Deployment,
) (helm.ValuesLayer, error) {
	first, _, _ := strings.Cut(name, "/")
	switch {
	case first == "https:" || first == "http:":
		copied, err := a.Sources.Cache.File(ctx, name)
		if err != nil {
			return helm.ValuesLayer{}, err
		}
		return a.fileValues(copied, copied, "")
	case strings.HasSuffix(first, ":"):
		return helm.ValuesLayer{}, &object.Gap{What: name, Cause: "only a plugin of Helm's can read it"}
	case first == "" && source.Chart == "":
		return a.fileValues(result.Tree, result.Tree, name)
	default:
		return a.fileBeside(source, strings.TrimPrefix(name, "/"), result)
	}
}

// plainVersion drops a suffix such as -eks, which would make a chart take the version for a pre-release.
func plainVersion(kubeVersion string) string {
	parsed, err := version.ParseGeneric(kubeVersion)
	if err != nil {
		return kubeVersion
	}
	return parsed.String()
}
