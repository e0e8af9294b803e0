package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"sigs.k8s.io/yaml"
)

// releasedCatalog is the catalog as it was last published.
const releasedCatalog = "config/manifests/released-catalog.yaml"

// channelEntry is a version's place in the channel.
type channelEntry struct {
	Name      string `json:"name"`
	Replaces  string `json:"replaces,omitempty"`
	SkipRange string `json:"skipRange,omitempty"`
}

// pastRelease is a version in the released catalog, with its olm.bundle document unchanged.
type pastRelease struct {
	version semver.Version
	entry   channelEntry
	bundle  json.RawMessage
}

// readHistory returns the released versions that are older than the given one, oldest first.
func readHistory(before semver.Version) ([]pastRelease, error) {
	var entries []channelEntry
	bundles := map[string]json.RawMessage{}
	err := eachDocument(releasedCatalog, func(document []byte) error {
		var blob struct {
			Schema, Name string
			Entries      []channelEntry
		}
		err := yaml.Unmarshal(document, &blob)
		switch {
		case err != nil:
		case blob.Schema == "olm.channel" && blob.Name == channel:
			entries = blob.Entries
		case blob.Schema == "olm.bundle":
			bundles[blob.Name], err = yaml.YAMLToJSON(document)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s has no entry in the channel %s", releasedCatalog, channel)
	}

	var history []pastRelease
	for _, entry := range entries {
		version, err := semver.Parse(strings.TrimPrefix(entry.Name, packageName+".v"))
		if err != nil || bundles[entry.Name] == nil {
			return nil, fmt.Errorf("%s lists %q, which is not among its bundles or has no version in its name",
				releasedCatalog, entry.Name)
		}
		if version.LT(before) {
			history = append(history, pastRelease{version, entry, bundles[entry.Name]})
		}
	}
	slices.SortFunc(history, func(a, b pastRelease) int { return a.version.Compare(b.version) })
	return history, nil
}
