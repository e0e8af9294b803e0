// Package admission holds the admission policies that the operator keeps in force. They are part of the program, since
// an OLM bundle cannot hold their kinds.
package admission

import "embed"

// Manifests each have a ValidatingAdmissionPolicy and then its binding, for an operator in the namespace
// posture-system. They spell out every default, so that they equal what the API server stores.
//
//go:embed *.yaml
var Manifests embed.FS
