// Package apply finds the edits to manifests, kustomizations and charts that give workloads what their plans want.
//
// Every edit is a proposal until it has been tried: the files are spliced in memory, whatever reads them is read or
// rendered again, and the objects that come out may differ only as the plans allow.
package apply

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/worker"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
)

// Fixer is one run over some files.
type Fixer struct {
	// Accepted returns the checks that a workload may go on failing in a destination. It may be nil.
	Accepted func(destination string, workload podsecurity.Object) []podsecurity.CheckID

	files   *fileSet
	workers *worker.Pool
	units   []*unit
	// byUnit and workloads find ours for what the reader returns.
	byUnit    map[*files.Unit]*unit
	workloads map[*files.Source][]*workload
	// assessments are by destination.
	assessments map[string][]assess.Assessment

	// Bystanders are judged by these: the namespace of objects that name none, the checks, and the SCCs that the given
	// files grant in each namespace.
	namespace string
	judge     podsecurity.Judge
	sccs      map[string]namespaceSCCs
}

// New takes what is about to be read, with workers that stay open until Run has returned. Only the files under its
// paths, and its --values files, are ever edited. With willWrite, what is left is placed in the edited files.
func New(input files.Input, willWrite bool) *Fixer {
	return &Fixer{
		files:       newFileSet(input, willWrite),
		workers:     input.Workers,
		namespace:   cmp.Or(input.Namespace, "default"),
		sccs:        map[string]namespaceSCCs{},
		assessments: map[string][]assess.Assessment{},
		byUnit:      map[*files.Unit]*unit{}, workloads: map[*files.Source][]*workload{},
	}
}

// Add takes each object that is read, since an edit may change none but the one that it is for.
func (f *Fixer) Add(object files.Object) {
	read := files.UnitOf(object.Source)
	u := f.byUnit[read]
	if u == nil {
		u = &unit{Unit: read, workers: f.workers}
		f.byUnit[u.Unit] = u
		f.units = append(f.units, u)
	}
	u.objects = append(u.objects, object)
}

// Judge finds what the workloads of a destination fail. A namespace for which nothing sets a level is judged by
// restricted.
func (f *Fixer) Judge(destination string, inventory *assess.Inventory, preview assess.Preview, now time.Time) error {
	for _, namespace := range inventory.Namespaces {
		assessment := inventory.Assess(namespace, preview, now)
		if preview.Level == "" && (!assessment.HasOutsideTarget() || assessment.Target == "") {
			restricted := assess.Preview{Level: podsecurity.Restricted, Version: preview.Version}
			assessment = inventory.Assess(namespace, restricted, now)
		}
		judge, err := podsecurity.Server{}.Judge(assessment.Version)
		if err != nil {
			return err
		}
		f.judge = judge
		standard := &standard{judge: judge, level: assessment.Target}
		facts := inventory.Facts(namespace.Name)
		for _, judged := range facts.Workloads {
			if source, ok := judged.Source.(*files.Source); ok {
				f.workloads[source] = append(f.workloads[source], &workload{judged: judged, standard: standard})
			}
		}
		f.eachOf(assessment.Blockers, func(w *workload, blocker podsecurity.Blocker) {
			w.failures = blocker.Failures
			w.isBlocker = true
			w.settled = blocker.ExcusedChecks()
			if f.Accepted != nil {
				w.settled = append(w.settled, f.Accepted(destination, blocker.Object)...)
			}
			if blocker.Failures[0].ID == podsecurity.NoSCCAdmits {
				w.unadmitted = &blocker
			}
		})
		standard.asAdmitted = assessment.Source == v1alpha1.SourceSCC
		hasSCCs := facts.Access != nil && (standard.asAdmitted || facts.Access.Reaches(namespace.Name, facts.Local))
		if hasSCCs && assessment.Target != "" {
			verdict := facts.Access.Verdict(judge, namespace.ForSCCs(), facts.Local, now)
			standard.sccs = namespaceSCCs{verdict, namespace.ForSCCs()}
			f.sccs[namespace.Name] = standard.sccs
			// What an SCC would fill in blocks nothing, and is still added: the manifest then passes on any cluster.
			f.eachOf(judge.Blockers(standard.level, facts.Workloads), func(w *workload, blocker podsecurity.Blocker) {
				w.failures = blocker.Failures
			})
		}
		f.assessments[destination] = append(f.assessments[destination], assessment)
	}
	for _, u := range f.units {
		if u.Destination != destination {
			continue
		}
		for i, object := range u.objects {
			for _, w := range f.workloads[object.Source] {
				w.unit, w.index = u, i
				u.workloads = append(u.workloads, w)
			}
		}
	}
	return nil
}

