package main

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
)

func podSecurity(w *walk) {
	const (
		operators  = "openshift-operators"
		none       = "no Pod Security labels"
		restricted = "audit=restricted audit-version=v1.24 warn=restricted warn-version=v1.24"
		privileged = "audit=privileged audit-version=v1.24 warn=privileged warn-version=v1.24"
	)
	labelsOf := func(name string) func() (string, error) {
		return func() (string, error) {
			var namespace corev1.Namespace
			err := w.cluster.Client.Get(w.ctx, client.ObjectKey{Name: name}, &namespace)
			var labels []string
			for key, value := range namespace.Labels {
				if mode, ok := strings.CutPrefix(key, "pod-security.kubernetes.io/"); ok {
					labels = append(labels, mode+" "+value)
				}
			}
			slices.Sort(labels)
			for i := range labels {
				labels[i] = strings.Replace(labels[i], " ", "=", 1)
			}
			return cmp.Or(strings.Join(labels, " "), none), err
		}
	}

	w.chapter("PodSecurityPolicySync: Pod Security labels that follow SCCs")
	for _, name := range []string{operators, "openshift-etcd"} {
		w.prepare(`---
{apiVersion: v1, kind: Namespace, metadata: {name: ` + name + `}}`)
	}

	w.step("A policy selects every namespace, but openshift-operators has not opted in.")
	w.apply(`
apiVersion: posture-operator.io/v1alpha1
kind: PodSecurityPolicySync
metadata:
  name: cluster
spec:
  namespaceSelector: {}
  version: v1.24`)
	w.kubectl("wait", "--for=condition=Ready", "--timeout=60s", "podsecuritypolicysync/cluster")
	w.expectStill(operators, none, labelsOf(operators))

	w.step("It opts in. Its accounts may use only restricted-v2.")
	w.kubectl("label", "namespace", operators, v1alpha1.SyncLabel+"=true")
	w.expect(operators, restricted, labelsOf(operators))

	w.step("It opts out, and then its default account is granted the privileged SCC. The labels stay.")
	w.kubectl("label", "--overwrite", "namespace", operators, v1alpha1.SyncLabel+"=false")
	w.kubectl("create", "rolebinding", "privileged", "-n", operators,
		"--clusterrole=system:openshift:scc:privileged", "--serviceaccount="+operators+":default")
	w.expectStill(operators, restricted, labelsOf(operators))

	w.step("It opts in again.")
	w.kubectl("label", "--overwrite", "namespace", operators, v1alpha1.SyncLabel+"=true")
	w.expect(operators, privileged, labelsOf(operators))

	w.step("The platform's own namespaces are never touched, even when they opt in.")
	w.kubectl("label", "namespace", "kube-system", "openshift-etcd", v1alpha1.SyncLabel+"=true")
	w.expectStill("kube-system", none, labelsOf("kube-system"))
	w.expect("openshift-etcd", none, labelsOf("openshift-etcd"))
}
