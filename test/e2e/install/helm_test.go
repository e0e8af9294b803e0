//go:build e2e

package install_test

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/distribution/reference"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
)

const helmNamespace = "posture-e2e-helm"

func helm(ctx context.Context, args ...string) {
	GinkgoHelper()
	Expect(Run(ctx, "helm", append(args, "--kubeconfig", cluster.Kubeconfig, "--namespace", helmNamespace)...)).Error().NotTo(HaveOccurred())
}

// imageValues is a flag that sets the chart's image to the one under test.
func imageValues() string {
	named := Must(reference.ParseNormalizedNamed(image))
	var tag, digest string
	if tagged, ok := named.(reference.Tagged); ok {
		tag = tagged.Tag()
	}
	if digested, ok := named.(reference.Digested); ok {
		digest = digested.Digest().String()
	}
	return "--set-string=image.registry=" + reference.Domain(named) + ",image.repository=" + reference.Path(named) +
		",image.tag=" + tag + ",image.digest=" + digest
}

// olderChart packages the chart as an earlier release, one of whose CRDs had another short name.
func olderChart(ctx context.Context) string {
	dir := GinkgoT().TempDir()
	chart := filepath.Join(dir, "chart")
	Expect(os.CopyFS(chart, os.DirFS(chartDir()))).To(Succeed())
	crd := filepath.Join(chart, "generated", "crds", "podsecuritypolicysyncs.yaml")
	Expect(os.WriteFile(crd, []byte(strings.Replace(string(Must(os.ReadFile(crd))), "- pssync\n", "- older\n", 1)), 0o600)).To(Succeed())
	Must(Run(ctx, "helm", "package", chart, "--version=0.0.1", "--app-version=v0.0.1", "--destination", dir))
	return filepath.Join(dir, "posture-operator-0.0.1.tgz")
}

func leader(ctx context.Context) (string, error) {
	var lease coordinationv1.Lease
	err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: helmNamespace, Name: "posture-operator"}, &lease)
	if err != nil || lease.Spec.HolderIdentity == nil {
		return "", err
	}
	pod, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
	return pod, nil
}

// scrape asks for the metrics as the ServiceMonitor has Prometheus do.
func scrape(ctx context.Context, address, token string) (string, error) {
	request := Must(http.NewRequestWithContext(ctx, http.MethodGet, "https://"+address+"/metrics", nil))
	request.Header.Set("Authorization", "Bearer "+token)
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.Status + "\n" + string(body), err
}

