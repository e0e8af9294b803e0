package apply

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/posture-operator/posture/internal/files"
)

// Write replaces the edited files. It first writes them all beside their originals and checks that none of those has
// changed, so that a failure leaves everything as it was.
func (r *Result) Write() error {
	staged := make([]string, 0, len(r.Files))
	defer func() {
		for _, name := range staged {
			_ = os.Remove(name) // The error that led here is the one to report.
		}
	}()
	for _, file := range r.Files {
		name, err := file.stage()
		if name != "" {
			staged = append(staged, name)
		}
		if err != nil {
			return fmt.Errorf("%s cannot be written, so no file was: %w", file.Name, files.Cause(err))
		}
	}
	for _, file := range r.Files {
		now, err := os.ReadFile(file.path)
		if file.isNew != errors.Is(err, fs.ErrNotExist) || !bytes.Equal(now, file.original) {
			return fmt.Errorf("%s has changed since it was read, so no file was written: run fix again", file.Name)
		}
	}
	for i, file := range r.Files {
		if err := os.Rename(staged[0], file.path); err != nil {
			return fmt.Errorf("%s cannot be replaced, after %d other files were: %w", file.Name, i, err)
		}
		staged = staged[1:]
	}
	return nil
}

// stage writes the new content to a hidden file in the same directory, with the original's mode and owner.
func (f *File) stage() (name string, err error) {
	mode := fs.FileMode(0o644)
	info, err := os.Stat(f.path)
	if err == nil {
		mode = info.Mode()
	} else if !f.isNew {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Dir(f.path), ".posture-fix-*")
	if err != nil {
		return "", err
	}
	if info != nil {
		keepOwner(file, info)
	}
	_, err = file.Write(f.edited.Bytes())
	return file.Name(), errors.Join(err, file.Chmod(mode), file.Sync(), file.Close())
}
