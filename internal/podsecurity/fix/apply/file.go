package apply

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"helm.sh/helm/v4/pkg/ignore"

	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/kustomize"
	"github.com/posture-operator/posture/internal/files/splice"
)

// File is one file, by whatever names it is reached.
type File struct {
	// Name is as the user gave it, unless that is a link. DiffName leads to it from the result's DiffDir.
	Name, DiffName string

	// path is absolute, and has no links.
	path string
	// readers are the units whose objects depend on it.
	readers []*unit
	// refusal says why it must not be edited.
	refusal error

	// original and source are set by open.
	original []byte
	source   *splice.File
	isNew    bool
	// edits have passed their trial, and edited is their result.
	edits  []splice.Edit
	edited splice.Result
}

// namedFile is a file with the name that one unit has for it.
type namedFile struct {
	name string
	*File
}

// Hunks is the file's part of a unified diff, without the lines that name it.
func (f *File) Hunks() []byte { return f.edited.Hunks() }

// IsNew is true for a values.yaml that its chart did not have.
func (f *File) IsNew() bool { return f.isNew }

// sopsChecksum marks a file that SOPS has encrypted. The checksum also covers the fields that are left readable.
var sopsChecksum = regexp.MustCompile(`mac"?:\s*["']?ENC\[`)

// open reads the file, unless it must not be edited.
func (f *File) open() (*splice.File, error) {
	if f.source != nil || f.refusal != nil {
		return f.source, f.refusal
	}
	var err error
	if f.original == nil {
		f.original, err = os.ReadFile(f.path)
	}
	f.isNew = errors.Is(err, fs.ErrNotExist)
	if err != nil && !f.isNew {
		f.refusal = fmt.Errorf("%s: %w", f.Name, files.Cause(err))
		return nil, f.refusal
	}
	if sopsChecksum.Match(f.original) {
		f.refusal = fmt.Errorf("%s is encrypted with SOPS, which would no longer open it after an edit", f.Name)
		return nil, f.refusal
	}
	f.source = splice.New(f.original)
	return f.source, nil
}

// fileSet has each file once.
type fileSet struct {
	// roots are the real paths of the files and directories that may be edited.
	roots          []string
	byName, byPath map[string]*File
	// realDirs spares most of the work of resolving links.
	realDirs map[string]string
	// ignoreRules are by the directory of their chart.
	ignoreRules map[string]*ignore.Rules
	// willWrite makes one file of its hard links, in byInode. A diff has to name each, since git apply parts them.
	willWrite bool
	byInode   map[string]*File
}

func newFileSet(input files.Input, willWrite bool) *fileSet {
	s := &fileSet{
		byName: map[string]*File{}, byPath: map[string]*File{}, byInode: map[string]*File{},
		realDirs: map[string]string{}, ignoreRules: map[string]*ignore.Rules{}, willWrite: willWrite,
	}
	for _, name := range slices.Concat(input.Paths, input.Values) {
		path, _ := s.resolve(name)
		// To name a Chart.yaml or a kustomization.yaml is to name what it stands for.
		base := filepath.Base(name)
		if base == "Chart.yaml" || kustomize.IsFileName(base) {
			path = s.realDir(filepath.Dir(name))
		}
		s.roots = append(s.roots, path)
	}
	slices.Sort(s.roots)
	return s
}

func (s *fileSet) realDir(dir string) string {
	if _, known := s.realDirs[dir]; !known {
		s.realDirs[dir], _ = files.RealPath(dir) // What does not exist has no links.
	}
	return s.realDirs[dir]
}

// resolve returns a name's real path, and the kind of file that is there.
func (s *fileSet) resolve(name string) (path string, mode fs.FileMode) {
	dir, base := filepath.Split(name)
	path = filepath.Join(s.realDir(dir+"."), base)
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		path, _ = files.RealPath(path) // Stat fails too if the link leads nowhere.
		info, err = os.Stat(path)
		if err != nil {
			return path, fs.ModeIrregular
		}
	}
	if err != nil {
		return path, 0
	}
	return path, info.Mode().Type()
}

func (s *fileSet) get(name string) *File {
	file := s.byName[name]
	if file != nil {
		return file
	}
	path, mode := s.resolve(name)
	inode := s.inodeOf(path)
	file = cmp.Or(s.byPath[path], s.byInode[inode])
	if file == nil {
		file = &File{Name: s.withoutLinks(name, path), path: path}
		switch {
		case mode != 0:
			file.refusal = fmt.Errorf("%s is not a regular file", name)
		case !s.isUnderRoots(path):
			file.refusal = fmt.Errorf("%s lies outside the given paths", file.Name)
		}
	}
	s.byName[name], s.byPath[path] = file, file
	if inode != "" {
		s.byInode[inode] = file
	}
	return file
}

// inodeOf is empty unless a write would reach the file under other names too.
func (s *fileSet) inodeOf(path string) string {
	if !s.willWrite {
		return ""
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return sharedInode(info)
}

// withoutLinks returns the name of the file that an edit would change.
func (s *fileSet) withoutLinks(name, path string) string {
	if filepath.IsAbs(name) {
		return name
	}
	if relative, err := filepath.Rel(s.realDir("."), path); err == nil {
		return relative
	}
	return path
}

// nameForDiff names some files from the working directory. git apply takes no path that leads out of that, so failing
// this it names them from the directory that it returns: the top of their Git repository, or of the file system.
func (s *fileSet) nameForDiff(files []*File) (dir string) {
	here := s.realDir(".")
	nameFrom := func(dir string) bool {
		return !slices.ContainsFunc(files, func(file *File) bool {
			relative, err := filepath.Rel(dir, cmp.Or(file.path, filepath.Join(here, file.Name)))
			file.DiffName = filepath.ToSlash(relative)
			return err != nil || !filepath.IsLocal(relative) || relative == "."
		})
	}
	if nameFrom(here) {
		return ""
	}
	dir = repositoryOf(files[0].path)
	if !nameFrom(dir) {
		dir = filepath.VolumeName(here) + string(filepath.Separator)
		nameFrom(dir)
	}
	return dir
}

func (s *fileSet) isUnderRoots(path string) bool {
	for {
		if _, found := slices.BinarySearch(s.roots, path); found {
			return true
		}
		parent := filepath.Dir(path)
		if parent == path {
			return false
		}
		path = parent
	}
}

// SetStandardInput gives the content of "-", for which a diff can be printed.
func (f *Fixer) SetStandardInput(content []byte) {
	f.files.byName[files.StandardInput] = &File{Name: "stdin", original: append([]byte{}, content...)}
}