func helmRoute() {
	showOnFailure(helmNamespace)
	shortNames := func(ctx context.Context) string {
		return kubectl(ctx, "get", "crd", "podsecuritypolicysyncs.posture-operator.io", "-o", "jsonpath={.spec.names.shortNames}")
	}

	It("installs under restricted, and has no webhook until a policy asks for one", func(ctx context.Context) {
		ensureNamespace(ctx, helmNamespace)
		helm(ctx, "install", "posture", olderChart(ctx), imageValues(), "--wait")
		awaitRollout(ctx, helmNamespace)
		Eventually(leader).WithContext(ctx).ShouldNot(BeEmpty())
		Expect(webhookConfiguration(ctx)).Error().To(Satisfy(apierrors.IsNotFound))
		Expect(shortNames(ctx)).To(ContainSubstring("older"))
	})

	It("stamps a Job's pod, which really runs, with the Job's creator", func(ctx context.Context) {
		applyPolicies(ctx)
		Eventually(createPod).WithContext(ctx).Should(Equal(aliceStamp))
		Expect(alice.Create(ctx, &batchv1.Job{
			ObjectMeta: metav1.ObjectMeta{Namespace: workNamespace, Name: "version"},
			Spec:       batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: versionPod()}},
		})).To(Succeed())
		kubectl(ctx, "-n", workNamespace, "wait", "job/version", "--for=condition=Complete", "--timeout=3m")
		var made corev1.PodList
		Expect(alice.List(ctx, &made, client.InNamespace(workNamespace), client.HasLabels{batchv1.JobNameLabel})).To(Succeed())
		Expect(made.Items).To(ConsistOf(HaveField("Annotations", HaveKeyWithValue(identity.StampKey, aliceStamp))))
	})

	It("labels a namespace by its workloads", func(ctx context.Context) {
		Expect(alice.Create(ctx, &batchv1.CronJob{
			ObjectMeta: metav1.ObjectMeta{Namespace: workNamespace, Name: "never"},
			Spec: batchv1.CronJobSpec{Schedule: "@yearly", Suspend: new(true), JobTemplate: batchv1.JobTemplateSpec{
				Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: versionPod()}},
			}},
		})).To(Succeed())
		Eventually(kubectl).WithContext(ctx).WithArguments("get", "namespace", workNamespace, "--show-labels").
			Should(ContainSubstring("pod-security.kubernetes.io/warn=restricted"))
	})

	It("excepts one workload, and holds the others", grantException)

	It("clamps the workers' TLS profile", expectClamp)

	It("serves metrics to the ServiceMonitor's token, and not to another account's", func(ctx context.Context) {
		apply(ctx, Must(Chart(ctx, "--namespace", helmNamespace, "--set=serviceMonitor.enabled=true", "--show-only=templates/metrics_reader.yaml")))
		var secret corev1.Secret
		Eventually(func() ([]byte, error) {
			err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: helmNamespace, Name: "posture-metrics-reader"}, &secret)
			return secret.Data["token"], err
		}).ShouldNot(BeEmpty())

		address := Must(controlplane.FreeAddress())
		_, port, _ := net.SplitHostPort(address)
		forward := Must(cluster.Run(exec.Command(Must(controlplane.Program("kubectl")), "--kubeconfig", cluster.Kubeconfig,
			"-n", helmNamespace, "port-forward", "service/posture-metrics", port+":metrics")))
		defer forward.Kill()
		Eventually(scrape).WithContext(ctx).WithArguments(address, string(secret.Data["token"])).Should(MatchRegexp(`(?s)^200 .*\nposture_`))
		other := strings.TrimSpace(kubectl(ctx, "-n", helmNamespace, "create", "token", "default"))
		Expect(scrape(ctx, address, other)).To(HavePrefix("403 "))
	})

	It("gives no wrong stamp when the leader is killed, and soon answers every request again", func(ctx context.Context) {
		if *pushedImage != "" {
			Skip("Only the container runtime can kill a container with no warning.")
		}
		killed := &corev1.Pod{}
		key := client.ObjectKey{Namespace: helmNamespace, Name: Must(leader(ctx))}
		Expect(cluster.Client.Get(ctx, key, killed)).To(Succeed())
		holder := func() string {
			return kubectl(ctx, "-n", helmNamespace, "get", "lease", "posture-operator", "-o", "jsonpath={.spec.holderIdentity}")
		}
		before := holder()

		container := strings.TrimPrefix(killed.Status.ContainerStatuses[0].ContainerID, "containerd://")
		out, err := exec.CommandContext(ctx, "ctr", "--namespace", "k8s.io", "tasks", "kill", "--signal", "SIGKILL", container).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(out))
		Eventually(func() string {
			if stamp, err := createPod(ctx); err == nil {
				Expect(stamp).To(Equal(aliceStamp))
			}
			return holder()
		}).ShouldNot(BeElementOf("", before))
		Eventually(func() ([]corev1.ContainerStatus, error) {
			err := cluster.Client.Get(ctx, key, killed)
			return killed.Status.ContainerStatuses, err
		}).Should(ConsistOf(And(HaveField("Ready", true), HaveField("LastTerminationState.Terminated.ExitCode", BeEquivalentTo(128+9)))))

		// The specs that follow take a restart for a crash.
		underTraffic(ctx, func() {
			kubectl(ctx, "-n", helmNamespace, "delete", "pod", killed.Name)
			awaitRollout(ctx, helmNamespace)
		})
	})

	It("fails no request when the leader is deleted", func(ctx context.Context) {
		underTraffic(ctx, func() {
			old := Must(leader(ctx))
			kubectl(ctx, "-n", helmNamespace, "delete", "pod", old)
			Eventually(leader).WithContext(ctx).ShouldNot(BeElementOf("", old))
			awaitRollout(ctx, helmNamespace)
		})
	})

	It("fails no request while the Deployment rolls", func(ctx context.Context) {
		underTraffic(ctx, func() {
			kubectl(ctx, "-n", helmNamespace, "rollout", "restart", "deployment/posture-operator")
			awaitRollout(ctx, helmNamespace)
		})
	})

	It("upgrades its pods and CRDs with no failed request and no reboot", func(ctx context.Context) {
		underTraffic(ctx, func() {
			helm(ctx, "upgrade", "posture", chartDir(), imageValues())
			awaitRollout(ctx, helmNamespace)
		})
		Expect(pods(ctx, helmNamespace)).To(HaveEach(HaveField("Labels", Not(HaveKeyWithValue("app.kubernetes.io/version", "v0.0.1")))))
		Expect(shortNames(ctx)).To(Equal(`["pssync"]`))
		expectKubeletConfigUntouched(ctx)
	})

	It("takes its webhook along when uninstalled, and leaves the policies", func(ctx context.Context) {
		helm(ctx, "uninstall", "posture")
		expectCleanRemoval(ctx, helmNamespace)
	})

	It("can be installed again over the CRDs that it left", func(ctx context.Context) {
		helm(ctx, "install", "posture", chartDir(), imageValues(), "--dry-run=server")
	})
}
