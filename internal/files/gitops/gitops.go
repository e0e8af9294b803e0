// Package gitops says what the objects of Flux and Argo CD deploy. It turns one such object into Deployments, each of
// which holds all that decides one render. It renders nothing itself.
package gitops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/posture-operator/posture/internal/files/gitops/gotemplate"
	"github.com/posture-operator/posture/internal/files/gitops/jsonnet"
	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// The types of the objects that deploy others.
const (
	FluxKustomization = "kustomization.kustomize.toolkit.fluxcd.io"
	HelmRelease       = "helmrelease.helm.toolkit.fluxcd.io"
	Application       = "application.argoproj.io"
	ApplicationSet    = "applicationset.argoproj.io"
)

// IsDeployer reports whether Follow takes an object.
func IsDeployer(o object.Object) bool {
	return slices.Contains([]string{FluxKustomization, HelmRelease, Application, ApplicationSet}, o.Type())
}

// Deployment is one source as a controller deploys it. It is a Chart, an Overlay, or Manifests and Jsonnet. All
// paths are real ones.
type Deployment struct {
	object.Deployment

	// Path is the source: a directory, or a chart's archive. It is empty if that is not known.
	Path string
	// Tree is the top of its repository, outside which no file may be read.
	Tree string
	// Problem is why it cannot be rendered.
	Problem error

	Chart     *Release
	Overlay   *kustomize.Amendment
	Manifests []string
	Jsonnet   []*jsonnet.Request
	// Made is an object that the controller makes itself, as JSON.
	Made []byte

	// Namespace is that of the objects which name none.
	Namespace string
	// Variables are substituted in what is built. They may be nil.
	Variables *Variables
	// Place is where a person would change what comes from a source that they cannot edit.
	Place func() object.Place

	// common holds the labels and annotations that Flux gives every object.
	common metadata
	// skips is nil for a controller that applies all that it renders.
	skips skipRule
}

// Finish does to a rendered object what its controller does last.
func (d *Deployment) Finish(o object.Object) (object.Object, error) {
	o, err := d.Variables.Apply(o)
	if err == nil {
		o, err = o.WithEntries("labels", d.common.Labels)
	}
	if err == nil {
		o, err = o.WithEntries("annotations", d.common.Annotations)
	}
	if err != nil {
		return o, err
	}
	return o.InNamespace(d.Namespace)
}

// Release is how a chart is rendered.
type Release struct {
	helm.Release

	Values       []helm.ValuesLayer
	Capabilities helm.Capabilities
	// DropsDefaults means that the chart's values.yaml does not count.
	DropsDefaults, SkipsSchema, SkipsTests bool

	PostRenderers    []*kustomize.Amendment
	PostRendersHooks bool
	// PostRendererList is the field that holds them. It is nil for a deployer that has no such field.
	PostRendererList *Field
	// HasNoValues means that the chart's own values are the only ones, and so are where a person would add a field.
	HasNoValues bool
	// IsNeverUpgraded means that every render is that of an install.
	IsNeverUpgraded bool
	// These are as in a helm.Request.
	SkipsCRDs, HasNullsOfHelm3 bool
}

// Field is one of a deployer's.
type Field struct {
	// JSON is its value as it is deployed. It is empty if there is none.
	JSON []byte
	// Origins are where it may be written: in its object, and then in the patches to that.
	Origins []object.Origin
}

// ErrNotFound means that the files have no such object.
var ErrNotFound = errors.New("it is not in the files")

// Cluster holds the objects of the cluster that a deployer is in, as far as the files tell. Any error of its methods
// but ErrNotFound is passed on, so that it can ask for a deployer to be followed later.
type Cluster interface {
	Find(kind, namespace, name string) (object.Object, error)
	// Peek is Find for an object that is not worth waiting or searching for.
	Peek(kind, namespace, name string) (object.Object, bool)
	// Search returns the objects of a kind in whose JSON a text stands, once all that may come is there.
	Search(kind, text string) ([]object.Object, error)
	// Known is Search for what is there now.
	Known(kind, text string) []object.Object
}

// Follower follows the deployers of one cluster.
type Follower struct {
	Cluster Cluster
	// Destination is that cluster's name, and Tree the top of the work tree that the first deployer is in.
	Destination, Tree string
	// Namespace is that of deployers which name none.
	Namespace string
	Sources   *Sources

	// NameOf returns the name in answers of a real path, and ReadFile takes either.
	NameOf   func(path string) string
	ReadFile func(path string) ([]byte, error)
	// Fill is gotemplate.Fill within limits.
	Fill func(context.Context, *gotemplate.Request) ([]string, error)
}

// Follow returns what an object deploys.
func (f *Follower) Follow(ctx context.Context, o object.Object) []Deployment {
	d := newDeployer(o, o.Source.Deployed().DeployedBy)
	repeats, err := o.Repeats()
	for _, repeat := range repeats {
		if fieldpath.New("spec").Holds(repeat.Path) {
			err = fmt.Errorf("%s is repeated: remove one", repeat.Path)
		}
	}
	switch {
	case err != nil:
		return []Deployment{f.newDeployment(d).failed(err)}
	case o.Type() == FluxKustomization:
		return []Deployment{f.followKustomization(ctx, d)}
	case o.Type() == HelmRelease:
		return []Deployment{f.followRelease(ctx, d)}
	case o.Type() == Application:
		return f.followApplication(ctx, d)
	default:
		return f.followApplicationSet(ctx, d)
	}
}

// deployer is an object of the files, or an Application that an ApplicationSet generates.
type deployer struct {
	*object.Deployer

	json []byte
	// source has its fields below root.
	source *object.Source
	root   fieldpath.Path
}

func newDeployer(o object.Object, parent *object.Deployer) deployer {
	named := &object.Deployer{
		Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, At: o.Source.Locate(""), Parent: parent,
	}
	return deployer{Deployer: named, json: o.JSON(), source: o.Source}
}

func (d deployer) find(field fieldpath.Path) object.Place { return d.source.Find(d.root + field) }

func (f *Follower) newDeployment(d deployer) Deployment {
	return Deployment{
		Deployment: object.Deployment{Destination: f.Destination, DeployedBy: d.Deployer},
		Place:      func() object.Place { return d.find("/spec") },
	}
}

func (d Deployment) failed(err error) Deployment {
	d.Problem = err
	return d
}

// specOf decodes the fields of an object's spec that a type has.
func specOf[T any](text []byte) (T, error) {
	var whole struct {
		Spec T `json:"spec"`
	}
	err := json.Unmarshal(text, &whole)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be of the type %s", mismatch.Field, mismatch.Value)
	}
	return whole.Spec, err
}
