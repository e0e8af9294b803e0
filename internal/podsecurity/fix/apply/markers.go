package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
	"github.com/posture-operator/posture/internal/words"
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
		asList := isList || strings.HasSuffix(string(value.Parent()), "/capabilities")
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

// probeNextRound finds where some more values lead.
func (s *valuesSearch) probeNextRound(ctx context.Context) error {
	markers := s.withoutRoute(s.rounds[0])
	s.rounds = s.rounds[1:]
	s.probes = 0
	routes, err := s.probe(ctx, markers)
	s.routes = append(s.routes, routes...)
	// A marker that took the place of a default may have hidden that of the value which the default comes from.
	if slices.ContainsFunc(routes, func(route *fix.Route) bool { return errors.Is(route.Refusal, errReplacesDefault) }) {
		s.rounds = slices.Insert(s.rounds, 0, markers)
	}
	return err
}

// withoutRoute leaves out the values that are known to lead somewhere, and their fields.
func (s *valuesSearch) withoutRoute(markers []marker) []marker {
	isKnown := map[fieldpath.Path]bool{}
	for _, route := range s.routes {
		isKnown[route.Value] = true
	}
	return slices.DeleteFunc(slices.Clone(markers), func(m marker) bool {
		return isKnown[m.value] || m.field == "" && (isKnown[m.value.Parent()] || isKnown[m.value.Parent().Parent()])
	})
}

// probe renders the chart with some markers. If it cannot take them all, each half is tried.
func (s *valuesSearch) probe(ctx context.Context, markers []marker) ([]*fix.Route, error) {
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

func (s *valuesSearch) render(ctx context.Context, markers []marker) ([]*fix.Route, error) {
	marked := &proposal{}
	for i, m := range markers {
		text := strconv.Itoa(firstMarker + i)
		if m.asList {
			text = `["` + text + `"]`
		}
		marked.edits = append(append(marked.edits, s.switchesFor(m.value)...), s.file.edit(m.value+m.field, text))
	}
	t, err := newTrial([]*proposal{marked})
	if err != nil {
		return nil, err
	}
	objects, err := s.unit.readAgain(ctx, t.editedFilesOf(s.unit))
	if err != nil {
		return nil, err
	}
	routes := make([]*fix.Route, len(markers))
	for i, m := range markers {
		routes[i] = &fix.Route{Value: m.value}
	}
	for index, object := range objects {
		differences, err := s.unit.differences(index, object)
		if err != nil {
			return nil, err
		}
		for _, difference := range differences {
			for _, i := range markersIn(difference.After, len(markers)) {
				s.follow(routes[i], markers[i], index, difference, differences)
			}
		}
	}
	return slices.DeleteFunc(routes, func(route *fix.Route) bool { return len(route.Ends) == 0 }), nil
}

var markerText = regexp.MustCompile(`\b\d{5}\b`)

// markersIn returns the indexes of those that a text holds.
func markersIn(text string, count int) []int {
	var indexes []int
	for _, digits := range markerText.FindAllString(text, -1) {
		number, _ := strconv.Atoi(digits) // They are digits.
		if number >= firstMarker && number < firstMarker+count {
			indexes = append(indexes, number-firstMarker)
		}
	}
	return indexes
}

// errReplacesDefault is for a value that a template reads in the place of a default. To repeat the default in the value
// would freeze it, and the values that it is computed from would go dead.
var errReplacesDefault = errors.New("it would take the place of the chart's own default")

// follow notes one place at which a marker has come out, among all that differs in an object.
func (s *valuesSearch) follow(route *fix.Route, m marker, index int, found fix.Difference, all []fix.Difference) {
	text, arrived := strings.CutSuffix(string(found.Path), string(m.field))
	at := fieldpath.Path(text)
	isWhole := len(strings.Trim(found.After, `[]"`)) == len(strconv.Itoa(firstMarker))
	workloads := s.unit.workloadsOf(index)
	i := slices.IndexFunc(workloads, func(w *workload) bool { return w.plan.SpecPath.Holds(at) })
	if !arrived || !isWhole || i < 0 {
		if !found.IsChecksum(s.unit.objects[index].Kind) {
			route.Refusal = cmp.Or(route.Refusal, alsoChanges(s.unit.objects[index], found))
		}
		return
	}
	plan := workloads[i].plan
	route.Ends = append(route.Ends, fix.RouteEnd{Plan: plan, Path: at[len(plan.SpecPath):]})
	var lost []string
	for _, other := range all {
		if other.After == "" && at.Holds(other.Path) && strings.Contains(text, "/securityContext") {
			lost = append(lost, other.Path[len(at):].String())
		}
	}
	if len(lost) > 0 {
		route.Refusal = fmt.Errorf("%w, which gives %s %s its %s", errReplacesDefault, plan.Kind, plan.Name,
			words.Some(lost, 4))
	}
}
