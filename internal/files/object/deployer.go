package object

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// Deployer is an object that has a controller deploy others, such as a HelmRelease.
type Deployer struct {
	Kind, Namespace, Name string
	At                    fieldpath.Position
	// Parent deploys it in turn. It is nil for one that nothing in the files deploys.
	Parent *Deployer
}

// Chain returns the deployers that lead to this one, the outermost first. It is empty for nil.
func (d *Deployer) Chain() []*Deployer {
	var chain []*Deployer
	for link := d; link != nil; link = link.Parent {
		chain = append(chain, link)
	}
	slices.Reverse(chain)
	return chain
}

// String names the whole chain.
func (d *Deployer) String() string {
	var names []string
	for _, link := range d.Chain() {
		names = append(names, link.Kind+" "+link.Name)
	}
	return strings.Join(names, " → ")
}

// MarshalJSON writes the whole chain as a list.
func (d *Deployer) MarshalJSON() ([]byte, error) {
	type entry struct {
		Kind      string `json:"kind"`
		Namespace string `json:"namespace,omitempty"`
		Name      string `json:"name"`
		File      string `json:"file"`
		Line      int    `json:"line"`
	}
	var entries []entry
	for _, link := range d.Chain() {
		entries = append(entries, entry{link.Kind, link.Namespace, link.Name, link.At.File, link.At.Line})
	}
	return json.Marshal(entries)
}

// Deployment says where objects go, and what takes them there.
type Deployment struct {
	// Destination names a cluster. It is empty for the one that the files are applied to.
	Destination string    `json:"destination,omitempty"`
	DeployedBy  *Deployer `json:"deployedBy,omitempty"`
}

// Deployed lets a Unit that embeds a Deployment tell it.
func (d Deployment) Deployed() Deployment { return d }

// Deployed returns the deployment of the object's unit, which is zero if it has none.
func (s *Source) Deployed() Deployment {
	unit, isDeployed := s.Unit.(interface{ Deployed() Deployment })
	if !isDeployed {
		return Deployment{}
	}
	return unit.Deployed()
}
