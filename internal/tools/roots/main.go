// Roots prints Mozilla's CA roots as PEM, for the operator's image. They come from a module that go.mod pins, so the
// image neither needs a base nor inherits the private CAs of the machine that builds it.
package main

import (
	"encoding/pem"
	"fmt"
	"os"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

func main() {
	for root := range bundle.Roots() {
		// Skip a root that is trusted only up to a date, since PEM cannot express that limit.
		if root.Constraint != nil {
			continue
		}
		if err := pem.Encode(os.Stdout, &pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate}); err != nil {
			fmt.Fprintln(os.Stderr, "roots:", err)
			os.Exit(1)
		}
	}
}
