package apply

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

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
	if !isRejection(err) || u.knowsMadeUp() {
		return err
	}
	// What differs without any edit is not the edit's doing.
	if err := u.learnMadeUp(ctx); err != nil {
		return err
	}
	return u.compare(objects, readings)
}

// readAgain returns as many objects as there were. A chart makes up other names this time, as it will when it is
// deployed, so that a patch for one such name does not pass.
func (u *unit) readAgain(ctx context.Context, edited map[string][]byte) ([]files.Object, error) {
	again := u.WithEdits(edited)
	again.Seed = 1
	objects, faults, err := again.Read(ctx, u.workers)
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

func (u *unit) knowsMadeUp() bool { return !u.HasCharts() || u.madeUp != nil }

// learnMadeUp finds the fields that a unit's charts make up, such as passwords and names. It costs one render, so it
// waits until an edit is rejected, or a patch has to name an object.
func (u *unit) learnMadeUp(ctx context.Context) error {
	if u.knowsMadeUp() {
		return nil
	}
	u.madeUp, u.otherNames = map[objectField]bool{}, map[int]string{}
	objects, err := u.readAgain(ctx, nil)
	if isRejection(err) {
		return nil // Each edit is rejected for the same reason.
	} else if err != nil {
		return err
	}
	for i, object := range objects {
		differences, err := u.differences(i, object)
		if err != nil {
			return err
		}
		if object.Name != u.objects[i].Name {
			u.otherNames[i] = object.Name
		}
		for _, difference := range differences {
			u.madeUp[objectField{i, difference.Path}] = true
		}
	}
	return nil
}

// differences compares one of the unit's objects with another version.
func (u *unit) differences(index int, now files.Object) ([]fix.Difference, error) {
	if bytes.Equal(u.objects[index].JSON(), now.JSON()) {
		return nil, nil
	}
	before, err := u.content(index)
	if err != nil {
		return nil, reject(err)
	}
	after, err := now.Content()
	if err != nil {
		return nil, reject(err)
	}
	return fix.Differences(before.Object, after.Object), nil
}

// workloadsOf returns those of one object. The unit has them in the order of its objects.
func (u *unit) workloadsOf(index int) []*workload {
	byIndex := func(w *workload, index int) int { return w.index - index }
	from, _ := slices.BinarySearchFunc(u.workloads, index, byIndex)
	to, _ := slices.BinarySearchFunc(u.workloads, index+1, byIndex)
	return u.workloads[from:to]
}

func (u *unit) compare(objects []files.Object, readings map[*workload]reading) error {
	var faults []fault
	for i, object := range objects {
		if err := u.compareObject(i, object, readings); err != nil {
			faults = append(faults, fault{errors.New(u.prefix() + err.Error()), u, i})
		}
	}
	return rejectFor(faults)
}

func (u *unit) compareObject(index int, object files.Object, readings map[*workload]reading) error {
	differences, err := u.differences(index, object)
	if err != nil {
		return err
	}
	differences = slices.DeleteFunc(differences, func(d fix.Difference) bool {
		isNoise := u.Kind == files.Chart && (d.IsChecksum(object.Kind) || u.dropsEmptyAnnotations(index, d))
		return isNoise || u.madeUp[objectField{index, d.Path}]
	})
	for _, w := range u.workloadsOf(index) {
		now := reading{source: object.Source}
		differences = slices.DeleteFunc(differences, func(difference fix.Difference) bool {
			edit, isEdit := w.plan.EditOf(difference)
			if isEdit {
				now.made = append(now.made, edit)
			}
			return isEdit
		})
		if err := w.check(now); err != nil {
			return err
		}
		readings[w] = now
	}
	if len(differences) > 0 {
		return alsoChanges(object, differences[0])
	}
	return nil
}

// dropsEmptyAnnotations is true of what kustomize does to every object, once a release has a post-renderer.
func (u *unit) dropsEmptyAnnotations(index int, d fix.Difference) bool {
	return d.Path == "/metadata/annotations" && d.After == "" && len(u.contents[index].GetAnnotations()) == 0
}

func alsoChanges(object files.Object, difference fix.Difference) error {
	return fmt.Errorf("the edit would also change %s of %s %s", difference.Path, object.Kind, object.Name)
}

// check holds a reading against the plan.
func (w *workload) check(now reading) error {
	for _, earlier := range w.made {
		if !slices.Contains(now.made, earlier) {
			return fmt.Errorf("the edit would undo that of %s in %s %s", earlier.Path(), w.plan.Kind, w.plan.Name)
		}
	}
	if len(now.made) == 0 {
		return nil
	}
	return w.plan.Review(now.made)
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
