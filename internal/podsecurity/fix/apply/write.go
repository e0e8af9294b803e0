package apply

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/posture-operator/posture/internal/files"
)

var (
	errChanged  = errors.New("it has changed since it was read")
	errReadOnly = errors.New("it is read-only")
)

// Write edits the files in place, so that each keeps its owner, mode, ACLs and hard links. After an error, they are as
// they were, but for any that the error names.
func (r *Result) Write(ctx context.Context) error {
	// Most failures show here, before a file has to be put back.
	for _, file := range r.Files {
		if err := file.checkWritable(); err != nil {
			return r.Undo(cannotWrite(file, err))
		}
	}
	for _, file := range r.Files {
		if err := ctx.Err(); err != nil {
			return r.Undo(err)
		}
		if err := file.write(); err != nil {
			return r.Undo(cannotWrite(file, err))
		}
		r.written = append(r.written, file)
	}
	return nil
}

func cannotWrite(file *File, err error) error {
	remedy := "make it writable, or leave it out with --exclude"
	if errors.Is(err, errChanged) {
		remedy = "run fix again"
	} else if !errors.Is(err, errReadOnly) && !errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s cannot be written: %w", file.Name, err)
	}
	return fmt.Errorf("%s cannot be written: %w (%s)", file.Name, err, remedy)
}

// Undo puts back the files that Write has written, and adds to an error what has become of them. One that someone has
// saved since is theirs.
func (r *Result) Undo(cause error) error {
	var kept []error
	for _, file := range slices.Backward(r.written) {
		if err := file.undo(); err != nil {
			kept = append(kept, fmt.Errorf("%s was edited, and cannot be put back: %w", file.Name, err))
		}
	}
	r.written = nil
	if _, isDamaged := errors.AsType[damage](cause); isDamaged || len(kept) > 0 {
		return errors.Join(append([]error{cause}, kept...)...)
	}
	return fmt.Errorf("%w; no file was changed", cause)
}

func (f *File) checkWritable() error {
	if f.isNew {
		return nil
	}
	file, err := openUnchanged(f.path, f.original)
	if err != nil {
		return err
	}
	return file.Close()
}

func (f *File) write() error {
	if !f.isNew {
		return overwrite(f.path, f.original, f.edited.Bytes())
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666) //nolint:gosec // The umask decides.
	if errors.Is(err, fs.ErrExist) {
		return errChanged
	} else if err != nil {
		return files.Cause(err)
	}
	if err := fill(file, f.edited.Bytes()); err != nil {
		return errors.Join(err, os.Remove(f.path))
	}
	return nil
}

func (f *File) undo() error {
	if !f.isNew {
		return overwrite(f.path, f.edited.Bytes(), f.original)
	}
	file, err := openUnchanged(f.path, f.edited.Bytes())
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(f.path))
}

// openUnchanged opens a file for writing, if it has the content that is expected.
func openUnchanged(path string, expected []byte) (*os.File, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil || !info.Mode().IsRegular():
		return nil, errChanged
	case info.Mode()&0o222 == 0:
		return nil, errReadOnly // Root could open it all the same.
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0) //nolint:gosec // The file is under a path that the user gave.
	if err != nil {
		return nil, files.Cause(err)
	}
	content, err := io.ReadAll(file)
	if err == nil && !bytes.Equal(content, expected) {
		err = errChanged
	}
	if err != nil {
		_ = file.Close() // Nothing was written.
		return nil, files.Cause(err)
	}
	return file, nil
}

// damage is a write that failed halfway, and could not be taken back.
type damage struct{ error }

// overwrite replaces a file's content, and keeps a backup for as long as the file may be neither the old nor the new.
func overwrite(path string, old, content []byte) error {
	backup, err := backUp(path, old)
	if err != nil {
		return fmt.Errorf("there is no place for its backup: %w", err)
	}
	// The check comes last, so that nothing slow lies between it and the write.
	file, err := openUnchanged(path, old)
	if err == nil {
		err = fillOrRestore(file, old, content)
	}
	if _, isDamaged := errors.AsType[damage](err); isDamaged {
		return fmt.Errorf("%w; its content is in %s", err, backup)
	}
	_ = os.Remove(backup) // One that stays is never read as a manifest.
	return err
}

func fillOrRestore(file *os.File, old, content []byte) error {
	opened, _ := file.Stat() // Without it, the file counts as replaced.
	failure := fill(file, content)
	if failure == nil {
		// An editor that saves by a rename has left this content in a file without a name.
		if now, err := os.Stat(file.Name()); err != nil || !os.SameFile(opened, now) {
			return errChanged
		}
		return nil
	}
	again, err := os.OpenFile(file.Name(), os.O_WRONLY, 0)
	if err == nil {
		err = fill(again, old)
	}
	if err != nil {
		return damage{fmt.Errorf("%w, and it cannot be put back", failure)}
	}
	return failure
}

// fill gives a file its whole content, and closes it. It truncates last, so that the old content keeps its room on a
// full disk.
func fill(file *os.File, content []byte) error {
	_, err := file.WriteAt(content, 0)
	if err == nil {
		err = file.Truncate(int64(len(content)))
	}
	if notClosed := file.Close(); err == nil {
		err = notClosed
	}
	return files.Cause(err)
}

// backUp keeps the copy out of the user's tree, where a killed run would leave it. Only where there is no temporary
// directory, as in an image, does it go beside the file. Its name ends as an editor's backup does, which no reader
// takes for a manifest.
func backUp(path string, content []byte) (string, error) {
	const pattern = "posture-fix-*~"
	backup, err := os.CreateTemp("", pattern)
	if err != nil {
		backup, err = os.CreateTemp(filepath.Dir(path), pattern)
	}
	if err != nil {
		return "", files.Cause(err)
	}
	if err := fill(backup, content); err != nil {
		return "", errors.Join(err, os.Remove(backup.Name()))
	}
	return backup.Name(), nil
}
