package output

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"

	"github.com/posture-operator/posture/internal/files/gitops"
	"github.com/posture-operator/posture/internal/words"
)

// A Sheet is an Answer that can also be CSV.
type Sheet interface {
	Answer
	// Rows starts with the header.
	Rows() [][]string
}

// Part is the answer about one destination. That has no name for a cluster, or for the one that files are applied to.
type Part struct {
	Destination string
	Answer      Sheet
	Warnings    []string
}

// Title names the destination for people.
func (p Part) Title() string { return cmp.Or(p.Destination, gitops.InCluster) }

// Parts are the answers to one question. Their JSON has the form of one answer, so that a program need not know how
// many there are: lists are joined, and each entry names its destination.
type Parts []Part

// IsNamed reports whether there is a destination to tell of.
func (all Parts) IsNamed() bool { return len(all) > 1 || all[0].Destination != "" }

// Write writes them as a table, JSON, YAML or CSV.
func (all Parts) Write(w io.Writer, format Format) error {
	var answer Sheet = all
	if !all.IsNamed() {
		answer = all[0].Answer
	}
	if format == CSV {
		return WriteCSV(w, answer.Rows())
	}
	return Write(w, format, answer)
}

// Warnings has each once, and names its destination unless all have it.
func (all Parts) Warnings() []string {
	var warnings []string
	for _, part := range all {
		for _, warning := range part.Warnings {
			lacksIt := func(other Part) bool { return !slices.Contains(other.Warnings, warning) }
			if slices.ContainsFunc(all, lacksIt) {
				warning = "in " + part.Title() + ", " + warning
			}
			warnings = words.AppendNew(warnings, warning)
		}
	}
	return warnings
}

// Describe gives each destination a heading.
func (all Parts) Describe(text *Text) {
	for _, part := range all {
		text.Section("=== %s ===", part.Title())
		own := Text{Width: text.Width}
		part.Answer.Describe(&own)
		text.text.WriteString(own.String())
	}
}

// Rows adds a last column.
func (all Parts) Rows() [][]string {
	var rows [][]string
	for _, part := range all {
		own := part.Answer.Rows()
		if rows == nil {
			rows = append(rows, append(own[0], "destination"))
		}
		for _, row := range own[1:] {
			rows = append(rows, append(row, part.Title()))
		}
	}
	return rows
}

// MarshalJSON joins the answers.
func (all Parts) MarshalJSON() ([]byte, error) {
	var values []valueIn
	for _, part := range all {
		text, err := json.Marshal(part.Answer)
		if err != nil {
			return nil, err
		}
		values = append(values, valueIn{part.Destination, text})
	}
	return join(values), nil
}

// valueIn is what one destination's answer has at some field. json.Marshal wrote it, so it can be decoded.
type valueIn struct {
	destination string
	json        json.RawMessage
}

// join takes the first of single values, which come from the question.
func join(values []valueIn) []byte {
	for _, value := range values {
		switch value.json[0] {
		case '{':
			return joinObjects(values)
		case '[':
			return joinLists(values)
		}
	}
	return values[0].json
}

// joinObjects keeps the order of the keys.
func joinObjects(objects []valueIn) []byte {
	var keys []string
	fields := map[string][]valueIn{}
	for _, object := range objects {
		decoder := json.NewDecoder(bytes.NewReader(object.json))
		_, _ = decoder.Token()
		for decoder.More() {
			token, _ := decoder.Token()
			key, _ := token.(string)
			field := valueIn{destination: object.destination}
			_ = decoder.Decode(&field.json)
			if fields[key] == nil {
				keys = append(keys, key)
			}
			fields[key] = append(fields[key], field)
		}
	}
	var parts [][]byte
	for _, key := range keys {
		parts = append(parts, keyed(key, join(fields[key])))
	}
	return enclosed("{", parts, "}")
}

// joinLists has each name once, and each object with its destination.
func joinLists(lists []valueIn) []byte {
	var all [][]byte
	hasName := map[string]bool{}
	for _, list := range lists {
		var entries []json.RawMessage
		_ = json.Unmarshal(list.json, &entries)
		for _, entry := range entries {
			if entry[0] == '{' {
				all = append(all, withDestination(entry, list.destination))
			} else if !hasName[string(entry)] {
				hasName[string(entry)] = true
				all = append(all, entry)
			}
		}
	}
	return enclosed("[", all, "]")
}

func withDestination(object []byte, destination string) []byte {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(object, &fields)
	if destination == "" || len(fields) == 0 || fields["destination"] != nil {
		return object
	}
	name, _ := json.Marshal(destination)
	return enclosed("{", [][]byte{keyed("destination", name), object[1 : len(object)-1]}, "}")
}

func keyed(key string, value []byte) []byte {
	name, _ := json.Marshal(key)
	return slices.Concat(name, []byte(":"), value)
}

func enclosed(start string, parts [][]byte, end string) []byte {
	return slices.Concat([]byte(start), bytes.Join(parts, []byte(",")), []byte(end))
}
