// Package fleet_test asks three API servers at once, one of which has been stopped.
package fleet_test

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/suite"
)

func TestFleet(t *testing.T) { suite.Run(t, "Fleet") }

// kubeconfig has prod, staging and edge, where nothing listens. troubled has prod, and contexts that fail in other ways.
var kubeconfig, troubled string

var staging *controlplane.ControlPlane

// team is a namespace with its enforce label, and a Deployment with one setting in its pod spec.
const team = `
{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s, labels: {pod-security.kubernetes.io/enforce: %[2]s}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, namespace: %[1]s}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec: {%[3]s, containers: [{name: app, image: app}]}
`

var _ = BeforeSuite(func(ctx SpecContext) {
	prod := suite.StartControlPlane(controlplane.Options{CRDs: controlplane.OpenShift})
	Expect(prod.InstallSCCs(ctx)).To(Succeed())
	staging = suite.StartControlPlane(controlplane.Options{})
	closed, err := controlplane.FreeAddress()
	Expect(err).NotTo(HaveOccurred())
	all := clientcmdapi.NewConfig()
	addContext(all, "edge", prod.Admin)
	all.Clusters["edge"].Server = "https://" + closed
	addContext(all, "prod", prod.Admin)
	addContext(all, "staging", staging.Admin)
	kubeconfig = save(all)

	Expect(prod.Apply(ctx, fmt.Sprintf(team, "agents", "privileged", "hostNetwork: true"))).To(Succeed())
	Expect(prod.Apply(ctx, fmt.Sprintf(team, "shop", "baseline", "hostNetwork: false"))).To(Succeed())
	// Without a range, the answer about a namespace changes once it is no longer new.
	Expect(prod.Kubectl(ctx, "annotate", "namespaces", "--all", "openshift.io/sa.scc.uid-range=1000700000/10000")).Error().To(Succeed())
	Expect(staging.Apply(ctx, fmt.Sprintf(team, "lab", "baseline", "hostNetwork: false"))).To(Succeed())

	nobody, err := prod.AddUser("nobody")
	Expect(err).NotTo(HaveOccurred())
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(silent.Close)
	others := clientcmdapi.NewConfig()
	addContext(others, "prod", prod.Admin)
	addContext(others, "forbidden", nobody)
	addContext(others, "slow", prod.Admin)
	others.Clusters["slow"].Server = "https://" + silent.Addr().String()
	others.Contexts["dangling"] = &clientcmdapi.Context{Cluster: "deleted"}
	troubled = save(others)
})

func addContext(config *clientcmdapi.Config, name string, user controlplane.User) {
	config.Clusters[name] = &clientcmdapi.Cluster{Server: user.Config.Host, CertificateAuthorityData: user.Config.CAData}
	config.AuthInfos[name] = &clientcmdapi.AuthInfo{
		ClientCertificateData: user.Config.CertData, ClientKeyData: user.Config.KeyData,
	}
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	config.CurrentContext = name
}

func save(config *clientcmdapi.Config) string {
	path := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(clientcmd.WriteToFile(*config, path)).To(Succeed())
	return path
}

type result struct {
	Out, Err string
	Code     int
}

func posture(line string) result {
	GinkgoHelper()
	program, err := controlplane.Binary()
	Expect(err).NotTo(HaveOccurred())
	var out, errOut strings.Builder
	command := exec.Command(program, strings.Fields(line)...)
	command.Stdout, command.Stderr = &out, &errOut
	command.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, controlplane.RaceOptions)
	err = command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		Expect(err).NotTo(HaveOccurred())
	}
	return result{out.String(), errOut.String(), command.ProcessState.ExitCode()}
}

// clusters decodes JSON or YAML. Each command has other keys.
func clusters(r result) []map[string]any {
	GinkgoHelper()
	var list struct{ Clusters []map[string]any }
	Expect(yaml.Unmarshal([]byte(r.Out), &list)).To(Succeed(), r.Err)
	return list.Clusters
}

