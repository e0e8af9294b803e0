package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/posture-operator/posture/internal/files/gitops"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/words"
)

// These bound deployers that make new ones without end.
const (
	maxDepth       = 20
	maxDeployments = 50_000
)

// fetchesAtOnce is how many deployers are followed at a time, each of which may wait for the network.
const fetchesAtOnce = 8

// round is one attempt to follow all deployers, from one choice of roots.
type round struct {
	*follower

	roots    []*standalone
	clusters map[string]*cluster
	// ready are the deployers to follow next, and waiting those that refer to an object which may still come.
	ready, waiting []entry
	// seen holds a key for each deployment, so that one which deploys itself comes to an end.
	seen map[string]bool

	// deployed are the outcome.
	deployed []*deployed
	// users holds the roots that deploy each file, by its real path.
	users map[string][]*standalone
	// unrendered holds, for some of those, a deployer that uses the file and is not judged.
	unrendered map[string]*object.Deployer
	// failed holds the deployers that came to no unit, by their places.
	failed map[fieldpath.Position]*object.Deployer
}

// deployed is a unit with what it brings to its cluster, or a deployment that has only a fault.
type deployed struct {
	unit    *Unit
	root    *standalone
	results []result
}

// sharedRender is that of the first of the units which render the same.
type sharedRender struct {
	unit    *Unit
	results []result
}