// eachOf visits our workload for each blocker.
func (f *Fixer) eachOf(blockers []podsecurity.Blocker, visit func(*workload, podsecurity.Blocker)) {
	for _, blocker := range blockers {
		source, _ := blocker.Source.(*files.Source)
		for _, w := range f.workloads[source] {
			if w.judged.SpecPath == blocker.SpecPath {
				visit(w, blocker)
			}
		}
	}
}

// ToInspect returns the images and the namespaces in which evidence could make a difference. Each image comes with the
// platforms of the pods that use it.
func (f *Fixer) ToInspect() (images map[string][]fix.Platforms, namespaces []string, err error) {
	images = map[string][]fix.Platforms{}
	for _, u := range f.units {
		for _, w := range u.workloads {
			if w.failures == nil {
				continue
			}
			described, err := w.describe()
			if err != nil {
				return nil, nil, err
			}
			more, platforms := described.ImagesToInspect()
			for _, image := range more {
				images[image] = append(images[image], platforms)
			}
			// The user may have no right to read the namespace of a bystander.
			if len(more) > 0 && !u.isBystander {
				namespaces = append(namespaces, described.Namespace)
			}
		}
	}
	slices.Sort(namespaces)
	return images, slices.Compact(namespaces), nil
}

// Run finds the edits. It writes nothing.
func (f *Fixer) Run(ctx context.Context, evidence fix.Evidence) (*Result, error) {
	groups := f.groups()
	results := make([]Result, len(groups))
	running, ctx := errgroup.WithContext(ctx)
	running.SetLimit(f.workers.Size())
	for i, g := range groups {
		running.Go(func() (err error) {
			results[i], err = g.run(ctx, evidence, f.files.willWrite)
			g.release()
			return err
		})
	}
	if err := running.Wait(); err != nil {
		return nil, err
	}
	all := &Result{Changes: []Change{}, Left: []Left{}, assessments: f.assessments}
	for _, u := range f.units {
		if u.isBystander {
			continue
		}
		all.Workloads += len(u.workloads)
		all.Warnings = append(all.Warnings, u.warnOfUncheckedValues()...)
	}
	for _, result := range results {
		all.add(result)
	}
	slices.SortFunc(all.Files, func(a, b *File) int { return cmp.Compare(a.Name, b.Name) })
	all.DiffDir = f.files.nameForDiff(all.Files)
	return all, nil
}

// linkFiles notes that a unit reads some files.
func (f *Fixer) linkFiles(u *unit, names []string) {
	for _, name := range names {
		file := f.files.get(name)
		u.files = append(u.files, namedFile{name, file})
		if !slices.Contains(file.readers, u) {
			file.readers = append(file.readers, u)
		}
	}
}

// groups parts the units so that no file is read by two groups. Those in which nothing fails are left out.
func (f *Fixer) groups() []*group {
	var groups []*group
	seenUnits, seenFiles := map[*unit]bool{}, map[*File]bool{}
	for _, first := range f.units {
		if seenUnits[first] || first.isBystander || !first.fails() {
			continue
		}
		g := &group{workers: f.workers, units: []*unit{first}}
		seenUnits[first] = true
		for i := 0; i < len(g.units); i++ {
			for _, file := range g.units[i].files {
				if seenFiles[file.File] {
					continue
				}
				seenFiles[file.File] = true
				g.files = append(g.files, file.File)
				for _, reader := range file.readers {
					if !seenUnits[reader] {
						seenUnits[reader] = true
						g.units = append(g.units, reader)
					}
				}
			}
		}
		groups = append(groups, g)
	}
	return groups
}
