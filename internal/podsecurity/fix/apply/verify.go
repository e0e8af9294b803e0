package apply

import (
	"bytes"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
)

// verify reads a unit with some files changed, and notes what has become of its workloads. It rejects the changes if
// any object differs in a way that no plan allows.
func (u *unit) verify(ctx context.Context, edited map[string][]byte, readings map[*workload]reading) error {
	objects, err := u.readAgain(ctx, edited)
	if err != nil {
		return err
	}
	err = u.compare(objects, readings)
	if !isRejection(err) || u.Kind != files.Chart {
		return err
	}
	// A chart may make up passwords and names. What differs without any edit is not the edit's doing.
	known := len(u.unstable)
	if err := u.findUnstable(ctx); err != nil {
		return err
	}
	if len(u.unstable) == known {
		return err
	}
	return u.compare(objects, readings)
}

// readAgain returns as many objects as there were.
func (u *unit) readAgain(ctx context.Context, edited map[string][]byte) ([]files.Object, error) {
	objects, faults, err := u.WithEdits(edited).Read(ctx, u.workers)
	switch {
	case err != nil:
		return nil, err
	case len(objects) < len(u.objects) && len(faults) > 0:
		return nil, rejectf("the result could not be read: %w", faults[0])
	case len(objects) != len(u.objects):
		return nil, rejectf("%s would give %d objects instead of %d", u.Path, len(objects), len(u.objects))
	default:
		return objects, nil
	}
}

func (u *unit) findUnstable(ctx context.Context) error {
	objects, err := u.readAgain(ctx, nil)
	if err != nil {
		return err
	}
	if u.unstable == nil {
		u.unstable = map[objectField]bool{}
	}
	for i, object := range objects {
		differences, _, err := u.differences(i, object)
		if err != nil {
			return err
		}
		for _, difference := range differences {
			u.unstable[objectField{i, difference.Path}] = true
		}
	}
	return nil
}

// differences compares one of the unit's objects with another version, whose content it also returns if they differ.
func (u *unit) differences(index int, now files.Object) ([]fix.Difference, *unstructured.Unstructured, error) {
	if bytes.Equal(u.objects[index].JSON(), now.JSON()) {
		return nil, nil, nil
	}
	before, err := u.content(index)
	if err != nil {
		return nil, nil, rejection{err}
	}
	after, err := now.Content()
	if err != nil {
		return nil, nil, rejection{err}
	}
	return fix.Differences(before.Object, after.Object), after, nil
}

// workloadsOf returns those of one object. The unit has them in the order of its objects.
func (u *unit) workloadsOf(index int) []*workload {
	byIndex := func(w *workload, index int) int { return w.index - index }
	from, _ := slices.BinarySearchFunc(u.workloads, index, byIndex)
	to, _ := slices.BinarySearchFunc(u.workloads, index+1, byIndex)
	return u.workloads[from:to]
}

func (u *unit) compare(objects []files.Object, readings map[*workload]reading) error {
	for i, object := range objects {
		differences, content, err := u.differences(i, object)
		if err != nil {
			return err
		}
		differences = slices.DeleteFunc(differences, func(d fix.Difference) bool {
			return u.unstable[objectField{i, d.Path}]
		})
		for _, w := range u.workloadsOf(i) {
			now := reading{source: object.Source}
			differences = slices.DeleteFunc(differences, func(difference fix.Difference) bool {
				edit, isEdit := w.plan.EditOf(difference)
				if isEdit {
					now.made = append(now.made, edit)
				}
				return isEdit
			})
			if err := w.check(&now, content); err != nil {
				return rejectf("%s%w", u.prefix(), err)
			}
			readings[w] = now
		}
		if len(differences) > 0 {
			return rejectf(
				"%sthe edit would also change %s of %s %s", u.prefix(), differences[0].Path, object.Kind, object.Name,
			)
		}
	}
	return nil
}

// check holds a reading against the plan, and decodes the new pod spec.
func (w *workload) check(now *reading, content *unstructured.Unstructured) (err error) {
	for _, earlier := range w.made {
		if !slices.Contains(now.made, earlier) {
			return rejectf("the edit would undo that of %s in %s %s", earlier.Path(), w.plan.Kind, w.plan.Name)
		}
	}
	if len(now.made) == 0 {
		return nil
	}
	if err := w.plan.Review(now.made); err != nil {
		return err
	}
	now.template, err = templateAt(content, w.plan.SpecPath)
	return err
}

// prefix says which overlay or values a rejection comes from, since that may not be what the edit was for.
func (u *unit) prefix() string {
	switch {
	case u.Kind == files.Kustomization:
		return "in " + u.Path + ", "
	case u.isBystander:
		return "with " + u.valuesFile() + ", "
	default:
		return ""
	}
}
