package guard

import (
	"fmt"
	"strconv"
	"strings"
)

// A list of names is stored in the labels KEY, KEY.1, KEY.2 and so on. A label's value has at most 63 letters, digits,
// dots, dashes and underscores, and neither starts nor ends with a sign. So other signs are escaped, and the text is
// cut into parts that each stand in a frame.
const (
	frame      = "x"
	partLength = 63 - len(frame+frame)
	maxParts   = 64
	// separator is in no name.
	separator = " "
)

// escapes are in the order in which they are undone, so the escape's own sign comes last.
var escapes = []struct{ sign, escaped string }{
	{separator, "_n"}, {"/", "_s"}, {":", "_c"}, {"@", "_a"}, {"*", "_w"}, {"#", "_h"}, {"_", "_u"},
}

var escaper, unescaper = func() (*strings.Replacer, *strings.Replacer) {
	var there, back []string
	for _, escape := range escapes {
		there, back = append(there, escape.sign, escape.escaped), append(back, escape.escaped, escape.sign)
	}
	return strings.NewReplacer(there...), strings.NewReplacer(back...)
}()

func encode(names []string) string { return escaper.Replace(strings.Join(names, separator)) }

// Fits reports whether the admission policy reads all of a list of images, users or runtime classes.
func Fits(names []string) bool { return len(encode(names)) <= maxParts*partLength }

func partSuffix(part int) string {
	if part == 0 {
		return ""
	}
	return "." + strconv.Itoa(part)
}

func putList(labels map[string]string, key string, names []string) {
	text := encode(names)
	for part := 0; text != ""; part++ {
		end := min(len(text), partLength)
		labels[key+partSuffix(part)], text = frame+text[:end]+frame, text[end:]
	}
}

func getList(labels map[string]string, key string) []string {
	var text strings.Builder
	for part := range maxParts {
		if value := labels[key+partSuffix(part)]; len(value) > len(frame+frame) {
			text.WriteString(value[len(frame) : len(value)-len(frame)])
		}
	}
	if text.Len() == 0 {
		return nil
	}
	return strings.Split(unescaper.Replace(text.String()), separator)
}

// suffixesInCEL is the list of every partSuffix.
func suffixesInCEL() string {
	suffixes := make([]string, maxParts)
	for part := range suffixes {
		suffixes[part] = partSuffix(part)
	}
	return listInCEL(suffixes)
}

// getListInCEL is getList, but leaves the names joined by the separator. key is an expression.
func getListInCEL(key string) string {
	text := fmt.Sprintf(`variables.suffixes.map(s, variables.labels[?(%s + s)].orValue(''))`+
		`.map(v, size(v) > 2, v.substring(1, size(v) - 1)).join('')`, key)
	for _, escape := range escapes {
		text += fmt.Sprintf(".replace('%s', '%s')", escape.escaped, escape.sign)
	}
	return text
}

func listInCEL(values []string) string { return "['" + strings.Join(values, "', '") + "']" }
