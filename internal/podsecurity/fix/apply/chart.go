package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
)

// valuesSearch looks for the values of one chart that give its workloads their edits.
type valuesSearch struct {
	*group

	unit *unit
	// file is the values file to edit, and values are all of the chart's.
	file   layer
	values map[string]any
	probes int
}

// setValues fixes a chart by its values alone.
func (g *group) setValues(ctx context.Context, u *unit) error {
	if !u.wantsMore() {
		return nil
	}
	file, err := u.file(u.valuesFile())
	if u.valuesFile() == "" {
		err = errors.New("the chart is an archive, and no --values file is given")
	}
	if err != nil {
		for _, w := range u.workloads {
			const remedy = "Give a file of your own with --values; it may be empty."
			w.giveUp(w.wanted(), fix.Reason{Cause: fix.NotEditable, Reason: err.Error(), Remedy: remedy})
		}
		return nil
	}
	rendering, err := u.RenderChart(ctx, u.workers)
	if err != nil {
		return fmt.Errorf("%s: %w", u.Path, err)
	}
	for _, w := range u.workloads {
		w.giveUp(w.wanted(), w.lacksValue())
	}
	search := valuesSearch{group: g, unit: u, file: layer{file: file}, values: rendering.Values()}
	templates := templatesOf(rendering)
	likely, unlikely := fix.ValuesToProbe(search.values, templates)
	referred, inContexts := fix.FieldsToProbe(search.values, templates, likely)
	rounds := [][]marker{
		search.inMaps(likely), search.inMaps(unlikely), search.inFields(referred), search.inFields(inContexts),
	}
	for _, markers := range rounds {
		if err := search.follow(ctx, markers); err != nil {
			return err
		}
	}
	return nil
}

func (u *unit) wantsMore() bool {
	return slices.ContainsFunc(u.workloads, func(w *workload) bool { return len(w.wanted()) > 0 })
}

// lacksValue is the reason for an edit to which no route is found.
func (w *workload) lacksValue() fix.Reason {
	template := cmp.Or(w.unit.objects[w.index].Source.Origin().Document.File, w.unit.Path)
	remedy := "Add the field to the template, or have the template take its securityContext from a value."
	if strings.HasPrefix(w.unit.contents[w.index].GetAnnotations()["helm.sh/hook"], "test") {
		remedy += " It runs only under helm test, so you may also accept it with --exclude."
	}
	reason := "the template " + template + " offers no value that sets this field"
	return fix.Reason{Cause: fix.NoValue, Reason: reason, Remedy: remedy}
}

func templatesOf(rendering *helm.Rendering) []fix.ChartTemplate {
	var all []fix.ChartTemplate
	for _, template := range rendering.Templates {
		all = append(all, fix.ChartTemplate{Text: template.Text, Values: fieldpath.New(template.Prefix...)})
	}
	return all
}

// follow finds where some values lead, and sets those that lead to a field that is wanted.
func (s *valuesSearch) follow(ctx context.Context, markers []marker) error {
	if !s.unit.wantsMore() {
		return nil
	}
	s.probes = 0
	routes, err := s.probe(ctx, markers)
	if err != nil {
		return err
	}
	fix.SortRoutes(routes)
	for _, route := range routes {
		if err := s.set(ctx, route); err != nil {
			return err
		}
	}
	return nil
}

// switchesFor turns on a security context that its chart has behind "enabled: false".
func (s *valuesSearch) switchesFor(value fieldpath.Path) []fileEdit {
	enabled := value.Child("enabled")
	isOn, isSwitch := enabled.In(s.values).(bool)
	if isOn || !isSwitch || !strings.Contains(strings.ToLower(string(value[len(value.Parent()):])), "context") {
		return nil
	}
	return []fileEdit{s.file.edit(enabled, "true")}
}

func (s *valuesSearch) workloadOf(plan *fix.Plan) *workload {
	return s.unit.workloads[slices.IndexFunc(s.unit.workloads, func(w *workload) bool { return w.plan == plan })]
}

// set tries all that a route can carry at once, and failing that each value alone.
func (s *valuesSearch) set(ctx context.Context, route fix.Route) error {
	var safe []fix.ValueEdit
	for _, value := range route.Edits(func(plan *fix.Plan) []fix.Edit { return s.workloadOf(plan).made }) {
		if value.Refusal == nil {
			safe = append(safe, value)
		} else {
			s.propose(route, value).giveUp(unusable(value, value.Refusal))
		}
	}
	if len(safe) == 0 {
		return nil
	}
	all := s.propose(route, safe...)
	err := s.try(ctx, all)
	defaults := s.defaultsOf(route)
	if isRejection(err) && len(defaults.edits) > 0 {
		err = s.try(ctx, defaults, all)
	}
	if !isRejection(err) {
		return err
	}
	for _, value := range safe {
		one := s.propose(route, value)
		err := s.try(ctx, one)
		if isRejection(err) {
			one.giveUp(unusable(value, err))
		} else if err != nil {
			return err
		}
	}
	return nil
}

func unusable(value fix.ValueEdit, err error) fix.Reason {
	return fix.Reason{
		Cause: fix.NoValue, Reason: fmt.Sprintf("the value %s cannot be set: %v", value.Path, err),
		Remedy: "Set the value yourself if that is acceptable, or give the container a value of its own in " +
			"the template.",
	}
}

func (s *valuesSearch) propose(route fix.Route, values ...fix.ValueEdit) proposal {
	p := proposal{edits: s.switchesFor(route.Value)}
	slices.SortStableFunc(values, func(a, b fix.ValueEdit) int {
		return slices.Index(fix.Settings(), a.Setting) - slices.Index(fix.Settings(), b.Setting)
	})
	for _, value := range values {
		through := s.file.edit(value.Path, value.Value)
		p.edits = append(p.edits, through)
		for _, w := range s.unit.workloads {
			for _, edit := range value.Edits[w.plan] {
				// A workload that has the field already shows no difference.
				isAbsent := w.original(w.plan.SpecPath+edit.Path()) == nil
				if isAbsent || slices.Contains(w.plan.Wanted(edit.Setting, w.made), edit) {
					p.claims = append(p.claims, claim{w, edit, through, value.Path})
				}
			}
		}
	}
	return p
}

// defaultsOf repeats in a value what a template writes only while that value is empty.
func (s *valuesSearch) defaultsOf(route fix.Route) (p proposal) {
	end := route.Ends[0]
	own, _ := route.Value.In(s.values).(map[string]any)
	rendered, _ := s.workloadOf(end.Plan).original(end.Plan.SpecPath + end.Path).(map[string]any)
	if len(own) > 0 || !strings.HasSuffix(string(end.Path), "/securityContext") {
		return p
	}
	for _, key := range slices.Sorted(maps.Keys(rendered)) {
		encoded, _ := json.Marshal(rendered[key]) // It was decoded from JSON.
		p.edits = append(p.edits, s.file.edit(route.Value.Child(key), string(encoded)))
	}
	return p
}
