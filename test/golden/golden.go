// Package golden compares a command's output with a file. UPDATE_GOLDEN=1 writes the files instead.
package golden

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/go-cmp/cmp"
)

// Compare returns an error that shows how got differs from testdata/NAME.golden.
func Compare(name, got string) error {
	path := filepath.Join("testdata", name+".golden")
	if os.Getenv("UPDATE_GOLDEN") != "" {
		return os.WriteFile(path, []byte(got), 0o644)
	}
	want, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if difference := cmp.Diff(string(want), got); difference != "" {
		return fmt.Errorf("the output differs from %s (-want +got; UPDATE_GOLDEN=1 accepts it):\n%s", path, difference)
	}
	return nil
}
