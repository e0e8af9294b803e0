package identity

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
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
	return SumUsage(unfinished, nil, Accounts{By: by}, DefaultYuniKornAccount)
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
			got += fmt.Sprintf("%s %d/%d %s; ", row.Name, row.UnverifiedPods, row.Pods, row.CPUMillicores)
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
	if total := sum(ByUser, pod).Total; total.CPUMillicores != "1000" || total.MemoryBytes != "1024" {
		t.Errorf("got %+v", total)
	}
}

func TestEveryResourceIsSummedAndPendingPodsAreKeptApart(t *testing.T) {
	running := requesting(aliceStamp, "nvidia.com/gpu", "2", "hugepages-2Mi", "4Mi", "cpu", "100u")
	running.Spec.NodeName = "node"
	got, err := json.Marshal(sum(ByUser, running, requesting(aliceStamp, "nvidia.com/gpu", "8")).Rows)
	const want = `[{"name":"alice","pods":2,"unverifiedPods":2,"cpuMillicores":1,"memoryBytes":0,` +
		`"resources":{"cpu":"100u","hugepages-2Mi":"4Mi","nvidia.com/gpu":"10"},` +
		`"scheduled":{"pods":1,"resources":{"cpu":"100u","hugepages-2Mi":"4Mi","nvidia.com/gpu":"2"}},` +
		`"pending":{"pods":1,"resources":{"nvidia.com/gpu":"8"}}}]`
	if string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestSumsAreExactPastSixtyFourBits(t *testing.T) {
	huge := requesting(aliceStamp, "memory", "7Ei", "cpu", "9E")
	for pods, want := range map[int]string{
		2:    `18000000000000000000000 16140901064495857664 {"cpu":"18000000000000000000","memory":"16140901064495857664"}`,
		1024: `9216000000000000000000000 8264141345021879123968 {"cpu":"9216000000000000000000","memory":"8264141345021879123968"}`,
	} {
		usage := sum(ByUser, append(slices.Repeat([]*corev1.Pod{huge}, pods), requesting(bobStamp, "cpu", "1"))...)
		row := usage.Rows[0]
		resources, err := json.Marshal(row.Resources)
		if got := fmt.Sprintf("%s %s %s", row.CPUMillicores, row.MemoryBytes, resources); got != want || err != nil {
			t.Errorf("%d pods: got %s, %v", pods, got, err)
		}
	}
}

func TestApplicationsThatMixUsersAreNamed(t *testing.T) {
	labeled := func(key, value string) func(*corev1.Pod) {
		return func(pod *corev1.Pod) { pod.Labels = map[string]string{key: value} }
	}
	for name, c := range map[string]struct {
		both, alices func(*corev1.Pod)
		want         string
	}{
		"pods with no ID share their namespace's": {want: "[{yunikorn-shop-autogen [shop] 2 [alice bob] bob}]"},
		"an ID is shared across namespaces": {
			labeled("applicationId", "etl"), func(pod *corev1.Pod) { pod.Namespace = "lab" }, "[{etl [lab shop] 2 [alice bob] bob}]",
		},
		"the annotation outranks the older labels": {
			labeled("spark-app-selector", "etl"), func(pod *corev1.Pod) { pod.Annotations[applicationKey] = "own" }, "[]",
		},
		"a pod with no stamp is nobody's": {
			labeled(applicationKey, "etl"), func(pod *corev1.Pod) { pod.Annotations = nil }, "[{etl [shop] 2 [bob nobody] bob}]",
		},
		"generateUniqueAppId keeps pods apart":  {both: labeled("applicationId", "shop-uniqueautogen"), want: "[]"},
		"another scheduler has no applications": {both: func(pod *corev1.Pod) { pod.Spec.SchedulerName = "default-scheduler" }, want: "[]"},
	} {
		pods := []*corev1.Pod{requesting(aliceStamp), requesting(bobStamp)}
		for i, pod := range pods {
			pod.Spec.SchedulerName, pod.CreationTimestamp = yuniKornScheduler, metav1.Unix(int64(10-i), 0)
			if c.both != nil {
				c.both(pod)
			}
		}
		if c.alices != nil {
			c.alices(pods[0])
		}
		if got := fmt.Sprint(sum(ByGroup, pods...).MixedApplications); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

// scheduled returns one of YuniKorn's pods, which requests one CPU.
func scheduled(stamp string, uid types.UID, application string) *corev1.Pod {
	pod := requesting(stamp, "cpu", "1")
	pod.UID, pod.Spec.SchedulerName = uid, yuniKornScheduler
	pod.Labels = map[string]string{applicationKey: application}
	return pod
}

func TestAPodThatBorrowsAGeneratedIDIsSeen(t *testing.T) {
	const long = "a-namespace-with-a-very-long-name"
	for name, c := range map[string]struct{ namespace, bobs, alices, want string }{
		"from the admission controller": {"shop", "shop-uniqueautogen", "shop-b", "shop-b"},
		"from the scheduler":            {"shop", "", "shop-b", "shop-b"},
		"which cuts the namespace":      {long, "", long[:26] + "-b", long[:26] + "-b"},
		"that of the whole namespace":   {"shop", "", "yunikorn-shop-autogen", "yunikorn-shop-autogen"},
		"each has its own":              {"shop", "shop-uniqueautogen", "shop-uniqueautogen", ""},
	} {
		bobs := scheduled(bobStamp, "b", c.bobs)
		bobs.Namespace = c.namespace
		var got string
		for _, application := range sum(ByUser, bobs, scheduled(aliceStamp, "a", c.alices)).MixedApplications {
			got += application.ID
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}

	bobs, alices := scheduled(bobStamp, "b", ""), scheduled(aliceStamp, "a", "")
	if mixed := sum(ByUser, bobs, alices, scheduled(aliceStamp, "c", "shop-a")).MixedApplications; len(mixed) != 1 {
		t.Errorf("naming her own pod's other ID took it out of the namespace's application: %v", mixed)
	}
}

func TestPlaceholdersCountForTheirGangAndTheMarkHidesNobody(t *testing.T) {
	const (
		schedulers = `{"user":"` + DefaultYuniKornAccount + `"}`
		lookalike  = "system:serviceaccount:shop:yunikorn-admin"
	)
	for name, c := range map[string]struct {
		stamp, mark string
		owner       types.UID
		// want is the pods of each row, and then the users of the mixed application.
		want string
	}{
		"the scheduler's":                   {schedulers, placeholderKey, "b", "bob=2"},
		"that of one before 1.6":            {schedulers, oldPlaceholderKey, "b", "bob=2"},
		"one whose owner has finished":      {schedulers, placeholderKey, "gone", "bob=2"},
		"one that nothing stamped":          {"", placeholderKey, "b", "bob=2"},
		"a tenant's pod with the mark":      {aliceStamp, placeholderKey, "b", "alice=1 bob=1 [alice bob]"},
		"a tenant's pod with the old mark":  {aliceStamp, oldPlaceholderKey, "b", "alice=1 bob=1 [alice bob]"},
		"a mark with no stamp and no owner": {"", placeholderKey, "", "bob=1 [bob nobody]"},
		"a tenant's account of the same name": {
			`{"user":"` + lookalike + `"}`, placeholderKey, "b", "bob=1 " + lookalike + "=1 [bob " + lookalike + "]",
		},
	} {
		marked := scheduled(c.stamp, "p", "etl")
		marked.Annotations[c.mark] = "true"
		marked.OwnerReferences = []metav1.OwnerReference{{Kind: "Pod", UID: c.owner}}
		usage := sum(ByUser, scheduled(bobStamp, "b", "etl"), marked)
		var got []string
		for _, row := range usage.Rows {
			got = append(got, fmt.Sprintf("%s=%d", row.Name, row.Pods))
		}
		for _, application := range usage.MixedApplications {
			got = append(got, fmt.Sprint(application.Users))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAPlaceholderNeverCountsForAUserOfAnotherNamespace(t *testing.T) {
	relabeled := scheduled(`{"user":"`+DefaultYuniKornAccount+`"}`, "p", "etl")
	relabeled.Namespace, relabeled.Annotations[placeholderKey] = "lab", "true"
	relabeled.OwnerReferences = []metav1.OwnerReference{{Kind: "Pod", UID: "b"}}
	rows := sum(ByUser, scheduled(bobStamp, "b", "etl"), relabeled).Rows
	if rows[0].Name != "bob" || rows[0].Pods != 1 {
		t.Errorf("got %+v", rows)
	}
}

func TestALimitOfTheWholePodStandsInForAMissingRequest(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{
		Resources:  &corev1.ResourceRequirements{Limits: corev1.ResourceList{"cpu": resource.MustParse("2"), "memory": resource.MustParse("1Gi")}},
		Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("1")}}}},
	}}
	DefaultRequests(&pod.Spec)
	usage, _ := NewPodUsage(pod)
	if cpu, memory := usage.Requests.Cpu().String(), usage.Requests.Memory().String(); cpu != "1" || memory != "1Gi" {
		t.Errorf("got %s CPU and %s of memory", cpu, memory)
	}
}
