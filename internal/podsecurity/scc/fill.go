package scc

import (
	"cmp"
	"slices"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// sysAdmin is the one spelling of the capability that the API server takes to imply privilege escalation.
const sysAdmin corev1.Capability = "CAP_SYS_ADMIN"

// fillIn returns a copy of a pod with the SCC's values wherever the pod states none.
func (c *constraint) fillIn(stated *corev1.PodTemplateSpec, ranges Ranges) *corev1.PodTemplateSpec {
	pod := stated.DeepCopy()
	context := podContext(pod)
	pod.Spec.SecurityContext = context
	groups := c.supplementalGroups(ranges)
	if len(context.SupplementalGroups) == 0 && groups != nil {
		context.SupplementalGroups = []int64{groups[0].Min}
	}
	groups = c.fsGroups(ranges)
	if context.FSGroup == nil && groups != nil {
		context.FSGroup = new(groups[0].Min)
	}
	context.SELinuxOptions = cmp.Or(context.SELinuxOptions, c.seLinuxLabel(ranges))

	// The annotation outranks the field, and the two are made to agree.
	profile := podProfile(pod).name
	if profile == "" && context.SeccompProfile == nil {
		profile = c.defaultProfile()
	}
	if profile != "" {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.SeccompPodAnnotationKey, profile)
		context.SeccompProfile = profileField(profile)
	}
	for _, container := range containersOf(pod) {
		container.SecurityContext = container.context()
		c.fillInUser(container, ranges)
		c.fillInPrivileges(container)
	}
	return pod
}

func (c *constraint) fillInUser(container podContainer, ranges Ranges) {
	uids := c.uids(ranges)
	if container.runAsUser().value == nil && uids != nil {
		container.SecurityContext.RunAsUser = new(uids.Min)
	}
	nonRoot := c.RunAsUser.Type == securityv1.RunAsUserStrategyMustRunAsNonRoot
	uid := container.runAsUser().value
	if uid != nil {
		nonRoot = *uid > 0
	}
	if nonRoot && container.runAsNonRoot().value == nil {
		container.SecurityContext.RunAsNonRoot = new(true)
	}
}

func (c *constraint) fillInPrivileges(container podContainer) {
	context := container.SecurityContext
	context.Capabilities = c.capabilities(context.Capabilities)
	if c.ReadOnlyRootFilesystem && context.ReadOnlyRootFilesystem == nil {
		context.ReadOnlyRootFilesystem = new(true)
	}
	profile, annotated := container.pod.Annotations[corev1.SeccompContainerAnnotationKeyPrefix+container.Name]
	if annotated {
		context.SeccompProfile = profileField(profile)
	}
	switch {
	case context.AllowPrivilegeEscalation != nil:
	case c.DefaultAllowPrivilegeEscalation != nil && !mustEscalate(container):
		context.AllowPrivilegeEscalation = new(*c.DefaultAllowPrivilegeEscalation)
	case isFalse(c.AllowPrivilegeEscalation):
		context.AllowPrivilegeEscalation = new(false)
	}
}

// mustEscalate reports whether the API server refuses allowPrivilegeEscalation: false in a container.
func mustEscalate(container podContainer) bool {
	return isTrue(container.context().Privileged) || slices.Contains(container.addedCapabilities(), sysAdmin)
}

// capabilities adds the SCC's to a container's. One that the container drops by name is not added, but to drop ALL
// keeps none out.
func (c *constraint) capabilities(stated *corev1.Capabilities) *corev1.Capabilities {
	own := cmp.Or(stated, &corev1.Capabilities{})
	ownAdd, ownDrop := sets.New(own.Add...), sets.New(own.Drop...)
	add := sets.New(c.DefaultAddCapabilities...).Difference(ownDrop).Union(ownAdd)
	drop := sets.New(c.RequiredDropCapabilities...).Union(ownDrop)
	if add.Equal(ownAdd) && drop.Equal(ownDrop) {
		return stated
	}
	return &corev1.Capabilities{Add: sets.List(add), Drop: sets.List(drop)}
}
