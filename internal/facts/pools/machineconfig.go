package pools

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/internal/tlsprofile"
)

const (
	kubeletConfPath = "/etc/kubernetes/kubelet.conf"
	// maxKubeletConf bounds what a compressed file may unpack to. A real one has about 3 KiB.
	maxKubeletConf = 1 << 20
)

// KubeletFile returns the kubelet.conf that a MachineConfig holds, or nil if there is no such kind, object or file.
// That of a pool's status.configuration.name is what its machines have.
func KubeletFile(ctx context.Context, reader client.Reader, machineConfig string) (*tlsprofile.KubeletFile, error) {
	config, err := readMachineConfig(ctx, reader, machineConfig)
	return config.KubeletFile, err
}

func readKubeletFiles(ctx context.Context, reader client.Reader, pool *tlsprofile.Pool, generated string) (err error) {
	if pool.Generated, err = KubeletFile(ctx, reader, generated); err != nil {
		return err
	}
	if pool.Rendered, err = KubeletFile(ctx, reader, pool.Spec.Configuration.Name); err != nil {
		return err
	}
	if !pool.NeedsSources() {
		return nil
	}
	for _, source := range pool.Spec.Configuration.Source {
		config, err := readMachineConfig(ctx, reader, source.Name)
		if err != nil {
			return err
		}
		pool.Sources = append(pool.Sources, config)
	}
	return nil
}

// readMachineConfig returns an empty one if there is no such kind or object.
func readMachineConfig(ctx context.Context, reader client.Reader, name string) (tlsprofile.MachineConfig, error) {
	if name == "" {
		return tlsprofile.MachineConfig{}, nil
	}
	var config mcfgv1.MachineConfig
	if err := reader.Get(ctx, client.ObjectKey{Name: name}, &config); apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return tlsprofile.MachineConfig{}, nil
	} else if err != nil {
		return tlsprofile.MachineConfig{}, feed.ListError(machineConfigsResource, err)
	}
	file, err := parseKubeletFile(config.Spec.Config.Raw)
	if err != nil {
		return tlsprofile.MachineConfig{}, fmt.Errorf("reading kubelet.conf in MachineConfig %s: %w", name, err)
	}
	return tlsprofile.MachineConfig{Name: name, Role: config.Labels[tlsprofile.RoleLabel], KubeletFile: file}, nil
}

// ignitionFile is what versions 2 and 3 of an Ignition config agree on about a file.
type ignitionFile struct {
	Path     string `json:"path"`
	Contents struct {
		Source      string `json:"source"`
		Compression string `json:"compression"`
	} `json:"contents"`
}

func parseKubeletFile(ignition []byte) (*tlsprofile.KubeletFile, error) {
	if len(ignition) == 0 {
		return nil, nil
	}
	var config struct {
		Storage struct {
			Files []ignitionFile `json:"files"`
		} `json:"storage"`
	}
	if err := json.Unmarshal(ignition, &config); err != nil {
		return nil, err
	}
	for _, file := range slices.Backward(config.Storage.Files) {
		if file.Path != kubeletConfPath {
			continue
		}
		text, err := file.content()
		if err != nil {
			return nil, err
		}
		canonical, err := yaml.YAMLToJSON(text)
		if err != nil {
			return nil, err
		}
		parsed := &tlsprofile.KubeletFile{Digest: fmt.Sprintf("%x", sha256.Sum256(canonical))}
		return parsed, json.Unmarshal(canonical, &parsed.Settings)
	}
	return nil, nil
}

func (f ignitionFile) content() ([]byte, error) {
	header, data, found := strings.Cut(f.Contents.Source, ",")
	if !found || !strings.HasPrefix(header, "data:") {
		return nil, errors.New("its source is not a data URL")
	}
	data, err := url.PathUnescape(data)
	if err != nil {
		return nil, err
	}
	var content io.Reader = strings.NewReader(data)
	if strings.HasSuffix(header, ";base64") {
		content = base64.NewDecoder(base64.StdEncoding, content)
	}
	if f.Contents.Compression == "gzip" {
		if content, err = gzip.NewReader(content); err != nil {
			return nil, err
		}
	}
	var text bytes.Buffer
	if n, err := text.ReadFrom(io.LimitReader(content, maxKubeletConf+1)); err != nil {
		return nil, err
	} else if n > maxKubeletConf {
		return nil, fmt.Errorf("it is larger than the limit of %d KiB", maxKubeletConf>>10)
	}
	return text.Bytes(), nil
}
