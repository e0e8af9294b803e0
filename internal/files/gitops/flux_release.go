package gitops

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

type releaseSpec struct {
	Chart                        struct{ Spec chartSpec }
	ChartRef                     *reference
	ReleaseName, TargetNamespace string
	Values                       json.RawMessage
	ValuesFrom                   []valuesReference
	PostRenderers                []struct {
		Kustomize struct {
			Patches []patch
			Images  []types.Image
			olderPatches
		}
	}
	PostRenderStrategy string
	Install            struct{ DisableSchemaValidation bool }
	KubeConfig         kubeConfig
}

type chartSpec struct {
	Chart, Version           string
	SourceRef                reference
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
}

type valuesReference struct {
	Kind, Name, ValuesKey, TargetPath string
	Optional, Literal                 bool
}

func (f *Follower) followRelease(ctx context.Context, d deployer) Deployment {
	result := f.newDeployment(d)
	result.Place = func() object.Place { return d.find("/spec/values") }
	spec, err := specOf[releaseSpec](d.json)
	if err != nil {
		return result.failed(err)
	}
	result.Destination = spec.KubeConfig.destination(f.Destination)
	result.Namespace = cmp.Or(spec.TargetNamespace, d.Namespace, f.Namespace)
	release := &Release{
		Release:          helm.Release{Name: spec.releaseName(d.Name), Namespace: result.Namespace},
		SkipsSchema:      spec.Install.DisableSchemaValidation,
		PostRendersHooks: spec.PostRenderStrategy != "" && spec.PostRenderStrategy != "nohooks",
	}
	result.Chart = release
	if err := f.findChart(ctx, d, spec, &result); err != nil {
		return result.failed(err)
	}
	values, err := f.releaseValues(d, spec)
	if err != nil {
		return result.failed(err)
	}
	release.Values = append(release.Values, values...)
	for i, renderer := range spec.PostRenderers {
		list := fieldpath.New("spec", "postRenderers").Index(i).Child("kustomize", "patches")
		patches, err := f.patchesAt(d, list, renderer.Kustomize.Patches)
		if err := cmp.Or(err, renderer.Kustomize.check()); err != nil {
			return result.failed(err)
		}
		amendment := &kustomize.Amendment{Patches: patches, Images: renderer.Kustomize.Images}
		release.PostRenderers = append(release.PostRenderers, amendment)
	}
	return result
}

// releaseName shortens a name that is too long for Helm, as Flux does.
func (s releaseSpec) releaseName(name string) string {
	if s.TargetNamespace != "" {
		name = s.TargetNamespace + "-" + name
	}
	name = cmp.Or(s.ReleaseName, name)
	if len(name) <= 53 {
		return name
	}
	return fmt.Sprintf("%s-%.6x", name[:40], sha256.Sum256([]byte(name)))
}

// findChart sets the path of a release's chart, and the values that take the place of its own.
func (f *Follower) findChart(ctx context.Context, d deployer, spec releaseSpec, result *Deployment) error {
	if spec.ChartRef == nil {
		return f.findChartOf(ctx, spec.Chart.Spec, d.Namespace, result)
	}
	ref := spec.ChartRef.from(d.Namespace)
	if ref.Kind == "ExternalArtifact" {
		return f.findChartOf(ctx, chartSpec{Chart: ".", SourceRef: ref}, d.Namespace, result)
	}
	source, err := f.find(ref.Kind, ref.Namespace, ref.Name)
	if err != nil {
		return err
	}
	if ref.Kind == "HelmChart" {
		chart, err := specOf[chartSpec](source.JSON())
		if err != nil {
			return err
		}
		return f.findChartOf(ctx, chart, ref.Namespace, result)
	}
	oci, err := specOf[ociSpec](source.JSON())
	if err != nil {
		return err
	}
	result.Path, err = f.Sources.Cache.OCIChart(ctx, oci.URL, oci.Ref)
	return err
}

