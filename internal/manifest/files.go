// Package manifest reads Kubernetes objects from files as people save them, and says where a broken one is broken.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size limit of one file.
const MaxBytes int64 = 2 << 30

var errTooLarge = fmt.Errorf("it is larger than the limit of %d GiB: split it, for example by namespace", MaxBytes>>30)

// Read calls visit with each object of each path, in order. A path is a file, a directory whose .yaml, .yml and
// .json files are read at any depth, or "-" for stdin. The items of a List count as objects.
func Read(paths []string, stdin io.Reader, visit func(Object) error) error {
	for _, path := range paths {
		files, err := expand(path)
		if err != nil {
			return err
		}
		for _, file := range files {
			name, text, err := load(file, stdin)
			if err != nil {
				return describeFileError(name, err)
			}
			if err := parse(span{file: name, line: 1, text: text}, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func describeFileError(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

func expand(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		isHidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return describeFileError(filepath.Join(path, name), err)
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case !isHidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: the directory holds no .yaml, .yml or .json file", path)
	}
	return files, err
}

// load returns a file's name for messages, and its text.
func load(path string, stdin io.Reader) (name string, text []byte, err error) {
	if path == "-" {
		text, err = readText(stdin, MaxBytes)
		return "standard input", text, err
	}
	file, err := os.Open(path) //nolint:gosec // The user names the file.
	if err != nil {
		return path, nil, err
	}
	defer file.Close()
	text, err = readText(file, MaxBytes)
	return path, text, err
}

// readBounded holds what it reads in pieces, so that input past the limit is refused before any work is spent on it.
func readBounded(source io.Reader, limit int64) (io.Reader, error) {
	if file, ok := source.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > limit {
			return nil, errTooLarge
		}
	}
	var pieces []io.Reader
	for size := int64(0); ; {
		piece := make([]byte, min(size+4096, 16<<20))
		n, err := io.ReadFull(source, piece)
		pieces, size = append(pieces, bytes.NewReader(piece[:n])), size+int64(n)
		switch {
		case size > limit:
			return nil, errTooLarge
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return io.MultiReader(pieces...), nil
		case err != nil:
			return nil, err
		}
	}
}

// readText returns UTF-8 with Unix line ends.
func readText(source io.Reader, limit int64) ([]byte, error) {
	raw, err := readBounded(source, limit)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(transform.NewReader(raw, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	switch {
	case err != nil:
		return nil, err
	case bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("it is not text in UTF-8, or in UTF-16 with a byte-order mark: save it as UTF-8")
	case bytes.IndexByte(text, '\r') >= 0:
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return text, nil
}
