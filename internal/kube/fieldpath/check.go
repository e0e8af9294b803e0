package fieldpath

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Fault is a field that does not fit a Go type.
type Fault struct {
	Path Path
	// Unknown means that the type has no such field. Otherwise, Problem says what is wrong with its value.
	Unknown bool
	Problem string
}

func (f Fault) String() string {
	if f.Unknown {
		return "unknown field " + f.Path.String()
	}
	return f.Path.String() + ": " + f.Problem
}

// Check returns every field of a parsed JSON value that would not decode into what target points to. A JSON decoder
// stops at the first, and its errors name no index in a list, and no field at all for a quantity or a time. The value
// is at a path, which the faults' paths start with.
func Check(value, target any, at Path) []Fault {
	c := checker{at: at}
	c.check(value, reflect.TypeOf(target))
	return c.faults
}

type checker struct {
	at Path
	// steps lead from at to the value in hand. They become a Path only if there is a fault.
	steps  []step
	faults []Fault
}

type step struct {
	key   string
	index int
}

func (c *checker) add(fault Fault) {
	fault.Path = c.at
	for _, s := range c.steps {
		if s.index >= 0 {
			fault.Path = fault.Path.Index(s.index)
		} else {
			fault.Path = fault.Path.Child(s.key)
		}
	}
	c.faults = append(c.faults, fault)
}

func (c *checker) below(s step, value any, t reflect.Type) {
	c.steps = append(c.steps, s)
	if t == nil {
		c.add(Fault{Unknown: true})
	} else {
		c.check(value, t)
	}
	c.steps = c.steps[:len(c.steps)-1]
}

func (c *checker) check(value any, t reflect.Type) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if value == nil || t.Kind() == reflect.Interface {
		return
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		if problem := customProblem(value, t); problem != "" {
			c.add(Fault{Problem: problem})
		}
		return
	}
	if expected := mismatch(value, t); expected != "" {
		c.add(Fault{Problem: fmt.Sprintf("expected %s, found %s", expected, describe(value))})
		return
	}
	switch v := value.(type) {
	case []any:
		for i, element := range v {
			c.below(step{index: i}, element, t.Elem())
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if t.Kind() == reflect.Map {
				c.below(step{key, -1}, v[key], t.Elem())
			} else {
				c.below(step{key, -1}, v[key], fieldsOf(t)[key])
			}
		}
	}
}

// mismatch says what a type takes, or nothing if it takes the value.
func mismatch(value any, t reflect.Type) string {
	found := reflect.TypeOf(value).Kind()
	var expected string
	var fits bool
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String, t == reflect.TypeFor[[]byte]():
		expected, fits = "a string (put it in quotes)", found == reflect.String
	case t.Kind() == reflect.Bool:
		expected, fits = "true or false", found == reflect.Bool
	case t.Kind() == reflect.Slice:
		expected, fits = "a list", found == reflect.Slice
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		expected, fits = "a map", found == reflect.Map
	case zero.CanFloat():
		expected, fits = "a number", found == reflect.Int64 || found == reflect.Float64
	default:
		whole, isWhole := value.(int64)
		if f, ok := value.(float64); ok && f == math.Trunc(f) && math.Abs(f) < 1<<53 {
			whole, isWhole = int64(f), true
		}
		expected = fmt.Sprintf("a whole number of up to %d bits", t.Bits())
		fits = isWhole && (zero.CanUint() || !zero.OverflowInt(whole))
		if !isWhole {
			expected = "a whole number"
		}
	}
	if fits {
		return ""
	}
	return expected
}

// hugeExponent matches a quantity such as 1e-99999999, for which Kubernetes's parser would compute every digit.
var hugeExponent = regexp.MustCompile(`[eE][-+]?0*[1-9]\d{3}`)

// customProblem tries a value on a type that decodes itself.
func customProblem(value any, t reflect.Type) string {
	text, err := json.Marshal(value)
	if t == reflect.TypeFor[resource.Quantity]() {
		isHuge := len(text) > 100 || hugeExponent.Match(text)
		if err != nil || isHuge || json.Unmarshal(text, new(resource.Quantity)) != nil {
			return fmt.Sprintf("expected a quantity such as 500m, 2G or 2Gi, found %s", describe(value))
		}
		return ""
	}
	if err == nil {
		err = json.Unmarshal(text, reflect.New(t).Interface())
	}
	if err != nil {
		return fmt.Sprintf("found %s, which is no valid %s", describe(value), t.Name())
	}
	return ""
}

func describe(value any) string {
	switch v := value.(type) {
	case string:
		return fmt.Sprintf("a string, %.60q", v)
	case bool:
		return fmt.Sprint(v)
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	default:
		return fmt.Sprintf("a number, %v", v)
	}
}

var fieldsByType sync.Map

// fieldsOf returns the types of a struct's fields, by their names in JSON.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	cached, _ := fieldsByType.Load(t)
	if fields, ok := cached.(map[string]reflect.Type); ok {
		return fields
	}
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			for key, inner := range fieldsOf(field.Type) {
				if fields[key] == nil {
					fields[key] = inner
				}
			}
		case name == "" && field.IsExported():
			fields[field.Name] = field.Type
		case name != "-" && field.IsExported():
			fields[name] = field.Type
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}
