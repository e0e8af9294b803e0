package mco

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ignition is the part of an Ignition config that holds files.
type ignition struct {
	Ignition struct {
		Version string `json:"version"`
	} `json:"ignition"`
	Storage struct {
		Files []ignitionFile `json:"files"`
	} `json:"storage"`
}

type ignitionFile struct {
	Path     string `json:"path"`
	Contents struct {
		Source string `json:"source"`
	} `json:"contents"`
}

const dataURL = "data:text/plain;charset=utf-8;base64,"

// MachineConfig returns one that writes kubelet.conf.
func MachineConfig(name, role, kubeletConf string) *mcfgv1.MachineConfig {
	return withFiles(name, role, map[string]string{kubeletConfPath: kubeletConf})
}

// DropIn returns a MachineConfig that writes a file which kubelets read after kubelet.conf.
func DropIn(name, role, file, settings string) *mcfgv1.MachineConfig {
	return withFiles(name, role, map[string]string{
		"/etc/openshift/kubelet.conf.d/" + file: "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n" + settings,
	})
}

// FIPS returns the MachineConfig that the installer makes for a cluster in FIPS mode.
func FIPS(role string) *mcfgv1.MachineConfig {
	config := withFiles("99-"+role+"-fips", role, nil)
	config.Spec.FIPS = true
	return config
}

func withFiles(name, role string, files map[string]string) *mcfgv1.MachineConfig {
	config := &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if role != "" {
		config.Labels = map[string]string{roleLabel: role}
	}
	var content ignition
	content.Ignition.Version = "3.5.0"
	for _, path := range slices.Sorted(maps.Keys(files)) {
		file := ignitionFile{Path: path}
		file.Contents.Source = dataURL + base64.StdEncoding.EncodeToString([]byte(files[path]))
		content.Storage.Files = append(content.Storage.Files, file)
	}
	config.Spec.Config.Raw, _ = json.Marshal(content) // It holds only strings.
	return config
}

// filesOf returns, by path, the files that are encoded as withFiles does it.
func filesOf(config *mcfgv1.MachineConfig) map[string]string {
	var content ignition
	_ = json.Unmarshal(config.Spec.Config.Raw, &content) // One with no config has no files.
	files := map[string]string{}
	for _, file := range content.Storage.Files {
		if text, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(file.Contents.Source, dataURL)); err == nil {
			files[file.Path] = string(text)
		}
	}
	return files
}