var _ = Describe("With one of three clusters stopped", func() {
	DescribeTable("each of the others answers as it does alone", func(line string) {
		r := posture(line + " --all-contexts -o json")
		Expect(r.Code).To(Equal(4), r.Err)
		Expect(r.Err).To(HaveSuffix("unknown: no answer from edge\n"))
		all := clusters(r)
		Expect(all).To(HaveLen(3))
		Expect(all[0]).To(And(HaveLen(2), HaveKeyWithValue("error", ContainSubstring("cannot reach the cluster"))))
		for i, name := range []string{"prod", "staging"} {
			alone := map[string]any{"context": name}
			Expect(json.Unmarshal([]byte(posture(line+" -o json --context "+name).Out), &alone)).To(Succeed())
			for _, withTime := range []string{"about", "time"} {
				delete(alone, withTime)
				delete(all[i+1], withTime)
			}
			Expect(all[i+1]).To(Equal(alone))
		}

		rows, err := csv.NewReader(strings.NewReader(posture(line + " --all-contexts -o csv").Out)).ReadAll()
		Expect(err).NotTo(HaveOccurred())
		Expect(rows[0][0]).To(Equal("context"))
		Expect(rows[1]).To(ContainElements("edge", ContainSubstring("cannot reach the cluster")))
	},
		Entry(nil, "report --level restricted"),
		Entry(nil, "report usage"),
		Entry(nil, "report access"),
		Entry(nil, "who-can get secrets -A"),
		Entry(nil, "can alice --group system:masters --group a,b"),
		Entry(nil, "tls verify --targets apiserver"),
	)

	It("reviews SCCs where there are any", func() {
		all := clusters(posture("report scc --contexts staging,prod -o yaml"))
		Expect(all).To(HaveExactElements(
			And(HaveKeyWithValue("context", "staging"), HaveKeyWithValue("error", ContainSubstring("has no Security"))),
			And(HaveKeyWithValue("context", "prod"), HaveKey("accounts")),
		))
	})

	It("lets a gate that fails win", func() {
		r := posture("report --all-contexts --source workloads --level baseline --fail-on blockers")
		Expect(r.Code).To(Equal(3))
		Expect(r.Err).To(ContainSubstring("prod: failed: blockers in agents"))
		Expect(r.Out).To(MatchRegexp(`edge +no answer.*\nprod +failed.*\nstaging +answered`))
		Expect(posture("report --contexts staging --level baseline --fail-on blockers").Code).To(BeZero())
	})

	It("opens the page on the clusters, and ranks causes over all", func() {
		page := posture("report --all-contexts --source workloads --level restricted -o html").Out
		Expect(page).To(ContainSubstring("2 of 3 clusters answered."))
		Expect(page).To(MatchRegexp(`All that answered.*\n.*\n.*<b>2</b> baseline.*<b>1</b> privileged`))
		Expect(page).To(MatchRegexp(`(?s)id="clusters".*id="causes".*prod \(2\), staging \(1\).*prod \(1\)<`))
		Expect(strings.Count(page, "<iframe")).To(Equal(2))
	})

	It("finds a new risk in the cluster that has it", func() {
		path := filepath.Join(GinkgoT().TempDir(), "last.json")
		const line = "report access --contexts prod,staging"
		Expect(os.WriteFile(path, []byte(posture(line+" -o json").Out), 0o600)).To(Succeed())
		Expect(posture(line + " --fail-on new --since " + path)).To(HaveField("Code", 0))
		_, err := controlplane.User{Kubeconfig: kubeconfig}.Kubectl(context.Background(), "--context", "staging",
			"create", "clusterrolebinding", "bob", "--clusterrole", "cluster-admin", "--user", "bob")
		Expect(err).NotTo(HaveOccurred())
		r := posture(line + " --fail-on new --since " + path)
		Expect(r.Code).To(Equal(3))
		Expect(r.Err).To(HaveSuffix("failed: a check failed in staging\n"))
	})

	It("groups each cluster's namespaces, and compares each with its own earlier answer", func(ctx SpecContext) {
		path := filepath.Join(GinkgoT().TempDir(), "last.json")
		const line = "report --contexts prod,staging --source workloads --level baseline -o json"
		Expect(os.WriteFile(path, []byte(posture(line).Out), 0o600)).To(Succeed())
		Expect(staging.Apply(ctx, fmt.Sprintf(team, "lab", "baseline", "hostNetwork: true"))).To(Succeed())
		DeferCleanup(staging.Apply, fmt.Sprintf(team, "lab", "baseline", "hostNetwork: false"))

		r := posture(line + " --group-by pod-security.kubernetes.io/enforce --since " + path)
		Expect(r).To(And(HaveField("Code", 0), HaveField("Err", "")))
		has := func(group, namespace string, added ...any) OmegaMatcher {
			return And(
				HaveKeyWithValue("groups", ContainElement(And(
					HaveKeyWithValue("name", group), HaveKeyWithValue("namespaces", ConsistOf(namespace))))),
				HaveKeyWithValue("since", And(HaveKeyWithValue("fixed", BeEmpty()), HaveKeyWithValue("new", ConsistOf(added...)))))
		}
		Expect(clusters(r)).To(HaveExactElements(
			has("privileged", "agents"), has("baseline", "lab", HaveKeyWithValue("workload", "Deployment app"))))
	})

	It("refuses what is no cluster", func() {
		Expect(posture("report -f . --all-contexts").Code).To(Equal(2))
		Expect(posture("tls verify cluster.invalid --all-contexts").Code).To(Equal(2))
	})
})

var _ = It("names a cluster that is slow, forbidden or not in the kubeconfig", func() {
	r := posture("report --contexts dangling,forbidden,prod -o json --kubeconfig " + troubled)
	Expect(r.Code).To(Equal(4))
	Expect(clusters(r)).To(HaveExactElements(
		HaveKeyWithValue("error", ContainSubstring("has no server")),
		HaveKeyWithValue("error", ContainSubstring("permission denied")),
		HaveKey("namespaces"),
	))
	r = posture("report --contexts slow --cluster-timeout 1s --kubeconfig " + troubled)
	Expect(r.Code).To(Equal(4))
	Expect(r.Err).To(HavePrefix("slow: no answer: the cluster took more than 1s"))
})
