package apply

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/worker"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
	"github.com/posture-operator/posture/internal/podsecurity/podspecs"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
)

// A unit is a plain file, a kustomization or a chart, as it was first read.
type unit struct {
	*files.Unit

	workers   *worker.Pool
	files     []namedFile
	objects   []files.Object
	workloads []*workload
	// contents has the objects that have been decoded, by index.
	contents map[int]*unstructured.Unstructured
	// madeUp has the fields that differ from one render to the next. It is nil until learnMadeUp has run.
	madeUp map[objectField]bool
	// otherNames has what another render called each object whose name is made up, by its index.
	otherNames map[int]string
	// search is what has been learned of a chart's values.
	search *valuesSearch
	// suggested has the patches that could not be written, by the index of their workloads.
	suggested map[int]PatchEntry
	// isBystander means that edits are only checked against it. See FindBystanders.
	isBystander bool
	// uncheckedValues are the files beside a chart's values.yaml with which it does not render.
	uncheckedValues []string
}

type objectField struct {
	index int
	path  fieldpath.Path
}

// standard is what the workloads of one namespace are held to.
type standard struct {
	judge podsecurity.Judge
	level podsecurity.Level
	sccs  namespaceSCCs
	// asAdmitted says that report judges the namespace's templates as its SCCs fill them in.
	asAdmitted bool
}

// namespaceSCCs are who may use which SCC in one namespace. The zero value is for files that show no SCC.
type namespaceSCCs struct {
	verdict   scc.Verdict
	namespace scc.Namespace
}

// A workload is one pod spec of a unit, and how far its plan has been carried out.
type workload struct {
	*standard

	judged podsecurity.Workload
	// failures are those of its text. isBlocker is false if it has none, or if SCC admission would mend them.
	failures  []podsecurity.Failure
	isBlocker bool
	// settled are the checks that an exception or the settings let it fail.
	settled []podsecurity.CheckID
	// unadmitted is set if no SCC admits it. It then gets no edit, and stays as report has it.
	unadmitted *podsecurity.Blocker
	unit       *unit
	// index is that of its object in the unit.
	index int

	plan *fix.Plan
	reading
	// claims say which file each edit was made in.
	claims []*claim
	// obstacles say why an edit that its plan wants could not be made.
	obstacles map[obstacle]fix.Reason
}

// reading is what a workload has become in the edited files. The zero value is for one that has not changed.
type reading struct {
	made   []fix.Edit
	source *files.Source
}

type obstacle struct {
	container string
	setting   fix.Setting
}

func (u *unit) fails() bool {
	return slices.ContainsFunc(u.workloads, func(w *workload) bool { return w.failures != nil })
}

func (u *unit) fileNames() []string {
	switch u.Kind {
	case files.PlainFile:
		return []string{u.Path}
	case files.Chart:
		values := u.valuesFile()
		if values != "" {
			return append(slices.Clone(u.Files), values)
		}
	}
	return u.Files
}

// valuesFile is the one that a chart's edits go to. A chart in an archive may have none.
func (u *unit) valuesFile() string {
	origin, _ := u.ValuesToEdit() // valuesLayer reports why they cannot be edited.
	return origin.Document.File
}

func (u *unit) valuesLayer() (layer, error) {
	origin, err := u.ValuesToEdit()
	if err != nil {
		return layer{}, err
	}
	return u.layerAt(origin)
}

// file finds one of the unit's files by its name.
func (u *unit) file(name string) (*File, error) {
	for _, file := range u.files {
		if file.name == name {
			_, err := file.open()
			return file.File, err
		}
	}
	return nil, fmt.Errorf("%s is not among the files of %s", name, u.Path)
}

// manyObjects is from how many on a plain file's objects are decoded again rather than kept. Each is needed only twice,
// and takes ten times the memory of its text.
const manyObjects = 500

