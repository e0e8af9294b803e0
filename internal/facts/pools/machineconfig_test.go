package pools

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func ignitionWith(source, compression string) []byte {
	return fmt.Appendf(nil, `{"storage":{"files":[{"path":"/etc/other"},{"path":%q,"contents":{"source":%q,"compression":%q}}]}}`,
		kubeletConfPath, source, compression)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text)) // A Buffer takes everything.
	_ = writer.Close()
	return "data:;base64," + base64.StdEncoding.EncodeToString(packed.Bytes())
}

func TestKubeletConfReadsTheSameInEveryEncoding(t *testing.T) {
	const text = "tlsMinVersion: VersionTLS12\nmaxPods: 250\n"
	digests := map[string]bool{}
	for name, ignition := range map[string][]byte{
		"base64":          ignitionWith("data:text/plain;charset=utf-8;base64,"+base64.StdEncoding.EncodeToString([]byte(text)), ""),
		"percent-encoded": ignitionWith("data:,"+url.PathEscape(text), ""),
		"gzip":            ignitionWith(gzipped(text), "gzip"),
		"JSON":            ignitionWith("data:,"+url.PathEscape(`{"maxPods": 250, "tlsMinVersion": "VersionTLS12"}`), ""),
	} {
		file, err := parseKubeletFile(ignition)
		if err != nil || file == nil || file.MinVersion != "VersionTLS12" {
			t.Fatalf("%s: got %+v, %v", name, file, err)
		}
		digests[file.Digest] = true
	}
	if len(digests) != 1 {
		t.Errorf("got %d digests for one meaning", len(digests))
	}
}

func TestAKubeletConfThatCannotBeReadIsAnError(t *testing.T) {
	for want, ignition := range map[string][]byte{
		"not a data URL": ignitionWith("file:///kubelet.conf", ""),
		"base64":         ignitionWith("data:;base64,????", ""),
		"limit":          ignitionWith(gzipped(strings.Repeat("#", maxKubeletConf+1)), "gzip"),
	} {
		if _, err := parseKubeletFile(ignition); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
