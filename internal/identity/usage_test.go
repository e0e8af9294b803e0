package identity

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// requesting returns a pod with a stamp, and with requests given as names and amounts in turn.
func requesting(stamp string, requests ...string) *corev1.Pod {
	list := corev1.ResourceList{}
	for i := 0; i < len(requests); i += 2 {
		list[corev1.ResourceName(requests[i])] = resource.MustParse(requests[i+1])
	}
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: list}}}}}
	pod.Namespace, pod.Annotations = "shop", map[string]string{StampKey: stamp}
	return pod
}

func sum(by string, pods ...*corev1.Pod) Usage {
	var unfinished []PodUsage
	for _, pod := range pods {
		if usage, counts := NewPodUsage(pod); counts {
			unfinished = append(unfinished, usage)
		}
	}
	return SumUsage(unfinished, nil, by)
}

func TestUsageCountsAPodOnceInEachOfItsNamesAndOnceInAll(t *testing.T) {
	finished := requesting(bobStamp, "cpu", "64")
	finished.Status.Phase = corev1.PodSucceeded
	pods := []*corev1.Pod{
		requesting(`{"user":"alice","groups":["dev","ops","dev"]}`, "cpu", "1"), requesting(bobStamp, "cpu", "1500m"),
		requesting(`{"user":"carol"}`, "cpu", "100m"), requesting("", "cpu", "10m"), requesting("{", "cpu", "1m"), finished,
	}
	for by, want := range map[string]string{
		ByUser:  "bob 1/1 1500; alice 1/1 1000; carol 1/1 100;  1/2 11;  4/5 2611; ",
		ByGroup: "ops 2/2 2500; dev 1/1 1000;  2/3 111;  4/5 2611; ",
	} {
		usage, got := sum(by, pods...), ""
		for _, row := range append(usage.Rows, usage.Unattributed, usage.Total) {
			got += fmt.Sprintf("%s %d/%d %d; ", row.Name, row.UnverifiedPods, row.Pods, row.CPUMillicores)
		}
		if got != want {
			t.Errorf("by %s: got %q, want %q", by, got, want)
		}
	}
}

func TestALimitStandsInForAMissingRequestOnly(t *testing.T) {
	pod := requesting(aliceStamp, "cpu", "1")
	pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"cpu": resource.MustParse("2"), "memory": resource.MustParse("1Ki")}
	DefaultRequests(&pod.Spec)
	if total := sum(ByUser, pod).Total; fmt.Sprint(total.CPUMillicores, total.MemoryBytes) != "1000 1024" {
		t.Errorf("got %+v", total)
	}
}
