package fleet

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/posture-operator/posture/internal/files/object"
)

const flagSince = "since"

// earlier is the file of --since, split so that each cluster is compared with its own past.
type earlier struct {
	// path is empty without --since.
	path string
	dir  string
	// parts holds the file of each context that answered then.
	parts map[string]string
}

func readEarlier(path string) (*earlier, error) {
	e := &earlier{path: path, parts: map[string]string{}}
	if path == "" {
		return e, nil
	}
	if err := e.split(); err != nil {
		e.remove()
		return nil, fmt.Errorf("--since %s: %w", path, err)
	}
	return e, nil
}

func (e *earlier) split() error {
	raw, err := os.ReadFile(e.path)
	if err != nil {
		return err
	}
	text, err := object.ToText(e.path, raw)
	if err != nil {
		return err
	}
	const notOfFleet = "it is not the -o json of a run with --contexts or --all-contexts"
	var saved clusterList
	if err := json.Unmarshal(text.Text, &saved); err != nil {
		return fmt.Errorf("%s: %w", notOfFleet, err)
	}
	if len(saved.Clusters) == 0 {
		return fmt.Errorf("%s: it has no clusters", notOfFleet)
	}
	if e.dir, err = os.MkdirTemp("", "posture-since-"); err != nil {
		return err
	}
	for i, part := range saved.Clusters {
		var head clusterHead
		if err := json.Unmarshal(part, &head); err != nil {
			return fmt.Errorf("%s: %w", notOfFleet, err)
		}
		if head.Error != "" {
			continue
		}
		e.parts[head.Context] = filepath.Join(e.dir, strconv.Itoa(i)+".json")
		if err := os.WriteFile(e.parts[head.Context], part, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (e *earlier) setFlag(set *pflag.FlagSet, name string) error {
	if e.path == "" {
		return nil
	}
	part, found := e.parts[name]
	if !found {
		return fmt.Errorf("--since %s has no answer from this context to compare with", e.path)
	}
	return set.Set(flagSince, part)
}

// withTypedPath makes a message name the user's file, and not a context's part of it.
func (e *earlier) withTypedPath(message, name string) string {
	if e.path == "" {
		return message
	}
	return strings.ReplaceAll(message, e.parts[name], e.path)
}

func (e *earlier) remove() {
	_ = os.RemoveAll(e.dir) // With no directory it does nothing, and one that stays harms no answer.
}
