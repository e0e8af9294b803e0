// Opm is a stand-in for the program of that name, whose image only a public registry has. Like `opm serve --cache-only`,
// it fails if there is no catalog, and leaves a cache.
package main

import (
	"log"
	"os"
	"path/filepath"
)

func main() {
	if catalogs, _ := filepath.Glob("/configs/*/catalog.yaml"); len(catalogs) == 0 {
		log.Fatal("no catalog in /configs")
	}
	if err := os.MkdirAll("/tmp/cache", 0o755); err != nil {
		log.Fatal(err)
	}
}
