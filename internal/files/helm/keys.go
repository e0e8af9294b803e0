package helm

import (
	"encoding/json"
	"reflect"
	"slices"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

// Keys holds the results of the functions that make random keys, certificates and hashes, as JSON.
//
// One call takes up to seconds and has no bearing on Pod Security, so each function is run once and then gives the same
// result. A Rendering returns the keys that it used. With those, another process renders the same text again.
type Keys map[string][]byte

var keyFuncNames = []string{"genPrivateKey", "genCA", "genSelfSignedCert", "genSignedCert", "bcrypt", "htpasswd"}

// generatedKeys holds the entries of Keys that this process has made, for any chart.
var generatedKeys sync.Map

// funcs returns the functions that take the place of Helm's own, and that add what they return to the keys.
func (k Keys) funcs() template.FuncMap {
	originals := sprig.TxtFuncMap()
	funcs := template.FuncMap{}
	for _, name := range keyFuncNames {
		original := reflect.ValueOf(originals[name])
		call := func(args []reflect.Value) []reflect.Value { return k.callOnce(name, original, args) }
		funcs[name] = reflect.MakeFunc(original.Type(), call).Interface()
	}
	return funcs
}

// callOnce takes a function that returns a value, and perhaps an error.
func (k Keys) callOnce(name string, function reflect.Value, args []reflect.Value) []reflect.Value {
	if name == "genPrivateKey" {
		algorithm := args[0].String()
		if !slices.Contains([]string{"", "rsa", "dsa", "ecdsa", "ed25519"}, algorithm) {
			return function.Call(args)
		}
		name += " " + algorithm
	}
	if k[name] == nil {
		stored, _ := generatedKeys.Load(name)
		encoded, isKnown := stored.([]byte)
		if !isKnown {
			results := function.Call(args)
			if len(results) > 1 && !results[1].IsNil() {
				return results
			}
			encoded, _ = json.Marshal(results[0].Interface()) // It is a string, or a struct of strings.
			generatedKeys.Store(name, encoded)
		}
		k[name] = encoded
	}
	value := reflect.New(function.Type().Out(0))
	_ = json.Unmarshal(k[name], value.Interface()) // It was encoded from this type.
	results := []reflect.Value{value.Elem(), reflect.Zero(reflect.TypeFor[error]())}
	return results[:function.Type().NumOut()]
}
