package gitops

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// InCluster is Argo CD's name for the cluster that it runs in.
const InCluster = "in-cluster"

const inClusterServer = "https://kubernetes.default.svc"

type applicationSpec struct {
	Project     string
	Destination struct{ Server, Name, Namespace string }
	Source      json.RawMessage
	Sources     []json.RawMessage
	SyncPolicy  struct {
		SyncOptions              []string
		ManagedNamespaceMetadata *metadata
	}
}

type argoSource struct {
	RepoURL, TargetRevision, Path, Chart, Ref string

	Helm      *helmOptions
	Kustomize *kustomizeOptions
	Directory *directoryOptions
	Plugin    *struct{ Name string }

	// field is where it stands in its Application, and json is its text.
	field fieldpath.Path
	json  []byte
}

type kustomizeOptions struct {
	Namespace, NamePrefix, NameSuffix string
	CommonLabels, CommonAnnotations   map[string]string
	Images, Components                []string
	IgnoreMissingComponents           bool
	Patches                           []patch
}

type directoryOptions struct {
	Recurse          bool
	Include, Exclude string
}

// application is one that is being followed.
type application struct {
	*Follower
	deployer

	spec    applicationSpec
	sources []argoSource
}

func (f *Follower) followApplication(ctx context.Context, d deployer) []Deployment {
	base := f.newDeployment(d)
	a := application{Follower: f, deployer: d}
	if err := a.decode(); err != nil {
		return []Deployment{base.failed(err)}
	}
	base.Destination = f.destinationOf(a.spec)
	base.Namespace = a.spec.Destination.Namespace
	var all []Deployment
	for _, source := range a.sources {
		if source.Ref != "" && source.Path == "" && source.Chart == "" {
			continue
		}
		one := base
		one.Place = func() object.Place { return d.find(source.field.Child("helm")) }
		one.Problem = a.followSource(ctx, source, &one)
		all = append(all, one)
	}
	managed := a.spec.SyncPolicy.ManagedNamespaceMetadata
	if managed != nil && base.Namespace != "" && slices.Contains(a.spec.SyncPolicy.SyncOptions, "CreateNamespace=true") {
		managed.Name = base.Namespace
		base.Made, _ = json.Marshal(map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": managed})
		base.Place = func() object.Place { return d.find("/spec/syncPolicy/managedNamespaceMetadata") }
		all = append(all, base)
	}
	return all
}

func (a *application) decode() error {
	var err error
	a.spec, err = specOf[applicationSpec](a.json)
	if err != nil {
		return err
	}
	for i, text := range a.spec.Sources {
		a.sources = append(a.sources, argoSource{field: fieldpath.New("spec", "sources").Index(i), json: text})
	}
	if len(a.sources) == 0 && len(a.spec.Source) > 0 {
		a.sources = []argoSource{{field: "/spec/source", json: a.spec.Source}}
	}
	if len(a.sources) == 0 {
		return errors.New("it names no source")
	}
	for i := range a.sources {
		if err := json.Unmarshal(a.sources[i].json, &a.sources[i]); err != nil {
			return fmt.Errorf("%s: %w", a.sources[i].field, err)
		}
	}
	return nil
}

// destinationOf prefers a cluster's name to its URL, so that the two spellings are one destination.
func (f *Follower) destinationOf(spec applicationSpec) string {
	name, server := spec.Destination.Name, strings.TrimSuffix(spec.Destination.Server, "/")
	for _, known := range f.knownClusters() {
		if name == "" && known.server == server || name == known.name {
			name, server = known.name, known.server
		}
	}
	if name == InCluster || strings.HasPrefix(server, inClusterServer) {
		return f.Destination
	}
	return cmp.Or(name, server, f.Destination)
}

func (a *application) followSource(ctx context.Context, source argoSource, result *Deployment) error {
	if err := a.locate(ctx, source, result); err != nil {
		return err
	}
	if source.Chart != "" {
		return a.followChart(ctx, source, result)
	}
	source, err := a.withOverrides(source, result.Path)
	if err != nil {
		return err
	}
	_, notChart := os.Stat(filepath.Join(result.Path, "Chart.yaml"))
	switch {
	case source.Plugin != nil:
		// What the plugin reads is not known, so the directory is still judged on its own.
		result.Path = ""
		const cause = "posture runs no plugin: pipe what it prints into -f -"
		return &object.Gap{What: strings.TrimSpace("the plugin " + source.Plugin.Name), Cause: cause}
	case source.Helm != nil:
		return a.followChart(ctx, source, result)
	case source.Kustomize != nil:
		return a.followOverlay(source, result)
	case source.Directory != nil && *source.Directory != directoryOptions{}:
		return a.followDirectory(*source.Directory, result)
	case kustomize.HasFile(result.Path):
		return a.followOverlay(source, result)
	case notChart == nil:
		return a.followChart(ctx, source, result)
	default:
		return a.followDirectory(directoryOptions{}, result)
	}
}

// locate sets the tree and the path of a source.
func (a *application) locate(ctx context.Context, source argoSource, result *Deployment) (err error) {
	if source.Chart != "" {
		repository := source.RepoURL
		if !strings.Contains(repository, "://") {
			repository = "oci://" + repository
		}
		result.Path, err = a.Sources.Cache.Chart(ctx, repository, source.Chart, source.TargetRevision)
		return err
	}
	result.Tree, err = a.treeOf(ctx, source)
	if err != nil {
		return err
	}
	result.Path, err = within(result.Tree, result.Tree, source.Path)
	return err
}

func (a *application) treeOf(ctx context.Context, source argoSource) (string, error) {
	if !strings.HasPrefix(source.RepoURL, "oci://") {
		return a.Sources.Git(ctx, source.RepoURL, source.TargetRevision)
	}
	tree, err := a.Sources.Cache.OCIFiles(ctx, source.RepoURL, ociVersion(source.TargetRevision))
	// A chart's archive has a directory of its name at the top.
	chart := filepath.Join(tree, filepath.Base(source.RepoURL))
	if _, notChart := os.Stat(filepath.Join(chart, "Chart.yaml")); err == nil && notChart == nil {
		return chart, nil
	}
	return tree, err
}

// withOverrides merges in the files by which a repository overrides the options of its Applications.
func (a *application) withOverrides(source argoSource, dir string) (argoSource, error) {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + filepath.Base(a.Name) + ".yaml"} {
		text, err := a.ReadFile(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			source, err = source.merged(name, text)
		}
		if err != nil {
			return source, fmt.Errorf("%s: %w", name, err)
		}
	}
	return source, nil
}

