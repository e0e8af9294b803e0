package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

const (
	// MaxBytes is the size limit of one file.
	MaxBytes int64 = 512 << 20
	// maxPipeBytes is lower, because a pipe's size is not known until all of it is held in memory.
	maxPipeBytes int64 = 128 << 20
)

var (
	errFileTooLarge = fmt.Errorf(
		"it is larger than the limit of %d MiB: split it, for example by namespace", MaxBytes>>20,
	)
	errPipeTooLarge = fmt.Errorf(
		"it is larger than the limit of %d MiB for a pipe: save it as a file, which may have %d MiB", maxPipeBytes>>20,
		MaxBytes>>20,
	)
	errNotRegular = errors.New("it is not a regular file")
)

// Cause drops the operation and the path from an error about a file, for a message that names the file itself.
func Cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// readFile reads a file that the user named, which may be a pipe.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // The user names the file.
	if err != nil {
		return nil, Cause(err)
	}
	defer file.Close()
	raw, err := readAll(file)
	return raw, Cause(err)
}

// readRegularFile reads a file that was found, or that another file names. Opening a pipe could wait for ever.
func readRegularFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	return readFile(path)
}

func readAll(source io.Reader) ([]byte, error) {
	if file, ok := source.(*os.File); ok {
		info, err := file.Stat()
		if err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			if info.Size() > MaxBytes {
				return nil, errFileTooLarge
			}
			raw := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
			_, err = raw.ReadFrom(io.LimitReader(file, MaxBytes))
			return raw.Bytes(), err
		}
	}
	return readPipe(source, maxPipeBytes)
}

// readPipe holds what it reads in pieces, so that input past the limit is refused before any of it is copied.
func readPipe(source io.Reader, limit int64) ([]byte, error) {
	var pieces [][]byte
	for size := int64(0); ; {
		piece := make([]byte, min(size+4096, 1<<20))
		n, err := io.ReadFull(source, piece)
		pieces = append(pieces, piece[:n])
		size = size + int64(n)
		switch {
		case size > limit:
			return nil, errPipeTooLarge
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return bytes.Join(pieces, nil), nil
		case err != nil:
			return nil, err
		}
	}
}
