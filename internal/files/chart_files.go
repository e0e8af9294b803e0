package files

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/object"
)

// chartFiles reads what Helm's loader would. With an error, it returns what it has read so far.
func (u *Unit) chartFiles() ([]*helm.File, error) {
	if u.IsArchive() {
		raw, err := u.readFile(u.Path)
		if err != nil {
			return nil, err
		}
		return archive.LoadArchiveFiles(bytes.NewReader(raw))
	}
	rules := ignore.Empty()
	if raw, err := u.readFile(u.nameInChart(ignore.HelmIgnore)); err == nil {
		rules, err = ignore.Parse(bytes.NewReader(raw))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
		}
	}
	rules.AddDefaults()
	w := chartWalker{unit: u, rules: rules, content: map[string][]byte{}}
	err := w.directory("", []string{u.real})
	for name, raw := range u.Edited {
		below, err := filepath.Rel(u.Path, name)
		if err == nil && filepath.IsLocal(below) {
			w.content[filepath.ToSlash(below)] = raw
		}
	}
	var files []*helm.File
	u.Files = nil
	for _, name := range slices.Sorted(maps.Keys(w.content)) {
		data := bytes.TrimPrefix(w.content[name], []byte(object.ByteOrderMark))
		files = append(files, &helm.File{Name: name, Data: data})
		u.Files = append(u.Files, u.nameInChart(name))
	}
	for _, layer := range u.Values {
		u.Files = append(u.Files, layer.File)
	}
	return files, err
}

type chartWalker struct {
	unit    *Unit
	rules   *ignore.Rules
	content map[string][]byte
	size    int64
}

// directory follows links, as Helm does. parents are the real paths of the directories on the way here.
func (w *chartWalker) directory(dir string, parents []string) error {
	children, err := os.ReadDir(parents[len(parents)-1])
	for _, child := range children {
		name := path.Join(dir, child.Name())
		if err := w.child(name, parents); err != nil {
			return err
		}
	}
	return Cause(err)
}

func (w *chartWalker) child(name string, parents []string) error {
	shown := w.unit.nameInChart(name)
	info, err := os.Stat(shown)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !partOfChart.MatchString(name):
		return nil
	case err != nil:
		return fmt.Errorf("%s: %w", shown, Cause(err))
	case name == ".git" || w.rules.Ignore(name, info):
		return nil
	}
	// Every entry counts, so that links between directories cannot make the walk endless.
	w.size += info.Size() + 1024
	if w.size > helm.MaxBytes {
		return fmt.Errorf(
			"it is larger than the limit of %d MiB: list what it does not need in .helmignore", helm.MaxBytes>>20,
		)
	}
	if !info.IsDir() {
		w.content[name], err = w.unit.readFile(shown)
		if err != nil {
			return fmt.Errorf("%s: %w", shown, err)
		}
		return nil
	}
	resolved, err := RealPath(shown)
	if err != nil || slices.Contains(parents, resolved) {
		return fmt.Errorf("%s: the link leads in a circle", shown)
	}
	return w.directory(name, append(slices.Clone(parents), resolved))
}
