package fix

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Difference is one field that two versions of an object disagree on.
type Difference struct {
	Path fieldpath.Path
	// After is JSON, and empty if the field is gone.
	After string
}

// Differences compares two decoded objects. As for the API server, null is the same as no field.
func Differences(before, after map[string]any) []Difference {
	return appendDifferences(nil, "", before, after)
}

func appendDifferences(found []Difference, path fieldpath.Path, before, after any) []Difference {
	if isSame(before, after) {
		return found
	}
	beforeMap, wasMap := before.(map[string]any)
	afterMap, isMap := after.(map[string]any)
	if isMap && (wasMap || before == nil && len(afterMap) > 0) {
		keys := slices.AppendSeq(slices.Collect(maps.Keys(beforeMap)), maps.Keys(afterMap))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			if !isSame(beforeMap[key], afterMap[key]) {
				found = appendDifferences(found, path.Child(key), beforeMap[key], afterMap[key])
			}
		}
		return found
	}
	beforeList, _ := before.([]any)
	afterList, _ := after.([]any)
	if len(afterList) > 0 && len(afterList) == len(beforeList) {
		// A list of words, such as capabilities, is one value.
		if _, ofMaps := afterList[0].(map[string]any); ofMaps {
			for i := range afterList {
				found = appendDifferences(found, path.Index(i), beforeList[i], afterList[i])
			}
			return found
		}
	}
	if after == nil {
		return append(found, Difference{Path: path})
	}
	encoded, _ := json.Marshal(after) // It was decoded from JSON.
	return append(found, Difference{path, string(encoded)})
}

// isSame compares decoded JSON, several times as fast as reflect.DeepEqual does.
func isSame(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, isMap := b.(map[string]any)
		return isMap && maps.EqualFunc(a, b, isSame)
	case []any:
		b, isList := b.([]any)
		return isList && slices.EqualFunc(a, b, isSame)
	default:
		return a == b
	}
}

// EditOf reads a difference in the workload's object as an edit. It returns false for any other change.
func (p *Plan) EditOf(difference Difference) (Edit, bool) {
	for _, holder := range Holders(&p.Template.Spec) {
		if !(p.SpecPath + holder.ContextPath()).Holds(difference.Path) {
			continue
		}
		for _, setting := range Settings() {
			edit := Edit{holder, setting, difference.After}
			if p.SpecPath+edit.Path() == difference.Path {
				return edit, edit.Value != "" && (setting.Inherited() || !holder.IsPod())
			}
		}
	}
	return Edit{}, false
}

// Review says what is wrong with making exactly these edits. They need not be the plan's own: a shared base or a
// chart's value can put a setting on the pod or on the container, or repeat what a container inherits anyway.
func (p *Plan) Review(edits []Edit) error {
	pod := &p.Template.Spec
	for _, edit := range edits {
		if isWindows(pod) && edit.Setting != RunAsNonRoot {
			return p.errorf("%s would be set for a Windows pod", edit.Path())
		}
		if edit.Holder.IsPod() && p.refusesPodContext() {
			return p.errorf("%s would be set on the pod, which is not safe for this kind", edit.Path())
		}
		own := podAsContainer(pod).own(edit.Setting)
		if edit.Holder.IsPod() && own != "" && own != edit.Value {
			return p.errorf("%s is %s already", edit.Path(), own)
		}
	}
	for _, c := range p.containers {
		needsUser := false
		for _, setting := range Settings() {
			after := p.after(c, setting, edits)
			if after == effective(pod, c.container, setting) {
				continue
			}
			if after != c.wanted[setting] {
				return p.errorf(
					"container %q would get %s: %s, which is not known to be safe for it", c.Name,
					fieldpath.Path(setting), after,
				)
			}
			needsUser = needsUser || needsEvidence(c.container, setting)
		}
		uid, wanted := c.wanted[RunAsUser]
		if needsUser && wanted && p.after(c, RunAsUser, edits) != uid {
			return p.errorf("container %q would not get runAsUser: %s, which the other fields rely on", c.Name, uid)
		}
	}
	return nil
}

func (p *Plan) errorf(format string, args ...any) error {
	return fmt.Errorf("in %s %s, %s", p.Kind, p.Name, fmt.Sprintf(format, args...))
}
