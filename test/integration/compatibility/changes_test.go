package compatibility_test

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/manifests"
)

// watchForChanges watches all that an upgrade must leave alone, so that a change counts even if it is soon undone.
// It returns a function that lists the changes so far.
func watchForChanges(stored manifests.Objects) func() []string {
	GinkgoHelper()
	var (
		mu      sync.Mutex
		changes []string
	)
	watching, stop := context.WithCancel(ctx)
	DeferCleanup(stop)
	for _, kind := range []string{"Namespace", "KubeletConfig", "Deployment", "ReplicaSet", "Pod"} {
		recorded := stored.OfKind(kind)
		if len(recorded) == 0 {
			continue
		}
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(recorded[0].GroupVersionKind())
		watcher, err := cluster.Client.Watch(watching, list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		Expect(err).NotTo(HaveOccurred())
		go func() {
			for event := range watcher.ResultChan() {
				if change := describeChange(recorded, event); change != "" {
					mu.Lock()
					changes = append(changes, change)
					mu.Unlock()
				}
			}
		}()
	}
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(changes)
	}
}

func describeChange(recorded manifests.Objects, event watch.Event) string {
	object, ok := event.Object.(*unstructured.Unstructured)
	if !ok {
		return fmt.Sprintf("the watch failed: %v", event.Object)
	}
	name := object.GetKind() + "/" + object.GetName()
	at := slices.Index(recorded.Names(), name)
	switch {
	case at < 0 && object.GetKind() == "KubeletConfig":
		return name + " was created"
	case at < 0:
		return ""
	case event.Type == watch.Deleted || object.GetDeletionTimestamp() != nil:
		return name + " was deleted"
	}
	if difference := cmp.Diff(guardedParts(recorded[at]), guardedParts(object)); difference != "" {
		return name + " changed (-stored +now):\n" + difference
	}
	return ""
}

// guardedParts are those whose change would refuse pods, reboot nodes or void a stamp.
func guardedParts(object *unstructured.Unstructured) any {
	switch object.GetKind() {
	case "Namespace":
		labels := object.GetLabels()
		delete(labels, "posture-operator.io/receipt") // The first pass adds it, to say which of the others are posture's.
		if version := "pod-security.kubernetes.io/enforce-version"; labels[version] == "latest" {
			labels[version] = "v1.34" // posture pins its own latest to the server's version, which means the same.
		}
		return labels
	case "KubeletConfig":
		return object.Object["spec"]
	default:
		return object.GetAnnotations()
	}
}
