package mco

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/openshift/library-go/pkg/crypto"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"
)

// SuffixAnnotation is where a KubeletConfig's place in the order is kept.
const SuffixAnnotation = "machineconfiguration.openshift.io/mc-name-suffix"

// refusal is a KubeletConfig's own fault, and goes into its status.
type refusal struct{ error }

func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && !parsed.Empty() && parsed.Matches(set)
}

func (s *StandIn) syncKubeletConfigs(ctx context.Context, pools []mcfgv1.MachineConfigPool) error {
	var list mcfgv1.KubeletConfigList
	if err := s.client.List(ctx, &list); err != nil {
		return err
	}
	configs := list.Items
	slices.SortStableFunc(configs, func(a, b mcfgv1.KubeletConfig) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for i := range configs {
		config := &configs[i]
		var err error
		switch {
		case config.DeletionTimestamp != nil:
			err = s.finalize(ctx, config)
		case len(pools) > 0 && config.Status.ObservedGeneration < config.Generation:
			err = s.setVerdict(ctx, config, s.generate(ctx, config, configs, pools))
		}
		if err != nil {
			return fmt.Errorf("KubeletConfig %s: %w", config.Name, err)
		}
	}
	return nil
}

// finalize deletes the MachineConfigs that the finalizers name.
func (s *StandIn) finalize(ctx context.Context, config *mcfgv1.KubeletConfig) error {
	for _, name := range config.Finalizers {
		err := s.client.Delete(ctx, &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: name}})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	config.Finalizers = nil
	return client.IgnoreNotFound(s.client.Update(ctx, config))
}

func (s *StandIn) generate(ctx context.Context, config *mcfgv1.KubeletConfig, all []mcfgv1.KubeletConfig, pools []mcfgv1.MachineConfigPool) error {
	text, err := KubeletConf(config.Spec, s.apiServerProfile(ctx))
	if err != nil {
		return refusal{err}
	}
	pools = slices.DeleteFunc(slices.Clone(pools), func(pool mcfgv1.MachineConfigPool) bool {
		return !selects(config.Spec.MachineConfigPoolSelector, pool.Labels)
	})
	if len(pools) == 0 {
		return refusal{errors.New("it selects no pool")}
	}
	if _, assigned := config.Annotations[SuffixAnnotation]; !assigned {
		suffix, err := nextSuffix(config, all, pools[0])
		if err != nil {
			return err
		}
		config.Annotations = map[string]string{SuffixAnnotation: suffix} // The whole map, as the real one does.
	}
	// Finalizers of others are cleared. Those for a pool that it no longer selects stay.
	config.Finalizers = slices.DeleteFunc(config.Finalizers, func(name string) bool { return !strings.Contains(name, "kubelet") })
	var names []string
	for _, pool := range pools {
		name := "99-" + pool.Name + "-generated-kubelet"
		if suffix := config.Annotations[SuffixAnnotation]; suffix != "" {
			name += "-" + suffix
		}
		names = append(names, name)
		controllerutil.AddFinalizer(config, name)
	}
	if err := s.client.Update(ctx, config); err != nil {
		return err
	}
	for i, pool := range pools {
		generated := MachineConfig(names[i], pool.Name, text)
		// The last KubeletConfig to write a MachineConfig owns it, so the garbage collector deletes it with that one.
		owner := metav1.NewControllerRef(config, mcfgv1.GroupVersion.WithKind("KubeletConfig"))
		generated.OwnerReferences = []metav1.OwnerReference{*owner}
		if err := s.apply(ctx, generated); err != nil {
			return err
		}
	}
	return nil
}

// apply overwrites a MachineConfig, whoever wrote it last.
func (s *StandIn) apply(ctx context.Context, wanted *mcfgv1.MachineConfig) error {
	object := wanted.DeepCopy()
	_, err := controllerutil.CreateOrUpdate(ctx, s.client, object, func() error {
		object.Spec, object.OwnerReferences = wanted.Spec, wanted.OwnerReferences
		return nil
	})
	return err
}

// Restart does what the real controller does when it starts, or the APIServer is edited: it gives every pool a
// kubelet.conf of the pool's own role. From then on, a custom pool inherits no KubeletConfig of worker's.
func (s *StandIn) Restart(ctx context.Context) error {
	var pools mcfgv1.MachineConfigPoolList
	text, err := KubeletConf(mcfgv1.KubeletConfigSpec{}, s.apiServerProfile(ctx))
	if err := errors.Join(err, s.client.List(ctx, &pools)); err != nil {
		return err
	}
	for _, pool := range pools.Items {
		for _, prefix := range []string{"97-", "98-"} {
			if err := s.apply(ctx, MachineConfig(prefix+pool.Name+"-generated-kubelet", pool.Name, text)); err != nil {
				return err
			}
		}
	}
	return nil
}

