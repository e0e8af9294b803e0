package output

import (
	"github.com/posture-operator/posture/internal/files"
)

// notJudgedShown bounds the list in a table. The other formats hold them all.
const notJudgedShown = 20

// DescribeNotJudged adds the section of a table that lists what has no answer.
func DescribeNotJudged(text *Text, all []files.NotJudged) {
	if len(all) > 0 {
		text.Section("Not judged:")
	}
	for _, n := range all[:min(len(all), notJudgedShown)] {
		text.Line("  %s", n.Error())
	}
	if len(all) > notJudgedShown {
		text.Line("  and %d more; -o json lists them all", len(all)-notJudgedShown)
	}
}
