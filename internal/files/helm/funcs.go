package helm

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"unicode"

	"github.com/Masterminds/sprig/v3"
)

// arguments are those of one call, as numbers and texts.
type arguments []reflect.Value

func (a arguments) number(i int) float64 { return math.Abs(float64(a[i].Int())) }

func (a arguments) length(i int) float64 { return float64(a[i].Len()) }

func firstNumber(a arguments) float64 { return a.number(0) }

func indented(a arguments) float64 {
	return a.number(0) * float64(1+strings.Count(a[1].String(), "\n"))
}

// entryBytes is about what one entry of a map takes.
const entryBytes = 64

// parts is how many a text has when it is split at a separator.
func (a arguments) parts(separator, text int) float64 {
	return float64(1 + strings.Count(a[text].String(), a[separator].String()))
}

// replaced takes the arguments of regexReplaceAll. Each "$" in the replacement may repeat the whole match.
func replaced(a arguments) float64 {
	pattern, err := regexp.Compile(a[0].String())
	if err != nil {
		return 0 // The function itself reports it.
	}
	total, references := 0.0, strings.Count(a[2].String(), "$")
	pattern.ReplaceAllStringFunc(a[1].String(), func(match string) string {
		total += a.length(2) + float64(references*len(match))
		return ""
	})
	return total
}

// verbOptions matches a verb of printf up to its letter.
var verbOptions = regexp.MustCompile(`%[-+# .*\[\]0-9]+`)

// formatted takes the arguments of printf, whose verbs can pad an argument, and repeat one by its index.
func formatted(a arguments) float64 {
	const widest = 1e6 // fmt refuses more.
	total, repeats := 0.0, 0.0
	for _, options := range verbOptions.FindAllString(a[0].String(), -1) {
		for digits := range strings.FieldsFuncSeq(options, func(r rune) bool { return !unicode.IsDigit(r) }) {
			width, _ := strconv.ParseFloat(digits, 64)
			total += min(width, widest)
		}
		repeats += float64(strings.Count(options, "["))
	}
	if repeats == 0 {
		return total
	}
	longest := 0
	for _, argument := range a[1].Seq2() {
		longest = max(longest, len(fmt.Sprint(argument)))
	}
	return total + repeats*float64(longest)
}

// resultBytes estimates the results of the functions that can fill the memory in a single call.
var resultBytes = map[string]func(arguments) float64{
	"repeat": func(a arguments) float64 { return a.number(0) * a.length(1) },
	"until":  func(a arguments) float64 { return 8 * a.number(0) },
	"untilStep": func(a arguments) float64 {
		return 8 * math.Abs(float64(a[1].Int())-float64(a[0].Int())) / max(a.number(2), 1)
	},
	"seq": func(a arguments) float64 {
		low, high := 1.0, 1.0
		for i := range a[0].Len() {
			n := float64(a[0].Index(i).Int())
			if i == 0 && a[0].Len() > 1 {
				low = n
			}
			high = n
		}
		return 8 * math.Abs(high-low)
	},
	"replace": func(a arguments) float64 { return float64(strings.Count(a[2].String(), a[0].String())) * a.length(1) },
	"join":    func(a arguments) float64 { return a.length(0) * float64(sizeOf(a[1].Interface())) / 8 },
	"indent":  indented, "nindent": indented,
	"randAlphaNum": firstNumber, "randAlpha": firstNumber, "randAscii": firstNumber, "randNumeric": firstNumber, "randBytes": firstNumber,
	"regexReplaceAll": replaced, "mustRegexReplaceAll": replaced, "regexReplaceAllLiteral": replaced, "mustRegexReplaceAllLiteral": replaced,
	"printf":    formatted,
	"wrapWith":  func(a arguments) float64 { return a.length(2) / max(a.number(0), 1) * a.length(1) },
	"split":     func(a arguments) float64 { return entryBytes * a.parts(0, 1) },
	"splitList": func(a arguments) float64 { return 16 * a.parts(0, 1) },
}

// keyFuncs make random keys, certificates and hashes, which takes up to a second and has no bearing on Pod Security.
// Each is run once, and then gives the same result.
var keyFuncs = []string{"genPrivateKey", "genCA", "genSelfSignedCert", "genSignedCert", "bcrypt", "htpasswd"}

var keys sync.Map

// boundedFuncs returns some of Helm's own functions, changed so that no call takes long.
func (r *run) boundedFuncs() template.FuncMap {
	originals, funcs := sprig.TxtFuncMap(), template.FuncMap{}
	originals["printf"] = fmt.Sprintf
	bound := func(name string, mayRun func(arguments) error) {
		original := reflect.ValueOf(originals[name])
		funcs[name] = reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
			if err := mayRun(args); err != nil {
				panic(err) // The engine turns this into an error. Most of the functions cannot return one.
			}
			if original.Type().IsVariadic() {
				return original.CallSlice(args)
			}
			return original.Call(args)
		}).Interface()
	}
	for name, estimate := range resultBytes {
		bound(name, func(a arguments) error { return r.check(resultLimit, int(min(estimate(a), math.MaxInt32))) })
	}
	for _, name := range []string{"uniq", "mustUniq"} {
		// These compare every element with every other.
		bound(name, func(a arguments) error {
			elements := sizeOf(a[0].Interface()) / 8
			return r.spend(elements*elements/400, 0)
		})
	}
	bound("derivePassword", func(arguments) error { return r.spend(stepLimit.base/10, 0) })
	for _, name := range keyFuncs {
		funcs[name] = once(name, reflect.ValueOf(originals[name]))
	}
	return funcs
}

func once(name string, original reflect.Value) any {
	return reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
		key := name
		if name == "genPrivateKey" {
			key += args[0].String() // The type of key.
		}
		stored, _ := keys.Load(key)
		results, isKnown := stored.([]reflect.Value)
		if !isKnown {
			if results = original.Call(args); len(results) == 1 || results[1].IsNil() {
				keys.Store(key, results)
			}
		}
		return results
	}).Interface()
}
