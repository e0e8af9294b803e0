package settings

import (
	"bytes"
	"io"

	yamlv3 "go.yaml.in/yaml/v3"
)

// schemaURL is where config/settings/posture.schema.json is published.
const schemaURL = "https://raw.githubusercontent.com/posture-operator/posture/main/config/settings/posture.schema.json"

// Write writes the file with one line for each entry, so that a review and a merge see each on its own.
func (f *File) Write(w io.Writer) error {
	top := &yamlv3.Node{Kind: yamlv3.MappingNode}
	for _, s := range all {
		values, isSet := f.Flags[s.key]
		if !isSet {
			continue
		}
		node := &yamlv3.Node{Kind: yamlv3.SequenceNode, Style: yamlv3.FlowStyle}
		for _, value := range values {
			node.Content = append(node.Content, textNode(value.Text))
		}
		if !s.isList {
			node = node.Content[0]
		}
		top.Content = append(top.Content, textNode(s.key), node)
	}
	entries := &yamlv3.Node{}
	if err := entries.Encode(f.Accept); err != nil {
		return err
	}
	for _, entry := range entries.Content {
		entry.Style = yamlv3.FlowStyle
	}
	top.Content = append(top.Content, textNode("accept"), entries)

	text := bytes.NewBufferString("# yaml-language-server: $schema=" + schemaURL + "\n")
	encoder := yamlv3.NewEncoder(text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(top); err != nil {
		return err
	}
	_, err := text.WriteTo(w)
	return err
}

func textNode(text string) *yamlv3.Node {
	return &yamlv3.Node{Kind: yamlv3.ScalarNode, Tag: "!!str", Value: text}
}
