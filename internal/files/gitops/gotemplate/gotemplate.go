// Package gotemplate fills in the Go templates of an ApplicationSet.
//
// Fill sets no limit on time or memory, so the commands call it only through package worker.
package gotemplate

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

// Request is some templates, and the parameters for all of them.
type Request struct {
	Texts []string
	// Parameters are a JSON object.
	Parameters []byte
	// Options are those of text/template, such as missingkey=error.
	Options []string
}

var funcs = sync.OnceValue(func() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	all["normalize"] = Normalize
	all["toYaml"] = func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	all["fromYaml"] = fromYAML[map[string]any]
	all["fromYamlArray"] = fromYAML[[]any]
	return all
})

func fromYAML[T any](text string) (T, error) {
	var value T
	err := yaml.Unmarshal([]byte(text), &value)
	return value, err
}

var notInName = regexp.MustCompile(`[^-a-z0-9.]`)

// Normalize makes a text fit for an object's name.
func Normalize(text string) string {
	name := notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(name[:min(len(name), 253)], "-.")
}

// Fill returns the result of each template.
func Fill(request *Request) ([]string, error) {
	var parameters map[string]any
	if err := json.Unmarshal(request.Parameters, &parameters); err != nil {
		return nil, err
	}
	base := template.New("").Funcs(funcs())
	for _, option := range request.Options {
		// Option panics at any other.
		if knownOption.MatchString(option) {
			base.Option(option)
		}
	}
	var results []string
	for _, text := range request.Texts {
		parsed, err := base.New("").Parse(text)
		if err != nil {
			return nil, err
		}
		var result strings.Builder
		if err := parsed.Execute(&result, parameters); err != nil {
			return nil, err
		}
		results = append(results, result.String())
	}
	return results, nil
}

var knownOption = regexp.MustCompile(`^missingkey=(default|invalid|zero|error)$`)
