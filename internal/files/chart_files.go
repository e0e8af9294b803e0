package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/words"
)

// chartFiles reads what Helm's loader would. With an error, it returns what it has read so far.
func (u *Unit) chartFiles(ctx context.Context) ([]*helm.File, error) {
	u.Files, u.uses, u.mounts = nil, nil, map[string]string{}
	defer u.noteOwnFiles()
	if err := u.checkInTree(u.real); err != nil {
		return nil, err
	}
	if u.IsArchive() {
		raw, err := u.readFile(u.Path)
		if err != nil {
			return nil, err
		}
		return archive.LoadArchiveFiles(bytes.NewReader(raw))
	}
	w := chartWalker{unit: u, content: map[string][]byte{}}
	err := w.chart("", u.real)
	if err == nil {
		err = w.addDependencies(ctx, "", []string{u.real})
	}
	for name, raw := range u.Edited {
		below, err := filepath.Rel(u.Path, name)
		if err == nil && filepath.IsLocal(below) {
			w.content[filepath.ToSlash(below)] = raw
		}
	}
	var files []*helm.File
	for _, name := range slices.Sorted(maps.Keys(w.content)) {
		data := bytes.TrimPrefix(w.content[name], []byte(object.ByteOrderMark))
		files = append(files, &helm.File{Name: name, Data: data})
		u.Files = append(u.Files, u.nameInChart(name))
	}
	return files, err
}

// noteOwnFiles adds the chart itself, and the files of its values.
func (u *Unit) noteOwnFiles() {
	if u.IsArchive() {
		u.uses = append(u.uses, u.real)
	} else {
		u.uses = append(u.uses, filepath.Join(u.real, "Chart.yaml"))
	}
	for _, layer := range u.Values {
		for _, origin := range layer.Origins {
			if origin.Document.File != "" {
				u.Files = words.AppendNew(u.Files, origin.Document.File)
			}
		}
		if layer.File == "" || slices.Contains(u.Files, layer.File) {
			continue
		}
		u.Files = append(u.Files, layer.File)
		if resolved, err := RealPath(layer.File); err == nil && layer.Find == nil {
			u.uses = append(u.uses, resolved)
		}
	}
}

type chartWalker struct {
	unit *Unit
	// rules are those of the chart that is being read, whose files are below mount.
	rules   *ignore.Rules
	mount   string
	content map[string][]byte
	size    int64
}

// chart reads one from a directory, and gives its files names below a mount.
func (w *chartWalker) chart(mount, dir string) error {
	w.rules, w.mount = ignore.Empty(), mount
	if raw, err := w.unit.readFile(w.unit.nameInChart(path.Join(mount, ignore.HelmIgnore))); err == nil {
		w.rules, err = ignore.Parse(bytes.NewReader(raw))
		if err != nil {
			return fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
		}
	}
	w.rules.AddDefaults()
	return w.directory(mount, []string{dir})
}

// directory follows links, as Helm does. parents are the real paths of the directories on the way here.
func (w *chartWalker) directory(dir string, parents []string) error {
	children, err := os.ReadDir(parents[len(parents)-1])
	for _, child := range children {
		name := path.Join(dir, child.Name())
		if child.Type()&fs.ModeSymlink != 0 {
			target, _ := RealPath(w.unit.nameInChart(name)) // The next step reports one that leads nowhere.
			if err := w.unit.checkInTree(target); err != nil {
				return err
			}
		}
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
	case name == ".git" || w.rules.Ignore(strings.TrimPrefix(name, w.mount+"/"), info):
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
