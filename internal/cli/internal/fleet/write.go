package fleet

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/words"
)

// joined is the answer of a whole fleet.
type joined struct {
	// Command is as in "posture report".
	Command  string
	Clusters answers
}

// writers has the formats in which answers can be joined.
var writers = map[output.Format]func(io.Writer, joined) error{
	output.Table: writeTable,
	output.JSON:  func(w io.Writer, j joined) error { return writeData(w, output.JSON, j) },
	output.YAML:  func(w io.Writer, j joined) error { return writeData(w, output.YAML, j) },
	output.CSV:   writeCSV,
	output.HTML:  writePage,
	"markdown":   writeMarkdown,
}

// causesShown bounds the ranking in a terminal. The page holds all of it.
const causesShown = 5

// writeTable ends with the table of clusters, which is then what stays on the screen.
func writeTable(w io.Writer, j joined) error {
	var whole bytes.Buffer
	rows := [][]string{{"CONTEXT", "RESULT", "VERSION", "SUMMARY"}}
	for _, a := range j.Clusters {
		fmt.Fprintf(&whole, "=== %s ===\n", output.Safe(a.Context))
		if a.IsMissing() {
			fmt.Fprintf(&whole, "No answer: %s\n\n", output.Safe(a.Message))
		} else {
			fmt.Fprintf(&whole, "%s\n", a.text)
		}
		rows = append(rows, []string{a.Context, a.Result(), a.Summary.Version, a.Summary.Text})
	}
	var end output.Text
	end.Line("=== All clusters ===")
	end.Table("", output.WithoutEmptyColumns(rows))
	causes := j.Clusters.Causes()
	if len(causes) > 0 {
		end.Section("What holds back the most namespaces:")
	}
	for _, cause := range causes[:min(len(causes), causesShown)] {
		end.Line("  %s: %d in %s", cause.Title, cause.Count, words.Count(len(cause.Clusters), "cluster"))
	}
	end.Section("%s", j.Clusters.Tally())
	whole.WriteString(end.String())
	_, err := whole.WriteTo(w)
	return err
}

// clusterList is the form that programs read. Each item is a clusterHead with the keys of the cluster's own answer.
type clusterList struct {
	Clusters []json.RawMessage `json:"clusters"`
}

type clusterHead struct {
	Context string `json:"context"`
	Error   string `json:"error,omitempty"`
}

func writeData(w io.Writer, format output.Format, j joined) error {
	var list clusterList
	for _, a := range j.Clusters {
		item, err := a.asJSON()
		if err != nil {
			return err
		}
		list.Clusters = append(list.Clusters, item)
	}
	return output.WriteData(w, format, list)
}

// asJSON joins two objects as text, which keeps the order of their keys.
func (a answer) asJSON() ([]byte, error) {
	if a.IsMissing() {
		return json.Marshal(clusterHead{a.Context, a.Message})
	}
	head, err := json.Marshal(clusterHead{Context: a.Context})
	return slices.Concat(bytes.TrimSuffix(head, []byte("}")), []byte(","), bytes.TrimPrefix(a.text, []byte("{"))), err
}

// writeCSV matches columns by name, since an answer may leave out those that it has nothing for.
func writeCSV(w io.Writer, j joined) error {
	header := []string{"context"}
	var records []map[string]string
	for _, a := range j.Clusters {
		if a.IsMissing() {
			records = append(records, map[string]string{"context": a.Context, "error": a.Message})
			continue
		}
		rows, err := csv.NewReader(bytes.NewReader(a.text)).ReadAll()
		if err != nil {
			return fmt.Errorf("joining the rows of %s: %w", a.Context, err)
		}
		for _, column := range rows[0] {
			header = words.AppendNew(header, column)
		}
		for _, row := range rows[1:] {
			record := map[string]string{"context": a.Context}
			for i, cell := range row {
				record[rows[0][i]] = cell
			}
			records = append(records, record)
		}
	}
	header = words.AppendNew(header, "error")
	table := [][]string{header}
	for _, record := range records {
		row := make([]string, len(header))
		for i, column := range header {
			row[i] = record[column]
		}
		table = append(table, row)
	}
	return output.WriteCSV(w, table)
}

func writeMarkdown(w io.Writer, j joined) error {
	var whole bytes.Buffer
	fmt.Fprintln(&whole, j.Clusters.Tally())
	for _, a := range j.Clusters {
		fmt.Fprintf(&whole, "\n# Cluster %s\n\n", codeSpan(a.Context))
		if a.IsMissing() {
			fmt.Fprintf(&whole, "No answer: %s\n", codeSpan(a.Message))
		} else {
			whole.Write(a.text)
		}
	}
	_, err := whole.WriteTo(w)
	return err
}

var backticks = regexp.MustCompile("`+")

// codeSpan keeps text from becoming markup, a link or a mention.
func codeSpan(text string) string {
	text = output.Safe(text)
	longest := 0
	for _, run := range backticks.FindAllString(text, -1) {
		longest = max(longest, len(run))
	}
	if longest > 0 {
		text = " " + text + " "
	}
	fence := strings.Repeat("`", longest+1)
	return fence + text + fence
}
