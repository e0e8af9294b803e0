package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/posture-operator/posture/internal/cli/internal/exit"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/files/gitops"
)

// Flags say where the settings are, and what holds where they are silent.
type Flags struct {
	set      *pflag.FlagSet
	path     string
	defaults []string
}

// AddFlags adds --settings and --default.
func AddFlags(command *cobra.Command) *Flags {
	f := &Flags{set: command.Flags()}
	f.set.StringVar(&f.path, "settings", "",
		"With -f, the `file` to read in place of "+FileName+" at the top of the repository, or '' for none.")
	f.set.StringArrayVar(&f.defaults, "default", nil,
		"With -f, a `flag=value` that holds unless the command line or the settings give that flag; may be repeated.")
	return f
}

// Load reads the settings of the files, and sets each flag that the command line has left out. A command that has
// --fail-on gives the gates that the file may name.
func (f *Flags) Load(input *files.Input, gates []string) (*File, error) {
	if len(input.Paths) == 0 {
		if f.set.Changed("settings") || f.set.Changed("default") {
			return nil, exit.Errorf(exit.Usage, "--settings and --default are for files, so they need -f")
		}
		return &File{}, nil
	}
	file, err := f.read(input.Paths[0])
	if err != nil {
		return nil, err
	}
	for _, gate := range file.Flags["failOn"] {
		if _, err := flags.OneOf(gate.Text, gates); err != nil && gates != nil {
			return nil, file.errorf(gate.Line, "failOn is %q: %w", gate.Text, err)
		}
	}
	if !f.set.Changed("exclude") && len(file.Flags["exclude"]) > 0 {
		input.ExcludeFrom = absolute(file.Dir())
	}
	if err := f.apply(file); err != nil {
		return nil, err
	}
	return file, f.applyDefaults(file)
}

func (f *Flags) read(firstPath string) (*File, error) {
	if f.path != "" {
		return Read(f.path)
	}
	path := find(firstPath)
	misnamed := filepath.Join(filepath.Dir(path), ".posture.yml")
	switch {
	case f.set.Changed("settings"):
		return &File{Path: path}, nil
	case exists(path):
		return Read(path)
	case exists(misnamed):
		return nil, fmt.Errorf("%s: rename it to %s", misnamed, FileName)
	default:
		return &File{Path: path}, nil
	}
}

// find returns where the settings of a path are, or would be. In a repository only the top counts, so that a vendored
// directory cannot accept its own findings. A pipe, or a file that was rendered to elsewhere, has those of the working
// directory.
func find(path string) string {
	here := absolute(".")
	dir := absolute(path)
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	top, isGit := gitops.WorkTreeOf(dir)
	if !isGit && !exists(filepath.Join(top, FileName)) {
		top, _ = gitops.WorkTreeOf(here)
	}
	if near, err := filepath.Rel(here, top); err == nil && !filepath.IsAbs(path) {
		top = near
	}
	return filepath.Join(top, FileName)
}

// exists is true for a file that cannot be looked at too, so that reading it tells why.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// isOpen reports whether the command has a flag, and its command line leaves it to the settings.
func (f *Flags) isOpen(flag string) bool {
	isOverruled := f.set.Changed(flag) || flag == "namespace" && f.set.Changed("all-namespaces")
	return f.set.Lookup(flag) != nil && !isOverruled
}

func (f *Flags) apply(file *File) error {
	for _, s := range all {
		if !f.isOpen(s.flag) {
			continue
		}
		for _, value := range file.Flags[s.key] {
			text, path := s.splitPath(value.Text)
			if path != "" {
				text += filepath.Join(file.Dir(), path)
			}
			if err := f.set.Set(s.flag, text); err != nil {
				return file.errorf(value.Line, "%w", err)
			}
		}
	}
	return nil
}

func (f *Flags) applyDefaults(file *File) error {
	var open [][2]string
	for _, pair := range f.defaults {
		flag, text, hasValue := strings.Cut(pair, "=")
		at := slices.IndexFunc(all, func(s setting) bool { return s.flag == flag })
		if at < 0 || !hasValue {
			return exit.Errorf(exit.Usage, "--default %s: give a flag of the settings, such as level=restricted", pair)
		}
		if _, isInFile := file.Flags[all[at].key]; !isInFile && f.isOpen(flag) {
			open = append(open, [2]string{flag, text})
		}
	}
	for _, pair := range open {
		if err := f.set.Set(pair[0], pair[1]); err != nil {
			return exit.Errorf(exit.Usage, "--default: %w", err)
		}
	}
	return nil
}

// InUse returns a file with the settings of this run and no entries, and a warning for each value that it cannot hold.
// A flag that narrows one run does not get into a file that is already in use.
func (f *Flags) InUse(file *File) (inUse *File, warnings []string) {
	inUse = &File{Path: file.Path, Flags: map[string][]Value{}}
	for _, s := range all {
		flag := f.set.Lookup(s.flag)
		if flag == nil || !flag.Changed || s.narrows && !file.IsEmpty() {
			if values, isInFile := file.Flags[s.key]; isInFile {
				inUse.Flags[s.key] = values
			}
			continue
		}
		for _, typed := range valuesOf(flag) {
			text, path := s.splitPath(typed)
			spelled, isInside := file.Spell(path)
			if path != "" && !isInside {
				warnings = append(warnings, fmt.Sprintf("--%s %s is outside the repository: give it in each run", s.flag, typed))
				continue
			}
			if path != "" {
				text += spelled
			}
			if text != "" {
				inUse.Flags[s.key] = append(inUse.Flags[s.key], Value{Text: text})
			}
		}
	}
	return inUse, warnings
}

func valuesOf(flag *pflag.Flag) []string {
	if list, isList := flag.Value.(interface{ GetSlice() []string }); isList {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}
