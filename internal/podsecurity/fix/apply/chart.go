package apply

import (
	"cmp"
	"context"
	"fmt"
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
	// rounds are the markers that have not been tried, the likeliest first. probes counts the renders for one round.
	rounds [][]marker
	probes int
	routes []*fix.Route
	byPlan map[*fix.Plan]*workload
	// mayPatch means that a post-renderer can add what the values cannot.
	mayPatch bool
}

func (g *group) fixChart(ctx context.Context, u *unit) error {
	if err := g.setValues(ctx, u); err != nil {
		return err
	}
	return g.patchRelease(ctx, u)
}

func (g *group) setValues(ctx context.Context, u *unit) error {
	if !u.wantsMore() {
		return nil
	}
	values, err := u.valuesLayer()
	if err != nil {
		remedy := "Give a file of your own with --values; it may be empty."
		if u.DeployedBy != nil {
			remedy = "Add the fields to the release's values by hand."
		}
		for _, w := range u.workloads {
			w.giveUp(w.wanted(), fix.Reason{Cause: fix.NotEditable, Reason: err.Error(), Remedy: remedy})
		}
		return nil
	}
	if u.search == nil {
		u.search, err = g.newSearch(ctx, u, values)
		if err != nil {
			return err
		}
	}
	return u.search.run(ctx)
}

func (g *group) newSearch(ctx context.Context, u *unit, file layer) (*valuesSearch, error) {
	rendering, err := u.RenderChart(ctx, u.workers)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", u.Path, err)
	}
	s := &valuesSearch{group: g, unit: u, file: file, values: rendering.Values(), byPlan: map[*fix.Plan]*workload{}}
	for _, w := range u.workloads {
		w.giveUp(w.wanted(), w.lacksValue())
		s.byPlan[w.plan] = w
	}
	lists, _ := u.postRendererLists() // Without one, the values have to do.
	s.mayPatch = len(lists) > 0
	templates := templatesOf(rendering)
	likely, unlikely := fix.ValuesToProbe(s.values, templates)
	referred, inContexts := fix.FieldsToProbe(s.values, templates, likely)
	s.rounds = [][]marker{s.inMaps(likely), s.inMaps(unlikely), s.inFields(referred), s.inFields(inContexts)}
	return s, nil
}

// run chooses all the values first, and then tries them in one render. Each that fails is refused from then on.
func (s *valuesSearch) run(ctx context.Context) error {
	for {
		for len(s.rounds) > 0 && !s.isEnough(s.choose(false)) {
			if err := s.probeNextRound(ctx); err != nil {
				return err
			}
		}
		choice, err := s.chooseForGain()
		if err != nil {
			return err
		}
		proposals := s.propose(choice.Safe)
		if err := s.settle(ctx, proposals); err != nil {
			return err
		}
		if !slices.ContainsFunc(proposals, func(p *proposal) bool { return p.route.Refusal != nil }) {
			return nil
		}
	}
}

func (s *valuesSearch) choose(userOnPod bool) *fix.Choice {
	made := map[*fix.Plan][]fix.Edit{}
	for _, w := range s.unit.workloads {
		made[w.plan] = w.made
	}
	return fix.Choose(s.routes, made, userOnPod)
}

func (s *valuesSearch) isEnough(choice *fix.Choice) bool {
	lacksSome := func(w *workload) bool { return len(w.plan.Edits(choice.Made[w.plan])) > 0 }
	return !slices.ContainsFunc(s.unit.workloads, lacksSome)
}

// chooseForGain gives up the workloads that the values cannot bring to a level. That may cost others a value which they
// share with those.
func (s *valuesSearch) chooseForGain() (*fix.Choice, error) {
	for {
		choice := s.choose(!s.mayPatch)
		for _, value := range choice.Refused {
			reason := unusable(value.Path, value.Refusal)
			for plan, edits := range value.Edits {
				s.byPlan[plan].giveUp(edits, reason)
			}
		}
		isSettled := true
		for _, w := range s.unit.workloads {
			if s.mayPatch && w.isPostRendered() || !w.withdrawIfNoGain(choice.Made[w.plan]) {
				continue
			}
			if len(w.made) > 0 {
				return nil, errStartOver
			}
			isSettled = false
		}
		if isSettled {
			return choice, nil
		}
	}
}

func (u *unit) wantsMore() bool {
	return slices.ContainsFunc(u.workloads, func(w *workload) bool { return len(w.wanted()) > 0 })
}

// lacksValue is the reason for an edit to which no route is found.
func (w *workload) lacksValue() fix.Reason {
	template := cmp.Or(w.unit.objects[w.index].Source.Origin().Document.File, w.unit.Path)
	remedy := "Add the field to the template, or have the template take its securityContext from a value."
	if strings.HasPrefix(w.unit.contents[w.index].GetAnnotations()["helm.sh/hook"], "test") {
		remedy += " It runs only under helm test, so you may also accept it in .posture.yaml."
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

// switchesFor turns on a security context that its chart has behind "enabled: false".
func (s *valuesSearch) switchesFor(value fieldpath.Path) []fileEdit {
	enabled := value.Child("enabled")
	isOn, isSwitch := enabled.In(s.values).(bool)
	if isOn || !isSwitch || !strings.Contains(strings.ToLower(string(value[len(value.Parent()):])), "context") {
		return nil
	}
	return []fileEdit{s.file.edit(enabled, "true")}
}

func unusable(value fieldpath.Path, err error) fix.Reason {
	return fix.Reason{
		Cause: fix.NoValue, Reason: fmt.Sprintf("the value %s cannot be set: %v", value, err),
		Remedy: "Set the value yourself if that is acceptable, or give the container a value of its own in " +
			"the template.",
	}
}

// propose makes one proposal of the values of each route.
func (s *valuesSearch) propose(values []fix.ValueEdit) []*proposal {
	var proposals []*proposal
	byRoute := map[*fix.Route]*proposal{}
	for _, value := range values {
		if byRoute[value.Route] == nil {
			byRoute[value.Route] = &proposal{edits: s.switchesFor(value.Route.Value), route: value.Route}
			proposals = append(proposals, byRoute[value.Route])
		}
	}
	slices.SortStableFunc(values, func(a, b fix.ValueEdit) int {
		return slices.Index(fix.Settings(), a.Setting) - slices.Index(fix.Settings(), b.Setting)
	})
	for _, value := range values {
		p := byRoute[value.Route]
		through := s.file.edit(value.Path, value.Value)
		p.edits = append(p.edits, through)
		for _, end := range value.Route.Ends {
			w := s.byPlan[end.Plan]
			for _, edit := range value.Edits[end.Plan] {
				// A workload that has the field already shows no difference.
				isAbsent := w.original(w.plan.SpecPath+edit.Path()) == nil
				if isAbsent || slices.Contains(w.plan.Wanted(edit.Setting, w.made), edit) {
					p.claims = append(p.claims, claim{workload: w, edit: edit, through: through, value: value.Path})
				}
			}
		}
	}
	return proposals
}
