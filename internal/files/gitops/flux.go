package gitops

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/object"
)

// kubeConfig sends what Flux deploys to another cluster.
type kubeConfig struct {
	SecretRef, ConfigMapRef struct{ Name string }
}

func (k kubeConfig) destination(own string) string {
	return cmp.Or(k.SecretRef.Name, k.ConfigMapRef.Name, own)
}

type kustomizationSpec struct {
	SourceRef                               reference
	Path                                    string
	TargetNamespace, NamePrefix, NameSuffix string
	Patches                                 []patch
	Components                              []string
	IgnoreMissingComponents                 bool
	Images                                  []types.Image
	CommonMetadata                          metadata
	PostBuild                               *postBuild
	KubeConfig                              kubeConfig
	olderPatches
}

// olderPatches are fields that Flux has removed from its API.
type olderPatches struct {
	PatchesStrategicMerge, PatchesJSON6902 []struct{}
}

func (p olderPatches) check() error {
	if len(p.PatchesStrategicMerge)+len(p.PatchesJSON6902) > 0 {
		return errors.New("patchesStrategicMerge and patchesJson6902 are no longer in Flux's API: use patches")
	}
	return nil
}

func (f *Follower) followKustomization(ctx context.Context, d deployer) Deployment {
	result := f.newDeployment(d)
	spec, err := specOf[kustomizationSpec](d.json)
	if err != nil {
		return result.failed(err)
	}
	result.Destination = spec.KubeConfig.destination(f.Destination)
	result.common = spec.CommonMetadata
	source, err := f.artifact(ctx, spec.SourceRef.from(d.Namespace))
	if err != nil {
		return result.failed(err)
	}
	source, result.Path, err = f.resolve(ctx, source, spec.Path)
	if err != nil {
		return result.failed(err)
	}
	result.Tree = source.tree
	result.Overlay, err = f.amendmentOf(d, spec, source, result.Path)
	if err == nil && spec.PostBuild != nil {
		result.Variables, err = f.variablesOf(d, spec.PostBuild)
	}
	return result.failed(err)
}

func (f *Follower) amendmentOf(
	d deployer, spec kustomizationSpec, source artifact, dir string,
) (*kustomize.Amendment, error) {
	patches, err := f.patchesAt(d, "/spec/patches", spec.Patches)
	if err := cmp.Or(err, spec.check()); err != nil {
		return nil, err
	}
	a := &kustomize.Amendment{
		Namespace: spec.TargetNamespace, NamePrefix: spec.NamePrefix, NameSuffix: spec.NameSuffix,
		Images: spec.Images, Patches: patches,
	}
	for _, component := range spec.Components {
		_, err := within(source.tree, dir, component)
		if errors.Is(err, fs.ErrNotExist) && spec.IgnoreMissingComponents {
			continue
		}
		if err != nil {
			return nil, err
		}
		a.Components = append(a.Components, component)
	}
	if kustomize.HasFile(dir) {
		return a, nil
	}
	a.IsWhole = true
	a.Resources, err = f.scan(source, dir)
	return a, err
}

// Bootstrap looks among some objects for what `flux bootstrap` writes: a source and a Kustomization, both named
// flux-system, of which the second deploys the file that holds them. It returns the source's URL, and the directory
// that is deployed. The work tree is then that repository.
func Bootstrap(objects []object.Object, tree, file string) (address, dir string) {
	for _, o := range objects {
		if o.Name != ownSource {
			continue
		}
		if o.Type() == FluxKustomization {
			spec, _ := specOf[kustomizationSpec](o.JSON())
			dir, _ = within(tree, tree, spec.Path)
		} else if o.Type() == "gitrepository.source.toolkit.fluxcd.io" {
			spec, _ := specOf[gitSpec](o.JSON())
			address = spec.URL
		}
	}
	if dir == "" || !IsWithin(dir, file) {
		return "", ""
	}
	return address, dir
}
