package main

import (
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/status"
	"github.com/posture-operator/posture/test/mco"
	"github.com/posture-operator/posture/test/playground"
)

const tlsPolicyName = "workers"

func tlsProfiles(w *walk, kubelet *playground.Kubelet) {
	kubeletConfig := func() (string, error) {
		var config mcfgv1.KubeletConfig
		if err := w.cluster.Client.Get(w.ctx, client.ObjectKey{Name: "posture-worker"}, &config); err != nil {
			return "", err
		}
		profile := config.Spec.TLSSecurityProfile
		if profile.Custom == nil {
			return string(profile.Type), nil
		}
		return fmt.Sprintf("%s, %s, %d suites", profile.Type, profile.Custom.MinTLSVersion, len(profile.Custom.Ciphers)), nil
	}
	adjustments := tlsStatus(w, func(status v1alpha1.TLSProfilePolicyStatus) string {
		var reasons []string
		for _, adjustment := range status.Adjustments {
			reasons = append(reasons, adjustment.Reason)
		}
		return strings.Join(reasons, ", ")
	})
	const what = "KubeletConfig posture-worker"

	w.chapter("TLSProfilePolicy: a kubelet TLS profile that is clamped, and never stops a kubelet")
	w.step("Old means TLS 1.0. It is raised to 1.1, and three suites that Go lacks are dropped.")
	w.apply(`
apiVersion: posture-operator.io/v1alpha1
kind: TLSProfilePolicy
metadata:
  name: ` + tlsPolicyName + `
spec:
  machineConfigPoolSelector:
    matchLabels: {pools.operator.machineconfiguration.openshift.io/worker: ""}
  tlsSecurityProfile: {type: Old, old: {}}`)
	w.expect(what, "Custom, VersionTLS11, 21 suites", kubeletConfig)
	w.expect("adjustments", "VersionRaised, CiphersDropped", adjustments)

	w.step("Custom 1.0 is raised too. A kubelet would exit on this list, so it gets the suite that HTTP/2 needs.")
	setTLSProfile(w, `{"type":"Custom","custom":{"minTLSVersion":"VersionTLS10","ciphers":["ECDHE-ECDSA-AES128-SHA"]}}`)
	w.expect(what, "Custom, VersionTLS11, 2 suites", kubeletConfig)
	w.expect("adjustments", "VersionRaised, HTTP2CipherAdded", adjustments)

	w.step("Custom 1.3 is lowered to 1.2. It lists no TLS 1.2 suite, so it gets Intermediate's six.")
	setTLSProfile(w, `{"type":"Custom","custom":{"minTLSVersion":"VersionTLS13","ciphers":["TLS_AES_128_GCM_SHA256"]}}`)
	w.expect(what, "Custom, VersionTLS12, 7 suites", kubeletConfig)
	w.expect("adjustments", "VersionLowered, CiphersFilled", adjustments)

	w.step("Modern becomes Intermediate, unless clamp.maxVersion lets it through.")
	setTLSProfile(w, `{"type":"Modern"}`)
	w.expect(what, "Intermediate", kubeletConfig)
	w.expect("pool worker", "Done, 3 of 3 machines", workerPool(w))

	w.step("An admin adds a KubeletConfig that sets maxPods. Alone, either would wipe the other's settings.")
	w.apply(`
apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata:
  name: max-pods
spec:
  machineConfigPoolSelector:
    matchLabels: {pools.operator.machineconfiguration.openshift.io/worker: ""}
  kubeletConfig: {maxPods: 500, tlsMinVersion: VersionTLS10}`)
	w.expect("kubelet.conf on the machines", "maxPods: 500, tlsMinVersion: VersionTLS12", onWorkers(w))

	w.step("The Compliance Operator patches a fix into the KubeletConfig in force, which is posture's. It is kept.")
	w.expect("pool worker", "Done, 3 of 3 machines", workerPool(w))
	w.kubectl("patch", "kubeletconfig", "posture-worker.2", "--type=merge", "-p", `{"spec":{"kubeletConfig":{"eventRecordQPS":5}}}`)
	w.expect("kept settings", "eventRecordQPS", tlsStatus(w, func(status v1alpha1.TLSProfilePolicyStatus) string { return status.Pools[0].KeptSettings }))
	verifyKubelets(w, kubelet)
}

