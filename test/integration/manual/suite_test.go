// Package manual_test holds the manual to the product. It runs the commands that the pages show, as they are written
// there, and follows every link.
//
// To add a guide, put it in docs/guides and link it from the README. It is followed in the playground:
//   - In an sh block, every command must succeed.
//   - In a console block, each "$ " line must print what follows it, and exit with 0 unless "$ echo $?" shows another
//     code. "..." matches any text. Generated names, ports and times may differ.
//   - A line that starts with "On OpenShift" or "On plain Kubernetes" runs the next block only there.
//   - A promql block must be in config/prometheus/gpu_hours_test.yaml.
//   - Any other block fails, and so does a command in a sentence that no block runs.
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
