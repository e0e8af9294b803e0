package apply

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
)

const (
	// markerField is one that a chart's schema allows in the security context of a pod and of a container.
	markerField = "/runAsGroup"
	firstMarker = 41000
	// maxProbes bounds the renders that look for one list of markers.
	maxProbes = 32
)

// A marker is a number that is put into one of a chart's values, to see where it comes out.
type marker struct {
	value fieldpath.Path
	// field is where in the value it goes. It is empty if the number takes the value's place.
	field  fieldpath.Path
	asList bool
}

func (s *valuesSearch) inMaps(values []fieldpath.Path) []marker {
	var markers []marker
	for _, value := range values {
		if !s.isInOtherList(value) {
			markers = append(markers, marker{value: value, field: markerField})
		}
	}
	return markers
}

func (s *valuesSearch) inFields(values []fieldpath.Path) []marker {
	var markers []marker
	for _, value := range values {
		_, isList := value.In(s.values).([]any)
		asList := isList || strings.HasSuffix(string(value), string(fix.Drop))
		markers = append(markers, marker{value: value, asList: asList})
	}
	return markers
}

// isInOtherList is true for a value inside a list that the edited file does not have. Helm does not merge lists.
func (s *valuesSearch) isInOtherList(path fieldpath.Path) bool {
	for ; path != ""; path = path.Parent() {
		_, isList := path.Parent().In(s.values).([]any)
		if isList && s.file.lookup(path).Missing > 0 {
			return true
		}
	}
	return false
}

// probe renders the chart with some markers. If it cannot take them all, each half is tried.
func (s *valuesSearch) probe(ctx context.Context, markers []marker) ([]fix.Route, error) {
	s.probes++
	if len(markers) == 0 || s.probes > maxProbes || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	routes, err := s.render(ctx, markers)
	switch {
	case !isRejection(err):
		return routes, err
	case len(markers) == 1:
		return nil, nil
	}
	first, err := s.probe(ctx, markers[:len(markers)/2])
	if err != nil {
		return nil, err
	}
	second, err := s.probe(ctx, markers[len(markers)/2:])
	return append(first, second...), err
}

func (s *valuesSearch) render(ctx context.Context, markers []marker) ([]fix.Route, error) {
	var marked proposal
	for i, m := range markers {
		text := strconv.Itoa(firstMarker + i)
		if m.asList {
			text = `["` + text + `"]`
		}
		marked.edits = append(append(marked.edits, s.switchesFor(m.value)...), s.file.edit(m.value+m.field, text))
	}
	t, err := newTrial([]proposal{marked})
	if err != nil {
		return nil, err
	}
	objects, err := s.unit.readAgain(ctx, t.editedFilesOf(s.unit))
	if err != nil {
		return nil, err
	}
	ends := map[int][]fix.RouteEnd{}
	for _, w := range s.unit.workloads {
		differences, _, err := s.unit.differences(w.index, objects[w.index])
		if err != nil {
			return nil, err
		}
		for _, difference := range differences {
			number, _ := strconv.Atoi(strings.Trim(difference.After, `[]"`))
			i := number - firstMarker
			if i < 0 || i >= len(markers) {
				continue
			}
			at, arrived := strings.CutSuffix(string(difference.Path), string(markers[i].field))
			if arrived && w.plan.SpecPath.Holds(fieldpath.Path(at)) {
				ends[i] = append(ends[i], fix.RouteEnd{Plan: w.plan, Path: fieldpath.Path(at[len(w.plan.SpecPath):])})
			}
		}
	}
	var routes []fix.Route
	for _, i := range slices.Sorted(maps.Keys(ends)) {
		routes = append(routes, fix.Route{Value: markers[i].value, Ends: ends[i]})
	}
	return routes, nil
}
