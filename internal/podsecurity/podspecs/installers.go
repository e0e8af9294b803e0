package podspecs

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// InstallsMore reports whether a kind brings manifests from elsewhere, as a HelmRelease does. Those may hold anything.
func InstallsMore(kind schema.GroupKind) bool {
	reason := whyOpaque(kind)
	return strings.HasPrefix(reason, "it installs ") || strings.HasPrefix(reason, "it applies ")
}
