package output_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/cli/internal/output"
)

func TestCSVCellsStayText(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1":         "'=1+1",
		" @sum":        "' @sum",
		"＝1":           "'＝1",
		"a;=1+1":       "a;'=1+1",
		"a; -1;+2;@b":  "a;' -1;'+2;'@b",
		`a;"=1+1"`:     `"a;'""=1+1"""`,
		"a,b;=1":       `"a,b;'=1"`,
		"a\t=1\n=2":    `a\t=1\n=2`,
		"web-1;db=2":   "web-1;db=2",
		"ann@corp.com": "ann@corp.com",
	} {
		var written strings.Builder
		NewWithT(t).Expect(output.WriteCSV(&written, [][]string{{"first", cell}})).To(Succeed())
		NewWithT(t).Expect(written.String()).To(Equal("first," + want + "\n"))
	}
}
