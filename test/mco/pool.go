package mco

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// Machines is how many each pool has.
	Machines = 3
	// PoolLabel and a name is the label that only a built-in pool carries.
	PoolLabel = "pools.operator.machineconfiguration.openshift.io/"

	roleLabel       = "machineconfiguration.openshift.io/role"
	nodeRoleLabel   = "node-role.kubernetes.io/"
	kubeletConfPath = "/etc/kubernetes/kubelet.conf"
)

// Pool returns a pool that takes the MachineConfigs of its own role, and of any others given.
func Pool(name string, labels map[string]string, roles ...string) *mcfgv1.MachineConfigPool {
	return &mcfgv1.MachineConfigPool{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec: mcfgv1.MachineConfigPoolSpec{MachineConfigSelector: &metav1.LabelSelector{
			MatchExpressions: []metav1.LabelSelectorRequirement{{Key: roleLabel, Operator: metav1.LabelSelectorOpIn, Values: append(roles, name)}},
		}},
	}
}

// WithNodes has a pool select the nodes of its role.
func WithNodes(pool *mcfgv1.MachineConfigPool) *mcfgv1.MachineConfigPool {
	pool.Spec.NodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{nodeRoleLabel + pool.Name: ""}}
	return pool
}

// Node returns a Node of some roles, whose kubelet listens at an IP address and port.
func Node(name, address string, roles ...string) *corev1.Node {
	endpoint := netip.MustParseAddrPort(address)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}}}
	for _, role := range roles {
		node.Labels[nodeRoleLabel+role] = ""
	}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: endpoint.Addr().String()}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(endpoint.Port())
	return node
}

// CreateBuiltInPools creates master and worker, labelled as on OpenShift.
func CreateBuiltInPools(ctx context.Context, c client.Client) error {
	for _, name := range []string{"master", "worker"} {
		labels := map[string]string{PoolLabel + name: "", "machineconfiguration.openshift.io/mco-built-in": ""}
		if err := c.Create(ctx, WithNodes(Pool(name, labels))); err != nil {
			return err
		}
	}
	return nil
}

// OnMachines is the kubelet.conf that all of a pool's machines last had together.
func OnMachines(ctx context.Context, c client.Reader, name string) (string, error) {
	var (
		pool     mcfgv1.MachineConfigPool
		rendered mcfgv1.MachineConfig
	)
	if err := c.Get(ctx, client.ObjectKey{Name: name}, &pool); err != nil {
		return "", err
	}
	err := c.Get(ctx, client.ObjectKey{Name: pool.Status.Configuration.Name}, &rendered)
	return filesOf(&rendered)[kubeletConfPath], err
}

// machines is what the stand-in remembers of a pool.
type machines struct {
	uid types.UID
	// configs is the rendered configuration that each has.
	configs [Machines]string
	reboots int
	// staleSince and rebootingSince are zero unless a render or a reboot is due.
	staleSince, rebootingSince time.Time
}

func (s *StandIn) syncPool(ctx context.Context, pool *mcfgv1.MachineConfigPool, all []mcfgv1.MachineConfig) error {
	m := s.pools[pool.Name]
	if m == nil || m.uid != pool.UID {
		m = &machines{uid: pool.UID}
		s.pools[pool.Name] = m
	}
	if err := s.render(ctx, pool, m, all); err != nil {
		return err
	}
	s.reboot(pool, m)
	status := s.statusOf(pool, m)
	if equality.Semantic.DeepEqual(status, pool.Status) {
		return nil
	}
	pool.Status = status
	return s.client.Status().Update(ctx, pool)
}

// due reports whether a delay has passed since it was first asked about, and asks for a pass at that time.
func (s *StandIn) due(since *time.Time, delay time.Duration) bool {
	if since.IsZero() {
		*since = time.Now()
		s.pokeAfter(delay)
	}
	if time.Since(*since) < delay {
		return false
	}
	*since = time.Time{}
	return true
}

