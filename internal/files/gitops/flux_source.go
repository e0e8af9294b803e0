package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/files/fetch"
	"github.com/posture-operator/posture/internal/files/object"
)

// ownSource is the name of the source from which Flux itself is deployed.
const ownSource = "flux-system"

type reference struct {
	Kind, Namespace, Name string
}

// from returns the reference as an object in a namespace means it.
func (r reference) from(namespace string) reference {
	r.Namespace = cmp.Or(r.Namespace, namespace)
	return r
}

// artifact is the files of a Flux source.
type artifact struct {
	tree string
	// top is the directory of the tree at which its paths start.
	top string
	// ignore holds more rules like those of .sourceignore.
	ignore string
	// includes are copied into it from other sources of its namespace.
	includes      []include
	namespace     string
	hasSubmodules bool
}

type include struct {
	Repository       struct{ Name string }
	FromPath, ToPath string
}

func (i include) to() string { return cmp.Or(i.ToPath, i.Repository.Name) }

// resolve returns the real path of one of a source's, with the source that holds it.
func (f *Follower) resolve(ctx context.Context, source artifact, name string) (artifact, string, error) {
	for _, included := range slices.Backward(source.includes) {
		below, err := filepath.Rel(filepath.Join(source.top, included.to()), filepath.Join(source.top, name))
		if err != nil || !filepath.IsLocal(below) {
			continue
		}
		source, err = f.artifact(ctx, reference{"GitRepository", source.namespace, included.Repository.Name})
		if err != nil {
			return source, "", err
		}
		name = filepath.Join(included.FromPath, below)
		break
	}
	resolved, err := within(source.tree, source.top, name)
	if err == nil && f.leavesOut(source, resolved) {
		return source, "", leftOut(name)
	}
	return source, resolved, err
}

type gitSpec struct {
	URL, Ignore       string
	Ref               struct{ Commit, Name, Semver, Tag, Branch string }
	Include           []include
	RecurseSubmodules bool
}

type ociSpec struct {
	URL string
	Ref fetch.OCIVersion
}

func (f *Follower) artifact(ctx context.Context, ref reference) (artifact, error) {
	if ref.Name == "" {
		return artifact{}, errors.New("it names no source")
	}
	if ref.Kind == "ExternalArtifact" {
		return f.generatedArtifact(ctx, ref)
	}
	if _, isDefined := f.Cluster.Peek(ref.Kind, ref.Namespace, ref.Name); !isDefined && ref.Name == ownSource {
		return artifact{tree: f.Tree, top: f.Tree}, nil
	}
	source, err := f.find(ref.Kind, ref.Namespace, ref.Name)
	if err != nil {
		return artifact{}, err
	}
	switch ref.Kind {
	case "GitRepository":
		spec, err := specOf[gitSpec](source.JSON())
		if err != nil {
			return artifact{}, err
		}
		r := spec.Ref
		tree, err := f.Sources.Git(ctx, spec.URL, cmp.Or(r.Commit, r.Name, r.Semver, r.Tag, r.Branch, "master"))
		return artifact{
			tree: tree, top: tree, ignore: spec.Ignore,
			includes: spec.Include, namespace: ref.Namespace, hasSubmodules: spec.RecurseSubmodules,
		}, err
	case "OCIRepository":
		tree, err := f.ociFiles(ctx, source)
		return artifact{tree: tree, top: tree}, err
	case "Bucket":
		return f.bucketFiles(source)
	default:
		return artifact{}, fmt.Errorf("Flux takes no files from a %s", ref.Kind) //nolint:staticcheck // It is a name.
	}
}

// bucketFiles returns the copy of a bucket that --repo names.
func (f *Follower) bucketFiles(source object.Object) (artifact, error) {
	spec, err := specOf[struct{ Endpoint, BucketName, Ignore string }](source.JSON())
	if err != nil {
		return artifact{}, err
	}
	address := strings.TrimSuffix(spec.Endpoint, "/") + "/" + spec.BucketName
	tree := f.Sources.trees[identity(address)]
	if tree == "" {
		const cause = "posture reads no bucket: copy its files to a directory, and give --repo ENDPOINT/BUCKET=DIR"
		return artifact{}, &object.Gap{What: "the bucket " + address, Cause: cause}
	}
	return artifact{tree: tree, top: tree, ignore: spec.Ignore}, nil
}

func (f *Follower) ociFiles(ctx context.Context, source object.Object) (string, error) {
	spec, err := specOf[ociSpec](source.JSON())
	if err != nil {
		return "", err
	}
	if tree := f.Sources.trees[identity(spec.URL)]; tree != "" {
		return tree, nil
	}
	return f.Sources.Cache.OCIFiles(ctx, spec.URL, spec.Ref)
}

type generatorSpec struct {
	Sources []struct {
		reference
		Alias string
	}
	Artifacts []generated
}

type generated struct {
	Name string
	Copy []struct {
		From, To, Strategy string
		Exclude            []string
	}
}

// generatedArtifact follows an ArtifactGenerator back to its source.
func (f *Follower) generatedArtifact(ctx context.Context, ref reference) (artifact, error) {
	generators, err := f.Cluster.Search("ArtifactGenerator", ref.Name)
	if err != nil {
		return artifact{}, err
	}
	for _, generator := range generators {
		spec, _ := specOf[generatorSpec](generator.JSON())
		at := slices.IndexFunc(spec.Artifacts, func(g generated) bool { return g.Name == ref.Name })
		if at < 0 {
			continue
		}
		alias, top, isSlice := spec.Artifacts[at].top()
		for _, source := range spec.Sources {
			if isSlice && source.Alias == alias && source.Kind != ref.Kind {
				whole, err := f.artifact(ctx, source.from(generator.Namespace))
				whole.top = filepath.Join(whole.top, top)
				return whole, err
			}
		}
		return artifact{}, fmt.Errorf("ArtifactGenerator %s rearranges files, and posture follows only one that "+
			"copies whole directories of one source in their own layout", generator.Name)
	}
	return artifact{}, &object.Gap{What: "the generator of ExternalArtifact " + ref.Name, Cause: lacksObject}
}

// top returns the directory of a source of which an artifact is a part, or false if it is not just that.
func (g generated) top() (alias, dir string, isSlice bool) {
	var tops []string
	for _, step := range g.Copy {
		from, isWhole := strings.CutSuffix(strings.TrimPrefix(step.From, "@"), "/**")
		to := path.Clean("/" + strings.TrimPrefix(step.To, "@artifact"))
		top, keepsLayout := strings.CutSuffix(from, strings.TrimSuffix(to, "/"))
		if !isWhole || !keepsLayout || len(step.Exclude) > 0 {
			return "", "", false
		}
		tops = append(tops, top)
	}
	if len(slices.Compact(tops)) != 1 {
		return "", "", false
	}
	alias, dir, _ = strings.Cut(tops[0], "/")
	return alias, dir, true
}
