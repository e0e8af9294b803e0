package facts

import (
	"context"
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/tlsprofile"
)

func readMachineConfigs(ctx context.Context, reader client.Reader, pool *tlsprofile.Pool, generatedName string) error {
	generated, err := ReadMachineConfig(ctx, reader, generatedName)
	if err != nil {
		return err
	}
	rendered, err := ReadMachineConfig(ctx, reader, pool.Spec.Configuration.Name)
	if err != nil {
		return err
	}
	pool.Generated, pool.Rendered = generated.KubeletFile, rendered.KubeletFile
	pool.Overrides, pool.FIPS = rendered.Overrides, rendered.FIPS
	if generatedName == "" || !pool.NeedsSources() {
		return nil
	}
	for _, source := range pool.Spec.Configuration.Source {
		config, err := ReadMachineConfig(ctx, reader, source.Name)
		if err != nil {
			return err
		}
		pool.Sources = append(pool.Sources, config)
	}
	return nil
}

// ReadMachineConfig returns what a MachineConfig says about the kubelet, which is nothing if there is no such kind or
// object.
func ReadMachineConfig(ctx context.Context, reader client.Reader, name string) (tlsprofile.MachineConfig, error) {
	if name == "" {
		return tlsprofile.MachineConfig{}, nil
	}
	var object mcfgv1.MachineConfig
	err := reader.Get(ctx, client.ObjectKey{Name: name}, &object)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return tlsprofile.MachineConfig{}, nil
	}
	if err != nil {
		return tlsprofile.MachineConfig{}, kube.ListError(machineConfigsResource, err)
	}
	config, err := ParseMachineConfig(&object)
	if err != nil {
		return tlsprofile.MachineConfig{}, fmt.Errorf("in MachineConfig %s: %w", name, err)
	}
	return config, nil
}
