package helm

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
)

// run is one rendering of a chart. Rewritten templates call its functions.
type run struct {
	siteTable

	keys Keys
	seed uint8
	// rewritten holds the texts that tpl was given.
	rewritten map[string]string
	// frames has one for the file in hand, and one for each call of include or tpl that is under way.
	frames []frame
	// depth counts those calls, and the actions "template" that are under way.
	depth   int
	file    string
	outputs map[string][]piece
}

type frame struct {
	pieces []piece
	// included are the pieces of the calls that have ended since the last action was printed.
	included []piece
}

func newRun(request *Request) *run {
	r := &run{keys: Keys{}, rewritten: map[string]string{}, frames: make([]frame, 1), outputs: map[string][]piece{}}
	r.seed = request.Seed
	maps.Copy(r.keys, request.Keys)
	return r
}

func (r *run) funcs() template.FuncMap {
	funcs := r.keys.funcs()
	maps.Copy(funcs, steadyFuncs(r.seed))
	funcs["postureFile"] = r.startFile
	funcs["postureText"] = func(id int) string { return r.write(piece{Site: id, Text: r.Sites[id].text}) }
	funcs["posturePrint"] = r.print
	funcs["postureNest"] = func(by int) string {
		r.depth += by
		return ""
	}
	funcs["postureInclude"] = func(name string) string {
		r.enter()
		return name
	}
	funcs["postureTpl"] = func(text string) string {
		if _, isKnown := r.rewritten[text]; !isKnown {
			r.rewritten[text] = r.rewrite(Template{Text: text}, false)
		}
		r.enter()
		return r.rewritten[text]
	}
	funcs["postureLeave"] = r.leave
	return funcs
}

// startFile is called at the top of each file, also where another template includes it.
func (r *run) startFile(context any) string {
	fields, ok := context.(common.Values)
	if ok && r.depth == 0 {
		about, _ := fields["Template"].(common.Values)
		r.file, _ = about["Name"].(string)
		r.frames[0] = frame{}
	}
	return ""
}

func (r *run) enter() {
	r.depth++
	r.frames = append(r.frames, frame{})
}

func (r *run) leave(result string) string {
	last := len(r.frames) - 1
	r.frames[last-1].included = append(r.frames[last-1].included, r.frames[last].pieces...)
	r.frames = r.frames[:last]
	r.depth--
	return result
}

// print returns what the engine would print for a value. It takes the engine's own view of that, in which a field may
// have an address, and with it a String method.
func (r *run) print(id int, v reflect.Value) string {
	current := &r.frames[len(r.frames)-1]
	p := piece{Site: id, Text: noValue, Included: current.included}
	current.included = nil
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		v = v.Elem()
	}
	if v.CanAddr() && v.Addr().Type().Implements(reflect.TypeFor[fmt.Stringer]()) {
		v = v.Addr()
	}
	if v.IsValid() {
		p.Text = fmt.Sprint(v.Interface())
	}
	return r.write(p)
}

// noValue is what Go prints for a missing value. Helm takes it out of a file's output.
const noValue = "<no value>"

func (r *run) write(p piece) string {
	last := len(r.frames) - 1
	if last > 0 {
		r.frames[last].pieces = append(r.frames[last].pieces, p)
	} else {
		p.Text = strings.ReplaceAll(p.Text, noValue, "")
		r.outputs[r.file] = append(r.outputs[r.file], p)
	}
	return p.Text
}
