package compatibility_test

import (
	"fmt"
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// In a recording, these stand for values that may change but must keep their type, such as messages.
const (
	anyText = "(any text)"
	anyList = "(any list)"
)

// comparison compares decoded JSON with a recording. Every recorded key must keep its type and value, and keys may be
// added.
type comparison struct {
	// listsMayGrow also allows new items in lists, and any order.
	listsMayGrow bool
}

// differences names each place under path at which today's value breaks the recorded one.
func (c comparison) differences(path string, recorded, today any) []string {
	switch recorded := recorded.(type) {
	case map[string]any:
		if today, ok := today.(map[string]any); ok {
			return c.inObjects(path, recorded, today)
		}
	case []any:
		if today, ok := today.([]any); ok && (c.listsMayGrow || len(today) == len(recorded)) {
			return c.inLists(path, recorded, today)
		}
	default:
		_, isText := today.(string)
		_, isList := today.([]any)
		if recorded == today || recorded == anyText && isText || recorded == anyList && isList {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s was %#v, and is %#v", path, recorded, today)}
}

func (c comparison) inObjects(path string, recorded, today map[string]any) (found []string) {
	for _, key := range slices.Sorted(maps.Keys(recorded)) {
		if value, present := today[key]; present {
			found = append(found, c.differences(path+"."+key, recorded[key], value)...)
		} else {
			found = append(found, path+"."+key+" is gone")
		}
	}
	return found
}

func (c comparison) inLists(path string, recorded, today []any) (found []string) {
	for i, item := range recorded {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		matches := func(other any) bool { return len(c.differences(itemPath, item, other)) == 0 }
		switch {
		case c.listsMayGrow && slices.ContainsFunc(today, matches):
		case i < len(today):
			found = append(found, c.differences(itemPath, item, today[i])...)
		default:
			found = append(found, itemPath+" is gone")
		}
	}
	return found
}

var _ = DescribeTable("The comparison with a recording",
	func(c comparison, recorded, today string, want ...string) {
		Expect(c.differences("", decode[any](recorded), decode[any](today))).To(ConsistOf(want))
	},
	Entry("allows a new key", comparison{}, "{a: [{b: 1}]}", "{a: [{b: 1, c: 2}], d: 3}"),
	Entry("allows new words", comparison{}, "{a: (any text), b: (any list)}", "{a: new, b: [words]}"),
	Entry("finds a lost key", comparison{}, "{a: [{b: null}]}", "{a: [{}]}", ".a[0].b is gone"),
	Entry("finds a new type", comparison{}, "{a: 1}", "{a: '1'}", `.a was 1, and is "1"`),
	Entry("finds text that became a number", comparison{}, "{a: (any text)}", "{a: 1}", `.a was "(any text)", and is 1`),
	Entry("finds an empty list that became null", comparison{}, "{a: []}", "{a: null}", ".a was []interface {}{}, and is <nil>"),
	Entry("finds a new item", comparison{}, "[1]", "[1, 2]", " was []interface {}{1}, and is []interface {}{1, 2}"),
	Entry("allows one where lists may grow", comparison{listsMayGrow: true}, "[1]", "[2, 1]"),
	Entry("still finds a lost item there", comparison{listsMayGrow: true}, "[1, 2]", "[1]", "[1] is gone"),
)
