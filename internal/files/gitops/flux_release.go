package gitops

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

type releaseSpec struct {
	Chart                                 struct{ Spec chartSpec }
	ChartRef                              *reference
	ReleaseName, TargetNamespace          string
	Values                                json.RawMessage
	ValuesFrom                            []valuesReference
	PostRenderers                         json.RawMessage
	PostRenderStrategy                    string
	CommonMetadata                        metadata
	Install, Upgrade, Rollback, Uninstall struct{ DisableHooks, DisableSchemaValidation bool }
	Test                                  struct{ Enable bool }
	KubeConfig                            kubeConfig
}

type postRenderer struct {
	Kustomize struct {
		Patches []patch
		Images  []types.Image
		olderPatches
	}
}

type chartSpec struct {
	Chart, Version           string
	SourceRef                reference
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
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
		PostRendersHooks: spec.PostRenderStrategy != "nohooks",
		PostRendererList: &Field{spec.PostRenderers, d.originsOf("/spec/postRenderers")},
	}
	result.Chart, result.common, result.skips = release, spec.CommonMetadata, spec.skipRule()
	if err := f.findChart(ctx, d, spec, &result); err != nil {
		return result.failed(err)
	}
	values, err := f.releaseValues(d, spec)
	if err != nil {
		return result.failed(err)
	}
	release.Values = append(release.Values, values...)
	release.PostRenderers, err = f.postRenderersOf(d)
	return result.failed(err)
}

func (f *Follower) postRenderersOf(d deployer) ([]*kustomize.Amendment, error) {
	spec, err := specOf[struct{ PostRenderers []postRenderer }](d.json)
	if err != nil {
		return nil, err
	}
	var all []*kustomize.Amendment
	for i, renderer := range spec.PostRenderers {
		list := fieldpath.New("spec", "postRenderers").Index(i).Child("kustomize", "patches")
		patches, err := f.patchesAt(d, list, renderer.Kustomize.Patches)
		if err := cmp.Or(err, renderer.Kustomize.check()); err != nil {
			return nil, err
		}
		all = append(all, &kustomize.Amendment{Patches: patches, Images: renderer.Kustomize.Images})
	}
	return all, nil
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
		holder, path, err := f.resolve(ctx, source, spec.Chart)
		if err == nil && f.leavesOut(holder, filepath.Join(path, "Chart.yaml")) {
			return nil, leftOut(spec.Chart)
		}
		result.Tree, result.Path = holder.tree, path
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
