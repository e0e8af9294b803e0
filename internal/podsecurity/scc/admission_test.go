package scc_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	. "github.com/onsi/gomega"
	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
	. "github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/test/fixtures"
	"github.com/posture-operator/posture/test/scenery"
)

func TestRulesThatNoRecordedVerdictReaches(t *testing.T) {
	const (
		token  = "volumes: [{name: v, projected: {sources: [{serviceAccountToken: {path: token}}]}}]"
		secret = "volumes: [{name: v, projected: {sources: [{secret: {name: s}}]}}]"
		flex   = "volumes: [{name: v, flexVolume: {driver: b}}]"
		groups = "supplementalGroups: {type: MustRunAs}"
	)
	for _, c := range []struct{ name, scc, spec, container, refusedBy string }{
		{"a token counts as a secret", "volumes: [secret]", token, "", ""},
		{"no other projection does", "volumes: [secret]", secret, "", "volumes"},
		{"a claim is no emptyDir", "volumes: [emptyDir]", "volumes: [{persistentVolumeClaim: {}}]", "", "volumes"},
		{"another flex driver", "{volumes: ['*'], allowedFlexVolumes: [{driver: a}]}", flex, "", "allowedFlexVolumes"},
		{"a group of the second block", groups, "securityContext: {supplementalGroups: [5005]}", "", ""},
		{"a group of no block", groups, "securityContext: {supplementalGroups: [5010]}", "", "supplementalGroups"},
		{"only the first is an fsGroup", "fsGroup: {type: MustRunAs}", "securityContext: {fsGroup: 101}", "", "fsGroup"},
		{"categories in any order", "", "securityContext: {seLinuxOptions: {level: 's0:c2,c1'}}", "", ""},
		{"a safe sysctl that is forbidden", "forbiddenSysctls: ['net.*']",
			"securityContext: {sysctls: [{name: net.ipv4.tcp_rmem}]}", "", "forbiddenSysctls"},
		{"a writable root", "readOnlyRootFilesystem: true", "",
			"securityContext: {readOnlyRootFilesystem: false}", "readOnlyRootFilesystem"},
		{"a port on the host's network", "allowHostNetwork: true", "hostNetwork: true",
			"ports: [{containerPort: 80}]", "allowHostPorts"},
		{"privileged without escalation", "allowPrivilegedContainer: true", "", privileged, "allowPrivilegeEscalation"},
	} {
		namespace := Namespace{Ranges: RangesOf(map[string]string{
			securityv1.SupplementalGroupsAnnotation: "100/10,5000-5009", securityv1.MCSAnnotation: "s0:c1,c2",
		})}
		pod := podWith(t, c.spec, c.container)
		for _, pod := range []*corev1.PodTemplateSpec{pod, podsecurity.ShapeOf(pod).Template()} {
			got := ""
			for _, refusal := range Admit([]*SCC{fixtures.SCCWith(t, "s", c.scc)}, namespace, pod).Refusals {
				got += refusal.Faults[0].Rule
			}
			if got != c.refusedBy {
				t.Errorf("%s: refused by %q, want %q", c.name, got, c.refusedBy)
			}
		}
	}
}

func TestEachVolumeHasTheTypeThatSCCsName(t *testing.T) {
	var got []securityv1.FSType
	none := []*SCC{fixtures.SCCWith(t, "s", "volumes: [none]")}
	for i := range reflect.TypeFor[corev1.VolumeSource]().NumField() {
		pod := podWith(t, "volumes: [{name: v}]", "")
		source := reflect.ValueOf(&pod.Spec.Volumes[0].VolumeSource).Elem().Field(i)
		source.Set(reflect.New(source.Type().Elem()))
		got = append(got, securityv1.FSType(Admit(none, Namespace{}, pod).Refusals[0].Faults[0].Value))
	}
	NewWithT(t).Expect(got).To(ContainElements(
		securityv1.FSTypeHostPath, securityv1.FSTypeAzureFile, securityv1.FSTypeFlocker, securityv1.FSTypeFlexVolume,
		securityv1.FSTypeEmptyDir, securityv1.FSTypeGCEPersistentDisk, securityv1.FSTypeAWSElasticBlockStore,
		securityv1.FSTypeGitRepo, securityv1.FSTypeSecret, securityv1.FSTypeNFS, securityv1.FSTypeISCSI,
		securityv1.FSTypeGlusterfs, securityv1.FSTypePersistentVolumeClaim, securityv1.FSTypeRBD, securityv1.FSTypeCinder,
		securityv1.FSTypeCephFS, securityv1.FSTypeDownwardAPI, securityv1.FSTypeFC, securityv1.FSTypeConfigMap,
		securityv1.FSTypeVsphereVolume, securityv1.FSTypeQuobyte, securityv1.FSTypeAzureDisk, securityv1.FSProjected,
		securityv1.FSTypePhotonPersistentDisk, securityv1.FSPortworxVolume, securityv1.FSScaleIO, securityv1.FSStorageOS,
		securityv1.FSTypeCSI, securityv1.FSTypeEphemeral, securityv1.FSTypeImage,
	))
}

