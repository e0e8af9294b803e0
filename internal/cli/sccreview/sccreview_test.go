package sccreview_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/sccreview"
)

func review(t *testing.T, input string, flags ...string) (string, error) {
	t.Helper()
	var out strings.Builder
	command := sccreview.New(output.Streams{In: strings.NewReader(input), Out: &out, ErrOut: io.Discard})
	command.SilenceErrors, command.SilenceUsage = true, true
	command.SetArgs(append([]string{"-f", "-", "-n", "shop"}, flags...))
	err := command.ExecuteContext(t.Context())
	return out.String(), err
}

// verdictOf gives the first account's verdict, what it needs, and its reasons.
func verdictOf(t *testing.T, input string, flags ...string) string {
	t.Helper()
	out, _ := review(t, input, append(flags, "-o", "json")...)
	var answer struct {
		Accounts []struct {
			Verdict string
			Needed  []string
			Reasons []struct{ Message string }
		}
	}
	NewWithT(t).Expect(json.Unmarshal([]byte(out), &answer)).To(Succeed(), out)
	NewWithT(t).Expect(answer.Accounts).NotTo(BeEmpty())
	return fmt.Sprint(answer.Accounts[0])
}

func bind(scc string) string {
	return "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, " +
		"roleRef: {kind: ClusterRole, name: 'system:openshift:scc:" + scc + "'}, " +
		"subjects: [{kind: ServiceAccount, name: app}]}\n---\n"
}

func workload(spec, container string) string {
	return "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: app}, spec: {template: {spec: " +
		"{serviceAccountName: app, containers: [{name: c, " + container + "}], " + spec + "}}}}\n---\n"
}

func pod(scc, container, status string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: app-0, annotations: {openshift.io/scc: " + scc + "}, " +
		"ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: app, controller: true}]}, " +
		"spec: {serviceAccountName: app, containers: [{name: c, " + container + "}]}, " +
		"status: {containerStatuses: [{name: c, " + status + "}]}}\n---\n"
}

func TestVerdicts(t *testing.T) {
	const (
		image    = "image: app"
		assigned = image + ", securityContext: {runAsUser: 1000700000}"
		release  = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r}}"
	)
	bare := bind("anyuid") + workload("", image)
	for name, c := range map[string]struct{ input, want string }{
		"nothing runs as it":         {bind("anyuid"), "{Unused "},
		"restricted-v2 comes first":  {bind("privileged") + workload("", image), "{Unused "},
		"a fixed UID":                {bind("anyuid") + workload("securityContext: {runAsUser: 26}", image), "{Narrow .nonroot-v2.*runAsUser is 26"},
		"root":                       {bind("privileged") + workload("securityContext: {runAsUser: 0}", image), "{Narrow .anyuid. "},
		"a privileged container":     {bind("privileged") + workload("", "securityContext: {privileged: true}"), "{Needed .*privileged is true"},
		"an image that is not seen":  {bare, "{Unknown .anyuid.*restricted-v2 serves"},
		"its pod runs as root":       {bare + pod("anyuid", image, "user: {linux: {uid: 0}}"), "{Needed .*runs as root"},
		"its pod runs as a number":   {bare + pod("anyuid", image, "user: {linux: {uid: 101}}"), "{Needed .*State runAsUser: 101"},
		"that pod has another image": {bare + pod("anyuid", "image: older", "user: {linux: {uid: 0}}"), "{Unknown "},
		"it works when assigned one": {bare + pod("restricted-v2", assigned, "ready: true"), "{Unused "},
		"it has not been seen to":    {bare + pod("restricted-v2", assigned, "ready: false"), "{Unknown "},
		"a chart is not judged":      {bind("anyuid") + release, "{Unknown .*Not every workload"},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(verdictOf(t, c.input)).To(MatchRegexp(c.want)) })
	}
}

func TestARegistrySettlesAnImage(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	for _, variable := range []string{"HOME", "DOCKER_CONFIG", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	prefix := server.Listener.Addr().String() + "/app:v"
	verdict := func(tag string) string {
		return verdictOf(t, bind("anyuid")+workload("", "image: '"+prefix+tag+"'"), "--inspect-images")
	}
	for user, want := range map[string]string{"": "runs as root", "101": "State runAsUser: 101", "nginx": "that user's number"} {
		image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Config: v1.Config{User: user}})
		g.Expect(err).NotTo(HaveOccurred())
		reference, err := name.ParseReference(prefix + user)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(remote.Write(reference, image)).To(Succeed())
		g.Expect(verdict(user)).To(And(HavePrefix("{Needed"), ContainSubstring(want)))
	}
	g.Expect(verdict("absent")).To(HavePrefix("{Unknown"))
}

func TestThePrintedYAMLReplacesTheGrant(t *testing.T) {
	for name, c := range map[string]struct{ spec, heading, level, want string }{
		"a stricter SCC": {"securityContext: {runAsUser: 26}", "need:\n", "restricted", "{Needed [nonroot-v2]"},
		"a custom SCC":   {"hostPID: true, securityContext: {runAsUser: 0}", "containers:\n", "privileged", "{Needed [shop.app]"},
	} {
		t.Run(name, func(t *testing.T) {
			g, work := NewWithT(t), workload(c.spec, "image: app")
			out, err := review(t, bind("privileged")+work)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(out).To(MatchRegexp("shop +privileged +" + c.level))
			_, added, _ := strings.Cut(out, c.heading)
			added, revoked, _ := strings.Cut(added, "Then revoke:")
			g.Expect(revoked).To(HavePrefix("\n  in shop, remove account app from RoleBinding b\n"))
			g.Expect(verdictOf(t, work+added)).To(HavePrefix(c.want))
		})
	}
}

func TestASheetHasARowForEachAccount(t *testing.T) {
	NewWithT(t).Expect(review(t, bind("anyuid"), "-o", "csv")).To(HaveSuffix(
		"\nshop,app,anyuid,,Unused,RoleBinding b,,,remove account app from RoleBinding b,restricted\n"))
}