func (u *unit) content(index int) (*unstructured.Unstructured, error) {
	if known := u.contents[index]; known != nil {
		return known, nil
	}
	content, err := u.objects[index].Content()
	if err != nil || u.Kind == files.PlainFile && len(u.objects) >= manyObjects {
		return content, err
	}
	if u.contents == nil {
		u.contents = map[int]*unstructured.Unstructured{}
	}
	u.contents[index] = content
	return content, nil
}

// describe returns what a plan is made from.
func (w *workload) describe() (fix.Workload, error) {
	described := fix.Workload{
		Object: w.judged.Object, SpecPath: w.judged.SpecPath, Judge: w.judge, Failures: w.failures,
		Settled: w.settled,
		SCCs:    fix.SCCs{Usable: w.sccs.verdict.Usable(w.judged.Account()), Namespace: w.sccs.namespace},
	}
	content, err := w.unit.content(w.index)
	if err == nil {
		described.Template, err = templateAt(content, described.SpecPath)
	}
	if err != nil {
		return described, fmt.Errorf("%s: %s %s: %w", w.unit.Path, described.Kind, described.Name, err)
	}
	described.Written = described.SpecPath.In(content.Object)
	described.API = fix.APIOf(content.Object, described.SpecPath)
	return described, nil
}

// templateAt returns one of an object's pod specs, with the fields that say which nodes it is for.
func templateAt(content *unstructured.Unstructured, specPath fieldpath.Path) (*corev1.PodTemplateSpec, error) {
	stated := podspecs.Of(content)
	found, err := stated.Specs, stated.Err
	at := slices.IndexFunc(found, func(f podspecs.Found) bool { return f.Path == specPath })
	if at < 0 && err != nil {
		return nil, err
	} else if at < 0 {
		return nil, fmt.Errorf("there is no pod spec at %s", specPath)
	}
	template := found[at].Template
	spec, _ := specPath.In(content.Object).(map[string]any)
	for _, key := range []string{"nodeSelector", "affinity"} {
		var scheduling corev1.PodSpec
		only := map[string]any{key: spec[key]}
		if spec[key] == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(only, &scheduling) != nil {
			continue
		}
		if key == "affinity" {
			template.Spec.Affinity = scheduling.Affinity
		} else {
			template.Spec.NodeSelector = scheduling.NodeSelector
		}
	}
	return template, nil
}

// original returns a field of the workload's object as it was first read, or nil.
func (w *workload) original(field fieldpath.Path) any {
	return field.In(w.unit.contents[w.index].Object)
}

// wanted returns the edits that are still to be made.
func (w *workload) wanted() []fix.Edit { return w.plan.Edits(w.made) }

// withdrawIfNoGain gives up a workload that wants more than some edits, and gains no level by them.
func (w *workload) withdrawIfNoGain(possible []fix.Edit) (isWithdrawn bool) {
	if len(w.plan.Edits(possible)) == 0 || w.plan.Gains(possible) {
		return false
	}
	w.plan.Withdraw(possible, func(edit fix.Edit) fix.Reason { return w.obstacleTo(edit.Holder.Name, edit.Setting) })
	return true
}

func (w *workload) obstacleTo(container string, setting fix.Setting) fix.Reason {
	unexplained := notEditable(errors.New("no edit was found that has just this effect"))
	return cmp.Or(w.obstacles[obstacle{container, setting}], unexplained)
}

// giveUp notes why some edits were not made, for the containers that they would have served.
func (w *workload) giveUp(edits []fix.Edit, reason fix.Reason) {
	if w.obstacles == nil {
		w.obstacles = map[obstacle]fix.Reason{}
	}
	for _, edit := range edits {
		for _, own := range w.plan.Wanted(edit.Setting, w.made) {
			if edit.Holder.IsPod() || edit.Holder == own.Holder {
				w.obstacles[obstacle{own.Holder.Name, own.Setting}] = reason
			}
		}
	}
}
