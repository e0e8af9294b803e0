package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
)

// linkPlugin follows an entry of generators, transformers or validators. Only kustomize's built-in ones may run, and
// the paths in their settings are as apt to be remote as a kustomization's own.
func (g *Graph) linkPlugin(k *Kustomization, entry string) {
	if isInline(entry) {
		g.checkSettings(k, entry, []byte(entry))
		return
	}
	file, settings := g.entry(k, entry)
	files := []string{file}
	if settings != nil {
		k.Settings = append(k.Settings, settings)
		files = nil
		for _, part := range settings.All() {
			// The settings are checked as they are written, so nothing may change them.
			rest := part.fields
			rest.TypeMeta = types.TypeMeta{}
			rest.MetaData = nil
			rest.Resources = nil
			rest.Bases = nil //nolint:staticcheck // People still use the older field.
			if !reflect.ValueOf(rest).IsZero() {
				k.refuse(
					entry,
					entry+" changes the settings of a plugin, so posture cannot tell that they need nothing remote",
				)
			}
			files = append(files, part.Resources...)
		}
	}
	for _, file := range files {
		raw, err := g.content(file)
		if file != "" && err == nil {
			g.checkSettings(k, entry, raw)
		}
	}
}

func (g *Graph) checkSettings(k *Kustomization, entry string, raw []byte) {
	decoder := yamlv3.NewDecoder(bytes.NewReader(raw))
	for {
		var settings map[string]any
		err := decoder.Decode(&settings)
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			k.refuse(entry, fmt.Sprintf("%s: %v", entry, err))
			return
		}
		kind, _ := settings["kind"].(string)
		switch {
		case settings == nil:
		case settings["apiVersion"] != konfig.BuiltinPluginApiVersion || kind == helmGenerator:
			k.refuse(
				entry,
				fmt.Sprintf(
					"it needs the plugin %s, and posture runs no program from the files: judge what kustomize "+
						"build prints",
					kind,
				),
			)
		default:
			g.linkPaths(k, "", settings)
		}
	}
}

// linkPaths follows the paths in the value of a key of some settings.
func (g *Graph) linkPaths(k *Kustomization, key string, value any) {
	switch v := value.(type) {
	case map[string]any:
		for name, inner := range v {
			// In a list of fields to change, "path" is that of a field.
			name = strings.ToLower(name)
			if key == "" || key == "replacements" {
				g.linkPaths(k, name, inner)
			}
		}
	case []any:
		for _, element := range v {
			g.linkPaths(k, key, element)
		}
	case string:
		if key == "files" {
			v = withoutKey(v)
		}
		pathKeys := []string{"path", "paths", "files", "env", "envs", "targetfilepath"}
		if v != "" && !isInline(v) && slices.Contains(pathKeys, key) {
			g.entry(k, v)
		}
	}
}
