package main

import (
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/pods"
)

func enforce(w *walk) {
	read := func(kind, name, path string) func() (string, error) {
		return func() (string, error) {
			return w.cluster.Kubectl(w.ctx, "get", kind, name, "-o", "jsonpath={"+path+"}")
		}
	}
	enforced := func(name string) func() (string, error) {
		return read("namespace", name, `.metadata.labels.pod-security\.kubernetes\.io/enforce`)
	}
	whyHeld := func() (string, error) {
		message, err := read("pssync", "teams", ".status.held.items[*].message")()
		if strings.Contains(message, "container mesh-init is added at admission") {
			message = "container mesh-init is added at admission"
		}
		return message, err
	}
	hostPod := func(account string) func() (string, error) {
		return func() (string, error) {
			pod := pods.Restricted("monitoring", "trial")
			pod.Spec.HostPID, pod.Spec.ServiceAccountName = true, account
			err := w.cluster.Client.Create(w.ctx, pod, client.DryRunAll)
			switch {
			case err == nil:
				return "admitted", nil
			case strings.Contains(err.Error(), "hostPID"):
				return "refused", nil
			default:
				return "", err
			}
		}
	}

	w.chapter("PodSecurityPolicySync: enforce, and stop no pod")
	if w.err == nil {
		_, w.err = w.cluster.Kubectl(w.ctx, "apply", "-f", controlplane.Path("docs", "examples", "mesh.yaml"))
	}
	w.prepare(`
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: shop, mesh: enabled}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: monitoring, labels: {team: platform}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: node-exporter, namespace: monitoring}}`)
	for _, namespace := range []string{"shop", "monitoring"} {
		w.prepare(`
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, namespace: ` + namespace + `}
spec:
  schedule: "@daily"
  suspend: true
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never,
    securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
    containers: [{name: job, image: job, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}}}`)
	}

	w.step("Two namespaces have a CronJob whose template passes restricted. One of them is in a mesh.")
	w.apply(`
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata:
  name: teams
spec:
  namespaceSelector: {matchExpressions: [{key: team, operator: Exists}]}
  source: Workloads
  loosest: baseline
  modes: [enforce]
  settleTime: 1s`)
	w.expect("monitoring enforces", "restricted", enforced("monitoring"))
	w.expect("shop is held, since", "container mesh-init is added at admission", whyHeld)

	w.step("The node exporter needs the host's processes. It gets them, and its neighbours do not.")
	w.kubectl("patch", "pssync", "teams", "--type=merge", "-p",
		`{"spec": {"workloadExceptions": [{"namespace": "monitoring", `+
			`"serviceAccount": "node-exporter", "checks": ["hostNamespaces"], "reason": "It measures the node"}]}}`)
	w.expect("a pod of node-exporter with hostPID", "admitted", hostPod("node-exporter"))
	w.expect("the same pod of another account", "refused", hostPod("default"))
	w.kubectl("delete", "pssync", "teams")
}
