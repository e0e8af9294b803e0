package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/files/object"
)

const noJsonnet = "posture runs Jsonnet only as an Application deploys it: judge what it prints"

// maxFaults is how many broken documents of one file are listed before the rest of it is given up.
const maxFaults = 20

var (
	// typeKey finds a sign of a manifest in a text that cannot be parsed.
	typeKey = regexp.MustCompile(`\bapiVersion["']?\s*:|\bkind["']?\s*:\s*["']?[A-Z]`)
	// objectBody tells an object from the settings of other programs that have a kind too.
	objectBody = regexp.MustCompile(`\b(metadata|spec|containers)["']?\s*:`)
	// templateName matches files that some other program turns into manifests, and copies such as web.yaml.orig.
	templateName = regexp.MustCompile(`(?i)\.(ya?ml\.\w+|tpl|tmpl|gotmpl|template|j2|jinja2?|erb)$`)
	helmfileName = regexp.MustCompile(`^helmfile\.ya?ml(\.gotmpl)?$`)
	// firstKeyOfManifest matches a text whose first key, after any comments, is that of an object's type.
	firstKeyOfManifest = regexp.MustCompile(`\A(\s|#.*\n|---|\{)*["']?(apiVersion|kind)["']?\s*:`)
	// lookalikeName matches files that can start so and are never applied: Markdown with front matter, and editors'
	// backups.
	lookalikeName = regexp.MustCompile(`(\.mdx?|[~#])$`)
)

func hasManifestName(name string) bool {
	// macOS and Emacs leave files with these beginnings beside the real ones.
	base := filepath.Base(name)
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) &&
		!strings.HasPrefix(base, "._") && !strings.HasPrefix(base, ".#")
}

// opensAsManifest looks at the start of a file with some other name, such as "deploy", which kubectl takes if it is
// named.
func opensAsManifest(name string) bool {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() || lookalikeName.MatchString(name) {
		return false
	}
	file, err := os.Open(name) //nolint:gosec // The file is under a path that the user gave.
	if err != nil {
		return false
	}
	defer file.Close()
	raw, _ := io.ReadAll(io.LimitReader(file, 4096))
	start, _ := object.ToText(name, raw) // What is not text comes out empty.
	return bytes.Contains(start.Text, []byte("apiVersion")) && firstKeyOfManifest.Match(start.Text)
}

// readPlain reads a file that belongs to no chart and no kustomization.
func (r *reader) readPlain(unit *Unit, f file) error {
	if f.isNamed {
		return r.readNamed(unit)
	}
	reason := whyUnreadable(f)
	if reason != "" && (reason != noJsonnet || !r.isInChart(unit)) {
		r.coverage.Files.Read++
		r.coverage.Add(unit.notJudged(reason))
		return nil
	}
	if !hasManifestName(f.name) && (templateName.MatchString(f.name) || !opensAsManifest(f.name)) {
		r.coverage.Files.Skipped++
		return nil
	}
	raw, err := readRegularFile(f.name)
	var text object.Span
	if err == nil {
		text, err = object.ToText(f.name, raw)
	}
	if err != nil {
		r.coverage.Files.Read++
		r.coverage.Add(unit.notJudged(err.Error()))
		return nil
	}
	return r.readFound(unit, text)
}

// whyUnreadable tells from a file's name, mostly, that it may lead to objects which posture cannot get at.
func whyUnreadable(f file) string {
	base := filepath.Base(f.name)
	switch {
	case f.problem != nil:
		return f.problem.Error()
	case filepath.Ext(base) == ".jsonnet":
		return noJsonnet
	case helmfileName.MatchString(base):
		return "posture does not run Helmfile: judge what helmfile template prints"
	case !hasManifestName(base) && templateName.MatchString(base) && filepath.Ext(base) != ".md":
		raw, _ := readRegularFile(f.name)
		if typeKey.Match(raw) && objectBody.Match(raw) {
			return "it seems to be a template of a manifest, or a copy of one: judge what is made from it"
		}
	}
	return ""
}

// readNamed reads a file that the user named, which has to be a manifest.
func (r *reader) readNamed(unit *Unit) error {
	var text object.Span
	raw, err := unit.readFile(unit.Path)
	if err == nil {
		text, err = object.ToText(unit.Path, raw)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", unit.Path, err)
	}
	r.coverage.Files.Read++
	for one, err := range unit.parse(text) {
		if err == nil {
			r.coverage.Objects++
			err = r.offer(one)
		}
		if err := r.list(err, true); err != nil {
			return err
		}
	}
	return nil
}

// readFound reads a file from a directory, which may turn out to be no manifest.
func (r *reader) readFound(unit *Unit, text object.Span) error {
	var (
		objects int
		// Only the first stray is kept: a file of data may hold millions.
		firstStray error
		faults     []error
	)
	for one, err := range unit.parse(text) {
		if object.IsStray(err) {
			if firstStray == nil {
				firstStray = err
			}
		} else if err == nil {
			objects++
			if err := r.list(r.offer(one), false); err != nil {
				return err
			}
		} else {
			faults = append(faults, err)
		}
		if len(faults) == maxFaults {
			reason := fmt.Sprintf("the rest of the file was not read after %d faults", maxFaults)
			faults = append(faults, unit.notJudged(reason))
			break
		}
	}
	if objects == 0 && r.isNoManifest(unit, text.Text, faults) {
		r.coverage.Files.Skipped++
		return nil
	}
	r.coverage.Objects += objects
	r.coverage.Files.Read++
	return r.list(errors.Join(append(faults, firstStray)...), false)
}

// isNoManifest takes a file that gave no object. If it is not even YAML, nobody can say what it was meant to be.
func (r *reader) isNoManifest(unit *Unit, text []byte, faults []error) bool {
	isBroken := slices.ContainsFunc(faults, object.IsSyntaxError)
	switch {
	case len(faults) == 0:
		return true
	case bytes.Contains(text, []byte("{{")) && r.isInChart(unit):
		return true
	case typeKey.Match(text):
		return false
	default:
		// Test data, templates and the settings of editors are often broken on purpose.
		isJSON := strings.EqualFold(filepath.Ext(unit.Path), ".json")
		return !isBroken || (isJSON || templateSign.Match(text)) && !objectBody.Match(text)
	}
}

// isInChart is true of a file that a chart's templates may read. They are judged with it.
func (r *reader) isInChart(unit *Unit) bool {
	return slices.ContainsFunc(r.charts, func(chart string) bool { return isWithin(chart, unit.real) })
}

var templateSign = regexp.MustCompile(`\{[{%]`)
