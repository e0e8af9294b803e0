package fix

import (
	"cmp"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Route is one of a chart's values, and the places in pod specs that the templates copy it to.
type Route struct {
	Value fieldpath.Path
	Ends  []RouteEnd
	// Refusal says why the value must not be set, if that is known.
	Refusal error
}

// RouteEnd is one of those places.
type RouteEnd struct {
	Plan *Plan
	// Path leads from the pod spec. It is most often that of a security context.
	Path fieldpath.Path
}

// ValueEdit sets one of a chart's values, and so makes an edit in each workload that the value reaches.
type ValueEdit struct {
	Route   *Route
	Path    fieldpath.Path
	Setting Setting
	Value   string
	// Edits are by workload. Refusal is set if any of them is not safe.
	Edits   map[*Plan][]Edit
	Refusal error
}

// Choice is the values to set, as far as the routes tell without a render.
type Choice struct {
	Safe, Refused []ValueEdit
	// Made is what each workload would then have, with what it had before.
	Made map[*Plan][]Edit

	// userOnPod lets a pod take the settings that choose a user.
	userOnPod bool
}

// Choose returns the values for the edits that are still wanted, after those that have been made. A pod's value for the
// user is the last resort, and counts only with userOnPod.
func Choose(routes []*Route, made map[*Plan][]Edit, userOnPod bool) *Choice {
	// The routes to pods come first, since one seccomp profile there serves all the containers.
	depth := func(route *Route) int { return strings.Count(string(route.Ends[0].Path), "/") }
	routes = slices.SortedFunc(slices.Values(routes), func(a, b *Route) int {
		return cmp.Or(cmp.Compare(depth(a), depth(b)), cmp.Compare(a.Value, b.Value))
	})
	choice := &Choice{Made: made}
	// The second pass takes a value that relies on one which comes later.
	for _, onPod := range []bool{false, false, userOnPod} {
		choice.Refused = nil
		choice.userOnPod = onPod
		for _, route := range routes {
			choice.follow(route)
		}
	}
	return choice
}

func (c *Choice) follow(route *Route) {
	var tried []fieldpath.Path
	// What the other settings rely on goes first.
	for _, setting := range append([]Setting{RunAsUser, RunAsGroup, Add}, levelSettings()...) {
		for _, end := range route.Ends {
			field, value, wanted := c.wantedAt(end, setting)
			if !wanted || slices.Contains(tried, field) {
				continue
			}
			tried = append(tried, field)
			edit := c.valueEdit(route, field, setting, value)
			if edit.Refusal != nil {
				c.Refused = append(c.Refused, edit)
				continue
			}
			c.Safe = append(c.Safe, edit)
			for plan, edits := range edit.Edits {
				c.Made[plan] = slices.Concat(c.Made[plan], edits)
			}
		}
	}
}

// wantedAt returns the field below a route's end that would give a container a setting which it still lacks.
func (c *Choice) wantedAt(end RouteEnd, setting Setting) (field fieldpath.Path, value string, wanted bool) {
	for _, own := range end.Plan.Wanted(setting, c.Made[end.Plan]) {
		edits := []Edit{own}
		if setting == Seccomp || setting.choosesUser() && c.userOnPod {
			edits = append(edits, Edit{Setting: setting, Value: own.Value})
		}
		for _, edit := range edits {
			// A list cannot be entered by setting a value: it would be replaced.
			path := edit.Path()
			if end.Path.Holds(path) && len(end.Path) >= len(edit.Holder.Path()) {
				return path[len(end.Path):], own.Value, true
			}
		}
	}
	return "", "", false
}

func (c *Choice) valueEdit(route *Route, field fieldpath.Path, setting Setting, value string) ValueEdit {
	result := ValueEdit{route, route.Value + field, setting, value, map[*Plan][]Edit{}, route.Refusal}
	for _, end := range route.Ends {
		edit, isEdit := end.Plan.EditOf(Difference{Path: end.Plan.SpecPath + end.Path + field, After: value})
		if !isEdit {
			refusal := end.Plan.errorf("%s would be set, which is no field there", end.Path+field)
			result.Refusal = cmp.Or(result.Refusal, refusal)
			continue
		}
		result.Edits[end.Plan] = append(result.Edits[end.Plan], edit)
	}
	for _, end := range route.Ends {
		if result.Refusal == nil {
			result.Refusal = end.Plan.Review(slices.Concat(c.Made[end.Plan], result.Edits[end.Plan]))
		}
	}
	return result
}
