package scc

import (
	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// A Sighting is what one pod or template shows of its images and their users.
type Sighting struct {
	podsecurity.Object

	// scc is the one that admitted a pod.
	scc        string
	containers []seenContainer
}

type seenContainer struct {
	name, image string
	// ownUID is what the runtime reports for a container that states no user.
	ownUID *int64
	// worksAs is the stated user of a container that is ready, or has succeeded.
	worksAs *int64
}

// NewSighting takes a template, or with a status a pod.
func NewSighting(object podsecurity.Object, pod *corev1.PodTemplateSpec, status *corev1.PodStatus) Sighting {
	sighting := Sighting{Object: object}
	statuses := map[string]corev1.ContainerStatus{}
	if status != nil {
		sighting.scc = podsecurity.Intern(pod.Annotations[securityv1.ValidatedSCCAnnotation])
		for _, list := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
			for _, one := range list {
				statuses[one.Name] = one
			}
		}
	}
	for _, c := range containersOf(pod) {
		seen := seenContainer{name: podsecurity.Intern(c.Name), image: podsecurity.Intern(c.Image)}
		stated, now := c.runAsUser().value, statuses[c.Name]
		if stated == nil && now.User != nil && now.User.Linux != nil {
			seen.ownUID = new(now.User.Linux.UID)
		}
		if now.Ready || now.State.Terminated != nil && now.State.Terminated.ExitCode == 0 {
			seen.worksAs = stated
		}
		sighting.containers = append(sighting.containers, seen)
	}
	return sighting
}

// Sightings are those of one namespace.
type Sightings []Sighting

// eachContainer visits every container, under the name that it has in its topmost owner.
func (all Sightings) eachContainer(visit func(ContainerRef, Sighting, seenContainer)) {
	owners := map[podsecurity.Ref]podsecurity.Ref{}
	for _, sighting := range all {
		if !sighting.Owner.IsZero() {
			owners[sighting.Ref()] = sighting.Owner
		}
	}
	for _, sighting := range all {
		top := sighting.Ref()
		for steps := 0; !owners[top].IsZero() && steps < podsecurity.MaxOwners; steps++ {
			top = owners[top]
		}
		for _, c := range sighting.containers {
			visit(ContainerRef{top, c.name}, sighting, c)
		}
	}
}

// ImageNames returns the image of each container. It is empty where pods and templates differ in it, as during a
// rollout: what is known of one image says nothing of the other.
func (all Sightings) ImageNames() map[ContainerRef]string {
	names := map[ContainerRef]string{}
	all.eachContainer(func(ref ContainerRef, _ Sighting, c seenContainer) {
		earlier, seen := names[ref]
		names[ref] = c.image
		if seen && earlier != c.image {
			names[ref] = ""
		}
	})
	return names
}

// Evidence joins what the pods show to what registries say, by the images' names. What runs outranks a registry.
func (all Sightings) Evidence(ranges Ranges, registry map[string]Image) Evidence {
	evidence := Evidence{AdmittedBy: map[string]string{}, Images: map[ContainerRef]Image{}}
	names := all.ImageNames()
	all.eachContainer(func(ref ContainerRef, sighting Sighting, c seenContainer) {
		if sighting.scc != "" {
			evidence.AdmittedBy[sighting.Name] = sighting.scc
		}
		assigned := sighting.scc != "" && ptr.Equal(c.worksAs, new(ranges.UIDs().Min))
		if names[ref] == "" || !assigned && c.ownUID == nil {
			return
		}
		image := evidence.Images[ref]
		image.AnyUID = image.AnyUID || assigned
		// Pods may differ if a tag has moved. The lowest is root if any is.
		if c.ownUID != nil && (image.UID == nil || *c.ownUID < *image.UID) {
			image.UID = c.ownUID
		}
		evidence.Images[ref] = image
	})
	for ref, name := range names {
		image, isKnown := registry[name]
		if _, runs := evidence.Images[ref]; isKnown && !runs {
			evidence.Images[ref] = image
		}
	}
	return evidence
}
