package identity

import (
	"bytes"
	"crypto/ed25519"
	"strings"
	"testing"
	"time"

	"github.com/posture-operator/posture/internal/kube/kinds"
)

var admitted = time.Unix(1_800_000_000, 0)

func keyNumber(n byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{n}, ed25519.SeedSize))
}

func TestCheck(t *testing.T) {
	key := keyNumber(1)
	for name, c := range map[string]struct {
		change func(*Object)
		want   Trust
	}{
		"the object as it was admitted": {func(*Object) {}, Verified},
		"a clock that is a little off":  {func(o *Object) { o.Created -= 600 }, Verified},
		"no stamp":                      {func(o *Object) { o.Stamp = "" }, Unstamped},
		"no seal":                       {func(o *Object) { o.Seal = "" }, Unsealed},
		"another stamp":                 {func(o *Object) { o.Stamp = ceoStamp }, BrokenSeal},
		"another name":                  {func(o *Object) { o.Name = "api" }, BrokenSeal},
		"another namespace":             {func(o *Object) { o.Namespace = "lab" }, BrokenSeal},
		"a namesake in another group":   {func(o *Object) { o.Kind.Group = "batch.volcano.sh" }, BrokenSeal},
		"fields that join up the same":  {func(o *Object) { o.Kind.Kind, o.Namespace = "Jobs", "hop" }, BrokenSeal},
		"a later object of that name":   {func(o *Object) { o.Created += 601 }, BrokenSeal},
		"a seal with its time moved": {func(o *Object) {
			o.Created, o.Seal = o.Created+1000, strings.Replace(o.Seal, "n1800000000", "n1800001000", 1)
		}, BrokenSeal},
		"a seal of a later version":  {func(o *Object) { o.Seal = "2" + o.Seal[1:] }, BrokenSeal},
		"a seal with empty parts":    {func(o *Object) { o.Seal = "1..." }, BrokenSeal},
		"a seal cut short":           {func(o *Object) { o.Seal = o.Seal[:len(o.Seal)-4] }, BrokenSeal},
		"another cluster's seal":     {func(o *Object) { o.Seal = SealNew(keyNumber(3), *o, admitted) }, UnknownKey},
		"an earlier key's seal":      {func(o *Object) { o.Seal = SealNew(keyNumber(2), *o, admitted) }, Verified},
		"a handover, long after":     {func(o *Object) { o.Created, o.Seal = 0, SealExisting(key, *o) }, Verified},
		"one bound to the UID alone": {func(o *Object) { o.Created, o.Seal = 0, seal(key, *o, byUID) }, Verified},
		"a handover's seal, copied":  {func(o *Object) { o.Seal = SealExisting(key, *o); o.UID = "2" }, BrokenSeal},
	} {
		t.Run(name, func(t *testing.T) {
			object := Object{Kind: kinds.Job, Namespace: "shop", Name: "web", Stamp: aliceStamp}
			object.Seal = SealNew(key, object, admitted)
			object.UID, object.Created = "1", admitted.Unix()
			c.change(&object)
			if got := (Keys{KeyOf(key), KeyOf(keyNumber(2))}).Check(object); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAGeneratedNameKeepsItsSealWithoutGenerateName(t *testing.T) {
	key, long := keyNumber(1), strings.Repeat("a", 58)
	for _, c := range []struct {
		generateName, name string
		want               Trust
	}{
		{"web-", "web-x7k2p", Verified}, {long + "cut-", long + "x7k2p", Verified},
		{"web-", "api-x7k2p", BrokenSeal}, {"web-", "web-copy-x7k2p", BrokenSeal}, {"web-", "web", BrokenSeal},
	} {
		seal := SealNew(key, Object{Kind: kinds.Job, GenerateName: c.generateName, Stamp: aliceStamp}, admitted)
		stored := Object{Kind: kinds.Job, Name: c.name, Created: admitted.Unix(), Stamp: aliceStamp, Seal: seal}
		if got := (Keys{KeyOf(key)}).Check(stored); got != c.want {
			t.Errorf("%s from %s: got %s, want %s", c.name, c.generateName, got, c.want)
		}
	}
}

func TestABackupIsCheckedWithoutItsUIDAndTime(t *testing.T) {
	key := keyNumber(1)
	stored := Object{Kind: kinds.Job, Namespace: "shop", Name: "web-x7k2p", UID: "1", Stamp: aliceStamp}
	generated := Object{Kind: kinds.Job, Namespace: "shop", GenerateName: "web-", Stamp: aliceStamp}
	for _, sealed := range []string{SealNew(key, stored, admitted), SealNew(key, generated, admitted), SealExisting(key, stored)} {
		for name, c := range map[string]struct {
			change func(*Object)
			want   Trust
		}{
			"as it was":         {func(*Object) {}, Verified},
			"another stamp":     {func(o *Object) { o.Stamp = ceoStamp }, BrokenSeal},
			"another name":      {func(o *Object) { o.Name = "api-x7k2p" }, BrokenSeal},
			"another namespace": {func(o *Object) { o.Namespace = "lab" }, BrokenSeal},
			"no binding":        {func(o *Object) { o.Seal = "1." + KeyOf(key).ID() + "..x" }, BrokenSeal},
		} {
			backup := stored
			backup.UID, backup.Seal = "", sealed
			c.change(&backup)
			if got := (Keys{KeyOf(key)}).CheckBackup(backup); got != c.want {
				t.Errorf("%s, with %s: got %s", name, sealed, got)
			}
		}
	}
}
