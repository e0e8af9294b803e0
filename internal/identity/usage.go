package identity

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/posture-operator/posture/internal/kube/kinds"
)

// What usage can be summed by, beside a label.
const (
	ByUser      = "user"
	ByGroup     = "group"
	ByNamespace = "namespace"
)

// PodUsage is a pod's stamp and what the scheduler sets aside for it.
type PodUsage struct {
	Object
	Membership

	Requests  corev1.ResourceList
	Scheduled bool
}

// NewPodUsage returns false for a pod that has finished.
func NewPodUsage(pod *corev1.Pod) (PodUsage, bool) {
	return PodUsage{
		Object:     ObjectOf(kinds.Pod, pod),
		Requests:   resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{UseStatusResources: true}),
		Scheduled:  pod.Spec.NodeName != "",
		Membership: membershipOf(pod),
	}, pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// DefaultRequests does as the API server does with a limit that has no request.
func DefaultRequests(spec *corev1.PodSpec) {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			resources := &containers[i].Resources
			for name, limit := range resources.Limits {
				if resources.Requests == nil {
					resources.Requests = corev1.ResourceList{}
				}
				if _, requested := resources.Requests[name]; !requested {
					resources.Requests[name] = limit
				}
			}
		}
	}
	if spec.Resources == nil {
		return
	}
	// A limit of the whole pod stands in only for what neither the pod nor any of its containers requests.
	requested := resourcehelpers.PodRequests(
		&corev1.Pod{Spec: *spec},
		resourcehelpers.PodResourcesOptions{ExcludeOverhead: true},
	)
	for name, limit := range spec.Resources.Limits {
		if _, found := requested[name]; !found {
			if spec.Resources.Requests == nil {
				spec.Resources.Requests = corev1.ResourceList{}
			}
			spec.Resources.Requests[name] = limit
		}
	}
}

// NegativeRequest names a resource of which a container requests less than none. The API server refuses such a pod.
func NegativeRequest(spec *corev1.PodSpec) (corev1.ResourceName, bool) {
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, name := range slices.Sorted(maps.Keys(container.Resources.Requests)) {
			if amount := container.Resources.Requests[name]; amount.Sign() < 0 {
				return name, true
			}
		}
	}
	return "", false
}

// Usage is the requests of pods, summed by the names in their stamps.
type Usage struct {
	By string `json:"by"`
	// Overlaps says that a pod counts in each of its groups. Otherwise Rows and Unattributed add up to Total.
	Overlaps bool `json:"overlaps,omitempty"`
	// Rows have the largest CPU request first.
	Rows []UsageRow `json:"usage"`
	// Unattributed is the pods that no row has.
	Unattributed UsageRow `json:"unattributed"`
	// Total counts each pod once.
	Total             UsageRow           `json:"total"`
	MixedApplications []MixedApplication `json:"mixedApplications"`
}

// UsageRow is the sum for one name.
type UsageRow struct {
	Name string `json:"name,omitempty"`
	// LabelValue is what stands for the name in userLabel or groupLabel, if that is not the name itself.
	LabelValue     string `json:"labelValue,omitempty"`
	Pods           int    `json:"pods"`
	UnverifiedPods int    `json:"unverifiedPods"`
	// CPUMillicores and MemoryBytes repeat two of the Resources as whole numbers, which may need more than 64 bits.
	CPUMillicores json.Number `json:"cpuMillicores"`
	MemoryBytes   json.Number `json:"memoryBytes"`
	Resources     Resources   `json:"resources"`
	// Scheduled and Pending split the row's pods by whether they have a node. Only scheduled pods hold anything.
	Scheduled Share `json:"scheduled"`
	Pending   Share `json:"pending"`
}

// Share is some of a row's pods.
type Share struct {
	Pods      int       `json:"pods"`
	Resources Resources `json:"resources"`
}

// Resources are exact sums, by resource name.
type Resources map[corev1.ResourceName]resource.Quantity

func (r Resources) add(requests corev1.ResourceList) {
	for name, amount := range requests {
		sum := r[name]
		sum.Add(amount)
		r[name] = sum
	}
}

