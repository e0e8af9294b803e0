package helm

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
)

// limit is an amount that a chart may use: so much, and so much more for each byte of the chart.
type limit struct {
	what          string
	base, perByte int
}

var (
	stepLimit    = limit{"its templates take more than %d steps", 200_000, 4}
	workLimit    = limit{"its templates compute more than %d bytes", 32 << 20, 100}
	resultLimit  = limit{"its templates compute a value of more than %d bytes", 4 << 20, 20}
	outputLimit  = limit{"its templates print more than %d bytes", 4 << 20, 20}
	nestingLimit = limit{"its templates nest a value more than %d deep", 250, 0}
	depthLimit   = limit{"its templates call each other more than %d deep", 250, 0}
)

// tplSteps is what a call of tpl counts for: it copies all of the chart's templates.
const tplSteps = 40

// run is one rendering of a chart. Rewritten templates call its functions.
type run struct {
	size                       int
	steps, work, output, depth int
	// refusal is the limit that was passed.
	refusal error

	sites []*site
	// rewritten holds the texts that tpl was given.
	rewritten map[string]string
	// frames has one for the file in hand, and one for each call of include or tpl that is under way.
	frames  []frame
	file    string
	outputs map[string][]piece
}

type frame struct {
	pieces []piece
	// included are the pieces of the calls that have ended since the last action was printed.
	included []piece
}

func newRun(size int) *run {
	return &run{size: size, rewritten: map[string]string{}, frames: make([]frame, 1), outputs: map[string][]piece{}}
}

func (r *run) check(l limit, used int) error {
	if allowed := l.base + l.perByte*r.size; r.refusal == nil && (used > allowed || used < 0) {
		r.refusal = fmt.Errorf("it seems to expand without end: "+l.what, allowed)
	}
	return r.refusal
}

// spend counts some steps that gave a result of some bytes.
func (r *run) spend(steps, bytes int) error {
	r.steps, r.work = r.steps+steps, r.work+bytes
	return cmp.Or(r.check(resultLimit, bytes), r.check(stepLimit, r.steps), r.check(workLimit, r.work), r.check(depthLimit, r.depth))
}

func (r *run) funcs() template.FuncMap {
	funcs := r.boundedFuncs()
	funcs["postureFile"] = r.startFile
	funcs["postureText"] = func(id int) (string, error) { return r.write(piece{site: r.sites[id], text: r.sites[id].text}) }
	funcs["posturePrint"] = r.print
	funcs["postureSteps"] = func(steps uint16) (string, error) { return "", r.spend(1+int(steps), 0) }
	funcs["postureResult"] = func(result any) (any, error) { return result, r.spend(1, sizeOf(result)) }
	funcs["postureWhole"] = func(value any) (any, error) { return value, r.readWhole(reflect.ValueOf(value), 0) }
	funcs["postureNest"] = func(by int) (string, error) {
		r.depth += by
		return "", r.spend(1, 0)
	}
	funcs["postureInclude"] = func(name string) (string, error) { return name, r.enter(1) }
	funcs["postureTpl"] = func(text string) (string, error) {
		if _, isKnown := r.rewritten[text]; !isKnown {
			r.rewritten[text] = r.rewrite(&source{text: text}, false)
		}
		return r.rewritten[text], r.enter(tplSteps)
	}
	funcs["postureLeave"] = r.leave
	return funcs
}

// sizeOf does not look into a list or a map, whose elements were counted when they were made.
func sizeOf(result any) int {
	switch v := reflect.ValueOf(result); v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Slice:
		return v.Cap() * int(v.Type().Elem().Size())
	default:
		return 0
	}
}

// readWhole counts all that a value holds. A few steps can make a list that holds one value a billion times, or itself.
func (r *run) readWhole(v reflect.Value, depth int) error {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	err := r.check(nestingLimit, depth)
	switch v.Kind() {
	case reflect.String:
		err = r.spend(0, v.Len())
	case reflect.Slice, reflect.Map:
		if v.Type() == reflect.TypeFor[[]byte]() {
			return err
		}
		err = r.spend(1+v.Len(), 0)
		for _, element := range v.Seq2() {
			if err != nil {
				break
			}
			err = r.readWhole(element, depth+1)
		}
	}
	return err
}

// startFile is called at the top of each file, also where another template includes it.
func (r *run) startFile(context any) string {
	if fields, ok := context.(common.Values); ok && r.depth == 0 {
		about, _ := fields["Template"].(common.Values)
		r.file, _ = about["Name"].(string)
		r.frames[0] = frame{}
	}
	return ""
}

func (r *run) enter(steps int) error {
	r.depth++
	r.frames = append(r.frames, frame{})
	return r.spend(steps, 0)
}

func (r *run) leave(result any) (any, error) {
	last := len(r.frames) - 1
	r.frames[last-1].included = append(r.frames[last-1].included, r.frames[last].pieces...)
	r.frames, r.depth = r.frames[:last], r.depth-1
	return result, r.spend(1, sizeOf(result))
}

// print returns what the engine would print for a value. It takes the engine's own view of that, in which a field may
// have an address, and with it a String method.
func (r *run) print(id int, v reflect.Value) (string, error) {
	current := &r.frames[len(r.frames)-1]
	p := piece{site: r.sites[id], text: noValue, included: current.included}
	current.included = nil
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		v = v.Elem()
	}
	if v.Kind() != reflect.String && r.readWhole(v, 0) != nil {
		return "", r.refusal
	}
	if v.CanAddr() && v.Addr().Type().Implements(reflect.TypeFor[fmt.Stringer]()) {
		v = v.Addr()
	}
	if v.IsValid() {
		p.text = fmt.Sprint(v.Interface())
	}
	return r.write(p)
}

// noValue is what Go prints for a missing value. Helm takes it out of a file's output.
const noValue = "<no value>"

func (r *run) write(p piece) (string, error) {
	if last := len(r.frames) - 1; last > 0 {
		r.frames[last].pieces = append(r.frames[last].pieces, p)
	} else {
		p.text = strings.ReplaceAll(p.text, noValue, "")
		r.outputs[r.file] = append(r.outputs[r.file], p)
		r.output += len(p.text)
	}
	return p.text, cmp.Or(r.check(outputLimit, r.output), r.spend(1, len(p.text)))
}
