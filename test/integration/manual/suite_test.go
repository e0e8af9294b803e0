// Package manual_test holds the manual to the product. It runs the commands that the pages show, as they are written
// there, and follows every link. docs/development.md says how to write a page for it.
package manual_test

import (
	"io/fs"
	"os"
	"testing"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/suite"
)

func TestManual(t *testing.T) { suite.Run(t, "Manual") }

var sourceTree = os.DirFS(controlplane.Path())

func contents(path string) string { return string(Must(fs.ReadFile(sourceTree, path))) }
