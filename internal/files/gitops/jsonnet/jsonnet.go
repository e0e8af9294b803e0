// Package jsonnet evaluates the Jsonnet files of an Application's directory.
//
// Evaluate sets no limit on time or memory, so the commands call it only through package worker.
package jsonnet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-jsonnet"

	"github.com/posture-operator/posture/internal/files/realpath"
)

// Request is one file with all that decides what it prints. Its paths are absolute.
type Request struct {
	// File may be a link. Imports then start beside the link, and not beside its target.
	File string
	// Tree is the real path of its repository, outside which nothing is read.
	Tree string
	// Libraries are where an import is looked for if it is not beside the importer, the last one first.
	Libraries     []string
	ExtVars, TLAs []Variable
	// Edited takes the place of the disk for some files. It holds them by their real paths.
	Edited map[string][]byte
}

// Variable is an external variable, or a top-level argument.
type Variable struct {
	Name, Value string
	// Code means that the value is Jsonnet, and not a string.
	Code bool
}

// Result is what a file prints.
type Result struct {
	JSON []byte
	// Files are the real paths of all that were read.
	Files []string
}

// Evaluate runs a file.
func Evaluate(request *Request) (*Result, error) {
	files := &importer{Request: request, contents: map[string]jsonnet.Contents{}}
	vm := jsonnet.MakeVM()
	vm.Importer(files)
	vm.SetTraceOut(io.Discard)
	vm.ErrorFormatter.SetMaxStackTraceSize(4)
	define(request.ExtVars, vm.ExtVar, vm.ExtCode)
	define(request.TLAs, vm.TLAVar, vm.TLACode)
	text, err := vm.EvaluateFile(request.File)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), request.Tree+string(filepath.Separator), ""))
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil {
		return nil, err
	}
	return &Result{JSON: compact.Bytes(), Files: slices.Sorted(maps.Keys(files.contents))}, nil
}

func define(variables []Variable, asString, asCode func(name, value string)) {
	for _, variable := range variables {
		if variable.Code {
			asCode(variable.Name, variable.Value)
		} else {
			asString(variable.Name, variable.Value)
		}
	}
}

// importer searches as jsonnet.FileImporter does, which would read any file of the machine.
type importer struct {
	*Request

	// contents holds what has been read, by real path.
	contents map[string]jsonnet.Contents
}

// Import does not tell whether a file outside the tree exists.
func (i *importer) Import(from, name string) (jsonnet.Contents, string, error) {
	problem := fmt.Errorf("there is no %s to import", name)
	for _, dir := range slices.Backward(append(slices.Clone(i.Libraries), filepath.Dir(from))) {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(dir, name)
		}
		// The code of a variable has no file to start from.
		if !filepath.IsAbs(path) {
			continue
		}
		resolved, missing := realpath.Of(path)
		if !i.mayRead(resolved) {
			problem = fmt.Errorf("the import %s leads out of its repository", name)
		} else if missing == nil {
			contents, err := i.read(resolved)
			return contents, path, err
		}
	}
	return jsonnet.Contents{}, "", problem
}

// mayRead leaves out Git's own files too. They may hold a login, which the output could put into a URL to fetch.
func (i *importer) mayRead(resolved string) bool {
	below, err := filepath.Rel(i.Tree, resolved)
	steps := strings.Split(strings.ToLower(below), string(filepath.Separator))
	return err == nil && filepath.IsLocal(below) && !slices.Contains(steps, ".git")
}

func (i *importer) read(resolved string) (jsonnet.Contents, error) {
	if known, isKnown := i.contents[resolved]; isKnown {
		return known, nil
	}
	raw, isEdited := i.Edited[resolved]
	if !isEdited {
		info, err := os.Stat(resolved)
		if err == nil && !info.Mode().IsRegular() {
			return jsonnet.Contents{}, fmt.Errorf("%s is not a regular file", resolved)
		}
		raw, err = os.ReadFile(resolved) //nolint:gosec // It is in the repository.
		if err != nil {
			return jsonnet.Contents{}, err
		}
	}
	i.contents[resolved] = jsonnet.MakeContentsRaw(raw)
	return i.contents[resolved], nil
}