// Decimal returns an amount in plain digits, times ten to the power of shift.
func (r Resources) Decimal(name corev1.ResourceName, shift resource.Scale) string {
	amount := r[name].DeepCopy()
	amount.Mul(int64(math.Pow10(int(shift))))
	digits := amount.AsDec().String()
	if strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	return digits
}

// Whole is Decimal, rounded up to a whole number.
func (r Resources) Whole(name corev1.ResourceName, shift resource.Scale) json.Number {
	amount := r[name].DeepCopy()
	amount.RoundUp(-shift)
	return json.Number(Resources{name: amount}.Decimal(name, shift))
}

// MarshalJSON writes each amount as a Kubernetes quantity. From 8Ei on it uses plain digits, since Kubernetes reads any
// larger binary quantity as 8Ei, and has no suffix at all for the largest.
func (r Resources) MarshalJSON() ([]byte, error) {
	texts := map[corev1.ResourceName]string{}
	for name, amount := range r {
		texts[name] = amount.String()
		if amount.CmpInt64(math.MaxInt64) > 0 {
			texts[name] = r.Decimal(name, 0)
		}
	}
	return json.Marshal(texts)
}

func newUsageRow(name string) *UsageRow {
	row := &UsageRow{
		Name:      name,
		Resources: Resources{},
		Scheduled: Share{Resources: Resources{}},
		Pending:   Share{Resources: Resources{}},
	}
	value := LabelValue(name)
	if value != name {
		row.LabelValue = value
	}
	return row
}

func (r *UsageRow) add(pod PodUsage, unverified bool) {
	share := &r.Pending
	if pod.Scheduled {
		share = &r.Scheduled
	}
	r.Pods++
	share.Pods++
	r.Resources.add(pod.Requests)
	share.Resources.add(pod.Requests)
	if unverified {
		r.UnverifiedPods++
	}
}

func (r *UsageRow) finish() UsageRow {
	r.CPUMillicores, r.MemoryBytes = r.Resources.Whole(corev1.ResourceCPU, 3), r.Resources.Whole(corev1.ResourceMemory, 0)
	return *r
}

// SumUsage sums pods by their accounts. The keys tell which stamps are verified. The placeholders that YuniKorn's
// scheduler makes under its own account count for the user of their gang, as they do in YuniKorn.
func SumUsage(pods []PodUsage, keys Keys, accounts Accounts, yuniKornAccount string) Usage {
	overlaps := accounts.overlap(pods)
	applications := newApplications(pods, yuniKornAccount)
	total, unattributed, byName := newUsageRow(""), newUsageRow(""), map[string]*UsageRow{}
	for _, pod := range pods {
		trust := keys.Check(pod.Object)
		unverified := trust != Verified && trust != Unstamped
		charged := pod.Stamp
		payer := applications.payerFor(pod)
		if payer != nil {
			charged = payer.Stamp
			unverified = charged != "" && (trust != Verified || keys.Check(payer.Object) != Verified)
		}
		total.add(pod, unverified)
		names := accounts.namesOf(pod.Namespace, charged, overlaps)
		if len(names) == 0 {
			unattributed.add(pod, unverified)
			continue
		}
		for _, name := range names {
			if byName[name] == nil {
				byName[name] = newUsageRow(name)
			}
			byName[name].add(pod, unverified)
		}
	}
	usage := Usage{
		By: accounts.By, Overlaps: overlaps, Rows: []UsageRow{}, Unattributed: unattributed.finish(), Total: total.finish(),
		MixedApplications: applications.mixed(),
	}
	for _, row := range byName {
		usage.Rows = append(usage.Rows, row.finish())
	}
	slices.SortFunc(usage.Rows, func(a, b UsageRow) int {
		cpu := b.Resources[corev1.ResourceCPU]
		return cmp.Or(cpu.Cmp(a.Resources[corev1.ResourceCPU]), cmp.Compare(a.Name, b.Name))
	})
	return usage
}
