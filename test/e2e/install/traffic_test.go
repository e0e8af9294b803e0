//go:build e2e

package install_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/identity"
	"github.com/posture-operator/posture/internal/kube"
	. "github.com/posture-operator/posture/test/manifests"
	"github.com/posture-operator/posture/test/stamping"
)

// workNamespace is the only namespace that the tests' policies select.
const workNamespace = "posture-e2e-work"

const aliceStamp = stamping.AliceStamp

var alice client.Client

func prepareWorkNamespace(ctx context.Context) {
	ensureNamespace(ctx, workNamespace)
	kubectl(ctx, "-n", workNamespace, "create", "rolebinding", "alice", "--clusterrole=edit", "--user=alice")
	config := rest.CopyConfig(cluster.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: "alice", Groups: []string{"dev"}}
	alice = Must(kube.NewClient(config))
	Eventually(createPod).WithContext(ctx).Should(BeEmpty())
}

// versionPod runs `posture version`, which needs no image but the one under test.
func versionPod() corev1.PodSpec {
	return corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		Containers: []corev1.Container{{
			Name: "version", Image: image, Args: []string{"version"},
			SecurityContext: &corev1.SecurityContext{
				RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false),
				Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		}},
	}
}

// createPod has alice create a pod that is never scheduled, and delete it. It returns the stamp that the pod got.
func createPod(ctx context.Context) (string, error) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: workNamespace, GenerateName: "traffic-"}, Spec: versionPod()}
	pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "posture-operator.io/e2e"}}
	if err := alice.Create(ctx, pod); err != nil {
		return "", err
	}
	return pod.Annotations[identity.StampKey], alice.Delete(ctx, pod)
}

// underTraffic creates pods before, during and after an action. Each must be admitted at the first try, and stamped.
func underTraffic(ctx context.Context, action func()) {
	GinkgoHelper()
	var (
		requests atomic.Int64
		stopped  atomic.Bool
		workers  sync.WaitGroup
		failures [3][]string
	)
	for i := range failures {
		workers.Go(func() {
			for ; !stopped.Load(); time.Sleep(100 * time.Millisecond) {
				stamp, err := createPod(ctx)
				if err != nil || stamp != aliceStamp {
					failures[i] = append(failures[i], fmt.Sprintf("%s: stamp %q, error %v", time.Now().Format(time.StampMilli), stamp, err))
				}
				requests.Add(1)
			}
		})
	}
	func() {
		defer workers.Wait()
		defer stopped.Store(true)
		Eventually(requests.Load).Should(BeNumerically(">", 10))
		action()
		Eventually(requests.Load).Should(BeNumerically(">", requests.Load()+50))
	}()
	Expect(failures).To(HaveEach(BeEmpty()))
	AddReportEntry("Pods created with no failure", requests.Load())
}
