package scc

import (
	"reflect"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// volumeType is what an SCC calls a volume's source: the name of its field, but for three. A volume without a source
// is an emptyDir.
func volumeType(volume corev1.Volume) securityv1.FSType {
	switch {
	case volume.CephFS != nil:
		return securityv1.FSTypeCephFS
	case volume.VsphereVolume != nil:
		return securityv1.FSTypeVsphereVolume
	case volume.StorageOS != nil:
		return securityv1.FSStorageOS
	}
	for field, source := range reflect.ValueOf(volume.VolumeSource).Fields() {
		if !source.IsZero() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			return securityv1.FSType(name)
		}
	}
	return securityv1.FSTypeEmptyDir
}

// allowsVolume applies the defaults that the API server gives an SCC: no list means every type, and
// allowHostDirVolumePlugin alone decides on hostPath.
func (c *constraint) allowsVolume(volume corev1.Volume) bool {
	kind := volumeType(volume)
	switch {
	case kind == securityv1.FSTypeHostPath:
		return c.AllowHostDirVolumePlugin
	case c.Volumes == nil, slices.Contains(c.Volumes, securityv1.FSTypeAll), slices.Contains(c.Volumes, kind):
		return true
	default:
		return podsecurity.IsTokenVolume(volume) && slices.Contains(c.Volumes, securityv1.FSTypeSecret)
	}
}

func (c *constraint) allowsFlexDriver(driver string) bool {
	allowed := securityv1.AllowedFlexVolume{Driver: driver}
	return len(c.AllowedFlexVolumes) == 0 || slices.Contains(c.AllowedFlexVolumes, allowed)
}
