package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

type kustomizeOptions struct {
	Namespace, NamePrefix, NameSuffix, KubeVersion string
	CommonLabels, CommonAnnotations                map[string]string
	Images, Components, APIVersions                []string
	Patches                                        []types.Patch
	Replicas                                       []struct {
		Name  string
		Count intstr.IntOrString
	}

	ForceCommonLabels, LabelWithoutSelector, LabelIncludeTemplates bool
	ForceCommonAnnotations, CommonAnnotationsEnvsubst              bool
	IgnoreMissingComponents                                        bool
}

func (a *application) followOverlay(source argoSource, result *Deployment) error {
	if !kustomize.HasFile(result.Path) {
		return fmt.Errorf("%s has no kustomization file", source.Path)
	}
	options := cmp.Or(source.Kustomize, &kustomizeOptions{})
	edits, badEdit := a.edits(source, options, result)
	patches, badPatch := a.patches(source, options.Patches)
	result.Overlay = &kustomize.Amendment{
		Namespace: options.Namespace, NamePrefix: options.NamePrefix, NameSuffix: options.NameSuffix,
		Edits: edits, Patches: patches,
	}
	return cmp.Or(badEdit, badPatch)
}

func (a *application) edits(source argoSource, options *kustomizeOptions, result *Deployment) (kustomize.Edits, error) {
	edits := kustomize.Edits{
		Labels: a.expandValues(source, options.CommonLabels), ForceLabels: options.ForceCommonLabels,
		WithoutSelector: options.LabelWithoutSelector, IncludeTemplates: options.LabelIncludeTemplates,
		Annotations: options.CommonAnnotations, ForceAnnotations: options.ForceCommonAnnotations,
		KubeVersion: plainVersion(options.KubeVersion), APIVersions: options.APIVersions,
	}
	if options.CommonAnnotationsEnvsubst {
		edits.Annotations = a.expandValues(source, options.CommonAnnotations)
	}
	for _, component := range options.Components {
		_, err := within(result.Tree, result.Path, component)
		if !errors.Is(err, fs.ErrNotExist) || !options.IgnoreMissingComponents {
			edits.Components = append(edits.Components, component)
		}
	}
	for _, image := range options.Images {
		edits.Images = append(edits.Images, parseImage(a.expand(source, image)))
	}
	for _, replica := range options.Replicas {
		count, err := strconv.ParseInt(replica.Count.String(), 10, 64)
		if err != nil {
			return edits, fmt.Errorf("the count %q of the replicas of %s is no number", replica.Count.String(), replica.Name)
		}
		edits.Replicas = append(edits.Replicas, types.Replica{Name: replica.Name, Count: count})
	}
	return edits, nil
}

func (a *application) expandValues(source argoSource, entries map[string]string) map[string]string {
	expanded := map[string]string{}
	for key, value := range entries {
		expanded[key] = a.expand(source, value)
	}
	return expanded
}

func (a *application) patches(source argoSource, patches []types.Patch) ([]kustomize.AddedPatch, error) {
	var all []kustomize.AddedPatch
	for i, p := range patches {
		if err := object.CheckAliases(a.At.File, []byte(p.Patch)); err != nil {
			return nil, err
		}
		field := fieldpath.New("kustomize", "patches").Index(i).Child("patch")
		span := sync.OnceValue(func() object.Span { return a.spanAt(a.findIn(source, field), p.Patch) })
		all = append(all, kustomize.AddedPatch{Text: p.Patch, Path: p.Path, Target: p.Target, Options: p.Options, Span: span})
	}
	return all, nil
}

// parseImage reads [OLD=]NAME[:TAG][@DIGEST].
func parseImage(text string) types.Image {
	old, name, isRenamed := strings.Cut(text, "=")
	if !isRenamed {
		name = text
	}
	var image types.Image
	name, image.Digest, _ = strings.Cut(name, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		name, image.NewTag = name[:colon], name[colon+1:]
	}
	image.Name = name
	if isRenamed {
		image.Name, image.NewName = old, name
	}
	return image
}