func verifyKubelets(w *walk, kubelet *playground.Kubelet) {
	verified := tlsStatus(w, func(status v1alpha1.TLSProfilePolicyStatus) string {
		if c := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionVerified); c != nil {
			return string(c.Status) + " (" + c.Reason + ")"
		}
		return "not set"
	})

	w.step("With spec.verify the operator shakes hands with each kubelet. Here TLS servers on loopback stand in for them.")
	w.kubectl("patch", "tlspolicy", tlsPolicyName, "--type=merge", "-p", `{"spec":{"verify":{"interval":"1s"}}}`)
	w.expect("Verified", "True (KubeletsMatch)", verified)
	w.step("Someone gives one kubelet a CBC suite by hand, which no MachineConfig shows.")
	kubelet.Weak.Store(true)
	w.expect("Verified", "False (KubeletsDiffer)", verified)

	_, err := w.cluster.Kubectl(w.ctx, "patch", "tlspolicy", tlsPolicyName, "--type=merge", "-p", `{"spec":{"verify":null}}`)
	w.do(err)
	kubelet.Weak.Store(false)
}

// leaveTLS goes on from where upgradeable ends.
func leaveTLS(w *walk) {
	const onMachines = "kubelet.conf on the machines"
	w.chapter("TLSProfilePolicy: losing a policy reboots nothing, and undoing it is asked for")
	w.step("A typing error in the selector leaves the pool as it is. So would deleting the policy, or its CRD.")
	w.kubectl("patch", "tlspolicy", tlsPolicyName, "--type=merge", "-p",
		`{"spec":{"machineConfigPoolSelector":{"matchLabels":{"typo":""}}}}`)
	w.expect("reason", v1alpha1.ReasonNoPools, tlsReason(w))
	w.expect(onMachines, "eventRecordQPS: 5, maxPods: 500, tlsMinVersion: VersionTLS11", onWorkers(w))

	w.step("handBack takes posture's TLS settings away. The admin's own come back, and the added fix stays.")
	w.kubectl("patch", "tlspolicy", tlsPolicyName, "--type=merge", "-p",
		`{"spec":{"handBack":true,"machineConfigPoolSelector":{"matchLabels":{"typo":null}}}}`)
	w.expect("reason", v1alpha1.ReasonHandedBack, tlsReason(w))
	w.expect(onMachines, "eventRecordQPS: 5, maxPods: 500, tlsMinVersion: VersionTLS10", onWorkers(w))
}

// onWorkers reads the workers' kubelet.conf, without its list of suites.
func onWorkers(w *walk) func() (string, error) {
	return func() (string, error) {
		text, err := mco.OnMachines(w.ctx, w.cluster.Client, "worker")
		lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return !strings.Contains(line, ": ") })
		return strings.Join(lines, ", "), err
	}
}

func tlsReason(w *walk) func() (string, error) {
	return func() (string, error) {
		var policy v1alpha1.TLSProfilePolicy
		err := w.cluster.Client.Get(w.ctx, client.ObjectKey{Name: tlsPolicyName}, &policy)
		return status.Of(&policy).Reason, err
	}
}

func setTLSProfile(w *walk, profile string) {
	w.kubectl("patch", "tlspolicy", tlsPolicyName, "--type=json", "-p",
		`[{"op":"add","path":"/spec/tlsSecurityProfile","value":`+profile+`}]`)
}

// tlsStatus reads from the policy's status, once that describes the present spec.
func tlsStatus(w *walk, read func(v1alpha1.TLSProfilePolicyStatus) string) func() (string, error) {
	return func() (string, error) {
		var policy v1alpha1.TLSProfilePolicy
		err := w.cluster.Client.Get(w.ctx, client.ObjectKey{Name: tlsPolicyName}, &policy)
		if err != nil || policy.Status.ObservedGeneration != policy.Generation || len(policy.Status.Pools) == 0 {
			return "not reported", err
		}
		return read(policy.Status), nil
	}
}

func workerPool(w *walk) func() (string, error) {
	return tlsStatus(w, func(status v1alpha1.TLSProfilePolicyStatus) string {
		pool := status.Pools[0]
		return fmt.Sprintf("%s, %d of %d machines", pool.State, pool.UpdatedMachines, pool.Machines)
	})
}
