// Package packaging_test checks the bundle, the catalog, the chart and the Argo CD files, with no cluster.
package packaging_test

import (
	"os"
	"testing"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/suite"
)

func TestPackaging(t *testing.T) { suite.Run(t, "Packaging") }

func contents(path string) string { return string(Must(os.ReadFile(controlplane.Path(path)))) }