func (f *Follower) findChartOf(ctx context.Context, spec chartSpec, namespace string, result *Deployment) error {
	read, err := f.locateChart(ctx, spec, spec.SourceRef.from(namespace), result)
	if err != nil {
		return err
	}
	result.Chart.DropsDefaults = len(spec.ValuesFiles) > 0
	for _, name := range spec.ValuesFiles {
		layer, err := read(name)
		if errors.Is(err, fs.ErrNotExist) && spec.IgnoreMissingValuesFiles {
			continue
		}
		if err != nil {
			return err
		}
		result.Chart.Values = append(result.Chart.Values, layer)
	}
	return nil
}

// locateChart returns the function that reads an entry of valuesFiles.
func (f *Follower) locateChart(
	ctx context.Context, spec chartSpec, ref reference, result *Deployment,
) (func(name string) (helm.ValuesLayer, error), error) {
	if ref.Kind != "HelmRepository" {
		source, err := f.artifact(ctx, ref)
		if err != nil {
			return nil, err
		}
		result.Tree = source.tree
		result.Path, err = source.resolve(spec.Chart)
		return func(name string) (helm.ValuesLayer, error) { return f.fileValues(source.tree, source.top, name) }, err
	}
	source, err := f.find(ref.Kind, ref.Namespace, ref.Name)
	if err != nil {
		return nil, err
	}
	repository, err := specOf[struct{ URL string }](source.JSON())
	if err != nil {
		return nil, err
	}
	result.Path, err = f.Sources.Cache.Chart(ctx, repository.URL, spec.Chart, spec.Version)
	return func(name string) (helm.ValuesLayer, error) { return f.archivedValues(result.Path, name) }, err
}

// releaseValues returns the layers in Flux's order: those of valuesFrom, the release's own, and then the single values
// that have a targetPath.
func (f *Follower) releaseValues(d deployer, spec releaseSpec) ([]helm.ValuesLayer, error) {
	var whole, single []helm.ValuesLayer
	for _, from := range spec.ValuesFrom {
		source, isFound, err := f.findData(from.Kind, d.Namespace, from.Name, from.Optional)
		if err != nil {
			return nil, err
		}
		if !isFound {
			continue
		}
		found, err := from.entryIn(source)
		if err != nil {
			return nil, err
		}
		at := source.Source.Find(found.field)
		if from.TargetPath == "" {
			whole = append(whole, f.textValues(at, found.text))
		} else {
			single = append(single, from.singleValue(at, found.text))
		}
	}
	return slices.Concat(whole, []helm.ValuesLayer{d.inlineValues("/spec/values", spec.Values)}, single), nil
}

// placeholderLine matches a value that is nothing but a variable.
var placeholderLine = regexp.MustCompile(`(?m)(?:^|: |- )["']?(\$\{\w+\})["']?\s*$`)

func (r valuesReference) entryIn(source object.Object) (entry, error) {
	entries, err := entriesOf(source)
	if err != nil {
		return entry{}, err
	}
	key := cmp.Or(r.ValuesKey, "values.yaml")
	found, hasKey := entries[key]
	placeholder := placeholderLine.FindStringSubmatch(found.text)
	switch {
	case !hasKey:
		return found, fmt.Errorf("%s %s has no key %s", r.Kind, r.Name, key)
	case found.isEncrypted():
		return found, &object.Gap{What: r.Kind + " " + r.Name, Cause: isEncrypted}
	case placeholder != nil:
		return found, fmt.Errorf("%s %s holds %s, whose value is not known", r.Kind, r.Name, placeholder[1])
	default:
		return found, nil
	}
}

// singleValue takes a value in quotes for a string.
func (r valuesReference) singleValue(at object.Place, text string) helm.ValuesLayer {
	if r.Literal {
		return setValue(at, helm.SetLiteral, r.TargetPath, text)
	}
	for _, quote := range []string{`"`, `'`} {
		if strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
			return setValue(at, helm.SetString, r.TargetPath, strings.Trim(text, quote))
		}
	}
	return setValue(at, helm.Set, r.TargetPath, text)
}