func (f *follower) runRound(ctx context.Context) (*round, error) {
	r := &round{
		follower: f, clusters: map[string]*cluster{}, seen: map[string]bool{}, users: map[string][]*standalone{},
		unrendered: map[string]*object.Deployer{}, failed: map[fieldpath.Position]*object.Deployer{},
	}
	// A seed that another points to is most likely deployed by it, and so gets its turn only if it was not.
	pointedTo := r.seedsPointedTo(ctx)
	for _, isLate := range []bool{false, true} {
		for _, s := range f.seeds {
			if pointedTo[s] == isLate && len(r.users[s.file.real]) == 0 {
				r.roots = append(r.roots, s)
				r.add(s.Destination, s, s.objects())
			}
		}
		if err := r.followAll(ctx); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *round) seedsPointedTo(ctx context.Context) map[*standalone]bool {
	var entries []entry
	for _, s := range r.seeds {
		for _, one := range s.objects() {
			if gitops.IsDeployer(one) && one.Type() != gitops.HelmRelease {
				entries = append(entries, entry{one, s})
			}
		}
	}
	pointers := map[string][]*standalone{}
	for i, outcome := range r.ask(ctx, entries, guess) {
		for _, plan := range outcome.plans {
			pointers[plan.Path] = append(pointers[plan.Path], entries[i].root)
		}
	}
	pointedTo := map[*standalone]bool{}
	for path, from := range pointers {
		for _, s := range r.seeds {
			isOther := func(other *standalone) bool { return other != s }
			if path != "" && isWithin(path, s.file.real) && slices.ContainsFunc(from, isOther) {
				pointedTo[s] = true
			}
		}
	}
	return pointedTo
}

// add puts objects into a cluster, and queues the deployers among them.
func (r *round) add(destination string, root *standalone, objects []Object) {
	if r.clusters[destination] == nil {
		r.clusters[destination] = &cluster{byKind: map[string][]entry{}}
	}
	for _, one := range objects {
		r.clusters[destination].add(entry{one, root})
		if gitops.IsDeployer(one) {
			r.ready = append(r.ready, entry{one, root})
		}
	}
}

func (r *round) followAll(ctx context.Context) error {
	for len(r.ready)+len(r.waiting) > 0 {
		outcomes, err := r.next(ctx)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		if err := r.deploy(ctx, outcomes); err != nil {
			return err
		}
	}
	return nil
}

// next follows the deployers that are ready. If there are none, it settles some of those that wait: first those that
// can be followed after all, and the releases last, since the others may bring what they refer to.
func (r *round) next(ctx context.Context) ([]outcome, error) {
	if len(r.ready) > 0 {
		outcomes := r.ask(ctx, r.ready, wait)
		r.ready = nil
		return r.keepWaiting(outcomes, outcome.isLater), nil
	}
	outcomes := r.ask(ctx, r.waiting, settle)
	r.waiting = nil
	var wanted []string
	for _, o := range outcomes {
		wanted = append(wanted, o.wanted...)
	}
	if len(wanted) > 0 {
		r.keepWaiting(outcomes, func(outcome) bool { return true })
		return nil, r.search(ctx, words.SortedSet(wanted))
	}
	best := slices.MinFunc(outcomes, func(a, b outcome) int { return a.rank() - b.rank() }).rank()
	return r.keepWaiting(outcomes, func(o outcome) bool { return o.rank() > best }), nil
}

// keepWaiting returns the other outcomes.
func (r *round) keepWaiting(outcomes []outcome, waits func(outcome) bool) []outcome {
	var others []outcome
	for _, o := range outcomes {
		if waits(o) {
			r.waiting = append(r.waiting, o.entry)
		} else {
			others = append(others, o)
		}
	}
	return others
}

// outcome is what one deployer comes to.
type outcome struct {
	entry

	plans []gitops.Deployment
	// wanted are the texts for which the standalones have yet to be searched.
	wanted []string
}

func (o outcome) isLater() bool {
	return slices.ContainsFunc(o.plans, func(plan gitops.Deployment) bool { return errors.Is(plan.Problem, errLater) })
}

func (o outcome) rank() int {
	switch {
	case slices.ContainsFunc(o.plans, func(plan gitops.Deployment) bool { return plan.Problem != nil }):
		return 2
	case o.Type() == gitops.HelmRelease:
		return 1
	default:
		return 0
	}
}

func (r *round) ask(ctx context.Context, entries []entry, patience patience) []outcome {
	outcomes := make([]outcome, len(entries))
	var running errgroup.Group
	running.SetLimit(fetchesAtOnce)
	for i, e := range entries {
		running.Go(func() error {
			view := &clusterView{round: r, asker: e, patience: patience}
			f := gitops.Follower{
				Cluster: view, Destination: view.destination(), Tree: r.treeOf(e.root.file.real),
				Namespace: r.namespace, Sources: r.sources,
				NameOf: r.nameOf, ReadFile: readRegularFile, Fill: r.workers.FillTemplates,
			}
			outcomes[i] = outcome{entry: e, plans: f.Follow(ctx, e.Object)}
			outcomes[i].wanted = view.wanted
			return nil
		})
	}
	_ = running.Wait() // None returns an error.
	return outcomes
}

// deploy renders what some deployers come to, and adds that to its clusters.
func (r *round) deploy(ctx context.Context, outcomes []outcome) error {
	start := len(r.deployed)
	for _, o := range outcomes {
		for _, plan := range o.plans {
			r.plan(ctx, plan, o.root)
		}
	}
	fresh := slices.DeleteFunc(slices.Clone(r.deployed[start:]), func(d *deployed) bool { return d.unit == nil })
	if err := r.renderNew(ctx, fresh); err != nil {
		return err
	}
	for _, d := range fresh {
		shared := r.renders[d.unit.renderKey()]
		d.unit.Files, d.unit.keys, d.unit.mounts = shared.unit.Files, shared.unit.keys, shared.unit.mounts
		d.unit.inflatesCharts = shared.unit.inflatesCharts
		r.use(shared.unit, d.root)
		if slices.ContainsFunc(shared.results, result.failsUnit) {
			r.noteUnrendered(shared.unit, d.unit.DeployedBy)
		}
		for _, one := range shared.results {
			d.results = append(d.results, d.unit.deliver(one))
		}
	}
	dropOverridden(fresh)
	for _, d := range fresh {
		d.results = slices.DeleteFunc(d.results, d.unit.skips)
		r.add(d.unit.Destination, d.root, objectsIn(d.results))
	}
	return nil
}

// plan adds the units of a deployment, or its fault.
func (r *round) plan(ctx context.Context, plan gitops.Deployment, root *standalone) {
	by := plan.DeployedBy
	if len(by.Chain()) > maxDepth || len(r.seen) > maxDeployments {
		const reason = "it seems to deploy without end: the limits are %d deployers in a chain, and %d deployments"
		plan.Problem = fmt.Errorf(reason, maxDepth, maxDeployments)
	}
	isNew := func(what string) bool {
		key := fmt.Sprintf("%p %q %s %q %q %s", root, plan.Destination, by.Kind, by.Name, plan.Namespace, what)
		wasSeen := r.seen[key]
		r.seen[key] = true
		return !wasSeen
	}
	if plan.Problem != nil && isNew(fmt.Sprint(by.At, plan.Problem)) {
		fault := notDeployed(plan.Deployment, oneLine(plan.Problem.Error())).Because(plan.Problem)
		r.failed[by.At] = by
		r.deployed = append(r.deployed, &deployed{root: root, results: []result{{fault: fault}}})
	}
	for _, unit := range r.unitsOf(plan) {
		if plan.Problem != nil {
			// Its defaults are not what runs either.
			unit.prepare(ctx, r.overlays)
			r.use(unit, root)
			r.noteUnrendered(unit, by)
		} else if isNew(unit.renderKey() + plan.Variables.String()) {
			r.deployed = append(r.deployed, &deployed{unit: unit, root: root})
		}
	}
}

func (r *round) use(unit *Unit, root *standalone) {
	for _, path := range unit.uses {
		r.users[path] = words.AppendNew(r.users[path], root)
	}
}

func (r *round) noteUnrendered(unit *Unit, by *object.Deployer) {
	for _, path := range unit.uses {
		r.unrendered[path] = by
	}
}

func (r *round) renderNew(ctx context.Context, some []*deployed) error {
	var (
		units  []*Unit
		shared []*sharedRender
	)
	for _, d := range some {
		key := d.unit.renderKey()
		if r.renders[key] == nil {
			r.renders[key] = &sharedRender{unit: d.unit}
			units, shared = append(units, d.unit), append(shared, r.renders[key])
		}
	}
	all, err := r.renderAll(ctx, units)
	for i := range all {
		shared[i].results = all[i]
	}
	return err
}

func (d *deployed) deployment() Deployment {
	if d.unit == nil {
		return Deployment{}
	}
	return d.unit.Deployment
}