func (s argoSource) merged(name string, override []byte) (argoSource, error) {
	if err := object.CheckAliases(name, override); err != nil {
		return s, err
	}
	override, err := yaml.YAMLToJSON(override)
	if err != nil || string(override) == "null" {
		return s, err
	}
	merged := argoSource{field: s.field}
	merged.json, err = jsonpatch.MergePatch(s.json, override)
	if err != nil {
		return s, err
	}
	err = json.Unmarshal(merged.json, &merged)
	return merged, err
}

func (a *application) followOverlay(source argoSource, result *Deployment) error {
	if !kustomize.HasFile(result.Path) {
		return fmt.Errorf("%s has no kustomization file", source.Path)
	}
	options := cmp.Or(source.Kustomize, &kustomizeOptions{})
	patches, err := a.patchesAt(a.deployer, source.field.Child("kustomize", "patches"), options.Patches)
	result.Overlay = &kustomize.Amendment{
		Namespace: options.Namespace, NamePrefix: options.NamePrefix, NameSuffix: options.NameSuffix,
		Labels: options.CommonLabels, Annotations: options.CommonAnnotations, Patches: patches,
	}
	for _, component := range options.Components {
		_, err := within(result.Tree, result.Path, component)
		if !errors.Is(err, fs.ErrNotExist) || !options.IgnoreMissingComponents {
			result.Overlay.Components = append(result.Overlay.Components, component)
		}
	}
	for _, image := range options.Images {
		result.Overlay.Images = append(result.Overlay.Images, parseImage(image))
	}
	return err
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

func (a *application) followDirectory(options directoryOptions, result *Deployment) error {
	include, err := glob.Compile(cmp.Or(options.Include, "*"))
	if err != nil {
		return fmt.Errorf("include: %w", err)
	}
	exclude, err := glob.Compile(options.Exclude)
	if err != nil {
		return fmt.Errorf("exclude: %w", err)
	}
	return filepath.WalkDir(result.Path, func(path string, entry os.DirEntry, err error) error {
		if err != nil || path == result.Path {
			return err
		}
		if entry.IsDir() && (!options.Recurse || entry.Name() == ".git") {
			return fs.SkipDir
		}
		below, _ := filepath.Rel(result.Path, path)
		below = filepath.ToSlash(below)
		isManifest := !entry.IsDir() && (isManifestName(path) || filepath.Ext(path) == ".jsonnet")
		if !isManifest || !include.Match(below) || options.Exclude != "" && exclude.Match(below) {
			return nil
		}
		resolved, err := within(result.Tree, result.Path, below)
		if err != nil {
			return err
		}
		text, _ := a.ReadFile(resolved) // Whoever reads its objects reports a failure.
		if !bytes.Contains(text, []byte("+argocd:skip-file-rendering")) {
			result.Manifests = append(result.Manifests, resolved)
		}
		return nil
	})
}
