package gitops

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// withOverrides merges in the files by which a repository or a chart overrides the options of its Applications.
func (a *application) withOverrides(source argoSource, result *Deployment) (argoSource, error) {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + a.Name + ".yaml"} {
		file, err := a.fileBeside(source, name, result)
		// An archive that cannot be read fails in its render, with a better message.
		if errors.Is(err, fs.ErrNotExist) || err != nil && source.Chart != "" {
			continue
		}
		if err == nil {
			source, err = source.merged(file)
		}
		if err != nil {
			return source, fmt.Errorf("%s: %w", name, err)
		}
	}
	return source, nil
}

// fileBeside reads a file from the directory of a source, or from its chart's archive.
func (a *application) fileBeside(source argoSource, name string, result *Deployment) (helm.ValuesLayer, error) {
	if source.Chart != "" {
		return a.archivedValues(result.Path, name)
	}
	return a.fileValues(result.Tree, result.Path, name)
}

// merged takes only options from a file, and not where the source is.
func (s argoSource) merged(file helm.ValuesLayer) (argoSource, error) {
	if err := object.CheckAliases(file.File, file.Text); err != nil {
		return s, err
	}
	override, err := yaml.YAMLToJSON(file.Text)
	if err != nil || string(override) == "null" {
		return s, err
	}
	s.json, err = jsonpatch.MergePatch(s.json, override)
	if err != nil {
		return s, err
	}
	// A file in an archive is no place for a person to edit.
	if file.Find == nil {
		text, _ := object.ToText(file.File, file.Text) // It has been parsed.
		s.overrides = append(s.overrides, &object.Document{Span: text})
	}
	// Argo CD decodes over the options that it has, so a null removes none.
	err = json.Unmarshal(s.json, &s.sourceOptions)
	return s, err
}

// findIn returns the place of one of a source's fields: in the last file that overrides it, or else in the Application.
func (a *application) findIn(source argoSource, field fieldpath.Path) object.Place {
	for _, file := range slices.Backward(source.overrides) {
		match := file.Find(field)
		if match.Depth == len(field.Steps()) {
			return file.Place(match)
		}
	}
	return a.deployer.find(source.field + field)
}
