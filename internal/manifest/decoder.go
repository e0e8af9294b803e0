package manifest

import (
	"fmt"
	"slices"
	"strings"
)

// maxWarnings bounds both the noise and the work of finding lines, for a dump of a cluster that is newer than posture.
const maxWarnings = 10

// Decoder decodes objects, and keeps a warning about the first of each unknown field.
type Decoder struct {
	seen     []string
	warnings []string
}

// Decode is Object.Decode.
func (d *Decoder) Decode(object Object, into any) error {
	unknown, err := object.Decode(into)
	for _, field := range unknown {
		if strings.HasPrefix(field, "status.") || slices.Contains(d.seen, field) || len(d.seen) > maxWarnings {
			continue
		}
		if d.seen = append(d.seen, field); len(d.seen) > maxWarnings {
			d.warnings = append(d.warnings, fmt.Sprintf("only the first %d unknown fields are shown", maxWarnings))
		} else {
			d.warnings = append(d.warnings, object.Errorf(field, "ignoring the unknown field %s", field).Error())
		}
	}
	return err
}

// Warnings returns them in the order of the files.
func (d *Decoder) Warnings() []string { return d.warnings }