// nextSuffix is "" for a pool's only object, and else the highest plus one. An object that selects several pools gets
// it from the first, and uses it on all.
func nextSuffix(config *mcfgv1.KubeletConfig, all []mcfgv1.KubeletConfig, pool mcfgv1.MachineConfigPool) (string, error) {
	next := 0
	for _, other := range all {
		if other.Name != config.Name && selects(other.Spec.MachineConfigPoolSelector, pool.Labels) {
			n, _ := strconv.Atoi(other.Annotations[SuffixAnnotation])
			next = max(next, n+1)
		}
	}
	switch {
	case next == 0:
		return "", nil
	case next > 9:
		return "", refusal{errors.New("the pool has no suffix left")}
	}
	return strconv.Itoa(next), nil
}

// setVerdict adds to the history of Accepted conditions, of which the last three are kept, and ends the list with the
// same verdict in the words of older releases.
func (s *StandIn) setVerdict(ctx context.Context, config *mcfgv1.KubeletConfig, err error) error {
	verdict := mcfgv1.KubeletConfigCondition{
		Type: mcfgv1.KubeletConfigAccepted, Status: corev1.ConditionTrue, Message: "Success", LastTransitionTime: metav1.Now(),
	}
	legacy := verdict
	legacy.Type = "Success"
	if _, refused := errors.AsType[refusal](err); refused {
		verdict.Status, verdict.Message = corev1.ConditionFalse, "Error: "+err.Error()
		legacy.Type, legacy.Message = "Failure", verdict.Message
	} else if err != nil {
		return err
	}
	history := slices.DeleteFunc(config.Status.Conditions, func(c mcfgv1.KubeletConfigCondition) bool { return c.Type != verdict.Type })
	history = slices.CompactFunc(append(history, verdict), func(a, b mcfgv1.KubeletConfigCondition) bool { return a.Message == b.Message })
	config.Status = mcfgv1.KubeletConfigStatus{
		ObservedGeneration: config.Generation, Conditions: append(history[max(0, len(history)-3):], legacy),
	}
	return s.client.Status().Update(ctx, config)
}

func (s *StandIn) apiServerProfile(ctx context.Context) *configv1.TLSSecurityProfile {
	var server configv1.APIServer
	_ = s.client.Get(ctx, client.ObjectKey{Name: "cluster"}, &server) // With none, the profile is nil.
	return server.Spec.TLSSecurityProfile
}

// KubeletConf is the part of kubelet.conf that a KubeletConfig decides, as YAML. Like the real operator, it neither
// clamps nor validates the profile, and silently drops the names that the platform's library does not map.
func KubeletConf(spec mcfgv1.KubeletConfigSpec, apiServer *configv1.TLSSecurityProfile) (string, error) {
	profile := configv1.TLSProfiles[configv1.TLSProfileIntermediateType]
	if spec.TLSSecurityProfile == nil {
		spec.TLSSecurityProfile = apiServer
	}
	given := spec.TLSSecurityProfile
	switch {
	case given == nil:
	case given.Type == configv1.TLSProfileCustomType && given.Custom != nil:
		profile = &given.Custom.TLSProfileSpec
	case configv1.TLSProfiles[given.Type] != nil:
		profile = configv1.TLSProfiles[given.Type]
	}
	settings := map[string]any{
		"maxPods": 250, "tlsMinVersion": profile.MinTLSVersion, "tlsCipherSuites": crypto.OpenSSLToIANACipherSuites(profile.Ciphers),
	}

	var raw map[string]any
	if spec.KubeletConfig != nil {
		if err := json.Unmarshal(spec.KubeletConfig.Raw, &raw); err != nil {
			return "", err
		}
	}
	for _, key := range []string{"cgroupDriver", "clusterDNS", "clusterDomain", "featureGates", "staticPodPath"} {
		if _, set := raw[key]; set {
			return "", fmt.Errorf("%s may not be set", key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		// Keys are read in any letter case.
		known := slices.Collect(maps.Keys(settings))
		if at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, key) }); at >= 0 {
			settings[known[at]] = raw[key]
		} else {
			settings[key] = raw[key]
		}
	}
	text, err := yaml.Marshal(settings)
	return string(text), err
}
