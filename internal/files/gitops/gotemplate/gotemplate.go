// Package gotemplate fills in the Go templates of an ApplicationSet.
//
// Fill sets no limit on time or memory, so the commands call it only through package worker.
package gotemplate

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/gosimple/slug"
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

// Strings are parameters that Argo CD holds as a map of strings, such as a cluster's labels. In a template, a key that
// they lack gives "" and not nil.
type Strings map[string]string

// stringsKey marks them in the JSON of a Request.
const stringsKey = "\x00strings"

// MarshalJSON keeps their type for Fill.
func (s Strings) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]map[string]string{stringsKey: s})
}

func restoreStrings(value any) any {
	list, _ := value.([]any)
	for i := range list {
		list[i] = restoreStrings(list[i])
	}
	fields, _ := value.(map[string]any)
	if marked, isMarked := fields[stringsKey].(map[string]any); isMarked {
		texts := map[string]string{}
		for key, text := range marked {
			texts[key] = fmt.Sprint(text)
		}
		return texts
	}
	for key := range fields {
		fields[key] = restoreStrings(fields[key])
	}
	return value
}

var funcs = sync.OnceValue(func() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	all["normalize"] = Normalize
	all["slugify"] = slugify
	all["toYaml"] = func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	all["fromYaml"] = func(text string) (map[string]any, error) { return fromYAML(text, map[string]any{}) }
	all["fromYamlArray"] = func(text string) ([]any, error) { return fromYAML(text, []any{}) }
	return all
})

func fromYAML[T any](text string, value T) (T, error) {
	err := yaml.Unmarshal([]byte(text), &value)
	return value, err
}

// slugify takes a text last. Before it may come the most characters, and then whether to cut between words.
func slugify(args ...any) (string, error) {
	text, length, keepsWords := "", 50, true
	for i, arg := range args {
		fits := true
		switch i {
		case len(args) - 1:
			text, fits = arg.(string)
		case 0:
			length, fits = arg.(int)
		case 1:
			keepsWords, fits = arg.(bool)
		}
		if !fits {
			return "", fmt.Errorf("its argument %d cannot be %v: give [LENGTH [true|false]] TEXT", i+1, arg)
		}
	}
	// The library's settings are globals, and a worker does one job at a time.
	slug.MaxLength, slug.EnableSmartTruncate = length, keepsWords
	return slug.Make(Normalize(text)), nil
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
	restoreStrings(parameters)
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
