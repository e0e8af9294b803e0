package settings

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"
)

const (
	schemaFile = "../../../../config/settings/posture.schema.json"
	agent      = "kind: DaemonSet, namespace: m, name: agent, "
)

func TestTheSchemaHasTheKeysAndChecksOfTheTypes(t *testing.T) {
	g := NewWithT(t)
	type definition struct {
		Properties map[string]struct{ Type json.RawMessage }
		Enum       []string
	}
	var schema struct {
		definition

		ID          string `json:"$id"`
		Definitions map[string]definition
	}
	raw, err := os.ReadFile(schemaFile)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(json.Unmarshal(raw, &schema)).To(Succeed())
	var tags []string
	for field := range reflect.TypeFor[Entry]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "-" {
			tags = append(tags, key)
		}
	}
	g.Expect(schema.ID).To(Equal(schemaURL))
	g.Expect(entryKeys).To(ConsistOf(tags))
	g.Expect(slices.Collect(maps.Keys(schema.Definitions["entry"].Properties))).To(ConsistOf(tags))
	g.Expect(slices.Collect(maps.Keys(schema.Properties))).To(ConsistOf(topKeys()))
	g.Expect(schema.Definitions["check"].Enum).To(ConsistOf(checkIDs()))
	for _, s := range all {
		g.Expect(strings.Contains(string(schema.Properties[s.key].Type), "array")).To(Equal(s.isList), s.key)
	}
}

func TestTheReaderAndTheSchemaAgree(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for text, says := range map[string]string{
		"":                               "",
		"---\nlevel: baseline\naccept:":  "",
		"version: 1.30\nexclude: vendor": "",
		"accept:\n- {" + agent + "checks: [hostPorts], reason: r, until: 2027-06-30, destination: prod}": "",
		"accept:\n- {notJudged: a.jsonnet, reason: r}\n- {kind: K, makesNoPods: true, reason: r}":        "",

		"\nlevvl: baseline": `f:2: unknown key "levvl"`,
		"\nlevel: strict":   `f:2: level is "strict": use one of restricted`,
		"level: [baseline]": "f:1: level takes one plain value",
		"\nfetch: true":     "f:2: this file cannot turn on fetch",
		"- level":           "f:1: expected keys",
		"accept: {kind: K}": "f:1: accept takes a list",
		"accept:\n- {" + agent + "reason: r,\n  checks: [hostPort]}":           `f:3: unknown check "hostPort"`,
		"accept:\n- {" + agent + "reason: r, check: [hostPorts]}":              `f:2: unknown key "check"`,
		"accept:\n- {" + agent + "checks: [hostPorts]}":                        "f:2: the entry has no reason",
		"accept:\n- {" + agent + "checks: [], reason: r}":                      "f:2: an entry for a workload needs",
		"accept:\n- {notJudged: a, reason: r, until: 06/30/2027}":              `f:2: until is "06/30/2027"`,
		"accept:\n- {notJudged: a, reason: r, checks: [hostPorts]}":            "f:2: an entry with notJudged",
		"accept:\n- {kind: K, name: one, makesNoPods: true, reason: r}":        "f:2: an entry with makesNoPods",
		"accept:\n- {kind: Pod, namespace: m, checks: [hostPorts], reason: r}": "f:2: the entry has no name",
	} {
		t.Run(text, func(t *testing.T) {
			g := NewWithT(t)
			var value any
			g.Expect(yaml.Unmarshal([]byte(text), &value)).To(Succeed())
			_, err := parse("f", []byte(text))
			if says == "" {
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(schema.Validate(value)).To(Succeed())
			} else {
				g.Expect(err).To(MatchError(HavePrefix(says)))
				g.Expect(schema.Validate(value)).NotTo(Succeed())
			}
		})
	}
}

func TestAFileThatSaysTwoThingsOrLeadsOutsideIsRefused(t *testing.T) {
	for text, says := range map[string]string{
		"level: baseline\nlevel: restricted":      `line 2: mapping key "level" already defined`,
		"level: baseline\n---\nlevel: restricted": "f:2: this is a second document",
		"accept: &a [*a]":                         "contains itself",
		"values: [../flags/flags.go]":             "f:1: values is",
		"repo: ['https://example.com/a=..']":      "f:1: repo is",
	} {
		_, err := parse("f", []byte(text))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(says)), text)
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	g := NewWithT(t)
	const text = "\ufeffversion: 1.30\r\nexclude: ['*.json', 'yes']\r\naccept:\r\n" +
		"- {" + agent + "checks: [hostPorts], reason: 'a: b, {c} # d', until: 2027-06-30}\r\n"
	read, err := parse("f", []byte(text))
	g.Expect(err).NotTo(HaveOccurred())
	var written strings.Builder
	g.Expect(read.Write(&written)).To(Succeed())
	again, err := parse("f", []byte(written.String()))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(again.Flags).To(Equal(map[string][]Value{"version": {{"1.30", 2}}, "exclude": {{"*.json", 3}, {"yes", 3}}}))
	entry := again.Accept[0]
	g.Expect(entry.Reason).To(Equal("a: b, {c} # d"))
	g.Expect(entry.HasEnded(time.Date(2027, 6, 30, 23, 59, 59, 0, time.UTC))).To(BeFalse())
	g.Expect(entry.HasEnded(time.Date(2027, 7, 1, 0, 0, 0, 0, time.UTC))).To(BeTrue())
}
