package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/posture-operator/posture/internal/files/gitops"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// unitsOf returns what a deployment renders, without what is excluded.
func (r *run) unitsOf(plan gitops.Deployment) []*Unit {
	var units []*Unit
	name := r.nameOf(plan.Path)
	switch {
	case plan.Made != nil:
		unit := r.newPlain(plan.DeployedBy.At.File, "")
		unit.piped = plan.Made
		units = append(units, unit)
	case plan.Path == "" || r.exclusions.cover(name):
	case plan.Chart != nil:
		unit := r.newChartAt(name, plan.Path)
		unit.release = *plan.Chart
		unit.Release, unit.Values = plan.Chart.Release, plan.Chart.Values
		units = append(units, unit)
	case plan.Overlay != nil:
		if plan.Overlay.IsWhole {
			isExcluded := func(entry string) bool { return r.exclusions.cover(filepath.Join(name, entry)) }
			plan.Overlay.Resources = slices.DeleteFunc(plan.Overlay.Resources, isExcluded)
		}
		main := plan.DeployedBy.At.File
		units = append(units, &Unit{Kind: Kustomization, Path: name, run: r, real: plan.Path, main: main})
	default:
		units = r.jsonnetUnits(plan)
		for _, path := range plan.Manifests {
			if !r.exclusions.cover(r.nameOf(path)) {
				units = append(units, r.newPlain(r.nameOf(path), path))
			}
		}
	}
	for _, unit := range units {
		unit.Deployment, unit.plan = plan.Deployment, &plan
		unit.tree, unit.place = plan.Tree, plan.Place
	}
	return units
}

// renderKey is the same for two deployed units of which one render can serve both.
func (u *Unit) renderKey() string {
	overlay := u.plan.Overlay
	settings, _ := json.Marshal([]any{u.Path, u.plan.Chart, overlay, u.piped, u.jsonnet})
	if u.Kind == Chart || overlay != nil && len(overlay.Patches) > 0 {
		// Places lead into the deployer.
		return fmt.Sprint(u.DeployedBy.At, string(settings))
	}
	return string(settings)
}

// notDeployed speaks of a deployment as a whole, at the object that asks for it.
func notDeployed(d object.Deployment, reason string) NotJudged {
	n := object.NotJudgedAt(d.DeployedBy.At, reason)
	n.Kind, n.Name, n.Deployment = d.DeployedBy.Kind, d.DeployedBy.Name, d
	return n
}

// unitFault is about a unit as a whole. One render may serve several deployments, each of which lists it as its own.
type unitFault struct{ NotJudged }

func (f unitFault) Unwrap() error { return f.NotJudged }

func (r result) failsUnit() bool {
	_, isWhole := errors.AsType[unitFault](r.fault)
	return isWhole
}

// deliver takes what a unit has rendered to what reaches the cluster.
func (u *Unit) deliver(r result) result {
	if whole, isWhole := errors.AsType[unitFault](r.fault); isWhole && u.plan != nil {
		n := notDeployed(u.Deployment, u.describeSource()+": "+whole.Reason)
		n.Cause, n.NeedsFetch = whole.Cause, whole.NeedsFetch
		return result{fault: n}
	}
	if r.fault != nil {
		return r
	}
	one := u.editable(r.object)
	if u.plan == nil {
		return result{object: one}
	}
	one, err := u.plan.Finish(one.Of(u))
	return result{one, err}
}

// skips reports whether a result is an object that the unit's controller never applies.
func (u *Unit) skips(r result) bool { return r.fault == nil && u.plan != nil && u.plan.Skips(r.object) }

// IsFetched reports whether the unit's source is in the cache.
func (u *Unit) IsFetched() bool { return u.run.sources != nil && u.run.sources.Cache.Holds(u.real) }

func (u *Unit) describeSource() string {
	if u.IsFetched() {
		return "what was fetched for it"
	}
	return u.Path
}

// editable moves an object's places out of what nobody here can edit: the cache, and a deployed archive.
func (u *Unit) editable(one Object) Object {
	if u.Kind == PlainFile && u.plan == nil {
		return one
	}
	return one.Moved(func(at Place) Place {
		isSealed := u.plan != nil && (u.plan.Made != nil || u.Kind == Chart && u.IsArchive() && at.File == u.Path)
		switch {
		case !isSealed && !u.run.sources.Cache.Holds(at.File):
			return at
		case u.place != nil:
			return u.place()
		default:
			return object.PlaceAt(fieldpath.Position{File: u.main, Line: 1, Column: 1})
		}
	})
}

// checkInTree keeps a deployed unit to its repository, and to the others that are known.
func (u *Unit) checkInTree(resolved string) error {
	if u.tree == "" || isWithin(u.tree, resolved) || u.run.sources.Holds(resolved) {
		return nil
	}
	return fmt.Errorf("%s is outside its repository", u.nameOf(resolved))
}

// mayHoldDeployer looks for a sign of one in a file's text.
func mayHoldDeployer(text []byte) bool {
	has := func(sign string) bool { return bytes.Contains(text, []byte(sign)) }
	return has("toolkit.fluxcd.io") || has("argoproj.io/v1") && has("Application")
}

// Cluster names the destination for an answer. It is empty for what nothing deploys.
func Cluster(d object.Deployment) string {
	if d.DeployedBy == nil {
		return d.Destination
	}
	return cmp.Or(d.Destination, gitops.InCluster)
}