func TestARefusedTemplateNamesEachSCCsReason(t *testing.T) {
	g := NewWithT(t)
	shop := newCluster(usualSCCs(t))
	shop.bind("anyuid", "db")
	shop.deploy("db", "db", podWith(t, hardened, ""))
	shop.deploy("web", "db", podWith(t, "", ""))
	refused := shop.verdict(t).Refused(shop.Workloads)
	g.Expect(refused).To(ConsistOf(HaveField("Name", "db")))
	g.Expect(refused[0].Refusals).To(HaveExactElements(HaveField("SCC", "anyuid"), HaveField("SCC", "restricted-v2")))
	g.Expect(refused[0].Refusals[0].String()).
		To(Equal("anyuid: spec.securityContext.seccompProfile is runtime/default, which its seccompProfiles does not allow"))
	g.Expect(refused[0].Refusals[1].Faults[0].In(refused[0].SpecPath).String()).
		To(Equal("spec.template.spec.securityContext.fsGroup"))

	shop.Namespace.SkipsAdmission = SkipsAdmission("shop", map[string]string{"openshift.io/run-level": "1"})
	g.Expect(shop.verdict(t).Refused(shop.Workloads)).To(BeEmpty())
	g.Expect(shop.verdict(t).AsAdmitted(shop.Workloads)[1].Shape()).To(BeIdenticalTo(shop.Workloads[1].Shape()))
}

func TestKeptOutcomesAreThoseOfEachNamespace(t *testing.T) {
	r, usual, judge := rand.New(rand.NewPCG(3, 4)), usualSCCs(t), fixtures.JudgeAt(t, "v1.34")
	var workloads []podsecurity.Workload
	for range 30 {
		workloads = append(workloads, deploymentOf("web", randomPod(t, r)))
	}
	for i := range 150 {
		ids := scenery.Pick(r, "0/10", "5/1000", "1000/10", "1000650000/10000", "")
		namespace, usable := namespaceWith(ids, "s0:c1,c2"), []*SCC{usual[0], scenery.Pick(r, usual[1:]...)}
		verdict := verdictFor(judge, usable, namespace)
		for w, admitted := range verdict.AsAdmitted(workloads) {
			want := Admit(usable, namespace, workloads[w].Shape().Template())
			refused := len(verdict.Refused(workloads[w:w+1])) > 0
			if refused == want.Admitted() ||
				!refused && judge.LevelOf(admitted.Shape()) != judge.LevelOf(podsecurity.ShapeOf(want.Pod)) {
				t.Fatalf("case %d, workload %d in %q: Admit gives %+v", i, w, ids, want)
			}
		}
	}
}

func TestNamespacesAndIndexesShareWhatAShapeBecomes(t *testing.T) {
	usable, judge := usualSCCs(t)[:2], fixtures.JudgeAt(t, "v1.34")
	workloads := []podsecurity.Workload{deploymentOf("a", podWith(t, "", "")), deploymentOf("b", podWith(t, as1001, ""))}
	shapes := map[*podsecurity.Shape]bool{}
	for i := range 50 {
		namespace := namespaceWith(fmt.Sprint(1000000000+10000*i, "/10000"), fmt.Sprint("s0:c0,c", i))
		for _, workload := range verdictFor(judge, usable, namespace).AsAdmitted(workloads) {
			shapes[workload.Shape()] = true
		}
	}
	NewWithT(t).Expect(shapes).To(HaveLen(len(workloads)))
}

// BenchmarkAsAdmitted compares a repeated call with admitting each template afresh.
func BenchmarkAsAdmitted(b *testing.B) {
	scc := &SCC{Groups: []string{"system:authenticated"}}
	scc.RunAsUser.Type, scc.SELinuxContext.Type = "MustRunAsRange", "MustRunAs"
	namespace := namespaceWith("1000650000/10000", "s0:c1,c2")
	verdict := verdictFor(podsecurity.Server{}.JudgeOrLatest(podsecurity.Latest), []*SCC{scc}, namespace)
	var workloads []podsecurity.Workload
	for i := range 1500 {
		pod := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: fmt.Sprint("c", i)}}}}
		workloads = append(workloads, deploymentOf("web", pod))
	}
	b.Run("kept", func(b *testing.B) {
		verdict.AsAdmitted(workloads)
		for b.Loop() {
			verdict.AsAdmitted(workloads)
		}
	})
	b.Run("afresh", func(b *testing.B) {
		for b.Loop() {
			for _, workload := range workloads {
				podsecurity.ShapeOf(Admit([]*SCC{scc}, namespace, workload.Shape().Template()).Pod)
			}
		}
	})
}