// render lets the last writer of each file win: those of role worker sort first, then the rest, each by name.
func (s *StandIn) render(ctx context.Context, pool *mcfgv1.MachineConfigPool, m *machines, all []mcfgv1.MachineConfig) error {
	text, err := KubeletConf(mcfgv1.KubeletConfigSpec{}, nil)
	if err != nil {
		return err
	}
	sources := slices.DeleteFunc(slices.Clone(all), func(c mcfgv1.MachineConfig) bool { return !selects(pool.Spec.MachineConfigSelector, c.Labels) })
	group := func(c mcfgv1.MachineConfig) int {
		if c.Labels[roleLabel] == "worker" {
			return 0
		}
		return 1
	}
	slices.SortFunc(sources, func(a, b mcfgv1.MachineConfig) int { return cmp.Or(group(a)-group(b), cmp.Compare(a.Name, b.Name)) })

	// The first source is the template that every pool starts from.
	wanted := mcfgv1.MachineConfigPoolStatusConfiguration{Source: []corev1.ObjectReference{{Kind: "MachineConfig", Name: "01-worker-kubelet"}}}
	files, fips := map[string]string{kubeletConfPath: text}, false
	for _, source := range sources {
		wanted.Source = append(wanted.Source, corev1.ObjectReference{Kind: "MachineConfig", Name: source.Name})
		maps.Copy(files, filesOf(&source))
		fips = fips || source.Spec.FIPS
	}
	sum := sha256.Sum256(fmt.Append(nil, files, fips))
	wanted.Name = fmt.Sprintf("rendered-%s-%x", pool.Name, sum[:6])

	if !slices.ContainsFunc(all, func(c mcfgv1.MachineConfig) bool { return c.Name == wanted.Name }) {
		rendered := withFiles(wanted.Name, "", files)
		rendered.Spec.FIPS = fips
		if err := s.client.Create(ctx, rendered); err != nil {
			return err
		}
	}
	first := pool.Spec.Configuration.Name == ""
	if equality.Semantic.DeepEqual(pool.Spec.Configuration, wanted) {
		m.staleSince = time.Time{}
		return nil
	}
	if !first && (s.held[Render] || !s.due(&m.staleSince, s.options.RenderDelay)) {
		return nil
	}
	pool.Spec.Configuration = wanted
	return s.client.Update(ctx, pool)
}

// reboot moves one machine at a time. A new pool's machines are born with its configuration.
func (s *StandIn) reboot(pool *mcfgv1.MachineConfigPool, m *machines) {
	target := pool.Spec.Configuration.Name
	for i, has := range m.configs {
		switch {
		case has == "", s.empty[pool.Name]:
			m.configs[i] = target
		case has != target:
			if !s.held[Reboot] && !pool.Spec.Paused && s.degraded[pool.Name] == "" && s.due(&m.rebootingSince, s.options.RebootTime) {
				m.configs[i] = target
				m.reboots++
			}
			return
		}
	}
}

func (s *StandIn) statusOf(pool *mcfgv1.MachineConfigPool, m *machines) mcfgv1.MachineConfigPoolStatus {
	status := mcfgv1.MachineConfigPoolStatus{
		ObservedGeneration: pool.Generation, Configuration: pool.Status.Configuration, MachineCount: Machines,
	}
	for _, has := range m.configs {
		if has == pool.Spec.Configuration.Name {
			status.UpdatedMachineCount++
		}
	}
	if s.empty[pool.Name] {
		status.MachineCount, status.UpdatedMachineCount = 0, 0
	}
	status.ReadyMachineCount = status.UpdatedMachineCount
	if s.cordoned[pool.Name] {
		status.ReadyMachineCount, status.UnavailableMachineCount = max(0, status.ReadyMachineCount-1), 1
	}
	// Unlike the count of updated machines, Updated needs them all to be ready and schedulable.
	updated, failure := status.ReadyMachineCount == status.MachineCount, s.degraded[pool.Name]
	if updated {
		status.Configuration = pool.Spec.Configuration
	}
	if failure != "" {
		status.DegradedMachineCount = 1
	}
	set := func(kind mcfgv1.MachineConfigPoolConditionType, isTrue bool, message string) {
		condition := mcfgv1.MachineConfigPoolCondition{Type: kind, Status: corev1.ConditionFalse, Message: message}
		if isTrue {
			condition.Status = corev1.ConditionTrue
		}
		status.Conditions = append(status.Conditions, condition)
	}
	set(mcfgv1.MachineConfigPoolUpdated, updated, "")
	set(mcfgv1.MachineConfigPoolUpdating, !updated && !pool.Spec.Paused, "")
	set(mcfgv1.MachineConfigPoolNodeDegraded, failure != "", failure)
	set(mcfgv1.MachineConfigPoolDegraded, failure != "", "")
	return status
}
