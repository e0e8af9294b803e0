package gitops

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/files/object"
)

// Variables are those of a Flux Kustomization's postBuild.
type Variables struct {
	values map[string]variable
	// lacking is set if a source is not in the files, so that any other name may have a value too.
	lacking *object.Gap
	always  bool
}

// variable has either a text or the reason why that is not known.
type variable struct {
	text    string
	unknown *object.Gap
}

type postBuild struct {
	Substitute     map[string]string `json:"substitute"`
	SubstituteFrom []struct {
		Kind, Name string
		Optional   bool
	} `json:"substituteFrom"`
	SubstituteStrategy string `json:"substituteStrategy"`
}

func (f *Follower) variablesOf(d deployer, spec *postBuild) (*Variables, error) {
	v := &Variables{values: map[string]variable{}, always: spec.SubstituteStrategy == "Always"}
	for _, from := range spec.SubstituteFrom {
		source, isFound, err := f.findData(from.Kind, d.Namespace, from.Name, from.Optional)
		if gap, isLacking := errors.AsType[*object.Gap](err); isLacking {
			// It may override those of earlier sources too.
			clear(v.values)
			v.lacking = gap
			continue
		}
		if err != nil {
			return nil, err
		}
		if !isFound {
			continue
		}
		entries, err := entriesOf(source)
		if err != nil {
			return nil, err
		}
		for name, e := range entries {
			v.values[name] = variable{text: e.text}
			if e.isEncrypted() {
				v.values[name] = variable{unknown: &object.Gap{What: from.Kind + " " + from.Name, Cause: isEncrypted}}
			}
		}
	}
	for name, text := range spec.Substitute {
		v.values[name] = variable{text: text}
	}
	return v, nil
}

// String is the same for variables that give the same results.
func (v *Variables) String() string {
	if v == nil {
		return ""
	}
	texts := map[string]string{}
	for name, value := range v.values {
		texts[name] = value.text
	}
	return fmt.Sprintf("%q", texts)
}

// Apply substitutes the variables in an object. One whose value is not known stays a placeholder, which is not judged
// in a security field. A chart may do anything with a value, so a deployer that has one for a whole field is an error.
func (v *Variables) Apply(o object.Object) (object.Object, error) {
	isActive := v != nil && (len(v.values) > 0 || v.lacking != nil || v.always)
	if !isActive || !bytes.Contains(o.JSON(), []byte("$")) || optsOut(o) {
		return o, nil
	}
	unknown := map[string]*object.Gap{}
	text, err := v.substitute(o.JSON(), unknown)
	if err != nil {
		return o, o.NotJudged("", "its variables cannot be substituted: "+err.Error())
	}
	if IsDeployer(o) {
		for _, match := range wholePlaceholder.FindAllSubmatch(text, -1) {
			if gap := unknown[string(match[1])]; gap != nil {
				return o, o.NotJudged("", fmt.Sprintf("${%s} comes from %v", match[1], gap)).Because(gap)
			}
		}
	}
	return o.WithJSON(text)
}

var wholePlaceholder = regexp.MustCompile(`"\$\{(\w+)\}"`)

// substitute works on YAML, as Flux does, so that a value can be a number or a boolean.
func (v *Variables) substitute(text []byte, unknown map[string]*object.Gap) ([]byte, error) {
	written, err := yaml.JSONToYAML(text)
	if err != nil {
		return nil, err
	}
	result, err := envsubst.Eval(string(written), func(name string) (string, bool) {
		found, isSet := v.values[name]
		if !isSet {
			found.unknown = v.lacking
		}
		if found.unknown != nil {
			unknown[name] = found.unknown
			return "${" + name + "}", true
		}
		return strings.ReplaceAll(found.text, "\n", ""), true
	})
	if err != nil {
		return nil, err
	}
	if err := object.CheckAliases("", []byte(result)); err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON([]byte(result))
}

type metadata struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// metadataOf leaves out what is malformed.
func metadataOf(text []byte) metadata {
	var whole struct {
		Metadata metadata `json:"metadata"`
	}
	_ = json.Unmarshal(text, &whole)
	return whole.Metadata
}

func optsOut(o object.Object) bool {
	const key = "kustomize.toolkit.fluxcd.io/substitute"
	about := metadataOf(o.JSON())
	return about.Labels[key] == "disabled" || about.Annotations[key] == "disabled"
}
