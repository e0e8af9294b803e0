package facts

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/internal/tlsprofile"
)

const (
	kubeletConfPath = "/etc/kubernetes/kubelet.conf"
	kubeletUnit     = "kubelet.service"
	// dropInDir is where the kubelet's unit has it look for drop-ins, in the releases and roles that have them.
	dropInDir = "/etc/openshift/kubelet.conf.d"
	// maxKubeletConf bounds what a compressed file may unpack to. A real one has about 3 KiB.
	maxKubeletConf = 1 << 20
)

// ignition is what versions 2 and 3 of an Ignition config agree on about files and units.
type ignition struct {
	Storage struct {
		Files []ignitionFile `json:"files"`
	} `json:"storage"`
	Systemd struct {
		Units []ignitionUnit `json:"units"`
	} `json:"systemd"`
}

type ignitionFile struct {
	Path     string `json:"path"`
	Contents struct {
		Source      string `json:"source"`
		Compression string `json:"compression"`
	} `json:"contents"`
}

type ignitionUnit struct {
	Name     string         `json:"name"`
	Contents string         `json:"contents"`
	Dropins  []ignitionUnit `json:"dropins"`
}

// ParseMachineConfig finds what a MachineConfig says about the kubelet.
func ParseMachineConfig(object *mcfgv1.MachineConfig) (tlsprofile.MachineConfig, error) {
	parsed := tlsprofile.MachineConfig{
		Name: object.Name, Role: object.Labels[tlsprofile.RoleLabel], FIPS: object.Spec.FIPS,
	}
	if len(object.Spec.Config.Raw) == 0 {
		return parsed, nil
	}
	var config ignition
	if err := json.Unmarshal(object.Spec.Config.Raw, &config); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s has the wrong type (%s)", mismatch.Field, mismatch.Value)
		}
		return parsed, fmt.Errorf("spec.config is no Ignition config: %w", err)
	}
	files := map[string]ignitionFile{}
	for _, file := range config.Storage.Files {
		files[file.Path] = file
	}
	units := config.kubeletUnits()
	dir := dropInDirOf(units)
	// A kubelet reads its drop-ins in the order of their names, and its flags last.
	for _, path := range slices.Sorted(maps.Keys(files)) {
		var err error
		switch {
		case path == kubeletConfPath:
			parsed.KubeletFile, err = files[path].kubeletFile()
		case dir != "" && strings.HasPrefix(path, dir+"/") && strings.HasSuffix(path, ".conf"):
			var override tlsprofile.Override
			override, err = files[path].dropIn()
			parsed.Overrides = append(parsed.Overrides, override)
		}
		if err != nil {
			return parsed, fmt.Errorf("reading %s: %w", path, err)
		}
	}
	for _, unit := range units {
		parsed.Overrides = append(parsed.Overrides, unit.tlsFlags())
	}
	setsNothing := func(o tlsprofile.Override) bool { return o == tlsprofile.Override{File: o.File} }
	parsed.Overrides = slices.DeleteFunc(parsed.Overrides, setsNothing)
	return parsed, nil
}

// kubeletUnits returns the kubelet's systemd unit, and then that unit's own drop-ins.
func (i ignition) kubeletUnits() (units []ignitionUnit) {
	for _, unit := range i.Systemd.Units {
		if unit.Name != kubeletUnit {
			continue
		}
		units = append(units, unit)
		for _, dropIn := range unit.Dropins {
			units = append(units, ignitionUnit{Name: kubeletUnit + ".d/" + dropIn.Name, Contents: dropIn.Contents})
		}
	}
	slices.SortStableFunc(units, func(a, b ignitionUnit) int { return strings.Compare(a.Name, b.Name) })
	return units
}

// dropInDirOf is empty if the kubelet's unit is there, and does not have it read drop-ins.
func dropInDirOf(units []ignitionUnit) string {
	for _, unit := range slices.Backward(units) {
		if dir, set := unit.flag("config-dir"); set {
			return strings.TrimSuffix(dir, "/")
		}
		if unit.Name == kubeletUnit && unit.Contents != "" {
			return ""
		}
	}
	return dropInDir
}

// kubeletFlag matches a flag with its value, or a whole line of comment.
var kubeletFlag = regexp.MustCompile(`(?m)^\s*[#;].*$|--([a-z-]+)[= ]["']?([\w,./][\w,./-]*)`)

func (u ignitionUnit) flag(name string) (value string, set bool) {
	for _, match := range kubeletFlag.FindAllStringSubmatch(u.Contents, -1) {
		if match[1] == name {
			value, set = match[2], true
		}
	}
	return value, set
}

func (u ignitionUnit) tlsFlags() tlsprofile.Override {
	override := tlsprofile.Override{File: u.Name}
	if version, set := u.flag("tls-min-version"); set {
		override.MinVersion = new(configv1.TLSProtocolVersion(version))
	}
	if suites, set := u.flag("tls-cipher-suites"); set {
		override.CipherSuites = new(strings.Split(suites, ","))
	}
	return override
}

func (f ignitionFile) kubeletFile() (*tlsprofile.KubeletFile, error) {
	canonical, err := f.asJSON()
	if err != nil {
		return nil, err
	}
	parsed := &tlsprofile.KubeletFile{Digest: fmt.Sprintf("%x", sha256.Sum256(canonical))}
	return parsed, json.Unmarshal(canonical, &parsed.Settings)
}

// dropIn reads the file as a kubelet does: as a merge patch, with keys in their exact letter case.
func (f ignitionFile) dropIn() (tlsprofile.Override, error) {
	override := tlsprofile.Override{File: f.Path}
	var keys map[string]json.RawMessage
	canonical, err := f.asJSON()
	if err == nil {
		err = json.Unmarshal(canonical, &keys)
	}
	return override, errors.Join(err,
		decodeIfSet(keys["tlsMinVersion"], &override.MinVersion),
		decodeIfSet(keys["tlsCipherSuites"], &override.CipherSuites),
		decodeIfSet(keys["tlsCurvePreferences"], &override.CurvePreferences))
}

// decodeIfSet makes null an empty value, and leaves the pointer nil only for a key that is absent.
func decodeIfSet[T any](text json.RawMessage, into **T) error {
	if text == nil {
		return nil
	}
	*into = new(T)
	return json.Unmarshal(text, *into)
}

func (f ignitionFile) asJSON() ([]byte, error) {
	text, err := f.content()
	if err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON(text)
}

func (f ignitionFile) content() ([]byte, error) {
	if f.Contents.Source == "" {
		return nil, nil
	}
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
