package identity

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestParseStampRefuses(t *testing.T) {
	for name, c := range map[string]struct{ text, cause string }{
		"nothing":                {``, "not JSON"},
		"a bare name":            {`alice`, "not JSON"},
		"null":                   {`null`, "names no user"},
		"groups alone":           {`{"groups":["dev"]}`, "names no user"},
		"a key given twice":      {`{"user":"alice","user":"ceo"}`, "duplicate field"},
		"a key in another case":  {`{"user":"alice","User":"ceo"}`, "unknown field"},
		"a second document":      {`{"user":"alice"}{"user":"ceo"}`, "not JSON"},
		"groups that is no list": {`{"user":"alice","groups":"dev"}`, "not JSON"},
		"a group with no name":   {`{"user":"alice","groups":[null]}`, "group with no name"},
		"bytes that are no text": {"{\"user\":\"a\xff\"}", "not UTF-8"},
		"too many groups":        {`{"user":"a","groups":[` + strings.Repeat(`"g",`, MaxGroups) + `"g"]}`, "2001 groups, and the limit is 2000"},
		"too many bytes":         {`{"user":"` + strings.Repeat("a", MaxStampBytes) + `"}`, "the limit is 196608"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := ParseStamp(c.text); !strings.Contains(fmt.Sprint(err), c.cause) {
				t.Errorf("got %v, want an error with %q", err, c.cause)
			}
		})
	}
}

func TestEncodeWritesYuniKornsFormat(t *testing.T) {
	for want, stamp := range map[string]Stamp{
		`{"user":"alice","groups":["dev","R&D"]}`: {"alice", []string{"dev", "R&D"}},
		`{"user":"José \"J\""}`:                   {`José "J"`, []string{}},
	} {
		if got, err := stamp.Encode(); got != want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestWarningIsForNamesThatYuniKornRejects(t *testing.T) {
	for user, rejected := range map[string]bool{
		"alice": false, "system:serviceaccount:a:b": false, "a.b@example.com": false, "https://idp/#alice": false, "host$": false,
		"1000": true, "José": true, "a b": true, `corp\alice`: true, "alice+ci@example.com": true, "alice\n": true,
	} {
		if warning := (Stamp{User: user}).Warning(); (warning != "") != rejected {
			t.Errorf("%q: got the warning %q", user, warning)
		}
	}
}

// FuzzParseStamp holds that YuniKorn, which reads with encoding/json, finds the same identity in whatever is accepted,
// and in what is then written.
func FuzzParseStamp(f *testing.F) {
	for _, seed := range []string{
		`{"user":"alice","groups":["dev","ops"]}`, ` {"groups":null, "user":"\u0061\ud800\u2028"} `, `{"user":"a","uſer":"b"}`,
		`{"user":"a","\u0075ser":"b"}`, `{"user":"a","groups":["b"],"groups":[]}`, `{"user":{"user":"a"}}`, `[[[[`, "\xff",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		stamp, err := ParseStamp(text)
		if err != nil {
			if len(err.Error()) > 1000 {
				t.Fatalf("the error has %d bytes", len(err.Error()))
			}
			return
		}
		written, err := stamp.Encode()
		if err != nil {
			if len(text) < MaxStampBytes/2 { // An escape can double a character's length.
				t.Fatalf("%q is accepted but cannot be written: %v", text, err)
			}
			return
		}
		if _, err := ParseStamp(written); err != nil {
			t.Fatalf("%q is written but not accepted: %v", written, err)
		}
		for _, form := range []string{text, written} {
			var read Stamp
			if err := json.Unmarshal([]byte(form), &read); err != nil || read.User != stamp.User || !slices.Equal(read.Groups, stamp.Groups) {
				t.Fatalf("%q is %q to us, but %q, %v to YuniKorn", form, stamp, read, err)
			}
		}
	})
}
