package identity

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAKeyListKeepsTheNewestKeysOnce(t *testing.T) {
	var list KeyList
	for n := range byte(20) {
		list = list.WithSigner(keyNumber(n)).WithSigner(keyNumber(n))
	}
	keys := list.Trusted
	if len(keys) != maxKeys || keys[0] != KeyOf(keyNumber(19)) || keys[maxKeys-1] != KeyOf(keyNumber(4)) {
		t.Errorf("got %s", keys)
	}
	if read := ParseKeys("junk,, " + keys.String() + "\n,!"); !slices.Equal(read, keys) {
		t.Errorf("read back %s", read)
	}
}

func TestARevokedKeyComesBackFromNoList(t *testing.T) {
	leaked, good := KeyOf(keyNumber(1)), KeyOf(keyNumber(2))
	for _, written := range []string{leaked.ID(), "junk, " + leaked.ID(), Keys{leaked}.String()} {
		revoking := ParseKeyList(map[string]string{RevokedKeysKey: written})
		var stored metav1.ObjectMeta
		MergeKeyLists(KeyList{Trusted: Keys{leaked, good}}, revoking).Annotate(&stored)
		got := ParseKeyList(stored.Annotations).WithSigner(keyNumber(1))
		if !slices.Equal(got.Trusted, Keys{good}) || !slices.Equal(got.Revoked, []string{leaked.ID()}) {
			t.Errorf("%q gave %+v", written, got)
		}
	}
}
