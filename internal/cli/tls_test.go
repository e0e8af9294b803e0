package cli_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/openssl"
	"github.com/posture-operator/posture/test/tlsserver"
)

const (
	kubeletConfWith   = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n%s\n"
	kubeletConfigWith = "{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig, metadata: {name: k}, spec: {%s}}"
	tlsPolicyWith     = "{apiVersion: posture-operator.io/v1alpha1, kind: TLSProfilePolicy, metadata: {name: p}, spec: {%s}}"
)

func TestClampFindsAKubeletsSettingsWhereverTheyAreKept(t *testing.T) {
	configMap := func(text string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {notes: see KubeletConfiguration, kubelet: %q}}", text)
	}
	old := fmt.Sprintf(kubeletConfWith, "tlsMinVersion: VersionTLS10")
	for name, manifest := range map[string]string{
		"a raw key in another letter case": fmt.Sprintf(kubeletConfigWith, "tlsSecurityProfile: {type: Modern}, kubeletConfig: {TLSMinVersion: VersionTLS10}"),
		"of two spellings, the last in sorted order": fmt.Sprintf(kubeletConfigWith,
			"tlsSecurityProfile: {type: Modern}, kubeletConfig: {tlsminversion: VersionTLS10, tlsMinVersion: VersionTLS12}"),
		"the answer of /configz": `{"kubeletconfig": {"maxPods": 110, "tlsCertFile": "a", "serverTLSBootstrap": true, "tlsMinVersion": "VersionTLS10"}}`,
		"kubeadm's ConfigMap":    configMap(old),
		"HyperShift's ConfigMap": configMap("apiVersion: machineconfiguration.openshift.io/v1\nkind: KubeletConfig\nspec: {tlsSecurityProfile: {type: Old}}"),
		"a MachineConfig": `{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, metadata: {name: m}, spec: {config: {storage: {files: [
			{path: /etc/kubernetes/kubelet.conf, contents: {source: "data:;base64,` + base64.StdEncoding.EncodeToString([]byte(old)) + `"}}]}}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			g, r := NewWithT(t), run(t, manifest, "posture tls clamp -f -")
			g.Expect(r.err).To(BeEmpty())
			g.Expect(r.out).To(MatchRegexp(`Requested: \w+, minimum VersionTLS10`))
		})
	}
	t.Run("a kubelet itself reads keys only in their own letter case", func(t *testing.T) {
		r := run(t, configMap(fmt.Sprintf(kubeletConfWith, "TLSMinVersion: VersionTLS10")), "posture tls clamp -f -")
		NewWithT(t).Expect(r.err + r.out).To(And(ContainSubstring("ignoring the unknown field TLSMinVersion"), ContainSubstring("minimum VersionTLS12")))
	})
}

func TestClampPassesGroupsOnToAKubeletThatTakesThem(t *testing.T) {
	g := NewWithT(t)
	policy := fmt.Sprintf(tlsPolicyWith, "tlsSecurityProfile: {type: Custom, custom: {minTLSVersion: VersionTLS12, groups: [X25519]}}")
	g.Expect(run(t, policy, "posture tls clamp -f - -o kubelet --kubelet-version 1.36").out).To(ContainSubstring("tlsCurvePreferences:\n- 29\n"))
	r := run(t, policy, "posture tls clamp -f - -o kubelet --kubelet-version v1.35.2")
	g.Expect(r.out).NotTo(ContainSubstring("tlsCurvePreferences"))
	g.Expect(r.err).To(ContainSubstring("Dropped the groups"))
}

func TestVerifyComparesWithWhatAFileSays(t *testing.T) {
	intermediate := tlsserver.Start(t, x509.ECDSA, tlsserver.Intermediate())
	goDefaults := tlsserver.Start(t, x509.ECDSA, &tls.Config{})
	classical := tlsserver.Start(t, x509.ECDSA, &tls.Config{MinVersion: tls.VersionTLS13, CurvePreferences: []tls.CurveID{tls.X25519}})
	says13 := fmt.Sprintf(kubeletConfWith, "tlsMinVersion: VersionTLS13")
	const modern, tooOld = "tlsSecurityProfile: {type: Modern}", "accepts TLS 1.2, below the minimum of TLS 1.3"
	for name, c := range map[string]struct {
		args, input string
		code        int
		says        string
	}{
		"a kubelet's own 1.3 is not lowered": {intermediate + " -f -", says13, 3, tooOld},
		"nor is a KubeletConfig's":           {intermediate + " -f -", fmt.Sprintf(kubeletConfigWith, modern), 3, tooOld},
		"unless a flag asks, which is said":  {intermediate + " -f - --max-version VersionTLS12", says13, 0, "Lowered the minimum version"},
		"a policy's is, which is said too":   {intermediate + " -f -", fmt.Sprintf(tlsPolicyWith, modern), 0, "The clamp changed what was expected"},
		"with no suites, it has Go's":        {goDefaults + " -f -", fmt.Sprintf(kubeletConfWith, "maxPods: 1"), 0, "match"},
		"its groups count":                   {classical + " -f -", says13 + "tlsCurvePreferences: [4588]", 3, "accepts the group X25519,"},
		"a stricter server differs":          {classical + " -f -", fmt.Sprintf(tlsPolicyWith, modern), 3, "refuses TLS 1.2"},
		"but passes a floor":                 {classical + " -f - --at-least policy", fmt.Sprintf(tlsPolicyWith, modern), 0, ">=p"},
		"a named floor":                      {classical + " --at-least intermediate", "", 0, "groups: X25519\n"},
		"Go's defaults are below it":         {goDefaults + " --at-least Intermediate", "", 3, "_CBC_"},
		"a floor is not clamped":             {intermediate + " --at-least Modern", "", 3, tooOld},
		"no ML-KEM":                          {classical + " --require-post-quantum", "", 3, "accepts no post-quantum key exchange"},
		"ML-KEM":                             {intermediate + " --require-post-quantum", "", 0, "match   2099-03-04"},
	} {
		t.Run(name, func(t *testing.T) {
			g, r := NewWithT(t), run(t, c.input, "posture tls verify "+c.args)
			g.Expect(r.out).To(ContainSubstring(c.says), r.err)
			g.Expect(r.code).To(Equal(c.code), r.err)
		})
	}
}

func TestVerifySeesWhatGoDoesNotImplement(t *testing.T) {
	g := NewWithT(t)
	weak := openssl.Serve(t, "-cert", openssl.Certificate(t, "rsa:2048"), "-no_tls1", "-no_tls1_1",
		"-cipher", "ECDHE-RSA-AES128-GCM-SHA256:NULL-SHA256:@SECLEVEL=0")
	r := run(t, "", "posture tls verify --at-least Intermediate -o csv "+weak)
	g.Expect(r.out).To(ContainSubstring("accepts TLS_RSA_WITH_NULL_SHA256, which is not in the profile"), r.err)
	g.Expect(r.code).To(Equal(3))

	until := time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)
	expired := openssl.Serve(t, "-tls1_3", "-cert", openssl.CertificateValid(t, until.AddDate(-1, 0, 0), until))
	for _, flags := range []string{"--at-least Intermediate ", ""} {
		r = run(t, "", "posture tls verify "+flags+expired)
		g.Expect(r.out).To(ContainSubstring("differs  2020-01-02 (expired)"), r.err)
		g.Expect(r.code).To(Equal(3))
	}
}

func TestVerifyGivesEvidence(t *testing.T) {
	g, address := NewWithT(t), tlsserver.Start(t, x509.ECDSA, tlsserver.Intermediate())
	const hostile = `{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig, metadata: {name: "<script>"}, spec: {tlsSecurityProfile: {type: Modern}}}`
	var answer struct {
		Time    string
		Servers []struct {
			Groups             []string
			CertificateExpires string
		}
	}
	g.Expect(json.Unmarshal([]byte(run(t, hostile, "posture tls verify -f - -o json "+address).out), &answer)).To(Succeed())
	g.Expect(answer.Time).To(HaveSuffix("Z"))
	g.Expect(answer.Servers).To(ConsistOf(And(HaveField("Groups", ContainElement("X25519MLKEM768")), HaveField("CertificateExpires", "2099-03-04T05:06:07Z"))))

	page := run(t, hostile, "posture tls verify -f - -o html "+address)
	g.Expect(page.out).To(And(ContainSubstring("1 differs"), ContainSubstring("KubeletConfig &lt;script&gt;"), Not(ContainSubstring("<script"))), page.err)
	g.Expect(page.code).To(Equal(3))
}

func TestBadTLSFlagsAreUsageErrors(t *testing.T) {
	for line, says := range map[string]string{
		"tls verify --targets etcd":               "use one of kubelets, apiserver, webhooks",
		"tls verify --targets webhooks -l a=b":    "--targets has no kubelets",
		"tls verify --at-least Modern --policy p": "use --at-least policy",
		"tls clamp -f - --kubelet-version new":    "such as v1.36",
	} {
		t.Run(line, func(t *testing.T) {
			g, r := NewWithT(t), run(t, "", "posture "+line)
			g.Expect(r.err).To(ContainSubstring(says))
			g.Expect(r.code).To(Equal(2))
		})
	}
}
