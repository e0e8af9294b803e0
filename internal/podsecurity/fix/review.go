package fix

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/kube/kinds"
)

// Difference is one field that two versions of an object disagree on.
type Difference struct {
	Path fieldpath.Path
	// After is JSON, and empty if the field is gone.
	After string
	// before is the earlier value if that was a string.
	before string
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
	text, _ := before.(string)
	return append(found, Difference{path, string(encoded), text})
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

var (
	checksumName = regexp.MustCompile(`(?i)/annotations/[^/]*(checksum|hash|digest|sha\d)[^/]*$`)
	// checksumPlace matches the fields in which charts put a checksum, so that a change of it replaces the pods.
	checksumPlace = regexp.MustCompile(`/metadata/(annotations|labels)/[^/]+$|/env/\d+/value$`)
	hexDigits     = regexp.MustCompile(`\b[0-9a-f]{6,}\b`)
)

// IsChecksum reports whether only a checksum differs, in an object of some kind. A Job may have one in its name.
func (d Difference) IsChecksum(kind string) bool {
	var after string
	if d.before == "" || json.Unmarshal([]byte(d.After), &after) != nil {
		return false
	}
	if checksumName.MatchString(string(d.Path)) {
		return true
	}
	isPlace := checksumPlace.MatchString(string(d.Path)) || kind == kinds.Job.Kind && d.Path == "/metadata/name"
	return isPlace && hexDigits.ReplaceAllString(d.before, "#") == hexDigits.ReplaceAllString(after, "#")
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
		if !p.API.takes(edit) {
			return p.errorf("%s would be set, which is not safe for this kind", edit.Path())
		}
		own := podAsContainer(pod).own(edit.Setting)
		if edit.Holder.IsPod() && own != "" && own != edit.Value {
			return p.errorf("%s is %s already", edit.Path(), own)
		}
	}
	for _, c := range p.containers {
		if err := p.reviewContainer(c, edits); err != nil {
			return err
		}
	}
	if err := p.checkAdmission(edits); err != nil {
		return p.errorf("%v", err)
	}
	return nil
}

func (p *Plan) reviewContainer(c containerPlan, edits []Edit) error {
	for _, setting := range Settings() {
		after := p.after(c, setting, edits)
		// A container that shares its capabilities with one that has a low port keeps what it has today.
		keepsBindService := setting == Add && c.wanted[Drop] != "" && c.wouldLoseBindService() && after == c.valueOf(Add)
		switch {
		case after == effective(&p.Template.Spec, c.container, setting), keepsBindService:
			continue
		case after == c.wanted[setting]:
		case c.withheld[setting].Cause == NoGain:
			return p.errorf("container %q would get %s: %s, and gain no level by it", c.Name, setting.name(), after)
		default:
			const harm = "container %q would get %s: %s, which is not known to be safe for it"
			return p.errorf(harm, c.Name, setting.name(), after)
		}
		if !slices.Contains(levelSettings(), setting) {
			continue
		}
		for _, part := range c.reliesOn(setting) {
			if p.after(c, part, edits) != c.wanted[part] {
				const harm = "container %q would not get %s: %s, which %s relies on"
				return p.errorf(harm, c.Name, part.name(), c.wanted[part], setting.name())
			}
		}
	}
	return nil
}

func (p *Plan) errorf(format string, args ...any) error {
	return fmt.Errorf("in %s %s, %s", p.Kind, p.Name, fmt.Sprintf(format, args...))
}
