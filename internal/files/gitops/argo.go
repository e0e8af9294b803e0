package gitops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// InCluster is Argo CD's name for the cluster that it runs in.
const InCluster = "in-cluster"

const inClusterServer = "https://kubernetes.default.svc"

type applicationSpec struct {
	Project        string
	Destination    struct{ Server, Name, Namespace string }
	Source         json.RawMessage
	Sources        []json.RawMessage
	SourceHydrator *struct{}
	SyncPolicy     struct {
		SyncOptions              []string
		ManagedNamespaceMetadata *metadata
	}
}

type argoSource struct {
	RepoURL, TargetRevision, Path, Chart, Ref string
	sourceOptions

	// field is where it stands in its Application, and json is its text with the overrides.
	field     fieldpath.Path
	json      []byte
	overrides []*object.Document
}

// sourceOptions say how a source is rendered. With none of them, its files tell.
type sourceOptions struct {
	Helm      *helmOptions
	Kustomize *kustomizeOptions
	Directory *directoryOptions
	Plugin    *struct{ Name string }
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
	base.Namespace, base.skips = a.spec.Destination.Namespace, argoCDSkips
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
	if a.spec.SourceHydrator != nil {
		const cause = "it deploys a branch that Argo CD writes: give a checkout of that branch with -f"
		return &object.Gap{What: "sourceHydrator", Cause: cause}
	}
	for i, text := range a.spec.Sources {
		a.sources = append(a.sources, argoSource{field: fieldpath.New("spec", "sources").Index(i), json: text})
	}
	if len(a.sources) == 0 && len(a.spec.Source) > 0 {
		a.sources = []argoSource{{field: "/spec/source", json: withoutEmptyOptions(a.spec.Source)}}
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

// withoutEmptyOptions drops those that say nothing, such as `helm: {}`. Argo CD does so for source, but not sources.
func withoutEmptyOptions(source []byte) []byte {
	var written map[string]json.RawMessage
	if json.Unmarshal(source, &written) != nil {
		return source
	}
	for _, key := range []string{"helm", "kustomize", "directory"} {
		var options fields
		if json.Unmarshal(written[key], &options) == nil && len(withoutEmpty(options)) == 0 {
			delete(written, key)
		}
	}
	text, _ := json.Marshal(written) // It came from JSON.
	return text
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
	source, err := a.withOverrides(source, result)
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
	case source.isAmbiguous():
		return errors.New("its source has more than one of helm, kustomize and directory: keep one")
	case source.Helm != nil, source.Chart != "":
		return a.followChart(ctx, source, result)
	case source.Directory != nil:
		return a.followDirectory(source, result)
	case source.Kustomize != nil, kustomize.HasFile(result.Path):
		return a.followOverlay(source, result)
	case notChart == nil:
		return a.followChart(ctx, source, result)
	default:
		return a.followDirectory(source, result)
	}
}

func (o sourceOptions) isAmbiguous() bool {
	return o.Helm != nil && (o.Kustomize != nil || o.Directory != nil) || o.Kustomize != nil && o.Directory != nil
}

// expand fills in the variables of Argo CD's build environment.
func (a *application) expand(source argoSource, text string) string {
	// The commit is not known, and a chart may need it to be some text.
	const commit = "unknown"
	variables := map[string]string{
		"$":                                 "$",
		"ARGOCD_APP_NAME":                   a.Name,
		"ARGOCD_APP_NAMESPACE":              a.spec.Destination.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           cmp.Or(a.spec.Project, "default"),
		"ARGOCD_APP_REVISION":               commit,
		"ARGOCD_APP_REVISION_SHORT":         commit,
		"ARGOCD_APP_REVISION_SHORT_8":       commit,
		"ARGOCD_APP_SOURCE_PATH":            source.Path,
		"ARGOCD_APP_SOURCE_REPO_URL":        source.RepoURL,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": source.TargetRevision,
	}
	return os.Expand(text, func(name string) string { return variables[name] })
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
