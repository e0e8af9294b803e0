package facts

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/posture-operator/posture/internal/tlsprofile"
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

func parse(ignition []byte) (tlsprofile.MachineConfig, error) {
	return ParseMachineConfig(&mcfgv1.MachineConfig{Spec: mcfgv1.MachineConfigSpec{Config: runtime.RawExtension{Raw: ignition}}})
}

func parseKubeletFile(ignition []byte) (*tlsprofile.KubeletFile, error) {
	config, err := parse(ignition)
	return config.KubeletFile, err
}

func TestDropInsAndFlagsOverruleKubeletConf(t *testing.T) {
	file := func(path, text string) string {
		return fmt.Sprintf(`,{"path":%q,"contents":{"source":%q}}`, path, "data:,"+url.PathEscape(text))
	}
	unit := func(contents string) string { return fmt.Sprintf(`{"name":"kubelet.service","contents":%q}`, contents) }
	lowers := file(dropInDir+"/50-tls.conf", "tlsMinVersion: VersionTLS10")
	for _, test := range []struct{ name, files, unit, want string }{
		{"a drop-in lowers the version", lowers, "", "{VersionTLS10 [A] []}"},
		{"the last by name wins", file(dropInDir+"/60-tls.conf", "tlsMinVersion: VersionTLS11") + lowers, "", "{VersionTLS11 [A] []}"},
		{"null brings back Go's suites", file(dropInDir+"/a.conf", "tlsCipherSuites: null"), "", "{VersionTLS12 [] []}"},
		{"a kubelet reads only *.conf", file(dropInDir+"/a.yaml", "tlsMinVersion: VersionTLS10"), "", "{VersionTLS12 [A] []}"},
		{"and keys only in their own letter case", file(dropInDir+"/a.conf", "TLSMinVersion: VersionTLS10"), "", "{VersionTLS12 [A] []}"},
		{"an empty file changes nothing", `,{"path":"` + dropInDir + `/a.conf"}`, "", "{VersionTLS12 [A] []}"},
		{"a unit that names the directory", lowers, unit("ExecStart=kubelet \\\n --config-dir=" + dropInDir + " \\\n"), "{VersionTLS10 [A] []}"},
		{"a unit that does not", lowers, unit("# --config-dir=" + dropInDir + "\nExecStart=kubelet"), "{VersionTLS12 [A] []}"},
		{
			"flags have the last word", lowers,
			`{"name":"kubelet.service","dropins":[{"name":"9.conf","contents":"ExecStart=kubelet --v --tls-min-version VersionTLS11 --tls-cipher-suites=B,C"}]}`,
			"{VersionTLS11 [B C] []}",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			kubeletConf := file(kubeletConfPath, "{tlsMinVersion: VersionTLS12, tlsCipherSuites: [A]}")[1:]
			config, err := parse(fmt.Appendf(nil, `{"storage":{"files":[%s]},"systemd":{"units":[%s]}}`, kubeletConf+test.files, test.unit))
			if got := fmt.Sprint(config.Settings()); got != test.want || err != nil {
				t.Errorf("got %s and %v, want %s", got, err, test.want)
			}
		})
	}
}
