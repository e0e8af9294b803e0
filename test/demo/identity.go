package main

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/identity"
)

func creators(w *walk) {
	const (
		namespace = "analytics"
		alice     = `{"user":"alice","groups":["dev"]}`
	)
	stampsOf := func(run string) func() (string, error) {
		return func() (string, error) {
			var pods corev1.PodList
			err := w.cluster.Client.List(w.ctx, &pods, client.InNamespace(namespace), client.MatchingLabels{"app": run})
			stamps := make([]string, len(pods.Items))
			for i, pod := range pods.Items {
				stamps[i] = pod.Annotations[identity.StampKey]
			}
			return strings.Join(stamps, " "), err
		}
	}
	// as shows a command and runs it under another name, with whatever the API server warns of.
	as := func(user, group string, args ...string) {
		args = append([]string{"--as=" + user, "--as-group=" + group, "-n", namespace}, args...)
		w.printf("  $ kubectl %s\n", strings.Join(args, " "))
		if w.err != nil {
			return
		}
		_, warnings, err := w.cluster.KubectlWithInput(w.ctx, "", args...)
		w.do(err)
		for line := range strings.Lines(warnings) {
			w.printf("    %s", line)
		}
	}

	w.chapter("UserGroupResolution: every pod names the user who really created it")
	w.prepare(`
{apiVersion: v1, kind: Namespace, metadata: {name: ` + namespace + `, labels: {stamp: "true",
  security.openshift.io/scc.podSecurityLabelSync: "false"}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: edit, namespace: ` + namespace + `},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit},
  subjects: [{kind: Group, name: dev}, {kind: Group, name: ops}]}`)
	// No pod is admitted until the controller manager has made the account.
	if w.err == nil {
		_, w.err = w.cluster.Kubectl(w.ctx, "wait", "--for=create", "--timeout=60s", "-n", namespace, "serviceaccount/default")
	}

	w.step("A policy selects the namespace analytics. The operator makes the webhook's certificate and configuration.")
	w.apply(`
apiVersion: posture-operator.io/v1alpha1
kind: UserGroupResolution
metadata:
  name: cluster
spec:
  namespaceSelector:
    matchLabels: {stamp: "true"}
  groups:
    exclude: ["system:.*"]`)
	w.kubectl("wait", "--for=condition=Ready", "--timeout=60s", "usergroupresolution/cluster")

	w.step("alice creates a pod that claims to be the CEO's.")
	as("alice", "dev", "run", "forged", "--image=busybox", "--labels=app=forged", "--annotations="+identity.StampKey+`={"user":"ceo"}`)
	w.expect("its stamp", alice, stampsOf("forged"))

	w.step("She creates a Deployment, and bob scales it. The controller makes the pods, and they are hers.")
	as("alice", "dev", "create", "deployment", "web", "--image=busybox")
	as("bob", "ops", "scale", "deployment", "web", "--replicas=2")
	w.expect("their stamps", alice+" "+alice, stampsOf("web"))

	w.step("bob writes his own name on her pod.")
	as("bob", "ops", "annotate", "--overwrite", "pod", "forged", identity.StampKey+`={"user":"bob"}`)
	w.expect("its stamp", alice, stampsOf("forged"))
}
